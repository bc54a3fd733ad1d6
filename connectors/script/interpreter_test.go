package script_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
)

// dialect is the same cells in each language.
type dialect struct {
	prepare                               func(*testing.T)
	start                                 func() script.Interpreter
	define, use, value, fail, line        string
	spin, crash, plot, missing, installIt string
}

var dialects = map[string]dialect{
	"Python": {
		prepare: usePython, start: script.NewPython, define: "x = 20; print('hé', end='')", use: "x + 22", value: "42",
		fail: "\n1 / 0", line: `"cell", line 3`, spin: "open(%q, 'w').close()\nwhile True: pass", crash: "import os; os.kill(os.getpid(), 9)",
		plot: "import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.show()", missing: "import nosuch", installIt: "-m pip install nosuch",
	},
	"R": {
		prepare: useR, start: script.NewR, define: "x <- 20; cat('hé')", use: "stopifnot(x == 20)",
		fail: "\nstop('no')", line: "cell, line 3", spin: "invisible(file.create(%q)); repeat {}", crash: "tools::pskill(Sys.getpid(), 9)",
		plot: "plot(1:2)", missing: "nosuch::f()", installIt: `install.packages("nosuch")`,
	},
	"JavaScript": {
		prepare: func(*testing.T) {}, start: script.NewJavaScript, define: "const x = 20; class C {}; console.log('hé')", use: "({y: [x + 22]})",
		value: `{"y":[42]}`, fail: "\nnull.x", line: "cell:3", spin: "for (;;) {}",
	},
}

func TestCells(t *testing.T) {
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			d.prepare(t)
			interpreter := d.start()
			output := printed(t, func() {
				defer interpreter.Close()
				d.check(t, func(ctx context.Context, cell script.Cell) (script.Result, error) {
					cell.Name, cell.FirstLine = "cell", 2
					return interpreter.Run(ctx, cell)
				})
			})
			if strings.Count(output, "hé") != 2 || d.crash != "" && strings.Count(output, "are gone") != 2 {
				t.Errorf("the cells printed %q", output)
			}
		})
	}
}

func (d dialect) check(t *testing.T, runCell func(context.Context, script.Cell) (script.Result, error)) {
	run := func(code string) (script.Result, error) { return runCell(ctx, script.Cell{Code: code}) }
	for _, code := range []string{d.define, d.define} {
		if _, err := run(code); err != nil {
			t.Fatal(err)
		}
	}
	_, err := run(d.fail)
	wantError(t, err, d.line)
	if result, err := run(d.use); err != nil || result.Text != d.value {
		t.Errorf("the last value is %q, with the error %v", result.Text, err)
	}
	frame := awkward.Drop("clock")
	result, err := runCell(ctx, script.Cell{Inputs: map[string]*dataflow.Frame{"f": frame}, Outputs: []string{"f"}})
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, result.Frames["f"], frame)
	_, err = runCell(ctx, script.Cell{Outputs: []string{"absent"}})
	wantError(t, err, "absent")

	started := filepath.Join(t.TempDir(), "started")
	stoppable, stop := context.WithCancel(ctx)
	go func() {
		for deadline := time.Now().Add(time.Minute); d.crash != "" && !exists(started) && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		stop()
	}()
	if _, err := runCell(stoppable, script.Cell{Code: strings.ReplaceAll(d.spin, "%q", "'"+started+"'")}); !errors.Is(err, context.Canceled) {
		t.Errorf("the interrupt gave %v", err)
	}
	if d.crash == "" {
		return
	}
	_, err = run(d.crash)
	wantError(t, err, "crashed")
	_, err = run(d.missing)
	wantError(t, err, d.installIt)
	if result, err := run(d.plot); err != nil || len(result.Pictures) != 1 || !bytes.HasPrefix(result.Pictures[0], []byte("\x89PNG")) {
		t.Errorf("%d pictures, with the error %v", len(result.Pictures), err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestRowLabelsComeBackAsAColumn(t *testing.T) {
	for name, code := range map[string]string{
		"Python": "import pandas; out = pandas.DataFrame({'n': [1, 2]}, index=['a', 'b'])",
		"R":      "out <- data.frame(n = 1:2, row.names = c('a', 'b'))",
	} {
		dialects[name].prepare(t)
		interpreter := dialects[name].start()
		result, err := interpreter.Run(ctx, script.Cell{Name: "cell", Code: code, Outputs: []string{"out"}})
		if err := errors.Join(err, interpreter.Close()); err != nil {
			t.Fatal(err)
		}
		wantText(t, text(result.Frames["out"]), "row_names,n;a,1;b,2")
	}
	wantSame(t, script.R(ctx, numbers, "rownames(R) <- letters[1:4]"), numbers)
}

func TestAPandasPeriodComesBackAsText(t *testing.T) {
	usePython(t)
	code := "import pandas; df = pandas.DataFrame({'p': pandas.PeriodIndex(['2020-01', None], freq='M'), 'n': [1, 2]})"
	wantText(t, text(script.Python(ctx, numbers, code, script.Outputs("p string, n int64"))), "p,n;2020-01,1;,2")
}
