package dataflow

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// MaxPivotColumns is the most columns that Pivot or Transpose may make.
const MaxPivotColumns = 10_000

// Groups is a frame whose rows are grouped, waiting for Agg or Pivot.
type Groups struct {
	frame *Frame
	keys  string
	args  []any
}

// GroupBy groups by a list of names or of "expression as name". All nulls form one group.
func (f *Frame) GroupBy(keys string, args ...any) *Groups { return &Groups{f, keys, args} }

// Agg gives one row for each group, in no order: the keys, then a list such as "sum(kwh) as total, count(*)".
func (g *Groups) Agg(aggregates string, args ...any) *Frame {
	verb, detail := "Agg", aggregates
	if g.keys != "" {
		verb, detail = "GroupBy", g.keys+": "+aggregates
	}
	return g.frame.step(verb, detail, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Aggregate(step, in, g.keys, aggregates, append(g.args[:len(g.args):len(g.args)], args...))
	})
}

// Agg summarises the whole frame as one row.
func (f *Frame) Agg(aggregates string, args ...any) *Frame {
	return f.GroupBy("").Agg(aggregates, args...)
}

// Attach puts aggregates of the whole frame on every row: Attach("quantile(spend, 0.9) as cut").
// Within groups, use Derive with OVER (PARTITION BY …).
func (f *Frame) Attach(aggregates string, args ...any) *Frame {
	return f.compose("Attach", aggregates, func(in *Frame) (*Frame, error) {
		return in.beside(in.Agg(aggregates, args...)), nil
	})
}

// PivotOn gives one row for each group and one column for each of the listed values of column, filled by the
// aggregates. A combination that never occurs is null, and other values are ignored.
func (g *Groups) PivotOn(column, aggregates string, values ...any) *Frame {
	return g.frame.step("Pivot", column+": "+aggregates, func(step plan.Step, in plan.Node) (plan.Node, error) {
		if len(g.args) > 0 {
			return nil, fmt.Errorf("the keys %s cannot take parameters here; Derive them first", g.keys)
		}
		return bind.Pivot(step, in, g.keys, column, aggregates, values)
	})
}

// Pivot is PivotOn for all of the column's values, in sorted order. It reads the frame to find them.
func (g *Groups) Pivot(ctx context.Context, column, aggregates string) *Frame {
	found, err := g.frame.compose("Pivot", column, func(in *Frame) (*Frame, error) {
		return in.Select(column).Distinct("").Sort("1").Limit(MaxPivotColumns + 1), nil
	}).values(ctx)
	switch {
	case err != nil:
		return Failed(err)
	case len(found) > MaxPivotColumns:
		return Failed(fmt.Errorf("Pivot: %s has more than %d values; list those you want with PivotOn", column, MaxPivotColumns))
	}
	return g.PivotOn(column, aggregates, found...).MadeFrom("Pivot", g.frame)
}
