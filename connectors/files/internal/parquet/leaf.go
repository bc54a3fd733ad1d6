package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// leaf is a column that is neither a list nor a struct: how it is stored, and what that means.
type leaf struct {
	index    int
	optional bool
	// stored is the type of the values as they lie in a page, and width the bytes of one, or 0 if that varies.
	stored types.Type
	width  int
	t      types.Type
	// lift turns stored values into those of t. It is nil where they are the same.
	lift lifter
}

type lifter func(stored *vec.Vector, arena *vec.Arena, importer *arrowconv.Importer) (*vec.Vector, error)

// lifting returns a lifter that works value by value.
func lifting[From, To any](t types.Type, change func(From) To) lifter {
	return func(stored *vec.Vector, arena *vec.Arena, _ *arrowconv.Importer) (*vec.Vector, error) {
		out := arena.New(t, stored.Len)
		values := vec.Values[To](out)
		for i, value := range vec.Values[From](stored) {
			values[i] = change(value)
		}
		return out, nil
	}
}

// liftingBytes returns a lifter for byte arrays.
func liftingBytes[To any](t types.Type, change func([]byte, *arrowconv.Importer) To) lifter {
	return func(stored *vec.Vector, arena *vec.Arena, importer *arrowconv.Importer) (*vec.Vector, error) {
		out := arena.New(t, stored.Len)
		values := vec.Values[To](out)
		for i, span := range stored.Spans() {
			if !stored.IsNull(i) {
				values[i] = change(stored.At(span), importer)
			}
		}
		return out, nil
	}
}

var units = map[schema.TimeUnitType]arrow.TimeUnit{
	schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond,
}

// newLeaf describes a column, given the Arrow type that it has and the type that this is read as.
func newLeaf(index int, column *schema.Column, asArrow arrow.DataType, t types.Type) *leaf {
	l := &leaf{index: index, optional: column.MaxDefinitionLevel() > 0, t: t, stored: types.Binary}
	switch column.PhysicalType() {
	case parquet.Types.Boolean:
		l.stored = types.Bool
	case parquet.Types.Int32:
		l.stored = types.Int32
	case parquet.Types.Int64:
		l.stored = types.Int64
	case parquet.Types.Float:
		l.stored = types.Float32
	case parquet.Types.Double:
		l.stored = types.Float64
	case parquet.Types.Int96:
		l.t, l.width, l.lift = types.Timestamp, 12, liftingBytes(types.Timestamp, fromInt96)
		return l
	default:
		if column.PhysicalType() == parquet.Types.FixedLenByteArray {
			l.width = column.TypeLength()
		}
		l.describeBytes(column.LogicalType())
		return l
	}
	l.width = vec.Width(l.stored.Kind)
	l.describeNumber(column.LogicalType(), asArrow)
	if l.lift == nil && t.Kind != types.KindNull {
		l.stored = t
	}
	return l
}

func (l *leaf) describeNumber(logical schema.LogicalType, asArrow arrow.DataType) {
	t, narrow := l.t, l.stored.Kind == types.KindInt32
	_, isDecimal := logical.(schema.DecimalLogicalType)
	timed, hasUnit := logical.(interface{ TimeUnit() schema.TimeUnitType })
	duration, isDuration := asArrow.(*arrow.DurationType)
	switch {
	case isDecimal && narrow:
		l.lift = lifting(t, func(n int32) types.Int128 { return convert.Widen(int64(n)) })
	case isDecimal:
		l.lift = lifting(t, convert.Widen)
	case t.Kind == types.KindDecimal:
		l.lift = lifting(t, func(n uint64) types.Int128 { return types.Int128{Lo: n} })
	case t.Kind == types.KindInt64 && narrow:
		l.lift = lifting(t, func(n uint32) int64 { return int64(n) })
	case hasUnit && narrow:
		l.lift = lifting(t, func(millis int32) int64 { return int64(millis) * 1000 })
	case hasUnit && timed.TimeUnit() != schema.TimeUnitMicros:
		l.lift = func(stored *vec.Vector, _ *vec.Arena, importer *arrowconv.Importer) (*vec.Vector, error) {
			return importer.Micros(t, stored.Int64s(), stored.Nulls, units[timed.TimeUnit()])
		}
	case isDuration:
		l.lift = func(stored *vec.Vector, arena *vec.Arena, importer *arrowconv.Importer) (*vec.Vector, error) {
			micros, err := importer.Micros(types.Int64, stored.Int64s(), stored.Nulls, duration.Unit)
			if err != nil {
				return nil, err
			}
			return lifting(t, func(n int64) types.Duration { return types.Duration{Micros: n} })(micros, arena, importer)
		}
	}
}

func (l *leaf) describeBytes(logical schema.LogicalType) {
	switch logical.(type) {
	case schema.DecimalLogicalType:
		l.lift = liftingBytes(l.t, fromBigEndian)
	case schema.Float16LogicalType:
		l.lift = liftingBytes(l.t, func(b []byte, _ *arrowconv.Importer) float32 { return float16.FromLEBytes(b).Float32() })
	case schema.IntervalLogicalType:
		l.t, l.lift = types.Interval, liftingBytes(types.Interval, fromInterval)
	case schema.UUIDLogicalType:
		l.t, l.lift = types.String, liftUUIDs
	case schema.EnumLogicalType, schema.JSONLogicalType:
		l.t, l.stored = types.String, types.String
	default:
		l.stored = l.t
	}
}

// fromInt96 reads nanoseconds and a Julian day. The sum wraps just as Spark's did when it wrote a far-off date.
func fromInt96(b []byte, importer *arrowconv.Importer) int64 {
	const julianEpoch = 2440588
	nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
	importer.LostDigits = importer.LostDigits || nanos%1000 != 0
	return (day-julianEpoch)*types.MicrosPerDay + nanos/1000
}

func fromBigEndian(b []byte, _ *arrowconv.Importer) (n types.Int128) {
	if len(b) == 16 {
		return types.Int128{Hi: int64(binary.BigEndian.Uint64(b)), Lo: binary.BigEndian.Uint64(b[8:])}
	}
	if len(b) > 0 && b[0] >= 0x80 {
		n = convert.Widen(-1)
	}
	for _, next := range b {
		n = types.Int128{Hi: n.Hi<<8 | int64(n.Lo>>56), Lo: n.Lo<<8 | uint64(next)}
	}
	return n
}

func fromInterval(b []byte, _ *arrowconv.Importer) types.Duration {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(b[4*i:]) }
	return types.Duration{Months: int32(part(0)), Days: int32(part(1)), Micros: int64(part(2)) * 1000}
}

func liftUUIDs(stored *vec.Vector, _ *vec.Arena, _ *arrowconv.Importer) (*vec.Vector, error) {
	builder := vec.NewBuilder(types.String)
	for row, span := range stored.Spans() {
		if b := stored.At(span); stored.IsNull(row) {
			builder.AppendNull()
		} else {
			builder.AppendString(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
		}
	}
	return builder.Finish(), nil
}

var errNotUTF8 = errors.New("a string is not UTF-8")
