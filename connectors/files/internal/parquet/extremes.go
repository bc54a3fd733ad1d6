package parquet

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// longestBound keeps long strings out of the footer.
const longestBound = 256

// extremes tracks the least and greatest value of a column chunk, in the plain encoding.
type extremes struct {
	low, high []byte
	seen      bool
	// unknown is set by a NaN, which readers order in different ways, and by the types that are not tracked.
	unknown bool
}

// addNumbers takes in fixed-width values.
func (e *extremes) addNumbers(t types.Type, data []byte) {
	v := &vec.Vector{Data: data}
	switch t.Kind {
	case types.KindInt32, types.KindDate:
		track(e, t, v.Int32s())
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		track(e, t, v.Int64s())
	case types.KindFloat32:
		track(e, t, v.Float32s())
	case types.KindFloat64:
		track(e, t, v.Float64s())
	default:
		e.unknown = true
	}
}

func track[T int32 | int64 | float32 | float64](e *extremes, t types.Type, values []T) {
	if len(values) == 0 {
		return
	}
	low, high := values[0], values[0]
	if e.seen {
		low, high = vec.Values[T](&vec.Vector{Data: e.low})[0], vec.Values[T](&vec.Vector{Data: e.high})[0]
	}
	for _, value := range values {
		if value >= low && value <= high {
			continue
		}
		low, high = min(low, value), max(high, value)
	}
	// The format asks that a zero stand for both of its signs.
	if low == 0 {
		low = T(math.Copysign(0, -1))
	}
	if high == 0 {
		high = 0
	}
	e.low, e.high = vec.Of(t, []T{low}).Data, vec.Of(t, []T{high}).Data
	e.seen, e.unknown = true, e.unknown || math.IsNaN(float64(low))
}

func (e *extremes) addText(text []byte) {
	if !e.seen || isBefore(text, e.low) {
		e.low = text
	}
	if !e.seen || isBefore(e.high, text) {
		e.high = text
	}
	e.seen = true
}

// prefixOf returns the first eight bytes of the text in padded[:n]. Texts whose prefixes differ are in the same order.
func prefixOf(padded []byte, n int) uint64 {
	return binary.BigEndian.Uint64(padded) &^ (math.MaxUint64 >> (8 * uint(min(n, 8))))
}

// prefixes returns those of the least and greatest text. A text with one strictly between them changes neither.
func (e *extremes) prefixes() (low, high uint64) {
	var a, b [8]byte
	copy(a[:], e.low)
	copy(b[:], e.high)
	return binary.BigEndian.Uint64(a[:]), binary.BigEndian.Uint64(b[:])
}

func isBefore(a, b []byte) bool {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return a[0] < b[0]
	}
	return bytes.Compare(a, b) < 0
}

func (e *extremes) statistics(nulls int64) metadata.EncodedStatistics {
	statistics := metadata.EncodedStatistics{HasNullCount: true, NullCount: nulls}
	if e.seen && !e.unknown && max(len(e.low), len(e.high)) <= longestBound {
		statistics.SetMin(append([]byte{}, e.low...))
		statistics.SetMax(append([]byte{}, e.high...))
	}
	return statistics
}
