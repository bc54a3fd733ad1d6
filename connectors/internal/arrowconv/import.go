package arrowconv

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Importer turns arrays into Stable vectors that share their memory, which must be the garbage collector's.
// It belongs to one goroutine. The zero value is ready to use.
type Importer struct {
	// LostDigits is set when nanoseconds that were not zero have been cut off.
	LostDigits bool
}

// Batch converts a record whose columns are read as the given ones, which Schema gave.
func (im *Importer) Batch(schema types.Schema, record arrow.RecordBatch) (*vec.Batch, error) {
	batch := &vec.Batch{Len: int(record.NumRows()), Columns: make([]*vec.Vector, len(schema))}
	for i, field := range schema {
		var err error
		if batch.Columns[i], err = im.Vector(field.Type, record.Column(i)); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return batch, nil
}

// Vector converts an array that is read as the type t. A damaged array gives an error.
func (im *Importer) Vector(t types.Type, from arrow.Array) (v *vec.Vector, err error) {
	defer func() {
		// Arrow trusts an array's lengths and offsets, and panics where they point outside its buffers.
		if cause := recover(); cause != nil {
			v, err = nil, fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return im.vector(t, from)
}

var errDamaged = errors.New("the data is damaged")

func (im *Importer) vector(t types.Type, from arrow.Array) (v *vec.Vector, err error) {
	if extension, ok := from.(array.ExtensionArray); ok {
		return im.vector(t, extension.Storage())
	}
	if from.Len() == 0 {
		return vec.NewBuilder(t).Finish(), nil
	}
	if t.Kind == types.KindNull {
		return vec.Repeat(t, nil, from.Len()).Flatten(nil), nil
	}
	var nulls []bool
	if from.NullN() > 0 {
		nulls = nullsOf(from)
	}
	switch from := from.(type) {
	case *array.Dictionary:
		return im.dictionary(t, from, nulls)
	case *array.Struct:
		v = &vec.Vector{Type: t, Stable: true, Len: from.Len()}
		for i := 0; i < len(t.Fields) && err == nil; i++ {
			err = im.addChild(v, t.Fields[i].Type, from.Field(i), nulls)
		}
	case array.ListLike:
		v = vec.Of(t, spansOf(from.Len(), from.ListValues().Len(), nulls, from.ValueOffsets))
		err = im.addChild(v, t.Elem(), from.ListValues(), nil)
	default:
		if t.Kind == types.KindString || t.Kind == types.KindBinary {
			v, err = texts(t, from, nulls)
		} else {
			v, err = im.fixed(t, from, nulls)
		}
	}
	if err != nil {
		return nil, err
	}
	v.Nulls = nulls
	return v, nil
}

// addChild adds a Flat child, which is null wherever its parent is.
func (im *Importer) addChild(parent *vec.Vector, t types.Type, from arrow.Array, parentNulls []bool) error {
	child, err := im.vector(t, from)
	if err != nil {
		return err
	}
	parent.Children = append(parent.Children, withNulls(child.Flatten(nil), parentNulls))
	return nil
}

func withNulls(v *vec.Vector, nulls []bool) *vec.Vector {
	if nulls == nil {
		return v
	}
	v.Nulls = each(v.Len, func(row int) bool { return nulls[row] || v.IsNull(row) })
	if v.Type.Kind == types.KindStruct {
		for _, child := range v.Children {
			withNulls(child, nulls)
		}
	}
	return v
}

func (im *Importer) dictionary(t types.Type, from *array.Dictionary, nulls []bool) (*vec.Vector, error) {
	entries, err := im.vector(t, from.Dictionary())
	if err != nil {
		return nil, err
	}
	codes := make([]uint32, from.Len())
	for row := range codes {
		if nulls != nil && nulls[row] {
			continue
		}
		code := from.GetValueIndex(row)
		if code < 0 || code >= entries.Len {
			return nil, errDamaged
		}
		codes[row] = uint32(code)
	}
	switch entries = entries.Flatten(nil); {
	case entries.Len == 0:
		return vec.Repeat(t, nil, from.Len()).Flatten(nil), nil
	case slices.Contains(entries.Nulls, true):
		return withNulls(entries.Take(nil, codes), nulls), nil
	}
	return &vec.Vector{Type: t, Form: vec.Dictionary, Stable: true, Len: len(codes), Nulls: nulls, Codes: codes, Dict: entries}, nil
}

func each[T any](n int, value func(int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func nullsOf(from arrow.Array) []bool {
	valid, offset := from.NullBitmapBytes(), from.Data().Offset()
	if len(valid) == 0 {
		return each(from.Len(), from.IsNull)
	}
	nulls := make([]bool, from.Len())
	for row := range nulls {
		at := uint(offset + row)
		nulls[row] = valid[at/8]>>(at%8)&1 == 0
	}
	return nulls
}

func spansOf(n, limit int, nulls []bool, offsets func(int) (start, end int64)) []vec.Span {
	return each(n, func(row int) vec.Span {
		if nulls != nil && nulls[row] {
			return 0
		}
		start, end := offsets(row)
		if start < 0 || end < start || end > int64(limit) || end-start > vec.MaxValueLen {
			panic("a value lies outside its buffer, or is too long")
		}
		return vec.NewSpan(int(start), int(end-start))
	})
}

// packedTexts is an array of strings or binaries that follow each other in one buffer.
type packedTexts[Offset int32 | int64] interface {
	ValueBytes() []byte
	ValueOffsets() []Offset
}

func sharedTexts[Offset int32 | int64](t types.Type, from packedTexts[Offset], rows int) *vec.Vector {
	data, offsets, spans := from.ValueBytes(), from.ValueOffsets()[:rows+1], make([]vec.Span, rows)
	for row := range spans {
		start, end := int(offsets[row])-int(offsets[0]), int(offsets[row+1])-int(offsets[0])
		if start < 0 || end < start || end > len(data) || end-start > vec.MaxValueLen {
			panic("a value lies outside its buffer, or is too long")
		}
		spans[row] = vec.NewSpan(start, end-start)
	}
	v := vec.Of(t, spans)
	v.Bytes = data
	return v
}

// validTexts reports whether the strings are UTF-8. If the whole buffer is, a string need only not cut a character.
func validTexts(v *vec.Vector, nulls []bool) bool {
	wholeIsValid := utf8.Valid(v.Bytes)
	for row, span := range v.Spans() {
		if wholeIsValid && (span.End() == len(v.Bytes) || utf8.RuneStart(v.Bytes[span.End()])) && (span.Len() == 0 || utf8.RuneStart(v.Bytes[span.Start()])) {
			continue
		}
		if (nulls == nil || !nulls[row]) && !utf8.Valid(v.At(span)) {
			return false
		}
	}
	return true
}

func texts(t types.Type, from arrow.Array, nulls []bool) (v *vec.Vector, err error) {
	switch packed := from.(type) {
	case packedTexts[int32]:
		v = sharedTexts(t, packed, from.Len())
	case packedTexts[int64]:
		v = sharedTexts(t, packed, from.Len())
	default:
		builder := vec.NewBuilder(t)
		for row := range from.Len() {
			if from.IsNull(row) {
				builder.AppendNull()
			} else if views, ok := from.(*array.StringView); ok {
				builder.AppendString(views.Value(row))
			} else {
				builder.AppendBytes(from.(interface{ Value(int) []byte }).Value(row))
			}
		}
		v = builder.Finish()
	}
	if t.Kind == types.KindString && !validTexts(v, nulls) {
		return nil, errors.New("a string is not UTF-8")
	}
	return v, nil
}

// valuesOf returns the values of a fixed-width array.
func valuesOf[T any](from arrow.Array) []T {
	data := from.Data()
	return slices.Clip(vec.Values[T](&vec.Vector{Data: data.Buffers()[1].Bytes()}))[data.Offset():][:data.Len()]
}

func mapped[From, To any](t types.Type, from arrow.Array, change func(From) To) *vec.Vector {
	values := valuesOf[From](from)
	return vec.Of(t, each(len(values), func(i int) To { return change(values[i]) }))
}

func widened[From, To int8 | uint8 | int16 | uint16 | int32 | uint32 | int64](t types.Type, from arrow.Array) *vec.Vector {
	return mapped(t, from, func(value From) To { return To(value) })
}

func (im *Importer) fixed(t types.Type, from arrow.Array, nulls []bool) (*vec.Vector, error) {
	switch kind := from.DataType().(type) {
	case *arrow.BooleanType:
		return vec.Of(t, each(from.Len(), from.(*array.Boolean).Value)), nil
	case *arrow.Int8Type:
		return widened[int8, int32](t, from), nil
	case *arrow.Uint8Type:
		return widened[uint8, int32](t, from), nil
	case *arrow.Int16Type:
		return widened[int16, int32](t, from), nil
	case *arrow.Uint16Type:
		return widened[uint16, int32](t, from), nil
	case *arrow.Uint32Type:
		return widened[uint32, int64](t, from), nil
	case *arrow.Uint64Type:
		return mapped(t, from, func(n uint64) types.Int128 { return types.Int128{Lo: n} }), nil
	case *arrow.Float16Type:
		return mapped(t, from, float16.Num.Float32), nil
	case *arrow.Decimal32Type:
		return mapped(t, from, func(n int32) types.Int128 { return convert.Widen(int64(n)) }), nil
	case *arrow.Decimal64Type:
		return mapped(t, from, convert.Widen), nil
	case *arrow.Decimal256Type:
		return mapped(t, from, func(n decimal256.Num) types.Int128 { return types.Int128{Lo: n.Array()[0], Hi: int64(n.Array()[1])} }), nil
	case *arrow.Date64Type:
		return mapped(t, from, func(millis int64) int32 { days, _ := convert.SplitTimestamp(millis * 1000); return days }), nil
	case *arrow.Time32Type:
		return im.Micros(t, widened[int32, int64](t, from).Int64s(), nulls, kind.Unit)
	case *arrow.DurationType:
		v, err := im.Micros(types.Int64, valuesOf[int64](from), nulls, kind.Unit)
		if err != nil {
			return nil, err
		}
		return vec.Of(t, each(v.Len, func(i int) types.Duration { return types.Duration{Micros: v.Int64s()[i]} })), nil
	case arrow.TemporalWithUnit:
		return im.Micros(t, valuesOf[int64](from), nulls, kind.TimeUnit())
	case *arrow.MonthIntervalType:
		return mapped(t, from, func(months int32) types.Duration { return types.Duration{Months: months} }), nil
	case *arrow.DayTimeIntervalType:
		return mapped(t, from, func(d arrow.DayTimeInterval) types.Duration {
			return types.Duration{Days: d.Days, Micros: int64(d.Milliseconds) * 1000}
		}), nil
	case *arrow.MonthDayNanoIntervalType:
		return mapped(t, from, func(d arrow.MonthDayNanoInterval) types.Duration {
			im.LostDigits = im.LostDigits || d.Nanoseconds%1000 != 0
			return types.Duration{Months: d.Months, Days: d.Days, Micros: d.Nanoseconds / 1000}
		}), nil
	}
	width, data := vec.Width(t.Kind), from.Data()
	values := slices.Clip(data.Buffers()[1].Bytes())[data.Offset()*width:][:data.Len()*width]
	return &vec.Vector{Type: t, Stable: true, Len: data.Len(), Data: values}, nil
}

// Micros returns counts of a unit as a vector of microseconds, without its nulls set. Nanoseconds are cut downwards.
func (im *Importer) Micros(t types.Type, counts []int64, nulls []bool, unit arrow.TimeUnit) (*vec.Vector, error) {
	if unit == arrow.Microsecond {
		return vec.Of(t, counts), nil
	}
	factor, micros := int64(unit.Multiplier())/1000, make([]int64, len(counts))
	for row, count := range counts {
		switch {
		case nulls != nil && nulls[row]:
		case unit == arrow.Nanosecond:
			if micros[row] = count / 1000; count%1000 != 0 {
				micros[row], im.LostDigits = micros[row]+count>>63, true
			}
		default:
			if micros[row] = count * factor; micros[row]/factor != count {
				return nil, fmt.Errorf("the time %d%s is out of range", count, unit)
			}
		}
	}
	return vec.Of(t, micros), nil
}
