package output

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
)

var powersOfFive = func() (powers [21]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// appendFloat gives the text of convert.AppendFloat, sooner for computed values, which need all their digits.
func appendFloat(dst []byte, value float64) []byte {
	digits, places, ok := shortestDigits(math.Abs(value))
	if !ok {
		return convert.AppendFloat(dst, value, 64)
	}
	if value < 0 {
		dst = append(dst, '-')
	}
	const zeros = 0x3030303030303030
	var text [24 + 32]byte
	top, middle, bottom := digits/1e16<<56, eightDigits(digits/1e8%1e8), eightDigits(digits%1e8)
	binary.LittleEndian.PutUint64(text[:], top|zeros)
	binary.LittleEndian.PutUint64(text[8:], middle|zeros)
	binary.LittleEndian.PutUint64(text[16:], bottom|zeros)
	point, first, end := 24-places, 8-(bits.Len64(top)+7)/64, 16+(bits.Len64(bottom)+7)/8
	if bottom == 0 {
		end = 8 + (bits.Len64(middle)+7)/8
	}
	// Both parts move in blocks of a fixed size, which needs no call.
	type block = [16]byte
	first = min(first, point-1)
	at := len(dst) + point - first
	dst = slices.Grow(dst, 64)
	*(*block)(dst[len(dst):cap(dst)]) = block(text[first:])
	after := dst[at:cap(dst)]
	after[0], *(*block)(after[1:]), *(*block)(after[17:]) = '.', block(text[point:]), block(text[point+16:])
	return dst[:at+1+max(end-point, 1)]
}

// shortestDigits returns, as 16 or 17 digits and a number of decimal places, the decimal with the most trailing
// zeros that reads back as size. It serves the sizes at which 128 bits make that exact.
func shortestDigits(size float64) (digits uint64, places int, ok bool) {
	fraction := math.Float64bits(size) & (1<<52 - 1)
	if !(size >= 1e-4 && size < 1e15) || fraction == 0 {
		return 0, 0, false
	}
	// At this many places neighbouring floats are from 1 to 10 apart. The factor is the logarithm of 2.
	exponent := int(math.Float64bits(size)>>52) - 1075
	places = -(exponent * 315653 >> 20)
	shift, halfGap := uint(1-exponent-places)&63, powersOfFive[places]
	high, low := bits.Mul64(2*(fraction|1<<52), halfGap)
	whole, rest, half := high<<(64-shift)|low>>shift, low&(1<<shift-1), uint64(1)<<shift>>1
	least, most := whole+uint64(int64(rest-halfGap)>>shift)+1, whole+(rest+halfGap)>>shift
	digits = whole + (rest+half)>>shift
	if tens := most / 10 * 10; tens >= least {
		digits = tens
	}
	return digits, places, rest != half
}

// eightDigits returns the digits of n, which is under 1e8, one to a byte with the first lowest.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7F_0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F_000F_000F_000F
	return tens | (twos-10*tens)<<8
}
