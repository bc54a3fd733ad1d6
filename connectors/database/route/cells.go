package route

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// BatchBytes is the size of text at which a route ends a batch early, so that wide rows too take little memory.
const BatchBytes = 8 << 20

// Cells fills one column of a batch, row by row.
type Cells struct {
	*vec.Vector
	name  string
	arena *vec.Arena
}

// NewCells returns columns with room for that many rows.
func NewCells(arena *vec.Arena, schema types.Schema, rows int) []Cells {
	columns := make([]Cells, len(schema))
	for i, field := range schema {
		columns[i] = Cells{Vector: arena.New(field.Type, rows), name: field.Name, arena: arena}
	}
	return columns
}

// Batch returns the first rows of the columns, which have all been set.
func Batch(columns []Cells, rows int) *vec.Batch {
	batch := &vec.Batch{Len: rows, Columns: make([]*vec.Vector, len(columns))}
	for i, c := range columns {
		batch.Columns[i] = c.Slice(c.arena, 0, rows)
	}
	return batch
}

// SetNull makes a row null.
func (c *Cells) SetNull(row int) {
	if c.Nulls == nil {
		c.Nulls = c.arena.NoNulls(c.Len)
	}
	c.Nulls[row] = true
	width := vec.Width(c.Type.Kind)
	clear(c.Data[row*width : (row+1)*width])
}

// Misfit returns the error for a value that the column cannot hold.
func (c *Cells) Misfit(value []byte) error {
	return NewMisfit(types.Field{Name: c.name, Type: c.Type}, value)
}

// SetBytes copies the value of a string or a binary.
func (c *Cells) SetBytes(row int, value []byte) error {
	if len(value) > vec.MaxValueLen {
		return fmt.Errorf("column %q holds a value of %d bytes, and the limit is %d", c.name, len(value), vec.MaxValueLen)
	}
	if c.Type.Kind == types.KindString && !utf8.Valid(value) {
		return c.Misfit(value)
	}
	at := len(c.Bytes)
	if at+len(value) > cap(c.Bytes) {
		larger := vec.Alloc[byte](c.arena, max(2*(at+len(value)), 16*c.Len))
		c.Bytes = larger[:copy(larger, c.Bytes)]
	}
	c.Bytes = append(c.Bytes, value...)
	c.Spans()[row] = vec.NewSpan(at, len(value))
	return nil
}

// SetRaw sets a row from a value that the server holds as bytes.
func (c *Cells) SetRaw(row int, value []byte) error {
	if c.Type.Kind != types.KindBinary && c.Type.Kind != types.KindString {
		return c.Misfit(value)
	}
	return c.SetBytes(row, value)
}

// SetMoment sets a row from a date or a timestamp, given as microseconds since 1970.
func (c *Cells) SetMoment(row int, micros int64) error {
	switch days, clock := convert.SplitTimestamp(micros); {
	case c.Type.Kind == types.KindTimestamp:
		c.Int64s()[row] = micros
	case c.Type.Kind == types.KindDate && clock == 0:
		c.Int32s()[row] = days
	default:
		return c.SetText(row, convert.AppendTimestamp(nil, micros))
	}
	return nil
}

// SetInt sets a row from a whole number.
func (c *Cells) SetInt(row int, n int64) error {
	switch {
	case c.Type.Kind == types.KindInt64:
		c.Int64s()[row] = n
	case c.Type.Kind == types.KindInt32 && n == int64(int32(n)):
		c.Int32s()[row] = int32(n)
	case c.Type.Kind == types.KindBool && n>>1 == 0:
		c.Bools()[row] = n == 1
	case c.Type.IsFloat() && (n > 1<<53 || n < -1<<53):
		return c.Misfit(convert.AppendInt(nil, n))
	default:
		return c.SetText(row, convert.AppendInt(nil, n))
	}
	return nil
}

// SetFloat sets a row from a float.
func (c *Cells) SetFloat(row int, x float64) error {
	switch {
	case c.Type.Kind == types.KindFloat64:
		c.Float64s()[row] = x
	case c.Type.Kind == types.KindFloat32 && (float64(float32(x)) == x || math.IsNaN(x)):
		c.Float32s()[row] = float32(x)
	case c.Type.Kind == types.KindFloat32:
		return c.Misfit(convert.AppendFloat(nil, x, 64))
	default:
		var room [40]byte
		return c.SetText(row, convert.AppendFloat(room[:0], x, 64))
	}
	return nil
}

// SetText sets a row from the text that a server prints. A binary is \x and hexadecimal digits.
// A timestamp with an offset is taken as UTC, and so is an instant without one. Digits below the microsecond are cut.
func (c *Cells) SetText(row int, text []byte) error {
	ok := false
	switch c.Type.Kind {
	case types.KindString:
		return c.SetBytes(row, text)
	case types.KindBinary:
		digits, prefixed := bytes.CutPrefix(text, []byte(`\x`))
		if value, err := hex.AppendDecode(nil, digits); prefixed && err == nil {
			return c.SetBytes(row, value)
		}
	case types.KindBool:
		c.Bools()[row], ok = convert.ParseLooseBool(text)
	case types.KindInt32, types.KindInt64:
		if n, whole := parseWhole(text); whole && (c.Type.Kind == types.KindInt64 || n == int64(int32(n))) {
			return c.SetInt(row, n)
		}
	case types.KindFloat32:
		c.Float32s()[row], ok = convert.ParseFloat32(text)
	case types.KindFloat64:
		c.Float64s()[row], ok = convert.ParseFloat(text)
	case types.KindDecimal:
		c.Decimals()[row], ok = convert.ParseDecimalExact(text, int(c.Type.Precision), int(c.Type.Scale))
	case types.KindDate:
		c.Int32s()[row], ok = parseDate(text)
	case types.KindTime:
		c.Int64s()[row], ok = convert.ParseTime(text)
	case types.KindTimestamp:
		c.Int64s()[row], _, ok = convert.ParseTimestamp(text)
	case types.KindInterval:
		c.Intervals()[row], ok = convert.ParseInterval(text)
	}
	if !ok {
		return c.Misfit(text)
	}
	return nil
}

// parseWhole also reads a whole number that is written with a point.
func parseWhole(text []byte) (int64, bool) {
	if n, ok := convert.ParseInt(text); ok {
		return n, true
	}
	digits, ok := convert.ParseDecimalExact(text, types.MaxPrecision, 0)
	n, fits := convert.Narrow(digits)
	return n, ok && fits
}

// parseDate also reads a date that is written with the time 00:00.
func parseDate(text []byte) (int32, bool) {
	if days, ok := convert.ParseDate(text); ok {
		return days, true
	}
	micros, _, ok := convert.ParseTimestamp(text)
	days, clock := convert.SplitTimestamp(micros)
	return days, ok && clock == 0
}

// The days that every server spells alike.
var firstDay, lastDay = convert.Days(1, 1, 1), convert.Days(9999, 12, 31)

// AppendText appends a row of a Flat vector, which is not null, in the form that servers read. An instant is in UTC,
// without an offset. A fraction of a second has six digits or none, so that the text sorts as the value does.
func AppendText(dst []byte, v *vec.Vector, row int) ([]byte, error) {
	var days int32
	var clock int64
	switch v.Type.Kind {
	case types.KindTime:
		return appendClock(dst, v.Int64s()[row]), nil
	case types.KindDate:
		days = v.Int32s()[row]
	case types.KindTimestamp:
		days, clock = convert.SplitTimestamp(v.Int64s()[row])
	case types.KindInterval:
		length := v.Intervals()[row] // each sign is written, as one may otherwise be taken to cover what follows
		return fmt.Appendf(dst, "%+d months %+d days %+d microseconds", length.Months, length.Days, length.Micros), nil
	default:
		return convert.AppendText(dst, v, row), nil
	}
	if days < firstDay || days > lastDay {
		return nil, fmt.Errorf("the date %s is outside the years 1 to 9999", convert.AppendDate(nil, days))
	}
	if dst = convert.AppendDate(dst, days); v.Type.Kind == types.KindTimestamp {
		dst = appendClock(append(dst, ' '), clock)
	}
	return dst, nil
}

func appendClock(dst []byte, micros int64) []byte {
	full := len(dst) + len("00:00:00.000000")
	dst = convert.AppendTime(dst, micros)
	for micros%types.MicrosPerSecond != 0 && len(dst) < full {
		dst = append(dst, '0')
	}
	return dst
}
