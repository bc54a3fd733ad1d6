package fn

import (
	endian "encoding/binary"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	lowBytes  = 0x0101010101010101
	highBytes = 0x8080808080808080
)

// extent is the stretch of a vector's bytes that holds its strings.
type extent struct {
	start, end int
	// total is the length of the strings together.
	total int
	// dense says that little else lies there, so that it pays to work on the whole stretch at once.
	dense bool
	// ordered says that each string starts no earlier than the one before it ends.
	ordered bool
}

func extentOf(v *vec.Vector) extent {
	low, high, total, overlap := len(v.Bytes), 0, 0, 0
	for _, s := range v.Spans() {
		overlap |= s.Start() - high
		low, high, total = min(low, s.Start()), max(high, s.End()), total+s.Len()
	}
	low = min(low, high)
	return extent{start: low, end: high, total: total, dense: high-low <= 2*total+4*v.Len, ordered: overlap >= 0}
}

func isASCII(text []byte) bool {
	var seen uint64
	for ; len(text) >= 32; text = text[32:] {
		seen |= endian.LittleEndian.Uint64(text) | endian.LittleEndian.Uint64(text[8:]) |
			endian.LittleEndian.Uint64(text[16:]) | endian.LittleEndian.Uint64(text[24:])
	}
	for ; len(text) >= 8; text = text[8:] {
		seen |= endian.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		seen |= uint64(c)
	}
	return seen&highBytes == 0
}

// allASCII reports whether a byte is a character in every string of v.
func allASCII(v *vec.Vector) bool {
	if e := extentOf(v); e.dense {
		return isASCII(v.Bytes[e.start:e.end])
	}
	for _, s := range v.Spans() {
		if !isASCII(v.At(s)) {
			return false
		}
	}
	return true
}

// skipRunes returns the bytes that the first count characters take, or all if there are fewer.
func skipRunes(text []byte, count int64) int {
	at := 0
	for ; count > 0 && at < len(text); count-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}

// markContaining marks the strings that contain sought.
func markContaining(out []bool, v *vec.Vector, sought []byte) {
	spans, row := v.Spans()[:len(out)], 0
	if e := extentOf(v); e.dense && e.ordered && len(sought) > 0 {
		// One search runs across many strings, for as long as matches prove rare.
		clear(out)
		for found := 0; row < len(spans) && found < 16+row/4; found++ {
			at := simd.Index(v.Bytes, spans[row].Start(), e.end, sought)
			if at < 0 {
				return
			}
			for spans[row].End() <= at {
				row++
			}
			out[row] = simd.Index(v.Bytes, max(at, spans[row].Start()), spans[row].End(), sought) >= 0
			row++
		}
	}
	for ; row < len(spans); row++ {
		out[row] = simd.Index(v.Bytes, spans[row].Start(), spans[row].End(), sought) >= 0
	}
}

// slices returns a result whose strings are parts of those of v, and its spans to fill.
func (j *job) slices(v *vec.Vector) (*vec.Vector, []vec.Span) {
	out, spans := resultOf[vec.Span](j)
	out.Bytes = v.Bytes
	return out, spans
}
