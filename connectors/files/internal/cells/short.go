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

func shortIntegers[T int32 | int64](bytes []byte, spans []vec.Span, values []T) int {
	text := unsafe.Pointer(unsafe.SliceData(bytes))
	values = values[:len(spans)]
	for i, span := range spans {
		start, n, negative := afterSign(text, span)
		word := load(text, start)
		var value, faults uint64
		switch {
		case uint(n-1) < 8:
			digits := lastDigits(word, n)
			value, faults = valueOf(digits), notDigits(digits)
		case uint(n-9) < 8:
			high, low := lastDigits(word, n-8), load(text, start+n-8)^zeros
			value, faults = valueOf(high)*1e8+valueOf(low), notDigits(high)|notDigits(low)
			if uint64(T(value)) != value {
				return i
			}
		default:
			return i
		}
		if faults != 0 || zeroThenDigit(word) && n > 1 {
			return i
		}
		values[i] = T(int64(value) ^ -int64(negative) + int64(negative))
	}
	return len(spans)
}

var powersOfTen = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func shortFloats(bytes []byte, spans []vec.Span, values []float64) int {
	text := unsafe.Pointer(unsafe.SliceData(bytes))
	values = values[:len(spans)]
	for i, span := range spans {
		start, n, negative := afterSign(text, span)
		word := load(text, start)
		if n < 1 || zeroThenDigit(word) && n > 1 {
			return i
		}
		if n > 8 {
			cell := bytes[span.Start():span.End()]
			value, ok := convert.ParseFloat(cell)
			if !ok || cell[0] == '+' || value >= 1<<53 || value <= -1<<53 {
				return i
			}
			values[i] = value
			continue
		}
		digits, places := lastDigits(word, n), 0
		if other := notDigits(digits); other != 0 {
			point := other >> 7
			if other&(other-1) != 0 || digits&(point*0xFF) != point*('.'^'0') || n == 1 {
				return i
			}
			digits = digits&(point-1)<<8 | digits&-(point<<8)
			places = bits.LeadingZeros64(other) / 8
		}
		// Both operands are exact, so the one rounding of the division is the right one.
		values[i] = float64(int64(valueOf(digits))) / powersOfTen[places&15] * float64(1-2*negative)
	}
	return len(spans)
}

func isoDates(text []byte, spans []vec.Span, values []int32) int {
	for i, span := range spans {
		days, ok := convert.ParseDate(text[span.Start():span.End()])
		if !ok {
			return i
		}
		values[i] = days
	}
	return len(spans)
}

func isoTimestamps(text []byte, spans []vec.Span, values []int64) int {
	for i, span := range spans {
		micros, _, shape, ok := convert.ParseWallClock(text[span.Start():span.End()])
		if !ok || shape&^convert.HasClock != 0 {
			return i
		}
		values[i] = micros
	}
	return len(spans)
}
