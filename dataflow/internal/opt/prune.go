package opt

import (
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// pruneColumns stops reading, computing and carrying the columns that no reader of a node wants.
func pruneColumns(g *graph) []plan.Node {
	p := pruner{wanted: map[plan.Node]plan.IDSet{}, trimmed: map[plan.Node]plan.Node{}}
	for _, root := range g.roots {
		p.wanted[root] = plan.IDs(root.Columns())
	}
	g.readersFirst(p.ask)
	p.visit = g.once(p.rebuild)
	return g.eachRoot(p.visit)
}

type pruner struct {
	// wanted may also hold columns that a node does not have, such as those of the other side of a join.
	wanted map[plan.Node]plan.IDSet
	// trimmed are the nodes without what they need not compute, but with their old inputs.
	trimmed map[plan.Node]plan.Node
	visit   func(plan.Node) plan.Node
}

// ask trims a node, and tells its inputs what it still reads.
func (p *pruner) ask(original plan.Node) {
	wanted := p.wanted[original]
	n := trim(original, wanted)
	p.trimmed[original] = n
	for _, input := range n.Inputs() {
		read := readOf(original, n, input, wanted)
		if known := p.wanted[input]; known == nil {
			p.wanted[input] = read
		} else {
			maps.Copy(known, read)
		}
	}
}

// readOf returns the columns that n, which is original trimmed, reads from an input or hands on.
func readOf(original, n, input plan.Node, wanted plan.IDSet) plan.IDSet {
	var read plan.IDSet
	note := func(column plan.Column) { read[column.ID] = true }
	switch n := n.(type) {
	case *plan.Map:
		return plan.IDs(input.Columns())
	case *plan.Union:
		return plan.IDs(unitedColumns(original.(*plan.Union), input, wanted))
	case *plan.Project:
		read = make(plan.IDSet, len(n.Items))
		for i := range n.Items {
			plan.EachColumn(n.Items[i].Expr, note)
		}
		return read
	case *plan.Aggregate:
		read = plan.IDSet{}
	default:
		read = maps.Clone(wanted)
	}
	for _, e := range plan.Exprs(n) {
		plan.EachColumn(e, note)
	}
	return read
}

// unitedColumns returns the columns of a union's input that fill its wanted ones.
func unitedColumns(union *plan.Union, input plan.Node, wanted plan.IDSet) []plan.Column {
	var columns []plan.Column
	for i, column := range input.Columns() {
		if wanted[union.Out[i].ID] {
			columns = append(columns, column)
		}
	}
	return columns
}

// keep returns the members that are wanted, and whether that is all of them.
func keep[T any](all []T, wanted plan.IDSet, id func(*T) plan.ColumnID) ([]T, bool) {
	count := 0
	for i := range all {
		if wanted[id(&all[i])] {
			count++
		}
	}
	if count == len(all) {
		return all, true
	}
	kept := make([]T, 0, count)
	for i := range all {
		if wanted[id(&all[i])] {
			kept = append(kept, all[i])
		}
	}
	return kept, false
}

func idOf(column *plan.Column) plan.ColumnID { return column.ID }

func trim(n plan.Node, wanted plan.IDSet) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		if out, all := keep(n.Out, wanted, idOf); !all {
			scan := *n
			scan.Out, scan.Fields = out, make([]int, 0, len(out))
			for i := range n.Out {
				if wanted[n.Out[i].ID] {
					scan.Fields = append(scan.Fields, n.Fields[i])
				}
			}
			return &scan
		}
	case *plan.Project:
		if items, all := keep(n.Items, wanted, func(item *plan.Named) plan.ColumnID { return item.Column.ID }); !all {
			return &plan.Project{Step: n.Step, Input: n.Input, Items: items}
		}
	case *plan.Aggregate:
		if calls, all := keep(n.Calls, wanted, func(call *plan.AggCall) plan.ColumnID { return call.Column.ID }); !all {
			if len(calls)+len(n.Keys) == 0 {
				calls = []plan.AggCall{{Column: plan.NewColumn("count", types.Int64), Name: "count"}}
			}
			return &plan.Aggregate{Step: n.Step, Input: n.Input, Keys: n.Keys, Calls: calls}
		}
	case *plan.Window:
		if calls, all := keep(n.Calls, wanted, func(call *plan.WindowCall) plan.ColumnID { return call.Column.ID }); len(calls) == 0 {
			return &plan.Window{Input: n.Input}
		} else if !all {
			window := *n
			window.Calls = calls
			return &window
		}
	case *plan.Union:
		if out, all := keep(n.Out, wanted, idOf); !all {
			return &plan.Union{Step: n.Step, From: n.From, Out: out}
		}
	}
	return n
}

func (p *pruner) rebuild(original plan.Node) plan.Node {
	n, wanted := p.trimmed[original], p.wanted[original]
	switch n := n.(type) {
	case *plan.Union:
		return mapInputs(n, func(input plan.Node) plan.Node {
			return exactly(p.visit(input), unitedColumns(original.(*plan.Union), input, wanted))
		})
	case *plan.Window:
		if len(n.Calls) == 0 {
			return p.visit(n.Input)
		}
	case *plan.Project, *plan.Aggregate, *plan.Filter, *plan.Limit, *plan.Map:
		return mapInputs(n, p.visit)
	}
	// The other nodes store, copy or fetch their input's rows, so what only a filter or another reader wants is cut first.
	return mapInputs(n, func(input plan.Node) plan.Node {
		pruned, read := p.visit(input), readOf(original, n, input, wanted)
		columns := pruned.Columns()
		if !slices.ContainsFunc(columns, func(column plan.Column) bool { return !read[column.ID] }) {
			return pruned
		}
		columns, _ = keep(columns, read, idOf)
		return exactly(pruned, columns)
	})
}
