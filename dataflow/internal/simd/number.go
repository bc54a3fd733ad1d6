package simd

import "math"

// Within32 marks the values from low to high, or with outside all others. low must not exceed high.
func Within32(dst []bool, values []int32, low, high int32, outside bool) {
	values = values[:len(dst)]
	for i := within32Wide(dst, values, low, high, outside); i < len(dst); i++ {
		dst[i] = uint32(values[i]-low) <= uint32(high-low) != outside
	}
}

// Within64 is Within32 for int64.
func Within64(dst []bool, values []int64, low, high int64, outside bool) {
	values = values[:len(dst)]
	for i := within64Wide(dst, values, low, high, outside); i < len(dst); i++ {
		dst[i] = uint64(values[i]-low) <= uint64(high-low) != outside
	}
}

// WithinFloat is Within32 for float64. NaN is outside every range.
func WithinFloat(dst []bool, values []float64, low, high float64, outside bool) {
	values = values[:len(dst)]
	for i := withinFloatWide(dst, values, low, high, outside); i < len(dst); i++ {
		dst[i] = Bit(values[i] >= low)&Bit(values[i] <= high) != Bit(outside)
	}
}

// Less64 marks where a < b, or with invert where it is not.
func Less64(dst []bool, a, b []int64, invert bool) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := less64Wide(dst, a, b, invert); i < len(dst); i++ {
		dst[i] = a[i] < b[i] != invert
	}
}

// LessFloat is Less64 for float64, with NaN above every number.
func LessFloat(dst []bool, a, b []float64, invert bool) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := lessFloatWide(dst, a, b, invert); i < len(dst); i++ {
		dst[i] = Bit(a[i] == a[i])&^Bit(a[i] >= b[i]) != Bit(invert)
	}
}

// FloatOp is an arithmetic operator.
type FloatOp int

// The operators of Floats.
const (
	Add FloatOp = iota
	Subtract
	Multiply
	Divide
)

// Floats sets dst to a op b.
func Floats(op FloatOp, dst, a, b []float64) {
	done := floatsWide(op, dst, a[:len(dst)], b[:len(dst)])
	dst, a, b = dst[done:], a[done:len(dst)], b[done:len(dst)]
	switch op {
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Subtract:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Multiply:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case Divide:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	}
}

// Add64 sets dst to a+b, and reports whether no sum wrapped around.
func Add64(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	i, wrapped := add64Wide(dst, a, b)
	for ; i < len(dst); i++ {
		sum := a[i] + b[i]
		wrapped |= (a[i] ^ sum) & (b[i] ^ sum)
		dst[i] = sum
	}
	return wrapped >= 0
}

// Subtract64 sets dst to a-b, and reports whether no difference wrapped around.
func Subtract64(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	i, wrapped := subtract64Wide(dst, a, b)
	for ; i < len(dst); i++ {
		difference := a[i] - b[i]
		wrapped |= (a[i] ^ b[i]) & (a[i] ^ difference)
		dst[i] = difference
	}
	return wrapped >= 0
}

// MultiplySmall sets dst to a*b if every factor fits an int32, and otherwise returns false.
func MultiplySmall(dst, a, b []int64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	i, large := multiplySmallWide(dst, a, b)
	for ; i < len(dst); i++ {
		large |= (a[i] - math.MinInt32) | (b[i] - math.MinInt32)
		dst[i] = a[i] * b[i]
	}
	return large>>32 == 0
}

// Widen32 converts int32 to int64.
func Widen32(dst []int64, values []int32) {
	values = values[:len(dst)]
	for i := widen32Wide(dst, values); i < len(dst); i++ {
		dst[i] = int64(values[i])
	}
}

// ToFloat converts int64 to float64.
func ToFloat(dst []float64, values []int64) {
	values = values[:len(dst)]
	for i := toFloatWide(dst, values); i < len(dst); i++ {
		dst[i] = float64(values[i])
	}
}
