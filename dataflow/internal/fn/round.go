package fn

import (
	"errors"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// rounding is one of ceil, floor, trunc and round, which keep the kind of their argument.
func rounding(name, aliases, params, doc, example, result string) *function {
	return &function{
		name: name, aliases: aliases, params: params, doc: doc, example: example, result: result,
		resolve: resolveRounding, bind: bindRounding, cost: 4,
	}
}

// placesOf returns the digits argument, which is 0 if there is none.
func placesOf(call *plan.Call) (places int, constant bool) {
	if len(call.Args) == 1 {
		return 0, true
	}
	n, constant := literalOf[int64](call.Args[1])
	return clampPlaces(n), constant
}

func clampPlaces(n int64) int { return int(min(max(n, -400), 400)) }

func resolveRounding(call *plan.Call) (plan.Expr, error) {
	if len(call.Args) == 2 {
		call.Args[1] = fold(call.Args[1])
	}
	x, t := call.Args[0], call.Args[0].Type()
	places, constant := placesOf(call)
	switch {
	case t.IsFloat():
	case len(call.Args) == 2 && isNullLiteral(call.Args[1]):
		return nullOf(t), nil
	case constant && places >= int(t.Scale):
		return x, nil
	case t.IsInteger():
		t, call.Fallible = types.Int64, true
		call.Args[0] = coerce(x, t)
	case !constant:
		return nil, errors.New("digits must be a constant for a decimal, as it sets the result's scale")
	default:
		call.Fallible = places < 0 && t.Precision == types.MaxPrecision
		t = types.Decimal(min(int(t.Precision-t.Scale)+1+max(places, 0), types.MaxPrecision), max(places, 0))
	}
	return typed(call, t)
}

func bindRounding(b *binding) kernel {
	name, t := b.call.Name, b.call.T
	places, constant := placesOf(b.call)
	switch {
	case t.Kind == types.KindDecimal:
		scale := int(b.call.Args[0].Type().Scale)
		b.Cost = 30
		return unary(outOfRange(t), func(x types.Int128) (types.Int128, bool) {
			x, ok := convert.Rescale(dropDigits(name, x, scale-places), places, int(t.Scale))
			return x, ok && convert.FitsDecimal(x, int(t.Precision))
		})
	case t.IsInteger():
		b.Cost = 30
		return binary(intOverflow, func(x, digits int64) (int64, bool) {
			dropped := max(-clampPlaces(digits), 0)
			wide, _ := convert.Rescale(dropDigits(name, convert.Widen(x), dropped), 0, dropped)
			return convert.Narrow(wide)
		})
	case constant:
		b.keep(0)
		return onFloats(b, func(out, in []float64) { roundFloats(name, out, in, places) })
	}
	b.Operands, b.Cost = []plan.Expr{coerce(b.call.Args[0], types.Float64), b.call.Args[1]}, 30
	back, _ := castKernel(types.Float64, t)
	return via(func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[float64](j)
		for i, digits := range args[1].Int64s() {
			roundFloats(name, out[i:i+1], args[0].Float64s()[i:], clampPlaces(digits))
		}
		return v
	}, types.Float64, back)
}

// dropDigits divides by a power of ten, rounding in the named way.
func dropDigits(name string, x types.Int128, count int) types.Int128 {
	if name == "round" {
		x, _ = convert.Rescale(x, count, 0)
		return x
	}
	quotient, remainder := convert.DivMod128(x, convert.Pow10(min(count, types.MaxPrecision)))
	if sign := convert.Compare128(remainder, types.Int128{}); name == "ceil" && sign > 0 || name == "floor" && sign < 0 {
		quotient, _ = convert.Add128(quotient, convert.Widen(int64(sign)))
	}
	return quotient
}

func roundFloats(name string, out, in []float64, places int) {
	whole, unit := math.Trunc, math.Pow10(max(places, -places))
	if name == "round" {
		whole = roundHalfAway
	}
	switch {
	case name == "ceil":
		each(out, in, func(x float64) float64 { return math.Ceil(x) })
	case name == "floor":
		each(out, in, func(x float64) float64 { return math.Floor(x) })
	case places < 0:
		each(out, in, func(x float64) float64 { return whole(x/min(unit, math.MaxFloat64)) * min(unit, math.MaxFloat64) })
	case name == "round":
		for i, x := range in[:len(out)] {
			scaled := float64(x * unit)
			nearest := math.RoundToEven(scaled)
			// The product may have been rounded onto a half that x itself falls short of.
			if math.Abs(nearest-scaled) == 0.5 {
				if nearest = math.Trunc(scaled); math.FMA(x, unit, -scaled)*math.Copysign(1, x) >= 0 {
					nearest += math.Copysign(1, x)
				}
			}
			if out[i] = nearest / unit; !(math.Abs(scaled) < 1<<52) {
				out[i] = x
			}
		}
	default:
		for i, x := range in[:len(out)] {
			// 0.29*100 falls just short of 29, yet 0.29 has no third place to cut.
			if out[i] = x; math.Abs(x*unit) < 1<<52 && roundHalfAway(float64(x*unit))/unit != x {
				out[i] = math.Trunc(x*unit) / unit
			}
		}
	}
}
