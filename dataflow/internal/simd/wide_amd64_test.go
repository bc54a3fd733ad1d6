package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func draw[T any](random *rand.Rand, n int, from ...T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = from[random.IntN(len(from))]
	}
	return values
}

// everything runs every loop on values drawn from the seed, and returns the results as text.
func everything(seed uint64) (results []string) {
	random := rand.New(rand.NewPCG(seed, 1))
	n, invert := random.IntN(140), seed&1 == 0
	wholes := []int64{0, 1, -1, 7, math.MaxInt32, math.MinInt32, 1 << 31, 1<<53 + 1, random.Int64(), -random.Int64(), math.MaxInt64, math.MinInt64}
	wholes = wholes[:4+random.IntN(9)]
	fractions := []float64{0, math.Copysign(0, -1), 0.1, -7, 7, math.Inf(1), math.Inf(-1), math.NaN()}
	a, b, x, y := draw(random, n, wholes...), draw(random, n, wholes...), draw(random, n, fractions...), draw(random, n, fractions...)
	narrow := draw[int32](random, n, 0, -1, -2, 7, 8, math.MaxInt32, math.MinInt32)
	p, q, mask := make([]bool, n), make([]bool, n), make([]bool, n)
	copy(Bytes(p), draw[byte](random, n, 0, 1, 0xFE, 0x37))
	copy(Bytes(q), draw[byte](random, n, 0, 1, 0x80))
	ints, floats, counts, words := make([]int64, n), make([]float64, n), make([]uint32, n), make([]uint64, n)
	for _, loop := range []func() any{
		func() any { And(mask, p, q); return Bytes(mask) },
		func() any { AndNot(mask, p, q); return Bytes(mask) },
		func() any { Or(mask, p, q); return Bytes(mask) },
		func() any { Not(mask, p); return Bytes(mask) },
		func() any { return Count(p) },
		func() any { return Select(make([]uint32, n), p) },
		func() any { AddMask(counts, p); AddMask(counts, q); return counts },
		func() any {
			Blend(words, p, draw[uint64](random, n, 1, 2), draw[uint64](random, n, 3, 1<<63))
			return words
		},
		func() any { Within32(mask, narrow, -1, 7, invert); return Bytes(mask) },
		func() any { Within64(mask, a, -1, math.MaxInt32, invert); return Bytes(mask) },
		func() any { WithinFloat(mask, x, -7, 0, invert); return Bytes(mask) },
		func() any { Less64(mask, a, b, invert); return Bytes(mask) },
		func() any { LessFloat(mask, x, y, invert); return Bytes(mask) },
		func() any { Floats(FloatOp(seed%4), floats, x, y); return floats },
		func() any { return []any{Add64(ints, a, b), ints} },
		func() any { return []any{Subtract64(ints, a, b), ints} },
		func() any { return ints[:n*int(Bit(MultiplySmall(ints, a, b)))] },
		func() any { Widen32(ints, narrow); return ints },
		func() any { ToFloat(floats, a); return floats },
	} {
		results = append(results, fmt.Sprint(loop()))
	}
	return results
}

func TestAssemblyAgreesWithGo(t *testing.T) {
	available := hasAVX2
	defer func() { hasAVX2 = available }()
	for seed := range uint64(300) {
		hasAVX2 = available
		got := everything(seed)
		hasAVX2 = false
		for i, want := range everything(seed) {
			if got[i] != want {
				t.Fatalf("seed %d, loop %d:\n got %s\nwant %s", seed, i, got[i], want)
			}
		}
	}
}
