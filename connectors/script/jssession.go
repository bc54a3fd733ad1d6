package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// NewJavaScript returns an embedded JavaScript interpreter. A frame is an array of objects there.
func NewJavaScript() Interpreter { return &jsSession{newEngine(), sent{}} }

type jsSession struct {
	*engine
	sent sent
}

func (s *jsSession) Close() error { return nil }

func (s *jsSession) Run(ctx context.Context, cell Cell) (Result, error) {
	result := Result{Frames: map[string]*dataflow.Frame{}}
	err := s.during(ctx, func() error {
		for variable, frame := range cell.Inputs {
			if err := s.send(ctx, variable, frame); err != nil {
				return fmt.Errorf("passing %s to JavaScript: %w", variable, err)
			}
		}
		code, shows, err := repeatable(cell.Name, strings.Repeat("\n", max(cell.FirstLine-1, 0))+cell.Code)
		if err != nil {
			return err
		}
		value, err := s.RunScript(cell.Name, code)
		if err != nil {
			return err
		}
		if shows && !goja.IsUndefined(value) {
			result.Text = s.show(value)
		}
		for _, variable := range cell.Outputs {
			if result.Frames[variable], err = s.fetch(ctx, cell, variable); err != nil {
				return fmt.Errorf("fetching %s: %w", variable, err)
			}
		}
		return nil
	})
	return result, err
}

// repeatable turns the top-level declarations into var, so that a cell can run twice.
// It also reports whether the code ends in an expression.
func repeatable(name, code string) (_ string, shows bool, err error) {
	program, err := goja.Parse(name, code)
	if err != nil || len(program.Body) == 0 {
		return code, false, err
	}
	for _, statement := range slices.Backward(program.Body) {
		start, end := int(statement.Idx0())-1, int(statement.Idx1())-1
		switch declared := statement.(type) {
		case *ast.LexicalDeclaration:
			keyword := len(declared.Token.String())
			code = code[:start] + "var  "[:keyword] + code[start+keyword:]
		case *ast.ClassDeclaration:
			code = code[:start] + "var " + declared.Class.Name.Name.String() + " = " + code[start:end] + ";" + code[end:]
		}
	}
	_, shows = program.Body[len(program.Body)-1].(*ast.ExpressionStatement)
	return code, shows, nil
}

func (s *jsSession) send(ctx context.Context, variable string, frame *dataflow.Frame) error {
	table, err := frame.Collect(ctx)
	if err != nil {
		return err
	}
	for _, field := range table.Schema {
		s.sent[field.Name] = field
	}
	rows := make([]any, 0, table.Len())
	for _, batch := range table.Batches {
		batch = batch.Flatten(nil)
		for row := range batch.Len {
			object, err := s.objectAt(table.Schema, batch.Columns, row)
			if err != nil {
				return fmt.Errorf("row %d: %w", len(rows)+1, err)
			}
			rows = append(rows, object)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return s.Set(variable, s.NewArray(rows...))
}

func (s *jsSession) fetch(ctx context.Context, cell Cell, variable string) (*dataflow.Frame, error) {
	array, ok := s.Get(variable).(*goja.Object)
	if !ok || array.ClassName() != "Array" {
		return nil, fmt.Errorf("the code left no array of objects named %s", variable)
	}
	rows := int(array.Get("length").ToInteger())
	var names []string
	columns := map[string][]any{}
	for row := range rows {
		object, ok := array.Get(strconv.Itoa(row)).(*goja.Object)
		if !ok {
			return nil, fmt.Errorf("row %d is not an object", row+1)
		}
		for _, name := range object.Keys() {
			if columns[name] == nil {
				names = append(names, name)
			}
			value, err := exported(object.Get(name))
			if err != nil {
				return nil, fmt.Errorf("the column %q, row %d: %w", name, row+1, err)
			}
			columns[name] = append(append(columns[name], make([]any, row-len(columns[name]))...), value)
		}
	}
	if given := cell.Inputs[variable]; given != nil && rows == 0 {
		return cell.frameOf(&vec.Table{Schema: given.Schema()}), nil
	} else if len(names) == 0 {
		return nil, errors.New("the array is empty, so its columns are not known")
	}
	var namesAndSlices []any
	for _, name := range names {
		namesAndSlices = append(namesAndSlices, name, append(columns[name], make([]any, rows-len(columns[name]))...))
	}
	table, err := dataflow.FromColumns(namesAndSlices...).Collect(ctx)
	if err != nil {
		return nil, err
	}
	return cell.frameOf(s.sent.restore(table)), nil
}
