package keys

import (
	"errors"
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Prices and measurements are floats with a few decimal places. As whole numbers they need far fewer than 64 bits.
// So do timestamps that are all whole seconds. A sample suggests the scale, and then every value is checked.

var errNotWhole = errors.New("a value does not fit the scale")

// rounder rounds to a whole number what it is added to, whose value can then be read from the sum's low bits.
const rounder = 3 << 51

func scaled(x, scale float64) int64 {
	return int64(math.Float64bits(float64(x*scale)+rounder) - math.Float64bits(rounder))
}

// isWhole reports whether x is the one float that stands for its scaled value.
func isWhole(x, scale float64) bool {
	const most = 1 << 50
	n := scaled(x, scale)
	return uint64(n+most) < 2*most && float64(n)/scale == x
}

// likelyScale returns the least power of ten that makes a sample of the values whole, or 0.
func likelyScale(values []float64, nulls []bool) float64 {
	const sample, largest = 256, 1e9
	scale := 1.0
	for row := 0; row < len(values); row += len(values)/sample + 1 {
		for (nulls == nil || !nulls[row]) && !isWhole(values[row], scale) {
			if scale *= 10; scale > largest {
				return 0
			}
		}
	}
	return scale
}

func scaledBounds(values []float64, nulls []bool, scale float64) (vec.Bounds, error) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for row, x := range values {
		if nulls == nil || !nulls[row] {
			if !isWhole(x, scale) {
				return vec.Bounds{}, errNotWhole
			}
			low, high = min(low, scaled(x, scale)), max(high, scaled(x, scale))
		}
	}
	return vec.Bounds{Known: low <= high, Min: low, Max: high}, nil
}

func loadScaled(words []uint64, values []float64, scale float64, low int64, w window) {
	for i, word := range words {
		words[i] = word | w.place(uint64(scaled(values[word&w.rowMask], scale)-low))
	}
}

// unit divides its multiples by a shift and a multiplication with the inverse, modulo 2^64, of its odd part.
type unit struct {
	size, inverse int64
	shift         uint
}

// likelyUnit returns the greatest common divisor of a sample of the values, if that is worth dividing by.
func likelyUnit(values []int64, nulls []bool) unit {
	const sample, least = 256, 16
	var size int64
	for row := 0; row < len(values) && size != 1; row += len(values)/sample + 1 {
		if nulls == nil || !nulls[row] {
			for other := values[row]; other != 0; {
				size, other = other, size%other
			}
		}
	}
	if size = max(size, -size); size < least {
		return unit{}
	}
	u := unit{size: size, inverse: 1, shift: uint(bits.TrailingZeros64(uint64(size)))}
	for range 6 { // each of Newton's steps doubles the bits that are right
		u.inverse *= 2 - size>>u.shift*u.inverse
	}
	return u
}

func (u unit) quotient(x int64) int64 { return x >> (u.shift & 63) * u.inverse }

// bounds returns the range of the quotients. That of a value that is no multiple is too large to multiply back.
func (u unit) bounds(values []int64, nulls []bool) (vec.Bounds, error) {
	low, high, all := int64(math.MaxInt64), int64(math.MinInt64), int64(0)
	for row, x := range values {
		if nulls == nil || !nulls[row] {
			low, high, all = min(low, u.quotient(x)), max(high, u.quotient(x)), all|x
		}
	}
	if low <= high && (all&(1<<u.shift-1) != 0 || low < math.MinInt64/u.size || high > math.MaxInt64/u.size) {
		return vec.Bounds{}, errNotWhole
	}
	return vec.Bounds{Known: low <= high, Min: low, Max: high}, nil
}

func (u unit) load(words []uint64, values []int64, low int64, w window) {
	for i, word := range words {
		words[i] = word | w.place(uint64(u.quotient(values[word&w.rowMask])-low))
	}
}
