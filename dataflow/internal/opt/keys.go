package opt

import "github.com/rowmill/rowmill/dataflow/plan"

// deriveKeysLate groups by fewer keys: one that is computed from the others splits no group, so it is computed
// once for each group afterwards.
func deriveKeysLate(g *graph) []plan.Node {
	return g.bottomUp(func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok || len(aggregate.Keys) < 2 {
			return n
		}
		// Equal floats can differ in sign, and so in what is computed from them.
		plain := map[plan.ColumnID]plan.Expr{}
		for _, key := range aggregate.Keys {
			if column, ok := key.Expr.(plan.Column); ok && !column.T.IsFloat() && !column.T.IsNested() {
				plain[column.ID] = key.Column
			}
		}
		isPlain := func(id plan.ColumnID) bool { return plain[id] != nil }
		var items, keys []plan.Named
		for i, key := range aggregate.Keys {
			if _, column := key.Expr.(plan.Column); column || !readsOnly(key.Expr, isPlain) || plan.VariesByRow(key.Expr) {
				keys = append(keys, key)
				continue
			}
			if items == nil {
				items = plan.Passed(n.Columns())
			}
			items[i].Expr = plan.Substitute(key.Expr, plain)
		}
		if items == nil || keys == nil {
			return n
		}
		fewer := *aggregate
		fewer.Keys = keys
		return &plan.Project{Step: aggregate.Step, Input: &fewer, Items: items}
	})
}
