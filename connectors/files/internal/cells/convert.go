package cells

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Converter turns the cells of one column into vectors. It belongs to one worker.
type Converter struct {
	Format
	// Remark, unless nil, is told once of each way in which values were changed.
	Remark func(string)

	calendar   *calendar
	zone       *convert.Zone
	dictionary dictionary
	remarked   []string
	scratch    [64]byte

	// The conversion that is under way.
	arena   *vec.Arena
	cells   Cells
	out     *vec.Vector
	misfits []int
}

// NewConverter returns a converter for a format whose pattern has been checked.
func NewConverter(format Format) *Converter {
	c := &Converter{Format: format}
	if format.Type.IsTemporal() {
		c.calendar, _ = compileCalendar(format.Pattern)
		c.calendar.timeOnly = format.Type.Kind == types.KindTime
		c.zone = convert.ZoneOf(format.Type)
	}
	return c
}

// Convert returns the cells' values, and the rows that do not fit the format, which are null.
// It may change the cells' spans. The misfits are valid until the next call.
func (c *Converter) Convert(arena *vec.Arena, cells Cells) (values *vec.Vector, misfits []int) {
	c.arena, c.cells, c.misfits = arena, cells, c.misfits[:0]
	if c.Type.Kind == types.KindString {
		return c.convertText(), nil
	}
	c.blankNamedNulls()
	c.out = arena.New(c.Type, len(cells.Spans))
	// The short ways take a whole column at once, and know only the plain form.
	plain := c.Marks.Point != "," && c.Pattern == ""
	switch c.Type.Kind {
	case types.KindInt32:
		fillBounded(c, short(plain, shortNumbers[int32]), c.int32)
	case types.KindInt64:
		fillBounded(c, short(plain, shortNumbers[int64]), c.integer)
	case types.KindFloat64:
		fill(c, short(plain, shortNumbers[float64]), c.float)
	case types.KindFloat32:
		fill(c, nil, c.float32)
	case types.KindDecimal:
		fill(c, nil, c.decimal)
	case types.KindBool:
		fill(c, nil, c.bool)
	case types.KindDate:
		fillBounded(c, short(plain, isoDates), c.date)
	case types.KindTime, types.KindTimestamp:
		fillBounded(c, short(plain && c.Type.Equal(types.Timestamp), isoTimestamps), c.moment)
	default:
		c.convertAny()
	}
	return c.out, c.misfits
}

// shortWay converts the cells of the commonest form, and lists the rows of the others in missed, which is empty.
type shortWay[T any] func(text []byte, spans []vec.Span, values []T, missed []uint32) []uint32

func short[T any](applies bool, way shortWay[T]) shortWay[T] {
	if applies {
		return way
	}
	return nil
}

func fill[T any](c *Converter, way shortWay[T], parse func([]byte) (T, bool)) {
	values := vec.Values[T](c.out)
	rows := vec.Alloc[uint32](c.arena, len(values))
	if way != nil {
		rows = way(c.cells.Bytes, c.cells.Spans, values, rows[:0])
	}
	for i := range rows {
		row := i
		if way != nil {
			row = int(rows[i])
		}
		text, ok := trim(c.cells.At(row)), false
		if len(text) > 0 {
			values[row], ok = parse(text)
		}
		if !ok {
			var zero T
			values[row] = zero
			c.noValue(row, text)
		}
	}
}

func fillBounded[T int32 | int64](c *Converter, way shortWay[T], parse func([]byte) (T, bool)) {
	fill(c, way, parse)
	c.out.Bounds = BoundsOf(vec.Values[T](c.out), c.out.Nulls)
}

// BoundsOf returns the range of the values that are not null.
func BoundsOf[T int32 | int64](values []T, nulls []bool) vec.Bounds {
	first := 0
	if nulls != nil {
		first = slices.Index(nulls, false)
	}
	if first < 0 || len(values) == 0 {
		return vec.Bounds{}
	}
	low, high := int64(values[first]), int64(values[first])
	for row := 0; row < len(values); {
		// Few values extend the range, unless they are sorted, so four at a time are tested for lying within it.
		for width := uint64(high - low); row+4 <= len(values); row += 4 {
			v := (*[4]T)(values[row:])
			if uint64(int64(v[0])-low) > width || uint64(int64(v[1])-low) > width || uint64(int64(v[2])-low) > width || uint64(int64(v[3])-low) > width {
				break
			}
		}
		for end := min(row+8, len(values)); row < end; row++ {
			if nulls == nil || !nulls[row] {
				low, high = min(low, int64(values[row])), max(high, int64(values[row]))
			}
		}
	}
	return vec.Bounds{Known: true, Min: low, Max: high}
}

// noValue makes a row null, and lists it as a misfit unless its text means null.
func (c *Converter) noValue(row int, text []byte) {
	c.setNull(row)
	switch {
	case len(text) == 0:
	case c.Nulls == nil && isNullWord(text):
		c.remarkNull(text)
	default:
		c.misfits = append(c.misfits, row)
	}
}

func (c *Converter) setNull(row int) {
	if c.out.Nulls == nil {
		c.out.Nulls = c.arena.NoNulls(c.out.Len)
	}
	c.out.Nulls[row] = true
}

func (c *Converter) remarkNull(text []byte) {
	const mostSpellings = 8
	for _, earlier := range c.remarked {
		if earlier == string(text) {
			return
		}
	}
	if len(c.remarked) < mostSpellings {
		c.remark(string(text), "read "+string(text[:min(len(text), 10)])+" as null")
	}
}

func (c *Converter) remark(key, remark string) {
	if c.Remark != nil && !slices.Contains(c.remarked, key) {
		c.Remark(remark)
	}
	if !slices.Contains(c.remarked, key) {
		c.remarked = append(c.remarked, key)
	}
}

// blankNamedNulls empties the cells that the user named as null, since those may look like values, as -999 does.
func (c *Converter) blankNamedNulls() {
	for _, null := range c.Nulls {
		for row := range c.cells.Spans {
			if string(trim(c.cells.At(row))) == null {
				c.cells.Spans[row] = 0
			}
		}
	}
}

// number returns the plain form of a number that may be read as one.
func (c *Converter) number(text []byte) ([]byte, bool) {
	plain, ok := c.Marks.normalize(c.scratch[:], text)
	return plain, ok && (c.Declared && len(plain) >= len(text) || !isCode(plain))
}

func (c *Converter) integer(text []byte) (int64, bool) {
	plain, ok := c.number(text)
	if !ok {
		return 0, false
	}
	n, ok := convert.ParseInt(plain)
	if !ok && c.Declared {
		// Programs that hold integers as floats write 3.0.
		if digits, whole := convert.ParseDecimalExact(plain, types.MaxPrecision, 0); whole {
			return convert.Narrow(digits)
		}
	}
	return n, ok
}

func (c *Converter) int32(text []byte) (int32, bool) {
	n, ok := c.integer(text)
	return int32(n), ok && int64(int32(n)) == n
}

func (c *Converter) float(text []byte) (float64, bool) {
	if plain, ok := c.number(text); ok && (c.Declared || !isLongInteger(plain)) {
		return convert.ParseFloat(plain)
	}
	return notFinite(text)
}

// notFinite reads nan and inf, which have no marks in any style.
func notFinite(text []byte) (float64, bool) {
	value, ok := convert.ParseFloat(text)
	return value, ok && (math.IsNaN(value) || math.IsInf(value, 0))
}

func (c *Converter) float32(text []byte) (float32, bool) {
	if plain, ok := c.number(text); ok {
		return convert.ParseFloat32(plain)
	}
	value, ok := notFinite(text)
	return float32(value), ok
}

func (c *Converter) decimal(text []byte) (types.Int128, bool) {
	if plain, ok := c.number(text); ok {
		return convert.ParseDecimalExact(plain, int(c.Type.Precision), int(c.Type.Scale))
	}
	return types.Int128{}, false
}

func (c *Converter) bool(text []byte) (value, ok bool) {
	if c.Declared {
		return convert.ParseLooseBool(text)
	}
	return convert.ParseBool(text)
}

func (c *Converter) date(text []byte) (int32, bool) {
	micros, shape, ok := c.calendar.parse(text)
	days, clock := convert.SplitTimestamp(micros)
	if c.Declared {
		return days, ok && clock == 0 && shape&convert.HasOffset == 0
	}
	return days, ok && shape == 0 && c.calendar.isPlausible(text)
}

func (c *Converter) moment(text []byte) (int64, bool) {
	micros, shape, ok := c.calendar.parse(text)
	if ok && shape&convert.LostDigits != 0 {
		c.remark("digits", "cut times to microseconds")
	}
	hasOffset := shape&convert.HasOffset != 0
	if !hasOffset {
		micros = c.zone.ToUTC(micros)
	}
	return micros, ok && (c.Declared || hasOffset == (c.Type.Zone != "") && c.calendar.isPlausible(text))
}

// convertAny is the slow way, for the types that only a declaration gives.
func (c *Converter) convertAny() {
	builder := vec.NewBuilder(c.Type)
	for row := range c.cells.Spans {
		text := c.cells.At(row)
		if c.Type.Kind != types.KindBinary {
			text = trim(text)
		}
		var value any
		ok := false
		switch {
		case len(text) == 0 && (c.Type.Kind != types.KindBinary || !c.cells.isQuoted(row)):
		case c.Type.IsNested():
			value, ok = parseNested(c.Type, text)
		default:
			value, ok = convert.ParseText(c.Type, text)
		}
		if !ok {
			value = nil
			c.noValue(row, text)
		}
		builder.Append(value)
	}
	c.out = builder.Finish()
}
