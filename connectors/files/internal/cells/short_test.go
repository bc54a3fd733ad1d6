package cells

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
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
			if _, passedUp := slices.BinarySearch(missed, uint32(row)); passedUp {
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

func TestDatesAgreeWithTheStandardLibrary(t *testing.T) {
	var text []byte
	for year := 0; year < 10000; year += 1 + year%7 {
		for _, rest := range []string{"-01-01", "-02-28", "-02-29", "-03-01", "-04-31", "-12-31", "-13-01", "-00-10", "-10-00", "-10-1x", "-10:11", "-10-111"} {
			text = fmt.Appendf(text, "%04d%s,%04[1]d-%02[3]d-%02d,", year, rest, year%100, year%37)
		}
	}
	c := cellsOf(string(text))
	values, misfits := NewConverter(Format{Type: types.Date}).Convert(nil, c)
	for row := range c.Spans[:len(c.Spans)-1] {
		want, err := time.Parse(time.DateOnly, string(c.At(row)))
		if _, bad := slices.BinarySearch(misfits, row); bad != (err != nil) || !bad && int64(values.Int32s()[row])*86400 != want.Unix() {
			t.Fatalf("%s gave %v", c.At(row), values.Value(row))
		}
	}
}
