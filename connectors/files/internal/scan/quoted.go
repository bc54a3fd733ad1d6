package scan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// AppendUndoubled appends text with one quote for each pair of them. Eight bytes of capacity follow text.
func AppendUndoubled(dst, text []byte, quote byte) []byte {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	n, to, quotes := len(text), len(dst), uint64(quote)*ones
	dst, text = slices.Grow(dst, n+8)[:to+n+8], text[:n+8]
	at := 0
	for at < n {
		word := binary.LittleEndian.Uint64(text[at:])
		binary.LittleEndian.PutUint64(dst[to:], word)
		word ^= quotes
		found := (word - ones) &^ word & highBits
		if found == 0 {
			at, to = at+8, to+8
			continue
		}
		step := bits.TrailingZeros64(found)>>3 + 1
		if at, to = at+step, to+step; at < n && text[at] == quote {
			at++
		}
	}
	return dst[:to-(at-n)]
}
