package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// pushLimits tells the nodes beneath a limit how few rows are wanted: a sort keeps only its top, and a scan stops early.
func pushLimits(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		limit, ok := n.(*plan.Limit)
		if !ok || limit.Count <= 0 || limit.Offset+limit.Count < 0 {
			return n
		}
		first := firstRows{graph: g, step: limit.Step, rows: limit.Offset + limit.Count}
		return mapInputs(n, first.of)
	})
}

// firstRows rewrites nodes of which only that many rows from the start are read.
type firstRows struct {
	*graph
	step plan.Step
	rows int64
}

func (f firstRows) of(n plan.Node) plan.Node {
	if f.shared[n] {
		return n
	}
	switch n := n.(type) {
	case *plan.Scan:
		scan := *n
		scan.Limit = f.rows
		return &scan
	case *plan.Project:
		return mapInputs(n, f.of)
	case *plan.Sort:
		if !n.Assert && (n.Top == 0 || n.Top > f.rows) {
			sort := *n
			sort.Top = f.rows
			return f.computedLate(&sort)
		}
	case *plan.Union:
		return mapInputs(n, f.limited)
	case *plan.Join:
		if n.Kind == plan.Left {
			return plan.WithInputs(n, f.limited(n.Left), n.Right)
		}
	case *plan.Limit:
		if (n.Count < 0 || n.Count > f.rows) && n.Offset+f.rows > 0 {
			inner := f
			inner.rows += n.Offset
			return &plan.Limit{Step: n.Step, Input: inner.of(n.Input), Offset: n.Offset, Count: f.rows}
		}
	}
	return n
}

func (f firstRows) limited(n plan.Node) plan.Node {
	if _, already := n.(*plan.Limit); already && !f.shared[n] {
		return f.of(n)
	}
	return &plan.Limit{Step: f.step, Input: f.of(n), Count: f.rows}
}

// computedLate moves a projection from beneath a top-k sort to above it, where it has only the chosen rows to compute.
func (f firstRows) computedLate(sort *plan.Sort) plan.Node {
	project, ok := sort.Input.(*plan.Project)
	if !ok || f.shared[project] {
		return sort
	}
	defined, saves := definitions(project.Items), false
	read := plan.IDSet{}
	for _, key := range sort.Keys {
		plan.EachColumn(key.Expr, func(column plan.Column) { read[column.ID] = true })
	}
	for id, value := range defined {
		if plan.VariesByRow(value) || read[id] && !within(value, maxPushedParts) {
			return sort
		}
		saves = saves || !read[id] && !isLeaf(value)
	}
	if !saves || slices.ContainsFunc(sort.Keys, func(key plan.SortKey) bool { return !within(key.Expr, maxPushedParts) }) {
		return sort
	}
	sort.Input = project.Input
	lowered := plan.MapExprs(sort, func(e plan.Expr) plan.Expr { return plan.Substitute(e, defined) })
	return plan.WithInputs(project, f.computedLate(lowered.(*plan.Sort)))
}
