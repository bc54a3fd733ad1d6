package session

import (
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

const threeRows = `rows := dataflow.FromRows("n int", []any{1}, []any{2}, []any{3})`

func TestBrokenValuesFailTheCell(t *testing.T) {
	n := interpreted(t)
	n.run(threeRows)
	for _, source := range []string{
		`rows := rows.Filter("nope > 1")`,
		`if true { rows = rows.Filter("nope > 1") }`,
		`rows.Filter("nope > 1")`,
		`rows.Filter("nope > 1").Count(ctx)`,
		"rows.Filter(\"nope > 1\").Count(ctx)\n1",
		`nb.Show(ctx, rows.Filter("nope > 1"))`,
		`chart := plotting.Histogram(rows, "nope")`,
	} {
		if e := n.fail(source, Failed); !strings.Contains(e.Message, "nope") || e.Line != 1 {
			t.Errorf("%s: %v", source, e)
		}
	}
	n.expect(`rows.Count(ctx)`, "3")
	n.expect("_, err := rows.Filter(\"nope\").Count(ctx)\nif f := rows.Filter(\"nope\"); f.Err() == nil { err = nil }\nerr != nil", "true")
	n.expect("sum := 0\nfor row, err := range rows.Rows(ctx) { if err != nil { break }; sum += int(row.Int(\"n\")) }\nsum", "6")
}

func TestEngineStepsAreCompiled(t *testing.T) {
	for want, options := range map[string]Options{"[compiled]": {}, "[interpreted]": {NoToolchain: true}} {
		n := newNotebook(t, options)
		n.run(threeRows, `import ("runtime"; "strings")
func how() string {
	if _, file, _, _ := runtime.Caller(0); strings.Contains(file, "cell-") { return "compiled" }
	return "interpreted"
}`, `mapped := rows.MapRows("how string", func(r *dataflow.Row) error { r.Set("how", how()); return nil })`)
		n.expect("var out []string\nfor r := range mapped.Limit(1).Rows(ctx) { out = append(out, r.Text(\"how\")) }\nout", want)
		n.native = !options.NoToolchain
		n.fail("rows.Count(ctx)\nrows := rows.Filter(\"nope\")", Failed)
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOtherModules(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	const greet = "package greet\nimport \"time\"\ntype Word string\nfunc (w Word) Len() int { return len(w) }\nfunc Hello(time.Month) Word { return \"hello\" }\n"
	writeFiles(t, dir, map[string]string{"go.mod": "module example.com/greet\ngo 1.26\n", "greet.go": greet})
	n := newNotebook(t, Options{})
	n.expect(`import ("example.com/greet"; "github.com/dustin/go-humanize"; "syscall"; "container/ring")
word := greet.Hello(time.May)
fmt.Sprint(word, humanize.Comma(1000), syscall.Getpid() > 0, ring.New(2).Len())`, "hello1,000true 2")
	n.expect("word.Len()", "5")

	writeFiles(t, dir, map[string]string{"greet.go": strings.Replace(greet, "hello", "bye", 1)})
	if e := n.fail(`import "example.com/greet"`, CompileError); !strings.Contains(e.Message, "restart the kernel") {
		t.Error(e)
	}
	n.fail(`import "no/such/thing"`, CompileError)
	interpreted(t).fail(`import "example.com/greet"`, Refused)
}

func TestExportGivesTheSameResults(t *testing.T) {
	sources := []string{
		"import \"strings\"\nlimit := 5\n// over compares.\nfunc over(n int) bool { return n > int(limit) }\nfmt.Println(over(10))",
		"limit := 50.5\nfmt.Println(over(10))",
		"func over(n int) bool { return true }\nvar a, b int\nfmt.Println(over(0), a, b)",
		"type P struct{ x int }\np := P{1}\nold := &p\nconst (k = iota + 1; j)",
		"func (p P) String() string { return strings.Repeat(\"*\", p.x) }\np, ok := P{k + j}, true\nfmt.Println(p, *old, ok)",
		"func id[T any](v T) T { return v }\nstrings := id(\"s\")\ntime := time.Second\nfmt.Println(strings, time)",
		threeRows + "\ncount, _ := rows.Filter(\"n > ?\", k).Count(ctx)",
	}
	const want = "true\nfalse\ntrue 0 0\n*** * true\ns 1s\n"
	var cells []Cell
	for _, source := range append(sources, "count", `rows := rows.Filter("nope")`, `fmt.Println("unreached")`) {
		cells = append(cells, Cell{Name: "[1]", Source: source})
	}
	dir := filepath.Join(t.TempDir(), "program")
	if err := Export(t.Context(), dir, cells); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "run", "-gcflags=github.com/rowmill/...=-N -l", "-ldflags=-s -w", ".")
	cmd.Dir, cmd.Stderr = dir, &stderr
	if out, err := cmd.Output(); err == nil || string(out) != want+"2\n" || !strings.Contains(stderr.String(), "nope") {
		program, _ := os.ReadFile(filepath.Join(dir, "main.go"))
		t.Errorf("got %q, %v\n%s\n%s", out, err, &stderr, program)
	}
	if Export(t.Context(), dir, cells) == nil {
		t.Error("an earlier export was overwritten")
	}
}

func TestGonumPlotsNeedNoToolchain(t *testing.T) {
	n := interpreted(t)
	n.run(threeRows, `import ("gonum.org/v1/plot/plotter"; "gonum.org/v1/plot/vg")`)
	n.expect(`p, _ := plotting.Histogram(rows, "n").Plot(ctx)
line, _ := plotter.NewLine(plotter.XYs{{X: 0, Y: 0}, {X: 70, Y: 1}})
line.Width = vg.Points(2)
p.Add(line)
p.Title.Text = "mine"
p.X.Max`, "70")
}

// TestEveryPublicTypeIsKnown guards against an API that exposes a package which the catalog does not describe.
func TestEveryPublicTypeIsKnown(t *testing.T) {
	catalog := symbols.NewCatalog()
	for _, path := range symbols.Paths() {
		pkg, err := catalog.Import(path)
		if err != nil {
			if symbols.Linked(path) {
				t.Errorf("%s: %v", path, err)
			}
			continue
		}
		check := func(object types.Object) {
			if object.Exported() && strings.Contains(types.Unalias(object.Type()).String(), "invalid type") {
				t.Errorf("cells cannot use %v", object)
			}
		}
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if check(object); !object.Exported() {
				continue
			}
			for _, method := range typeutil.IntuitiveMethodSet(object.Type(), nil) {
				check(method.Obj())
			}
			if structure, ok := object.Type().Underlying().(*types.Struct); ok {
				for field := range structure.Fields() {
					check(field)
				}
			}
		}
	}
}
