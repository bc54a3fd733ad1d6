package fn

import (
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Operators,
		&function{
			name: "and", params: "a bool...", syntax: "a AND b", doc: "False if either side is false, even beside a null.",
			example: "false and null", result: "false", resolve: resolveConnective,
		},
		&function{
			name: "or", params: "a bool...", syntax: "a OR b", doc: "True if either side is true, even beside a null.",
			example: "true or null", result: "true", resolve: resolveConnective,
		},
		&function{
			name: "not", params: "a bool", syntax: "NOT a", doc: "The opposite. Null stays null.", example: "not 1 > 2", result: "true",
			returns: types.Bool, run: testing(func(out []bool, v *vec.Vector) { simd.Not(out, v.Bools()) }), cost: 1,
		},
	)
	register(Conditional,
		&function{
			name: "if", params: "condition bool, a any, b any", doc: "a if the condition is true, and otherwise b.",
			example: "if(1 > 2, 'yes', 'no')", result: "no",
			resolve: func(call *plan.Call) (plan.Expr, error) {
				return Case([]plan.Branch{{When: call.Args[0], Then: call.Args[1]}}, call.Args[2])
			},
		},
		&function{
			name: "coalesce", aliases: "ifnull", params: "x any...", doc: "The first argument that is not null. Later ones are not computed.",
			example: "coalesce(null, 2, 3)", result: "2", resolve: resolveUnified,
		},
		&function{
			name: "nullif", params: "a any, b any", doc: "Null if a equals b, and otherwise a.", example: "nullif(0, 0)", result: "NULL",
			resolve: resolveNullIf, bind: bindNullIf, seesNulls: true, cost: 1,
		},
		&function{
			name: "greatest", params: "x any...", doc: "The highest argument, skipping nulls.", example: "greatest(1, null, 3)", result: "3",
			resolve: resolveUnified, run: extreme(true), seesNulls: true, cost: 3,
		},
		&function{
			name: "least", params: "x any...", doc: "The lowest argument, skipping nulls.", example: "least('b', 'a')", result: "a",
			resolve: resolveUnified, run: extreme(false), seesNulls: true, cost: 3,
		},
		&function{
			name: "choose", params: "i int, x any...", doc: "The argument at position i, counting from 0; null if there is none.",
			example: "choose(1, 'a', 'b')", result: "b", resolve: resolveChoose, bind: bindChoose, seesNulls: true, cost: 3,
		},
	)
}

func resolveConnective(call *plan.Call) (plan.Expr, error) {
	if len(call.Args) == 1 {
		return call.Args[0], nil
	}
	var args []plan.Expr
	for _, arg := range call.Args {
		if inner, ok := arg.(*plan.Call); ok && inner.Name == call.Name {
			args = append(args, inner.Args...)
		} else {
			args = append(args, arg)
		}
	}
	return typed(call, types.Bool, args...)
}

// resolveUnified types a call that gives one of its arguments.
func resolveUnified(call *plan.Call) (plan.Expr, error) {
	args, err := Unify(call.Args...)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 1:
		return args[0], nil
	}
	return typed(call, plainType(args[0]), args...)
}

func resolveNullIf(call *plan.Call) (plan.Expr, error) {
	args, err := unifyCompared(call.Args)
	if err != nil {
		return nil, err
	}
	if a := call.Args[0]; !a.Type().Equal(args[0].Type()) && !isLiteral(a) {
		equal := &plan.Call{Name: "=", Args: args, T: types.Bool}
		return Case([]plan.Branch{{When: equal, Then: nullOf(a.Type())}}, a)
	}
	return typed(call, args[0].Type(), args...)
}

func bindNullIf(b *binding) kernel {
	b.AnyForm = true
	b.Operands = []plan.Expr{b.call.Args[0], &plan.Call{Name: "=", Args: b.call.Args, T: types.Bool}}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v := args[0]
		if v.Form == vec.Constant {
			v = v.Flatten(j.arena)
		}
		j.addNulls(v.Nulls)
		j.addAnyNulls(Truth(j.arena, args[1]))
		return j.share(v)
	}
}

// Truth returns the mask of the rows of a bool vector that are true, and not null. It may share v's memory.
func Truth(arena *vec.Arena, v *vec.Vector) []bool {
	if v.Form == vec.Constant {
		mask := vec.Alloc[bool](arena, v.Len)
		simd.Fill(mask, !v.IsNull(0) && v.Bools()[0])
		return mask
	}
	if v = v.Flatten(arena); v.Nulls == nil {
		return v.Bools()
	}
	mask := vec.Alloc[bool](arena, v.Len)
	simd.AndNot(mask, v.Bools(), v.Nulls)
	return mask
}

// extreme is the kernel of greatest, or else of least.
func extreme(greatest bool) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		best, wins := args[0], vec.Alloc[bool](j.arena, j.rows)
		for _, next := range args[1:] {
			low, high := best, next
			if !greatest {
				low, high = next, best
			}
			switch j.t.Kind {
			case types.KindInt64, types.KindTime, types.KindTimestamp:
				simd.Less64(wins, low.Int64s(), high.Int64s(), false)
			case types.KindFloat64:
				simd.LessFloat(wins, low.Float64s(), high.Float64s(), false)
			default:
				for i := range wins {
					wins[i] = compareRows(low, i, high, i) < 0
				}
			}
			if best.Nulls != nil {
				simd.Or(wins, wins, best.Nulls)
			}
			if next.Nulls != nil {
				simd.AndNot(wins, wins, next.Nulls)
			}
			best = PickOne(j.arena, j.t, wins, next, best).Flatten(j.arena)
		}
		return best
	}
}

func resolveChoose(call *plan.Call) (plan.Expr, error) {
	choices, err := Unify(call.Args[1:]...)
	if err != nil {
		return nil, err
	}
	return typed(call, plainType(choices[0]), append(call.Args[:1], choices...)...)
}

func bindChoose(b *binding) kernel {
	b.AnyForm = true
	var picker Picker
	return func(j *job, args []*vec.Vector) *vec.Vector {
		positions, choices := args[0].Flatten(j.arena), args[1:]
		j.addNulls(positions.Nulls)
		index := vec.Alloc[uint32](j.arena, j.rows)
		for i, position := range positions.Int64s()[:len(index)] {
			if index[i] = uint32(position); uint64(position) >= uint64(len(choices)) {
				index[i] = 0
				j.setNull(i)
			}
		}
		return picker.Pick(j.arena, j.t, index, choices)
	}
}
