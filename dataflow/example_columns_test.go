package dataflow_test

import (
	"github.com/rowmill/rowmill/dataflow"
)

func ExampleFrame_Select() {
	show(sales.Select("shop, sold * ? as euros", 10).Limit(2))
	// Output:
	// shop | euros
	// a | 30
	// a | 40
}

func ExampleFrame_Derive() {
	show(scores.Derive("x + 1 as y, y * 2 as x").Limit(2))
	// Output:
	// x | y
	// 16 | 8
	// 12 | 6
}

func ExampleFrame_DeriveOnly() {
	show(scores.DeriveOnly("x + 1 as y, y * 2 as z").Limit(1))
	// Output:
	// y | z
	// 8 | 16
}

func ExampleFrame_Columns() {
	show(sales.Columns("of_type(string)").Limit(1))
	// Output:
	// shop | quarter
	// a | Q1
}

func ExampleFrame_Drop() {
	show(sales.Drop("matching('^s')").Limit(1))
	// Output:
	// quarter
	// Q1
}

func ExampleFrame_Rename() {
	show(shops.Rename("shop as town, town as shop").Limit(1))
	// Output:
	// town | shop
	// a | Cork
}

func ExampleFrame_RenameMatching() {
	show(shops.RenameMatching("^(.)", "our_$1").Limit(1))
	// Output:
	// our_shop | our_town
	// a | Cork
}

func ExampleFrame_Index() {
	show(shops.Index("n"))
	// Output:
	// shop | town | n
	// a | Cork | 1
	// c | Sligo | 2
}

func ExampleFrame_Across() {
	show(shops.Across("*", "upper(col) || ' col'", dataflow.Suffix("_big")).Limit(1))
	// Output:
	// shop | town | shop_big | town_big
	// a | Cork | A col | CORK col
}

func ExampleFrame_Convert() {
	show(dataflow.FromRows("n string, day string", row{" 12", "31.01.2013"}, row{"x", nil}).
		Convert("n int, day date", dataflow.Pattern("day", "%d.%m.%Y"), dataflow.OrNull()))
	// Output:
	// n | day
	// 12 | 2013-01-31
	// ∅ | ∅
}

func ExampleFrame_ConvertRejects() {
	good, bad := dataflow.FromColumns("n", []any{"1", "x", nil}).ConvertRejects("n int")
	show(good)
	show(bad)
	// Output:
	// n
	// 1
	// ∅
	// n
	// x
}

func ExampleFrame_Regex() {
	show(shops.Regex("town", "o(.)", dataflow.Extract(1)))
	// Output:
	// shop | town | town_regex
	// a | Cork | r
	// c | Sligo | ∅
}

func ExampleFrame_Split() {
	show(dataflow.FromColumns("s", []string{"a::c"}).Split("s", map[int]string{0: "p", 1: "q", 3: "r"}, dataflow.Delimiter(":")))
	// Output:
	// s | p | q | r
	// a::c | a |  | ∅
}

func ExampleFrame_Substring() {
	show(shops.Substring("town", -3, 2, "shop"))
	// Output:
	// shop | town
	// or | Cork
	// ig | Sligo
}

func ExampleFrame_Trim() {
	show(dataflow.FromColumns("s", []string{"\u00a0\t a b \n"}).Trim("s").Derive("length(s) as n"))
	// Output:
	// s | n
	// a b | 3
}

func ExampleFrame_DateParts() {
	show(dataflow.FromRows("d date", row{"2010-01-01"}).DateParts("d", "week, iso_year, day_of_week as weekday"))
	// Output:
	// d | d_week | d_iso_year | weekday
	// 2010-01-01 | 53 | 2009 | 5
}

func ExampleFrame_TimeDiff() {
	show(spans.TimeDiff("whole", "hour", "up", "down").TimeDiff("exact", "hour", "up", "down", dataflow.Fractional()).Select("whole, exact"))
	// Output:
	// whole | exact
	// 1 | 1.5
}

func ExampleFrame_FillMissing() {
	show(dataflow.FromRows("a int64, b string", row{nil, "x"}, row{2, nil}, row{nil, "y"}, row{nil, "y"}, row{8, "z"}).
		FillMissing(dataflow.Fill("a", "interpolate"), dataflow.FillWith("of_type(string)", "?")))
	// Output:
	// a | b
	// ∅ | x
	// 2.0 | ?
	// 4.0 | y
	// 6.0 | y
	// 8.0 | z
}

func ExampleFrame_MissingReport() {
	show(dataflow.FromRows("a int64, b string", row{nil, "x"}, row{2, nil}, row{nil, "y"}, row{nil, "y"}, row{8, "z"}).
		MissingReport(dataflow.Fill("a", "mean"), dataflow.Fill("b", "drop")))
	// Output:
	// rows_dropped | a_filled
	// 1 | 3
}

func ExampleFrame_Normalize() {
	show(dataflow.FromColumns("x", []int{2, 4, 6}).Normalize("x"))
	// Output:
	// x | x_norm
	// 2 | -1.0
	// 4 | 0.0
	// 6 | 1.0
}

func ExampleFrame_Scaling() {
	show(dataflow.FromColumns("x", []int{2, 4, 6}).Scaling("x", dataflow.MinMax(0, 1)))
	// Output:
	// x_centre | x_spread | x_base
	// 2.0 | 4.0 | 0.0
}

func ExampleFrame_NormalizeWith() {
	show(scores.Limit(2).NormalizeWith("x", dataflow.FromColumns("x", []int{2, 4, 6}).Scaling("x", dataflow.MinMax(0, 1))))
	// Output:
	// x | x_norm
	// 7 | 1.25
	// 5 | 0.75
}

func ExampleFrame_Denormalize() {
	show(dataflow.FromColumns("x_norm", []float64{0.5}).Denormalize("x", dataflow.FromColumns("x", []int{2, 4, 6}).Scaling("x")))
	// Output:
	// x_norm | x
	// 0.5 | 5.0
}
