package convert

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Decimal is an exact number as Go code sees it: Digits × 10^-Scale.
type Decimal struct {
	Digits types.Int128
	Scale  int
}

// String returns the number with all its places, such as 12.50.
func (d Decimal) String() string { return string(AppendDecimal(nil, d.Digits, d.Scale)) }

// Float64 returns the nearest float.
func (d Decimal) Float64() float64 { return DecimalToFloat(d.Digits, d.Scale) }

// MarshalJSON writes the number with all its digits.
func (d Decimal) MarshalJSON() ([]byte, error) { return AppendDecimal(nil, d.Digits, d.Scale), nil }

// Type returns the narrowest decimal type that holds the number at its scale.
func (d Decimal) Type() types.Type {
	precision := max(d.Scale, 1)
	for precision < types.MaxPrecision && !FitsDecimal(d.Digits, precision) {
		precision++
	}
	return types.Decimal(precision, d.Scale)
}

var powersOfTen = func() (powers [types.MaxPrecision + 1]types.Int128) {
	powers[0] = Widen(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = Mul128(powers[i-1], Widen(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) types.Int128 { return powersOfTen[n] }

// FitsDecimal reports whether a number has at most that many digits.
func FitsDecimal(digits types.Int128, precision int) bool {
	size := Abs128(digits)
	return size.Hi >= 0 && Less128(size, powersOfTen[precision])
}

// Rescale changes the number of places, rounding half away from zero. It gives false if that overflows 128 bits.
func Rescale(digits types.Int128, from, to int) (types.Int128, bool) {
	switch {
	case to-from > types.MaxPrecision:
		return digits, digits == types.Int128{}
	case to >= from:
		return Mul128(digits, powersOfTen[to-from])
	case from-to > types.MaxPrecision:
		return types.Int128{}, true
	}
	unit := powersOfTen[from-to]
	quotient, remainder := DivMod128(Abs128(digits), unit)
	if rest, _ := Sub128(unit, remainder); !Less128(remainder, rest) {
		quotient, _ = Add128(quotient, Widen(1))
	}
	return negateIf(quotient, digits.Hi < 0), true
}

// ParseDecimal reads a number, with an optional exponent, as the digits of a decimal(precision, scale).
// Further places are rounded half away from zero.
func ParseDecimal(text []byte, precision, scale int) (types.Int128, bool) {
	digits, _, ok := parseDecimal(text, precision, scale)
	return digits, ok
}

// ParseDecimalExact is ParseDecimal, but refuses a number that would have to be rounded.
func ParseDecimalExact(text []byte, precision, scale int) (types.Int128, bool) {
	digits, exact, ok := parseDecimal(text, precision, scale)
	return digits, ok && exact
}

// ParseAnyDecimal reads a number with as many places as it is written with.
func ParseAnyDecimal(text []byte) (Decimal, bool) {
	unsigned, _ := cutSign(text)
	n, ok := splitNumber(unsigned)
	if !ok {
		return Decimal{}, false
	}
	scale := min(max(len(n.fraction)-n.exponent, 0), types.MaxPrecision)
	digits, ok := ParseDecimalExact(text, types.MaxPrecision, scale)
	return Decimal{Digits: digits, Scale: scale}, ok
}

func parseDecimal(text []byte, precision, scale int) (digits types.Int128, exact, ok bool) {
	unsigned, negative := cutSign(text)
	small, end := scanDigits(unsigned, 0, 0)
	whole, places := end, 0
	if end < len(unsigned) && unsigned[end] == '.' {
		small, end = scanDigits(unsigned, end+1, small)
		places = end - whole - 1
	}
	if end == len(unsigned) && whole+places > 0 && places <= scale && whole+scale <= 18 {
		digits, exact, ok = types.Int128{Lo: small * powersOfTen[scale-places].Lo}, true, true
	} else if n, valid := splitNumber(unsigned); valid {
		digits, exact, ok = n.scaled(scale)
	}
	return negateIf(digits, negative), exact, ok && Less128(digits, powersOfTen[precision])
}

// scaled returns the numeral times 10^scale, rounded to a whole number.
func (n numeral) scaled(scale int) (digits types.Int128, exact, ok bool) {
	wanted := len(n.whole) + n.exponent + scale // how many more digits lie before the point
	exact = true
	for _, part := range [...][]byte{n.whole, n.fraction} {
		for _, c := range part {
			switch {
			case wanted > 0:
				if !Less128(digits, powersOfTen[types.MaxPrecision-1]) {
					return digits, false, false
				}
				digits, _ = Mul128(digits, Widen(10))
				digits, _ = Add128(digits, Widen(int64(c-'0')))
			case wanted == 0 && c >= '5':
				digits, _ = Add128(digits, Widen(1))
			}
			exact = exact && (wanted > 0 || c == '0')
			wanted--
		}
	}
	digits, ok = Rescale(digits, 0, max(wanted, 0))
	return digits, exact, ok
}

// AppendDecimal appends a decimal with all its places.
func AppendDecimal(dst []byte, digits types.Int128, scale int) []byte {
	if digits.Hi < 0 {
		dst, digits = append(dst, '-'), Neg128(digits)
	}
	start := len(dst)
	if dst = appendUnsigned(dst, digits); scale <= 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

func appendUnsigned(dst []byte, digits types.Int128) []byte {
	if small, ok := Narrow(digits); ok {
		return AppendInt(dst, small)
	}
	high, low := DivMod128(digits, powersOfTen[18])
	return appendPadded(appendUnsigned(dst, Abs128(high)), int64(Abs128(low).Lo), 18)
}

// DecimalToFloat returns the float that is nearest to a decimal.
func DecimalToFloat(digits types.Int128, scale int) float64 {
	if small, ok := Narrow(digits); ok && uint64(small+1<<53) <= 1<<54 && uint(scale) < uint(len(exactPowers)) {
		return float64(small) / exactPowers[scale]
	}
	var buffer [64]byte
	value, _ := strconv.ParseFloat(asString(AppendDecimal(buffer[:0], digits, scale)), 64)
	return value
}

// FloatToDecimal rounds a float of that many bits (32 or 64) half away from zero, as it is printed: 1.005 gives 1.01.
func FloatToDecimal(value float64, bits, precision, scale int) (types.Int128, bool) {
	if bits == 64 && scale < len(exactPowers) {
		scaled := value * exactPowers[scale]
		if nearest := math.RoundToEven(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-nearest) < 0.499 {
			digits := Widen(int64(nearest))
			return digits, FitsDecimal(digits, precision)
		}
	}
	var buffer [32]byte
	return ParseDecimal(strconv.AppendFloat(buffer[:0], value, 'e', -1, bits), precision, scale)
}

// trimZeros drops the zeros that end a fraction, and then the point, but keeps at least that many places.
func trimZeros(number []byte, places int) []byte {
	point := bytes.IndexByte(number, '.')
	for point >= 0 && len(number) > point+1+places && number[len(number)-1] == '0' {
		number = number[:len(number)-1]
	}
	return bytes.TrimSuffix(number, []byte("."))
}
