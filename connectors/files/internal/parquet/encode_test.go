package parquet

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func encoded(t *testing.T, v *vec.Vector) *encoder {
	t.Helper()
	_, column := leafOf(t, v.Type)
	e := new(encoder)
	if err := e.encodeChunk([]run{{values: v}}, column); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestIntegersInANarrowRangeRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, size := range []int64{1, 7, 5000, widestRange} {
		for _, low := range []int64{math.MinInt64, -3, math.MaxInt64 - size + 1} {
			for _, step := range []int64{1, 3} {
				values := make([]int64, 4*size)
				want := vec.Of(types.Int64, values)
				want.Nulls, want.Bounds = make([]bool, len(values)), vec.Bounds{Known: true, Min: low, Max: low + (size - 1)}
				for row := range values {
					values[row] = low + int64(row)*7919%size/step*step
					if want.Nulls[row] = int64(row) >= 2*size && random.IntN(9) == 0; want.Nulls[row] {
						values[row] = 1 << 40
					}
				}
				e := encoded(t, want)
				if len(e.dictionary.ranks) == 0 || e.chunks[0].encoding != rleDictionary {
					t.Fatalf("%d integers from %d are not coded by rank", size, low)
				}
				d := decoder{pages: pages{from: bytes.NewReader(e.out), end: int64(len(e.out)), mostSize: len(e.out)}}
				d.leaf, _ = leafOf(t, types.Int64)
				if _, err := d.available(); err != nil {
					t.Fatal(err)
				}
				got, err := d.read(nil, len(values))
				if err != nil {
					t.Fatal(err)
				}
				for row := range values {
					if got.Value(row) != want.Value(row) {
						t.Fatalf("row %d is %v, want %v", row, got.Value(row), want.Value(row))
					}
				}
			}
		}
	}
}

func TestTextStatisticsAreTheExtremes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		builder, texts := vec.NewBuilder(types.Binary), make([][]byte, 1+random.IntN(60))
		start := bytes.Repeat([]byte{byte(-random.IntN(2))}, random.IntN(10))
		for i := range texts {
			texts[i] = slices.Clone(start)
			for range random.IntN(1 << random.IntN(7)) {
				texts[i] = append(texts[i], byte(random.IntN(3)-1))
			}
			builder.AppendBytes(texts[i])
		}
		got := encoded(t, builder.Finish()).chunks[0].statistics
		if !bytes.Equal(got.Min, slices.MinFunc(texts, bytes.Compare)) || !bytes.Equal(got.Max, slices.MaxFunc(texts, bytes.Compare)) {
			t.Fatalf("got %x to %x for %x", got.Min, got.Max, texts)
		}
	}
}
