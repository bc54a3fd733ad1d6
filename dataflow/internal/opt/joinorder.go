package opt

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

const (
	// maxJoined is the most tables that are ordered together. Each is a bit of a tables.
	maxJoined = 32
	// swapFactor is how many times larger the right side of a lone join must seem for the sides to be swapped.
	swapFactor = 1.5
)

// orderJoins joins the tables of each run of inner joins so that the results in between stay small, and has every
// join hold its smaller side in the hash table.
func orderJoins(g *graph) []plan.Node {
	o := &joinOrderer{graph: g, estimator: estimator{}}
	o.visit = g.once(o.order)
	return g.eachRoot(o.visit)
}

type joinOrderer struct {
	*graph
	estimator
	visit func(plan.Node) plan.Node
}

func (o *joinOrderer) order(n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok {
		return mapInputs(n, o.visit)
	}
	if isFree(join) {
		run := &joinRun{joinOrderer: o, budget: maxJoined - 1}
		if run.gather(join); len(run.parts) > 2 && run.isWorthOrdering() && run.locateColumns() {
			return exactly(run.joinAll(join.Step), join.Columns())
		}
	}
	join = mapInputs(join, o.visit).(*plan.Join)
	if join.KeepOrder || join.Merge || isFilterJoin(join) || o.rows(join.Right) <= swapFactor*o.rows(join.Left) {
		return join
	}
	return exactly(swapped(join), join.Columns())
}

func swapped(join *plan.Join) *plan.Join {
	other := *join
	other.Left, other.Right, other.Keys = join.Right, join.Left, slices.Clone(join.Keys)
	for i, key := range join.Keys {
		other.Keys[i].Left, other.Keys[i].Right = key.Right, key.Left
	}
	switch join.Kind {
	case plan.Left:
		other.Kind = plan.Right
	case plan.Right:
		other.Kind = plan.Left
	}
	return &other
}

// isFree reports whether a join's conditions could as well be applied in another order.
func isFree(join *plan.Join) bool {
	return join.Kind == plan.Inner && !join.KeepOrder && !join.Merge && join.MaxRows == 0 && isHarmless(join)
}

// isHarmless reports whether n's expressions may be evaluated for other rows, or more often.
func isHarmless(n plan.Node) bool {
	return !slices.ContainsFunc(plan.Exprs(n), func(e plan.Expr) bool { return plan.IsFallible(e) || plan.VariesByRow(e) })
}

// tables is a set of the inputs of a run.
type tables uint64

// joinRun is inner joins that read each other.
type joinRun struct {
	*joinOrderer
	budget  int
	parts   []part
	links   []link
	crosses bool
	owner   map[plan.ColumnID]int
}

// part is some of the tables, joined.
type part struct {
	node   plan.Node
	tables tables
	rows   float64
}

// link is one condition of a run.
type link struct {
	step plan.Step
	expr plan.Expr
	// reads are its tables. If it is a key, sides are those of each operand, and spreads their values.
	reads   tables
	sides   [2]tables
	spreads [2]spread
}

func (r *joinRun) gather(join *plan.Join) {
	r.budget--
	r.crosses = r.crosses || len(join.Keys) == 0
	for _, input := range join.Inputs() {
		if inner := r.joinBeneath(input); inner != nil && isFree(inner) && r.budget > 0 {
			r.gather(inner)
		} else {
			r.parts = append(r.parts, part{node: input, tables: 1 << len(r.parts)})
		}
	}
	for _, key := range join.Keys {
		name := "="
		if key.NullsMatch {
			name = "is_not_distinct"
		}
		r.links = append(r.links, link{step: join.Step, expr: &plan.Call{Name: name, Args: []plan.Expr{key.Left, key.Right}, T: types.Bool}})
	}
	for _, conjunct := range plan.Conjuncts(join.Residual) {
		r.links = append(r.links, link{step: join.Step, expr: conjunct})
	}
}

// isWorthOrdering is false where a database may take the joins as they are written, and order them itself.
func (r *joinRun) isWorthOrdering() bool {
	return r.crosses || !slices.ContainsFunc(r.parts, func(p part) bool { return isRemote(p.node) })
}

// locateColumns finds the table of each column. It fails if a projection was hiding one that two tables have.
func (r *joinRun) locateColumns() bool {
	r.owner = map[plan.ColumnID]int{}
	for i, p := range r.parts {
		for _, column := range p.node.Columns() {
			if _, taken := r.owner[column.ID]; taken {
				return false
			}
			r.owner[column.ID] = i
		}
	}
	return true
}

func (r *joinRun) tablesOf(e plan.Expr) (set tables, last int) {
	plan.EachColumn(e, func(column plan.Column) {
		last = r.owner[column.ID]
		set |= 1 << last
	})
	return set, last
}

func (r *joinRun) measure() {
	for i := range r.parts {
		p := &r.parts[i]
		p.node = r.visit(p.node)
		p.rows = r.rows(p.node)
	}
	for i := range r.links {
		l := &r.links[i]
		l.reads, _ = r.tablesOf(l.expr)
		if call, ok := l.expr.(*plan.Call); ok && (call.Name == "=" || call.Name == "is_not_distinct") {
			for side, operand := range call.Args {
				var table int
				l.sides[side], table = r.tablesOf(operand)
				l.spreads[side] = r.spread(r.parts[table].node, operand)
			}
		}
	}
}

// joinAll joins the two parts with the smallest result, again and again. A cross product is the last resort.
func (r *joinRun) joinAll(step plan.Step) plan.Node {
	r.measure()
	for len(r.parts) > 1 {
		var first, second int
		var rows float64
		best := math.Inf(1)
		for i, a := range r.parts {
			for j, b := range r.parts[:i] {
				if result, cost := r.cost(a, b); cost < best {
					first, second, rows, best = j, i, result, cost
				}
			}
		}
		r.parts[first] = r.joinTwo(step, r.parts[first], r.parts[second], rows)
		r.parts = slices.Delete(r.parts, second, second+1)
	}
	return r.parts[0].node
}

// cost estimates the rows of a join, and ranks it among the others.
func (r *joinRun) cost(a, b part) (rows, cost float64) {
	var keys keyDomain
	rows, both, keyed := a.rows*b.rows, a.tables|b.tables, false
	for i := range r.links {
		switch l := &r.links[i]; {
		case l.reads&^both != 0:
		case l.pairs(a.tables, b.tables) || l.pairs(b.tables, a.tables):
			keys.add(l.spreads[0], l.spreads[1])
			keyed = true
		default:
			rows *= otherShare
		}
	}
	if rows = min(rows/keys.size(), maxRows); !keyed {
		return rows, 2*maxRows + 1e6*min(a.rows*b.rows, maxRows)
	}
	return rows, rows + min(a.rows, b.rows)/2
}

func (l *link) pairs(a, b tables) bool {
	return l.sides[0] != 0 && l.sides[1] != 0 && l.sides[0]&^a == 0 && l.sides[1]&^b == 0
}

func (r *joinRun) joinTwo(step plan.Step, left, right part, rows float64) part {
	if left.rows < right.rows {
		left, right = right, left
	}
	join, both := &plan.Join{Step: step, Left: left.node, Right: right.node}, left.tables|right.tables
	isLeft := func(id plan.ColumnID) bool { return left.tables&(1<<r.owner[id]) != 0 }
	var residual []plan.Expr
	r.links = slices.DeleteFunc(r.links, func(l link) bool {
		if l.reads&^both != 0 {
			return false
		}
		if key, ok := plan.AsJoinKey(l.expr, isLeft); ok {
			join.Keys, join.Step = append(join.Keys, key), l.step
		} else {
			residual = append(residual, l.expr)
		}
		return true
	})
	join.Residual, r.estimator[join] = plan.And(residual...), rows
	return part{node: join, tables: both, rows: rows}
}
