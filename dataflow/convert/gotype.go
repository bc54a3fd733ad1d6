package convert

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
)

// specialTypes are the Go types that do not follow from their kind.
var specialTypes = map[reflect.Type]types.Type{
	reflect.TypeFor[time.Time]():      types.Timestamp,
	reflect.TypeFor[time.Duration]():  types.Interval,
	reflect.TypeFor[types.Duration](): types.Interval,
	reflect.TypeFor[Decimal]():        types.Decimal(types.MaxPrecision, 18),
	reflect.TypeFor[big.Int]():        types.Decimal(types.MaxPrecision, 0),
}

var kindTypes = map[reflect.Kind]types.Type{
	reflect.Bool: types.Bool, reflect.String: types.String,
	reflect.Int8: types.Int32, reflect.Int16: types.Int32, reflect.Int32: types.Int32,
	reflect.Uint8: types.Int32, reflect.Uint16: types.Int32,
	reflect.Int: types.Int64, reflect.Int64: types.Int64, reflect.Uint32: types.Int64,
	reflect.Uint: types.Decimal(20, 0), reflect.Uint64: types.Decimal(20, 0),
	reflect.Float32: types.Float32, reflect.Float64: types.Float64,
}

var errTooDeep = fmt.Errorf("the value is nested more than %d deep", types.MaxNesting)

// TypeOf returns the type that holds every value of a Go type. A pointer is its target or null, a time.Time is a
// timestamp, a Decimal is decimal(38,18), and a map is a list of structs of key and value. An interface has no type.
func TypeOf(goType reflect.Type) (types.Type, error) { return typeOf(goType, 0) }

func typeOf(goType reflect.Type, depth int) (types.Type, error) {
	if t, ok := specialTypes[goType]; ok {
		return t, nil
	}
	if t, ok := kindTypes[goType.Kind()]; ok {
		return t, nil
	}
	if depth > types.MaxNesting {
		return types.Type{}, errTooDeep
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return typeOf(goType.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		if goType.Elem().Kind() == reflect.Uint8 {
			return types.Binary, nil
		}
		elem, err := typeOf(goType.Elem(), depth+1)
		return types.List(elem), err
	case reflect.Map:
		key, err := typeOf(goType.Key(), depth+1)
		if err != nil {
			return key, err
		}
		value, err := typeOf(goType.Elem(), depth+1)
		return types.List(types.Struct(types.Field{Name: "key", Type: key}, types.Field{Name: "value", Type: value})), err
	case reflect.Struct:
		return structType(goType, depth)
	}
	return types.Type{}, fmt.Errorf("no column type holds a Go %s", goType)
}

func structType(goType reflect.Type, depth int) (types.Type, error) {
	if goType.NumField() == 2 && goType.Field(1).Name == "Valid" && goType.Implements(reflect.TypeFor[driver.Valuer]()) {
		return typeOf(goType.Field(0).Type, depth+1) // sql.NullString and its like
	}
	var fields []types.Field
	for _, field := range StructFields(goType) {
		t, err := typeOf(field.Type, depth+1)
		if err != nil {
			return t, fieldError(field.Name, err)
		}
		fields = append(fields, types.Field{Name: field.Name, Type: t})
	}
	if len(fields) == 0 {
		return types.Type{}, fmt.Errorf("the Go type %s has no exported field", goType)
	}
	return types.Struct(fields...), nil
}

func fieldError(name string, err error) error {
	if err == errTooDeep { //nolint:errorlint // it is never wrapped, to keep the message short
		return err
	}
	return fmt.Errorf("field %s: %w", name, err)
}

// StructFields returns the fields of a Go struct that are columns: the exported ones, with those of embedded structs
// in their place. The tag `rowmill:"name"` renames a field, and `rowmill:"-"` leaves it out.
func StructFields(goType reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for _, field := range reflect.VisibleFields(goType) {
		target := field.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		_, special := specialTypes[target]
		tag := field.Tag.Get("rowmill")
		if !field.IsExported() || tag == "-" || field.Anonymous && target.Kind() == reflect.Struct && !special {
			continue
		}
		if tag != "" {
			field.Name = tag
		}
		fields = append(fields, field)
	}
	return fields
}
