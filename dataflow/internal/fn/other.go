package fn

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Other,
		&function{
			name: "hash", params: "x any...", doc: "A number, not negative, that is the same for equal values of one type in every run. Null has one too.",
			example: "hash('a', 0.0) = hash('a', -0.0)", result: "true", returns: types.Int64, run: hash, seesNulls: true,
		},
		&function{
			name: "error", params: "message string", doc: "Fails the run with the message, if some row reaches it.", example: "if(true, 1, error('never'))", result: "1",
			returns: types.Null, fallible: true, cost: unbounded,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				for i := 0; i < j.rows && j.failure == nil; i++ {
					j.fail(i, string(textAt(args[0], i)))
				}
				return j.arena.New(j.t, j.rows)
			},
		},
		&function{
			name: "typeof", params: "x any", doc: "The name of x's type.", example: "typeof(1)", result: "int64",
			resolve: func(call *plan.Call) (plan.Expr, error) { return textLiteral(call.Args[0].Type().String()), nil },
		},
	)
}

func mix(state, word uint64) uint64 { return scramble(state*goldenRatio + word + 1) }

func hash(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	for i := range out {
		var state uint64
		for _, arg := range args {
			state = mix(state, hashRow(arg, i))
		}
		out[i] = int64(state >> 1)
	}
	return bounded(v, 0, math.MaxInt64)
}

func hashRow(v *vec.Vector, row int) (state uint64) {
	if v.IsNull(row) {
		return goldenRatio
	}
	switch v.Type.Kind {
	case types.KindNull, types.KindBool:
		return uint64(v.Data[row])
	case types.KindInt32, types.KindDate:
		return uint64(v.Int32s()[row])
	case types.KindFloat32:
		return hashFloat(float64(v.Float32s()[row]))
	case types.KindFloat64:
		return hashFloat(v.Float64s()[row])
	case types.KindDecimal:
		return hashWide(v.Decimals()[row])
	case types.KindInterval:
		return hashWide(lengthOf(v.Intervals()[row]))
	case types.KindString, types.KindBinary:
		return xxh3.Hash(textAt(v, row))
	case types.KindList:
		for s, at := v.Spans()[row], 0; at < s.Len(); at++ {
			state = mix(state, hashRow(v.Children[0], s.Start()+at))
		}
		return state
	case types.KindStruct:
		for _, child := range v.Children {
			state = mix(state, hashRow(child, row))
		}
		return state
	}
	return uint64(v.Int64s()[row])
}

func hashWide(x types.Int128) uint64 {
	if small, ok := convert.Narrow(x); ok {
		return uint64(small)
	}
	return mix(uint64(x.Hi), x.Lo)
}

func hashFloat(x float64) uint64 {
	switch {
	case x == 0:
		return 0
	case math.IsNaN(x):
		return 1
	}
	return math.Float64bits(x)
}
