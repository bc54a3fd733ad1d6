package kernel_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// writeNotebook writes the least that rowmill accepts. A first line such as "#parameters" is a tag.
func writeNotebook(t *testing.T, dir string, sources ...string) string {
	var cells []any
	for _, source := range sources {
		cell := map[string]any{"cell_type": "code", "source": source}
		if tag, rest, _ := strings.Cut(source, "\n"); strings.HasPrefix(tag, "#") {
			cell["source"], cell["metadata"] = rest, map[string]any{"tags": []string{tag[1:]}}
		}
		cells = append(cells, cell)
	}
	data, err := json.Marshal(map[string]any{"cells": cells})
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, dir, "test.ipynb", string(data))
}

func writeFile(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type outcome struct {
	t              *testing.T
	stdout, stderr string
	err            error
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return outcome{t, stdout.String(), stderr.String(), err}
}

func rowmill(t *testing.T, args ...string) outcome { return rowmillReading(t, "", args...) }

func rowmillReading(t *testing.T, stdin string, args ...string) outcome {
	cmd := exec.CommandContext(t.Context(), testenv.Rowmill(t), args...)
	cmd.Stdin = strings.NewReader(stdin)
	return finish(t, cmd)
}

func (o outcome) mustSucceed() string {
	o.t.Helper()
	if o.err != nil {
		o.t.Fatalf("%v\n%s%s", o.err, o.stdout, o.stderr)
	}
	return o.stdout
}

func (o outcome) mustPrint(want string) {
	o.t.Helper()
	if got := o.mustSucceed(); got != want {
		o.t.Errorf("printed\n%s\nwant\n%s", got, want)
	}
}

func (o outcome) mustFail(wanted ...string) {
	o.t.Helper()
	if o.err == nil {
		o.t.Fatalf("succeeded with %s", o.stdout)
	}
	contains(o.t, o.stderr, wanted...)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestRunWritesAValidNotebookInItsFolder(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "beside.txt", "found")
	path := writeNotebook(t, dir,
		"import \"os\"\ntext, err := os.ReadFile(\"beside.txt\")\nfmt.Println(string(text))",
		`slot, err := nb.ShowSlot(ctx, nb.Markdown("be"+"fore"))`,
		"fmt.Println(\"wi\"+\"ped\")\nnb.Clear(ctx)\nslot.Update(ctx, nb.Markdown(\"af\"+\"ter\"))\nnb.JSON([]int{1})",
		"#raises-exception\npanic(1)", "#skip-execution\npanic(2)", "", "6 * 7")
	out := filepath.Join(t.TempDir(), "out.ipynb")
	contains(t, rowmill(t, "run", path, "-o", out).mustSucceed(), "found\n")
	stored := readFile(t, out)
	contains(t, stored, `"found\n"`, `"after"`, `"42"`, `"name": "rowmill"`)
	if strings.Contains(stored, "before") || strings.Contains(stored, "wiped") {
		t.Errorf("replaced output was kept:\n%s", stored)
	}
	if info, err := os.Stat(out); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the notebook is not private: %v, %v", info.Mode(), err)
	}

	const resave = "import nbformat, sys; n = nbformat.read(sys.argv[1], 4); nbformat.validate(n); print(nbformat.writes(n))"
	finish(t, exec.Command(testenv.Tool(t, "python"), "-W", "error", "-c", resave, out)).mustPrint(stored)
}

func TestRunKeepsOutputWhenACellFails(t *testing.T) {
	dir := t.TempDir()
	path := writeNotebook(t, dir, "100 + 11", "fmt.Println(200 + 22)\nvar m map[int]int\nm[1] = 1", "300 + 33")
	out, page := filepath.Join(dir, "out.ipynb"), filepath.Join(dir, "out.html")
	rowmill(t, "run", path, "-o", out, "--html", page).mustFail("cell [2] failed", "nil map", "line 3 | m[1] = 1")
	for _, written := range []string{readFile(t, out), readFile(t, page)} {
		contains(t, written, "111", "222", "nil map")
		if strings.Contains(written, `"333"`) || strings.Contains(written, "333</pre>") {
			t.Error("a cell ran after the failure")
		}
	}
}

func TestClosingStandardOutputDoesNotSilenceLaterCells(t *testing.T) {
	rowmill(t, "run", writeNotebook(t, t.TempDir(), "import \"os\"\nos.Stdout.Close()", `fmt.Println("still here")`)).mustPrint("still here\n")
}

func TestRunTimesOut(t *testing.T) {
	dir := t.TempDir()
	out := filepath.Join(dir, "out.ipynb")
	rowmill(t, "run", writeNotebook(t, dir, "for {}"), "--timeout", "300ms", "-o", out).mustFail("timeout of 300ms")
	contains(t, readFile(t, out), "timeout of 300ms")
}

func TestParameters(t *testing.T) {
	dir := t.TempDir()
	path := writeNotebook(t, dir,
		"#parameters\nyear, rate, on := 2013, 0.5, false\ncode, db := \"x\", \"sqlite:\"\nwait := time.Second",
		"fmt.Println(year+1, rate*2, on, code, len(db), wait)")
	rowmill(t, "run", path, "-o", path, "-p", "year=2020", "-p", "rate=2", "-p", "on=true", "-p", `code=007,"a=b"`,
		"-p", "db=postgres://ada:hunter2@db/x", "-p", "wait=90s").mustPrint("2021 4 true 007,\"a=b\" 27 1m30s\n")
	stored := readFile(t, path)
	contains(t, stored, "injected-parameters", "year = 2020", "postgres://ada:")
	if strings.Contains(stored, "hunter2") {
		t.Error("the password was saved")
	}
	rowmill(t, "run", path, "-o", path, "-p", "year=soon").mustFail("year", "int")
	rowmill(t, "run", path, "-o", path, "-p", "yaer=1").mustFail("yaer")
	rowmill(t, "run", path, "-o", path, "-p", "year").mustFail("name=value")
	if readFile(t, path) != stored {
		t.Error("a mistake on the command line changed the notebook")
	}
	rowmill(t, "run", path).mustPrint("2014 1 false x 7 1s\n")
	rowmill(t, "run", writeNotebook(t, dir, "year := 1"), "-p", "year=2").mustFail(`tagged "parameters"`)
}

func TestRunRefusesBadFilesBeforeRunning(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]string{
		"{\n\"cells\": [\n<<<<<<< HEAD\n":                              "line 3",
		`{"nbformat":3,"worksheets":[]}`:                               "nbformat 3",
		`{"cells":[{"source":"1"}]}`:                                   "cell 1",
		`{"cells":[],"metadata":{"kernelspec":{"language":"python"}}}`: "python notebook",
	} {
		rowmill(t, "run", writeFile(t, dir, "bad.ipynb", text)).mustFail("bad.ipynb", want)
	}
	o := rowmill(t, "run", writeNotebook(t, dir, "fmt.Println(1)"), "--html", filepath.Join(dir, "bad.ipynb", "x.html"))
	if o.mustFail("writing", "x.html"); o.stdout != "" {
		t.Error("the notebook ran although its report could not be written")
	}
	rowmill(t, "run", "x.ipynb", "--memory", "2").mustFail("512MB or 2GB")
}

func TestHeadlessInputAndApp(t *testing.T) {
	path := writeNotebook(t, t.TempDir(), `import "context"
name, err := nb.Input(ctx, "Name: ")
size, city := nb.Slider("Size", 1, 9, 3), nb.Select("City", "Oslo", "Lima")
nb.App(ctx, func(ctx context.Context) any { return nb.Markdown(fmt.Sprint(name, size.Value(), city.Value())) }, size, city)`)
	rowmillReading(t, "Ada\r\n", "run", path).mustPrint("Size: 3   City: Oslo\nAda3Oslo\n")
	rowmill(t, "run", writeNotebook(t, t.TempDir(), `nb.Input(ctx, "Name: ")`)).mustFail("nobody can answer")
	rowmill(t, "run", writeNotebook(t, t.TempDir(), `nb.Slider("Size", 1, 9, 30)`)).mustFail("30 is not between 1 and 9")
}

func TestMagics(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "sub folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	got := rowmill(t, "run", writeNotebook(t, dir,
		"import \"os\"\n%env GREETING=good day\n%env DB_PASSWORD hunter2\n%cd \"sub folder\"\nfmt.Println(os.Getenv(\"GREETING\"))",
		"%%time\ndone := false\n50 %\n\t7", "!done", "%env", "%who", "%help",
	)).mustSucceed()
	contains(t, got, "sub folder\ngood day\n1\nWall time: ", "\ntrue\n", "DB_PASSWORD=***\n", "done  bool\n", "%%sql")
}

func TestExportedProgramPrintsWhatTheNotebookDoes(t *testing.T) {
	dir := t.TempDir()
	path := writeNotebook(t, dir, "#parameters\nleast := 2", "%%sql numbers\nselect 1 as n union all select 2 union all select 3",
		"%%time\nbig := numbers.Filter(\"n >= ?\", least)", "%%sql\nselect sum(n) as total from big", "%who", "least * 21")
	module := filepath.Join(dir, "program")
	rowmill(t, "export", path, "-o", module).mustSucceed()
	program := exec.CommandContext(t.Context(), "go", "run", ".")
	program.Dir = module
	got, want := finish(t, program).mustSucceed(), rowmill(t, "run", path).mustSucceed()
	contains(t, got, "total", "5", "\n42\n")
	for line := range strings.Lines(got) {
		contains(t, want, line)
	}
	rowmill(t, "export", writeNotebook(t, dir, "1", "%cd .."), "-o", filepath.Join(dir, "other")).mustFail("cell [2], line 1", "%cd")
}
