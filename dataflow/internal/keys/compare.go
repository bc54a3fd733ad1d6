package keys

import (
	"bytes"
	"cmp"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Order is the direction of one sort key. The zero value is ascending with nulls last.
type Order struct{ Descending, NullsFirst bool }

// CompareValues compares row i of a with row j of b, which have one type and any form. Neither row is null.
func CompareValues(a *vec.Vector, i int, b *vec.Vector, j int) int {
	if isCompound(a.Type) {
		return bytes.Compare(AppendNormal(nil, a, i), AppendNormal(nil, b, j))
	}
	a, i = a.Locate(i)
	b, j = b.Locate(j)
	switch a.Type.Kind {
	case types.KindString, types.KindBinary:
		return bytes.Compare(a.At(a.Spans()[i]), b.At(b.Spans()[j]))
	case types.KindDecimal:
		return convert.Compare128(a.Decimals()[i], b.Decimals()[j])
	}
	return cmp.Compare(scalarRank(a, i), scalarRank(b, j))
}

// Compare is CompareValues in the order's direction, for rows that may be null.
func (o Order) Compare(a *vec.Vector, i int, b *vec.Vector, j int) int {
	switch nullA, nullB := a.IsNull(i), b.IsNull(j); {
	case nullA && nullB:
		return 0
	case nullA || nullB:
		if nullA == o.NullsFirst {
			return -1
		}
		return 1
	case o.Descending:
		return CompareValues(b, j, a, i)
	}
	return CompareValues(a, i, b, j)
}

// CompareRows compares row i of the keys a with row j of the keys b.
func CompareRows(orders []Order, a []*vec.Vector, i int, b []*vec.Vector, j int) int {
	for k, order := range orders {
		if c := order.Compare(a[k], i, b[k], j); c != 0 {
			return c
		}
	}
	return 0
}

// Rankable reports whether Ranks tells all values of t apart.
func Rankable(t types.Type) bool {
	return !isCompound(t) && !spill.IsText(t) && t.Kind != types.KindDecimal
}

// Ranks returns for each row of a Flat vector an integer that never falls where the value rises.
// What it is for a null is arbitrary. It may share the vector's memory.
func Ranks(arena *vec.Arena, v *vec.Vector) []int64 {
	switch {
	case isCompound(v.Type):
		return Ranks(arena, normalized(arena, v))
	case v.Type.IsFloat():
		return FloatRanks(arena, v)
	case Rankable(v.Type) && vec.Width(v.Type.Kind) == 8:
		return v.Int64s()
	}
	ranks := vec.Alloc[int64](arena, v.Len)
	switch vec.Width(v.Type.Kind) {
	case 1:
		widen(spill.View[uint64](ranks), v.Data)
	case 4:
		widen(spill.View[uint64](ranks), v.Int32s())
	case 8:
		for i, span := range v.Spans() {
			ranks[i] = int64(leadingBytes(v.Bytes, span.Start(), span.Len()) ^ signBit)
		}
	default:
		for i, x := range v.Decimals() {
			if ranks[i] = int64(x.Lo); x.Hi != ranks[i]>>63 {
				ranks[i] = x.Hi>>63 ^ (1<<63 - 1)
			}
		}
	}
	return ranks
}

// Unrank undoes Ranks for a Rankable type. It may share or overwrite the ranks.
func Unrank(arena *vec.Arena, t types.Type, ranks []int64) *vec.Vector {
	out := arena.Header(vec.Vector{Type: t, Len: len(ranks), Data: spill.View[byte](ranks)})
	switch {
	case t.Kind == types.KindFloat32:
		out.Data = spill.View[byte](rankedFloats[float32](arena, ranks))
	case t.Kind == types.KindFloat64:
		out.Data = spill.View[byte](rankedFloats[float64](arena, ranks))
	case vec.Width(t.Kind) == 4:
		out.Data = vec.Alloc[byte](arena, 4*len(ranks))
		unpack(out.Int32s(), spill.View[uint64](ranks), field{bits: 64})
	case vec.Width(t.Kind) == 1:
		out.Data = vec.Alloc[byte](arena, len(ranks))
		unpack(out.Data, spill.View[uint64](ranks), field{bits: 1})
	}
	return out
}

// Steps compares each row with the one before it: positive if it comes later, 0 if it ties. The first row gets 0.
func Steps(arena *vec.Arena, columns []*vec.Vector, orders []Order) []int8 {
	steps := vec.Alloc[int8](arena, columns[0].Len)
	clear(steps)
	for k, v := range columns {
		switch order := orders[k]; {
		case v.Form == vec.Constant:
		case Rankable(v.Type) && v.Nulls == nil:
			ranks, sign := Ranks(arena, v.Flatten(arena))[:len(steps)], 1
			if order.Descending {
				sign = -1
			}
			rankSteps(steps, ranks, int8(sign))
		default:
			coded := v.Form == vec.Dictionary && v.Nulls == nil
			for row := 1; row < len(steps); row++ {
				if steps[row] == 0 && (!coded || v.Codes[row] != v.Codes[row-1]) {
					steps[row] = int8(order.Compare(v, row, v, row-1))
				}
			}
		}
	}
	return steps
}

func rankSteps(steps []int8, ranks []int64, sign int8) {
	before := ranks[0]
	for row, rank := range ranks[:len(steps)] {
		step := int8(simd.Bit(rank > before)-simd.Bit(rank < before)) * sign
		steps[row] |= step & -int8(simd.Bit(steps[row] == 0))
		before = rank
	}
}
