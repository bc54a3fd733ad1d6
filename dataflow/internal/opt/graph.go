package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// kinds is a set of what a graph holds.
type kinds uint

const (
	anyPlan kinds = 1 << iota
	hasShared
	hasFilter
	hasAggregate
	hasJoin
	hasSemiJoin
	hasWindow
	hasSort
	hasLimit
)

// graph is the plans that are being optimised.
type graph struct {
	roots []plan.Node
	kinds kinds
	// shared are the nodes with several readers. What only one reader wants cannot be done to them.
	shared map[plan.Node]bool
	// eager says to ignore the estimates of whether a rewrite pays.
	eager bool
}

func survey(roots []plan.Node, eager bool) *graph {
	g := &graph{roots: roots, kinds: anyPlan, eager: eager}
	seen := map[plan.Node]bool{}
	var visit func(plan.Node)
	visit = func(n plan.Node) {
		if seen[n] {
			g.share(n)
			return
		}
		seen[n] = true
		g.kinds |= kindOf(n)
		for _, input := range n.Inputs() {
			visit(input)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return g
}

func kindOf(n plan.Node) kinds {
	switch n := n.(type) {
	case *plan.Filter:
		return hasFilter
	case *plan.Aggregate:
		return hasAggregate
	case *plan.Join:
		if isFilterJoin(n) {
			return hasJoin | hasFilter | hasSemiJoin
		}
		return hasJoin | hasFilter // its conditions may become filters
	case *plan.Window:
		return hasWindow
	case *plan.Sort:
		return hasSort
	case *plan.Limit:
		return hasLimit
	}
	return 0
}

func (g *graph) share(n plan.Node) {
	if g.shared == nil {
		g.shared = map[plan.Node]bool{}
	}
	g.shared[n], g.kinds = true, g.kinds|hasShared
}

// once returns a function that gives what rewrite makes of a node, and calls it only once for a shared one.
func (g *graph) once(rewrite func(plan.Node) plan.Node) func(plan.Node) plan.Node {
	if g.shared == nil {
		return rewrite
	}
	done := map[plan.Node]plan.Node{}
	return func(n plan.Node) plan.Node {
		if !g.shared[n] {
			return rewrite(n)
		}
		if done[n] == nil {
			done[n] = rewrite(n)
			g.share(done[n])
		}
		return done[n]
	}
}

func (g *graph) eachRoot(rewrite func(plan.Node) plan.Node) []plan.Node {
	roots := make([]plan.Node, len(g.roots))
	for i, root := range g.roots {
		roots[i] = rewrite(root)
	}
	return roots
}

// bottomUp puts change's result in the place of each node, once its inputs have had their turn.
func (g *graph) bottomUp(change func(plan.Node) plan.Node) []plan.Node {
	var visit func(plan.Node) plan.Node
	visit = g.once(func(n plan.Node) plan.Node { return change(mapInputs(n, visit)) })
	return g.eachRoot(visit)
}

// readersFirst calls visit for each node after all those that read it.
func (g *graph) readersFirst(visit func(plan.Node)) {
	var nodes []plan.Node
	plan.Walk(func(n plan.Node) { nodes = append(nodes, n) }, g.roots...)
	for _, n := range slices.Backward(nodes) {
		visit(n)
	}
}

// joinBeneath returns the join that n is, apart from projections that only choose columns, if it has no other reader.
func (g *graph) joinBeneath(n plan.Node) *plan.Join {
	for !g.shared[n] {
		if join, ok := n.(*plan.Join); ok {
			return join
		}
		project, ok := n.(*plan.Project)
		if !ok || definitions(project.Items) != nil {
			break
		}
		n = project.Input
	}
	return nil
}

// isRemote reports whether the first table that n reads is in a database, which has an optimiser of its own.
func isRemote(n plan.Node) bool {
	for len(n.Inputs()) > 0 {
		n = n.Inputs()[0]
	}
	_, remote := n.(*plan.Scan).Source.(driver.Remote)
	return remote
}

// mapInputs returns n with change applied to its inputs, or n itself if none changes.
func mapInputs(n plan.Node, change func(plan.Node) plan.Node) plan.Node {
	inputs := n.Inputs()
	var changed []plan.Node
	for i, input := range inputs {
		if rewritten := change(input); rewritten != input {
			if changed == nil {
				changed = slices.Clone(inputs)
			}
			changed[i] = rewritten
		}
	}
	if changed == nil {
		return n
	}
	return plan.WithInputs(n, changed...)
}

// exactly returns n with just these of its columns, in this order.
func exactly(n plan.Node, columns []plan.Column) plan.Node {
	if sameColumns(n.Columns(), columns) {
		return n
	}
	return &plan.Project{Step: n.Origin(), Input: n, Items: plan.Passed(columns)}
}
