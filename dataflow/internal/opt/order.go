package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// releaseOrder finds the nodes whose row order nothing depends on. There it removes sorts, and frees windows and
// joins from keeping order. So it does where the rows have no order to keep.
func releaseOrder(g *graph) []plan.Node {
	matters := make(map[plan.Node]bool)
	for _, root := range g.roots {
		matters[root] = true
	}
	g.readersFirst(func(n plan.Node) {
		for i, input := range n.Inputs() {
			if needsOrderOf(n, i, matters[n]) {
				matters[input] = true
			}
		}
	})
	var visit func(plan.Node) plan.Node
	visit = g.once(func(original plan.Node) plan.Node {
		n := mapInputs(original, visit)
		switch n := n.(type) {
		case *plan.Sort:
			if !matters[original] && !n.Assert && n.Top == 0 {
				return n.Input
			}
		case *plan.Window:
			if !n.AnyOrder && (!matters[original] || !hasOrder(n.Input)) {
				freed := *n
				freed.AnyOrder = true
				return &freed
			}
		case *plan.Join:
			if n.KeepOrder && (!matters[original] || isFilterJoin(n) && !hasOrder(n.Left)) {
				freed := *n
				freed.KeepOrder = false
				return &freed
			}
		}
		return n
	})
	return g.eachRoot(visit)
}

func isFilterJoin(join *plan.Join) bool { return join.Kind == plan.Semi || join.Kind == plan.Anti }

// needsOrderOf reports whether n depends on the order of one of its inputs, given whether its own order matters.
func needsOrderOf(n plan.Node, input int, matters bool) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project, *plan.Union, *plan.Expand, *plan.Placement:
		return matters
	case *plan.Sort:
		return matters || n.Assert || n.Top > 0
	case *plan.Aggregate:
		return slices.ContainsFunc(n.Calls, func(call plan.AggCall) bool { return plan.FollowsOrder(call.Name) })
	case *plan.Window:
		return matters && !n.AnyOrder || slices.ContainsFunc(n.Calls, tellsPeersApart)
	case *plan.Join:
		return n.Merge || matters && n.KeepOrder && (input == 0 || !isFilterJoin(n))
	}
	return true
}

// tellsPeersApart reports whether a call's result depends on the order of the rows that tie in its window.
func tellsPeersApart(call plan.WindowCall) bool {
	switch call.Name {
	case "rank", "dense_rank":
		return false
	case "row_number", "ntile", "lag", "lead":
		return true
	}
	whole := call.Frame.Start.Kind == plan.UnboundedPreceding && call.Frame.End.Kind == plan.UnboundedFollowing
	return plan.FollowsOrder(call.Name) || !whole && !call.Frame.Range
}

// hasOrder reports whether n promises any order of its rows.
func hasOrder(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Join:
		return n.KeepOrder
	case *plan.Window:
		return !n.AnyOrder
	case *plan.Filter:
		return hasOrder(n.Input)
	case *plan.Project:
		return hasOrder(n.Input)
	}
	return true
}
