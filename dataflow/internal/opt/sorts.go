package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// dropRedundantSorts removes a sort of rows that are already in its order, and makes one sort of two in a row.
func dropRedundantSorts(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		sort, ok := n.(*plan.Sort)
		if !ok || sort.Assert || sort.Top > 0 {
			return n
		}
		keys := usefulKeys(sort.Keys)
		if known := plan.Ordering(sort.Input); len(known) >= len(keys) && slices.EqualFunc(keys, known[:len(keys)], sameKey) {
			return sort.Input
		}
		input := sort.Input
		// Sorts are stable, so the earlier one's keys break the later one's ties.
		if earlier, ok := input.(*plan.Sort); ok && !earlier.Assert && earlier.Top == 0 && !g.shared[earlier] {
			keys, input = usefulKeys(slices.Concat(keys, earlier.Keys)), earlier.Input
		} else if len(keys) == len(sort.Keys) {
			return n
		}
		return &plan.Sort{Step: sort.Step, Input: input, Keys: keys}
	})
}

func sameKey(a, b plan.SortKey) bool {
	return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && plan.Equal(a.Expr, b.Expr) && !plan.VariesByRow(a.Expr)
}

// usefulKeys leaves out the constants, and the columns that an earlier key has sorted by.
func usefulKeys(keys []plan.SortKey) []plan.SortKey {
	seen := plan.IDSet{}
	return slices.DeleteFunc(slices.Clone(keys), func(key plan.SortKey) bool {
		column, ok := key.Expr.(plan.Column)
		if !ok {
			return isLiteral(key.Expr)
		}
		repeated := seen[column.ID]
		seen[column.ID] = true
		return repeated
	})
}
