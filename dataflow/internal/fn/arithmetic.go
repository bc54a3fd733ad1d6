package fn

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	operator := func(name, aliases, doc, example, result string) *function {
		return &function{
			name: name, aliases: aliases, params: "a any, b any", syntax: "a " + name + " b", doc: doc, example: example,
			result: result, resolve: resolveArithmetic, bind: bindArithmetic, cost: 1,
		}
	}
	register(Operators,
		operator("+", "", "Adds numbers, days to a date, a time to a date, or an interval to a date, a time or a timestamp. "+
			"Months clamp to the end of the month.", "date '2010-01-31' + interval '1 month'", "2010-02-28 00:00:00"),
		operator("-", "", "Subtracts. Two dates give days, and two timestamps or times an interval.",
			"date '2013-03-01' - date '2013-02-01'", "28"),
		operator("*", "", "Multiplies numbers, or an interval by a number.", "interval '1 minute' * 90", "01:30:00"),
		operator("/", "", "Divides, giving a float64, or divides an interval. A zero divisor gives null.", "7 / 2", "3.5"),
		operator("//", "", "Divides and cuts towards zero. A zero divisor gives null.", "-7 // 2", "-3"),
		operator("%", "mod", "The remainder, with the sign of a. A zero divisor gives null.", "-7 % 2", "-1"),
		&function{
			name: "neg", params: "a any", syntax: "-a", doc: "Negates a number or an interval.", example: "-(1 + 2)", result: "-3",
			resolve: resolveSigned, bind: bindNegate, cost: 1,
		},
	)
}

func resolveArithmetic(call *plan.Call) (plan.Expr, error) {
	isNumeric := func(e plan.Expr) bool { return e.Type().IsNumber() || kindOf(e) == types.KindNull }
	if !isNumeric(call.Args[0]) || !isNumeric(call.Args[1]) {
		return resolveTemporalArithmetic(call)
	}
	if err := adaptLiterals(call.Args); err != nil {
		return nil, err
	}
	a, b := call.Args[0], call.Args[1]
	t, _ := types.Common(a.Type(), b.Type())
	switch {
	case call.Name == "/", t.Kind == types.KindFloat32 && (call.Name == "//" || call.Name == "%"):
		t = types.Float64
	case t.Kind == types.KindDecimal:
		return resolveDecimalArithmetic(call, t)
	case !t.IsFloat():
		divisor, known := literalOf[int64](b)
		narrow := (kindOf(a) == types.KindInt32 || isSmall(a)) && (kindOf(b) == types.KindInt32 || isSmall(b))
		t, call.Fallible = types.Int64, !narrow && call.Name != "%" && (call.Name != "//" || !known || divisor == -1)
	}
	return typed(call, t, coerce(a, t), coerce(b, t))
}

// isSmall reports whether e is an integer literal that fits an int32.
func isSmall(e plan.Expr) bool {
	n, ok := literalOf[int64](e)
	return ok && int64(int32(n)) == n
}

func resolveDecimalArithmetic(call *plan.Call, common types.Type) (plan.Expr, error) {
	a, b := call.Args[0], call.Args[1]
	precision, scale := int(common.Precision), int(common.Scale)
	switch call.Name {
	case "*":
		if kindOf(a) == types.KindNull || kindOf(b) == types.KindNull {
			return nullOf(common), nil
		}
		x, y := types.AsDecimal(a.Type()), types.AsDecimal(b.Type())
		a, b = coerce(a, x), coerce(b, y)
		if precision, scale = int(x.Precision+y.Precision), int(x.Scale+y.Scale); scale > types.MaxPrecision {
			return nil, fmt.Errorf("%s, so their product has more than %d places; round or cast one of them", describe(a, b), types.MaxPrecision)
		}
	case "+", "-":
		precision++
		fallthrough
	default:
		a, b = coerce(a, common), coerce(b, common)
	}
	if call.Name == "//" {
		scale = 0
	}
	call.Fallible = precision > types.MaxPrecision
	return typed(call, types.Decimal(min(precision, types.MaxPrecision), scale), a, b)
}

// resolveSigned types neg and abs.
func resolveSigned(call *plan.Call) (plan.Expr, error) {
	switch x := call.Args[0]; {
	case x.Type().IsInteger(), kindOf(x) == types.KindNull:
		call.Fallible = kindOf(x) == types.KindInt64
		return typed(call, types.Int64, coerce(x, types.Int64))
	case kindOf(x) == types.KindInterval:
		call.Fallible = true
	case !x.Type().IsNumber():
		return nil, errTypes
	}
	return likeFirst(call)
}

func bindNegate(b *binding) kernel {
	switch b.call.T.Kind {
	case types.KindInt64:
		b.Operands = []plan.Expr{intLiteral(0), b.call.Args[0]}
		return subtractInts
	case types.KindDecimal:
		return unary("", func(x types.Int128) (types.Int128, bool) { return convert.Neg128(x), true })
	case types.KindInterval:
		return unary(intervalOverflow, func(x types.Duration) (types.Duration, bool) { return convert.MultiplyInterval(x, -1) })
	}
	return onFloats(b, func(out, in []float64) { each(out, in, func(x float64) float64 { return -x }) })
}

// onFloats is the kernel of a loop over float64, which also serves a call that takes and gives float32.
func onFloats(b *binding, loop func(out, in []float64)) kernel {
	run := func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[float64](j)
		loop(out, args[0].Float64s())
		return v
	}
	if b.call.T.Kind != types.KindFloat32 {
		return run
	}
	b.Operands = append([]plan.Expr{coerce(b.Operands[0], types.Float64)}, b.Operands[1:]...)
	return via(run, types.Float64, narrowFloat)
}

func narrowFloat(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[float32](j)
	each(out, args[0].Float64s(), func(x float64) float32 { return float32(x) })
	return v
}

func bindArithmetic(b *binding) kernel {
	switch call := b.call; {
	case !call.Args[0].Type().IsNumber():
		return bindTemporalArithmetic(b)
	case call.T.Kind == types.KindDecimal:
		b.Cost = 4
		return decimalArithmetic(call)
	case call.T.Kind == types.KindFloat32:
		// A float64 has over twice the digits, so rounding twice gives the same as rounding once.
		b.Operands = []plan.Expr{coerce(call.Args[0], types.Float64), coerce(call.Args[1], types.Float64)}
		return via(floatArithmetic(call), types.Float64, narrowFloat)
	case call.T.Kind == types.KindFloat64:
		return floatArithmetic(call)
	case call.Name == "//" || call.Name == "%":
		return bindIntDivision(b)
	}
	return map[string]kernel{"+": addInts, "-": subtractInts, "*": multiplyInts}[b.call.Name]
}

var floatOps = map[string]simd.FloatOp{"+": simd.Add, "-": simd.Subtract, "*": simd.Multiply, "/": simd.Divide, "//": simd.Divide}

func floatArithmetic(call *plan.Call) kernel {
	if call.Name == "%" {
		return orNull(binary("", func(a, b float64) (float64, bool) { return math.Mod(a, b), b != 0 }))
	}
	divisor, _ := literalOf[float64](call.Args[1])
	op, cuts := floatOps[call.Name], call.Name == "//"
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[float64](j)
		simd.Floats(op, out, args[0].Float64s(), args[1].Float64s())
		if op == simd.Divide && divisor == 0 {
			zeros := vec.Alloc[bool](j.arena, j.rows)
			simd.WithinFloat(zeros, args[1].Float64s(), 0, 0, false)
			j.addAnyNulls(zeros)
		}
		if cuts {
			each(out, out, math.Trunc)
		}
		return v
	}
}

const intOverflow = "the result overflows int64"

func checkedAdd(a, b int64) (int64, bool)      { return a + b, (a^(a+b))&(b^(a+b)) >= 0 }
func checkedSubtract(a, b int64) (int64, bool) { return a - b, (a^b)&(a^(a-b)) >= 0 }
func checkedMultiply(a, b int64) (int64, bool) { return convert.Narrow(convert.Mul64(a, b)) }

var (
	addInts      = intArithmetic(simd.Add64, checkedAdd)
	subtractInts = intArithmetic(simd.Subtract64, checkedSubtract)
	multiplyInts = intArithmetic(multiplyAll, checkedMultiply)
)

// multiplyAll sets out to the products, and reports whether all of them fit.
func multiplyAll(out, a, b []int64) bool {
	if len(out) > 0 && int64(int32(a[0])) == a[0] && int64(int32(b[0])) == b[0] && simd.MultiplySmall(out, a, b) {
		return true
	}
	a, b = a[:len(out)], b[:len(out)]
	var overflow int64
	for i := range out {
		product := convert.Mul64(a[i], b[i])
		out[i] = int64(product.Lo)
		overflow |= product.Hi ^ int64(product.Lo)>>63
	}
	return overflow == 0
}

// intArithmetic runs a loop that only says whether some row overflowed, and then looks for that row with checked.
func intArithmetic(loop func(out, a, b []int64) bool, checked func(a, b int64) (int64, bool)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		a, b := args[0].Int64s(), args[1].Int64s()
		if v.Bounds = cornerBounds(args[0].Bounds, args[1].Bounds, checked); loop(out, a, b) || v.Bounds.Known {
			return v
		}
		for i := range out {
			if _, ok := checked(a[i], b[i]); !ok {
				j.fail(i, overflowOf(j.t))
			}
		}
		return v
	}
}

func overflowOf(t types.Type) string {
	if t.IsTemporal() {
		return outOfCalendar
	}
	return intOverflow
}

// cornerBounds bounds an operation whose extremes lie at the extremes of its operands.
func cornerBounds(a, b vec.Bounds, op func(a, b int64) (int64, bool)) vec.Bounds {
	bounds := vec.Bounds{Known: true, Min: math.MaxInt64, Max: math.MinInt64}
	for _, x := range [...]int64{a.Min, a.Max} {
		for _, y := range [...]int64{b.Min, b.Max} {
			corner, ok := op(x, y)
			if !ok || !a.Known || !b.Known {
				return vec.Bounds{}
			}
			bounds.Min, bounds.Max = min(bounds.Min, corner), max(bounds.Max, corner)
		}
	}
	return bounds
}

// wrappingProduct multiplies numbers whose product is known to fit.
func wrappingProduct(a, b types.Int128) types.Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return types.Int128{Lo: lo, Hi: int64(hi) + a.Hi*int64(b.Lo) + b.Hi*int64(a.Lo)}
}

func decimalArithmetic(call *plan.Call) kernel {
	if call.Name == "//" || call.Name == "%" {
		return orNull(binary("", func(a, b types.Int128) (types.Int128, bool) {
			if b == (types.Int128{}) {
				return b, false
			}
			quotient, remainder := convert.DivMod128(a, b)
			if call.Name == "%" {
				return remainder, true
			}
			return quotient, true
		}))
	}
	checked := map[string]func(a, b types.Int128) (types.Int128, bool){"+": convert.Add128, "-": convert.Sub128, "*": convert.Mul128}[call.Name]
	careful := binary("the result overflows "+call.T.String(), func(a, b types.Int128) (types.Int128, bool) {
		x, ok := checked(a, b)
		return x, ok && convert.FitsDecimal(x, types.MaxPrecision)
	})
	return func(j *job, args []*vec.Vector) *vec.Vector {
		if call.Fallible && (!isNarrow(args[0].Decimals()) || !isNarrow(args[1].Decimals())) {
			return careful(j, args)
		}
		v, out := resultOf[types.Int128](j)
		a, b := args[0].Decimals()[:len(out)], args[1].Decimals()[:len(out)]
		switch call.Name {
		case "+":
			for i := range out {
				out[i], _ = convert.Add128(a[i], b[i])
			}
		case "-":
			for i := range out {
				out[i], _ = convert.Sub128(a[i], b[i])
			}
		default:
			for i := range out {
				out[i] = wrappingProduct(a[i], b[i])
			}
		}
		return v
	}
}

// isNarrow reports whether every value fits an int64, so that sums and products have at most 38 digits.
func isNarrow(values []types.Int128) bool {
	var wide int64
	for _, x := range values {
		wide |= x.Hi ^ int64(x.Lo)>>63
	}
	return wide == 0
}
