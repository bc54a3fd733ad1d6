package dataflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// quote is short because the verbs that are written with other verbs use it on every line.
var quote = types.Quote

// literal returns text as an SQL string.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// list joins what item makes of each element with commas.
func list[T any](elements []T, item func(T) string) string {
	items := make([]string, len(elements))
	for i, element := range elements {
		items[i] = item(element)
	}
	return strings.Join(items, ", ")
}

// quoted returns the columns as a list for Select.
func quoted(columns types.Schema) string { return list(columns.Names(), quote) }

// commas joins the parts that are not empty.
func commas(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ", ")
}

// over returns a window clause. Any part may be empty.
func over(partition, order, frame string) string {
	if partition != "" {
		partition = "partition by " + partition
	}
	if order != "" {
		order = "order by " + order
	}
	return fmt.Sprintf("over (%s %s %s)", partition, order, frame)
}

const (
	rowsSoFar = "rows between unbounded preceding and current row"
	rowsToEnd = "rows between current row and unbounded following"
)

// scratch returns a maker of quoted names for working columns, which no column of the frames has.
func scratch(frames ...*Frame) func(purpose string) string {
	taken := types.Names{}
	for _, f := range frames {
		for _, column := range f.Schema() {
			taken[column.Name] = true
		}
	}
	return func(purpose string) string { return quote(taken.Claim("#" + purpose)) }
}

// typeOf returns the type of an expression over the frame.
func (f *Frame) typeOf(expression string) (types.Type, error) {
	if err := f.Err(); err != nil {
		return types.Null, err
	}
	bound, err := bind.Expr(f.Plan().Columns(), expression, nil)
	if err != nil {
		return types.Null, err
	}
	return bound.Type(), nil
}

// column returns the column with that name, which may be in quotes as it would be in a list.
func (f *Frame) column(name string) (types.Field, error) {
	schema := f.Schema()
	i, err := schema.Find(name)
	if names, _ := bind.Names(name); err != nil && len(names) == 1 {
		i, err = schema.Find(names[0])
	}
	if err != nil {
		return types.Field{}, err
	}
	return schema[i], nil
}

var selectorCall = regexp.MustCompile(`(?is)^\s*(matching|of_type)\s*\((.*)\)\s*$`)

// choose returns the columns that a selector names, as the package comment describes. None is an error.
func (f *Frame) choose(selector string) (types.Schema, error) {
	columns, err := f.chooseAny(selector)
	if err == nil && len(columns) == 0 {
		err = fmt.Errorf("%q chooses no column of %s", selector, f.Schema())
	}
	return columns, err
}

func (f *Frame) chooseAny(selector string) (types.Schema, error) {
	schema := f.Schema()
	if strings.TrimSpace(selector) == "*" {
		return schema, nil
	}
	if call := selectorCall.FindStringSubmatch(selector); call != nil {
		test, err := columnTest(strings.ToLower(call[1]), strings.TrimSpace(call[2]))
		return slices.DeleteFunc(schema, func(column types.Field) bool { return err != nil || !test(column) }), err
	}
	names, err := bind.Names(selector)
	if err != nil {
		return nil, err
	}
	columns, known := make(types.Schema, len(names)), schema.Names()
	for i, name := range names {
		at, err := types.Find("column", name, known)
		if err != nil {
			return nil, err
		}
		columns[i] = schema[at]
	}
	return columns, nil
}

func columnTest(function, argument string) (func(types.Field) bool, error) {
	if function == "matching" {
		if len(argument) < 2 || argument[0] != '\'' || argument[len(argument)-1] != '\'' {
			return nil, fmt.Errorf("the pattern %s needs single quotes", argument)
		}
		pattern, err := regexp.Compile(strings.ReplaceAll(argument[1:len(argument)-1], "''", "'"))
		return func(column types.Field) bool { return pattern.MatchString(column.Name) }, err
	}
	if strings.EqualFold(argument, "number") {
		return func(column types.Field) bool { return column.Type.IsNumber() }, nil
	}
	t, err := types.Parse(argument)
	return func(column types.Field) bool { return column.Type.Kind == t.Kind }, err
}

// chooseNumbers is choose for a verb that computes with the columns.
func (f *Frame) chooseNumbers(selector string) (types.Schema, error) {
	columns, err := f.choose(selector)
	for _, column := range columns {
		if !column.Type.IsNumber() {
			return nil, fmt.Errorf("the column %q is %s, not a number", column.Name, column.Type)
		}
	}
	return columns, err
}

// without returns the columns that are not among others.
func without(columns types.Schema, others ...types.Field) types.Schema {
	gone := types.Names{}
	for _, column := range others {
		gone[column.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column types.Field) bool { return gone[column.Name] })
}

// mustBeNew refuses to add a column under a name that is in use.
func mustBeNew(columns types.Schema, names ...string) error {
	for _, column := range columns {
		if slices.Contains(names, column.Name) {
			return fmt.Errorf("there is already a column %q; rename it first", column.Name)
		}
	}
	return nil
}

// expand repeats each row count times, and numbers the copies from 0 in the column with the quoted name index.
func (f *Frame) expand(count, index string, maxRows int64) *Frame {
	return f.step("Expand", count, func(step plan.Step, in plan.Node) (plan.Node, error) {
		times, err := bind.Expr(in.Columns(), "cast("+count+" as int64)", nil)
		if err != nil {
			return nil, err
		}
		names, err := bind.Names(index)
		if err != nil {
			return nil, err
		}
		return &plan.Expand{Step: step, Input: in, Count: times, Index: plan.NewColumn(names[0], types.Int64), MaxRows: maxRows}, nil
	})
}
