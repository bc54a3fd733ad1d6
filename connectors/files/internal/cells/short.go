package cells

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// The short ways load whole words past the end of a cell, which Padding allows, and so need no loop over its bytes.
// Whatever they pass up goes to the parsers of package convert.

const (
	zeros    = 0x3030303030303030
	highBits = 0x8080808080808080
)

func load(text unsafe.Pointer, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, at))[:])
}

// lastDigits moves the first n (1 to 8) characters of a word to its end, as the values 0 to 9 if they are digits.
func lastDigits(word uint64, n int) uint64 { return (word ^ zeros) << (uint(64-8*n) & 63) }

// notDigits has the high bit of each byte that is above 9.
func notDigits(digits uint64) uint64 { return (digits + 0x7676767676767676 | digits) & highBits }

func valueOf(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	digits = digits * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return digits * (10000<<32 + 1) >> 32
}

// afterSign returns the start and length of a cell without its minus sign, and 1 if it had one.
func afterSign(text unsafe.Pointer, span vec.Span) (start, n, negative int) {
	if *(*byte)(unsafe.Add(text, span.Start())) == '-' {
		negative = 1
	}
	return span.Start() + negative, span.Len() - negative, negative
}

// zeroThenDigit reports a word that starts 00 to 09.
func zeroThenDigit(word uint64) bool { return word&0xF0FF == 0x3030 }

var powersOfTen = [8]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

func shortNumbers[T int32 | int64 | float64](text []byte, spans []vec.Span, values []T, missed []uint32) []uint32 {
	done, missed := shortWide(text, spans, values, missed)
	return shortPortable(text, spans, values, done, missed)
}

// shortPortable takes the numbers of up to eight characters after their sign, from a row on.
func shortPortable[T int32 | int64 | float64](bytes []byte, spans []vec.Span, values []T, from int, missed []uint32) []uint32 {
	text, isFloat := unsafe.Pointer(unsafe.SliceData(bytes)), T(1)/2 != 0
	for row := from; row < len(spans); row++ {
		start, n, negative := afterSign(text, spans[row])
		word := load(text, start)
		digits, places := lastDigits(word, n), 0
		other := notDigits(digits)
		if point := other >> 7; isFloat && other != 0 && other&(other-1) == 0 && digits&(point*0xFF) == point*('.'^'0') && n > 1 {
			digits, places, other = digits&(point-1)<<8|digits&-(point<<8), bits.LeadingZeros64(other)/8, 0
		}
		if other != 0 || uint(n-1) >= 8 || zeroThenDigit(word) && n > 1 {
			missed = append(missed, uint32(row))
			continue
		}
		// Both operands of the division are exact, so its one rounding is the right one.
		if values[row] = T(int64(valueOf(digits))) * T(1-2*negative); isFloat {
			values[row] /= T(powersOfTen[places&7])
		}
	}
	return missed
}

func isoDates(text []byte, spans []vec.Span, values []int32, missed []uint32) []uint32 {
	row, missed := datesWide(text, spans, values, missed)
	for ; row < len(spans); row++ {
		var ok bool
		if values[row], ok = convert.ParseDate(text[spans[row].Start():spans[row].End()]); !ok {
			missed = append(missed, uint32(row))
		}
	}
	return missed
}

func isoTimestamps(text []byte, spans []vec.Span, values []int64, missed []uint32) []uint32 {
	for row, span := range spans {
		micros, _, shape, ok := convert.ParseWallClock(text[span.Start():span.End()])
		if values[row] = micros; !ok || shape&^convert.HasClock != 0 {
			missed = append(missed, uint32(row))
		}
	}
	return missed
}
