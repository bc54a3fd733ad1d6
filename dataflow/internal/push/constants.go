package push

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// twoStep is an aggregate over a table that is joined to one-row summaries which must be finished locally, as a
// histogram's rows are to the width of its bins. Reading it computes the summaries first, and sends them as constants.
type twoStep struct {
	// Query has nulls in the place of the constants.
	driver.Query
	node plan.Node
	run  Runner
	// summaries are the joins' right sides.
	summaries map[*plan.Join]plan.Node
	cap       func(driver.Query) driver.Query
}

const mostNodes = 1000

// inTwoSteps returns the query for an aggregate that only such summaries keep out of the database, or nil.
func (s *splitter) inTwoSteps(n plan.Node) driver.Query {
	if _, aggregates := n.(*plan.Aggregate); !aggregates || s.homes[n].engine == nil {
		return nil
	}
	q := &twoStep{node: n, run: s.run, summaries: map[*plan.Join]plan.Node{}}
	paths := map[plan.Node]int{} // a graph that is huge as a tree would be too large as SQL
	plan.Walk(func(n plan.Node) {
		paths[n] = 1
		for _, input := range n.Inputs() {
			paths[n] = min(paths[n]+paths[input], mostNodes)
		}
		if join, ok := n.(*plan.Join); ok && join.Kind == plan.Inner && len(join.Keys) == 0 && s.isSummary(join.Right) {
			q.summaries[join] = join.Right
		}
	}, n)
	if len(q.summaries) == 0 || paths[n] == mostNodes {
		return nil
	}
	var err error
	if q.Query, err = s.homes[n].engine.Push(q.with(n, nil)); err != nil {
		return nil
	}
	return q
}

// isSummary reports whether n is one row that cannot be pushed, made of an aggregate that can, and the same in each run.
func (s *splitter) isSummary(n plan.Node) bool {
	if _, err := s.homes.push(n); err == nil || s.homes[n].arbitrary {
		return false
	}
	for !slices.ContainsFunc(plan.Exprs(n), plan.IsVolatile) {
		switch step := n.(type) {
		case *plan.Project:
			n = step.Input
			continue
		case *plan.Aggregate:
			_, err := s.homes.push(step)
			return len(step.Keys) == 0 && err == nil
		}
		break
	}
	return false
}

// with returns n with each summary's row as constants, which are null where rows has none.
func (q *twoStep) with(n plan.Node, rows map[*plan.Join]*vec.Batch) plan.Node {
	join, _ := n.(*plan.Join)
	if q.summaries[join] == nil {
		inputs := slices.Clone(n.Inputs())
		for i, input := range inputs {
			inputs[i] = q.with(input, rows)
		}
		return plan.WithInputs(n, inputs...)
	}
	joined := &plan.Project{Step: join.Step, Input: q.with(join.Left, rows)}
	for _, column := range join.Left.Columns() {
		joined.Items = append(joined.Items, plan.Named{Column: column, Expr: column})
	}
	for i, column := range join.Right.Columns() {
		constant := &plan.Literal{T: column.T}
		if row := rows[join]; row != nil {
			constant.Value = row.Columns[i].Value(0)
		}
		joined.Items = append(joined.Items, plan.Named{Column: column, Expr: constant})
	}
	if join.Residual == nil {
		return joined
	}
	return &plan.Filter{Step: join.Step, Input: joined, Predicate: join.Residual}
}

func (q *twoStep) SQL() string {
	return "-- the values of a one-row summary are computed first, and take the place of its nulls\n" + q.Query.SQL()
}

func (q *twoStep) Capped(rows int64, refusal error) driver.Query {
	capped := *q
	capped.cap = func(query driver.Query) driver.Query { return query.Capped(rows, refusal) }
	return &capped
}

func (q *twoStep) Open(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	rows := map[*plan.Join]*vec.Batch{}
	for join, summary := range q.summaries {
		roots, _, err := Split(q.run, summary)
		if err != nil {
			return nil, err
		}
		keep := driver.Each(func(row *vec.Batch) error { rows[join] = row; return nil })
		if err := q.run(ctx, roots[0], keep); err != nil {
			return nil, err
		}
	}
	query, err := q.Engine().Push(q.with(q.node, rows))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; put Local() before it", describe(q.node), err)
	}
	if q.cap != nil {
		query = q.cap(query)
	}
	return query.Open(ctx, request)
}
