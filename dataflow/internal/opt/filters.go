package opt

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
)

const (
	// maxPushedParts bounds how far a condition may grow as the columns that it reads are written out.
	maxPushedParts = 24
	// Where more than maxCarried conditions travel together, each stops after maxHops nodes, which keeps planning linear.
	maxCarried, maxHops = 32, 16
	// maxCompared is the most conditions that are searched for repeats.
	maxCompared = 16
)

// condition is one conjunct of a filter on its way down.
type condition struct {
	expr plan.Expr
	step plan.Step
	// fallible conditions must see no row that they did not see before. Random ones stay where they are.
	fallible, random bool
	hops             int
}

func newCondition(step plan.Step, e plan.Expr) condition {
	return condition{expr: e, step: step, fallible: plan.IsFallible(e), random: plan.VariesByRow(e)}
}

func conditionsOf(step plan.Step, predicate plan.Expr) []condition {
	var conditions []condition
	for _, conjunct := range plan.Conjuncts(predicate) {
		for _, factor := range factored(conjunct) {
			conditions = append(conditions, newCondition(step, factor))
		}
	}
	return conditions
}

// factored turns (a AND b) OR (a AND c) into a, and b OR c.
func factored(e plan.Expr) []plan.Expr {
	alternatives, ok := called(e, "or")
	if !ok || len(plan.Conjuncts(alternatives[0])) > maxCompared {
		return []plan.Expr{e}
	}
	holds := func(list []plan.Expr, wanted plan.Expr) bool {
		return slices.ContainsFunc(list, func(member plan.Expr) bool { return plan.Equal(member, wanted) })
	}
	common := slices.DeleteFunc(plan.Conjuncts(alternatives[0]), func(candidate plan.Expr) bool {
		return plan.IsFallible(candidate) || plan.VariesByRow(candidate) ||
			slices.ContainsFunc(alternatives[1:], func(other plan.Expr) bool { return !holds(plan.Conjuncts(other), candidate) })
	})
	if len(common) == 0 {
		return []plan.Expr{e}
	}
	rests := make([]plan.Expr, len(alternatives))
	for i, alternative := range alternatives {
		rests[i] = plan.And(slices.DeleteFunc(plan.Conjuncts(alternative), func(part plan.Expr) bool { return holds(common, part) })...)
		if rests[i] == nil {
			return common
		}
	}
	return append(common, or(rests...))
}

// pushFilters moves each condition as near to the sources as gives the same rows and no new error.
func pushFilters(g *graph) []plan.Node {
	p := &filterPusher{graph: g}
	p.start = g.once(func(n plan.Node) plan.Node { return p.into(n, nil) })
	return g.eachRoot(p.start)
}

type filterPusher struct {
	*graph
	// start pushes the conditions that lie beneath a node.
	start func(plan.Node) plan.Node
}

// push returns n with the conditions applied.
func (p *filterPusher) push(n plan.Node, conditions []condition) plan.Node {
	if p.shared[n] {
		return filtered(p.start(n), conditions)
	}
	return p.into(n, conditions)
}

func (p *filterPusher) into(n plan.Node, conditions []condition) plan.Node {
	// lower returns a condition in terms of n's input, or nil if it cannot go there.
	var lower func(condition) plan.Expr
	switch n := n.(type) {
	case *plan.Filter:
		return p.push(n.Input, append(conditionsOf(n.Step, n.Predicate), conditions...))
	case *plan.Join:
		return p.intoJoin(n, conditions)
	case *plan.Union:
		return p.intoUnion(n, conditions)
	}
	if len(conditions) > 0 {
		lower = lowering(n)
	}
	if lower == nil {
		return filtered(mapInputs(n, p.start), conditions)
	}
	moved, kept := split(conditions, lower)
	return filtered(mapInputs(n, func(input plan.Node) plan.Node { return p.push(input, moved) }), kept)
}

// lowering returns the function that puts a condition on n in terms of its one input, or gives nil where it must stay.
func lowering(n plan.Node) func(condition) plan.Expr {
	switch n := n.(type) {
	case *plan.Project:
		return throughItems(n.Items, nil)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return throughItems(n.Keys, plan.IDs(n.Columns()[len(n.Keys):]))
		}
	case *plan.Sort:
		if !n.Assert && n.Top == 0 {
			return func(c condition) plan.Expr { return c.expr }
		}
	case *plan.Window:
		keys := plan.IDSet{}
		for _, key := range n.PartitionBy {
			if column, ok := key.(plan.Column); ok {
				keys[column.ID] = true
			}
		}
		return func(c condition) plan.Expr { return onlyIf(readsOnly(c.expr, keys.Has), c.expr) }
	case *plan.Expand:
		copied := func(id plan.ColumnID) bool { return id != n.Index.ID }
		return func(c condition) plan.Expr { return onlyIf(!c.fallible && readsOnly(c.expr, copied), c.expr) }
	}
	return nil
}

func onlyIf(ok bool, e plan.Expr) plan.Expr {
	if ok {
		return e
	}
	return nil
}

// throughItems lowers the conditions that read none of the barred columns, and only items that are cheap to repeat.
func throughItems(items []plan.Named, barred plan.IDSet) func(condition) plan.Expr {
	defined := definitions(items)
	return func(c condition) plan.Expr {
		grows := false
		movable := readsOnly(c.expr, func(id plan.ColumnID) bool {
			value, computed := defined[id]
			grows = grows || computed && !isLeaf(value)
			return !barred[id] && (!computed || isCheap(value))
		})
		if !movable || grows && !within(c.expr, maxPushedParts) {
			return nil
		}
		if lowered := plan.Substitute(c.expr, defined); !plan.Identical(lowered, c.expr) {
			return fold(lowered)
		}
		return c.expr
	}
}

// split lowers the conditions that can be. One that can fail never overtakes one that stays.
func split(conditions []condition, lower func(condition) plan.Expr) (moved, kept []condition) {
	moved = make([]condition, 0, len(conditions))
	for _, c := range conditions {
		var lowered plan.Expr
		if c.hops++; !c.random && (!c.fallible || kept == nil) && (c.hops <= maxHops || len(conditions) <= maxCarried) {
			lowered = lower(c)
		}
		switch {
		case lowered == nil:
			kept = append(kept, c)
		case plan.Identical(lowered, c.expr):
			moved = append(moved, c)
		default:
			for _, part := range conditionsOf(c.step, lowered) {
				part.hops = c.hops
				moved = append(moved, part)
			}
		}
	}
	return moved, kept
}

func (p *filterPusher) intoUnion(union *plan.Union, conditions []condition) plan.Node {
	moved, kept := split(conditions, func(c condition) plan.Expr { return c.expr })
	return filtered(mapInputs(union, func(input plan.Node) plan.Node {
		if len(moved) == 0 {
			return p.start(input)
		}
		own := make(map[plan.ColumnID]plan.Expr, len(union.Out))
		for i, column := range input.Columns() {
			own[union.Out[i].ID] = column
		}
		lowered := slices.Clone(moved)
		for i := range lowered {
			lowered[i].expr = plan.Substitute(lowered[i].expr, own)
		}
		return p.push(input, lowered)
	}), kept)
}

// filtered applies the conditions above n, the simplest first.
func filtered(n plan.Node, conditions []condition) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	var simple, others []plan.Expr
	for i, c := range conditions {
		value, constant := constantValue(c.expr)
		switch {
		case constant && value != true:
			return &plan.Limit{Step: c.step, Input: n}
		case constant:
		case i < maxCompared && !c.random && slices.ContainsFunc(conditions[:i], func(earlier condition) bool { return plan.Equal(earlier.expr, c.expr) }):
		case !c.fallible && isSimpleTest(c.expr):
			simple = append(simple, c.expr)
		default:
			others = append(others, c.expr)
		}
	}
	if len(simple)+len(others) == 0 {
		return n
	}
	return &plan.Filter{Step: stepOf(conditions), Input: n, Predicate: plan.And(append(simple, others...)...)}
}

// stepOf names a filter after the first few steps that its conditions come from.
func stepOf(conditions []condition) plan.Step {
	const named = 4
	step, steps := conditions[0].step, 1
	for i := 1; i < len(conditions) && steps <= named; i++ {
		if next := conditions[i].step; next != conditions[i-1].step {
			if steps++; steps > named {
				next.Detail = "…"
			}
			step.Detail += "; " + next.Detail
		}
	}
	return step
}
