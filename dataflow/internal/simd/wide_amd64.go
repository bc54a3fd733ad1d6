package simd

import "golang.org/x/sys/cpu"

// Each Wide function does the start of a job with vector instructions, and says how many values it has done.
// The assembly takes its length from the first slice, which is a multiple of 32.

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// blocks returns how many of n values the assembly may do.
func blocks(n int) int {
	if !hasAVX2 {
		return 0
	}
	return n &^ 31
}

// positions lists the set bits of each byte, one to a byte.
var positions = func() (table [256]uint64) {
	for mask := range table {
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 != 0 {
				table[mask] = table[mask]<<8 | uint64(bit)
			}
		}
	}
	return table
}()

func flip(invert bool) uint64 { return uint64(Bit(invert)) * lowBits }

func combineWide(dst, a, b []byte, flipA, flipB, flipResult uint64) (done int) {
	if done = blocks(len(dst)); done > 0 {
		combineAVX2(dst[:done], a, b, flipA, flipB, flipResult)
	}
	return done
}

func countWide(mask []byte) (count, done int) {
	if done = blocks(len(mask)); done > 0 {
		count = countAVX2(mask[:done])
	}
	return count, done
}

func selectWide(dst []uint32, mask []byte) (count, done int) {
	if done = blocks(len(dst)); done > 0 {
		count = selectAVX2(dst[:done], mask, &positions)
	}
	return count, done
}

func addMaskWide(dst []uint32, mask []byte) (done int) {
	if done = blocks(len(dst)); done > 0 {
		addMaskAVX2(dst[:done], mask)
	}
	return done
}

func blendWide(dst []uint64, mask []byte, yes, no []uint64) (done int) {
	if done = blocks(len(dst)); done > 0 {
		blendAVX2(dst[:done], mask, yes, no)
	}
	return done
}

func within32Wide(dst []bool, values []int32, low, high int32, outside bool) (done int) {
	if done = blocks(len(dst)); done > 0 {
		outside32AVX2(dst[:done], values, int64(low), int64(high), flip(!outside))
	}
	return done
}

func within64Wide(dst []bool, values []int64, low, high int64, outside bool) (done int) {
	if done = blocks(len(dst)); done > 0 {
		outside64AVX2(dst[:done], values, low, high, flip(!outside))
	}
	return done
}

func withinFloatWide(dst []bool, values []float64, low, high float64, outside bool) (done int) {
	if done = blocks(len(dst)); done > 0 {
		withinFloatAVX2(dst[:done], values, low, high, flip(outside))
	}
	return done
}

func less64Wide(dst []bool, a, b []int64, invert bool) (done int) {
	if done = blocks(len(dst)); done > 0 {
		less64AVX2(dst[:done], a, b, flip(invert))
	}
	return done
}

func lessFloatWide(dst []bool, a, b []float64, invert bool) (done int) {
	if done = blocks(len(dst)); done > 0 {
		lessFloatAVX2(dst[:done], a, b, flip(invert))
	}
	return done
}

var floatLoops = [...]func(dst, a, b []float64){addFloatsAVX2, subtractFloatsAVX2, multiplyFloatsAVX2, divideFloatsAVX2}

func floatsWide(op FloatOp, dst, a, b []float64) (done int) {
	if done = blocks(len(dst)); done > 0 {
		floatLoops[op](dst[:done], a, b)
	}
	return done
}

func add64Wide(dst, a, b []int64) (done int, wrapped int64) {
	if done = blocks(len(dst)); done > 0 {
		wrapped = add64AVX2(dst[:done], a, b)
	}
	return done, wrapped
}

func subtract64Wide(dst, a, b []int64) (done int, wrapped int64) {
	if done = blocks(len(dst)); done > 0 {
		wrapped = subtract64AVX2(dst[:done], a, b)
	}
	return done, wrapped
}

func multiplySmallWide(dst, a, b []int64) (done int, large int64) {
	if done = blocks(len(dst)); done > 0 {
		large = multiplySmallAVX2(dst[:done], a, b)
	}
	return done, large
}

func widen32Wide(dst []int64, values []int32) (done int) {
	if done = blocks(len(dst)); done > 0 {
		widen32AVX2(dst[:done], values)
	}
	return done
}

func toFloatWide(dst []float64, values []int64) (done int) {
	if done = blocks(len(dst)); done > 0 {
		toFloatAVX2(dst[:done], values)
	}
	return done
}

//go:noescape
func combineAVX2(dst []byte, a []byte, b []byte, flipA uint64, flipB uint64, flipResult uint64)

//go:noescape
func countAVX2(mask []byte) int

//go:noescape
func selectAVX2(dst []uint32, mask []byte, table *[256]uint64) int

//go:noescape
func addMaskAVX2(dst []uint32, mask []byte)

//go:noescape
func blendAVX2(dst []uint64, mask []byte, yes []uint64, no []uint64)

//go:noescape
func outside32AVX2(dst []bool, values []int32, low int64, high int64, flip uint64)

//go:noescape
func outside64AVX2(dst []bool, values []int64, low int64, high int64, flip uint64)

//go:noescape
func withinFloatAVX2(dst []bool, values []float64, low float64, high float64, flip uint64)

//go:noescape
func less64AVX2(dst []bool, a []int64, b []int64, flip uint64)

//go:noescape
func lessFloatAVX2(dst []bool, a []float64, b []float64, flip uint64)

//go:noescape
func addFloatsAVX2(dst []float64, a []float64, b []float64)

//go:noescape
func subtractFloatsAVX2(dst []float64, a []float64, b []float64)

//go:noescape
func multiplyFloatsAVX2(dst []float64, a []float64, b []float64)

//go:noescape
func divideFloatsAVX2(dst []float64, a []float64, b []float64)

//go:noescape
func add64AVX2(dst []int64, a []int64, b []int64) int64

//go:noescape
func subtract64AVX2(dst []int64, a []int64, b []int64) int64

//go:noescape
func multiplySmallAVX2(dst []int64, a []int64, b []int64) int64

//go:noescape
func widen32AVX2(dst []int64, values []int32)

//go:noescape
func toFloatAVX2(dst []float64, values []int64)
