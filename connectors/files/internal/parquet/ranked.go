package parquet

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// widestRange keeps a table with a place for each integer of a range within the cache.
const widestRange = 1 << 16

// narrowRange returns a range that holds all the values, if they are integers that are known to lie close together.
func narrowRange(runs []run) (low int64, size int, ok bool) {
	switch runs[0].values.Type.Kind {
	case types.KindInt32, types.KindDate, types.KindInt64, types.KindTime, types.KindTimestamp:
	default:
		return 0, 0, false
	}
	low, high, rows := runs[0].values.Bounds.Min, runs[0].values.Bounds.Max, 0
	for _, r := range runs {
		bounds := r.values.Bounds
		if !bounds.Known {
			return 0, 0, false
		}
		low, high, rows = min(low, bounds.Min), max(high, bounds.Max), rows+r.values.Len
	}
	return low, int(high-low) + 1, uint64(high-low) < uint64(min(widestRange, rows))
}

// codeByRank gives each value its rank as its code, with no hashing. The sorted dictionary also compresses well.
func codeByRank[T int32 | int64](e *encoder, runs []run, low int64, size int) []uint32 {
	d, codes := &e.dictionary, e.codes[:0]
	d.ranks = append(d.ranks[:0], make([]uint16, size)...)
	ranks := d.ranks
	for _, r := range runs {
		values := vec.Values[T](e.withoutNulls(r.values))
		codes = slices.Grow(codes, len(values))[:len(codes)+len(values)]
		out := codes[len(codes)-len(values):][:len(values)]
		for i, value := range values {
			place := int64(value) - low
			out[i], ranks[place] = uint32(place), 1
		}
	}
	keys, n := slices.Grow(d.keys, size)[:size], 0
	for place, seen := range ranks {
		keys[n], ranks[place] = uint64(low+int64(place)), uint16(n)
		n += int(seen)
	}
	width := vec.Width(runs[0].values.Type.Kind)
	d.keys, d.page = keys[:n], slices.Grow(d.page, n*width)[:n*width]
	entries := vec.Values[T](&vec.Vector{Data: d.page})
	for i, key := range d.keys {
		entries[i] = T(key)
	}
	if n < size {
		for i, place := range codes {
			codes[i] = uint32(ranks[place])
		}
	}
	return codes
}
