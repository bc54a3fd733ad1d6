// Package simd holds the innermost loops over masks and numbers. They use vector instructions where the processor
// has them, and otherwise plain Go that gives the same results.
//
// A mask is a []bool, of which only the lowest bit of each byte counts, because what lies under a null is arbitrary.
// Every result has the length of dst, which may be one of the inputs.
package simd

import (
	"encoding/binary"
	"unsafe"
)

const lowBits = 0x0101010101010101

// Bytes views a mask as numbers.
func Bytes(mask []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(mask))), len(mask))
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// And sets dst to a and b.
func And(dst, a, b []bool) { combine(dst, a, b, 0, 0, 0) }

// AndNot sets dst to a and not b.
func AndNot(dst, a, b []bool) { combine(dst, a, b, 0, lowBits, 0) }

// Or sets dst to a or b.
func Or(dst, a, b []bool) { combine(dst, a, b, lowBits, lowBits, lowBits) }

// Not sets dst to the opposite of a.
func Not(dst, a []bool) { combine(dst, a, a, 0, 0, lowBits) }

// Fill sets every entry of dst.
func Fill(dst []bool, value bool) {
	if clear(dst); value {
		Not(dst, dst)
	}
}

// combine is AND with either input and the result optionally inverted.
func combine(dst, a, b []bool, flipA, flipB, flipResult uint64) {
	out, x, y := Bytes(dst), Bytes(a)[:len(dst)], Bytes(b)[:len(dst)]
	i := combineWide(out, x, y, flipA, flipB, flipResult)
	for ; i+8 <= len(out); i += 8 {
		both := (binary.LittleEndian.Uint64(x[i:]) ^ flipA) & (binary.LittleEndian.Uint64(y[i:]) ^ flipB)
		binary.LittleEndian.PutUint64(out[i:], both&lowBits^flipResult)
	}
	for ; i < len(out); i++ {
		out[i] = (x[i]^byte(flipA))&(y[i]^byte(flipB))&1 ^ byte(flipResult)
	}
}

// Count returns how many entries are true.
func Count(mask []bool) int {
	rest := Bytes(mask)
	count, done := countWide(rest)
	for rest = rest[done:]; len(rest) >= 8; rest = rest[8:] {
		count += int(binary.LittleEndian.Uint64(rest) & lowBits * lowBits >> 56)
	}
	for _, b := range rest {
		count += int(b & 1)
	}
	return count
}

// Select returns the positions that are true. It writes them to dst, which must be as long as the mask.
func Select(dst []uint32, mask []bool) []uint32 {
	marks := Bytes(mask)
	count, i := selectWide(dst[:len(marks)], marks)
	for ; i < len(marks); i++ {
		dst[count] = uint32(i)
		count += int(marks[i] & 1)
	}
	return dst[:count]
}

// AddMask adds 1 to dst wherever the mask is true.
func AddMask(dst []uint32, mask []bool) {
	marks := Bytes(mask)[:len(dst)]
	for i := addMaskWide(dst, marks); i < len(dst); i++ {
		dst[i] += uint32(marks[i] & 1)
	}
}

// Blend sets dst to yes where the mask is true, and to no elsewhere.
func Blend(dst []uint64, mask []bool, yes, no []uint64) {
	marks, yes, no := Bytes(mask)[:len(dst)], yes[:len(dst)], no[:len(dst)]
	for i := blendWide(dst, marks, yes, no); i < len(dst); i++ {
		dst[i] = no[i] ^ (no[i]^yes[i])&-uint64(marks[i]&1)
	}
}
