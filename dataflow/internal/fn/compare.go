package fn

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	comparison := func(name, aliases, doc, example string) *function {
		return &function{
			name: name, aliases: aliases, params: "a any, b any", syntax: "a " + name + " b", doc: doc, example: example,
			result: "true", returns: types.Bool, resolve: resolveComparison, bind: bindComparison, cost: 1,
		}
	}
	register(Operators,
		comparison("=", "==", "Equal. NaN equals NaN, and -0 equals 0.", "'nan'::double = 'nan'::double"),
		comparison("<>", "!=", "Not equal.", "'a' <> 'a '"),
		comparison("<", "", "Less. Strings compare by their UTF-8 bytes, and NaN lies above every number.", "'Z' < 'a'"),
		comparison("<=", "", "Less or equal. A month counts as 30 days, and a day as 24 hours.", "interval '30 days' <= interval '1 month'"),
		comparison(">", "", "Greater. A string literal beside a date or a time is read as one.", "date '2013-02-01' > '2013-01-31'"),
		comparison(">=", "", "Greater or equal. Lists and structs compare member by member.", "[1, 2] >= [1]"),
		&function{
			name: "is_not_distinct", params: "a any, b any", syntax: "a IS [NOT] DISTINCT FROM b",
			doc: "Compares with null as an ordinary value.", example: "null is not distinct from null", result: "true",
			returns: types.Bool, resolve: resolveComparison, bind: bindNotDistinct, seesNulls: true, cost: 2,
		},
		&function{
			name: "is_null", params: "a any", syntax: "a IS [NOT] NULL", doc: "Tests for null.", example: "'' is null", result: "false",
			returns: types.Bool, bind: bindIsNull, seesNulls: true, cost: 1,
		},
		&function{
			name: "in", params: "a any, b any...?", syntax: "a [NOT] IN (b, …)",
			doc:     "Tests whether a equals one of the values. With no match, a null among them gives null.",
			example: "1 in (2, null)", result: "NULL", returns: types.Bool, resolve: resolveIn, bind: bindIn, cost: 4,
		},
	)
}

func resolveComparison(call *plan.Call) (plan.Expr, error) {
	args, err := unifyCompared(call.Args)
	if err != nil {
		return nil, err
	}
	return typed(call, types.Bool, args...)
}

// outcomes says which of less, equal and greater make a comparison true.
type outcomes [3]bool

var comparisons = map[string]outcomes{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
	">=": {false, true, true}, ">": {false, false, true}, "<>": {true, false, true},
}

func (o outcomes) mirrored() outcomes { return outcomes{o[2], o[1], o[0]} }

func bindComparison(b *binding) kernel { return bindOutcomes(b, comparisons[b.call.Name]) }

func bindOutcomes(b *binding, want outcomes) kernel {
	x, y := b.call.Args[0], b.call.Args[1]
	if isLiteral(x) {
		x, y, want = y, x, want.mirrored()
	}
	if kindOf(x) == types.KindFloat32 {
		x, y = coerce(x, types.Float64), coerce(y, types.Float64)
	}
	if constant, ok := y.(*plan.Literal); ok {
		if run, cost := compareConstant(constant.Value, want); run != nil {
			b.Operands, b.Cost = []plan.Expr{x}, cost
			return run
		}
	}
	b.Operands = []plan.Expr{x, y}
	switch kindOf(x) {
	case types.KindInt32, types.KindDate:
		return compareNumbers(want, func(out []bool, a, b []int32, invert bool) {
			a, b = a[:len(out)], b[:len(out)]
			for i := range out {
				out[i] = a[i] < b[i] != invert
			}
		})
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		return compareNumbers(want, simd.Less64)
	case types.KindFloat64:
		return compareNumbers(want, simd.LessFloat)
	case types.KindDecimal:
		return compareNumbers(want, func(out []bool, a, b []types.Int128, invert bool) {
			a, b = a[:len(out)], b[:len(out)]
			for i := range out {
				difference, _ := convert.Sub128(a[i], b[i])
				// Of unlike signs the negative one is less, and otherwise the difference cannot wrap.
				unlike := a[i].Hi ^ b[i].Hi
				out[i] = unlike&a[i].Hi|^unlike&difference.Hi < 0 != invert
			}
		})
	}
	b.Cost = 10
	return compareAny(want)
}

// compareNumbers builds every comparison from less.
func compareNumbers[T any](want outcomes, less func(out []bool, a, b []T, invert bool)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		a, b := vec.Values[T](args[0]), vec.Values[T](args[1])
		switch {
		case want[0] == want[2]:
			other := vec.Alloc[bool](j.arena, j.rows)
			less(out, a, b, false)
			less(other, b, a, false)
			if simd.Or(out, out, other); want[1] {
				simd.Not(out, out)
			}
		case want[0] != want[1]:
			less(out, a, b, want[1])
		default:
			less(out, b, a, want[1])
		}
		return v
	}
}

func compareAny(want outcomes) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		a, b := args[0], args[1]
		if a.Type.Kind == types.KindString && want[0] == want[2] {
			x, y := a.Spans()[:len(out)], b.Spans()[:len(out)]
			for i := range out {
				out[i] = (x[i].Len() == y[i].Len() && bytes.Equal(a.At(x[i]), b.At(y[i]))) == want[1]
			}
			return v
		}
		for i := range out {
			out[i] = want[1+compareRows(a, i, b, i)]
		}
		return v
	}
}

// compareRows orders two values of Flat vectors of one type. Null is the highest.
func compareRows(a *vec.Vector, i int, b *vec.Vector, k int) int {
	if x, y := a.IsNull(i), b.IsNull(k); x || y {
		return int(simd.Bit(x)) - int(simd.Bit(y))
	}
	switch a.Type.Kind {
	case types.KindNull, types.KindBool:
		return cmp.Compare(a.Data[i]&1, b.Data[k]&1)
	case types.KindInt32, types.KindDate:
		return cmp.Compare(a.Int32s()[i], b.Int32s()[k])
	case types.KindFloat32:
		return cmp.Compare(-b.Float32s()[k], -a.Float32s()[i]) // cmp has NaN lowest
	case types.KindFloat64:
		return cmp.Compare(-b.Float64s()[k], -a.Float64s()[i])
	case types.KindDecimal:
		return convert.Compare128(a.Decimals()[i], b.Decimals()[k])
	case types.KindInterval:
		return convert.Compare128(lengthOf(a.Intervals()[i]), lengthOf(b.Intervals()[k]))
	case types.KindString, types.KindBinary:
		return bytes.Compare(textAt(a, i), textAt(b, k))
	case types.KindList:
		x, y := a.Spans()[i], b.Spans()[k]
		for n := range min(x.Len(), y.Len()) {
			if order := compareRows(a.Children[0], x.Start()+n, b.Children[0], y.Start()+n); order != 0 {
				return order
			}
		}
		return cmp.Compare(x.Len(), y.Len())
	case types.KindStruct:
		for n := range a.Children {
			if order := compareRows(a.Children[n], i, b.Children[n], k); order != 0 {
				return order
			}
		}
		return 0
	}
	return cmp.Compare(a.Int64s()[i], b.Int64s()[k])
}

// lengthOf returns an interval's microseconds, with months of 30 days.
func lengthOf(d types.Duration) types.Int128 {
	micros, _ := convert.Add128(convert.Mul64(int64(d.Months)*30+int64(d.Days), types.MicrosPerDay), convert.Widen(d.Micros))
	return micros
}

// compareConstant returns a kernel of one argument, if there is one for the constant.
func compareConstant(constant any, want outcomes) (run kernel, cost int) {
	switch c := constant.(type) {
	case int32:
		low, high, outside := rangeOf(want, c, math.MinInt32, math.MaxInt32)
		return testing(func(out []bool, v *vec.Vector) { simd.Within32(out, v.Int32s(), low, high, outside) }), 1
	case int64:
		low, high, outside := rangeOf(want, c, math.MinInt64, math.MaxInt64)
		return testing(func(out []bool, v *vec.Vector) { simd.Within64(out, v.Int64s(), low, high, outside) }), 1
	case float64:
		if math.IsNaN(c) || math.IsInf(c, 0) {
			break
		}
		// NaN is the highest value, so only a range that starts at the bottom will do.
		low, high, outside := math.Inf(-1), c, want[2]
		if want[0] == want[2] {
			low = c
		} else if want[0] != want[1] {
			high = math.Nextafter(c, low)
		}
		return testing(func(out []bool, v *vec.Vector) { simd.WithinFloat(out, v.Float64s(), low, high, outside) }), 1
	case string:
		if want[0] == want[2] {
			return testing(equalsText([]byte(c), want[0])), 3
		}
	}
	return nil, 0
}

// rangeOf turns a comparison with c into a range that is not empty, or all that lies outside one.
func rangeOf[T int32 | int64](want outcomes, c, least, most T) (low, high T, outside bool) {
	switch want[0] {
	case want[2]:
		return c, c, !want[1]
	case want[1]:
		return least, c, !want[1]
	}
	return c, most, !want[1]
}

// testing is the kernel of a loop that tests each value of one argument.
func testing(loop func(out []bool, v *vec.Vector)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		loop(out, args[0])
		return v
	}
}

func bindNotDistinct(b *binding) kernel {
	equal := bindOutcomes(b, comparisons["="])
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v := equal(j, args)
		out := v.Bools()
		for _, arg := range args {
			if arg.Nulls != nil {
				simd.AndNot(out, out, arg.Nulls)
			}
		}
		if len(args) == 2 && args[0].Nulls != nil && args[1].Nulls != nil {
			both := vec.Alloc[bool](j.arena, j.rows)
			simd.And(both, args[0].Nulls, args[1].Nulls)
			simd.Or(out, out, both)
		}
		return v
	}
}

func bindIsNull(b *binding) kernel {
	b.AnyForm = true
	return testing(func(out []bool, v *vec.Vector) {
		if v.Nulls == nil || v.Form == vec.Constant {
			simd.Fill(out, v.Nulls != nil && v.Nulls[0])
		} else {
			copy(out, v.Nulls)
		}
	})
}

// resolveIn keeps a list of literals, and turns any other into comparisons.
func resolveIn(call *plan.Call) (plan.Expr, error) {
	if len(call.Args) == 1 {
		return &plan.Literal{Value: false, T: types.Bool}, nil
	}
	args, err := unifyCompared(call.Args)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(args[1:], func(e plan.Expr) bool { return !isLiteral(fold(e)) }) {
		for i := 1; i < len(args); i++ {
			args[i] = fold(args[i])
		}
		return typed(call, types.Bool, args...)
	}
	var l lower
	tests := make([]plan.Expr, len(args)-1)
	for i := range tests {
		tests[i] = l.call("=", args[0], args[i+1])
	}
	either := l.call("or", tests...)
	return either, l.err
}
