package scan

import (
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasPOPCNT

//go:noescape
func indexAVX2(x *Indexer, text *byte, size int, base uint32, positions *uint32) int

//go:noescape
func validAVX2(text *byte, size int, tables *[3][16]byte) bool

// indexWide indexes as many whole stretches of 64 bytes as there are.
func (x *Indexer) indexWide(text []byte, base uint32, positions []uint32) (done, found int) {
	if done = len(text) &^ 63; done == 0 || !hasAVX2 {
		return 0, 0
	}
	return done, indexAVX2(x, &text[0], done, base, unsafe.SliceData(positions))
}

// validPrefix returns a length up to which text is whole, valid characters.
func validPrefix(text []byte) int {
	size := len(text) &^ 31
	if size == 0 || !hasAVX2 || !validAVX2(&text[0], size, &pairFaults) {
		return 0
	}
	for size--; !utf8.RuneStart(text[size]); size-- {
	}
	return size
}

// The faults that two neighbouring bytes can show, after Keiser and Lemire,
// "Validating UTF-8 in less than one instruction per byte" (2021).
const (
	tooShort = 1 << iota
	tooLong
	overlong3
	tooLarge
	surrogate
	overlong2
	overlong4 // also a value that is too large and whose second byte starts 1000
	twoContinuations

	anyLow       = tooShort | tooLong | twoContinuations
	large        = anyLow | tooLarge | overlong4
	continuation = tooLong | overlong2 | twoContinuations
)

// pairFaults gives the faults that are possible by the first byte's high half, its low half, and the second's high half.
var pairFaults = [3][16]byte{
	{
		tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong,
		twoContinuations, twoContinuations, twoContinuations, twoContinuations,
		tooShort | overlong2, tooShort, tooShort | overlong3 | surrogate, tooShort | tooLarge | overlong4,
	},
	{
		anyLow | overlong2 | overlong3 | overlong4, anyLow | overlong2, anyLow, anyLow, anyLow | tooLarge,
		large, large, large, large, large, large, large, large, large | surrogate, large, large,
	},
	{
		tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort,
		continuation | overlong3 | overlong4, continuation | overlong3 | tooLarge,
		continuation | surrogate | tooLarge, continuation | surrogate | tooLarge,
		tooShort, tooShort, tooShort, tooShort,
	},
}
