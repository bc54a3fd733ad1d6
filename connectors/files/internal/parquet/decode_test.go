package parquet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func TestHybridRoundTripsAtEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 32; width++ {
		for range 50 {
			var want []uint32
			for range random.IntN(700) {
				want = append(want, slices.Repeat([]uint32{random.Uint32() >> (32 - width)}, 1+random.IntN(200)/199*99)...)
			}
			h := hybrid{data: slices.Grow(appendHybrid(nil, want, width), padding), width: width}
			got := make([]uint32, len(want))
			for rest := got; len(rest) > 0; {
				n := 1 + random.IntN(len(rest))
				if err := h.read(rest[:n]); err != nil {
					t.Fatal(err)
				}
				rest = rest[n:]
			}
			portable := make([]uint32, len(want))
			unpackPortable(portable, slices.Grow(appendPacked(nil, want, width), padding)[:len(want)*width/8+8], 0, width)
			if !slices.Equal(got, want) || !slices.Equal(portable, want) {
				t.Fatalf("at width %d:\n got %v\n and %v\nwant %v", width, got, portable, want)
			}
		}
	}
}

var fuzzedTypes = []types.Type{types.Bool, types.Int32, types.Float64, types.String, types.Decimal(30, 2)}

func leafOf(t testing.TB, kind types.Type) (*leaf, *schema.Column) {
	node, err := nodeOf(types.Field{Name: "c", Type: kind})
	if err != nil {
		t.Fatal(err)
	}
	column := schema.NewColumn(node.(*schema.PrimitiveNode), 1, 0)
	return newLeaf(0, column, nil, kind), column
}

// withoutChecksums rewrites pages so that a change to them reaches the decoder.
func withoutChecksums(data []byte) (out []byte) {
	for len(data) > 0 {
		h, length, _ := parseHeader(data)
		h.checksum = 0
		header := bytes.Replace(h.appendTo(nil), []byte{0x15, 0, 0x3C}, []byte{0x4C}, 1)
		header = bytes.Replace(header, []byte{0x15, 0, 0x1C}, []byte{0x2C}, 1)
		out, data = slices.Concat(out, header, data[length:][:h.storedSize]), data[length+h.storedSize:]
	}
	return out
}

func FuzzPages(f *testing.F) {
	for i, value := range []any{true, int32(7), 1.5, "é", types.Int128{Lo: 9}} {
		for _, rows := range []int{1, 40} {
			builder := vec.NewBuilder(fuzzedTypes[i])
			for range rows {
				builder.Append(value)
				builder.AppendNull()
			}
			_, column := leafOf(f, fuzzedTypes[i])
			e := new(encoder)
			if err := e.encodeChunk([]run{{values: asStored(builder.Finish())}}, column); err != nil {
				f.Fatal(err)
			}
			f.Add(withoutChecksums(e.out), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, kind uint8) {
		d := decoder{pages: pages{from: bytes.NewReader(data), end: int64(len(data)), mostSize: len(data)}}
		d.leaf, _ = leafOf(t, fuzzedTypes[int(kind)%len(fuzzedTypes)])
		for range 20 {
			n, err := d.available()
			if err != nil {
				return
			}
			v, err := d.read(nil, min(n, 33))
			if err != nil {
				return
			}
			for row := range v.Len {
				v.Value(row) // panics if a span or a code leads nowhere
			}
		}
	})
}

func FuzzTranscode(f *testing.F) {
	f.Add([]byte{128, 1, 4, 3, 2, 2, 1, 0, 0, 0, 1, 0, 0, 0, 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'}, uint8(deltaLengthBytes), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, encoding, width uint8) {
		const most = 1000
		plain, err := toPlain(nil, slices.Grow(data, padding), int(encoding%10), int(width%3*4), most)
		if err == nil && len(plain) > (most+1)*(len(data)+8) {
			t.Fatalf("%d bytes grew to %d", len(data), len(plain))
		}
	})
}
