package dataflow

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// FromColumns makes a frame of names and slices in turn: FromColumns("id", []int{1, 2}, "kg", []float64{9.5, 7}).
// A nil pointer or a nil in []any is null. The values are copied.
func FromColumns(namesAndSlices ...any) *Frame {
	var columns []goColumn
	for pair := range slices.Chunk(namesAndSlices, 2) {
		name, named := pair[0].(string)
		slice := reflect.ValueOf(pair[len(pair)-1])
		if !named || slice.Kind() != reflect.Slice {
			return Failed(fmt.Errorf("FromColumns: column %d needs a name and then a slice", len(columns)+1))
		}
		column := goColumn{name: name, rows: slice.Len(), elem: slice.Type().Elem(), at: slice.Index}
		column.whole = copyOfNumbers(pair[1])
		columns = append(columns, column)
	}
	return fromGo("FromColumns", columns)
}

func copyOfNumbers(slice any) *vec.Vector {
	switch values := slice.(type) {
	case []int64:
		return vec.Of(types.Int64, slices.Clone(values))
	case []float64:
		return vec.Of(types.Float64, slices.Clone(values))
	}
	return nil
}

// FromStructs makes a frame of a slice of structs, with a column for each exported field.
// The tag `rowmill:"name"` renames a field and `rowmill:"-"` leaves it out. A nil pointer is null.
func FromStructs(slice any) *Frame {
	rows := reflect.ValueOf(slice)
	if rows.Kind() != reflect.Slice || rows.Type().Elem().Kind() != reflect.Struct {
		return Failed(fmt.Errorf("FromStructs: it takes a slice of structs, not %T", slice))
	}
	var columns []goColumn
	for _, field := range convert.StructFields(rows.Type().Elem()) {
		at := func(row int) reflect.Value {
			if value, err := rows.Index(row).FieldByIndexErr(field.Index); err == nil {
				return value
			}
			return reflect.Zero(reflect.TypeFor[any]()) // the field of a nil embedded struct is null
		}
		columns = append(columns, goColumn{name: field.Name, rows: rows.Len(), elem: field.Type, at: at})
	}
	return fromGo("FromStructs", columns)
}

// FromRows makes a frame of the declared columns: FromRows("shop string, sold int64", []any{"a", 3}, []any{"b", nil}).
func FromRows(columns string, rows ...[]any) *Frame {
	schema, err := types.ParseSchema(columns)
	if err != nil {
		return Failed(fmt.Errorf("FromRows: %w", err))
	}
	for i, row := range rows {
		if len(row) != len(schema) {
			return Failed(fmt.Errorf("FromRows: row %d has %d values for %d columns", i+1, len(row), len(schema)))
		}
	}
	declared := make([]goColumn, len(schema))
	for i, field := range schema {
		at := func(row int) reflect.Value { return reflect.ValueOf(rows[row]).Index(i) }
		declared[i] = goColumn{name: field.Name, rows: len(rows), declared: &field.Type, at: at}
	}
	return fromGo("FromRows", declared)
}

// goColumn is Go values on their way into a vector.
type goColumn struct {
	name     string
	rows     int
	elem     reflect.Type
	declared *types.Type
	at       func(row int) reflect.Value
	whole    *vec.Vector
}

func fromGo(verb string, columns []goColumn) *Frame {
	if len(columns) == 0 {
		return Failed(errors.New(verb + ": there are no columns"))
	}
	batch := &vec.Batch{Len: columns[0].rows}
	table := &vec.Table{Batches: []*vec.Batch{batch}}
	taken := types.Names{}
	for _, column := range columns {
		v, err := column.vector()
		switch {
		case column.rows != batch.Len:
			err = fmt.Errorf("it has %d values, but %q has %d", column.rows, columns[0].name, batch.Len)
		case taken.Claim(column.name) != column.name:
			err = errors.New("the name is used twice")
		}
		if err != nil {
			return Failed(fmt.Errorf("%s: the column %q: %w", verb, column.name, err))
		}
		batch.Columns = append(batch.Columns, v)
		table.Schema = append(table.Schema, types.Field{Name: column.name, Type: v.Type})
	}
	return FromTable(table)
}

func (c goColumn) vector() (*vec.Vector, error) {
	if c.whole != nil {
		return c.whole, nil
	}
	t, err := c.columnType()
	if err != nil {
		return nil, err
	}
	builder := vec.NewBuilder(t)
	builder.Reserve(c.rows)
	for row := range c.rows {
		switch value := c.at(row); {
		case value.Kind() == reflect.Float64 && t.Kind == types.KindFloat64:
			builder.AppendFloat64(value.Float())
		case value.CanInt() && t.Kind == types.KindInt64:
			builder.AppendInt64(value.Int())
		default:
			stored, err := convert.Store(t, value.Interface())
			if err != nil {
				return nil, fmt.Errorf("row %d: %w", row+1, err)
			}
			builder.Append(stored)
		}
	}
	return builder.Finish(), nil
}

// columnType goes by the Go type where that tells, and otherwise by the values.
func (c goColumn) columnType() (types.Type, error) {
	if c.declared != nil {
		return *c.declared, nil
	}
	if c.elem.Kind() != reflect.Interface {
		return convert.TypeOf(c.elem)
	}
	common := types.Null
	for row := range c.rows {
		t, _, err := convert.FromGo(c.at(row).Interface())
		if err != nil {
			return t, fmt.Errorf("row %d: %w", row+1, err)
		}
		wider, ok := types.Common(common, t)
		if !ok {
			return t, fmt.Errorf("row %d is %s, but earlier rows are %s", row+1, t, common)
		}
		common = wider
	}
	return common, nil
}
