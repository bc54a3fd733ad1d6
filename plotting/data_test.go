package plotting_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting"
)

const boxColumns = "n,min,q1,median,q3,max,whisker_low,whisker_high"

func TestBoxInterpolatesQuartilesAndFindsOutliers(t *testing.T) {
	chart := plotting.Box(sample(t, "waits.csv"), "minutes")
	wantData(t, chart, boxColumns, "6,10,25,60,140,320,10,160")
	if tips := render(t, chart).tips; len(tips) != 2 || !strings.Contains(tips[0], "median: 60") || tips[1] != "outlier: 320" {
		t.Errorf("the tips are %q", tips)
	}
}

func TestBoxReportsMissingValues(t *testing.T) {
	chart := plotting.Box(sample(t, "yields.csv"), "kg").By("plot")
	wantData(t, chart, "plot,"+boxColumns, "a,5,1,2,3,4,5,1,5", "b,3,6,6.5,7,7.5,8,6,8")
	render(t, chart).wantNote(t, "1 missing value of kg skipped.")
}

func TestEmptyGroupKeepsItsSlot(t *testing.T) {
	chart := plotting.Box(sample(t, "lines.csv"), "secs").By("line").Color("line")
	wantData(t, chart, "line,"+boxColumns, "east,3,3,4,5,6,7,3,7", "mid,0,,,,,,,", "west,1,9,9,9,9,9,9,9")
	s := render(t, chart)
	s.wantLabels(t, "east", "mid", "west")
	if len(s.tips) != 2 || !strings.HasPrefix(s.tips[1], "line: west") {
		t.Errorf("the tips are %q", s.tips)
	}
}

func TestBoxWithNullKeysAndValuesThatAreNotFinite(t *testing.T) {
	f := rows("n string, y float64", []any{nil, 1.0}, []any{nil, 3.0}, []any{"", math.NaN()}, []any{"", math.Inf(1)}, []any{"", 5.0})
	chart := plotting.Box(f, "y").By("n")
	wantData(t, chart, "n_right,"+boxColumns, ",1,5,5,5,5,5,5,5", ",2,1,1.5,2,2.5,3,1,3")
	s := render(t, chart)
	s.wantLabels(t, "(empty)", "(null)")
	s.wantNote(t, "2 missing values of y skipped.")
}

func TestBoxAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 5, 100, 20_000} {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64() / random.Float64()
		}
		chart := plotting.Box(dataflow.FromColumns("y", values), "y")
		slices.Sort(values)
		quantile := func(p float64) float64 {
			whole, part := math.Modf(p * float64(n-1))
			return values[int(whole)]*(1-part) + values[min(int(whole)+1, n-1)]*part
		}
		q1, q3 := quantile(0.25), quantile(0.75)
		inside := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v < q1-1.5*(q3-q1) || v > q3+1.5*(q3-q1) })
		for name, want := range map[string]float64{"q1": q1, "median": quantile(0.5), "q3": q3, "whisker_low": inside[0], "whisker_high": inside[len(inside)-1]} {
			if got := column(t, chart, name)[0]; math.Abs(got-want) > 1e-9 {
				t.Errorf("%d values: %s is %v, want %v", n, name, got, want)
			}
		}
	}
}

func TestHistogramBins(t *testing.T) {
	of := func(values ...float64) *plotting.Chart {
		return plotting.Histogram(dataflow.FromColumns("x", values), "x")
	}
	edges := of(19, 20, 39.9, 40, 80, 81, math.NaN()).Edges(20, 40, 60, 70, 80)
	wantData(t, edges, "low,high,count", "20,40,2", "40,60,1", "60,70,0", "70,80,1")
	s := render(t, edges)
	s.wantNote(t, "2 values outside the bins.")
	s.wantNote(t, "1 missing value of x skipped.")
	s.wantLabels(t, "count per unit")

	wantData(t, of(0, 1, 2, 3, 4).Bins(2), "low,high,count", "0,2,2", "2,4,3")
	wantData(t, of(7, 7).Bins(1), "low,high,count", "6.5,7.5,2")
	wantData(t, of(0.1, 0.3, 0.3).BinWidth(0.1), "low,high,count", "0.1,0.2,1", "0.2,0.3,0", "0.3,0.4,2")
	wantData(t, of(0.28, 0.29).BinWidth(0.01), "low,high,count", "0.28,0.29,1", "0.29,0.3,1")
	wantData(t, of(-15, -10, -0.5, 0).BinWidth(10), "low,high,count", "-20,-10,1", "-10,0,2", "0,10,1")
	wantData(t, of(1, 10, 100, 1000, -1).LogX().Bins(3), "low,high,count", "1,10,1", "10,100,1", "100,1000,2")
	wantData(t, of(1, 5, 6, 7, 100).XRange(5, 7).Bins(2), "low,high,count", "5,6,1", "6,7,2")
	wantData(t, of(), "low,high,count")
	wantData(t, of().Edges(0, 1), "low,high,count", "0,1,0")

	dice := dataflow.FromColumns("x", []int{1, 2, 2, 3}, "die", []string{"a", "a", "b", "b"})
	wantData(t, plotting.Histogram(dice, "x").By("die"), "die,low,high,count", "a,1,2,1", "a,2,3,1", "a,3,4,0", "b,1,2,0", "b,2,3,1", "b,3,4,1")
}

func TestEveryValueIsInTheBinThatItsEdgesSay(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 25 {
		scale, offset := math.Pow10(random.IntN(13)-6), float64(random.IntN(2001)-1000)
		values := make([]float64, 1+random.IntN(400))
		for i := range values {
			values[i] = (offset + float64(random.IntN(200))) * scale
		}
		auto := plotting.Histogram(dataflow.FromColumns("x", append(slices.Clone(values), math.Inf(-1), math.NaN())), "x")
		charts := []*plotting.Chart{auto, auto.Bins(1 + random.IntN(40)), auto.BinWidth(5 * scale)}
		for _, chart := range charts[:3] {
			charts = append(charts, chart.Color("'one' as key")) // counted by expressions instead of the local loops
		}
		for _, chart := range charts {
			low, high := column(t, chart, "low"), column(t, chart, "high")
			want := make([]float64, len(low))
			for _, v := range values {
				if v < low[0] || v > high[len(high)-1] {
					t.Fatalf("%v is outside %v to %v", v, low[0], high[len(high)-1])
				}
				want[sort.Search(len(low), func(i int) bool { return low[i] > v })-1]++
			}
			if got := column(t, chart, "count"); !slices.Equal(got, want) || !slices.Equal(low[1:], high[:len(high)-1]) {
				t.Fatalf("from the edges %v, the counts are %v, want %v", low, got, want)
			}
		}
	}
}

func TestHistogramOfLocalDays(t *testing.T) {
	f := rows("at string", []any{"2013-01-01 03:00:00"}, []any{"2013-01-01 06:00:00"}).Select(`at_zone(cast("at" as timestamp), 'UTC') as utc`).
		Select("cast(utc as timestamp('America/New_York')) as local")
	wantData(t, plotting.Histogram(f, "local").BinWidth(86400), "low,high,count",
		"2012-12-31 00:00:00,2013-01-01 00:00:00,1", "2013-01-01 00:00:00,2013-01-02 00:00:00,1")
}

func TestBarsAndCellsSumOrAggregate(t *testing.T) {
	f := rows("shop string, x string, value int64", []any{"a", "p", 3}, []any{"a", "q", 4}, []any{"b", "p", 5}, []any{"c", "p", nil})
	wantData(t, plotting.Bar(f, "shop", "value"), "shop,value", "a,7", "b,5", "c,")
	wantData(t, plotting.Bar(f, "shop", ""), "shop,count", "a,2", "b,1", "c,1")
	wantData(t, plotting.Bar(f, "shop", "max(x = 'q') as sells"), "shop,sells", "a,1", "b,0", "c,0")
	wantData(t, plotting.Heatmap(f, "x", "shop", "avg(value) * 2 as twice"), "x,shop,twice", "p,a,6", "p,b,10", "p,c,", "q,a,8")
	s := render(t, plotting.Bar(f, "shop", "-value as loss").SortByValue())
	s.wantLabels(t, "b", "a", "c")
	s.wantLabels(t, "sum of loss")
}

func TestLineData(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2013, 1, n, 0, 0, 0, 0, time.UTC) }
	f := rows("day date, a int64, b float64", []any{day(2), 1, 0.5}, []any{day(1), 4, nil}, []any{day(2), 3, 1.5}, []any{nil, 9, 9.0})
	chart := plotting.Line(f, "day", "a")
	wantData(t, chart, "day,a,n,min,max", "2013-01-01,4,1,4,4", "2013-01-02,2,2,1,3")
	if tips := render(t, chart).tips; !slices.Equal(tips, []string{"day: 2013-01-01\na: 4", "day: 2013-01-02\na: 2 (1 to 3)"}) {
		t.Errorf("the tips are %q", tips)
	}
	wantData(t, plotting.Line(f, "day", "sum(a) as total", "b").XRange("2013-01-02", nil),
		"series,day,value,n,min,max", "b,2013-01-02,1,2,0.5,1.5", "total,2013-01-02,4,1,4,4")
}

func TestScatterData(t *testing.T) {
	f := rows("x int64, y float64, heat float64", []any{2, 0.1, 1.0}, []any{2, 0.1, 2.0}, []any{1, 5.0, nil}, []any{nil, 1.0, 1.0})
	chart := plotting.Scatter(f, "x", "y").Color("heat")
	wantData(t, chart, "x,y,heat,count", "1,5,,1", "2,0.1,1.5,2")
	render(t, chart).wantNote(t, "1 missing value of x or y skipped.")
}
