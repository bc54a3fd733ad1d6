package spill

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var arenas = sync.Pool{New: func() any { return new(vec.Arena) }}

// Hold returns the same rows in memory that lasts as long as the region. Stable columns are not copied.
func (r *Region) Hold(batch *vec.Batch) *vec.Batch {
	held := &vec.Batch{Len: batch.Len, Columns: make([]*vec.Vector, len(batch.Columns))}
	r.Charge(int(unsafe.Sizeof(*held)) + len(batch.Columns)*int(unsafe.Sizeof(vec.Vector{})))
	for i, v := range batch.Columns {
		switch twin := slices.Index(batch.Columns[:min(i, 16)], v); {
		case twin >= 0:
			held.Columns[i] = held.Columns[twin]
		case v.Stable || v.Form == vec.Constant:
			held.Columns[i] = v.Keep()
			r.Charge(Footprint(v))
		default:
			held.Columns[i] = r.Concat(v.Type, batch.Columns[i:i+1])
		}
		if v.Form == vec.Dictionary {
			r.chargeDict(v)
		}
	}
	return held
}

// chargeDict counts a dictionary once. One that is far larger than its vector belongs to somebody else.
func (r *Region) chargeDict(v *vec.Vector) {
	if r == nil {
		return
	}
	if _, charged := r.dicts[v.Dict]; !charged {
		r.Charge(min(v.Dict.Size(), 256*v.Len))
		if r.dicts == nil {
			r.dicts = map[*vec.Vector]struct{}{}
		}
		r.dicts[v.Dict] = struct{}{}
	}
}

// Footprint returns the bytes of v's own rows, without those of a larger vector that it is a slice of.
func Footprint(v *vec.Vector) int {
	size := len(v.Data) + len(v.Nulls) + 4*len(v.Codes)
	switch {
	case v.Form == vec.Dictionary:
	case IsText(v.Type):
		size += spanTotal(v.Spans())
	case v.Type.Kind == types.KindList:
		size += v.Children[0].Size() * spanTotal(v.Spans()) / max(v.Children[0].Len, 1)
	default:
		for _, child := range v.Children {
			size += Footprint(child)
		}
	}
	return size
}

// BatchFootprint adds up the Footprint of a batch's columns.
func BatchFootprint(batch *vec.Batch) int {
	size := 0
	for _, v := range batch.Columns {
		size += Footprint(v)
	}
	return size
}

func spanTotal(spans []vec.Span) int {
	total := 0
	for _, span := range spans {
		total += span.Len()
	}
	return total
}

// IsText reports whether values of t are spans of a vector's Bytes.
func IsText(t types.Type) bool { return t.Kind == types.KindString || t.Kind == types.KindBinary }

// Concat returns the parts as one Flat vector, or as a Dictionary if they share one.
// Stable parts that lie next to each other in memory are not copied.
func (r *Region) Concat(t types.Type, parts []*vec.Vector) *vec.Vector {
	if whole := rejoined(parts); whole != nil {
		return whole
	}
	return r.Scatter(t, parts, nil)
}

// Scatter is Concat that copies, and that puts the ith row at places[i] unless places is nil.
func (r *Region) Scatter(t types.Type, parts []*vec.Vector, places []uint32) *vec.Vector {
	if t.IsNested() {
		return r.scatterNested(t, parts, places)
	}
	out := &vec.Vector{Type: t, Stable: r == nil, Dict: sharedDict(parts), Bounds: unionOfBounds(parts)}
	nullable := false
	for _, part := range parts {
		out.Len += part.Len
		nullable = nullable || Any(part.Nulls)
	}
	if nullable {
		out.Nulls = Zeroed[bool](r, out.Len)
	}
	if out.Dict != nil {
		out.Form, out.Codes = vec.Dictionary, Alloc[uint32](r, out.Len)
	} else {
		out.Data = Alloc[byte](r, out.Len*vec.Width(t.Kind))
	}
	arena := arenas.Get().(*vec.Arena)
	defer arenas.Put(arena)
	text := r.newTextCopier(out, parts)
	at := 0
	for _, whole := range parts {
		for from := 0; from < whole.Len; from += vec.BatchRows {
			arena.Reset()
			part := whole.Slice(arena, from, min(whole.Len, from+vec.BatchRows))
			place(out, part, text, arena, at, places)
			at += part.Len
		}
	}
	return out
}

// place copies a part to its rows of out.
func place(out, part *vec.Vector, text *textCopier, arena *vec.Arena, at int, places []uint32) {
	if out.Dict == nil || part.Form == vec.Constant {
		part = part.Flatten(arena)
	}
	if out.Nulls != nil && Any(part.Nulls) {
		put(out.Nulls, part.Nulls, at, places)
	}
	switch width := vec.Width(out.Type.Kind); {
	case out.Dict != nil && part.Form == vec.Dictionary:
		put(out.Codes, part.Codes, at, places)
	case out.Dict != nil:
		zeros := vec.Alloc[uint32](arena, part.Len)
		clear(zeros)
		put(out.Codes, zeros, at, places)
	case text != nil:
		put(out.Spans(), text.adopt(arena, part), at, places)
	case width == 1:
		put(out.Data, part.Data, at, places)
	case width == 4:
		put(vec.Values[uint32](out), vec.Values[uint32](part), at, places)
	case width == 8:
		put(vec.Values[uint64](out), vec.Values[uint64](part), at, places)
	default:
		put(vec.Values[[2]uint64](out), vec.Values[[2]uint64](part), at, places)
	}
}

// Place puts the rows of a Flat part into out, which has the same fixed-width type, and Nulls if the part may.
func Place(out, part *vec.Vector, places []uint32) { place(out, part, nil, nil, 0, places) }

func put[T any](to, from []T, at int, places []uint32) {
	if places == nil {
		copy(to[at:], from)
		return
	}
	for i, place := range places[at : at+len(from)] {
		to[place] = from[i]
	}
}

func (r *Region) scatterNested(t types.Type, parts []*vec.Vector, places []uint32) *vec.Vector {
	builder := vec.NewBuilder(t)
	for _, part := range parts {
		builder.AppendVector(part)
	}
	r.Charge(builder.Size())
	out := builder.Finish()
	if places == nil {
		return out
	}
	rows := make([]uint32, out.Len)
	for row, place := range places[:out.Len] {
		rows[place] = uint32(row)
	}
	return out.Take(nil, rows)
}

// sharedDict returns the dictionary that all parts have, apart from those that are a null constant, or nil.
func sharedDict(parts []*vec.Vector) *vec.Vector {
	var dict *vec.Vector
	for _, part := range parts {
		switch {
		case part.Form == vec.Constant && part.IsNull(0):
		case part.Form != vec.Dictionary, dict != nil && part.Dict != dict:
			return nil
		default:
			dict = part.Dict
		}
	}
	return dict
}

func unionOfBounds(parts []*vec.Vector) vec.Bounds {
	var all vec.Bounds
	for i, part := range parts {
		if !part.Bounds.Known {
			return vec.Bounds{}
		}
		if i == 0 {
			all = part.Bounds
		}
		all.Min, all.Max = min(all.Min, part.Bounds.Min), max(all.Max, part.Bounds.Max)
	}
	return all
}

// rejoined returns the vector that Stable parts were sliced from, or nil.
func rejoined(parts []*vec.Vector) *vec.Vector {
	if len(parts) == 0 || !parts[0].Stable || parts[0].Form == vec.Constant {
		return nil
	}
	whole := *parts[0]
	for _, part := range parts[1:] {
		alike := part.Stable && part.Form == whole.Form && part.Dict == whole.Dict && sameMemory(part.Bytes, whole.Bytes)
		if !alike || whole.Type.IsNested() ||
			!rejoin(&whole.Data, part.Data) || !rejoin(&whole.Codes, part.Codes) || !rejoin(&whole.Nulls, part.Nulls) {
			return nil
		}
		whole.Len += part.Len
		whole.Distinct = false
	}
	whole.Bounds = unionOfBounds(parts)
	return &whole
}

// rejoin extends whole over next, if that is what follows it in memory.
func rejoin[T any](whole *[]T, next []T) bool {
	had := len(*whole)
	if had == 0 || len(next) == 0 {
		return had == len(next)
	}
	if cap(*whole) < had+len(next) || &(*whole)[:had+1][had] != &next[0] {
		return false
	}
	*whole = (*whole)[:had+len(next)]
	return true
}

func sameMemory(a, b []byte) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

// textCopier packs the strings of several vectors into one buffer.
type textCopier struct {
	bytes []byte
	used  int
}

// shortText is the length up to which a value moves as one fixed-size block, which is far cheaper than a call.
const shortText = 16

// newTextCopier gives out its Bytes, and returns nil if there is no text to copy.
func (r *Region) newTextCopier(out *vec.Vector, parts []*vec.Vector) *textCopier {
	if out.Dict != nil || !IsText(out.Type) {
		return nil
	}
	elsewhere := func(part *vec.Vector) bool { return !part.Lasting() || !sameMemory(part.Bytes, parts[0].Bytes) }
	if len(parts) > 0 && !slices.ContainsFunc(parts, elsewhere) {
		out.ShareBytes(parts[0])
		return nil
	}
	total := shortText
	for _, part := range parts {
		total += TextSize(part)
	}
	out.Bytes = Alloc[byte](r, total)
	return &textCopier{bytes: out.Bytes}
}

// TextSize returns the bytes that the strings of v, of any form, take when each row has its own.
func TextSize(v *vec.Vector) int {
	switch v.Form {
	case vec.Constant:
		return v.Len * v.Spans()[0].Len()
	case vec.Dictionary:
		total, spans := 0, v.Dict.Spans()
		for _, code := range v.Codes {
			total += spans[code].Len()
		}
		return total
	}
	return spanTotal(v.Spans())
}

// adopt copies a Flat vector's strings, and returns the spans of the copies.
func (c *textCopier) adopt(arena *vec.Arena, v *vec.Vector) []vec.Span {
	spans := vec.Alloc[vec.Span](arena, v.Len)
	from, to, at := v.Bytes, c.bytes, c.used
	for i, span := range v.Spans()[:len(spans)] {
		start, length := span.Start(), span.Len()
		if length <= shortText && start+shortText <= len(from) {
			*(*[shortText]byte)(to[at:]) = [shortText]byte(from[start:])
		} else {
			copy(to[at:], from[start:start+length])
		}
		spans[i] = vec.NewSpan(at, length)
		at += length
	}
	c.used = at
	return spans
}

// Any reports whether a mark is set. Unlike slices.Contains it uses vector instructions.
func Any(marks []bool) bool { return bytes.IndexByte(View[byte](marks), 1) >= 0 }
