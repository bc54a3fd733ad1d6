package keys

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// digit is a part of a sort key: a number of as few bits as its range needs, or text of any length.
// Rows sort by their digits, the first being the most significant.
type digit struct {
	// key is the position of the key that the digit is part of.
	key        int
	descending bool
	ints
	// floating says that the integers are the bits of floats.
	floating bool
	// ranks, unless nil, is what each of the integers stands for.
	ranks []uint32
	low   int64
	bits  int
	// text, unless nil, replaces the integers.
	text *vec.Vector
}

// digitsOf returns the digits of one key, which is Flat or a Dictionary.
func digitsOf(crew sched.Crew, region *spill.Region, v *vec.Vector, order Order) ([]digit, error) {
	var digits []digit
	if !slices.Contains(v.Nulls, true) {
		v = (*vec.Arena)(nil).Header(*v)
		v.Nulls = nil
	} else {
		digits = append(digits, digit{descending: order.NullsFirst, ints: ints{data: spill.View[byte](v.Nulls), width: 1}, bits: 1})
	}
	if v.Form == vec.Dictionary && v.Dict.Len > v.Len/2 {
		v = v.Flatten(nil)
	}
	value := digit{descending: order.Descending, ints: ints{v.Data, vec.Width(v.Type.Kind), v.Nulls}, floating: v.Type.IsFloat()}
	var err error
	switch {
	case v.Form == vec.Dictionary:
		value.ints, value.floating = ints{spill.View[byte](v.Codes), 4, v.Nulls}, false
		value.ranks, value.bits, err = dictionaryRanks(crew, region, v.Dict)
	case isCompound(v.Type):
		value.text = normalized(nil, v)
		region.Charge(value.text.Size())
	case spill.IsText(v.Type):
		value.text = v
	case v.Type.Kind == types.KindDecimal:
		for _, half := range decimalHalves(region, v) {
			value.ints = ints{spill.View[byte](half), 8, v.Nulls}
			err = value.measure(crew, v.Len)
			digits = append(digits, value)
		}
		return digits, err
	default:
		err = value.measure(crew, v.Len)
	}
	return append(digits, value), err
}

func dictionaryRanks(crew sched.Crew, region *spill.Region, dict *vec.Vector) (ranks []uint32, width int, err error) {
	sorted, err := SortMarking(crew, region, []*vec.Vector{dict}, []Order{{}}, 0)
	if err != nil {
		return nil, 0, err
	}
	ranks = spill.Alloc[uint32](region, dict.Len)
	rank := uint32(0)
	for i, row := range sorted.Rows {
		if i > 0 && sorted.Marks[i] != Tie {
			rank++
		}
		ranks[row] = rank
	}
	return ranks, bits.Len32(rank), nil
}

// decimalHalves returns the signed words that order a decimal column: one if every value fits.
func decimalHalves(region *spill.Region, v *vec.Vector) [][]int64 {
	values := v.Decimals()
	narrow := !slices.ContainsFunc(values, func(x types.Int128) bool { return x.Hi != int64(x.Lo)>>63 })
	low := spill.Alloc[int64](region, v.Len)
	if narrow {
		for i, x := range values {
			low[i] = int64(x.Lo)
		}
		return [][]int64{low}
	}
	high := spill.Alloc[int64](region, v.Len)
	for i, x := range values {
		low[i], high[i] = int64(x.Lo^signBit), x.Hi
	}
	return [][]int64{high, low}
}

// measure finds the range of a number digit.
func (d *digit) measure(crew sched.Crew, rows int) error {
	found := make([]vec.Bounds, (rows+rangeRows-1)/rangeRows)
	err := crew.Ranges(rows, rangeRows, func(_, from, to int) error {
		part := ints{data: d.data[from*d.width : to*d.width], width: d.width}
		if d.nulls != nil {
			part.nulls = d.nulls[from:to]
		}
		switch {
		case !d.floating:
			found[from/rangeRows] = part.bounds()
		case d.width == 4:
			found[from/rangeRows] = floatBounds(spill.View[float32](part.data), part.nulls)
		default:
			found[from/rangeRows] = floatBounds(spill.View[float64](part.data), part.nulls)
		}
		return nil
	})
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, b := range found {
		if b.Known {
			low, high = min(low, b.Min), max(high, b.Max)
		}
	}
	if low <= high {
		d.low, d.bits = low, bits.Len64(uint64(high)-uint64(low))
	}
	return err
}

func floatBounds[T float32 | float64](values []T, nulls []bool) vec.Bounds {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, x := range values {
		if nulls == nil || !nulls[i] {
			rank := FloatRank(float64(x))
			low, high = min(low, rank), max(high, rank)
		}
	}
	return vec.Bounds{Known: low <= high, Min: low, Max: high}
}

// window says which bits of a digit go where in a sort word, whose low bits are the row.
type window struct {
	rowMask, flip, mask uint64
	drop, shift         uint
}

func (w window) place(code uint64) uint64 {
	return (code>>(w.drop&63) ^ w.flip) & w.mask << (w.shift & 63)
}

// load adds a window of a number digit to each word.
func (d *digit) load(words []uint64, w window) {
	switch {
	case d.ranks != nil:
		codes, ranks := spill.View[uint32](d.data), d.ranks
		for i, word := range words {
			words[i] = word | w.place(uint64(ranks[codes[word&w.rowMask]]))
		}
	case d.floating && d.width == 4:
		loadFloats(words, spill.View[float32](d.data), d.low, w)
	case d.floating:
		loadFloats(words, spill.View[float64](d.data), d.low, w)
	case d.width == 1:
		loadInts(words, d.data, d.low, w)
	case d.width == 4:
		loadInts(words, spill.View[int32](d.data), d.low, w)
	default:
		loadInts(words, spill.View[int64](d.data), d.low, w)
	}
	if nulls := spill.View[uint8](d.nulls); d.nulls != nil {
		for i, word := range words {
			words[i] = word &^ (w.mask << (w.shift & 63) & -uint64(nulls[word&w.rowMask]))
		}
	}
}

func loadInts[T integer](words []uint64, values []T, low int64, w window) {
	for i, word := range words {
		words[i] = word | w.place(uint64(int64(values[word&w.rowMask])-low))
	}
}

func loadFloats[T float32 | float64](words []uint64, values []T, low int64, w window) {
	for i, word := range words {
		words[i] = word | w.place(uint64(FloatRank(float64(values[word&w.rowMask]))-low))
	}
}

// lengthBits of a window of text say how many of its bytes are there, or that more follow.
const lengthBits = 3

// textChunk is how many rows' texts are fetched into the cache at a time.
const textChunk = 256

// spansOf returns the spans of the words' rows, from offset on and empty for a null. It also reads a byte of each.
// Loops this short have many cache misses under way at once.
func (d *digit) spansOf(to *[textChunk]vec.Span, words []uint64, rowMask uint64, offset int) []vec.Span {
	spans, all, text := to[:len(words)], d.text.Spans(), d.text.Bytes
	for i, word := range words {
		spans[i] = all[word&rowMask] + vec.NewSpan(offset, 0) - vec.NewSpan(0, offset)
	}
	if d.nulls != nil {
		for i, word := range words {
			if d.nulls[word&rowMask] {
				spans[i] = 0
			}
		}
	}
	if len(text) > 0 {
		touch(text, spans)
	}
	return spans
}

//go:noinline
func touch(text []byte, spans []vec.Span) (sum byte) {
	for _, span := range spans {
		sum += text[min(span.Start(), len(text)-1)]
	}
	return sum
}

// loadText adds count bytes from offset on, and then their length, to each word.
func (d *digit) loadText(words []uint64, offset, count int, w window) {
	var buffer [textChunk]vec.Span
	text := d.text.Bytes
	for len(words) > 0 {
		some := words[:min(len(words), textChunk)]
		for i, span := range d.spansOf(&buffer, some, w.rowMask, offset) {
			leading := leadingBytes(text, span.Start(), span.Len()) >> ((64 - 8*count) & 63)
			some[i] |= w.place(leading<<lengthBits | uint64(min(span.Len(), count+1)))
		}
		words = words[len(some):]
	}
}

// leadingBytes returns up to 8 bytes as a number that orders as they do.
func leadingBytes(text []byte, start, length int) uint64 {
	if start+8 <= len(text) {
		return binary.BigEndian.Uint64(text[start:]) &^ (math.MaxUint64 >> (8 * uint(length)))
	}
	var padded [8]byte
	copy(padded[:], text[start:start+length])
	return binary.BigEndian.Uint64(padded[:])
}

// prefix narrows down the bytes from offset on that the words' rows all start with. It starts as nil.
func (d *digit) prefix(common []byte, words []uint64, rowMask uint64, offset int) []byte {
	var buffer [textChunk]vec.Span
	// Most rows differ at once, so the first chunk is small.
	for size := 8; len(words) > 0 && (common == nil || len(common) > 0); size = textChunk {
		some := words[:min(len(words), size)]
		for i, span := range d.spansOf(&buffer, some, rowMask, offset) {
			if d.nulls == nil || !d.nulls[some[i]&rowMask] {
				common = sharedStart(common, d.text.At(span))
			}
		}
		words = words[len(some):]
	}
	return common
}

func sharedStart(common, text []byte) []byte {
	switch {
	case len(text) == 0:
		return []byte{}
	case common == nil:
		return text
	case len(text) >= len(common) && string(text[:len(common)]) == string(common):
		return common
	}
	same := 0
	for same < min(len(text), len(common)) && text[same] == common[same] {
		same++
	}
	return common[:same]
}
