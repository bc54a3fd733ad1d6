package fn

import (
	"slices"
	"sort"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Lists up to this long are tested value by value. Integers that lie this close together get a table.
const (
	shortList  = 6
	denseRange = 1 << 16
)

func bindIn(b *binding) kernel {
	t := b.call.Args[0].Type()
	members, hasNull := vec.NewBuilder(t), false
	for _, arg := range b.call.Args[1:] {
		switch l, ok := arg.(*plan.Literal); {
		case !ok:
			return nil
		case l.Value == nil:
			hasNull = true
		default:
			members.Append(l.Value)
		}
	}
	b.keep(0)
	test := membership(members.Finish())
	if !hasNull {
		return test
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, missing := test(j, args), vec.Alloc[bool](j.arena, j.rows)
		simd.Not(missing, v.Bools())
		j.addNulls(missing)
		return v
	}
}

// membership is the kernel that tests for one of the values of a vector without nulls.
func membership(members *vec.Vector) kernel {
	if members.Len > 0 && members.Len <= shortList {
		if run := anyEqual(members); run != nil {
			return run
		}
	}
	switch members.Type.Kind {
	case types.KindInt32, types.KindDate:
		return integerSet(members.Int32s())
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		return integerSet(members.Int64s())
	case types.KindString, types.KindBinary:
		set := map[string]bool{}
		for _, span := range members.Spans() {
			set[members.Text(span)] = true
		}
		return testing(func(out []bool, v *vec.Vector) {
			each(out, v.Spans(), func(s vec.Span) bool { return set[v.Text(s)] })
		})
	}
	order := make([]int, members.Len)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return compareRows(members, a, members, b) })
	return testing(func(out []bool, v *vec.Vector) {
		for i := range out {
			_, out[i] = sort.Find(len(order), func(k int) int { return compareRows(v, i, members, order[k]) })
		}
	})
}

func anyEqual(members *vec.Vector) kernel {
	tests := make([]kernel, members.Len)
	for i := range tests {
		if tests[i], _ = compareConstant(members.Value(i), comparisons["="]); tests[i] == nil {
			return nil
		}
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v := tests[0](j, args)
		for _, test := range tests[1:] {
			simd.Or(v.Bools(), v.Bools(), test(j, args).Bools())
		}
		return v
	}
}

func integerSet[T int32 | int64](members []T) kernel {
	if len(members) > 0 && uint64(int64(slices.Max(members))-int64(slices.Min(members))) < denseRange {
		low := int64(slices.Min(members))
		table := make([]bool, int64(slices.Max(members))-low+2) // the last entry stands for all other values
		for _, member := range members {
			table[int64(member)-low] = true
		}
		return testing(func(out []bool, v *vec.Vector) {
			for i, x := range vec.Values[T](v)[:len(out)] {
				out[i] = table[min(uint64(int64(x)-low), uint64(len(table)-1))]
			}
		})
	}
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return testing(func(out []bool, v *vec.Vector) {
		for i, x := range vec.Values[T](v)[:len(out)] {
			out[i] = set[x]
		}
	})
}
