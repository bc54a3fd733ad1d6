package magic

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

func TestSplit(t *testing.T) {
	for source, want := range map[string]string{
		"x := 1":                          "1 go x := 1",
		"a()\n%cd  my dir \nb()":          "1 go a()|2 %cd my dir|3 go b()",
		"// why\n\n%%sql t\nselect\n%who": "1 go // why|3 %%sql t select\n%who",
		"%%sql\r\nselect 1\r\n":           "1 %%sql select 1",
		"!echo it's `odd\nx := `\n%who`":  "1 ! echo it's `odd|2 go x := `\n%who`",
		"x := 7 %\n2 +\n!ok":              "1 go x := 7 %\n2 +\n!ok",
		"f(\n!ok,\n)\n/*\n%who\n*/":       "1 go f(\n!ok,\n)\n/*\n%who\n*/",
		"!done && true":                   "1 go !done && true",
		"!done --now please":              "1 ! done --now please",
		" \n":                             "",
	} {
		var got []string
		for _, p := range split(session.Cell{Source: source}, func(name string) bool { return name == "done" }) {
			line, name := p.Body.FirstLine-1, strings.TrimSpace(p.Name+" "+p.Args)
			if p.Name == "" {
				line, name = p.Body.FirstLine, "go"
			}
			got = append(got, strings.TrimSpace(fmt.Sprint(line, " ", name, " ", p.Body.Source)))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q splits into %q, want %q", source, got, want)
		}
	}
}

func TestDeclaredVariables(t *testing.T) {
	const source = `a, _ := f(func() { inner := 1 })
var b, c int
var (
	d = T{x: 1}
	e, g *T
)
for i := 0; i < n; i++ { var local int }
old = 2
h := 3; var j = k
func f() { var p int }`
	if got := strings.Join(declaredVariables(source), " "); got != "a b c d e g h j" {
		t.Errorf("got %s", got)
	}
}

func TestConceal(t *testing.T) {
	for setting, want := range map[string]string{
		"PGPASSWORD=x": "***", "AWS_SECRET_ACCESS_KEY=x": "***", "apiKey=x": "***", "MYSQL_PWD=x": "***", "pwd=x": "***",
		"PWD=/home": "/home", "OLDPWD=/home": "/home", "keyboard=us": "us", "passengers=3": "3",
		"db=postgres://ada:p@ss@host:5432/d":    "postgres://ada:***@host:5432/d",
		"db=postgres://host/d?password=x&ssl=1": "postgres://host/d?password=***&ssl=1",
		"db=odbc:DSN=a;PWD={x;}}y};UID=ada":     "odbc:DSN=a;PWD=***;UID=ada",
		"db=sqlite:/tmp/a.db":                   "sqlite:/tmp/a.db",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got := Conceal(name, value); got != want {
			t.Errorf("%s shows as %s, want %s", setting, got, want)
		}
	}
}

func TestCompleteAndInspect(t *testing.T) {
	t.Chdir("../../../notebooks")
	sh := NewShell(session.Options{NoToolchain: true})
	defer sh.Close()
	for _, source := range []string{
		"%%sql trips\nselect 1 as distance, 2 as \"dist km\", 'a' as driver",
		"%%sql shops\nselect 1 as district",
		`db := database.Open(ctx, "sqlite::memory:")`,
		"%%sql --on db\ncreate table orders (id integer); create table owners (id integer)",
	} {
		if _, err := sh.Execute(t.Context(), session.Cell{Source: source}); err != nil {
			t.Fatal(err)
		}
	}
	// | is the cursor. The answer is the replaced text and the matches.
	for marked, want := range map[string]string{
		`trips.Filter("dist|`:                        `dist: distance \"dist km\"`,
		"trips.\n\tFilter(`1 + DIST| > 2`)":          `DIST: distance "dist km"`,
		`shops.Derive("1 as distant").Sort("dist|")`: "dist: district distant",
		"trips.Count(ctx)\nshops.Select(\"|\")":      ": district",
		`trips.Select("date_tr|`:                     "date_tr: date_trunc",
		`db.Table(ctx, "o|")`:                        "o: orders owners",
		`files.CSV(ctx, "data/air|")`:                "air: airlines.csv.gz airports.csv.gz",
		`fmt.Println("dist|")`:                       ":",
		"%who\ntri|":                                 "tri: trips",
		"%%time\n%%sql\nselect distr| from shops":    "distr: district",
		"%%sql\nselect t.dr| from trips t":           "dr: driver",
		"%%sql\nselect shops.| from shops, trips":    ": district",
		"%%sql\nselect * from |":                     ": shops trips db",
		"%%sql\nselect * from trips join db.or|":     "or: orders",
		"%%sql\nselect * from 'data/fl|'":            "fl: flights.csv.gz",
		"%%sql --on db\nselect * from ow|":           "ow: owners",
		"%%sql --on d|":                              "d: db",
		"%%ti|":                                      "%%ti: %%time",
		"%cd dat|":                                   "dat: data/",
	} {
		source := strings.Replace(marked, "|", "", 1)
		found := sh.Complete(t.Context(), source, strings.Index(marked, "|"))
		got := source[found.Start:found.End] + ":"
		for _, m := range found.Matches {
			got += " " + m.Text
		}
		if got != want {
			t.Errorf("%q completes as %q, want %q", marked, got, want)
		}
		for pos := range len(source) + 1 {
			if c := sh.Complete(t.Context(), source, pos); c.Start < 0 || c.Start > c.End || c.End > len(source) {
				t.Errorf("%q at %d replaces %d to %d", source, pos, c.Start, c.End)
			}
			sh.Inspect(source, pos)
		}
	}
	for marked, want := range map[string]string{
		`trips.Filter("dri|ver = 1")`:  "column driver string",
		"%%sql\nselect date_trunc(|":   "date_trunc(",
		"%%ti|me\n1":                   "%%time",
		"%%time\nfmt.Sprintf(\"%d|\")": "Sprintf",
	} {
		help, _ := sh.Inspect(strings.Replace(marked, "|", "", 1), strings.Index(marked, "|"))
		if !strings.Contains(help.Signature, want) {
			t.Errorf("%q is described as %+v, want %q", marked, help, want)
		}
	}
}
