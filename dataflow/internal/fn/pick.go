package fn

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Picker merges vectors row by row. It keeps one dictionary for as long as it picks among the same constant strings.
type Picker struct {
	constants [][]byte
	dict      *vec.Vector
	codes     []uint32 // of each constant
}

// PickOne returns a new vector with the rows of yes where the mask is true, and those of no elsewhere.
func PickOne(arena *vec.Arena, t types.Type, mask []bool, yes, no *vec.Vector) *vec.Vector {
	if vec.Width(t.Kind) != 8 || t.Kind == types.KindList || hasText(t) {
		index := vec.Alloc[uint32](arena, len(mask))
		clear(index)
		simd.AddMask(index, mask)
		return new(Picker).Pick(arena, t, index, []*vec.Vector{no, yes})
	}
	yes, no = yes.Flatten(arena), no.Flatten(arena)
	out := arena.New(t, len(mask))
	blend(out.Int64s(), mask, yes.Int64s(), no.Int64s())
	out.Bounds = unionBounds([]*vec.Vector{yes, no})
	if yes.Nulls == nil && no.Nulls == nil {
		return out
	}
	nulls := arena.NoNulls(len(mask))
	if yes.Nulls != nil {
		simd.And(nulls, yes.Nulls, mask)
	}
	if no.Nulls != nil {
		other := vec.Alloc[bool](arena, len(mask))
		simd.AndNot(other, no.Nulls, mask)
		simd.Or(nulls, nulls, other)
	}
	if simd.Count(nulls) > 0 {
		out.Nulls = nulls
	}
	return out
}

func blend(out []int64, mask []bool, yes, no []int64) {
	words := func(s []int64) []uint64 { return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(s))), len(s)) }
	simd.Blend(words(out), mask, words(yes), words(no))
}

func hasText(t types.Type) bool { return t.Kind == types.KindString || t.Kind == types.KindBinary }

func unionBounds(choices []*vec.Vector) vec.Bounds {
	var union vec.Bounds
	for _, v := range choices {
		switch b := v.Bounds; {
		case v.Form == vec.Constant && v.IsNull(0):
		case !b.Known:
			return vec.Bounds{}
		case !union.Known:
			union = b
		default:
			union.Min, union.Max = min(union.Min, b.Min), max(union.Max, b.Max)
		}
	}
	return union
}

// Pick returns a new vector whose row i is row i of choices[index[i]]. It may overwrite both slices.
func (p *Picker) Pick(arena *vec.Arena, t types.Type, index []uint32, choices []*vec.Vector) *vec.Vector {
	if t.IsNested() {
		return pickNested(arena, t, index, choices)
	}
	constant := true
	for i, v := range choices {
		if constant = constant && v.Form == vec.Constant; v.Form == vec.Dictionary {
			choices[i] = v.Flatten(arena)
		}
	}
	var nulls []bool
	if hasNulls(choices) {
		nulls = vec.Alloc[bool](arena, len(index))
		if pickValues(nulls, index, choices, func(v *vec.Vector) []bool { return v.Nulls }); simd.Count(nulls) == 0 {
			nulls = nil
		}
	}
	if constant && t.Kind == types.KindString {
		p.learn(choices)
		each(index, index, func(k uint32) uint32 { return p.codes[k] })
		return arena.Header(vec.Vector{Type: t, Form: vec.Dictionary, Len: len(index), Nulls: nulls, Codes: index, Dict: p.dict})
	}
	out := arena.New(t, len(index))
	out.Nulls, out.Bounds = nulls, unionBounds(choices)
	switch vec.Width(t.Kind) {
	case 1:
		pickValues(out.Bools(), index, choices, vec.Values[bool])
	case 4:
		pickValues(out.Int32s(), index, choices, vec.Values[int32])
	case 8:
		pickValues(out.Int64s(), index, choices, vec.Values[int64])
	default:
		pickValues(out.Decimals(), index, choices, vec.Values[types.Int128])
	}
	if hasText(t) {
		gatherText(arena, out, index, choices)
	}
	return out
}

// pickValues reads a Constant at row 0 throughout, and a missing slice as zeros.
func pickValues[T any](out []T, index []uint32, choices []*vec.Vector, valuesOf func(*vec.Vector) []T) {
	type source struct {
		values []T
		mask   int
	}
	var few [8]source
	var zero [1]T
	sources := few[:0]
	for _, v := range choices {
		switch values := valuesOf(v); {
		case len(values) == 0:
			sources = append(sources, source{values: zero[:]})
		case v.Form == vec.Constant:
			sources = append(sources, source{values: values})
		default:
			sources = append(sources, source{values: values, mask: -1})
		}
	}
	for i, k := range index[:len(out)] {
		s := &sources[k]
		out[i] = s.values[i&s.mask]
	}
}

// gatherText copies the strings that out's spans point to in the chosen vectors.
func gatherText(arena *vec.Arena, out *vec.Vector, index []uint32, choices []*vec.Vector) {
	spans, total := out.Spans(), 32
	for _, s := range spans {
		total += s.Len()
	}
	text := vec.Alloc[byte](arena, total)[:0]
	for i, s := range spans {
		spans[i] = vec.NewSpan(len(text), s.Len())
		text = appendSpan(text, choices[index[i]].Bytes, s)
	}
	out.Bytes = text
}

// learn makes the dictionary of some constant strings, unless it is the one at hand.
func (p *Picker) learn(choices []*vec.Vector) {
	if slices.EqualFunc(p.constants, choices, func(known []byte, v *vec.Vector) bool { return bytes.Equal(known, textAt(v, 0)) }) {
		return
	}
	*p = Picker{}
	entries, seen := vec.NewBuilder(types.String), map[string]uint32{}
	for _, v := range choices {
		text := bytes.Clone(textAt(v, 0))
		if _, ok := seen[string(text)]; !ok {
			seen[string(text)] = uint32(entries.Len())
			entries.AppendBytes(text)
		}
		p.constants, p.codes = append(p.constants, text), append(p.codes, seen[string(text)])
	}
	p.dict = entries.Finish()
	p.dict.Distinct = true
}

func pickNested(arena *vec.Arena, t types.Type, index []uint32, choices []*vec.Vector) *vec.Vector {
	rows := make([][]uint32, len(choices))
	for i, k := range index {
		rows[k] = append(rows[k], uint32(i))
	}
	all := vec.NewBuilder(t)
	for k, v := range choices {
		for n, row := range rows[k] {
			index[row] = uint32(all.Len() + n)
		}
		all.AppendVector(v.Take(arena, rows[k]))
	}
	return all.Finish().Take(arena, index)
}
