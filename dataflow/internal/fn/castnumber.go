package fn

import (
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func outOfRange(t types.Type) string { return "out of range for " + t.String() }

// castNumber converts among numbers and bools. The narrow types go by way of int64 and float64.
func castNumber(from, to types.Type) (run kernel, cost int) {
	through := func(middle types.Type) (kernel, int) {
		first, firstCost := castNumber(from, middle)
		second, secondCost := castNumber(middle, to)
		return via(first, middle, second), firstCost + secondCost
	}
	type pair [2]types.Kind
	switch (pair{from.Kind, to.Kind}) {
	case pair{types.KindBool, types.KindInt64}:
		return boolToInt, 1
	case pair{types.KindInt32, types.KindInt64}:
		return widenInt, 1
	case pair{types.KindInt64, types.KindInt32}:
		return narrowInt, 2
	case pair{types.KindInt64, types.KindFloat64}:
		return intToFloat, 1
	case pair{types.KindInt64, types.KindFloat32}:
		return unary("", func(x int64) (float32, bool) { return float32(x), true }), 5
	case pair{types.KindInt64, types.KindDecimal}:
		return via(intToDecimal, types.Decimal(19, 0), rescale(types.Decimal(19, 0), to)), 5
	case pair{types.KindFloat32, types.KindFloat64}:
		return widenFloat, 1
	case pair{types.KindFloat64, types.KindFloat32}:
		return unary(outOfRange(to), func(x float64) (float32, bool) {
			return float32(x), !math.IsInf(float64(float32(x)), 0) || math.IsInf(x, 0)
		}), 5
	case pair{types.KindFloat64, types.KindInt64}:
		return floatToInt, 4
	case pair{types.KindFloat64, types.KindBool}:
		return unary("", func(x float64) (bool, bool) { return x != 0, true }), 5
	case pair{types.KindFloat32, types.KindDecimal}:
		return floatToDecimal[float32](32, to), 60
	case pair{types.KindFloat64, types.KindDecimal}:
		return floatToDecimal[float64](64, to), 20
	case pair{types.KindDecimal, types.KindFloat64}:
		return decimalToFloat(int(from.Scale)), 3
	case pair{types.KindDecimal, types.KindInt64}:
		return unary(outOfRange(to), func(x types.Int128) (int64, bool) {
			whole, _ := convert.Rescale(x, int(from.Scale), 0)
			return convert.Narrow(whole)
		}), 30
	case pair{types.KindDecimal, types.KindDecimal}:
		return rescale(from, to), 4
	}
	if from.Kind == types.KindBool || from.Kind == types.KindInt32 || to.Kind == types.KindInt32 && from.Kind != types.KindFloat32 {
		return through(types.Int64)
	}
	return through(types.Float64)
}

func boolToInt(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	each(out, args[0].Data, func(x byte) int64 { return int64(x & 1) })
	return bounded(v, 0, 1)
}

func widenInt(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	simd.Widen32(out, args[0].Int32s())
	v.Bounds = args[0].Bounds
	return v
}

func narrowInt(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int32](j)
	for i, x := range args[0].Int64s()[:len(out)] {
		if out[i] = int32(x); int64(int32(x)) != x {
			j.fail(i, "out of range for int32")
		}
	}
	if within(args[0], math.MinInt32, math.MaxInt32) {
		v.Bounds = args[0].Bounds
	}
	return v
}

func intToFloat(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[float64](j)
	simd.ToFloat(out, args[0].Int64s())
	return v
}

func widenFloat(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[float64](j)
	each(out, args[0].Float32s(), func(x float32) float64 { return float64(x) })
	return v
}

// roundHalfAway is math.Round without branches. Adding the float just below a half never carries too far.
func roundHalfAway(x float64) float64 { return math.Trunc(x + math.Copysign(0.49999999999999994, x)) }

func floatToInt(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	for i, x := range args[0].Float64s()[:len(out)] {
		if out[i] = int64(x + math.Copysign(0.49999999999999994, x)); !(x >= -1<<63 && x < 1<<63) {
			j.fail(i, "out of range for int64")
		}
	}
	return v
}

func floatToDecimal[F float32 | float64](bits int, to types.Type) kernel {
	return unary(outOfRange(to), func(x F) (types.Int128, bool) {
		return convert.FloatToDecimal(float64(x), bits, int(to.Precision), int(to.Scale))
	})
}

func intToDecimal(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[types.Int128](j)
	each(out, args[0].Int64s(), func(x int64) types.Int128 { return convert.Widen(x) })
	return v
}

func decimalToFloat(scale int) kernel {
	unit := math.Pow10(scale)
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[float64](j)
		for i, x := range args[0].Decimals()[:len(out)] {
			if small, ok := convert.Narrow(x); ok && uint64(small+1<<53) <= 1<<54 && scale <= 22 {
				out[i] = float64(small) / unit
			} else if !j.isNull(i) {
				out[i] = convert.DecimalToFloat(x, scale)
			}
		}
		return v
	}
}

func rescale(from, to types.Type) kernel {
	added := int(to.Scale) - int(from.Scale)
	fits := int(from.Precision)+added <= int(to.Precision)
	switch {
	case added == 0 && fits:
		return same
	case added > 0 && fits && added <= 18:
		factor := convert.Pow10(added)
		return func(j *job, args []*vec.Vector) *vec.Vector {
			v, out := resultOf[types.Int128](j)
			each(out, args[0].Decimals(), func(x types.Int128) types.Int128 { return wrappingProduct(x, factor) })
			return v
		}
	}
	return unary(outOfRange(to), func(x types.Int128) (types.Int128, bool) {
		x, ok := convert.Rescale(x, int(from.Scale), int(to.Scale))
		return x, ok && convert.FitsDecimal(x, int(to.Precision))
	})
}
