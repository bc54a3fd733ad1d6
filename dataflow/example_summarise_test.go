package dataflow_test

import (
	"github.com/rowmill/rowmill/dataflow"
)

func ExampleFrame_GroupBy() {
	show(sales.GroupBy("shop").Agg("sum(sold), count(*) as n").Sort("shop"))
	// Output:
	// shop | sum_sold | n
	// a | 12 | 3
	// b | 1 | 1
}

func ExampleFrame_Agg() {
	show(scores.Agg("median(x) as middle, max(x) - min(x) as spread"))
	// Output:
	// middle | spread
	// 7.0 | 4
}

func ExampleFrame_Attach() {
	show(dataflow.SQL(ctx, "select * from range(1, 11) t(spend)").Attach("quantile(spend, 0.9) as cut").Filter("spend > cut"))
	// Output:
	// spend | cut
	// 10 | 9.1
}

func ExampleGroups_Pivot() {
	show(sales.GroupBy("shop").Pivot(ctx, "quarter", "sum(sold)").Sort("shop"))
	// Output:
	// shop | Q1 | Q2
	// a | 7 | 5
	// b | ∅ | 1
}

func ExampleGroups_PivotOn() {
	show(sales.GroupBy("shop").PivotOn("quarter", "sum(sold) as total, count(*) as n", "Q1").Sort("shop"))
	// Output:
	// shop | Q1_total | Q1_n
	// a | 7 | 2
	// b | ∅ | ∅
}

func ExampleFrame_Describe() {
	show(sales.Drop("quarter").Describe().Drop("stddev"))
	// Output:
	// column | type | count | nulls | distinct | mean | min | q1 | median | q3 | max | distribution
	// shop | string | 4 | 0 | 2 | ∅ | a | ∅ | ∅ | ∅ | b | ∅
	// sold | int64 | 4 | 0 | 4 | 3.25 | 1 | 2.5 | 3.5 | 4.25 | 5 | [1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1]
}

func ExampleFrame_AdaptiveHistogram() {
	show(dataflow.FromColumns("x", []any{1, 2, 10, nil, 30}).AdaptiveHistogram("x", 3))
	// Output:
	// centre | count | skipped
	// 1.5 | 2 | 1
	// 10.0 | 1 | 1
	// 30.0 | 1 | 1
}

func ExampleFrame_BinsFromCentres() {
	show(dataflow.FromColumns("hive", []string{`[{"x":10,"y":5},{"x":20,"y":30},{"x":40,"y":20}]`}).BinsFromCentres("hive"))
	// Output:
	// low | high | count | height
	// 5.0 | 15.0 | 5.0 | 0.5
	// 15.0 | 30.0 | 30.0 | 2.0
	// 30.0 | 50.0 | 20.0 | 1.0
}

func ExampleFrame_YearToDate() {
	show(dataflow.FromRows("month date, sold int64",
		row{"2009-11-01", 5}, row{"2009-12-01", 7}, row{"2010-01-01", 2}, row{"2010-02-01", nil}, row{"2010-03-01", 4}).
		YearToDate("month", "sold").Select("sold_YTD"))
	// Output:
	// sold_YTD
	// 5
	// 12
	// 2
	// 2
	// 6
}

func ExampleFrame_RunningTotal() {
	show(scores.RunningTotal("x", dataflow.OrderBy("x")))
	// Output:
	// x | x_total
	// 7 | 12
	// 5 | 5
	// 9 | 28
	// 7 | 19
}
