package opt

import (
	"math"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

const (
	// leastRowsPerGroup is how far grouping must shrink the rows to be worth doing twice.
	leastRowsPerGroup = 32
	// leastJoinedShare is the part of the rows that the join must keep, or it is the better first step.
	leastJoinedShare = 0.25
)

// aggregateEarly groups the large side of a join by its few keys before the join, and combines the results after it.
func aggregateEarly(g *graph) []plan.Node {
	e := estimator{}
	var change func(plan.Node) plan.Node
	change = func(n plan.Node) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		join := g.joinBeneath(aggregate.Input)
		if join == nil || join.Kind != plan.Inner && join.Kind != plan.Left || join.Residual != nil || join.MaxRows > 0 ||
			len(join.Keys) == 0 || len(aggregate.Keys) > maxCompared || isRemote(join.Left) {
			return n
		}
		s := twoSteps{estimator: e, isLeft: plan.IDs(join.Left.Columns()).Has, early: plan.Aggregate{Step: aggregate.Step, Input: join.Left}}
		groups, ok := s.findKeys(aggregate, join)
		if rows := e.rows(join.Left); !ok || !g.eager && (groups*leastRowsPerGroup > rows || e.rows(join) < leastJoinedShare*rows) {
			return n
		}
		late := &plan.Aggregate{Step: aggregate.Step, Keys: aggregate.Keys}
		items := plan.Passed(aggregate.Columns())
		for i, call := range aggregate.Calls {
			if items[len(late.Keys)+i].Expr = s.split(call, late); items[len(late.Keys)+i].Expr == nil {
				return n
			}
		}
		late.Input = plan.WithInputs(join, change(&s.early), join.Right)
		return &plan.Project{Step: aggregate.Step, Input: late, Items: items}
	}
	return g.bottomUp(change)
}

// twoSteps builds the grouping that goes before a join.
type twoSteps struct {
	estimator
	isLeft func(plan.ColumnID) bool
	early  plan.Aggregate
}

// findKeys groups by the left columns that the join and the later keys read, and estimates the groups.
func (s *twoSteps) findKeys(aggregate *plan.Aggregate, join *plan.Join) (float64, bool) {
	seen, groups := plan.IDSet{}, 1.0
	for _, e := range append(plan.Exprs(join), plan.Exprs(&plan.Aggregate{Keys: aggregate.Keys})...) {
		if plan.VariesByRow(e) {
			return 0, false
		}
		plan.EachColumn(e, func(column plan.Column) {
			if s.isLeft(column.ID) && !seen[column.ID] {
				seen[column.ID], s.early.Keys = true, append(s.early.Keys, plan.Named{Column: column, Expr: column})
				groups *= s.spread(join.Left, column).values
			}
		})
	}
	return groups, len(seen) > 0
}

// split adds the two halves of a call, and returns its value in terms of the later one, or nil if it has no halves.
func (s *twoSteps) split(call plan.AggCall, late *plan.Aggregate) plan.Expr {
	for _, e := range plan.Exprs(&plan.Aggregate{Calls: []plan.AggCall{call}}) {
		if !readsOnly(e, s.isLeft) || plan.IsFallible(e) || plan.VariesByRow(e) {
			return nil
		}
	}
	twice := func(first, second string, t types.Type) plan.Column {
		name := call.Column.Name
		if first != call.Name {
			name += "_" + first
		}
		partial, whole := plan.NewColumn(name, t), plan.NewColumn(name, t)
		s.early.Calls = append(s.early.Calls, plan.AggCall{Column: partial, Name: first, Args: call.Args, Filter: call.Filter})
		late.Calls = append(late.Calls, plan.AggCall{Column: whole, Name: second, Args: []plan.Expr{partial}})
		return whole
	}
	var value plan.Expr
	switch {
	case call.Distinct:
	case call.Name == "min", call.Name == "max", call.Name == "any", call.Name == "all", call.Name == "sum" && s.sumsSafely(call.Args[0]):
		value = twice(call.Name, call.Name, call.Column.T)
	case call.Name == "count":
		value, _ = fn.Resolve("coalesce", twice("count", "sum", types.Int64), &plan.Literal{Value: int64(0), T: types.Int64})
	case call.Name == "avg" && s.sumsSafely(call.Args[0]):
		value, _ = fn.Resolve("/", twice("sum", "sum", call.Args[0].Type()), twice("count", "sum", types.Int64))
	}
	return value
}

// sumsSafely reports whether no sum of e can overflow, not even one of rows that the join would have dropped.
func (s *twoSteps) sumsSafely(e plan.Expr) bool {
	if e.Type().IsFloat() {
		return true
	}
	// No table has 2^40 rows, so values below 2^23 are safe; a table of known size allows larger ones.
	known, rows := s.spread(s.early.Input, e), math.Exp2(40)
	if scan, ok := beneathRowWise(s.early.Input).(*plan.Scan); ok && statistics(scan).Exact {
		rows = s.rows(scan)
	}
	return e.Type().IsInteger() && known.low < known.high && max(known.high, -known.low)*rows < math.Exp2(62)
}

func beneathRowWise(n plan.Node) plan.Node {
	for {
		switch n.(type) {
		case *plan.Filter, *plan.Project:
			n = n.Inputs()[0]
		default:
			return n
		}
	}
}
