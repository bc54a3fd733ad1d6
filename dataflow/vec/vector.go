// Package vec holds column values in the form that the engine works on: vectors, and batches of them.
//
// A vector that has been handed on is never changed. It is valid only until the call that received it returns,
// unless it is Stable; whoever wants it for longer calls Keep.
package vec

import (
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Form says how a vector stores its values. Code that handles only Flat calls Flatten first.
type Form uint8

// The forms, which every type may take.
const (
	// Flat has one stored value for each row.
	Flat Form = iota
	// Constant has one stored value, and at most one entry in Nulls, for all rows.
	Constant
	// Dictionary has a code for each row, which is a position in Dict.
	Dictionary
)

// Bounds encloses the values, other than null, of a type that is stored as int32 or int64. It may be loose.
type Bounds struct {
	Known    bool
	Min, Max int64
}

// Vector is some rows of one column.
type Vector struct {
	Type types.Type
	Form Form
	// Stable says that all the memory is the garbage collector's, so that the vector may be kept as it is.
	Stable bool
	// Distinct says that no value repeats. On a Dict it lets codes stand in for values.
	Distinct bool
	// Len is the number of rows.
	Len int
	// Nulls is true for each null row, or nil when there is none. What is stored under a null is arbitrary,
	// except that spans and codes are always safe to follow.
	Nulls []bool
	// Data holds the fixed-width values, which Values and the typed methods give access to.
	// Strings, binaries and lists store a Span for each row; structs store nothing.
	Data []byte
	// Bytes is what the spans of a string or binary vector point into, in any order. It may hold other bytes too.
	Bytes []byte
	// Children are a struct's fields, or the one vector that a list's spans point into. They are Flat.
	Children []*Vector
	// Codes and Dict are the rows of the Dictionary form. Dict is Flat, Stable, not empty and without nulls, so work
	// that is done for its entries can be remembered by its address. It may be far longer than the vector.
	Codes []uint32
	Dict  *Vector
	// Bounds is what is known of the range of the values.
	Bounds Bounds

	// lasting is the start of Bytes, if those were marked as lasting and have not been replaced since.
	lasting *byte
}

// MarkLasting says of a new Stable vector that its Bytes will be in memory for long anyway, as a cached table's are.
// The rows that are taken from it then share them even when they are kept.
func (v *Vector) MarkLasting() { v.lasting = unsafe.SliceData(v.Bytes) }

// Lasting reports whether v's Bytes are those of a vector that was marked as lasting.
func (v *Vector) Lasting() bool { return v.lasting != nil && v.lasting == unsafe.SliceData(v.Bytes) }

// ShareBytes makes v's spans point into other's Bytes.
func (v *Vector) ShareBytes(other *Vector) { v.Bytes, v.lasting = other.Bytes, other.lasting }

// Span is a position and a length within a vector's Bytes, or within a list's child.
type Span uint64

const lengthBits = 28

// MaxValueLen is the most bytes in one string, or elements in one list. Producers refuse longer ones.
const MaxValueLen = 1<<lengthBits - 1

// NewSpan returns the span of length items from start.
func NewSpan(start, length int) Span { return Span(start)<<lengthBits | Span(length) }

// Start returns the position of the first item.
func (s Span) Start() int { return int(s >> lengthBits) }

// Len returns the number of items.
func (s Span) Len() int { return int(s & MaxValueLen) }

// End returns the position after the last item.
func (s Span) End() int { return s.Start() + s.Len() }

// Width returns the bytes that one value of the kind takes in Data.
func Width(kind types.Kind) int {
	switch kind {
	case types.KindStruct:
		return 0
	case types.KindNull, types.KindBool:
		return 1
	case types.KindInt32, types.KindFloat32, types.KindDate:
		return 4
	case types.KindDecimal, types.KindInterval:
		return 16
	}
	return 8
}

// Values returns the stored values of a Flat or Constant vector. T must be free of pointers and of the type's Width.
func Values[T any](v *Vector) []T { return view[T](v.Data) }

// view reinterprets memory that holds no pointers.
func view[To, From any](from []From) []To {
	var f From
	var t To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), uintptr(len(from))*unsafe.Sizeof(f)/unsafe.Sizeof(t))
}

// Of returns a Flat, Stable vector that shares values, whose element must be how t is stored.
func Of[T any](t types.Type, values []T) *Vector {
	return &Vector{Type: t, Stable: true, Len: len(values), Data: view[byte](values)}
}

// Bools returns the stored values of a bool vector.
func (v *Vector) Bools() []bool { return Values[bool](v) }

// Int32s returns the stored values of an int32 or date vector.
func (v *Vector) Int32s() []int32 { return Values[int32](v) }

// Int64s returns the stored values of an int64, time or timestamp vector.
func (v *Vector) Int64s() []int64 { return Values[int64](v) }

// Float32s returns the stored values of a float32 vector.
func (v *Vector) Float32s() []float32 { return Values[float32](v) }

// Float64s returns the stored values of a float64 vector.
func (v *Vector) Float64s() []float64 { return Values[float64](v) }

// Decimals returns the stored values of a decimal vector.
func (v *Vector) Decimals() []types.Int128 { return Values[types.Int128](v) }

// Intervals returns the stored values of an interval vector.
func (v *Vector) Intervals() []types.Duration { return Values[types.Duration](v) }

// Spans returns the stored values of a string, binary or list vector.
func (v *Vector) Spans() []Span { return Values[Span](v) }

// At returns the bytes that one of the vector's spans points to.
func (v *Vector) At(s Span) []byte { return v.Bytes[s.Start():s.End()] }

// Text is At as a string. It shares the vector's memory, so it is valid only as long as the vector is.
func (v *Vector) Text(s Span) string {
	b := v.At(s)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// IsNull reports whether a row is null, in any form.
func (v *Vector) IsNull(row int) bool {
	if v.Form == Constant {
		row = 0
	}
	return v.Nulls != nil && v.Nulls[row]
}

// Locate returns the vector and the position in its Data that store a row, in any form.
func (v *Vector) Locate(row int) (*Vector, int) {
	switch v.Form {
	case Constant:
		return v, 0
	case Dictionary:
		return v.Dict, int(v.Codes[row])
	}
	return v, row
}

// Value returns a copy of one row as the Go type that its Kind names, or nil for null. It is the slow path.
func (v *Vector) Value(row int) any {
	if v.IsNull(row) {
		return nil
	}
	v, row = v.Locate(row)
	switch v.Type.Kind {
	case types.KindBool:
		return v.Bools()[row]
	case types.KindInt32, types.KindDate:
		return v.Int32s()[row]
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		return v.Int64s()[row]
	case types.KindFloat32:
		return v.Float32s()[row]
	case types.KindFloat64:
		return v.Float64s()[row]
	case types.KindDecimal:
		return v.Decimals()[row]
	case types.KindInterval:
		return v.Intervals()[row]
	case types.KindString:
		return string(v.At(v.Spans()[row]))
	case types.KindBinary:
		return append([]byte{}, v.At(v.Spans()[row])...)
	case types.KindList:
		span := v.Spans()[row]
		items := make([]any, span.Len())
		for i := range items {
			items[i] = v.Children[0].Value(span.Start() + i)
		}
		return items
	case types.KindStruct:
		fields := make([]any, len(v.Children))
		for i, child := range v.Children {
			fields[i] = child.Value(row)
		}
		return fields
	}
	return nil
}

// Size returns the bytes that the vector holds on to, apart from its Dict and other rows' lasting Bytes.
func (v *Vector) Size() int {
	size := len(v.Data) + len(v.Bytes) + len(v.Nulls) + 4*len(v.Codes)
	if v.Lasting() {
		size -= len(v.Bytes)
		for _, span := range v.Spans() {
			size += span.Len()
		}
	}
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}

func hasBytes(kind types.Kind) bool { return kind == types.KindString || kind == types.KindBinary }
