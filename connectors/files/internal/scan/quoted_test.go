package scan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dataflow/vec"
)

func TestQuotesAreStrippedAndUndoubled(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 3000 {
		text, spans := bytes.Repeat([]byte("#"), 300), make([]vec.Span, 200)
		for range 1 << random.IntN(9) {
			text[random.IntN(len(text))] = '"'
		}
		for row := range spans {
			start := random.IntN(len(text) - 8)
			spans[row] = vec.NewSpan(start, random.IntN(min(80, len(text)-7-start)))
		}
		got, quoted := slices.Clone(spans), make([]bool, len(spans))
		others, stripped := StripQuotes(text, got, quoted, make([]uint32, len(spans)), '"')
		for row, span := range spans {
			field := text[span.Start():span.End()]
			if value := AppendUndoubled(nil, field, '"'); !bytes.Equal(value, bytes.ReplaceAll(field, []byte(`""`), []byte(`"`))) {
				t.Fatalf("%s became %s", field, value)
			}
			opens, listed := text[span.Start()] == '"', slices.Contains(others, uint32(row))
			right := got[row] == span && (listed || !opens)
			if quoted[row] {
				right = opens && !listed && len(field) >= 2 && bytes.IndexByte(field[1:], '"') == len(field)-2 &&
					got[row] == vec.NewSpan(span.Start()+1, len(field)-2)
			}
			if stripped && !right {
				t.Fatalf("%s: quoted %v, listed %v, span %x", field, quoted[row], listed, got[row])
			}
		}
	}
}
