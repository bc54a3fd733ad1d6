package opt

import "github.com/rowmill/rowmill/dataflow/plan"

const (
	// leastReducedRows is the size below which a hash table is cheap anyway.
	leastReducedRows = 20_000
	// leastReduction is how many times fewer keys the small side must have.
	leastReduction = 8
)

// reduceLargeSides drops the rows that can match nothing on a join's small side, before they fill the hash table of a
// join whose sides cannot be swapped, or that of a grouping. The small side gains a reader, and is still computed once.
func reduceLargeSides(g *graph) []plan.Node {
	r := reducer{graph: g, estimator: estimator{}}
	return g.bottomUp(func(n plan.Node) plan.Node {
		join, ok := n.(*plan.Join)
		if !ok || len(join.Keys) == 0 || join.Merge || !isHarmless(join) || isRemote(join.Left) || isRemote(join.Right) {
			return n
		}
		if join.Kind != plan.Right && join.Kind != plan.Full {
			if right := r.reduced(join, join.Right, join.Keys, true); right != nil {
				return plan.WithInputs(n, join.Left, right)
			}
		}
		if join.Kind == plan.Inner || join.Kind == plan.Right {
			if other := swapped(join); !join.KeepOrder {
				if left := r.reduced(other, other.Right, other.Keys, false); left != nil {
					return plan.WithInputs(n, left, join.Right)
				}
			}
		}
		return n
	})
}

type reducer struct {
	*graph
	estimator
}

// reduced returns large without the rows whose right keys are not among the join's left ones, or nil if that does not
// pay. Stored says that large's own rows are kept in a hash table.
func (r reducer) reduced(join *plan.Join, large plan.Node, keys []plan.JoinKey, stored bool) plan.Node {
	if input, lowered := r.keysBeneath(large, keys); input != nil {
		_, groups := large.(*plan.Aggregate)
		if input = r.reduced(join, input, lowered, stored || groups); input != nil {
			return plan.WithInputs(large, input)
		}
		return nil
	}
	values := 1.0
	for _, key := range keys[:min(len(keys), maxCompared)] {
		values = min(values*r.spread(large, key.Right).values, r.rows(large))
	}
	if !stored || !r.eager && (r.rows(large) < leastReducedRows || r.rows(join.Left)*leastReduction > values) {
		return nil
	}
	wanted := &plan.Project{Step: join.Step, Input: join.Left}
	semi := &plan.Join{Step: join.Step, Kind: plan.Semi, Left: large, Right: wanted, KeepOrder: true}
	for _, key := range keys {
		column := plan.NewColumn("key", key.Left.Type())
		wanted.Items = append(wanted.Items, plan.Named{Column: column, Expr: key.Left})
		semi.Keys = append(semi.Keys, plan.JoinKey{Left: key.Right, Right: column, NullsMatch: key.NullsMatch})
	}
	r.graph.share(join.Left)
	return semi
}

// keysBeneath returns the input of a projection or a grouping and the keys in its terms, if they are its columns.
func (r reducer) keysBeneath(n plan.Node, keys []plan.JoinKey) (plan.Node, []plan.JoinKey) {
	var items []plan.Named
	switch n := n.(type) {
	case *plan.Project:
		items = n.Items
	case *plan.Aggregate:
		items = n.Keys
	}
	lowered := make([]plan.JoinKey, 0, len(keys))
	for _, key := range keys[:min(len(keys), maxCompared)] {
		for _, item := range items {
			if _, plain := item.Expr.(plan.Column); plain && plan.Identical(key.Right, item.Column) {
				key.Right = item.Expr
				lowered = append(lowered, key)
				break
			}
		}
	}
	if len(lowered) < len(keys) || r.shared[n] {
		return nil, nil
	}
	return n.Inputs()[0], lowered
}
