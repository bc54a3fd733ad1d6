package bind

import (
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// noTable stands for a table that could not be bound.
var noTable plan.Node = &plan.Scan{}

var onlyRow = &driver.Memory{Table: &vec.Table{Batches: []*vec.Batch{{Len: 1}}}}

// oneRow returns what a query without FROM reads.
func oneRow() plan.Node { return &plan.Scan{Step: plan.Step{Verb: "SELECT"}, Source: onlyRow} }

func (b *binder) values(tree *syntax.Values) plan.Node {
	c, width := b.withoutColumns("VALUES"), len(tree.Rows[0])
	columns := make([][]plan.Expr, width)
	for _, row := range tree.Rows {
		if len(row) != width {
			b.fail(row[0].At().Start, "this row has %d values, and the first has %d", len(row), width)
			return noTable
		}
		for i, value := range row {
			columns[i] = append(columns[i], c.expr(value))
		}
	}
	schema, volatile := make(types.Schema, width), false
	for i := range columns {
		columns[i] = b.unify(tree.Rows[0][i].At().Start, columns[i]...)
		schema[i] = types.Field{Name: "col" + strconv.Itoa(i), Type: columns[i][0].Type()}
		volatile = volatile || slices.ContainsFunc(columns[i], plan.IsVolatile)
	}
	step := b.step("VALUES", syntax.Span{})
	switch {
	case b.err != nil:
		return noTable
	case volatile:
		return computedRows(step, schema, columns)
	}
	batch := &vec.Batch{Len: len(tree.Rows)}
	for i, column := range columns {
		builder := vec.NewBuilder(schema[i].Type)
		for row, value := range column {
			builder.Append(b.fold(tree.Rows[row][i].At().Start, value).Value)
		}
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return plan.NewScan(step, &driver.Memory{Table: &vec.Table{Schema: schema, Batches: []*vec.Batch{batch}}})
}

// computedRows returns rows whose values are computed anew by each run.
func computedRows(step plan.Step, schema types.Schema, columns [][]plan.Expr) plan.Node {
	rows := make([]plan.Node, len(columns[0]))
	for row := range rows {
		out := newOutputs(len(schema))
		for i, field := range schema {
			out.add(field.Name, columns[i][row])
		}
		rows[row] = &plan.Project{Step: step, Input: oneRow(), Items: out.items}
	}
	return united(step, rows)
}
