package output

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func checkSame(t *testing.T, fast, slow Column, rows int) {
	t.Helper()
	got := strings.Split(string(Join(nil, []Column{fast}, rows, ',', "\r\n")), "\r\n")
	for row, span := range slow.Spans {
		if want := string(slow.Bytes[span.Start():span.End()]); got[row] != want {
			t.Fatalf("row %d: got %q, want %q", row, got[row], want)
		}
	}
}

func TestNumbersAreSpeltAsACastSpellsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	integers := []int64{0, -1, math.MinInt64, math.MaxInt64}
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), 1e-4, 9.9e-5, 5e-324, 999999999.999999, 1e9, 0.1 + 0.2}
	for power := int64(1); power < 1e18; power *= 10 {
		integers = append(integers, power-1, power, power+1, 1-power, -power)
	}
	for len(integers) < 200003 {
		integers = append(integers, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range integers {
		floats = append(floats, float64(n)/math.Pow10(random.IntN(9)))
	}
	for _, v := range []*vec.Vector{vec.Of(types.Int64, integers), vec.Of(types.Float64, floats), vec.Of(types.Int32, []int32{math.MinInt32, 0, 7, -5, 9})} {
		var fast, slow Column
		fast.FillPlain(v, nil)
		slow.Fill(v, nil, convert.AppendText)
		checkSame(t, fast, slow, v.Len)
	}
}

func TestStringsThatNeedCareAreFound(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 9))
	builder := vec.NewBuilder(types.String)
	for range 20000 {
		text := bytes.Repeat([]byte("a"), random.IntN(100))
		if len(text) > 0 {
			text[random.IntN(len(text))] = "abN,\"\t|"[random.IntN(7)]
		}
		if builder.AppendBytes(text); random.IntN(9) == 0 {
			builder.AppendNull()
		}
	}
	v := builder.Finish()
	spell := func(dst []byte, v *vec.Vector, row int) []byte {
		if text := v.At(v.Spans()[row]); len(text) == 0 || text[0] == 'N' || bytes.ContainsAny(text, ",\"\t|") {
			dst = append(dst, '!')
		}
		return convert.AppendText(dst, v, row)
	}
	var fast, slow Column
	fast.FillStrings(v, []byte("null"), [4]byte([]byte(",\"\t|")), &[256]bool{'N': true}, spell)
	slow.Fill(v, []byte("null"), spell)
	checkSame(t, fast, slow, v.Len)
}
