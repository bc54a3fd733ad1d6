package fn

import (
	"bytes"
	endian "encoding/binary"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Loops in this file look at strings eight bytes at a time, without a branch that depends on the text.

// wordAt returns the eight bytes from a position, with zeros for those past the end.
func wordAt(text []byte, at int) uint64 {
	if uint(at)+8 <= uint(len(text)) {
		return endian.LittleEndian.Uint64(text[at : at+8])
	}
	return lastWord(text, at)
}

//go:noinline
func lastWord(text []byte, at int) uint64 {
	var word [8]byte
	copy(word[:], text[min(max(at, 0), len(text)):])
	return endian.LittleEndian.Uint64(word[:])
}

// needle is a constant string, with its first and last eight bytes ready for comparing.
type needle struct {
	text              []byte
	head, tail, mask  uint64
	length, tailStart int
}

func newNeedle(text []byte) needle {
	n := needle{text: text, length: len(text), tailStart: max(len(text)-8, 0), mask: 1<<(8*min(len(text), 8)) - 1}
	n.head, n.tail = wordAt(text, 0), wordAt(text, n.tailStart)
	return n
}

// anchor says where in a string a needle must lie.
type anchor uint8

const (
	whole anchor = iota
	atStart
	atEnd
)

// find marks the strings that have the needle at the anchor.
func (n needle) find(out []bool, v *vec.Vector, where anchor) {
	spans, text := v.Spans()[:len(out)], v.Bytes
	var slack uint // by how much a string may be longer
	var fromEnd int
	if where != whole {
		slack = vec.MaxValueLen
	}
	if where == atEnd {
		fromEnd = -1
	}
	if n.length <= 8 {
		for i, s := range spans {
			spare := s.Len() - n.length
			at := s.Start() + max(spare, 0)&fromEnd
			out[i] = simd.Bit(uint(spare) <= slack)&simd.Bit(wordAt(text, at)&n.mask == n.head) != 0
		}
		return
	}
	for i, s := range spans {
		spare := s.Len() - n.length
		at := s.Start() + max(spare, 0)&fromEnd
		differs := (wordAt(text, at) ^ n.head) | (wordAt(text, at+n.tailStart) ^ n.tail)
		found := simd.Bit(uint(spare) <= slack)&simd.Bit(differs == 0) != 0
		if out[i] = found; n.length > 16 && found {
			out[i] = bytes.Equal(text[at:at+n.length], n.text)
		}
	}
}

// equalsText is the loop that marks the strings that equal a constant, or with invert the others.
func equalsText(constant []byte, invert bool) func(out []bool, v *vec.Vector) {
	n := newNeedle(constant)
	return func(out []bool, v *vec.Vector) {
		if n.find(out, v, whole); invert {
			simd.Not(out, out)
		}
	}
}

// appendSpan appends a string of a vector. Short ones move as one block, which is far cheaper than a call.
func appendSpan(dst, from []byte, s vec.Span) []byte {
	const block = 32
	start, length, at := s.Start(), s.Len(), len(dst)
	if length <= block && start+block <= len(from) && at+block <= cap(dst) {
		*(*[block]byte)(dst[at : at+block]) = [block]byte(from[start : start+block])
		return dst[:at+length]
	}
	return append(dst, from[start:start+length]...)
}
