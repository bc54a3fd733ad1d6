package simd

import (
	"bytes"
	"math/bits"
)

// indexWide gives the result of Index, or else the position from which the search must go on.
func indexWide(text []byte, start, end int, sought []byte) (at int, settled bool) {
	last := len(sought) - 1
	if !hasAVX2 || last < 0 {
		return start, false
	}
	// Many false leads hand the search over, as bytes.Index keeps the time linear.
	misses, stop := 0, min(end-last, len(text)-last-31)
	for at = start; at < stop && misses < 16+(at-start)/(8+last); at += 32 {
		block, leads := candidatesAVX2(&text[at], stop-at, &sought[0], last)
		if at += block; leads == 0 {
			break
		}
		for ; leads != 0; leads &= leads - 1 {
			switch found := at + bits.TrailingZeros64(leads); {
			case found+last >= end:
				return -1, true
			case last < 3 || bytes.Equal(text[found:found+last], sought[:last]):
				return found, true
			}
			misses++
		}
	}
	if at+last >= end {
		return -1, true
	}
	return at, false
}

// candidatesAVX2 finds the first block of 32 positions, of those that start below count, in which the first, the middle
// and the last byte of sought fit somewhere. It returns the block's start, and a bit for each such position.
//
//go:noescape
func candidatesAVX2(text *byte, count int, sought *byte, last int) (block int, leads uint64)
