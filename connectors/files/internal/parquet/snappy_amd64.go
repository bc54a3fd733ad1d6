package parquet

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// snappyTag is what the first byte of an element says. A copy's offset is base plus the masked bytes that follow.
type snappyTag struct {
	// length is over 64 for the elements that are left to anyElement.
	length, _ uint8
	base      uint16
	mask      uint32
}

var snappyTags = func() (tags [256]snappyTag) {
	for tag := range tags {
		switch upper := uint8(tag >> 2); {
		case tag&3 == 0 && upper < 60:
			tags[tag] = snappyTag{length: upper + 1, base: uint16(upper + 1)}
		case tag&3 == 1:
			tags[tag] = snappyTag{length: upper&7 + 4, base: uint16(upper>>3) << 8, mask: 0xFF}
		case tag&3 == 2:
			tags[tag] = snappyTag{length: upper + 1, mask: 0xFFFF}
		default:
			tags[tag].length = 0xFF
		}
	}
	return tags
}()

// shortElementsAVX2 expands elements from src[s] to dst[d] until one is unusual or either end is near.
// It does not branch between literals and copies, whose order in a column of values cannot be predicted.
//
//go:noescape
func shortElementsAVX2(dst, src []byte, d, s int, tags *[256]snappyTag) (nextD, nextS int)

// expandSnappy fills dst from a Snappy block. If it gives false, the library is to decode or refuse the block.
func expandSnappy(dst, src []byte) bool {
	size, s := binary.Uvarint(src)
	if s <= 0 || s > 5 || size != uint64(len(dst)) || !cpu.X86.HasAVX2 {
		return false
	}
	// The library is quicker at the long, overlapping copies of repetitive data.
	if len(dst) > 6*len(src) {
		return false
	}
	d, ok := 0, true
	for ok && s < len(src) {
		d, s = shortElementsAVX2(dst, src, d, s, &snappyTags)
		d, s, ok = anyElement(dst, src, d, s)
	}
	return ok && d == len(dst)
}

// anyElement expands the element at src[s] to dst[d].
func anyElement(dst, src []byte, d, s int) (nextD, nextS int, ok bool) {
	tag := int(src[s])
	kind, length := tag&3, tag>>2+1
	extra := [4]int{max(length-60, 0), 1, 2, 4}[kind]
	if s += 1 + extra; s > len(src) {
		return 0, 0, false
	}
	number := 0
	for i := 1; i <= extra; i++ {
		number = number<<8 | int(src[s-i])
	}
	switch {
	case kind == 0 && extra > 0:
		length = number + 1
	case kind == 1:
		length, number = tag>>2&7+4, tag>>5<<8|number
	}
	end := d + length
	switch {
	case end > len(dst), kind == 0 && length > len(src)-s, kind != 0 && (number == 0 || number > d):
		return 0, 0, false
	case kind == 0:
		return end, s + copy(dst[d:end], src[s:]), true
	}
	for from := d - number; d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
	return end, s, true
}
