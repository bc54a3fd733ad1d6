package dataflow

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// ToStructs runs the frame into the slice of structs that target points to. Each field takes the column of its name
// or tag, where case and underscores may differ. A null needs a pointer field, and a value that does not fit is an error.
func (f *Frame) ToStructs(ctx context.Context, target any) error {
	slice, ok := sliceAt(target)
	if !ok || slice.Type().Elem().Kind() != reflect.Struct {
		return fmt.Errorf("ToStructs: it takes a pointer to a slice of structs, not %T", target)
	}
	fields := convert.StructFields(slice.Type().Elem())
	chosen := f.compose("ToStructs", "", func(in *Frame) (*Frame, error) {
		items := make([]string, len(fields))
		for i, field := range fields {
			name, err := columnFor(field.Name, in.Schema())
			if err != nil {
				return nil, err
			}
			items[i] = quote(name)
		}
		return in.Select(commas(items...)), nil
	})
	return chosen.fill(ctx, "ToStructs", slice, func(element reflect.Value, column int) reflect.Value {
		return fieldOf(element, fields[column])
	})
}

// fieldOf returns a field to set, making the embedded structs on the way to it.
func fieldOf(value reflect.Value, field reflect.StructField) reflect.Value {
	for _, i := range field.Index {
		if value.Kind() == reflect.Pointer && value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		value = reflect.Indirect(value).Field(i)
	}
	return value
}

// columnFor finds air_time for the field AirTime.
func columnFor(field string, schema types.Schema) (string, error) {
	i, err := schema.Find(field)
	if err == nil {
		return schema[i].Name, nil
	}
	squeezed := schema.Names()
	for i, name := range squeezed {
		squeezed[i] = strings.NewReplacer("_", "", " ", "").Replace(name)
	}
	if i, missing := types.Find("column", field, squeezed); missing == nil {
		return schema[i].Name, nil
	}
	return "", err
}

// ToSlice runs one column or expression into the slice that target points to, by the rules of ToStructs.
func (f *Frame) ToSlice(ctx context.Context, column string, target any) error {
	slice, ok := sliceAt(target)
	if !ok {
		return fmt.Errorf("ToSlice: it takes a pointer to a slice, not %T", target)
	}
	chosen := f.compose("ToSlice", column, func(in *Frame) (*Frame, error) { return in.Select(column).alone() })
	return chosen.fill(ctx, "ToSlice", slice, func(element reflect.Value, _ int) reflect.Value { return element })
}

// Value runs a frame of one row and one column, and returns its value, or nil for null.
func (f *Frame) Value(ctx context.Context) (any, error) {
	values, err := f.compose("Value", "", func(in *Frame) (*Frame, error) { return in.Limit(2).alone() }).values(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(values) == 0:
		return nil, fmt.Errorf("%s: the frame has no row", "Value")
	case len(values) > 1:
		return nil, fmt.Errorf("%s: the frame has more than one row", "Value")
	}
	return values[0], nil
}

func (f *Frame) alone() (*Frame, error) {
	if schema := f.Schema(); len(schema) > 1 {
		return nil, fmt.Errorf("it takes one column, not %s", schema)
	}
	return f, nil
}

// values returns the first column as Go values.
func (f *Frame) values(ctx context.Context) ([]any, error) {
	table, err := f.Collect(ctx)
	if err != nil {
		return nil, err
	}
	column := table.Column(0)
	values := make([]any, column.Len)
	for row := range values {
		values[row] = convert.ToGo(column.Type, column.Value(row))
	}
	return values, nil
}

func sliceAt(target any) (reflect.Value, bool) {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer {
		return pointer, false
	}
	return pointer.Elem(), pointer.Elem().Kind() == reflect.Slice
}

// fill replaces slice with an element for each row, and leaves it as it was on failure.
func (f *Frame) fill(ctx context.Context, verb string, slice reflect.Value, place func(element reflect.Value, column int) reflect.Value) error {
	table, err := f.Collect(ctx)
	if err != nil {
		return err
	}
	filled := reflect.MakeSlice(slice.Type(), table.Len(), table.Len())
	for i, field := range table.Schema {
		column := table.Column(i)
		for row := range column.Len {
			if err := assignRow(place(filled.Index(row), i), column, row); err != nil {
				return fmt.Errorf("%s: the column %q, row %d: %w", verb, field.Name, row+1, err)
			}
		}
	}
	slice.Set(filled)
	return nil
}

func assignRow(to reflect.Value, v *vec.Vector, row int) error {
	if v.Type.Kind == types.KindFloat64 && to.Kind() == reflect.Float64 && !v.IsNull(row) {
		to.SetFloat(v.Float64s()[row])
		return nil
	}
	return assign(to, convert.ToGo(v.Type, v.Value(row)))
}

// assign stores a value from convert.ToGo, unless that would change it.
func assign(to reflect.Value, value any) error {
	from := reflect.ValueOf(value)
	switch kind := to.Kind(); {
	case value == nil && (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map):
		return nil
	case value == nil:
		return fmt.Errorf("it is null, which %[1]s cannot hold; use *%[1]s", to.Type())
	case from.Type().AssignableTo(to.Type()):
		to.Set(from)
		return nil
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return assign(to.Elem(), value)
	case kind == reflect.Slice && from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			if err := assign(to.Index(i), from.Index(i).Interface()); err != nil {
				return err
			}
		}
		return nil
	case convertsExactly(from, to):
		to.Set(from.Convert(to.Type()))
		return nil
	}
	if members, ok := value.(map[string]any); ok && to.Kind() == reflect.Struct {
		return assignMembers(to, members)
	}
	return fmt.Errorf("%s cannot hold the value %v", to.Type(), value)
}

func convertsExactly(from, to reflect.Value) bool {
	isNumber := func(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }
	if !isNumber(from) || !isNumber(to) {
		return from.Kind() == to.Kind() && from.CanConvert(to.Type())
	}
	if from.CanFloat() && to.Kind() == reflect.Float64 {
		return true
	}
	negative := from.CanInt() && from.Int() < 0 || from.CanFloat() && from.Float() < 0
	return from.Convert(to.Type()).Convert(from.Type()).Equal(from) && (!negative || !to.CanUint())
}

func assignMembers(to reflect.Value, members map[string]any) error {
	var schema types.Schema
	for name := range members {
		schema = append(schema, types.Field{Name: name})
	}
	for _, field := range convert.StructFields(to.Type()) {
		name, err := columnFor(field.Name, schema)
		if err == nil {
			err = assign(fieldOf(to, field), members[name])
		}
		if err != nil {
			return fmt.Errorf("the field %s: %w", field.Name, err)
		}
	}
	return nil
}
