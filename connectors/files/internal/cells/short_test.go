package cells

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow/vec"
)

func cellsOf(text string) Cells {
	c, start := Cells{Bytes: append([]byte(text), make([]byte, Padding)...)}, 0
	for cell := range strings.SplitSeq(text, ",") {
		c.Spans, start = append(c.Spans, vec.NewSpan(start, len(cell))), start+len(cell)+1
	}
	return c
}

var (
	mustBeShort = regexp.MustCompile(`^-?(0|[1-9]\d{0,6})$`)
	mayBeShort  = regexp.MustCompile(`^-?(0|[1-9]\d*|)(\.\d*)?$`)
)

// checkWay holds the short way, with and without the assembly, against the standard library.
func checkWay[T int32 | int64 | float64](t *testing.T, c Cells, parse func(string) (T, error)) {
	for _, way := range []shortWay[T]{shortNumbers[T], func(text []byte, spans []vec.Span, values []T, missed []uint32) []uint32 {
		return shortPortable(text, spans, values, 0, missed)
	}} {
		values := make([]T, len(c.Spans))
		missed := way(c.Bytes, c.Spans, values, make([]uint32, 0, len(values)))
		for row, got := range values {
			cell := c.At(row)
			want, err := parse(string(cell))
			if slices.Contains(missed, uint32(row)) {
				if mustBeShort.Match(cell) {
					t.Fatalf("%q was passed up as %T", cell, got)
				}
			} else if err != nil || got != want || math.Signbit(float64(got)) != math.Signbit(float64(want)) || !mayBeShort.Match(cell) {
				t.Fatalf("%q gave %T %v; want %v, %v", cell, got, got, want, err)
			}
		}
	}
}

func checkShortWays(t *testing.T, text string) {
	c := cellsOf(text)
	checkWay(t, c, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) })
	checkWay(t, c, func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
	checkWay(t, c, func(s string) (int32, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		return int32(n), err
	})
}

func TestShortWaysAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 6000 {
		var text []byte
		for range 13 {
			cell := []byte("-")[:random.IntN(2)]
			for range random.IntN(4 + round%16) {
				cell = append(cell, '0'+byte(random.IntN(10)))
			}
			for range random.IntN(5) / 2 {
				cell = slices.Insert(cell, random.IntN(len(cell)+1), "......-+e :/\x1e\xb0"[random.IntN(14)])
			}
			text = append(append(text, cell...), ',')
		}
		checkShortWays(t, string(text))
	}
}

func FuzzShortWays(f *testing.F) {
	f.Add("-1,,0.14,007,1234567890.1234,.,-,2147483648,1.")
	f.Fuzz(checkShortWays)
}
