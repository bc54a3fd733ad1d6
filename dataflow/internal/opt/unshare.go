package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// maxCopiedSteps bounds how much of a plan each reader may get a copy of.
const maxCopiedSteps = 6

// unshareScans gives each reader of cheap steps over rows in memory its own copy, which it can then filter and
// narrow, and which need not be buffered for the others.
func unshareScans(g *graph) []plan.Node {
	var visit func(plan.Node) plan.Node
	rebuild := g.once(func(n plan.Node) plan.Node { return mapInputs(n, visit) })
	visit = func(n plan.Node) plan.Node {
		if g.shared[n] {
			if own := copyIfCheap(n, maxCopiedSteps); own != nil {
				return own
			}
		}
		return rebuild(n)
	}
	return g.eachRoot(visit)
}

func copyIfCheap(n plan.Node, steps int) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		if resident, ok := n.Source.(driver.Resident); ok && resident.Resident() {
			own := *n
			return &own
		}
	case *plan.Filter, *plan.Project:
		costly := func(e plan.Expr) bool {
			return slices.ContainsFunc(plan.Conjuncts(e), func(part plan.Expr) bool { return !isCheap(part) && !isSimpleTest(part) })
		}
		if steps == 0 || slices.ContainsFunc(plan.Exprs(n), costly) {
			return nil
		}
		if input := copyIfCheap(n.Inputs()[0], steps-1); input != nil {
			return plan.WithInputs(n, input)
		}
	}
	return nil
}

// isSimpleTest reports whether e compares a column with constants.
func isSimpleTest(e plan.Expr) bool {
	call, ok := comparesWithConstants(e)
	return ok && (isLeaf(call.Args[0]) || isCheap(call.Args[0]))
}
