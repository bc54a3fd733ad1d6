package keys

import (
	"encoding/binary"
	"math"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// lengthBits of a window of text say how many of its bytes are there, or that more follow.
const lengthBits = 3

// textChunk is how many rows' texts are fetched into the cache at a time.
const textChunk = 256

// spansOf returns the spans of the words' rows, from offset on and empty for a null. It also reads the start of each.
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
		sum += text[min(span.Start(), len(text)-1)] + text[min(span.Start()+min(span.Len(), 32), len(text)-1)]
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

// compactText replaces the strings of a vector that is the caller's own by a copy of what they have from offset on,
// unless that is more than most bytes.
func compactText(arena *vec.Arena, v *vec.Vector, nulls []bool, offset, most int) bool {
	const block = 32 // a value up to this long moves as one fixed-size block, which is far cheaper than a call
	spans, from, total := v.Spans(), v.Bytes, block
	for i, span := range spans {
		if spans[i] = 0; nulls == nil || !nulls[i] {
			spans[i] = vec.NewSpan(span.Start()+offset, span.Len()-offset)
		}
		total += spans[i].Len()
	}
	if total > most {
		return false
	}
	to, at := vec.Alloc[byte](arena, total), 0
	for i, span := range spans {
		if i%textChunk == 0 && len(from) > 0 {
			touch(from, spans[i:min(len(spans), i+textChunk)])
		}
		if start := span.Start(); span.Len() <= block && start+block <= len(from) {
			*(*[block]byte)(to[at:]) = [block]byte(from[start:])
		} else {
			copy(to[at:], from[start:span.End()])
		}
		spans[i] = vec.NewSpan(at, span.Len())
		at += span.Len()
	}
	v.Bytes = to
	return true
}
