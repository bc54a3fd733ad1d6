package convert

import (
	"math/big"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Widen returns a number as an Int128.
func Widen(value int64) types.Int128 { return types.Int128{Lo: uint64(value), Hi: value >> 63} }

// Narrow returns a number as an int64, if it fits.
func Narrow(a types.Int128) (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Add128 returns a+b, and false if that wraps around.
func Add128(a, b types.Int128) (types.Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return types.Int128{Lo: lo, Hi: hi}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Sub128 returns a-b, and false if that wraps around.
func Sub128(a, b types.Int128) (types.Int128, bool) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi := a.Hi - b.Hi - int64(borrow)
	return types.Int128{Lo: lo, Hi: hi}, (a.Hi^b.Hi)&(a.Hi^hi) >= 0
}

// Neg128 returns -a.
func Neg128(a types.Int128) types.Int128 {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return types.Int128{Lo: lo, Hi: -a.Hi - int64(borrow)}
}

// Abs128 returns a without its sign.
func Abs128(a types.Int128) types.Int128 { return negateIf(a, a.Hi < 0) }

func negateIf(a types.Int128, negative bool) types.Int128 {
	if negative {
		return Neg128(a)
	}
	return a
}

// Less128 reports whether a < b.
func Less128(a, b types.Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Compare128 returns -1, 0 or 1 as a is below, equal to or above b.
func Compare128(a, b types.Int128) int {
	switch {
	case a == b:
		return 0
	case Less128(a, b):
		return -1
	}
	return 1
}

// Mul64 returns the full product of two int64s.
func Mul64(a, b int64) types.Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return types.Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// Mul128 returns a*b, and false if that does not fit.
func Mul128(a, b types.Int128) (types.Int128, bool) {
	negative := a.Hi^b.Hi < 0
	if a, b = Abs128(a), Abs128(b); b.Hi != 0 {
		a, b = b, a
	}
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	over, cross := bits.Mul64(uint64(a.Hi), b.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	return negateIf(types.Int128{Lo: lo, Hi: int64(hi)}, negative), b.Hi == 0 && over|carry|hi>>63 == 0
}

// DivMod128 returns a/b, cut towards zero, and the remainder, which has the sign of a. b must not be zero.
func DivMod128(a, b types.Int128) (quotient, remainder types.Int128) {
	x, y := Abs128(a), Abs128(b)
	if y.Hi == 0 {
		quotient.Hi = int64(uint64(x.Hi) / y.Lo)
		quotient.Lo, remainder.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	} else {
		// Dividing by the divisor's top 64 bits gives an estimate that is at most one too large.
		shift := bits.LeadingZeros64(uint64(y.Hi))
		top := uint64(y.Hi)<<shift | y.Lo>>(64-shift)
		estimate, _ := bits.Div64(uint64(x.Hi)>>1, uint64(x.Hi)<<63|x.Lo>>1, top)
		quotient.Lo = max(estimate>>(63-shift), 1) - 1
		product, _ := Mul128(y, quotient)
		if remainder, _ = Sub128(x, product); !Less128(remainder, y) {
			remainder, _ = Sub128(remainder, y)
			quotient.Lo++
		}
	}
	return negateIf(quotient, a.Hi^b.Hi < 0), negateIf(remainder, a.Hi < 0)
}

// ToBig returns a number as a big.Int.
func ToBig(a types.Int128) *big.Int {
	value := big.NewInt(a.Hi)
	return value.Lsh(value, 64).Add(value, new(big.Int).SetUint64(a.Lo))
}

// FromBig returns a big.Int as an Int128, if it fits.
func FromBig(value *big.Int) (types.Int128, bool) {
	size := new(big.Int).Abs(value)
	low := new(big.Int).And(size, new(big.Int).SetUint64(1<<64-1))
	a := types.Int128{Lo: low.Uint64(), Hi: size.Rsh(size, 64).Int64()}
	return negateIf(a, value.Sign() < 0), value.BitLen() < 128
}
