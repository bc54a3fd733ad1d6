package dataflow_test

import (
	"github.com/rowmill/rowmill/dataflow"
)

func ExampleFrame_Join() {
	show(sales.Filter("quarter = 'Q2'").Drop("quarter").Join(shops, "shop"))
	// Output:
	// shop | sold | town
	// a | 5 | Cork
}

func ExampleFrame_LeftJoin() {
	show(sales.Filter("quarter = 'Q2'").Drop("quarter").LeftJoin(shops, "shop").Sort("shop"))
	// Output:
	// shop | sold | town
	// a | 5 | Cork
	// b | 1 | ∅
}

func ExampleFrame_RightJoin() {
	show(sales.Filter("quarter = 'Q2'").Drop("quarter").RightJoin(shops, "shop").Sort("shop"))
	// Output:
	// shop | sold | town
	// a | 5 | Cork
	// c | ∅ | Sligo
}

func ExampleFrame_FullJoin() {
	show(sales.Filter("quarter = 'Q2'").Drop("quarter").FullJoin(shops, "shop", dataflow.KeepKeys()).Sort("shop"))
	// Output:
	// shop | sold | shop_right | town
	// a | 5 | a | Cork
	// b | 1 | ∅ | ∅
	// ∅ | ∅ | c | Sligo
}

func ExampleFrame_SemiJoin() {
	show(shops.SemiJoin(sales, "shop"))
	// Output:
	// shop | town
	// a | Cork
}

func ExampleFrame_AntiJoin() {
	show(shops.AntiJoin(sales, "shop"))
	// Output:
	// shop | town
	// c | Sligo
}

func ExampleFrame_FilterExisting() {
	busy, quiet := shops.FilterExisting(sales, "shop = shop and sold > ?", 4)
	show(busy)
	show(quiet)
	// Output:
	// shop | town
	// a | Cork
	// shop | town
	// c | Sligo
}

func ExampleFrame_CrossJoin() {
	show(shops.Select("shop").CrossJoin(shops.Select("shop")))
	// Output:
	// shop | shop_right
	// a | a
	// a | c
	// c | a
	// c | c
}

func ExampleFrame_Union() {
	show(shops.Union(sales.Limit(1)))
	// Output:
	// shop | town | quarter | sold
	// a | Cork | ∅ | ∅
	// c | Sligo | ∅ | ∅
	// a | ∅ | Q1 | 3
}

func ExampleUnionOf() {
	show(dataflow.UnionOf([]*dataflow.Frame{scores.Sort("x").Limit(2), sales.Select("sold * 2 as y").Sort("y").Limit(2)}, dataflow.ByPosition()))
	// Output:
	// x
	// 2
	// 5
	// 6
	// 7
}

func ExampleFrame_Lookup() {
	grades := dataflow.FromRows("least int64, grade string", row{6, "pass"}, row{9, "merit"})
	show(scores.Lookup("x", grades, "least", dataflow.NextSmaller(), dataflow.Default("grade", "fail"), dataflow.Found("graded")))
	// Output:
	// x | grade | graded
	// 7 | pass | true
	// 5 | fail | false
	// 9 | merit | true
	// 7 | pass | true
}
