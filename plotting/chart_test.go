package plotting_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting"
)

// everyKind draws a frame of key, x and y in each way.
func everyKind(f *dataflow.Frame) map[string]*plotting.Chart {
	return map[string]*plotting.Chart{
		"box":       plotting.Box(f, "y").By("key"),
		"histogram": plotting.Histogram(f, "y").Color("key"),
		"line":      plotting.Line(f, "x", "y").Color("key"),
		"bar":       plotting.Bar(f, "key", "max(y)").Horizontal(),
		"scatter":   plotting.Scatter(f, "x", "y").Facet("key"),
		"heatmap":   plotting.Heatmap(f, "key", "x > 0", "min(y)"),
	}
}

func TestLogAxisWithoutAPowerOfTenHasLabels(t *testing.T) {
	render(t, plotting.Line(sample(t, "growth.csv"), "step", "size").LogY()).wantLabels(t, "400", "600", "800")
}

func TestCategoriesAreInAReadersOrder(t *testing.T) {
	for _, want := range [][]string{
		{"-3", "1.5", "2", "10"}, {"gate 2", "gate 10", "hall"}, {"Mon", "Thu", "Fri", "Sun"}, {"January", "April", "December"},
	} {
		render(t, plotting.Bar(dataflow.FromColumns("key", want), "key", "")).wantLabels(t, want...)
	}
	sizes := dataflow.FromColumns("key", []string{"large", "medium", "small"})
	render(t, plotting.Bar(sizes, "key", "").Order("small", "medium")).wantLabels(t, "small", "medium", "large")
}

func TestBarsKeepTheOrderOfSortedTotals(t *testing.T) {
	totals := rows("key string, month int64, n int64", []any{"a", 1, 20}, []any{"b", 2, 30}, []any{"c", 3, 10}, []any{"d", 4, nil})
	stored := database.Open(t.Context(), "sqlite::memory:").Load(t.Context(), "totals", totals)
	for _, f := range []*dataflow.Frame{totals, stored} {
		render(t, plotting.Bar(f.Sort("n desc nulls last").Limit(3), "key", "n")).wantLabels(t, "b", "a", "c")
		render(t, plotting.Bar(f.Sort("n desc").Cache(t.Context()), "month", "n")).wantLabels(t, "4", "2", "1", "3")
		render(t, plotting.Bar(f.Sort("key desc"), "key", "n").Color("key")).wantLabels(t, "d", "c", "b", "a")
		render(t, plotting.Bar(f.Sort("n"), "key", "n").SortByValue()).wantLabels(t, "b", "a", "c", "d")
	}

	// Neither the order of rows that are summed nor that of the colours says anything about x.
	sales := rows("shop string, month int64, n int64", []any{"a", 12, 1}, []any{"a", 13, 5}, []any{"b", 11, 7}, []any{"b", 12, 9})
	render(t, plotting.Bar(sales.Sort("n"), "month", "n")).wantLabels(t, "11", "12", "13")
	render(t, plotting.Bar(sales.Sort("shop, month"), "month", "n").Color("shop")).wantLabels(t, "11", "12", "13")
	render(t, plotting.Bar(sales.Sort("n"), "month", "n").Color("shop")).wantLabels(t, "12", "13", "11")
}

func TestLineOfAnAggregateCountsEachRowWithoutAnX(t *testing.T) {
	f := rows("x int64, y int64", []any{1, 2}, []any{1, 4}, []any{nil, 5}, []any{nil, 6}, []any{nil, 7})
	render(t, plotting.Line(f, "x", "avg(y)")).wantNote(t, "3 missing values of x or avg(y) skipped.")
}

func TestManyWholeNumbersAreAColourScale(t *testing.T) {
	heights := make([]int, 100)
	for i := range heights {
		heights[i] = i
	}
	chart := render(t, plotting.Scatter(dataflow.FromColumns("height", heights), "-height as x", "height * 2 as y").Color("height"))
	chart.wantLabels(t, "height")
	if len(chart.tips) != len(heights) {
		t.Errorf("%d dots for %d rows", len(chart.tips), len(heights))
	}
}

func TestNullKeepsItsLabelAmongManyYears(t *testing.T) {
	for last := 2000; last < 2004; last++ {
		years := [][]any{{nil}}
		for year := 1950; year <= last; year++ {
			years = append(years, []any{year})
		}
		render(t, plotting.Bar(rows("year int64", years...), "year", "")).wantLabels(t, "(null)")
	}
}

func TestBinsOfOneIntegerStandOverIt(t *testing.T) {
	chart := plotting.Histogram(dataflow.FromColumns("engines", []int{1, 2, 2, 2, 3, 4}), "engines").BinWidth(1)
	p, err := chart.Plot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if centre := (p.X.Min + p.X.Max) / 2; math.Abs(centre-2.5) > 1e-9 {
		t.Errorf("the bars of 1 to 4 are centred on %v", centre)
	}
	if tips := render(t, chart).tips; len(tips) != 4 || strings.Contains(tips[1], " to ") {
		t.Errorf("the tips are %q", tips)
	}
}

func TestBoxOfNoRowsSaysSo(t *testing.T) {
	render(t, plotting.Box(rows("y int64"), "y")).wantNote(t, "There are no rows to draw.")
}

func TestTextFromDataStaysText(t *testing.T) {
	const name = `<b>&"$x$`
	f := dataflow.FromColumns("key", []string{name, "a\x00\x1b\uffff"}, "x", []int{1, 2}, "y", []int{3, 4})
	for kind, chart := range everyKind(f) {
		s := render(t, chart.Title("</svg><script>"))
		s.wantLabels(t, name)
		if strings.Contains(s.page, "<b>") || strings.Contains(s.page, "<script") || strings.ContainsAny(s.page+s.text, "\x00\x1b") {
			t.Errorf("%s: text became markup", kind)
		}
	}
	odd := dataflow.FromColumns(`kWh "used" ?`, []int{1}, "a, b", []string{"k"})
	render(t, plotting.Box(odd, `kWh "used" ?`).By("a, b")).wantLabels(t, "a, b", `kWh "used" ?`)
}

func TestAwkwardValuesStillDraw(t *testing.T) {
	for _, values := range [][]float64{
		{}, {0}, {5, 5}, {math.NaN()}, {-1, 0, 1}, {1e15, 1e15 + 1}, {-1e300, 1e300}, {1e-300, 2e-300}, {1, math.Nextafter(1, 2)},
	} {
		f := dataflow.FromColumns("x", values, "y", values).Derive("'k' as key")
		for kind, chart := range everyKind(f) {
			t.Run(fmt.Sprint(kind, values), func(t *testing.T) {
				render(t, chart.Size(4, 4))
				if kind != "heatmap" {
					render(t, chart.LogY())
					render(t, chart.YRange(2, 3))
				}
			})
		}
	}
}

func TestBundlesStaySmall(t *testing.T) {
	const n = 200_000
	random := rand.New(rand.NewPCG(3, 3))
	key, x, y := make([]int, n), make([]float64, n), make([]float64, n)
	for i := range n {
		key[i], x[i], y[i] = random.IntN(30), random.Float64(), random.NormFloat64()
	}
	y[n/2] = 77
	f := dataflow.FromColumns("key", key, "x", x, "y", y)
	charts := everyKind(f)
	charts["one line"] = plotting.Line(f, "x", "y")
	charts["even scatter"] = plotting.Scatter(f, "x", "key / 30 + y / 1000 as z").Color("key")
	charts["exact scatter"] = plotting.Scatter(f.Limit(10_000), "x", "y")
	charts["most boxes"] = plotting.Box(f, "y * y * y").By("floor(x * 600)")
	charts["most bars"] = plotting.Bar(f, "floor(x * 2000)", "")
	charts["most bins"] = plotting.Histogram(f, "x").Color("key").Bins(83)
	charts["most cells"] = plotting.Heatmap(f, "floor(x * 3333)", "key", "avg(y)")
	for kind, chart := range charts {
		bundle, err := chart.MIMEBundle(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(bundle); err != nil || encoded.Len() >= 1_000_000 {
			t.Errorf("%s: %d bytes, %v", kind, encoded.Len(), err)
		}
		t.Log(kind, encoded.Len())
	}
	if slices.Max(column(t, charts["one line"], "max")) != 77 {
		t.Error("the reduced line lost its spike")
	}
	if !slices.ContainsFunc(render(t, charts["box"]).tips, func(tip string) bool { return strings.Contains(tip, "outlier: 77") }) {
		t.Error("the boxes lost their furthest outlier")
	}
	total := 0.0
	for _, count := range column(t, charts["scatter"], "count") {
		total += count
	}
	if total != n {
		t.Errorf("the scatter's cells hold %v rows", total)
	}
}

func TestADatabaseGivesTheSameCharts(t *testing.T) {
	f := dataflow.FromColumns("key", []string{"a", "a", "b", "a", "a", "a"}, "x", []int{1, 2, 3, 4, 5, 6}, "y", []float64{1.5, 2, 3, 2.5, 90, 1})
	db := database.Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "charts.db"))
	defer db.Close()
	remote := everyKind(db.Load(t.Context(), "points", f))
	for kind, chart := range everyKind(f) {
		if render(t, chart).page != render(t, remote[kind]).page {
			t.Errorf("%s differs", kind)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	f := dataflow.FromColumns("city", []string{"a"}, "delay", []int{1})
	many := dataflow.FromColumns("x", rand.Perm(3000))
	for want, chart := range map[string]*plotting.Chart{
		`Box: no column "dealy"; the nearest is "delay"`: plotting.Box(f, "dealy"),
		`the nearest is "delay"`:                         plotting.Bar(f, "city", "avg(dealy)"),
		"city is of type string, and numbers are needed": plotting.Histogram(f, "city"),
		"must be one column or expression":               plotting.Box(f, "delay, city"),
		"Edges does not apply to a box plot":             plotting.Box(f, "delay").Edges(1, 2).Title("kept"),
		"edge 3 is 2":                                    plotting.Histogram(f, "delay").Edges(1, 2, 2),
		"range must ascend":                              plotting.Box(f, "delay").YRange(2, 1),
		"no place for 0":                                 plotting.Box(f, "delay").YFrom(0).LogY(),
		"4 to 100 centimetres":                           plotting.Box(f, "delay").Size(800, 600),
		"the frame is nil":                               plotting.Line(nil, "x", "y"),
		"the chart is nil":                               (*plotting.Chart)(nil).Title("none"),
		"more than 2000 bars":                            plotting.Bar(many, "x", ""),
		"x has 3000 values, and there are colours for":   plotting.Line(many, "x", "x").Color("x"),
		"more than 1000 bins":                            plotting.Histogram(many, "x").BinWidth(1),
	} {
		if _, err := chart.MIMEBundle(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if chart := plotting.Box(f, "dealy"); chart.Err() == nil || chart.Data().Err() == nil {
		t.Error("a wrong column is not an error until the chart runs")
	}
}

func TestOptionsLeaveTheirChartUnchanged(t *testing.T) {
	chart := plotting.Box(sample(t, "waits.csv"), "minutes")
	before := render(t, chart).svg
	render(t, chart.Title("Waits").YLabel("time").YFrom(0).Horizontal()).wantLabels(t, "Waits", "0")
	if render(t, chart).svg != before {
		t.Error("the chart changed")
	}
}

func TestSave(t *testing.T) {
	dir, chart := t.TempDir(), plotting.Box(sample(t, "waits.csv"), "minutes").Title("Größe − 5").Size(12.7, 5.08)
	saved := func(name string) []byte {
		if err := chart.Save(t.Context(), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return content
	}
	if size, err := png.DecodeConfig(bytes.NewReader(saved("a.PNG"))); err != nil || size.Width != 960 || size.Height != 384 {
		t.Errorf("the PNG is %d by %d: %v", size.Width, size.Height, err)
	}
	for name, want := range map[string]string{"a.svg": `width="12.7cm" height="5.08cm"`, "a.pdf": "%PDF-", "a.html": "median: 60"} {
		if !bytes.Contains(saved(name), []byte(want)) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := chart.Save(cancelled, filepath.Join(dir, "b.svg")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled save gives %v", err)
	}
	if err := chart.Save(t.Context(), filepath.Join(dir, "b.gif")); err == nil {
		t.Error("an unknown format was saved")
	}
	if left, _ := os.ReadDir(dir); len(left) != 4 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestTheGonumPlotCanBeChanged(t *testing.T) {
	chart := plotting.Bar(sample(t, "yields.csv"), "plot", "max(kg)")
	p, err := chart.Plot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	p.Y.Max, p.Title.Text = 1000, "Changed"
	s := render(t, plotting.FromPlot(p))
	s.wantLabels(t, "Changed")
	s.wantLabels(t, "800", "1000")
	if p, err = chart.Facet("plot").Title("Panels").Plot(t.Context()); err != nil {
		t.Fatal(err)
	}
	render(t, plotting.FromPlot(p)).wantLabels(t, "Panels")
}
