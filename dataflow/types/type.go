// Package types describes what a column holds, and the columns of a table.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters. The comment on each gives the Go type that stores one value.
type Kind uint8

// The kinds. Every one is nullable.
const (
	KindNull      Kind = iota // the type of a bare NULL; bool, always null
	KindBool                  // bool
	KindInt32                 // int32
	KindInt64                 // int64
	KindFloat32               // float32
	KindFloat64               // float64
	KindDecimal               // Int128, the digits without the point
	KindString                // string, UTF-8
	KindBinary                // []byte
	KindDate                  // int32, days since 1970-01-01
	KindTime                  // int64, microseconds since midnight
	KindTimestamp             // int64, microseconds since 1970-01-01 00:00: UTC if zoned, else wall clock
	KindInterval              // Duration
	KindList                  // []any
	KindStruct                // []any, one for each field
)

var kindNames = [...]string{
	"null", "bool", "int32", "int64", "float32", "float64", "decimal", "string", "binary",
	"date", "time", "timestamp", "interval", "list", "struct",
}

// String returns the kind's name.
func (k Kind) String() string { return kindNames[k] }

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// Type is the type of a column or an expression.
type Type struct {
	Kind Kind
	// Precision and Scale are a decimal's digits in all, and after the point.
	Precision, Scale uint8
	// Enum marks a string that is best kept as a dictionary. It acts as any other string.
	Enum bool
	// Zone is a timestamp's IANA zone, or empty for a wall-clock timestamp.
	Zone string
	// Fields are a struct's fields, or a list's one element.
	Fields []Field
}

// The types that have no parameters.
var (
	Null      = Type{Kind: KindNull}
	Bool      = Type{Kind: KindBool}
	Int32     = Type{Kind: KindInt32}
	Int64     = Type{Kind: KindInt64}
	Float32   = Type{Kind: KindFloat32}
	Float64   = Type{Kind: KindFloat64}
	String    = Type{Kind: KindString}
	Enum      = Type{Kind: KindString, Enum: true}
	Binary    = Type{Kind: KindBinary}
	Date      = Type{Kind: KindDate}
	Time      = Type{Kind: KindTime}
	Timestamp = Type{Kind: KindTimestamp}
	Interval  = Type{Kind: KindInterval}
)

// Decimal returns the exact number type with that many digits in all, and after the point.
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// Zoned returns the type of instants that are shown in the given IANA zone.
func Zoned(zone string) Type { return Type{Kind: KindTimestamp, Zone: zone} }

// List returns the type of lists of elem.
func List(elem Type) Type { return Type{Kind: KindList, Fields: []Field{{Name: "item", Type: elem}}} }

// Struct returns the type of records with the given fields.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Elem returns the element type of a list.
func (t Type) Elem() Type { return t.Fields[0].Type }

// IsInteger reports whether t is int32 or int64.
func (t Type) IsInteger() bool { return t.Kind == KindInt32 || t.Kind == KindInt64 }

// IsFloat reports whether t is float32 or float64.
func (t Type) IsFloat() bool { return t.Kind == KindFloat32 || t.Kind == KindFloat64 }

// IsNumber reports whether t is an integer, a float or a decimal.
func (t Type) IsNumber() bool { return t.IsInteger() || t.IsFloat() || t.Kind == KindDecimal }

// IsTemporal reports whether t is a date, a time or a timestamp.
func (t Type) IsTemporal() bool {
	return t.Kind == KindDate || t.Kind == KindTime || t.Kind == KindTimestamp
}

// IsNested reports whether t is a list or a struct.
func (t Type) IsNested() bool { return t.Kind == KindList || t.Kind == KindStruct }

// Equal reports whether values of t serve as values of other with no conversion. An enum equals a string.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		t.Zone == other.Zone && Schema(t.Fields).Equal(other.Fields)
}

// String spells the type in the way that Parse reads.
func (t Type) String() string {
	switch {
	case t.Enum:
		return "enum"
	case t.Kind == KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Zone != "":
		return "timestamp('" + t.Zone + "')"
	case t.Kind == KindList:
		return "list(" + t.Elem().String() + ")"
	case t.Kind == KindStruct:
		return "struct(" + Schema(t.Fields).String() + ")"
	}
	return t.Kind.String()
}

// Field is a named column, or a member of a struct.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Schema is the columns of a table, in order.
type Schema []Field

// Names returns the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Equal reports whether both have the same names and types in the same order.
func (s Schema) Equal(other Schema) bool {
	return slices.EqualFunc(s, other, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// Find returns the position of the named column, by the rules of the function Find.
func (s Schema) Find(name string) (int, error) { return Find("column", name, s.Names()) }

// With returns the schema with more columns, and the position of each. One whose name exists takes that place.
func (s Schema) With(added Schema) (Schema, []int) {
	all, places := slices.Clone(s), make([]int, len(added))
	for i, column := range added {
		places[i] = slices.IndexFunc(s, func(f Field) bool { return f.Name == column.Name })
		if places[i] < 0 {
			places[i], all = len(all), append(all, column)
		}
		all[places[i]] = column
	}
	return all, places
}

// String spells the schema in the way that ParseSchema reads.
func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, f := range s {
		parts[i] = QuoteIfNeeded(f.Name) + " " + f.Type.String()
	}
	return strings.Join(parts, ", ")
}
