package session

import (
	"slices"
	"strings"
	"testing"
)

func atCursor(source string) (string, int) {
	return strings.Replace(source, "‸", "", 1), strings.Index(source, "‸")
}

func TestComplete(t *testing.T) {
	n := interpreted(t)
	n.run(`import "strings"`, "now := time.Now()\nvar pair struct{ Left int; right string }")
	for source, want := range map[string]string{
		"fmt.Printl‸":                         "Println",
		"fmt.sprintl‸":                        "Sprintln",
		"now.Add(1).Wee‸":                     "Weekday",
		"pair.‸":                              "Left right",
		"no‸":                                 "now",
		"dataf‸":                              "dataflow",
		"fallth‸":                             "fallthrough",
		"if strings.HasPre‸":                  "HasPrefix",
		"x := 1 +; now.YearD‸":                "YearDay",
		"fmt.Println(now.YearD‸, 1)":          "YearDay",
		"import \"sort\"\nsort.Strings‸":      "Strings StringsAreSorted",
		"import \"encoding/js‸":               "encoding/json",
		"for _, item := range \"\" {\n\tite‸": "item",
		"{ hidden := 1 }\nhidd‸":              "",
		"func f(d time.Duration) { d.Hou‸":    "Hours",
		"type T struct{ time.Time; n int }\nfunc (t T) nice() {}\nT{}.n‸": "n nice",
		"dataflow.FromRows(\"a\").\n\tGroupB‸":                            "GroupBy",
		"\"no‸":                                                           "",
		"// no‸":                                                          "",
	} {
		var got []string
		for _, m := range n.Complete(atCursor(source)).Matches {
			got = append(got, m.Text)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %v, want %s", source, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	n := interpreted(t)
	n.run("// half halves.\nfunc half(v int) int { return v / 2 }\nnow := time.Now()")
	for source, want := range map[string]Help{
		"fmt.Spri‸ntf":              {"func fmt.Sprintf(format string, a ...any) string", "Sprintf formats"},
		`fmt.Sprintf("%d", f(1), ‸`: {"func fmt.Sprintf(", "Sprintf formats"},
		"now.Add(‸)":                {"func (time.Time).Add(d time.Duration) time.Time", "Add returns"},
		"half‸":                     {"func half(v int) int", "half halves."},
		"now‸":                      {"var now time.Time", ""},
		"time‸.Now":                 {"package time", "Package time provides"},
		"time.Timer{}.C‸":           {"field C <-chan time.Time", ""},
		"dataflow.FromRows(\"a\").Filter(\"a > ‸": {"func (*dataflow.Frame).Filter(", "Filter "},
	} {
		got, ok := n.Inspect(atCursor(source))
		if !ok || !strings.HasPrefix(got.Signature, want.Signature) || !strings.HasPrefix(got.Doc, want.Doc) {
			t.Errorf("%q: got %q", source, got)
		}
	}
	if got, ok := n.Inspect("nothing", 3); ok {
		t.Error(got)
	}
}

func TestIsComplete(t *testing.T) {
	n := interpreted(t)
	for want, sources := range map[Completeness][]string{
		Complete:   {"", "x := 1", "func f() {}\nf()", "i++", "undefined(1) // comment"},
		Incomplete: {"for {", "f(1,", "x :=", "frame.", "s := `a", "/* a", "1 +\n"},
		Invalid:    {"}", "1 2", `"a`, "import 5"},
	} {
		for _, source := range sources {
			if got, _ := n.IsComplete(source); got != want {
				t.Errorf("%q is %s, want %s", source, got, want)
			}
		}
	}
}
