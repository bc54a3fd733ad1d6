// Package convert turns the engine's values into text and Go values, and back.
//
// Values are held in the Go types that types.Kind names. The parsers take exactly one value, without surrounding
// space, report failure with a bool and do not allocate.
// The Append functions may use a few bytes of spare capacity past the text that they add.
package convert

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

// asString views text as a string, for a call that does not keep it.
func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// EightDigits returns the number that eight ASCII digits spell, given as a little-endian word.
func EightDigits(word uint64) (uint64, bool) {
	digits := word - 0x3030303030303030
	ok := (digits|(word+0x4646464646464646))&0x8080808080808080 == 0
	const pairs = 0x000000FF000000FF
	digits = digits*10 + digits>>8
	return ((digits&pairs)*(100+1000000<<32) + (digits>>16&pairs)*(1+10000<<32)) >> 32, ok
}

// scanDigits adds the digits from position i onto value, and returns where they end. Past 19 digits the value wraps.
func scanDigits(text []byte, i int, value uint64) (uint64, int) {
	for ; i+8 <= len(text); i += 8 {
		eight, ok := EightDigits(binary.LittleEndian.Uint64(text[i:]))
		if !ok {
			break
		}
		value = value*1e8 + eight
	}
	for ; i < len(text) && isDigit(text[i]); i++ {
		value = value*10 + uint64(text[i]-'0')
	}
	return value, i
}

// ParseInt reads decimal digits with an optional sign.
func ParseInt(text []byte) (int64, bool) {
	digits, negative := cutSign(text)
	if len(digits) > 18 {
		value, err := strconv.ParseInt(asString(text), 10, 64)
		return value, err == nil
	}
	value, end := scanDigits(digits, 0, 0)
	if negative {
		value = -value
	}
	return int64(value), end == len(digits) && end > 0
}

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// ParseFloat reads a decimal number with an optional exponent, or nan, inf or infinity in any case.
// It gives the nearest float64, and refuses a number that is too large for one.
func ParseFloat(text []byte) (float64, bool) {
	digits, negative := cutSign(text)
	mantissa, end := scanDigits(digits, 0, 0)
	count, scale := end, 0
	if end < len(digits) && digits[end] == '.' {
		mantissa, end = scanDigits(digits, end+1, mantissa)
		scale = end - count - 1
		count += scale
	}
	if end < len(digits) || count == 0 || count > 19 {
		return parseAnyFloat(text, 64)
	}
	// Both operands are exact, so the one rounding of the division is the right one.
	value := float64(int64(mantissa)) / exactPowers[scale]
	if mantissa > 1<<53 {
		value = quotient(mantissa, powersOfTen[scale].Lo)
	}
	if negative {
		value = -value
	}
	return value, true
}

// quotient returns the float that is nearest to a/b. It divides to 62 bits or more, and marks any remainder in the last.
func quotient(a, b uint64) float64 {
	aShift, bShift := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a <<= aShift
	whole, rest := bits.Div64(a>>2, a<<62, b<<bShift)
	return float64(int64(whole|min(rest, 1))) * math.Float64frombits(uint64(1023-62-aShift+bShift)<<52)
}

// ParseFloat32 is ParseFloat for the nearest float32.
func ParseFloat32(text []byte) (float32, bool) {
	value, ok := parseAnyFloat(text, 32)
	return float32(value), ok
}

func parseAnyFloat(text []byte, bits int) (float64, bool) {
	digits, _ := cutSign(text)
	if _, ok := splitNumber(digits); !ok {
		switch word := asString(digits); {
		case equalFold(word, "nan"):
			return math.NaN(), true
		case !equalFold(word, "inf") && !equalFold(word, "infinity"):
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(asString(text), bits)
	return value, err == nil
}

// numeral is an unsigned number as it is written.
type numeral struct {
	whole, fraction []byte
	exponent        int
}

func splitNumber(text []byte) (n numeral, ok bool) {
	_, end := scanDigits(text, 0, 0)
	n.whole, text = text[:end], text[end:]
	if len(text) > 0 && text[0] == '.' {
		_, end = scanDigits(text, 1, 0)
		n.fraction, text = text[1:end], text[end:]
	}
	if len(n.whole)+len(n.fraction) == 0 || len(text) == 0 {
		return n, len(n.whole)+len(n.fraction) > 0
	}
	digits, negative := cutSign(text[1:])
	for _, c := range digits {
		if !isDigit(c) {
			return n, false
		}
		n.exponent = min(n.exponent*10+int(c-'0'), 1<<30)
	}
	if negative {
		n.exponent = -n.exponent
	}
	return n, text[0]|0x20 == 'e' && len(digits) > 0
}

// equalFold compares text with a word of lower-case ASCII letters.
func equalFold(text, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i := range len(word) {
		if text[i]|0x20 != word[i] {
			return false
		}
	}
	return true
}

// ParseBool reads true or false, in any case.
func ParseBool(text []byte) (value, ok bool) {
	value = equalFold(asString(text), "true")
	return value, value || equalFold(asString(text), "false")
}

// ParseLooseBool reads what a cast accepts: also t, f, yes, no, y, n, 1 and 0.
func ParseLooseBool(text []byte) (value, ok bool) {
	switch word := asString(text); {
	case word == "1", equalFold(word, "t"), equalFold(word, "y"), equalFold(word, "yes"):
		return true, true
	case word == "0", equalFold(word, "f"), equalFold(word, "n"), equalFold(word, "no"):
		return false, true
	}
	return ParseBool(text)
}

// AppendFloat appends the shortest text that reads back as the same float of that many bits (32 or 64).
// A whole number keeps its point, as in 3.0, and the special values are nan, inf and -inf.
func AppendFloat(dst []byte, value float64, bits int) []byte {
	size := math.Abs(value)
	if bits == 64 && size >= 1e-4 && size < 1e9 {
		// A text of at most 15 digits that reads back as the value is the only one, so it is the shortest.
		if scaled := int64(size*1e6 + 0.5); float64(scaled)/1e6 == size {
			return appendMillionths(dst, scaled, value < 0)
		}
	}
	switch {
	case value != value:
		return append(dst, "nan"...)
	case value > math.MaxFloat64:
		return append(dst, "inf"...)
	case value < -math.MaxFloat64:
		return append(dst, "-inf"...)
	case size >= 1e16, size != 0 && size < 1e-4 && (bits == 64 || float32(size) < 1e-4):
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, value, 'f', -1, bits); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendMillionths(dst []byte, millionths int64, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = AppendInt(dst, millionths/1e6)
	if millionths%1e6 == 0 {
		return append(dst, ".0"...)
	}
	return appendFraction(dst, millionths%1e6)
}

// appendFraction appends a point and millionths without trailing zeros, or nothing for 0.
func appendFraction(dst []byte, millionths int64) []byte {
	if millionths == 0 {
		return dst
	}
	word := digitsOf(uint64(millionths)) >> 16
	dst = binary.LittleEndian.AppendUint64(dst, word<<8|0x30303030303030_00|'.')
	return dst[:len(dst)-7+(bits.Len64(word)+7)/8]
}

// digitsOf spreads a number below 1e8 over eight bytes of 0 to 9, the first digit lowest.
func digitsOf(value uint64) uint64 {
	fours := value/10000 | value%10000<<32
	high := fours * 10486 >> 20 & 0x7F0000007F
	pairs := high | (fours-100*high)<<16
	tens := pairs * 103 >> 10 & 0x000F000F000F000F
	return tens | (pairs-10*tens)<<8
}

// AppendInt appends a number in decimal.
func AppendInt(dst []byte, value int64) []byte {
	if uint64(value) >= 1e8 {
		return strconv.AppendInt(dst, value, 10)
	}
	word := digitsOf(uint64(value))
	zeros := bits.TrailingZeros64(word|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (word|0x3030303030303030)>>(8*zeros))
	return dst[:len(dst)-zeros]
}

// appendPadded appends a number that is not negative, with leading zeros up to the width.
func appendPadded(dst []byte, value int64, width int) []byte {
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if value < limit {
			dst = append(dst, '0')
		}
	}
	return AppendInt(dst, value)
}
