package script_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/install/testenv"
)

var ctx = context.Background()

type row = []any

var numbers = dataflow.FromColumns("n", []any{1, 2, nil, 4})

// awkward has values and names that are easily lost on the way, of the types that every language takes.
var awkward = dataflow.FromRows(`"unit price" decimal(12,2), "2010 kWh" int64, "if" bool, small int32, x float64, "größe" string,
	day date, local timestamp, zoned timestamp('America/New_York'), clock time`,
	row{"1234567890.12", 1<<53 - 1, true, -7, math.NaN(), "日本語 😀 \"NA\"\n", "1900-02-28", "2021-03-14 02:30:00.125", "2013-11-03T06:20:00Z", "23:59:59"},
	row{"0.10", -5, false, 0, math.Inf(-1), "", "2100-01-01", "1969-12-31 23:59:59.999", "2013-11-03T05:20:00Z", "00:00:00"},
	row{nil, nil, nil, nil, nil, nil, nil, nil, nil, nil},
	row{"-3.00", 0, true, 1, 0.1, "NA", "1970-01-01", "1970-01-01 00:00:00", "1970-01-01T00:00:00Z", "12:00:00"})

// text returns a frame as CSV, with ; between the lines, or its error.
func text(frame *dataflow.Frame) string {
	var out strings.Builder
	if _, err := files.WriteTo(ctx, &out, frame); err != nil {
		return "error: " + err.Error()
	}
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\n", ";")
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantSame(t *testing.T, got, want *dataflow.Frame) {
	t.Helper()
	wantText(t, got.String()+text(got), want.String()+text(want))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func failure(frame *dataflow.Frame) error {
	_, err := frame.Collect(ctx)
	return err
}

// printed returns what work writes to standard output and error.
func printed(t *testing.T, work func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "printed"))
	if err != nil {
		t.Fatal(err)
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = file, file
	defer func() { os.Stdout, os.Stderr = stdout, stderr; file.Close() }()
	work()
	content, _ := os.ReadFile(file.Name())
	return string(content)
}

func usePython(t *testing.T) { t.Setenv("ROWMILL_PYTHON", testenv.Tool(t, "python")) }
func useR(t *testing.T)      { t.Setenv("ROWMILL_RSCRIPT", testenv.Program(t, "Rscript")) }

func TestNamesFollowTheSubstitutionRule(t *testing.T) {
	frame := dataflow.FromRows(`"unit price" bool, unit_price bool, "2010 kWh" bool, _x bool, "in" bool, "a.b" bool, "$é" bool`)
	wantText(t, text(script.Names(frame).Drop("name")),
		"javascript,r;unit_price_2,unit_price_2;unit_price,unit_price;X2010_kWh,X2010_kWh;X_x,X_x;in_,in_;a_b,a.b;$é,X__")
}

func TestJavaScriptStep(t *testing.T) {
	var last any
	wantText(t, text(script.JavaScript(numbers, "total int64, odd string",
		"if (n === null) return\nsum += n; total = sum\nif (n % 2) odd = 'yes'",
		script.Before("sum = 0"), script.After("report(sum)"), script.Function("report", func(v any) { last = v }))),
		"n,total,odd;1,1,yes;2,3,;,,;4,7,")
	if last != int64(7) {
		t.Errorf("After reported %v", last)
	}
	copies := "unit_price = unit_price; X2010_kWh = X2010_kWh; if_ = if_; small; x; größe; day; local; zoned; clock"
	wantSame(t, script.JavaScript(awkward, awkward.Schema().String(), copies, script.Parallel()), awkward)
}

func TestJavaScriptErrorsNameTheLineAndTheRow(t *testing.T) {
	ended := false
	after := []script.Option{script.After("end()"), script.Function("end", func() { ended = true })}
	wantError(t, failure(script.JavaScript(numbers, "y string", "\ny = n.toFixed(1)", after...)), "row 3", "TypeError", "script:2")
	if !ended {
		t.Error("After did not run on failure")
	}
	wantError(t, script.JavaScript(numbers, "y int64", "y = (").Err(), "SyntaxError")
	for code, want := range map[string]string{
		"yy = 1": "yy is not defined", "y = n / 2": "0.5", "y = 'a'": `"y"`, "y = 2 ** 60": "2^53",
		"function f() { f() }; f()": "nested more than", "require('fs')": "require is not defined",
	} {
		wantError(t, failure(script.JavaScript(numbers, "y int64", code)), "row 1", want)
	}
	big := dataflow.FromColumns("id", []int64{1<<53 + 1})
	wantError(t, failure(script.JavaScript(big, "y int64", "y = id")), `"id"`, "9007199254740993")
	wantText(t, text(script.JavaScript(big, "y int64", "y = 1")), "id,y;9007199254740993,1")
}

func TestRStep(t *testing.T) {
	useR(t)
	t.Setenv("LC_ALL", "C")
	wantSame(t, script.R(ctx, awkward, "stopifnot(nchar(R$gr__e[1]) == 11, is.nan(R$x[1]), format(R$zoned[1], '%H %Z') == '01 EST')"), awkward)
	sums := script.R(ctx, numbers, "R <- data.frame(part = partitionID, of = partitionCount, sum_n = scale * sum(R$n, na.rm = TRUE))",
		script.Outputs(`part int32, of int32, "sum n" int64`), script.Before("scale <- 10"), script.Parallel())
	table, err := sums.Collect(dataflow.WithWorkers(ctx, 2))
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, text(dataflow.FromTable(table)), "part,of,sum n;0,2,30;1,2,40")
	wantText(t, text(script.R(ctx, numbers, "R$n <- R$n - min(R$n, na.rm = TRUE)").Agg("max(n) as n")), "n;3")
	wantText(t, text(script.R(ctx, numbers.Limit(0), "R$n <- R$n + 1")), "n")
}

func TestRStepErrors(t *testing.T) {
	useR(t)
	run := func(frame *dataflow.Frame, code string) error {
		return failure(script.R(ctx, frame, code))
	}
	wantError(t, run(numbers, "x <- 1\nlog('a')"), "script, line 2", "non-numeric argument")
	wantError(t, run(numbers, "R$extra <- 1"), `"extra"`, "Outputs")
	wantError(t, run(numbers, "R$n <- R$n / 2"), `"n", row 1`, "0.5")
	wantError(t, run(numbers, "library(nosuchpackage)"), `install.packages("nosuchpackage")`)
	wantError(t, run(dataflow.FromColumns("id", []int64{0, 1<<53 + 1}), ""), `"id", row 2`, "9007199254740993")
	wantError(t, run(dataflow.FromRows("d decimal(20,2)", row{"12345678901234567.89"}), ""), `"d", row 1`)
	wantError(t, run(dataflow.FromColumns("l", [][]int{{1}}), ""), `"l"`, "list")
	t.Setenv("ROWMILL_RSCRIPT", "")
	t.Setenv("CONDA_PREFIX", "")
	t.Setenv("PATH", t.TempDir())
	wantError(t, script.R(ctx, numbers, "").Err(), "R was not found", "install")
}

func TestPythonStep(t *testing.T) {
	usePython(t)
	wide := awkward.Derive("9223372036854775807 as most, cast('12345678901234567890.123456789' as decimal(38,9)) as exact, list_value(small, null) as pair")
	for _, library := range []string{"pandas", "polars", "pyarrow"} {
		wantSame(t, script.Python(ctx, wide, "assert type(df).__module__.startswith('"+library+"')", script.Using(library)), wide)
	}
	wantText(t, text(script.Python(ctx, numbers.Derive("n % 2 as odd").Repartition(1), "df = df.groupby('odd').n.sum() + partition_count",
		script.Outputs("odd int64, n float64"))), "odd,n;0,7.0;1,2.0")
	wantError(t, failure(script.Python(ctx, numbers, "\ndf['m']", script.Using("pyarrow"))), `"script", line 2`, "KeyError")
	wantError(t, failure(script.Python(ctx, numbers, "df = {'n': [2**70]}", script.Using("pyarrow"))), "the column 'n'")
	wantError(t, script.Python(ctx, numbers, "", script.Using("spark")).Err(), "spark")
}

func TestCommandStep(t *testing.T) {
	wantSame(t, script.Command(ctx, awkward, []string{"cat"}), awkward)
	wantSame(t, script.Command(ctx, awkward.Drop("x"), []string{"cat"}, script.JSONLines()), awkward.Drop("x"))
	many := dataflow.SQL(ctx, "select n, -n as m from range(300000) t(n)")
	wantText(t, text(script.Command(ctx, many, []string{"cat"}, script.Parallel()).AssertSorted("n").Agg("count(*) as n")), "n;300000")
	wantText(t, text(script.Command(ctx, many, []string{"head", "-n", "3"})), "n,m;0,0;1,-1")
	wantText(t, text(script.Command(ctx, many.Limit(2), []string{"awk", "-F,", `{print $2 "," $1}`})), "n,m;0,0;1,-1")
	wantText(t, text(script.Command(ctx, many, []string{"wc", "-l"}, script.NoHeader(), script.Outputs("lines int64"))), "lines;300000")
	wantError(t, failure(script.Command(ctx, many, []string{"sh", "-c", "echo broken >&2; exit 3"})), "exit status 3", "broken")
	wantError(t, script.Command(ctx, many, []string{"no-such-program"}).Err(), "no-such-program")
}

func TestACommandLosesNothingQuietly(t *testing.T) {
	wantError(t, failure(script.Command(ctx, numbers, []string{"tail", "-n", "+2"})), `["1"]`, "NoHeader")
	wantError(t, failure(script.Command(ctx, numbers, []string{"echo", `{"m":1}`}, script.JSONLines())), `["m"]`, "Outputs")
	wantError(t, failure(script.Command(ctx, awkward.Select("x"), []string{"cat"}, script.JSONLines())), `"x"`, "NaN")
}

func TestBinaryNoiseIsNotADigitOfADecimal(t *testing.T) {
	price := dataflow.FromRows("d decimal(10,2)", row{"1.10"})
	wantText(t, text(script.JavaScript(price, "n decimal(10,2)", "n = d * 3")), "d,n;1.10,3.30")
	wantError(t, failure(script.JavaScript(price, "n decimal(10,2)", "n = d / 3")), "does not fit decimal(10,2)")
}

func TestACellsResultOfASampleIsASample(t *testing.T) {
	t.Cleanup(dataflow.DevelopOnAll)
	path := filepath.Join(t.TempDir(), "n.csv")
	if err := errors.Join(os.WriteFile(path, []byte("n\n1\n2\n"), 0o600), dataflow.DevelopOnRows(1)); err != nil {
		t.Fatal(err)
	}
	result, err := script.NewJavaScript().Run(ctx, script.Cell{
		Name: "cell", Code: "out = f; f = []", Inputs: map[string]*dataflow.Frame{"f": files.CSV(ctx, path)}, Outputs: []string{"out", "f"},
	})
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, script.Run(ctx, "cat", script.Stdin(result.Frames["out"])), "only a sample")
	wantText(t, result.Frames["f"].String(), "Frame(n int64)")
	dataflow.DevelopOnAll()
	wantError(t, failure(result.Frames["out"]), "run the step again")
}
