package dataflow_test

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow"
)

func ExampleFrame_Filter() {
	show(sales.Filter("quarter = ? and sold > 3", "Q1"))
	// Output:
	// shop | quarter | sold
	// a | Q1 | 4
}

func ExampleFrame_FilterRejects() {
	kept, rejects := dataflow.FromColumns("x", []any{1, nil, 3}).FilterRejects("x > 2")
	show(kept)
	show(rejects)
	// Output:
	// x
	// 3
	// x
	// 1
	// ∅
}

func ExampleFrame_FilterBy() {
	either := dataflow.Any(dataflow.Condition{Column: "town", Test: "like", Value: "S%"}, dataflow.Condition{Column: "shop", Test: "in", Value: []string{"b"}})
	fmt.Println(either.Expression())
	kept, _ := shops.FilterBy(either)
	show(kept)
	// Output:
	// "town" like 'S%' or "shop" in ('b') <nil>
	// shop | town
	// c | Sligo
}

func ExampleFrame_Sort() {
	show(sales.Sort("quarter desc, 3"))
	// Output:
	// shop | quarter | sold
	// b | Q2 | 1
	// a | Q2 | 5
	// a | Q1 | 3
	// a | Q1 | 4
}

func ExampleFrame_AssertSorted() {
	show(shops.AssertSorted("town"))
	// Output:
	// shop | town
	// a | Cork
	// c | Sligo
}

func ExampleFrame_Limit() {
	show(scores.Limit(2))
	// Output:
	// x
	// 7
	// 5
}

func ExampleFrame_Offset() {
	show(scores.Offset(1).Limit(2))
	// Output:
	// x
	// 5
	// 9
}

func ExampleFrame_Distinct() {
	show(sales.Distinct("shop", dataflow.OrderBy("sold desc")).Sort("shop"))
	// Output:
	// shop | quarter | sold
	// a | Q2 | 5
	// b | Q2 | 1
}

func ExampleFrame_Rank() {
	show(scores.Rank("x").Rank("x", dataflow.Dense(), dataflow.As("dense")))
	// Output:
	// x | rank | dense
	// 5 | 1 | 1
	// 7 | 2 | 2
	// 7 | 2 | 2
	// 9 | 4 | 3
}

func ExampleFrame_Sample() {
	show(dataflow.SQL(ctx, "select * from range(100000)").Sample(0.1, dataflow.Seed(7)).Agg("round(count(*) / 1000) as thousands"))
	// Output:
	// thousands
	// 10.0
}

func ExampleFrame_SampleRows() {
	show(scores.SampleRows(3).Agg("count(*) as n"))
	// Output:
	// n
	// 3
}

func ExampleFrame_Randomize() {
	show(scores.Randomize(dataflow.Seed(1)).Agg("sum(x)"))
	// Output:
	// sum_x
	// 28
}

func ExampleFrame_Repartition() {
	show(scores.Repartition(2).MapRowsWith("part int64", func(partition, _ int) dataflow.RowStep {
		return dataflow.RowStep{Row: func(r *dataflow.Row) error { r.Set("part", partition); return nil }}
	}))
	// Output:
	// x | part
	// 7 | 0
	// 9 | 0
	// 5 | 1
	// 7 | 1
}

func ExampleFrame_Chunks() {
	show(scores.Chunks(2, func(chunk *dataflow.Frame) *dataflow.Frame { return chunk.Agg("sum(x)") }))
	// Output:
	// sum_x
	// 12
	// 16
}

func ExampleFrame_ChunksOf() {
	show(scores.ChunksOf(3, func(chunk *dataflow.Frame) *dataflow.Frame { return chunk.Sort("x") }))
	// Output:
	// x
	// 5
	// 7
	// 9
	// 7
}
