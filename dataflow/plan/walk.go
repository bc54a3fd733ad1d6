package plan

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Schema returns the names and types of a node's columns.
func Schema(n Node) types.Schema {
	columns := n.Columns()
	schema := make(types.Schema, len(columns))
	for i, column := range columns {
		schema[i] = types.Field{Name: column.Name, Type: column.T}
	}
	return schema
}

// Position returns where the column with that ID stands among columns, or -1.
func Position(columns []Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Walk calls visit once for each node under the roots, inputs first.
func Walk(visit func(Node), roots ...Node) {
	seen := map[Node]bool{}
	var walk func(Node)
	walk = func(n Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, input := range n.Inputs() {
			walk(input)
		}
		visit(n)
	}
	for _, root := range roots {
		walk(root)
	}
}

// WithInputs returns a copy of n that reads other inputs, given in the order of Inputs.
func WithInputs(n Node, inputs ...Node) Node {
	switch n := n.(type) {
	case *Filter:
		return edited(n, func(c *Filter) { c.Input = inputs[0] })
	case *Project:
		return edited(n, func(c *Project) { c.Input = inputs[0] })
	case *Aggregate:
		return edited(n, func(c *Aggregate) { c.Input = inputs[0] })
	case *Join:
		return edited(n, func(c *Join) { c.Left, c.Right = inputs[0], inputs[1] })
	case *Window:
		return edited(n, func(c *Window) { c.Input = inputs[0] })
	case *Sort:
		return edited(n, func(c *Sort) { c.Input = inputs[0] })
	case *Limit:
		return edited(n, func(c *Limit) { c.Input = inputs[0] })
	case *Union:
		return edited(n, func(c *Union) { c.From = inputs })
	case *Expand:
		return edited(n, func(c *Expand) { c.Input = inputs[0] })
	case *Map:
		return edited(n, func(c *Map) { c.Input = inputs[0] })
	case *Placement:
		return edited(n, func(c *Placement) { c.Input = inputs[0] })
	}
	return n
}

func edited[T any](n *T, edit func(*T)) *T {
	duplicate := *n
	edit(&duplicate)
	return &duplicate
}

// Transform rebuilds the graph under the roots, inputs first, putting change's result in the place of each node.
// Shared nodes stay shared, and nodes with nothing changed beneath them are not copied.
func Transform(change func(Node) Node, roots ...Node) []Node {
	done := map[Node]Node{}
	replace := func(nodes []Node) []Node {
		replaced := make([]Node, len(nodes))
		for i, n := range nodes {
			replaced[i] = done[n]
		}
		return replaced
	}
	Walk(func(n Node) {
		rebuilt := n
		if inputs := replace(n.Inputs()); !slices.Equal(inputs, n.Inputs()) {
			rebuilt = WithInputs(n, inputs...)
		}
		done[n] = change(rebuilt)
	}, roots...)
	return replace(roots)
}

// Exprs returns the expressions that n itself evaluates.
func Exprs(n Node) []Expr {
	var all []Expr
	named := func(items []Named) {
		for _, item := range items {
			all = append(all, item.Expr)
		}
	}
	sorted := func(keys []SortKey) {
		for _, key := range keys {
			all = append(all, key.Expr)
		}
	}
	called := func(call AggCall) { all = append(append(all, call.Args...), call.Filter) }
	switch n := n.(type) {
	case *Filter:
		all = append(all, n.Predicate)
	case *Project:
		named(n.Items)
	case *Aggregate:
		named(n.Keys)
		for _, call := range n.Calls {
			called(call)
		}
	case *Join:
		for _, key := range n.Keys {
			all = append(all, key.Left, key.Right)
		}
		all = append(all, n.Residual)
	case *Window:
		all = append(all, n.PartitionBy...)
		sorted(n.OrderBy)
		for _, call := range n.Calls {
			called(call.AggCall)
		}
	case *Sort:
		sorted(n.Keys)
	case *Expand:
		all = append(all, n.Count)
	case *Map:
		all = append(all, n.Split.PartOf)
	}
	return slices.DeleteFunc(all, func(e Expr) bool { return e == nil })
}
