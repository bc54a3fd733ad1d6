package eval

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// An integer or a date is looked up if its range is at most maxLookupRange and the node costs at least minLookupCost.
const (
	maxLookupRange = 1 << 17
	minLookupCost  = 6
)

// lookup holds a node's result for every value that its source can have: the entries of a dictionary, or a small range
// of integers. It is filled once the rows that it would have served are as many as its entries.
type lookup struct {
	dict      *vec.Vector
	low, high int64 // the range, where there is no dictionary
	entries   int
	seen      int
	// failed says that some entry has no result. No row need hold that entry, so the rows are computed one by one.
	failed bool

	// results has a row for each entry, and a last one for null.
	results *vec.Vector
	// keepsNulls says that the result is null exactly where the source is.
	keepsNulls bool
	// Strings are given as a dictionary. codes has the code for each row of results, unless it is the row itself.
	texts *vec.Vector
	codes []uint32
	// The bools that are true are often those from one entry to another, or all but those.
	isRun, outside bool
	first, last    int32
}

func (l *lookup) ready() bool { return l.results != nil }

// lookUp returns a node's value by way of its lookup, or nil if that does not pay.
func (f *frame) lookUp(n *node) (*vec.Vector, *failure) {
	if n.source == nil || n.source == n || f.filling || n.op == opKernel && n.kernel.AnyForm && n.cost == 1 {
		return nil, nil
	}
	if f.recall(n.source) == nil && slices.ContainsFunc(n.args, func(arg *node) bool { return arg.op != opLiteral && f.recall(arg) != nil }) {
		return nil, nil // an argument is at hand, and the source is not
	}
	source, failed := f.value(n.source)
	l := &n.lookup
	if failed != nil || !l.covers(source, n.cost-n.source.cost) || l.failed {
		return nil, failed
	}
	if l.seen += f.rows; !l.ready() && l.seen >= l.entries {
		l.fill(f.program, n, source.Type)
	}
	if !l.ready() {
		return nil, nil
	}
	return l.apply(f.arena, source), nil
}

// covers reports whether the source suits a lookup, and starts a new one if this is not for its values.
func (l *lookup) covers(source *vec.Vector, cost int) bool {
	b := source.Bounds
	switch {
	case source.Form == vec.Dictionary:
		if l.dict != source.Dict {
			*l = lookup{dict: source.Dict, entries: source.Dict.Len}
		}
		return true
	case source.Form == vec.Constant || !b.Known || cost < minLookupCost || uint64(b.Max-b.Min) >= maxLookupRange:
		l.results, l.entries, l.dict = nil, 0, nil
		return false
	case l.dict == nil && l.entries > 0:
		if b.Min >= l.low && b.Max <= l.high {
			return true
		}
		if low, high := min(l.low, b.Min), max(l.high, b.Max); uint64(high-low) < maxLookupRange {
			b.Min, b.Max = low, high
		}
	}
	seen := 0
	if !l.ready() && !l.failed {
		seen = l.seen
	}
	*l = lookup{low: b.Min, high: b.Max, entries: int(b.Max-b.Min) + 1, seen: seen}
	return true
}

// domain returns every value that the source can have, and then null.
func (l *lookup) domain(arena *vec.Arena, t types.Type) *vec.Vector {
	rows := vec.Alloc[uint32](arena, l.entries+1)
	for i := range rows {
		rows[i] = uint32(i % l.entries)
	}
	var v *vec.Vector
	if l.dict != nil {
		v = l.dict.Take(arena, rows)
	} else {
		v = arena.New(t, len(rows))
		for i, row := range rows {
			if vec.Width(t.Kind) == 4 {
				v.Int32s()[i] = int32(l.low + int64(row))
			} else {
				v.Int64s()[i] = l.low + int64(row)
			}
		}
	}
	v.Type, v.Nulls = t, arena.NoNulls(len(rows))
	v.Nulls[l.entries] = true
	return v
}

func (l *lookup) fill(p *Program, n *node, t types.Type) {
	var arena vec.Arena
	f := p.newFrame(&arena, l.entries+1)
	defer f.release()
	f.filling = true
	f.remember(n.source, l.domain(&arena, t))
	v, failed := f.value(n)
	if l.failed = failed != nil; l.failed {
		return
	}
	l.results = arena.Header(*v.Flatten(&arena)).Keep()
	l.results.Distinct = false
	l.keepsNulls = l.results.IsNull(l.entries) && simd.Count(l.results.Nulls) == 1
	switch l.results.Type.Kind {
	case types.KindString:
		l.encodeTexts()
	case types.KindBool:
		l.findRun()
	case types.KindInt32, types.KindDate:
		l.results.Bounds = boundsOf(l.results.Int32s(), l.results)
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		l.results.Bounds = boundsOf(l.results.Int64s(), l.results)
	}
}

func boundsOf[T int32 | int64](values []T, v *vec.Vector) vec.Bounds {
	b := vec.Bounds{Min: math.MaxInt64, Max: math.MinInt64}
	for i, x := range values {
		if !v.IsNull(i) {
			b = vec.Bounds{Known: true, Min: min(b.Min, int64(x)), Max: max(b.Max, int64(x))}
		}
	}
	return b
}

// encodeTexts makes a dictionary in which no string repeats.
func (l *lookup) encodeTexts() {
	texts, seen := vec.NewBuilder(types.String), make(map[string]uint32)
	l.codes = make([]uint32, l.results.Len)
	for i, span := range l.results.Spans() {
		if l.results.IsNull(i) {
			continue
		}
		code, ok := seen[l.results.Text(span)]
		if !ok {
			code = uint32(texts.Len())
			seen[l.results.Text(span)] = code
			texts.AppendBytes(l.results.At(span))
		}
		l.codes[i] = code
	}
	if l.keepsNulls && texts.Len() == l.entries {
		l.codes = nil
	}
	if texts.Len() == 0 {
		texts.AppendString("")
	}
	l.texts = texts.Finish()
	l.texts.Distinct = true
}

func (l *lookup) findRun() {
	if !l.keepsNulls {
		return
	}
	values := l.results.Bools()[:l.entries]
	l.outside = values[0]
	first := slices.Index(values, !l.outside)
	if first < 0 {
		l.isRun, l.first, l.last = true, -1, -1
		return
	}
	end := first + 1
	for end < len(values) && values[end] != l.outside {
		end++
	}
	l.isRun, l.first, l.last = !slices.Contains(values[end:], !l.outside), int32(first), int32(end-1)
}

func (l *lookup) apply(arena *vec.Arena, source *vec.Vector) *vec.Vector {
	rows, results := l.rowsFor(arena, source), l.results
	if l.keepsNulls {
		results = arena.Header(*results)
		results.Nulls = nil
	}
	var out *vec.Vector
	switch {
	case l.isRun:
		out = arena.New(types.Bool, len(rows))
		simd.Within32(out.Bools(), vec.Of(types.Int32, rows).Int32s(), l.first, l.last, l.outside)
	case l.texts != nil:
		out = arena.Header(vec.Vector{Type: results.Type, Form: vec.Dictionary, Len: len(rows), Codes: rows, Dict: l.texts})
		if l.codes != nil {
			out.Codes = gather(arena, l.codes, rows)
		}
		if results.Nulls != nil {
			out.Nulls = gather(arena, results.Nulls, rows)
		}
	default:
		out = results.Take(arena, rows)
	}
	if l.keepsNulls {
		out.Nulls = source.Nulls
	}
	return out
}

func gather[T any](arena *vec.Arena, values []T, rows []uint32) []T {
	out := vec.Alloc[T](arena, len(rows))[:len(rows)]
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// rowsFor returns the row of the results for each row of the source.
func (l *lookup) rowsFor(arena *vec.Arena, source *vec.Vector) []uint32 {
	marksNulls := source.Nulls != nil && !l.keepsNulls
	if l.dict != nil && !marksNulls {
		return source.Codes
	}
	rows := vec.Alloc[uint32](arena, source.Len)
	low, last := uint32(l.low), uint32(l.entries-1)
	switch {
	case l.dict != nil:
		copy(rows, source.Codes)
	case vec.Width(source.Type.Kind) == 4:
		for i, x := range source.Int32s()[:len(rows)] {
			rows[i] = min(uint32(x)-low, last) // what lies under a null may be out of bounds
		}
	default:
		for i, x := range source.Int64s()[:len(rows)] {
			rows[i] = min(uint32(x)-low, last)
		}
	}
	if marksNulls {
		for i, null := range simd.Bytes(source.Nulls)[:len(rows)] {
			rows[i] = max(rows[i], (last+1)&-uint32(null))
		}
	}
	return rows
}
