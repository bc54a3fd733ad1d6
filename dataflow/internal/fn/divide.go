package fn

import (
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// divisor divides by a constant of at least 2 with a multiplication, after Granlund and Montgomery.
type divisor struct {
	by    int64
	magic uint64
	shift uint
}

func newDivisor(by int64) divisor {
	shift := uint(bits.Len64(uint64(by-1)) - 1)
	magic, _ := bits.Div64(1<<shift, 0, uint64(by))
	return divisor{by: by, magic: magic + 1, shift: shift}
}

func (d divisor) unsigned(x int64) int64 {
	high, _ := bits.Mul64(uint64(x), d.magic)
	return int64(high >> (d.shift & 63))
}

// floor divides and rounds down.
func (d divisor) floor(x int64) int64 { return d.unsigned(x^x>>63) ^ x>>63 }

// cut divides and rounds towards zero.
func (d divisor) cut(x int64) int64 {
	sign := x >> 63
	return d.unsigned(x^sign-sign) ^ sign - sign
}

// floorDivide divides by a number that is not zero, and rounds down.
func floorDivide(a, b int64) int64 {
	if a%b != 0 && a^b < 0 {
		return a/b - 1
	}
	return a / b
}

// bindIntDivision binds //, % and floor_div.
func bindIntDivision(b *binding) kernel {
	by, _ := literalOf[int64](b.call.Args[1])
	if by < 2 {
		b.Cost = 8
		return divideInts(b.call.Name)
	}
	b.keep(0)
	b.Cost = 2
	return divideByConstant(b.call.Name, by)
}

func divideByConstant(name string, by int64) kernel {
	constant := newDivisor(by)
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		d, in, bounds := constant, args[0].Int64s(), args[0].Bounds
		positive := within(args[0], 0, math.MaxInt64)
		switch {
		case name == "%" && positive:
			each(out, in, func(x int64) int64 { return x - d.unsigned(x)*d.by })
			return bounded(v, 0, min(by-1, bounds.Max))
		case name == "%":
			each(out, in, func(x int64) int64 { return x - d.cut(x)*d.by })
			return bounded(v, 1-by, by-1)
		case positive:
			each(out, in, func(x int64) int64 { return d.unsigned(x) })
		case name == "//":
			each(out, in, func(x int64) int64 { return d.cut(x) })
		default:
			each(out, in, func(x int64) int64 { return d.floor(x) })
		}
		if bounds.Known {
			bounded(v, d.floor(bounds.Min), d.cut(bounds.Max))
		}
		return v
	}
}

func divideInts(name string) kernel {
	remainder, floors := name == "%", name == "floor_div"
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		a, b := args[0].Int64s()[:len(out)], args[1].Int64s()[:len(out)]
		for i := range out {
			switch x, y := a[i], b[i]; {
			case y == 0:
				j.setNull(i)
			case remainder:
				out[i] = x % y
			case y == -1 && x == math.MinInt64:
				j.fail(i, intOverflow)
			case floors:
				out[i] = floorDivide(x, y)
			default:
				out[i] = x / y
			}
		}
		return v
	}
}
