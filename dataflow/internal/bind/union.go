package bind

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Union gives the rows of each input in turn, with their columns matched by name or by position and widened.
func Union(step plan.Step, inputs []plan.Node, byName bool) (plan.Node, error) {
	if len(inputs) == 0 {
		return nil, errors.New("there is nothing to unite")
	}
	aligned, err := align(step, inputs, byName)
	if err != nil {
		return nil, err
	}
	return united(step, aligned), nil
}

func united(step plan.Step, aligned []plan.Node) plan.Node {
	if len(aligned) == 1 {
		return aligned[0]
	}
	out := aligned[0].Columns()
	for i := range out {
		out[i] = plan.NewColumn(out[i].Name, out[i].T)
	}
	return &plan.Union{Step: step, From: aligned, Out: out}
}

// align returns a projection of each input, all with the same names and types.
func align(step plan.Step, inputs []plan.Node, byName bool) ([]plan.Node, error) {
	var out scope
	var widest []types.Type
	sources := make([][]plan.Expr, len(inputs))
	for i, input := range inputs {
		columns := input.Columns()
		if !byName && i > 0 && len(columns) != len(widest) {
			return nil, fmt.Errorf("input %d has %d columns, and the first has %d", i+1, len(columns), len(widest))
		}
		sources[i] = make([]plan.Expr, len(widest), len(widest)+len(columns))
		own := newScope("", columns)
		for position, column := range columns {
			if i == 0 {
				position = -1
			} else if byName {
				position = matchByName(&out, own, column.Name)
			}
			if position < 0 || sources[i][position] != nil {
				out.add(entry{name: column.Name})
				widest, sources[i] = append(widest, column.T), append(sources[i], column)
				continue
			}
			common, ok := types.Common(widest[position], column.T)
			if !ok {
				return nil, fmt.Errorf("column %q is %s in input %d and %s before it; cast one of them", column.Name, column.T, i+1, widest[position])
			}
			widest[position], sources[i][position] = common, column
		}
	}
	aligned := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		items := newOutputs(len(widest))
		for position, t := range widest {
			var value plan.Expr = &plan.Literal{T: t}
			if position < len(sources[i]) && sources[i][position] != nil {
				value = sources[i][position]
			}
			if !value.Type().Equal(t) {
				var err error
				if value, err = fn.Cast(value, t, false); err != nil {
					return nil, err
				}
			}
			items.add(out.entries[position].name, value)
		}
		aligned[i] = &plan.Project{Step: step, Input: input, Items: items.items}
	}
	return aligned, nil
}

// matchByName returns the output that a column fills, or -1. Names may differ in case where only one fits.
func matchByName(out, own *scope, name string) int {
	position, _ := out.find("", name)
	if position >= 0 && out.entries[position].name != name && len(own.similar(nil, name)) > 1 {
		return -1
	}
	return position
}

func (b *binder) setOperation(tree *syntax.SetOperation, at site) plan.Node {
	inputs := make([]plan.Node, len(tree.Inputs))
	for i, query := range tree.Inputs {
		inputs[i] = b.query(query, at)
	}
	if b.err != nil {
		return noTable
	}
	step := plan.Step{Verb: tree.Name}
	if b.verb != nil {
		step = *b.verb
	}
	aligned, err := align(step, inputs, tree.ByName)
	if err != nil {
		b.fail(tree.Start, "%s: %w", tree.Name, err)
		return noTable
	}
	if tree.Name == "UNION" {
		return distinctUnless(tree.All, step, united(step, aligned))
	}
	left, right := aligned[0], renumbered(step, aligned[1])
	columns := left.Columns()
	if tree.All {
		// The nth copy of a row on the left pairs with its nth copy on the right.
		left, _ = numbered(step, left, asExprs(columns), nil)
		right, _ = numbered(step, right, asExprs(right.Columns()), nil)
	}
	join := &plan.Join{Step: step, Kind: plan.Semi, Left: left, Right: right, Keys: matching(left.Columns(), right.Columns())}
	if tree.Name == "EXCEPT" {
		join.Kind = plan.Anti
	}
	return distinctUnless(tree.All, step, &plan.Project{Step: step, Input: join, Items: plan.Passed(columns)})
}

// matching returns the keys that pair rows with the same values, nulls included.
func matching(left, right []plan.Column) []plan.JoinKey {
	keys := make([]plan.JoinKey, len(left))
	for i := range keys {
		keys[i] = plan.JoinKey{Left: left[i], Right: right[i], NullsMatch: true}
	}
	return keys
}

func distinctUnless(all bool, step plan.Step, n plan.Node) plan.Node {
	if all {
		return n
	}
	return &plan.Aggregate{Step: step, Input: n, Keys: plan.Passed(n.Columns())}
}
