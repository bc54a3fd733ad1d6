package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// needsDistinctValues reports whether a call works on each distinct value of its group once. A mode does,
// until lowering has given it the values' counts.
func needsDistinctValues(call plan.AggCall) bool {
	return call.Distinct && !agg.TraitsOf(call.Name).IgnoresRepeats || call.Name == "mode" && len(call.Args) == 1
}

// lowerDistinct groups by the keys and the values first, and then by the keys alone, so that distinct values
// need no mechanism of their own to be fast or to spill. Calls on different values are joined on the keys.
func lowerDistinct(n *plan.Aggregate) plan.Node {
	input, keyColumns := withColumns(n.Step, n.Input, namedExprs(n.Keys))
	var plain []plan.AggCall
	var classes []*distinctClass
	for _, call := range n.Calls {
		if !needsDistinctValues(call) {
			plain = append(plain, call)
			continue
		}
		values := slices.Clone(call.Args[:min(len(call.Args), agg.TraitsOf(call.Name).Values)])
		for i, value := range values {
			values[i] = onlyWhere(call.Filter, value)
		}
		at := slices.IndexFunc(classes, func(c *distinctClass) bool { return slices.EqualFunc(c.values, values, plan.Equal) })
		if at < 0 {
			at, classes = len(classes), append(classes, &distinctClass{values: values})
		}
		classes[at].calls = append(classes[at].calls, call)
	}
	var parts []*plan.Aggregate
	if len(plain) > 0 {
		parts = append(parts, &plan.Aggregate{Step: n.Step, Input: input, Keys: renamed(keyColumns, n.Keys), Calls: plain})
	}
	for _, class := range classes {
		parts = append(parts, class.lower(n, input, keyColumns))
	}
	joined, firstKeys := plan.Node(parts[0]), namedColumns(parts[0].Keys)
	for _, part := range parts[1:] {
		joined = &plan.Join{Step: n.Step, Left: joined, Right: part, Keys: matching(firstKeys, namedColumns(part.Keys))}
	}
	result := selecting(n.Step, joined, n.Columns())
	for i, key := range firstKeys {
		result.Items[i].Expr = key
	}
	return result
}

// distinctClass is the calls on the distinct values of the same expressions.
type distinctClass struct {
	values []plan.Expr
	calls  []plan.AggCall
}

func (c *distinctClass) lower(n *plan.Aggregate, input plan.Node, keyColumns []plan.Expr) *plan.Aggregate {
	inner := &plan.Aggregate{Step: n.Step, Input: input, Keys: renamed(slices.Concat(keyColumns, c.values), n.Keys)}
	columns := namedColumns(inner.Keys)
	outer := &plan.Aggregate{Step: n.Step, Input: inner, Keys: renamed(columns[:len(keyColumns)], n.Keys)}
	rank := func(name string) plan.Expr {
		inner.Calls = append(inner.Calls, plan.AggCall{Name: name, Column: plan.NewColumn(name, types.Int64)})
		return inner.Calls[len(inner.Calls)-1].Column
	}
	for _, call := range c.calls {
		lowered := plan.AggCall{Name: call.Name, Column: call.Column}
		lowered.Args = slices.Concat(columns[len(keyColumns):], call.Args[len(c.values):])
		switch {
		case call.Name == "mode" && call.Distinct:
			lowered.Name = "min"
		case call.Name == "mode":
			lowered.Args = append(lowered.Args, rank("count"))
		case agg.TraitsOf(call.Name).Ranked:
			lowered.Args = append(lowered.Args, rank(firstPosition))
		case agg.TraitsOf(call.Name).Serial && outer.Input == inner:
			outer.Input = &plan.Sort{Step: n.Step, Input: inner, Keys: []plan.SortKey{{Expr: rank(firstPosition)}}}
		}
		outer.Calls = append(outer.Calls, lowered)
	}
	return outer
}

// withColumns returns the input with a column for each of exprs, so that they are computed once, and those columns.
func withColumns(step plan.Step, input plan.Node, exprs []plan.Expr) (plan.Node, []plan.Expr) {
	project, added := selecting(step, input, input.Columns()), renamed(exprs, nil)
	project.Items = append(project.Items, added...)
	return project, namedColumns(added)
}

// selecting returns a node that gives the chosen columns of its input.
func selecting(step plan.Step, input plan.Node, columns []plan.Column) *plan.Project {
	project := &plan.Project{Step: step, Input: input}
	for _, column := range columns {
		project.Items = append(project.Items, plan.Named{Column: column, Expr: column})
	}
	return project
}

// renamed gives each expression a new column, with the name of its counterpart if it has one.
func renamed(exprs []plan.Expr, counterparts []plan.Named) []plan.Named {
	named := make([]plan.Named, len(exprs))
	for i, e := range exprs {
		name := plan.Format(e)
		if i < len(counterparts) {
			name = counterparts[i].Column.Name
		}
		named[i] = plan.Named{Column: plan.NewColumn(name, e.Type()), Expr: e}
	}
	return named
}

func namedColumns(items []plan.Named) []plan.Expr {
	columns := make([]plan.Expr, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// matching returns the keys of a join on which groups meet.
func matching(left, right []plan.Expr) []plan.JoinKey {
	pairs := make([]plan.JoinKey, len(left))
	for i := range pairs {
		pairs[i] = plan.JoinKey{Left: left[i], Right: right[i], NullsMatch: true}
	}
	return pairs
}
