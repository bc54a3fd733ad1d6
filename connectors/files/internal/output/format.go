package output

import (
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// slack is how far past a field it may be read and written, so that it moves in blocks of a fixed size.
const slack = 32

// Column is the text of each row of one column. Once it is filled, its Bytes end with the text of null.
type Column struct {
	Bytes []byte
	Spans []vec.Span
	// missed lists the rows that the assembly left to be spelt one by one.
	missed []uint32
	wide   []int64
}

func (c *Column) reset(rows int) {
	c.Bytes, c.Spans, c.missed = c.Bytes[:0], slices.Grow(c.Spans[:0], rows)[:rows], slices.Grow(c.missed[:0], rows)
}

// Fill sets each row of a Flat vector that is not null to what spell appends, and the others to the text of null.
func (c *Column) Fill(v *vec.Vector, null []byte, spell Speller) {
	c.reset(v.Len)
	c.finish(v, 0, null, spell)
}

// FillPlain is Fill with the text of a cast to string.
func (c *Column) FillPlain(v *vec.Vector, null []byte) {
	c.reset(v.Len)
	done, spell := 0, Speller(convert.AppendText)
	switch v.Type.Kind {
	case types.KindInt32:
		c.wide = slices.Grow(c.wide[:0], v.Len)[:v.Len]
		for row, value := range v.Int32s() {
			c.wide[row] = int64(value)
		}
		done = spellWide(c, c.wide)
	case types.KindInt64:
		values := v.Int64s()
		done, spell = spellWide(c, values), func(dst []byte, _ *vec.Vector, row int) []byte { return convert.AppendInt(dst, values[row]) }
	case types.KindFloat64:
		values := v.Float64s()
		done, spell = spellWide(c, values), func(dst []byte, _ *vec.Vector, row int) []byte { return appendFloat(dst, values[row]) }
	case types.KindDate:
		days := v.Int32s()
		spell = func(dst []byte, _ *vec.Vector, row int) []byte { return convert.AppendDate(dst, days[row]) }
	}
	c.finish(v, done, null, spell)
}

// FillStrings is Fill for strings that spell would append as they are,
// unless they are empty, hold one of the special bytes, or start with one that is marked in firsts.
func (c *Column) FillStrings(v *vec.Vector, null []byte, special [4]byte, firsts *[256]bool, spell Speller) {
	c.reset(v.Len)
	done := c.copyWide(v, special)
	for row, span := range v.Spans()[:done] {
		if span.Len() == 0 || firsts[v.Bytes[span.Start()]] {
			c.missed = append(c.missed, uint32(row))
		}
	}
	c.finish(v, done, null, spell)
}

// finish spells the rows that were missed or lie past those done, and the nulls.
func (c *Column) finish(v *vec.Vector, done int, null []byte, spell Speller) {
	text, spans, nulls := c.Bytes, c.Spans, v.Nulls
	for row := done; row < len(spans); row++ {
		c.missed = append(c.missed, uint32(row))
	}
	for _, row := range c.missed {
		if start := len(text); nulls == nil || !nulls[row] {
			text = spell(text, v, int(row))
			spans[row] = vec.NewSpan(start, len(text)-start)
		}
	}
	SetNulls(spans, nulls, vec.NewSpan(len(text), len(null)))
	c.Bytes = slices.Grow(append(text, null...), slack)
}

// SetNulls gives the marked rows the span of null's text.
func SetNulls(spans []vec.Span, nulls []bool, null vec.Span) {
	spans = spans[:len(nulls)]
	for row, isNull := range nulls {
		span := spans[row]
		if isNull {
			span = null
		}
		spans[row] = span
	}
}

func totalLen(spans []vec.Span) int {
	total := 0
	for ; len(spans) >= 4; spans = spans[4:] {
		total += spans[0].Len() + spans[1].Len() + spans[2].Len() + spans[3].Len()
	}
	for _, span := range spans {
		total += span.Len()
	}
	return total
}

// Join appends the rows of columns that were filled. A delimiter follows each field, and end the last instead.
func Join(dst []byte, columns []Column, rows int, delimiter byte, end string) []byte {
	size := rows * (len(columns) - 1 + len(end))
	sources := make([]source, len(columns))
	for i, c := range columns {
		size += totalLen(c.Spans[:rows])
		sources[i] = source{unsafe.Pointer(unsafe.SliceData(c.Bytes[:len(c.Bytes)+slack])), unsafe.Pointer(unsafe.SliceData(c.Spans))}
	}
	if need := len(dst) + size + slack; need > cap(dst) {
		dst = append(make([]byte, 0, 2*need), dst...)
	}
	join(unsafe.Pointer(&dst[:len(dst)+1][len(dst)]), sources, rows, delimiter, [2]byte([]byte(end+end)), len(end))
	return dst[:len(dst)+size]
}

type source struct{ bytes, spans unsafe.Pointer }

// join checks no bounds, as Join has made room for every field and its slack.
func join(to unsafe.Pointer, sources []source, rows int, delimiter byte, end [2]byte, endLen int) {
	type half = [slack / 2]byte
	for row := range rows {
		for _, s := range sources {
			span := *(*vec.Span)(unsafe.Add(s.spans, 8*row))
			from, n := unsafe.Add(s.bytes, span.Start()), span.Len()
			for at := 0; ; at += slack {
				*(*half)(unsafe.Add(to, at)) = *(*half)(unsafe.Add(from, at))
				*(*half)(unsafe.Add(to, at+slack/2)) = *(*half)(unsafe.Add(from, at+slack/2))
				if at+slack >= n {
					break
				}
			}
			*(*byte)(unsafe.Add(to, n)) = delimiter
			to = unsafe.Add(to, n+1)
		}
		*(*[2]byte)(unsafe.Add(to, -1)) = end
		to = unsafe.Add(to, endLen-1)
	}
}
