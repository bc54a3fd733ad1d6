package keys

import (
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// ints is one integer for each row of a batch: a key's value, half of it, or its null marks.
// Null marks have no data where no row is null.
type ints struct {
	data  []byte
	width int
	// nulls are the rows whose integer means nothing.
	nulls []bool
}

// field is where one of a key's integers lies in the packed words, as its distance from base.
type field struct {
	base        int64
	bits        int
	word, shift int
	opens       bool // it is the first field in its word
}

func (f field) mask() uint64 { return 1<<f.bits - 1 }

// layout packs the integers of a key into as few words as the ranges seen so far allow.
type layout struct {
	fields []field
	words  int
	bits   int
}

// widened returns a layout that also holds the given ranges. Unless first, it holds all that l does.
// A field that has to grow at least doubles, so that happens only a few times.
func (l layout) widened(ranges []vec.Bounds, first bool) layout {
	out := layout{fields: make([]field, len(l.fields))}
	var used []int
	for i, f := range l.fields {
		if r := ranges[i]; r.Known && first {
			f = fieldFor(r.Min, r.Max, 0, 0)
		} else if top := f.base + int64(f.mask()); r.Known && (r.Min < f.base || r.Max > top) {
			lean := 0
			if r.Min >= f.base {
				lean = 1
			} else if r.Max <= top {
				lean = -1
			}
			f = fieldFor(min(r.Min, f.base), max(r.Max, top), f.bits+1, lean)
		}
		for f.word = 0; f.word < len(used) && used[f.word]+f.bits > 64; f.word++ {
		}
		if f.opens = f.word == len(used); f.opens {
			used = append(used, 0)
		}
		f.shift = used[f.word] & 63
		used[f.word] += f.bits
		out.fields[i], out.bits = f, out.bits+f.bits
	}
	out.words = len(used)
	return out
}

// fieldFor covers low to high. What room is spare lies above if lean is positive, below if negative, else around.
func fieldFor(low, high int64, leastBits, lean int) field {
	span := uint64(high) - uint64(low)
	f := field{bits: min(64, max(bits.Len64(span), leastBits))}
	if low >= 0 && uint64(high) <= f.mask() && f.bits < 64 {
		return f
	}
	below := (f.mask() - span) / 2 * uint64(1-lean)
	start := uint64(low) ^ signBit
	f.base = int64(min(start-min(start, below), math.MaxUint64-f.mask()) ^ signBit)
	return f
}

// pack fills a column for each word of the layout, and reports whether every integer was in range.
func (l layout) pack(words [][]uint64, from []ints) bool {
	inRange := true
	for i, f := range l.fields {
		var seen uint64
		switch source, to := from[i], words[f.word]; {
		case source.data == nil:
			if f.opens {
				clear(to)
			}
		case source.width == 1:
			seen = packField(to, source.data, source.nulls, f)
		case source.width == 4:
			seen = packField(to, spill.View[int32](source.data), source.nulls, f)
		default:
			seen = packField(to, spill.View[int64](source.data), source.nulls, f)
		}
		inRange = inRange && seen <= f.mask()
	}
	return inRange
}

// packField adds one field to the words, and returns all the bits that its codes have. A null's code is 0.
func packField[T integer](words []uint64, values []T, nulls []bool, f field) (seen uint64) {
	base, shift := uint64(f.base), uint(f.shift)&63
	values = values[:len(words)]
	switch {
	case nulls != nil:
		if f.opens {
			clear(words)
		}
		for i, null := range spill.View[uint8](nulls)[:len(words)] {
			code := (uint64(values[i]) - base) & (uint64(null) - 1)
			words[i] |= code << shift
			seen |= code
		}
	case f.opens:
		for i, value := range values {
			code := uint64(value) - base
			words[i] = code
			seen |= code
		}
	default:
		for i, value := range values {
			code := uint64(value) - base
			words[i] |= code << shift
			seen |= code
		}
	}
	return seen
}

// unpack writes one field of each word.
func unpack[T integer](to []T, words []uint64, f field) {
	mask, shift := f.mask(), uint(f.shift)&63
	for i, word := range words[:len(to)] {
		to[i] = T(int64(word>>shift&mask) + f.base)
	}
}

// dropOutside marks as Missing the rows whose integer is outside the field's range.
func (s ints) dropOutside(ids []uint32, f field) {
	switch {
	case s.data == nil:
	case s.width == 1:
		dropOutside(ids, s.data, s.nulls, f)
	case s.width == 4:
		dropOutside(ids, spill.View[int32](s.data), s.nulls, f)
	default:
		dropOutside(ids, spill.View[int64](s.data), s.nulls, f)
	}
}

func dropOutside[T integer](ids []uint32, values []T, nulls []bool, f field) {
	base, mask := uint64(f.base), f.mask()
	for row, value := range values[:len(ids)] {
		_, outside := bits.Sub64(mask, uint64(value)-base, 0)
		if nulls == nil || !nulls[row] {
			ids[row] |= uint32(-outside)
		}
	}
}

// bounds returns the range of the integers that are not null.
func (s ints) bounds() vec.Bounds {
	switch {
	case s.data == nil:
		return vec.Bounds{Known: true}
	case s.width == 1: // null marks must start at 0, since that is their code where there are none
		return vec.Bounds{Known: true, Max: boundsOf(s.data, s.nulls).Max}
	case s.width == 4:
		return boundsOf(spill.View[int32](s.data), s.nulls)
	}
	return boundsOf(spill.View[int64](s.data), s.nulls)
}

func boundsOf[T integer](values []T, nulls []bool) vec.Bounds {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	if nulls == nil {
		for _, value := range values {
			low, high = min(low, int64(value)), max(high, int64(value))
		}
	} else {
		for i, null := range nulls[:len(values)] {
			if !null {
				low, high = min(low, int64(values[i])), max(high, int64(values[i]))
			}
		}
	}
	if low > high {
		return vec.Bounds{}
	}
	return vec.Bounds{Known: true, Min: low, Max: high}
}

// Bounds returns the exact range of a Flat vector that is stored as int32 or int64. It is not Known for others.
func Bounds(v *vec.Vector) vec.Bounds {
	if v.Form != vec.Flat || v.Len == 0 || !v.Type.IsInteger() && !v.Type.IsTemporal() {
		return vec.Bounds{}
	}
	return ints{v.Data, vec.Width(v.Type.Kind), v.Nulls}.bounds()
}
