package display_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/kernel/internal/display"
	"github.com/rowmill/rowmill/plotting"
)

func shown(t *testing.T, value any, mime string) string {
	t.Helper()
	bundle, err := display.Bundle(t.Context(), value)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := bundle[mime].(string)
	return text
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func numbers(n int) *dataflow.Frame {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return dataflow.FromColumns("i", values)
}

func TestSmallValuesReadAsInFmt(t *testing.T) {
	type point struct {
		X    int
		name string
	}
	for _, value := range []any{
		nil, 3, 2.5, "text", true, []string{"a", "b"}, map[int]string{10: "x", 2: "y"}, point{1, "p"}, &point{}, (*point)(nil),
		errors.New("failed"), time.Second, []time.Month{1}, []any{nil, 1}, [2]byte{1, 2},
	} {
		if got, want := shown(t, value, "text/plain"), fmt.Sprint(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLargeAndCyclicValuesAreBounded(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"], cycle["b"] = cycle, cycle
	for _, value := range []any{cycle, make([]int, 1e6), strings.Repeat("é", 1e6), make([][300][300]byte, 300)} {
		if text := shown(t, value, "text/plain"); len(text) > 25_000 || !strings.Contains(text, "…") {
			t.Errorf("a %T takes %d bytes", value, len(text))
		}
	}
}

func TestTextTable(t *testing.T) {
	f := dataflow.FromRows("name string, n int64, share float64",
		[]any{"東京", 1200, 0.5}, []any{"", nil, 100.0 / 3}, []any{nil, -4, math.NaN()}, []any{"null", 0, nil}, []any{"a\nb\x1b", 7, 1e-9 / 3})
	want := `┌──────────┬───────┬─────────────┐
│ name     │     n │       share │
│ string   │ int64 │     float64 │
├──────────┼───────┼─────────────┤
│ 東京     │  1200 │      0.5    │
│ ""       │  null │     33.3333 │
│ null     │    -4 │         NaN │
│ "null"   │     0 │        null │
│ a\nb\x1b │     7 │ 3.33333e-10 │
└──────────┴───────┴─────────────┘
5 rows × 3 columns`
	if got := shown(t, f, "text/plain"); !strings.EqualFold(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	rows, err := f.Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, display.TextTable(rows, 0), "33.333333333333336")
}

func TestTextStaysTextInHTML(t *testing.T) {
	page := shown(t, dataflow.FromColumns("<th>", []string{`<img src="x">$a$`, strings.Repeat(`"long`, 1000)}), "text/html")
	wantParts(t, page, "&lt;th&gt;", "&lt;img src=&#34;x&#34;&gt;$a$", "mathjax_ignore", "…</td>")
	if len(page) > 4000 {
		t.Errorf("the page takes %d bytes", len(page))
	}
}

func TestRowCounts(t *testing.T) {
	for want, f := range map[string]*dataflow.Frame{
		"0 rows × 1 column":           numbers(0),
		"30 rows × 1 column":          numbers(30),
		"first 10 of 12,345 rows × 2": numbers(12345).Derive("i + 1 as j").Sort("j desc"),
		"first 10 rows × 1":           numbers(100).Filter("i > 5"),
		"50 rows × 1":                 numbers(100).Limit(50),
		"first 200 of 300 rows":       numbers(1000).Limit(300),
	} {
		wantParts(t, shown(t, f, "text/plain"), "\n"+want)
	}
}

func TestOnlyAPreviewIsComputed(t *testing.T) {
	f := numbers(2_000_000).Derive("case when i = 1999999 then error('read to the end') else i end as checked")
	wantParts(t, shown(t, f, "text/plain"), "first 10 of 2,000,000 rows")
	if _, err := display.Bundle(t.Context(), f.Filter("nothing > 1")); err == nil {
		t.Error("a broken frame was shown")
	}
}

func TestWideTablesAreCut(t *testing.T) {
	items := make([]string, 500)
	for i := range items {
		items[i] = fmt.Sprintf("i as column_%d", i)
	}
	f := numbers(3).Select(strings.Join(items, ", "))
	wantParts(t, shown(t, f, "text/html"), "column_54<", "column_499<", "60 of 500 columns")
	text := shown(t, f, "text/plain")
	wantParts(t, text, "│ … │ column_499 │", "of 500 columns")
	for line := range strings.Lines(text) {
		if len([]rune(line)) > 121 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestSampledResultsSaySo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "numbers.csv")
	if err := os.WriteFile(path, []byte("i\n"+strings.Repeat("1\n", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	f := files.CSV(t.Context(), path)
	if err := dataflow.DevelopOnRows(50); err != nil {
		t.Fatal(err)
	}
	defer dataflow.DevelopOnAll()
	wantParts(t, shown(t, f, "text/plain"), "first 10 rows", "sampled")
	wantParts(t, shown(t, f, "text/html"), "sampled")
	wantParts(t, shown(t, plotting.Box(f, "i"), "image/svg+xml"), "Sampled")
}

func TestDescribeDrawsDistributions(t *testing.T) {
	f := dataflow.FromColumns("x", []int{0, 0, 0, 0, 8, 16, 16}).Describe()
	wantParts(t, shown(t, f, "text/plain"), "█       ▂      ▄")
	wantParts(t, shown(t, f, "text/html"), "<svg")
}

func TestPictures(t *testing.T) {
	p, err := plotting.Histogram(numbers(10), "i").Plot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantParts(t, shown(t, p, "image/svg+xml"), ">count</text>")
	wantParts(t, shown(t, image.NewGray(image.Rect(0, 0, 3, 2)), "image/png"), "iVBORw0KGgo")
}

func TestPlansShowWhereEachStepRunsAndWhatItTook(t *testing.T) {
	e := &dataflow.Explanation{Profiled: true, Elapsed: 2 * time.Second, Steps: []dataflow.Step{
		{Verb: "Read", Database: "hive", SQL: "SELECT a\nFROM t WHERE a < '\x1b'", Timing: dataflow.Timing{RowsOut: 12000, Busy: 3 * time.Second}},
		{Verb: "Read", Operation: "<file>"},
		{Verb: "Join", Inputs: []int{0, 1}, Reason: "the file is here", Timing: dataflow.Timing{Busy: time.Second, BytesSpilled: 1_500_000}},
	}}
	wantParts(t, shown(t, e, "text/html"), `"remote">hive<`, "SELECT a\nFROM t WHERE a &lt; &#39;\\x1b", `"branch"><b>Read</b> <code>&lt;file&gt;`,
		"from 1, 2", "Local work starts here: the file is here", "12,000", "3.00 s", "75%", "1.5 MB spilled")
	wantParts(t, shown(t, numbers(7).Filter("i > 2").Profile(t.Context()), "text/html"), "Filter", ">4</td>")
	if _, err := display.Bundle(t.Context(), numbers(1).Select("j").Explain()); err == nil {
		t.Error("the plan of a broken frame was shown")
	}
}

func TestPlansEstimateOnlyWhatRestsOnAKnownSize(t *testing.T) {
	wantParts(t, shown(t, numbers(7).Explain(), "text/html"), "estimated rows", ">7</td>")
	remote := database.Open(t.Context(), "sqlite::memory:").SQL(t.Context(), "select 1 as i")
	if page := shown(t, remote.Local().Filter("i > 0").Explain(), "text/html"); strings.Contains(page, "estimated") {
		t.Errorf("a query of unknown size has an estimate:\n%s", page)
	}
}
