package keys

import (
	"errors"
	"math"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Prices and measurements are floats with a few decimal places. As whole numbers they need far fewer than 64 bits.

var errNotWhole = errors.New("a value has more decimal places")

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
