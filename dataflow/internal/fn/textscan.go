package fn

import (
	"bytes"
	endian "encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	lowBytes  = 0x0101010101010101
	highBytes = 0x8080808080808080
)

// extent is the stretch of a vector's bytes that holds its strings.
type extent struct {
	start, end int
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
	return extent{start: low, end: high, dense: high-low <= 2*total+4*v.Len, ordered: overlap >= 0}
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

// indexIn returns where sought first lies in text[start:end], as a position in text, or -1. On short strings it is
// quicker than bytes.Index: it looks for the first and the last byte of sought at eight places at once.
func indexIn(text []byte, start, end int, sought []byte) int {
	if len(sought) == 0 || end-start > 64 || end+8 > len(text) {
		if at := bytes.Index(text[start:end], sought); at >= 0 {
			return start + at
		}
		return -1
	}
	last := len(sought) - 1
	head, tail := uint64(sought[0])*lowBytes, uint64(sought[last])*lowBytes
	for at := start; at+last < end; at += 8 {
		differs := (endian.LittleEndian.Uint64(text[at:]) ^ head) | (endian.LittleEndian.Uint64(text[at+last:]) ^ tail)
		for equal := ^((differs&^highBytes + 0x7F*lowBytes) | differs) & highBytes; equal != 0; equal &= equal - 1 {
			switch found := at + bits.TrailingZeros64(equal)/8; {
			case found+last >= end:
				return -1
			case last < 2 || bytes.Equal(text[found:found+last], sought[:last]):
				return found
			}
		}
	}
	return -1
}

// markContaining marks the strings that contain sought.
func markContaining(out []bool, v *vec.Vector, sought []byte) {
	spans, row := v.Spans()[:len(out)], 0
	if e := extentOf(v); e.dense && e.ordered && len(sought) > 0 {
		// One search runs across many strings, for as long as matches prove rare.
		clear(out)
		for found := 0; row < len(spans) && found < 16+row/4; found++ {
			at := bytes.Index(v.Bytes[spans[row].Start():e.end], sought)
			if at < 0 {
				return
			}
			for at += spans[row].Start(); spans[row].End() <= at; {
				row++
			}
			out[row] = indexIn(v.Bytes, max(at, spans[row].Start()), spans[row].End(), sought) >= 0
			row++
		}
	}
	for ; row < len(spans); row++ {
		out[row] = indexIn(v.Bytes, spans[row].Start(), spans[row].End(), sought) >= 0
	}
}

// slices returns a result whose strings are parts of those of v, and its spans to fill.
func (j *job) slices(v *vec.Vector) (*vec.Vector, []vec.Span) {
	out, spans := resultOf[vec.Span](j)
	out.Bytes = v.Bytes
	return out, spans
}
