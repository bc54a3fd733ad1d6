package dataflow_test

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func ExampleFromStructs() {
	type parcel struct {
		ID int `rowmill:"id"`
		Kg *float64
	}
	show(dataflow.FromStructs([]parcel{{ID: 1, Kg: new(2.5)}, {ID: 2}}))
	// Output:
	// id | Kg
	// 1 | 2.5
	// 2 | ∅
}

func ExampleFrame_ToStructs() {
	var totals []struct {
		Shop    string
		SumSold int
	}
	err := sales.GroupBy("shop").Agg("sum(sold)").Sort("shop").ToStructs(ctx, &totals)
	fmt.Println(totals, err)
	// Output:
	// [{a 12} {b 1}] <nil>
}

func ExampleFrame_ToSlice() {
	var halves []float64
	err := scores.ToSlice(ctx, "x / 2", &halves)
	fmt.Println(halves, err)
	// Output:
	// [3.5 2.5 4.5 3.5] <nil>
}

func ExampleFrame_Value() {
	fmt.Println(scores.Agg("max(x)").Value(ctx))
	// Output:
	// 9 <nil>
}

func ExampleFrame_Count() {
	fmt.Println(sales.Count(ctx))
	// Output:
	// 4 <nil>
}

func ExampleFrame_Rows() {
	for r, err := range shops.Rows(ctx) {
		if err != nil {
			panic(err)
		}
		fmt.Println(r.Text("town"))
	}
	// Output:
	// Cork
	// Sligo
}

func ExampleFrame_MapRows() {
	show(scores.MapRows("stars string", func(r *dataflow.Row) error {
		if x := r.Int("x"); x > 5 {
			r.Set("stars", strings.Repeat("*", int(x-6)))
		}
		return nil
	}))
	// Output:
	// x | stars
	// 7 | *
	// 5 | ∅
	// 9 | ***
	// 7 | *
}

func ExampleFrame_MapRowsWith() {
	show(scores.MapRowsWith("best int64", func(_, _ int) dataflow.RowStep {
		var best int64
		return dataflow.RowStep{Row: func(r *dataflow.Row) error {
			best = max(best, r.Int("x"))
			r.Set("best", best)
			return nil
		}}
	}))
	// Output:
	// x | best
	// 7 | 7
	// 5 | 7
	// 9 | 9
	// 7 | 9
}

func ExampleFrame_MapBatches() {
	show(scores.MapBatches("x int64", func(in *vec.Batch, out []*vec.Builder) error {
		for _, x := range in.Columns[0].Int64s() {
			out[0].AppendInt64(x * x)
		}
		return nil
	}, dataflow.Parallel()))
	// Output:
	// x
	// 49
	// 25
	// 81
	// 49
}

func ExampleFrame_Then() {
	best := func(f *dataflow.Frame) *dataflow.Frame { return f.Sort("x desc").Limit(1) }
	show(scores.Then(best))
	// Output:
	// x
	// 9
}

func ExampleFrame_Cache() {
	lots := scores.Derive("random() as lot").Cache(ctx)
	first, second := text(lots), text(lots)
	fmt.Println(first == second)
	// Output:
	// true
}
