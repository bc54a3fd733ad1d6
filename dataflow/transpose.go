package dataflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// NumericOnly makes Transpose leave out the columns that are not numbers.
func NumericOnly() Option { return Option{name: "NumericOnly"} }

// Transpose turns rows into columns, which are named by the values of header. The old names go into a first column
// that is named as header was, so that transposing twice restores the table. It reads the frame.
// Options: As, and for columns with no common type AsText or NumericOnly.
func (f *Frame) Transpose(ctx context.Context, header string, options ...Option) *Frame {
	table, err := f.compose("Transpose", header, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "As", "AsText", "NumericOnly")
		if err != nil {
			return nil, err
		}
		names, err := in.column(header)
		if err != nil {
			return nil, err
		}
		columns := without(in.Schema(), names)
		if given.has("NumericOnly") {
			columns = slices.DeleteFunc(columns, func(c types.Field) bool { return !c.Type.IsNumber() })
		}
		common, err := commonType(columns)
		if given.has("AsText") {
			common = types.String
		} else if err != nil {
			return nil, fmt.Errorf("%w; use the option AsText or NumericOnly", err)
		}
		cast := func(c types.Field, to types.Type) string {
			return conversion(c, to, "", false) + " as " + quote(c.Name)
		}
		values := list(columns, func(c types.Field) string { return cast(c, common) })
		return in.Select(commas(cast(names, types.String), values)).Limit(MaxPivotColumns + 1), nil
	}).Collect(ctx)
	if err != nil {
		return Failed(err)
	}
	turned, err := transposed(table, valueOr(options, "As", table.Schema[0].Name))
	if err != nil {
		return Failed(fmt.Errorf("Transpose: %w", err))
	}
	return FromTable(turned).MadeFrom("Transpose", f)
}

// transposed turns a table whose first column is text and whose others have one type.
func transposed(table *vec.Table, firstName string) (*vec.Table, error) {
	rows, old := table.Len(), table.Schema[1:]
	switch {
	case rows > MaxPivotColumns:
		return nil, fmt.Errorf("the frame has more than %d rows", MaxPivotColumns)
	case len(old) == 0:
		return nil, errors.New("there is no column to turn besides the header")
	}
	names, cells := vec.NewBuilder(types.String), vec.NewBuilder(old[0].Type)
	for i, column := range old {
		names.AppendString(column.Name)
		cells.AppendVector(table.Column(i + 1))
	}
	schema, batch := types.Schema{{Name: firstName, Type: types.String}}, &vec.Batch{Len: len(old), Columns: []*vec.Vector{names.Finish()}}
	headers, values, taken := table.Column(0), cells.Finish(), types.Names{firstName: true}
	picks := make([]uint32, len(old))
	for row := range rows {
		name, ok := headers.Value(row).(string)
		if !ok {
			return nil, fmt.Errorf("the header %q is null in row %d", table.Schema[0].Name, row+1)
		} else if taken.Claim(name) != name {
			return nil, fmt.Errorf("the header %q in row %d would name a second column", name, row+1)
		}
		for i := range picks {
			picks[i] = uint32(i*rows + row)
		}
		schema, batch.Columns = append(schema, types.Field{Name: name, Type: values.Type}), append(batch.Columns, values.Take(nil, picks))
	}
	return &vec.Table{Schema: schema, Batches: []*vec.Batch{batch}}, nil
}
