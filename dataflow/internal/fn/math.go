package fn

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	constant := func(name, doc, result string, value float64) *function {
		return &function{
			name: name, doc: doc, example: name + "()", result: result,
			resolve: func(*plan.Call) (plan.Expr, error) { return floatLiteral(value), nil },
		}
	}
	test := func(name, aliases, doc, result string, low, high float64, outside bool) *function {
		return &function{
			name: name, aliases: aliases, params: "x float", doc: doc, example: name + "('inf'::double)", result: result, returns: types.Bool, cost: 1,
			run: testing(func(out []bool, v *vec.Vector) { simd.WithinFloat(out, v.Float64s(), low, high, outside) }),
		}
	}
	anywhere, positive := math.Inf(-1), math.SmallestNonzeroFloat64
	register(Math,
		&function{name: "abs", params: "x number", doc: "x without its sign.", example: "abs(-3)", result: "3", resolve: resolveSigned, bind: bindAbs, cost: 2},
		&function{
			name: "sign", params: "x float", doc: "-1, 0 or 1; 0 for NaN.", example: "sign(-2.5)", result: "-1", returns: types.Int64, cost: 2,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				v, out := resultOf[int64](j)
				each(out, args[0].Float64s(), func(x float64) int64 { return int64(simd.Bit(x > 0)) - int64(simd.Bit(x < 0)) })
				return bounded(v, -1, 1)
			},
		},
		rounding("ceil", "ceiling", "x number", "Rounds up.", "ceil(1.2)", "2.0"),
		rounding("floor", "", "x number", "Rounds down.", "floor(-1.2)", "-2.0"),
		rounding("trunc", "", "x number, digits int?", "Rounds towards zero.", "trunc(-1.8)", "-1.0"),
		rounding("round", "", "x number, digits int?", "Rounds half away from zero, to that many places; negative digits give tens, hundreds and so on.", "round(-2.5)", "-3.0"),
		&function{
			name: "floor_div", params: "a int, b int", doc: "Divides and rounds down. A zero divisor gives null.", example: "floor_div(-7, 2)", result: "-4",
			returns: types.Int64, bind: bindIntDivision,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				by, _ := literalOf[int64](call.Args[1])
				call.Fallible = by <= 0
				return call, nil
			},
		},
		&function{
			name: "sqrt", params: "x float", doc: "The square root; null below zero.", example: "sqrt(-1)", result: "NULL", returns: types.Float64, cost: 4,
			run: inDomain(0, math.Inf(1), func(out, in []float64) { each(out, in, func(x float64) float64 { return math.Sqrt(x) }) }),
		},
		real1("cbrt", "The cube root.", "27", "3.0", anywhere, math.Cbrt),
		&function{
			name: "pow", aliases: "power", params: "x float, y float", doc: "x to the power y; null where there is no real result, or a division by zero.",
			example: "pow(2, 10)", result: "1024.0", returns: types.Float64, bind: bindPower, cost: 80,
		},
		real1("exp", "e to the power x.", "0", "1.0", anywhere, math.Exp),
		real1("ln", "The natural logarithm; null unless x is positive.", "0", "NULL", positive, math.Log),
		real1("log10", "The logarithm to the base 10.", "1000", "3.0", positive, log10),
		real1("log2", "The logarithm to the base 2.", "8", "3.0", positive, math.Log2),
		real1("sin", "The sine of radians.", "0", "0.0", anywhere, math.Sin),
		real1("cos", "The cosine.", "0", "1.0", anywhere, math.Cos),
		real1("tan", "The tangent.", "0", "0.0", anywhere, math.Tan),
		real1("asin", "The inverse sine; null outside -1 to 1.", "2", "NULL", -1, math.Asin),
		real1("acos", "The inverse cosine; null outside -1 to 1.", "1", "0.0", -1, math.Acos),
		real1("atan", "The inverse tangent.", "0", "0.0", anywhere, math.Atan),
		&function{
			name: "atan2", params: "y float, x float", doc: "The angle of the point (x, y).", example: "degrees(atan2(1, 0))", result: "90.0", returns: types.Float64,
			run: binary("", func(y, x float64) (float64, bool) { return math.Atan2(y, x), true }), cost: 40,
		},
		real1("sinh", "The hyperbolic sine.", "0", "0.0", anywhere, math.Sinh),
		real1("cosh", "The hyperbolic cosine.", "0", "1.0", anywhere, math.Cosh),
		real1("tanh", "The hyperbolic tangent.", "0", "0.0", anywhere, math.Tanh),
		real1("degrees", "Radians as degrees.", "pi()", "180.0", anywhere, func(x float64) float64 { return x * (180 / math.Pi) }),
		real1("radians", "Degrees as radians.", "180", "3.141592653589793", anywhere, func(x float64) float64 { return x * (math.Pi / 180) }),
		constant("pi", "π.", "3.141592653589793", math.Pi),
		test("is_nan", "isnan", "Tests for NaN.", "false", math.Inf(-1), math.Inf(1), true),
		test("is_finite", "isfinite", "Tests that x is neither infinite nor NaN.", "false", -math.MaxFloat64, math.MaxFloat64, false),
		&function{
			name: "is_inf", aliases: "isinf", params: "x float", doc: "Tests for either infinity.", example: "is_inf('-inf'::double)", result: "true",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				return l.call("=", l.call("abs", args[0]), floatLiteral(math.Inf(1)))
			}),
		},
		&function{
			name: "bit_count", params: "x any", doc: "How many bits of an integer are set.", example: "bit_count(7)", result: "3", returns: types.Int64, run: countBits, cost: 2,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				if !call.Args[0].Type().IsInteger() {
					return nil, errTypes
				}
				return call, nil
			},
		},
		&function{
			name: "random", doc: "A new number from 0 up to 1 for each row.", example: "random() < 1", result: "true", returns: types.Float64, volatile: true,
			run: func(j *job, _ []*vec.Vector) *vec.Vector {
				v, out := resultOf[float64](j)
				seed := rand.Int64()
				for i := range out {
					out[i] = randomAt(seed, int64(i))
				}
				return v
			},
		},
		&function{
			name: "random_at", params: "seed int, n int", doc: "The nth number, from 0 up to 1, of a random sequence that depends only on the seed.",
			example: "random_at(1, 5) = random_at(1, 5)", result: "true", returns: types.Float64, cost: 6,
			run: binary("", func(seed, n int64) (float64, bool) { return randomAt(seed, n), true }),
		},
	)
}

// scramble is the finishing step of SplitMix64.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

const goldenRatio = 0x9E3779B97F4A7C15

func randomAt(seed, n int64) float64 {
	return float64(int64(scramble(scramble(uint64(seed))+uint64(n+1)*goldenRatio)>>11)) / (1 << 53)
}

// log10 is exact at the powers of ten, where math.Log10 may fall just short.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.RoundToEven(y); math.Abs(y-whole) < 1e-9 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// real1 is a function of one float that is defined from low upwards, or from -1 to 1.
func real1(name, doc, argument, result string, low float64, f func(float64) float64) *function {
	high := math.Inf(1)
	if low == -1 {
		high = 1
	}
	return &function{
		name: name, params: "x float", doc: doc, example: name + "(" + argument + ")", result: result, returns: types.Float64,
		run: inDomain(low, high, func(out, in []float64) { each(out, in, f) }),
	}
}

// inDomain is the kernel of a loop whose result is null for numbers outside low to high. NaN stays NaN.
func inDomain(low, high float64, loop func(out, in []float64)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[float64](j)
		in := args[0].Float64s()
		if loop(out, in); !math.IsInf(low, -1) {
			outside, numbers := vec.Alloc[bool](j.arena, j.rows), vec.Alloc[bool](j.arena, j.rows)
			simd.WithinFloat(outside, in, low, high, true)
			simd.WithinFloat(numbers, in, math.Inf(-1), math.Inf(1), false)
			simd.And(outside, outside, numbers)
			j.addAnyNulls(outside)
		}
		return v
	}
}

func bindPower(b *binding) kernel {
	if y, _ := literalOf[float64](b.call.Args[1]); y == 2 {
		b.keep(0, 0)
		b.Cost = 1
		return floatArithmetic(&plan.Call{Name: "*", Args: b.Operands})
	}
	return orNull(binary("", func(x, y float64) (float64, bool) {
		power := math.Pow(x, y)
		return power, (!math.IsNaN(power) || math.IsNaN(x) || math.IsNaN(y)) && (x != 0 || !(y < 0))
	}))
}

func bindAbs(b *binding) kernel {
	switch b.call.T.Kind {
	case types.KindDecimal:
		return unary("", func(x types.Int128) (types.Int128, bool) { return convert.Abs128(x), true })
	case types.KindInt64:
		return func(j *job, args []*vec.Vector) *vec.Vector {
			v, out := resultOf[int64](j)
			for i, x := range args[0].Int64s()[:len(out)] {
				if out[i] = x ^ x>>63 - x>>63; x == math.MinInt64 {
					j.fail(i, intOverflow)
				}
			}
			if b := args[0].Bounds; within(args[0], -math.MaxInt64, math.MaxInt64) {
				bounded(v, 0, max(-b.Min, b.Max))
			}
			return v
		}
	}
	return onFloats(b, func(out, in []float64) { each(out, in, func(x float64) float64 { return math.Abs(x) }) })
}

func countBits(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	if args[0].Type.Kind == types.KindInt32 {
		each(out, args[0].Int32s(), func(x int32) int64 { return int64(bits.OnesCount32(uint32(x))) })
	} else {
		each(out, args[0].Int64s(), func(x int64) int64 { return int64(bits.OnesCount64(uint64(x))) })
	}
	return bounded(v, 0, 64)
}
