package dataflow_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow"
)

func wantRows(t *testing.T, frame *dataflow.Frame, want string) {
	t.Helper()
	if got := strings.ReplaceAll(text(frame), "\n", " ; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func runError(frame *dataflow.Frame) error {
	_, err := frame.Collect(ctx)
	return err
}

func TestPlanErrorsNameTheVerbAndTheCause(t *testing.T) {
	for want, frame := range map[string]*dataflow.Frame{
		`Filter: |"sould"|"sold"`:          sales.Filter("sould > 1").Select("shop"),
		`Burst: |"upp"|"up"`:               spans.Burst("upp", "down", time.Hour),
		`Burst: |kg is int64`:              spans.Burst("kg", "down", time.Hour),
		`Burst: |positive`:                 spans.Burst("up", "down", 0),
		`Burst: |Seed does not apply`:      spans.Burst("up", "down", time.Hour, dataflow.Seed(1)),
		`Burst: |already|burst_start`:      spans.Burst("up", "down", time.Hour).Burst("up", "down", time.Minute),
		`Limit: |negative`:                 sales.Limit(-1),
		`Sample: |between 0 and 1`:         sales.Sample(math.NaN()),
		`Rename: |both "shop" and "town"`:  shops.Rename("shop as town"),
		`Across: |chooses no column`:       shops.Across("of_type(date)", "col"),
		`Join: |name the keys`:             sales.Join(shops, " "),
		`Union: `:                          dataflow.UnionOf([]*dataflow.Frame{sales, shops}, dataflow.ByPosition()),
		`Unpivot: |no common type`:         sales.Unpivot(dataflow.Values("v", "shop, sold")),
		`Unpivot: |1 labels for 2`:         shops.Unpivot(dataflow.Key("k", "a"), dataflow.Values("v", "*")),
		`Split: |"sold" is int64`:          sales.Split("sold", map[int]string{0: "a"}),
		`Regex: |(`:                        shops.Regex("town", "("),
		`FillMissing: |mean needs numbers`: shops.FillMissing(dataflow.Fill("town", "mean")),
		`FillMissing: |"previous"`:         shops.FillMissing(dataflow.Fill("town", "previus")),
		`DateParts: |hour`:                 dataflow.FromRows("d date").DateParts("d", "hour"),
		`Rank: |exclude each other`:        scores.Rank("x", dataflow.Dense(), dataflow.Ordinal()),
		`Transpose: |AsText`:               sales.Transpose(ctx, "shop"),
		`Transpose: |"a" in row 2`:         sales.Transpose(ctx, "shop", dataflow.NumericOnly()),
		`FromRows: |"n"|row 2`:             dataflow.FromRows("n int32", row{1}, row{1 << 40}),
		`FromColumns: |has 1 values`:       dataflow.FromColumns("a", []int{1, 2}, "b", []int{1}),
		`nil`:                              sales.Join(nil, "shop"),
	} {
		wantError(t, frame.Err(), strings.Split(want, "|")...)
	}
}

func TestRunErrors(t *testing.T) {
	wantError(t, runError(scores.AssertSorted("x")), "AssertSorted", "7", "5")
	wantError(t, runError(shops.Convert("town int")), "Convert", "Cork")
	wantError(t, runError(scores.CrossJoin(scores, dataflow.MaxRows(15))), "CrossJoin", "15")
	wantError(t, runError(spans.Burst("up", "down", time.Microsecond)), "Burst")
	wantError(t, runError(scores.NormalizeWith("x", scores.Scaling("x").Union(scores.Scaling("x")))), "one row")
}

func TestLongChainsAreRefused(t *testing.T) {
	frame := scores
	for range dataflow.MaxSteps {
		frame = frame.Derive("x + 1 as x")
	}
	wantRows(t, frame.Cache(ctx).Limit(1), "x ; 2007")
	wantError(t, frame.Limit(1).Err(), "more than 2000 steps")
}

func TestBurstEdges(t *testing.T) {
	burst := func(up, down any, options ...dataflow.Option) *dataflow.Frame {
		return dataflow.FromRows("up timestamp, down timestamp", row{up, down}).
			Burst("up", "down", time.Hour, options...).Select("burst_start as t, burst_duration as s")
	}
	wantRows(t, burst("2013-01-01 07:00:00", "2013-01-01 09:00:00"), "t | s ; 2013-01-01 07:00:00 | 3600.0 ; 2013-01-01 08:00:00 | 3600.0")
	wantRows(t, burst("2013-01-01 07:00:00", "2013-01-01 07:00:00"), "t | s ; 2013-01-01 07:00:00 | 0.0")
	wantRows(t, burst("1969-12-31 23:30:00", "1970-01-01 00:10:00"), "t | s ; 1969-12-31 23:00:00 | 1800.0 ; 1970-01-01 00:00:00 | 600.0")
	wantRows(t, burst("2013-01-01 09:00:00", "2013-01-01 07:00:00"), "t | s")
	wantRows(t, burst(nil, "2013-01-01 07:00:00"), "t | s")
	halfPast := dataflow.Origin(time.Date(2020, 1, 1, 0, 30, 0, 0, time.UTC))
	wantRows(t, burst("2013-01-01 07:00:00", "2013-01-01 07:40:00", halfPast), "t | s ; 2013-01-01 06:30:00 | 1800.0 ; 2013-01-01 07:30:00 | 600.0")

	fallBack := dataflow.FromRows("up timestamp('America/New_York'), down timestamp('America/New_York')", row{"2013-11-03T05:10:00Z", "2013-11-03T06:20:00Z"})
	wantRows(t, fallBack.Burst("up", "down", time.Hour).Select("burst_start"), "burst_start ; 2013-11-03 01:00:00-04 ; 2013-11-03 01:00:00-05")
}

func TestLookupModes(t *testing.T) {
	words := dataflow.FromColumns("w", []any{"Apple pie", "a.c", nil, "abc"})
	look := func(keys []string, options ...dataflow.Option) *dataflow.Frame {
		return words.Lookup("w", dataflow.FromColumns("k", keys).Index("n"), "k", append(options, dataflow.DropKey())...)
	}
	wantRows(t, look([]string{"abc", "abc"}), "n ; ∅ ; ∅ ; ∅ ; 1")
	wantRows(t, look([]string{"abc", "ABC"}, dataflow.LastMatch(), dataflow.IgnoreCase()), "n ; ∅ ; ∅ ; ∅ ; 2")
	wantRows(t, look([]string{"pie", ".", "a"}, dataflow.MatchSubstring()), "n ; 1 ; 2 ; ∅ ; 3")
	wantRows(t, look([]string{"a.c", "a?c", "*PIE"}, dataflow.MatchWildcard(), dataflow.IgnoreCase()), "n ; 3 ; 1 ; ∅ ; 2")
	wantRows(t, look([]string{`^A\S+ `, "a.c"}, dataflow.MatchRegex(), dataflow.IgnoreCase()), "n ; 1 ; 2 ; ∅ ; 2")
	steps := dataflow.FromColumns("k", []float64{5, 7.5}, "x", []string{"low", "high"})
	wantRows(t, scores.Lookup("x", steps, "k", dataflow.NextLarger()), "x | x_right ; 7 | high ; 5 | low ; 9 | ∅ ; 7 | high")
	wantRows(t, sales.Offset(2).Lookup("shop", shops, "shop", dataflow.InPlace()), "shop | quarter | sold ; Cork | Q2 | 5 ; ∅ | Q2 | 1")
}

func TestFillMissingActions(t *testing.T) {
	holes := dataflow.FromColumns("x", []any{nil, 1, nil, 1, 7, nil})
	for action, want := range map[string]string{
		"previous": "∅ ; 1 ; 1 ; 1 ; 7 ; 7", "next": "1 ; 1 ; 1 ; 1 ; 7 ; ∅", "drop": "1 ; 1 ; 7", "leave": "∅ ; 1 ; ∅ ; 1 ; 7 ; ∅",
		"min": "1 ; 1 ; 1 ; 1 ; 7 ; 1", "max": "7 ; 1 ; 7 ; 1 ; 7 ; 7", "mode": "1 ; 1 ; 1 ; 1 ; 7 ; 1",
		"mean": "3.0 ; 1.0 ; 3.0 ; 1.0 ; 7.0 ; 3.0", "median": "1.0 ; 1.0 ; 1.0 ; 1.0 ; 7.0 ; 1.0",
	} {
		wantRows(t, holes.FillMissing(dataflow.Fill("x", action), dataflow.FillWith("of_type(number)", -1)), "x ; "+want)
	}
	wantRows(t, dataflow.FromRows("x int64", row{nil}).FillMissing(dataflow.Fill("x", "mean")), "x ; ∅")
}

func TestNormalizeMethods(t *testing.T) {
	scaled := func(values []any, options ...dataflow.Option) *dataflow.Frame {
		return dataflow.FromColumns("x", values).Normalize("x", options...).Select("x_norm as n")
	}
	wantRows(t, scaled([]any{2, 4, nil, 6}, dataflow.MinMax(-1, 1)), "n ; -1.0 ; 0.0 ; ∅ ; 1.0")
	wantRows(t, scaled([]any{0.1, 0.1, 0.1, nil}), "n ; 0.0 ; 0.0 ; 0.0 ; ∅")
	wantRows(t, scaled([]any{3}, dataflow.MinMax(5, 6)), "n ; 5.0")
	wantRows(t, scaled([]any{-1000, 5}, dataflow.DecimalScaling()), "n ; -0.1 ; 0.0005")
	wantRows(t, scaled([]any{999, 0}, dataflow.DecimalScaling()), "n ; 0.999 ; 0.0")
	wantRows(t, scaled([]any{0.05}, dataflow.DecimalScaling()), "n ; 0.05")
}

func TestYearToDateInFiscalYears(t *testing.T) {
	months := dataflow.FromRows("d date, n int64",
		row{"2010-04-01", 8}, row{"2009-11-01", 1}, row{"2010-02-01", 2}, row{"2010-03-01", 4}, row{"2011-02-10", 16})
	wantRows(t, months.YearToDate("d", "n", dataflow.FiscalStart(4)).Select("n_YTD"), "n_YTD ; 8 ; 1 ; 3 ; 7 ; 24")
	wantRows(t, months.YearToDate("d", "n", dataflow.FiscalStart(4), dataflow.AtMonth(2)), "year | n_YTD ; 2009 | 3 ; 2010 | 24")
}

func TestUnionOntoASchema(t *testing.T) {
	german := dataflow.FromRows("day string, other int64", row{"31.01.2013", 1})
	dated := dataflow.FromRows("id int32, day date", row{7, "2014-02-01"})
	wantRows(t, dataflow.UnionOf([]*dataflow.Frame{german, dated}, dataflow.Onto("id int64, day date"), dataflow.Pattern("day", "%d.%m.%Y")),
		"id | day ; ∅ | 2013-01-31 ; 7 | 2014-02-01")
	sorted := scores.Sort("x").Limit(2)
	wantRows(t, dataflow.UnionOf([]*dataflow.Frame{sorted, sorted}, dataflow.Concatenate()), "x ; 5 ; 7 ; 5 ; 7")
}

func TestTransposingTwiceRestores(t *testing.T) {
	wide := dataflow.FromRows(`name string, "a b" float64, c float64`, row{"x", 1, nil}, row{"y", nil, nil})
	if got := text(wide.Transpose(ctx, "name").Transpose(ctx, "name")); got != text(wide) {
		t.Errorf("got\n%s", got)
	}
}

func TestAwkwardNamesSurviveEveryWorkingColumn(t *testing.T) {
	odd := dataflow.FromColumns("#position", []any{2, nil}, `a"?'`, []int{1, 1}, "select", []int{3, 4})
	wantRows(t, odd.Sample(1).FillMissing(dataflow.Fill("*", "previous")).Across("*", "col + ?", 1).Distinct("").Sort("3"),
		`#position | a"?' | select ; 3 | 2 | 4 ; 3 | 2 | 5`)
}

func TestRandomVerbsRepeatAtAnyWorkerCount(t *testing.T) {
	numbers := dataflow.SQL(ctx, "select * from range(300000) t(n)")
	for name, frame := range map[string]*dataflow.Frame{
		"Sample": numbers.Sample(0.3), "SampleRows": numbers.SampleRows(1000), "Randomize": numbers.Randomize(),
	} {
		weighted := frame.Index("i").Agg("sum(n * (i % 97))")
		one, err1 := weighted.Value(dataflow.WithWorkers(ctx, 1))
		eight, err8 := weighted.Value(dataflow.WithWorkers(ctx, 8))
		if err := errors.Join(err1, err8); err != nil || one != eight {
			t.Errorf("%s: %v on one worker and %v on eight, with the error %v", name, one, eight, err)
		}
	}
	wantRows(t, numbers.SampleRows(1000).AssertSorted("n").Agg("count(distinct n) as n"), "n ; 1000")
}

func TestRejectsAgreeWithTheKeptRowsOnARandomCondition(t *testing.T) {
	kept, rejects := dataflow.SQL(ctx, "select * from range(10000) t(n)").FilterRejects("random() < 0.5")
	wantRows(t, kept.Union(rejects).Agg("count(*) as n, count(distinct n) as different"), "n | different ; 10000 | 10000")
}

func TestRepartitionKeepsEqualKeysTogether(t *testing.T) {
	numbers := dataflow.SQL(ctx, "select n % 50 as k from range(5000) t(n)")
	for _, option := range []dataflow.Option{dataflow.By("k"), dataflow.ByRange("k")} {
		marked := numbers.Repartition(4, option).MapRowsWith("p int64", func(p, _ int) dataflow.RowStep {
			return dataflow.RowStep{Row: func(r *dataflow.Row) error { r.Set("p", p); return nil }}
		})
		wantRows(t, marked.GroupBy("k").Agg("count(distinct p) as homes, count(*) as n, min(p) as p").
			Agg("max(homes), sum(n), count(distinct p) as used"), "max_homes | sum_n | used ; 1 | 5000 | 4")
	}
	wantRows(t, numbers.Repartition(3).Agg("sum(k)"), "sum_k ; 122500")
}

func TestGoStepsReportTheRow(t *testing.T) {
	holes := dataflow.FromColumns("x", []any{1, nil})
	failing := func(each func(*dataflow.Row)) error {
		return runError(holes.MapRows("y int64", func(r *dataflow.Row) error { each(r); return nil }))
	}
	wantError(t, failing(func(r *dataflow.Row) { r.Set("y", r.Int("x")) }), "MapRows", "row 2", `"x" is null`)
	wantError(t, failing(func(r *dataflow.Row) { r.Set("y", 1.5) }), "row 1", `"y"`, "1.5")
	wantError(t, failing(func(r *dataflow.Row) { r.Set("z", 1) }), "row 1", `"z"`)
	wantError(t, failing(func(r *dataflow.Row) { r.Text("x") }), "row 1", "int64")
	wantError(t, failing(func(*dataflow.Row) { panic("boom") }), "row 1", "boom")

	ended := false
	wantError(t, runError(holes.MapRowsWith("y int64", func(int, int) dataflow.RowStep {
		return dataflow.RowStep{Row: func(*dataflow.Row) error { return errors.New("no") }, After: func() error { ended = true; return nil }}
	})), "row 1: no")
	if !ended {
		t.Error("After did not run on failure")
	}
}

func TestGoValuesAreNeverChangedOnTheWayOut(t *testing.T) {
	var small []int8
	var whole []int
	var unsigned []uint64
	wantError(t, scores.ToSlice(ctx, "x * 100", &small), "row 1", "int8", "700")
	wantError(t, scores.ToSlice(ctx, "x / 2", &whole), "row 1", "3.5")
	wantError(t, scores.ToSlice(ctx, "-x", &unsigned), "row 1", "-7")
	wantError(t, scores.ToSlice(ctx, "nullif(x, 9)", &whole), "row 3", "null", "*int")
	_, err := scores.Value(ctx)
	wantError(t, err, "more than one row")
}

func TestLeavingALoopStopsTheRun(t *testing.T) {
	seen := 0
	for r, err := range dataflow.SQL(ctx, "select * from range(1000000000000) t(n)").Rows(ctx) {
		if err != nil || r.Int("n") != int64(seen) {
			t.Fatalf("row %d: %v", seen, err)
		}
		if seen++; seen == 10_000 {
			break
		}
	}
}
