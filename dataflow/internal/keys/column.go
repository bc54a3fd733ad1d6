package keys

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// column turns one key column into integers and back. Its fields are the value's, then one for null marks.
type column struct {
	t        types.Type
	first    int // of its fields
	interner *Interner
}

func (c column) valueFields() int {
	if c.t.Kind == types.KindDecimal {
		return 2
	}
	return 1
}

func (c column) nullField() int { return c.first + c.valueFields() }

// split fills the column's part of to. With a translator, strings that are new are not added.
func (c column) split(arena *vec.Arena, to []ints, v *vec.Vector, finder *translator) {
	if c.interner == nil || v.Form == vec.Constant && !v.IsNull(0) {
		v = v.Flatten(arena)
	}
	nulls := NullMarks(arena, v)
	to[c.nullField()] = ints{data: spill.View[byte](nulls), width: 1}
	value := ints{data: v.Data, width: vec.Width(c.t.Kind), nulls: nulls}
	switch {
	case c.interner != nil && finder != nil:
		value.data, value.width = spill.View[byte](c.interner.find(arena, v, finder)), 4
	case c.interner != nil:
		value.data, value.width = spill.View[byte](c.interner.Intern(arena, v)), 4
	case c.t.IsFloat():
		value.data, value.width = spill.View[byte](FloatRanks(arena, v)), 8
	case c.t.Kind == types.KindDecimal:
		low, high := vec.Alloc[uint64](arena, v.Len), vec.Alloc[int64](arena, v.Len)
		for i, x := range v.Decimals() {
			low[i], high[i] = x.Lo, x.Hi
		}
		value.data, value.width = spill.View[byte](low), 8
		to[c.first+1] = ints{spill.View[byte](high), 8, nulls}
	}
	to[c.first] = value
}

// NullMarks returns a mark for each row of a vector of any form, or nil if it has none.
func NullMarks(arena *vec.Arena, v *vec.Vector) []bool {
	if v.Form != vec.Constant {
		return v.Nulls
	}
	if !v.IsNull(0) {
		return nil
	}
	nulls := vec.Alloc[bool](arena, v.Len)
	fill(nulls, true)
	return nulls
}

// unpacked returns one field of the words as integers of type T.
func unpacked[T integer](arena *vec.Arena, l layout, words [][]uint64, index int) []T {
	f := l.fields[index]
	values := vec.Alloc[T](arena, len(words[0]))
	unpack(values, words[f.word], f)
	return values
}

func (c column) nulls(arena *vec.Arena, l layout, words [][]uint64) []bool {
	if l.fields[c.nullField()].bits == 0 {
		return nil
	}
	return spill.View[bool](unpacked[uint8](arena, l, words, c.nullField()))
}

// join undoes split and packing.
func (c column) join(arena *vec.Arena, l layout, words [][]uint64) *vec.Vector {
	out := arena.Header(vec.Vector{Type: c.t, Len: len(words[0]), Nulls: c.nulls(arena, l, words)})
	switch width := vec.Width(c.t.Kind); {
	case c.interner != nil:
		return c.joinInterned(arena, out, spill.View[uint32](unpacked[int32](arena, l, words, c.first)))
	case c.t.Kind == types.KindFloat32:
		out.Data = spill.View[byte](rankedFloats[float32](arena, unpacked[int64](arena, l, words, c.first)))
	case c.t.Kind == types.KindFloat64:
		out.Data = spill.View[byte](rankedFloats[float64](arena, unpacked[int64](arena, l, words, c.first)))
	case width == 1:
		out.Data = unpacked[uint8](arena, l, words, c.first)
	case width == 4:
		out.Data = spill.View[byte](unpacked[int32](arena, l, words, c.first))
	case width == 8:
		out.Data = spill.View[byte](unpacked[int64](arena, l, words, c.first))
	default:
		values, high := vec.Alloc[types.Int128](arena, out.Len), unpacked[int64](arena, l, words, c.first+1)
		for i, low := range unpacked[int64](arena, l, words, c.first) {
			values[i] = types.Int128{Lo: uint64(low), Hi: high[i]}
		}
		out.Data = spill.View[byte](values)
	}
	return out
}

func (c column) joinInterned(arena *vec.Arena, out *vec.Vector, ids []uint32) *vec.Vector {
	if c.interner.Len() == 0 {
		return vec.Repeat(c.t, nil, out.Len)
	}
	for i, null := range out.Nulls {
		if null {
			ids[i] = 0
		}
	}
	if c.interner.native != nil {
		out.Form, out.Dict, out.Codes = vec.Dictionary, c.interner.native, ids
		return out
	}
	values := c.interner.Values().Take(arena, ids)
	values.Nulls = out.Nulls
	return values
}

func rankedFloats[T float32 | float64](arena *vec.Arena, ranks []int64) []T {
	values := vec.Alloc[T](arena, len(ranks))
	for i, rank := range ranks {
		values[i] = T(RankedFloat(rank))
	}
	return values
}
