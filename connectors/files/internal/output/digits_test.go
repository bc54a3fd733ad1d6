package output

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/dataflow/convert"
)

func TestFloatsAreSpeltAsACastSpellsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 200_000 {
		scale := math.Pow10(random.IntN(24) - 6)
		few := float64(random.Int64N(1<<random.IntN(56))) / math.Pow10(random.IntN(20))
		binary := math.Ldexp(float64(random.Int64N(1<<random.IntN(54))), -random.IntN(60))
		for _, near := range []float64{random.NormFloat64() * scale, scale, few, -binary, math.Float64frombits(random.Uint64())} {
			for _, value := range []float64{near, math.Nextafter(near, 0), math.Nextafter(near, math.Inf(1))} {
				if got, want := appendFloat(nil, value), convert.AppendFloat(nil, value, 64); string(got) != string(want) {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	}
}
