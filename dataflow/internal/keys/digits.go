package keys

import (
	"errors"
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
	// scale, unless 0, is a power of ten that makes every float a whole number, which then stands for it.
	scale float64
	// unit, unless zero, divides every integer, and the quotient stands for it.
	unit unit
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
	if !spill.Any(v.Nulls) {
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
		value.data, value.text = nil, normalized(nil, v)
		region.Charge(value.text.Size())
	case spill.IsText(v.Type):
		value.data, value.text = nil, v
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
	switch {
	case d.width != 8 || rows <= bucketRows:
	case d.floating:
		d.scale = likelyScale(spill.View[float64](d.data), d.nulls)
	default:
		d.unit = likelyUnit(spill.View[int64](d.data), d.nulls)
	}
	if err := d.findRange(crew, rows); !errors.Is(err, errNotWhole) {
		return err
	}
	d.scale, d.unit = 0, unit{}
	return d.findRange(crew, rows)
}

func (d *digit) findRange(crew sched.Crew, rows int) error {
	found := make([]vec.Bounds, (rows+rangeRows-1)/rangeRows)
	err := crew.Ranges(rows, rangeRows, func(_, from, to int) (err error) {
		part := ints{data: d.data[from*d.width : to*d.width], width: d.width}
		if d.nulls != nil {
			part.nulls = d.nulls[from:to]
		}
		switch {
		case d.unit.size != 0:
			found[from/rangeRows], err = d.unit.bounds(spill.View[int64](part.data), part.nulls)
		case !d.floating:
			found[from/rangeRows] = part.bounds()
		case d.scale != 0:
			found[from/rangeRows], err = scaledBounds(spill.View[float64](part.data), part.nulls, d.scale)
		case d.width == 4:
			found[from/rangeRows] = floatBounds(spill.View[float32](part.data), part.nulls)
		default:
			found[from/rangeRows] = floatBounds(spill.View[float64](part.data), part.nulls)
		}
		return err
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
	case d.unit.size != 0:
		d.unit.load(words, spill.View[int64](d.data), d.low, w)
	case d.scale != 0:
		loadScaled(words, spill.View[float64](d.data), d.scale, d.low, w)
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

// warm reads the digit of the words' rows, whose texts tie up to offset, in a loop so short that many cache misses
// are under way at once.
//
//go:noinline
func (d *digit) warm(words []uint64, rowMask uint64, offset int) (sum byte) {
	if d.text != nil {
		var buffer [textChunk]vec.Span
		for some := range slices.Chunk(words, textChunk) {
			d.spansOf(&buffer, some, rowMask, offset)
		}
		return 0
	}
	data, width := d.data, uint64(d.width)
	for _, word := range words {
		sum += data[word&rowMask*width]
	}
	return sum
}
