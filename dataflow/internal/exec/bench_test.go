package exec_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const benchRows = 10_000_000

func generated[T any](t types.Type, rows int, next func(i int) T) *vec.Vector {
	values := make([]T, rows)
	for i := range values {
		values[i] = next(i)
	}
	return vec.Of(t, values)
}

func labels(rows, distinct int, next func(i int) int) *vec.Vector {
	dict := vec.NewBuilder(types.String)
	for i := range distinct {
		dict.AppendString(fmt.Sprintf("id%010d", i))
	}
	v := &vec.Vector{Type: types.String, Form: vec.Dictionary, Stable: true, Len: rows, Dict: dict.Finish()}
	v.Dict.Distinct, v.Codes = true, vec.Values[uint32](generated(types.Int32, rows, func(i int) uint32 { return uint32(next(i)) }))
	return v
}

// benchColumns makes each column when it is first used. The letter says what it holds, and the number how many values.
var benchColumns = func() map[string]func() *vec.Vector {
	random := rand.New(rand.NewPCG(1, 2))
	below := func(n int) func(int) int { return func(int) int { return random.IntN(n) } }
	ints := func(next func(int) int) *vec.Vector {
		return generated(types.Int32, benchRows, func(i int) int32 { return int32(next(i)) })
	}
	shuffled := func() func(int) int { order := random.Perm(benchRows); return func(i int) int { return order[i] } }
	spread := func(next func(int) int) *vec.Vector {
		return generated(types.Int64, benchRows, func(i int) int64 { return int64(next(i)) * 0x9e3779b97f })
	}
	makers := map[string]func() *vec.Vector{
		"s100":  func() *vec.Vector { return labels(benchRows, 100, below(100)) },
		"t100":  func() *vec.Vector { return labels(benchRows, 100, below(100)) },
		"s100k": func() *vec.Vector { return labels(benchRows, 100_000, below(100_000)) },
		"f100":  func() *vec.Vector { return labels(benchRows, 100, below(100)).Flatten(new(vec.Arena)).Keep() },
		"f100k": func() *vec.Vector { return labels(benchRows, 100_000, below(100_000)).Flatten(new(vec.Arena)).Keep() },
		"i100":  func() *vec.Vector { return ints(below(100)) },
		"j100":  func() *vec.Vector { return ints(below(100)) },
		"i10k":  func() *vec.Vector { return ints(below(10_000)) },
		"i100k": func() *vec.Vector { return ints(below(100_000)) },
		"i5":    func() *vec.Vector { return ints(below(5)) },
		"seq":   func() *vec.Vector { return ints(func(i int) int { return i }) },
		"meter": func() *vec.Vector { return ints(func(i int) int { return 1000 + i/25728 }) },
		"day":   func() *vec.Vector { return ints(func(i int) int { return 195 + i%25728/48 }) },
		"band":  func() *vec.Vector { return ints(func(i int) int { return i % 48 / 8 }) },
		"iAll":  func() *vec.Vector { return ints(shuffled()) },
		"jAll":  func() *vec.Vector { return ints(shuffled()) },
		"wAll":  func() *vec.Vector { return spread(shuffled()) },
		"xAll":  func() *vec.Vector { return spread(shuffled()) },
		"w1m":   func() *vec.Vector { return spread(below(1_000_000)) },
		"w100k": func() *vec.Vector { return spread(below(100_000)) },
		"v": func() *vec.Vector {
			return generated(types.Float64, benchRows, func(int) float64 { return math.Round(random.Float64()*1e8) / 1e6 })
		},
	}
	for name, create := range makers {
		makers[name] = sync.OnceValue(create)
	}
	return makers
}()

func benchScan(rows int, names ...string) (plan.Node, []plan.Expr) {
	table := &vec.Table{Batches: []*vec.Batch{{Len: rows}}}
	for _, name := range names {
		v := benchColumns[name]().Slice(nil, 0, rows)
		table.Schema, table.Batches[0].Columns = append(table.Schema, types.Field{Name: name, Type: v.Type}), append(table.Batches[0].Columns, v)
	}
	scan := plan.NewScan(plan.Step{}, &driver.Memory{Table: table})
	var columns []plan.Expr
	for _, column := range scan.Out {
		columns = append(columns, column)
	}
	return scan, columns
}

// benchGroup groups by all but the last column, and applies the functions to that.
func benchGroup(functions []string, names ...string) *plan.Aggregate {
	scan, columns := benchScan(benchRows, names...)
	n := &plan.Aggregate{Input: scan}
	for _, key := range columns[:len(columns)-1] {
		n.Keys = append(n.Keys, named("key", key))
	}
	for _, function := range functions {
		n.Calls = append(n.Calls, aggCall(function, columns[len(columns)-1]))
	}
	return n
}

// benchPivot groups by all but the last two columns, and sums the last for each value of the one before.
func benchPivot(values int, names ...string) plan.Node {
	n := benchGroup([]string{"sum"}, names...)
	column := n.Keys[len(n.Keys)-1].Expr
	n.Keys = n.Keys[:len(n.Keys)-1]
	for i := range values {
		c := aggCall("sum", n.Calls[0].Args...)
		c.Filter = call("=", column, literal(i))
		n.Calls = append(n.Calls, c)
	}
	return n
}

func benchJoin(kind plan.JoinKind, leftKey, rightKey string, rightRows int) plan.Node {
	left, leftColumns := benchScan(benchRows, leftKey, "s100", "v")
	right, rightColumns := benchScan(rightRows, rightKey, "t100", "v")
	return &plan.Join{Kind: kind, Left: left, Right: right, Keys: []plan.JoinKey{{Left: leftColumns[0], Right: rightColumns[0]}}}
}

func benchSort(top int64, names ...string) plan.Node {
	scan, columns := benchScan(benchRows, append(names, "i5")...)
	n := &plan.Sort{Input: scan, Top: top}
	for _, key := range columns[:len(names)] {
		n.Keys = append(n.Keys, plan.SortKey{Expr: key})
	}
	return n
}

func benchWindow(name string, top int64, start plan.Bound) plan.Node {
	scan, columns := benchScan(benchRows, "i100k", "v")
	c := plan.WindowCall{Frame: plan.Frame{Start: start, End: plan.Bound{Kind: plan.CurrentRow}}}
	if c.AggCall = aggCall("row_number"); name != "row_number" {
		c.AggCall = aggCall(name, columns[1])
	}
	return &plan.Window{Input: scan, PartitionBy: columns[:1], OrderBy: []plan.SortKey{{Expr: columns[1]}}, Calls: []plan.WindowCall{c}, Top: top}
}

// drain is a sink that keeps nothing.
type drain struct{}

func (drain) NewWriter() driver.Writer                { return drain{} }
func (drain) Write(context.Context, *vec.Batch) error { return nil }
func (drain) Flush(context.Context) error             { return nil }
func (drain) Commit(context.Context) error            { return nil }
func (drain) Abort()                                  {}

func BenchmarkOperators(b *testing.B) {
	sum := []string{"sum"}
	for _, c := range []struct {
		name string
		plan func() plan.Node
	}{
		{"group/none", func() plan.Node { return benchGroup([]string{"sum", "min"}, "v") }},
		{"group/dictionary", func() plan.Node { return benchGroup(sum, "s100", "i5") }},
		{"group/two", func() plan.Node { return benchGroup(sum, "s100", "t100", "i5") }},
		{"group/100k", func() plan.Node { return benchGroup([]string{"avg"}, "s100k", "v") }},
		{"group/text100", func() plan.Node { return benchGroup(sum, "f100", "v") }},
		{"group/text100k", func() plan.Node { return benchGroup(sum, "f100k", "v") }},
		{"group/sparse100k", func() plan.Node { return benchGroup(sum, "w100k", "v") }},
		{"group/sparse1m", func() plan.Node { return benchGroup(sum, "w1m", "v") }},
		{"group/unique", func() plan.Node { return benchGroup(sum, "iAll", "v") }},
		{"group/six", func() plan.Node {
			return benchGroup([]string{"sum", "count"}, "s100", "t100", "s100k", "i100", "j100", "i100k", "v")
		}},
		{"group/median", func() plan.Node { return benchGroup([]string{"median", "stddev"}, "i100", "j100", "v") }},
		{"group/median100", func() plan.Node { return benchGroup([]string{"median"}, "i100", "v") }},
		{"group/medianOfAll", func() plan.Node { return benchGroup([]string{"median"}, "v") }},
		{"group/first", func() plan.Node { return benchGroup([]string{"first"}, "i100k", "v") }},
		{"group/pivot", func() plan.Node { return benchPivot(100, "i100", "j100", "v") }},
		{"group/meters", func() plan.Node { return benchPivot(6, "meter", "day", "band", "v") }},
		{"group/countDistinct", func() plan.Node {
			n := benchGroup([]string{"count"}, "i100", "i100k")
			n.Calls[0].Distinct = true
			return n
		}},
		{"join/small", func() plan.Node { return benchJoin(plan.Inner, "i100", "seq", 90) }},
		{"join/medium", func() plan.Node { return benchJoin(plan.Inner, "i10k", "seq", 9000) }},
		{"join/left", func() plan.Node { return benchJoin(plan.Left, "i10k", "seq", 9000) }},
		{"join/big", func() plan.Node { return benchJoin(plan.Inner, "iAll", "jAll", benchRows) }},
		{"join/sparse", func() plan.Node { return benchJoin(plan.Inner, "wAll", "xAll", benchRows) }},
		{"join/repeats", func() plan.Node { return benchJoin(plan.Inner, "i100k", "i100k", 150_000) }},
		{"sort/float", func() plan.Node { return benchSort(0, "v") }},
		{"sort/two", func() plan.Node { return benchSort(0, "s100", "i100k") }},
		{"sort/text", func() plan.Node { return benchSort(0, "f100k") }},
		{"sort/top", func() plan.Node { return benchSort(100, "v") }},
		{"window/top", func() plan.Node { return benchWindow("row_number", 2, plan.Bound{}) }},
		{"window/number", func() plan.Node { return benchWindow("row_number", 0, plan.Bound{}) }},
		{"window/running", func() plan.Node { return benchWindow("sum", 0, plan.Bound{}) }},
		{"window/moving", func() plan.Node { return benchWindow("avg", 0, plan.Bound{Kind: plan.Preceding, Offset: literal(9)}) }},
		{"window/inOrder", func() plan.Node {
			n := benchWindow("avg", 0, plan.Bound{Kind: plan.Preceding, Offset: literal(99)}).(*plan.Window)
			scan, columns := benchScan(benchRows, "seq", "v")
			n.Input, n.PartitionBy, n.OrderBy[0].Expr, n.Calls[0].Args = scan, nil, columns[0], columns[1:]
			return n
		}},
		{"small/group", func() plan.Node {
			scan, columns := benchScan(1000, "s100", "v")
			return &plan.Aggregate{Input: scan, Keys: []plan.Named{named("key", columns[0])}, Calls: []plan.AggCall{aggCall("sum", columns[1])}}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			root := c.plan()
			b.ReportAllocs()
			for b.Loop() {
				if _, err := exec.Run(b.Context(), exec.Output{Root: root, Sink: drain{}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
