package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// pushSemiJoins applies a semi- or anti-join to the one side of an inner join that it reads, unless that has more rows.
func pushSemiJoins(g *graph) []plan.Node {
	e := estimator{}
	var change func(plan.Node) plan.Node
	change = func(n plan.Node) plan.Node {
		semi, ok := n.(*plan.Join)
		if !ok || !isFilterJoin(semi) || !isHarmless(semi) {
			return n
		}
		inner := g.joinBeneath(semi.Left)
		if inner == nil || inner.Kind != plan.Inner || inner.KeepOrder {
			return n
		}
		tested := plan.IDs(semi.Right.Columns())
		for i, side := range inner.Inputs() {
			own := side.Columns()
			has := plan.IDs(own)
			readable := func(id plan.ColumnID) bool { return has[id] || tested[id] }
			if !g.eager && e.rows(side) > e.rows(inner) || slices.ContainsFunc(own, func(c plan.Column) bool { return tested[c.ID] }) ||
				slices.ContainsFunc(plan.Exprs(semi), func(x plan.Expr) bool { return !readsOnly(x, readable) }) {
				continue
			}
			inputs := inner.Inputs()
			inputs[i] = change(plan.WithInputs(semi, side, semi.Right))
			return exactly(plan.WithInputs(inner, inputs...), semi.Columns())
		}
		return n
	}
	return g.bottomUp(change)
}
