// Package opt rewrites plans into ones that give the same rows with less work. Each rule has a file of its own.
package opt

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

// rule is one rewrite of a whole graph. It keeps the roots' columns, and shared nodes shared.
type rule struct {
	name string
	// needs are the kinds of node of which the graph must have one for the rule to be worth trying.
	needs kinds
	apply func(*graph) []plan.Node
}

var rules = []rule{
	{"unshare scans", hasShared, unshareScans},
	{"fold constants", anyPlan, foldConstants},
	{"drop unused windows", hasWindow, pruneColumns}, // they would stop filters, and ask for order
	{"drop redundant sorts", hasSort, dropRedundantSorts},
	{"release order", hasSort | hasWindow | hasJoin, releaseOrder},
	{"push filters", hasFilter | hasJoin, pushFilters},
	{"order joins", hasJoin, orderJoins},
	{"push semi-joins", hasSemiJoin, pushSemiJoins},
	{"reduce large sides", hasJoin, reduceLargeSides},
	{"push limits", hasLimit, pushLimits},
	{"derive keys late", hasAggregate, deriveKeysLate},
	{"prune columns", anyPlan, pruneColumns},
	{"merge projections", anyPlan, mergeProjections},
	{"aggregate early", hasJoin, aggregateEarly},
	{"limit ranks", hasWindow, limitRanks},
	{"hint scans", hasFilter, hintScans},
}

type (
	offKey   struct{}
	eagerKey struct{}
)

// Off returns a context under which Optimize changes nothing, so that tests can compare the results.
func Off(ctx context.Context) context.Context { return context.WithValue(ctx, offKey{}, true) }

// Eager returns a context under which the rules that pay only on large tables always apply, so that tests reach them.
func Eager(ctx context.Context) context.Context { return context.WithValue(ctx, eagerKey{}, true) }

// Optimize returns plans that have the same columns and rows as the roots, in any order that those promise.
// A node with several readers is still computed once, unless it is a cheap step over rows in memory.
func Optimize(ctx context.Context, roots ...plan.Node) ([]plan.Node, error) {
	if ctx.Value(offKey{}) != nil {
		return roots, nil
	}
	promised := make([][]plan.Column, len(roots))
	for i, root := range roots {
		promised[i] = root.Columns()
	}
	eager := ctx.Value(eagerKey{}) != nil
	g := survey(roots, eager)
	for _, r := range rules {
		if g.kinds&r.needs == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rewritten := r.apply(g)
		if slices.Equal(rewritten, g.roots) {
			continue
		}
		for i, root := range rewritten {
			if !sameColumns(root.Columns(), promised[i]) {
				return nil, fmt.Errorf("internal error: the optimiser's rule %q changed the columns from (%s) to (%s)",
					r.name, plan.Schema(roots[i]), plan.Schema(root))
			}
		}
		if g.roots = rewritten; g.kinds&hasShared != 0 {
			g = survey(rewritten, eager)
		}
	}
	return g.roots, nil
}

func sameColumns(a, b []plan.Column) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i].ID != b[i].ID || a[i].Name != b[i].Name || !a[i].T.Equal(b[i].T) {
			return false
		}
	}
	return true
}
