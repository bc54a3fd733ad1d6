package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// limitRanks tells a window that a filter keeps only the first few ranks of each partition.
func limitRanks(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok {
			return n
		}
		window, ok := filter.Input.(*plan.Window)
		if !ok || g.shared[window] || slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return !isRanking(call.Name) }) {
			return n
		}
		for _, conjunct := range plan.Conjuncts(filter.Predicate) {
			if top := lastRank(conjunct, window.Calls[0].Column); top > 0 {
				limited := *window
				limited.Top = top
				return plan.WithInputs(n, &limited)
			}
		}
		return n
	})
}

// isRanking reports whether a function's result for a row is unchanged by dropping the rows that follow it.
func isRanking(name string) bool {
	return name == "row_number" || name == "rank" || name == "dense_rank"
}

// lastRank returns the highest rank that passes a condition, or 0 if that is not known.
func lastRank(condition plan.Expr, rank plan.Column) int64 {
	test, ok := comparesWithConstants(condition)
	if !ok || !plan.Identical(test.Args[0], rank) {
		return 0
	}
	limit, _ := test.Args[1].(*plan.Literal).Value.(int64)
	switch test.Name {
	case "=", "<=":
		return limit
	case "<":
		return max(limit, 1) - 1
	}
	return 0
}
