package output

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// slack is how far past a short field Join may read and write, so that it can move one as a fixed-size block.
const slack = 32

// Column is the text of each row of one column.
type Column struct {
	Bytes []byte
	Spans []vec.Span
}

// Reset empties the column, and makes room for the spans of that many rows.
func (c *Column) Reset(rows int) {
	c.Bytes, c.Spans = c.Bytes[:0], slices.Grow(c.Spans[:0], rows)[:rows]
}

// Fill sets each row of a Flat vector that is not null to what write appends, and the others to the text of null.
func (c *Column) Fill(v *vec.Vector, null []byte, write func(dst []byte, row int) []byte) {
	c.Reset(v.Len)
	c.Bytes = append(c.Bytes, null...)
	for row := range c.Spans {
		if v.IsNull(row) {
			c.Spans[row] = vec.NewSpan(0, len(null))
			continue
		}
		start := len(c.Bytes)
		c.Bytes = write(c.Bytes, row)
		c.Spans[row] = vec.NewSpan(start, len(c.Bytes)-start)
	}
}

// FillPlain is Fill with the text of a cast to string, with a loop of its own for each common type.
func (c *Column) FillPlain(v *vec.Vector, null []byte) {
	switch v.Type.Kind {
	case types.KindInt32:
		fillIntegers(c, v.Int32s())
	case types.KindInt64:
		fillIntegers(c, v.Int64s())
	case types.KindFloat64:
		c.fillFloats(v.Float64s())
	case types.KindDate:
		days := v.Int32s()
		c.Fill(v, null, func(dst []byte, row int) []byte { return convert.AppendDate(dst, days[row]) })
		return
	default:
		write := func(dst []byte, row int) []byte { return convert.AppendText(dst, v, row) }
		if v.Type.Equal(types.Timestamp) {
			micros := v.Int64s()
			write = func(dst []byte, row int) []byte { return convert.AppendTimestamp(dst, micros[row]) }
		}
		c.Fill(v, null, write)
		return
	}
	c.SetNulls(v.Nulls, null)
}

// SetNulls gives the marked rows the text of null.
func (c *Column) SetNulls(nulls []bool, null []byte) {
	span := vec.NewSpan(len(c.Bytes), len(null))
	c.Bytes = append(c.Bytes, null...)
	for row, isNull := range nulls {
		if isNull {
			c.Spans[row] = span
		}
	}
}

func fillIntegers[T int32 | int64](c *Column, values []T) {
	c.Reset(len(values))
	text, spans := c.Bytes, c.Spans[:len(values)]
	for row, value := range values {
		start := len(text)
		text = convert.AppendInt(text, int64(value))
		spans[row] = vec.NewSpan(start, len(text)-start)
	}
	c.Bytes = text
}

func (c *Column) fillFloats(values []float64) {
	c.Reset(len(values))
	text, spans := c.Bytes, c.Spans[:len(values)]
	for row, value := range values {
		start := len(text)
		text = convert.AppendFloat(text, value, 64)
		spans[row] = vec.NewSpan(start, len(text)-start)
	}
	c.Bytes = text
}

// Join appends the rows that the columns make. Each field is followed by the delimiter, and the last by end instead.
func Join(dst []byte, columns []Column, rows int, delimiter byte, end string) []byte {
	size := slack + rows*(len(columns)+len(end))
	for i := range columns {
		c := &columns[i]
		for _, span := range c.Spans[:rows] {
			size += span.Len()
		}
		c.Bytes = slices.Grow(c.Bytes, slack)
	}
	at := len(dst)
	dst = slices.Grow(dst, size)[:at+size]
	for row := range rows {
		for i := range columns {
			c := &columns[i]
			span := c.Spans[row]
			if start := span.Start(); span.Len() <= slack {
				*(*[slack]byte)(dst[at:]) = [slack]byte(c.Bytes[start : start+slack])
			} else {
				copy(dst[at:], c.Bytes[start:span.End()])
			}
			at += span.Len()
			dst[at] = delimiter
			at++
		}
		if at--; len(end) == 1 {
			dst[at] = end[0]
			at++
		} else {
			at += copy(dst[at:], end)
		}
	}
	return dst[:at]
}
