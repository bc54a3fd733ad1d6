package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// hintScans shows each source the conditions of the filter that reads it, so that it can skip files and row groups.
func hintScans(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok {
			return n
		}
		scan, ok := filter.Input.(*plan.Scan)
		if !ok || g.shared[scan] {
			return n
		}
		hinted := *scan
		hinted.Hints = slices.DeleteFunc(plan.Conjuncts(filter.Predicate), func(e plan.Expr) bool {
			return plan.IsFallible(e) || plan.IsVolatile(e)
		})
		return plan.WithInputs(n, &hinted)
	})
}
