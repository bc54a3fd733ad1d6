package exec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

type generator struct{ *rand.Rand }

func choose[T any](g generator, options ...T) T { return options[g.IntN(len(options))] }

func (g generator) chance(outOf int) bool { return g.IntN(outOf) == 0 }

var anyTypes = []types.Type{
	types.Int32, types.Int64, types.Int64, types.Float64, types.Float32, types.String, types.String, types.Binary, types.Bool,
	types.Date, types.Timestamp, types.Interval, types.Decimal(30, 2), types.Null, types.List(types.String),
	types.Struct(types.Field{Name: "a", Type: types.Float64}, types.Field{Name: "b", Type: types.List(types.Int32)}),
}

// value returns the nth of a type's values, among which are its extremes.
func value(t types.Type, n int) any {
	special := func(ordinary any, extremes ...any) any {
		if n >= 3 && n-3 < len(extremes) {
			return extremes[n-3]
		}
		return ordinary
	}
	switch t.Kind {
	case types.KindBool:
		return n%2 == 0
	case types.KindInt32:
		return special(int32(n*n-5), int32(math.MinInt32), int32(math.MaxInt32))
	case types.KindDate:
		return int32(19000 - n)
	case types.KindInt64:
		return special(int64(n*n*n-9), int64(math.MaxInt64), int64(math.MinInt64))
	case types.KindTimestamp:
		return int64(n) * types.MicrosPerDay
	case types.KindFloat64:
		return special(float64(n)/3, math.Copysign(0, -1), math.NaN(), math.Float64frombits(0xfff8<<48|5), math.Inf(-1), -1e300)
	case types.KindFloat32:
		return float32(value(types.Float64, n).(float64))
	case types.KindDecimal:
		return special(convert.Widen(int64(n*7-8)), convert.Pow10(29), convert.Neg128(convert.Pow10(25)))
	case types.KindInterval:
		return types.Duration{Months: int32(n % 3), Days: int32(n / 3 % 5), Micros: int64(n / 15)}
	case types.KindString:
		return special(strings.Repeat("shared é", n%4)+fmt.Sprint(n), "", "\x00", "0\x00", "shared é")
	case types.KindBinary:
		return []byte(value(types.String, n).(string))
	case types.KindList:
		return []any{value(t.Elem(), n/3), nil, value(t.Elem(), n)}[:n%4]
	case types.KindStruct:
		return []any{value(t.Fields[0].Type, n/2), value(t.Fields[1].Type, n%5)}
	}
	return nil
}

// Every table starts with these columns, which sums cannot overflow.
const intAt, floatAt = 0, 1

func (g generator) table(most int, others ...types.Type) plan.Node {
	rows := choose(g, 0, 1, g.IntN(12), g.IntN(most), g.IntN(most), g.IntN(most), most)
	table := &vec.Table{}
	sizes := []int{}
	for left := rows; left > 0; left -= sizes[len(sizes)-1] {
		sizes = append(sizes, 1+g.IntN(left))
		table.Batches = append(table.Batches, &vec.Batch{Len: sizes[len(sizes)-1]})
	}
	for i, t := range append([]types.Type{types.Int64, types.Float64}, others...) {
		table.Schema = append(table.Schema, types.Field{Name: fmt.Sprint("c", i), Type: t})
		nth := func(n int) any { return value(t, n) }
		switch i {
		case intAt:
			nth = func(n int) any { return int64(n - 2) }
		case floatAt:
			nth = func(n int) any { return float64(n)/4 - 0.25 }
		}
		g.fill(table.Batches, t, nth, choose(g, 1, 3, 9, 9, 30, most))
	}
	return plan.NewScan(plan.Step{Verb: "Read"}, &driver.Memory{Table: table})
}

// fill adds a column to the batches, in any mix of forms.
func (g generator) fill(batches []*vec.Batch, t types.Type, nth func(int) any, distinct int) {
	nullsIn, runsOf, forms := choose(g, 0, 0, 2, 10), choose(g, 1, 1, 40), choose(g, []int{0}, []int{1}, []int{0, 1, 2, 3})
	dictionary := func() *vec.Vector {
		builder := vec.NewBuilder(t)
		for n := range distinct {
			builder.Append(nth(n))
		}
		dict := builder.Finish()
		dict.Distinct = t.Kind == types.KindString && !g.chance(4)
		return dict
	}
	shared, n := dictionary(), 0
	for _, batch := range batches {
		v := &vec.Vector{Type: t, Form: vec.Dictionary, Stable: true, Len: batch.Len, Dict: shared}
		for range batch.Len {
			if g.chance(runsOf) {
				n = g.IntN(distinct)
			}
			if v.Codes = append(v.Codes, uint32(n)); nullsIn > 0 {
				v.Nulls = append(v.Nulls, g.chance(nullsIn))
			}
		}
		switch form := choose(g, forms...); {
		case t.Kind == types.KindNull:
			v = vec.Repeat(t, nil, batch.Len)
		case form == 0:
			v = v.Flatten(nil)
		case form == 2:
			v.Dict = dictionary()
		case form == 3:
			v = vec.Repeat(t, v.Value(0), batch.Len)
		}
		batch.Columns = append(batch.Columns, v)
	}
}

func (g generator) types(n int) []types.Type {
	chosen := make([]types.Type, n)
	for i := range chosen {
		chosen[i] = choose(g, anyTypes...)
	}
	return chosen
}

func literal(value any) *plan.Literal { return must(fn.Literal(value)) }

func call(name string, args ...plan.Expr) plan.Expr { return must(fn.Resolve(name, args...)) }

func named(name string, e plan.Expr) plan.Named {
	return plan.Named{Column: plan.NewColumn(name, e.Type()), Expr: e}
}

func aggCall(name string, args ...plan.Expr) plan.AggCall {
	c := must(fn.ResolveWindow(name, args))
	c.Column = plan.NewColumn(name, c.Column.T)
	return c
}

func (g generator) columns(n plan.Node, count int) (exprs []plan.Expr) {
	for range count {
		exprs = append(exprs, choose(g, n.Columns()...))
	}
	return exprs
}

func (g generator) sortKeys(exprs ...plan.Expr) (sortKeys []plan.SortKey) {
	for _, e := range exprs {
		sortKeys = append(sortKeys, plan.SortKey{Expr: e, Descending: g.chance(2), NullsFirst: g.chance(2)})
	}
	return sortKeys
}

func (g generator) condition(n plan.Node) plan.Expr {
	return call(choose(g, "=", "=", "<", "<>"), n.Columns()[intAt], literal(g.IntN(4)-1))
}

func (g generator) aggregateCall(n plan.Node) plan.AggCall {
	ints, floats, other := n.Columns()[intAt], n.Columns()[floatAt], choose(g, n.Columns()...)
	var c plan.AggCall
	switch g.IntN(9) {
	case 0:
		c = aggCall("count")
	case 1, 2:
		c = aggCall(choose(g, "count", "min", "max", "first", "last", "mode", "list"), other)
	case 3:
		c = aggCall(choose(g, "sum", "avg"), choose[plan.Expr](g, ints, floats, must(fn.Cast(ints, types.Int32, false)), must(fn.Cast(floats, types.Decimal(12, 2), false))))
	case 4:
		c = aggCall(choose(g, "var", "stddev_pop", "skewness", "kurtosis", "sum_squares", "geo_avg", "harm_avg", "median"), floats)
	case 5:
		c = aggCall(choose(g, "quantile", "approx_quantile"), floats, literal(choose(g, 0, 0.3, 1.0)))
	case 6:
		c = choose(g, aggCall("corr", ints, floats), aggCall("covar", ints, floats), aggCall("moment", floats, literal(3)))
	case 7:
		c = choose(g, aggCall("string_agg", ints, literal("; ")), aggCall(choose(g, "any", "all"), g.condition(n)))
	default:
		c = plan.AggCall{Name: choose(g, "bit_or", "bit_and"), Args: []plan.Expr{ints}, Column: plan.NewColumn("bits", types.Int64)}
	}
	if c.Distinct = len(c.Args) > 0 && g.chance(5); g.chance(4) {
		c.Filter = g.condition(n)
	}
	return c
}

func (g generator) aggregate(in plan.Node) plan.Node {
	n := &plan.Aggregate{Input: in}
	for _, key := range g.columns(in, g.IntN(4)) {
		n.Keys = append(n.Keys, named("key", key))
	}
	for range g.IntN(4) + boolInt(len(n.Keys) == 0) {
		c := g.aggregateCall(in)
		for n.Calls = append(n.Calls, c); c.Filter != nil && g.chance(2); n.Calls = append(n.Calls, c) {
			c.Column, c.Filter = plan.NewColumn("sibling", c.Column.T), g.condition(in)
		}
	}
	if len(n.Keys) > 0 && g.chance(4) {
		n.Input = &plan.Sort{Input: in, Keys: g.sortKeys(itemExprs(n.Keys)...)}
	}
	return n
}

func (g generator) sort(in plan.Node) plan.Node {
	return &plan.Sort{Input: in, Keys: g.sortKeys(g.columns(in, 1+g.IntN(3))...), Top: choose[int64](g, 0, 0, 1, 7, 1000)}
}

func (g generator) join(most int) (n *plan.Join) {
	shared := g.types(2)
	n = &plan.Join{Kind: plan.JoinKind(g.IntN(6)), Left: g.table(most, shared...), Right: g.table(most, shared...), Merge: g.chance(3)}
	left, right := n.Left.Columns(), n.Right.Columns()
	for _, i := range g.Perm(len(left))[:choose(g, 0, 1, 1, 1, 2, 3)] {
		key := plan.JoinKey{Left: left[i], Right: right[i], NullsMatch: g.chance(4)}
		if i == intAt && g.chance(2) {
			key.Left = call("+", key.Left, literal(1))
		}
		n.Keys = append(n.Keys, key)
	}
	if g.chance(3) {
		n.Residual = call("<", left[floatAt], right[floatAt])
	}
	n.KeepOrder = n.Kind != plan.Right && n.Kind != plan.Full && g.chance(2)
	return n
}

func (g generator) frame(byValue bool) plan.Frame {
	frame := plan.Frame{Range: g.chance(2)}
	kinds := []plan.BoundKind{plan.CurrentRow}
	if !frame.Range || byValue {
		kinds = append(kinds, plan.Preceding, plan.Following)
	}
	bound := func(unbounded plan.BoundKind) plan.Bound {
		return plan.Bound{Kind: choose(g, append(slices.Clip(kinds), unbounded)...), Offset: literal(choose(g, 0, 1, 2, 5, 40))}
	}
	frame.Start, frame.End = bound(plan.UnboundedPreceding), bound(plan.UnboundedFollowing)
	return frame
}

func (g generator) window(in plan.Node) (n *plan.Window) {
	n = &plan.Window{Input: in, PartitionBy: g.columns(in, g.IntN(3)), OrderBy: g.sortKeys(g.columns(in, g.IntN(3))...), AnyOrder: g.chance(3)}
	byValue := g.chance(3)
	if byValue {
		n.OrderBy = g.sortKeys(in.Columns()[intAt])
	}
	if g.chance(6) {
		n.Input = &plan.Sort{Input: in, Keys: append(g.sortKeys(append(slices.Clip(n.PartitionBy), in.Columns()[intAt])[:max(len(n.PartitionBy), 1-len(n.OrderBy))]...), n.OrderBy...)}
	}
	for range 1 + g.IntN(3) {
		c, other := g.aggregateCall(in), choose(g, in.Columns()...)
		if g.chance(3) {
			c = choose(g, aggCall(choose(g, "row_number", "rank", "dense_rank")), aggCall("ntile", literal(1+g.IntN(9))),
				aggCall(choose(g, "lag", "lead"), other, literal(g.IntN(9))), aggCall("lag", other, literal(2), other))
		}
		n.Calls = append(n.Calls, plan.WindowCall{AggCall: c, Frame: g.frame(byValue)})
	}
	return n
}

// topOfEach keeps the first few rows of each partition.
func (g generator) topOfEach(in plan.Node) (filter plan.Node, ordered bool) {
	n := g.window(in)
	n.Top, n.Calls = 1+g.Int64N(3), []plan.WindowCall{{AggCall: aggCall(choose(g, "row_number", "row_number", "rank", "dense_rank"))}}
	n.Calls[0].Frame.End.Kind = plan.CurrentRow
	return &plan.Filter{Input: n, Predicate: call("<=", n.Calls[0].Column, literal(n.Top))}, !n.AnyOrder
}

// streaming returns a chain of steps that keep order and columns. Its unions read one node twice.
func (g generator) streaming(in plan.Node, depth int) plan.Node {
	if depth == 0 {
		return in
	}
	columns, keep := in.Columns(), &plan.Project{}
	for _, column := range columns {
		keep.Items = append(keep.Items, plan.Named{Column: column, Expr: column})
	}
	switch g.IntN(6) {
	case 0:
		keep.Input = &plan.Filter{Input: in, Predicate: g.condition(in)}
	case 1:
		keep.Input = &plan.Limit{Input: in, Offset: choose[int64](g, 0, 0, 4), Count: choose[int64](g, -1, 0, 1, 9, 30, 30)}
	case 2:
		keep.Input = &plan.Expand{Input: in, Count: call("%", columns[intAt], literal(3)), Index: plan.NewColumn("copy", types.Int64)}
	case 3:
		numbered := &plan.Window{Input: in, Calls: []plan.WindowCall{{AggCall: aggCall("row_number"), Frame: plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}}}}}
		keep.Input, keep.Items[intAt] = numbered, named("number", numbered.Calls[0].Column)
	case 4:
		keep.Input = g.sort(in)
	default:
		keep.Input = &plan.Union{From: []plan.Node{g.streaming(in, g.IntN(depth)), g.streaming(in, g.IntN(depth))}, Out: columns}
	}
	return g.streaming(keep, depth-1)
}
