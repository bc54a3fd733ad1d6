package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// maxPivotColumns is the most columns that a pivot may make.
const maxPivotColumns = 10_000

// heading is one value of a pivot's column. Its name is the value as text, unless one is given.
type heading struct {
	value plan.Expr
	name  string
	at    int
}

// Pivot groups by keys, and gives each aggregate once for each of the values of an expression.
// A combination that never occurs is null.
func Pivot(step plan.Step, in plan.Node, keys, column, aggregates string, values []any) (plan.Node, error) {
	k := newVerb(step, in.Columns(), nil)
	boundary := nextID()
	k.verbKeys(read(k.binder, keys, syntax.ParseItems))
	cells := k.pivotCells(read(k.binder, aggregates, syntax.ParseItems))
	k.regroupCells(boundary, cells)
	on := k.beforeGrouping("a pivot's column", 0).expr(read(k.binder, column, syntax.ParseExpr))
	headings := make([]heading, len(values))
	for i, value := range values {
		headings[i].value = k.literal(0, value)
	}
	return k.finish(func() plan.Node { return k.pivoted(step, in, on, headings, cells) })
}

func (b *binder) pivot(tree *syntax.Pivot, at site) plan.Node {
	from := b.table(tree.From, at)
	k := &block{binder: b, scope: from.scope, commons: at.commons}
	step, boundary := b.step("PIVOT", tree.On.At()), nextID()
	on := k.beforeGrouping("a pivot's column", 0).expr(tree.On)
	k.verbKeys(tree.GroupBy)
	cells := k.pivotCells(tree.Using)
	if b.err != nil {
		return noTable
	}
	if tree.GroupBy == nil {
		k.groupByTheRest(on)
	}
	k.regroupCells(boundary, cells)
	var headings []heading
	for _, item := range tree.In {
		listed := heading{name: item.Alias, at: item.Expr.At().Start}
		if name, bare := item.Expr.(*syntax.Name); bare && len(name.Parts) == 1 {
			listed.value = text(name.Parts[0])
		} else {
			listed.value = b.constant("a pivot's values", item.Expr)
		}
		headings = append(headings, listed)
	}
	if tree.In == nil && b.err == nil {
		headings = b.discover(tree.Start, step, k.ungrouped.attach(from.node, nil), on)
	}
	if b.err != nil {
		return noTable
	}
	return k.pivoted(step, from.node, on, headings, cells)
}

// pivotCells binds the aggregates, which stay out of the block's items. The default is the number of rows.
func (k *block) pivotCells(list []syntax.Item) []item {
	if len(list) == 0 {
		return []item{{name: "count", value: k.addCall("count", k.aggregate(0, "count"))}}
	}
	c := &clause{block: k, place: "a pivot", takesAggregates: true}
	cells := make([]item, len(list))
	for i, written := range list {
		before := k.aggregatesSeen
		cells[i] = item{name: itemName(k.text, written), value: c.expr(written.Expr)}
		if k.aggregatesSeen == before {
			k.fail(written.Expr.At().Start, "a pivot needs an aggregate here, such as sum(x) or first(x)")
		}
	}
	return cells
}

func (k *block) regroupCells(boundary plan.ColumnID, cells []item) {
	regroup := k.regrouper(boundary)
	k.regroupOutput(regroup)
	for i := range cells {
		cells[i].value = regroup(cells[i].value)
	}
}

// groupByTheRest makes a key of each column that the pivot does not otherwise read.
func (k *block) groupByTheRest(on plan.Expr) {
	used := plan.IDSet{}
	for _, e := range append(plan.Exprs(&plan.Aggregate{Calls: k.calls}), on) {
		plan.EachColumn(e, func(column plan.Column) { used[column.ID] = true })
	}
	for i := range k.scope.entries {
		if e := &k.scope.entries[i]; !e.qualified && !used[newestColumn(e.expr())] {
			k.items = append(k.items, item{name: e.name, value: e.expr()})
			k.groupByItem(len(k.items) - 1)
		}
	}
}

// discover reads the sorted, distinct values of an expression.
func (b *binder) discover(at int, step plan.Step, input plan.Node, on plan.Expr) []heading {
	if b.tables == nil {
		b.fail(at, "a pivot here needs a list of values")
		return nil
	}
	value := plan.NewColumn("value", on.Type())
	distinct := &plan.Aggregate{Step: step, Input: input, Keys: []plan.Named{{Column: value, Expr: on}}}
	sorted := &plan.Sort{Step: step, Input: distinct, Keys: []plan.SortKey{{Expr: value}}}
	table, err := b.tables.Collect(at, &plan.Limit{Step: step, Input: sorted, Count: maxPivotColumns + 1})
	if b.checked(at, nil, err); err != nil {
		return nil
	}
	found := table.Column(0)
	headings := make([]heading, found.Len)
	for i := range headings {
		headings[i] = heading{value: b.fold(at, b.cast(at, &plan.Literal{Value: found.Value(i), T: found.Type}, on.Type())), at: at}
	}
	return headings
}

func (k *block) pivoted(step plan.Step, input plan.Node, on plan.Expr, headings []heading, cells []item) plan.Node {
	if len(headings)*len(cells) > maxPivotColumns {
		k.err = cmp.Or(k.err, fmt.Errorf("the pivot would make more than %d columns; list the values that you want", maxPivotColumns))
		return noTable
	}
	if _, plain := on.(plan.Column); !plain {
		on = k.ungrouped.compute(step, "pivot", on)
	}
	templates := k.calls
	k.calls = nil
	for _, h := range headings {
		name, matches := k.selects(on, h)
		filled := make(map[plan.ColumnID]plan.Expr, len(templates))
		for _, call := range templates {
			id := call.Column.ID
			call.Column, call.Filter = plan.NewColumn(name, call.Column.T), plan.And(append([]plan.Expr{matches}, plan.Conjuncts(call.Filter)...)...)
			k.calls, filled[id] = append(k.calls, call), call.Column
		}
		var rows plan.Expr
		if i := slices.IndexFunc(templates, countsRows); i >= 0 {
			rows = filled[templates[i].Column.ID]
		}
		for _, cell := range cells {
			value := plan.Substitute(cell.value, filled)
			if !nullWithoutRows(cell.value, templates) {
				if rows == nil {
					count := k.aggregate(0, "count")
					count.Filter = matches
					k.calls, rows = append(k.calls, count), count.Column
				}
				value = k.cases(0, k.apply(0, ">", rows, integer(0)), value, null)
			}
			if len(cells) == 1 {
				cell.name = name
			} else {
				cell.name = name + "_" + cell.name
			}
			k.items = append(k.items, item{name: cell.name, value: value})
		}
	}
	return &plan.Project{Step: step, Input: k.aggregated(step, input, nil), Items: k.verbOutputs()}
}

func countsRows(call plan.AggCall) bool {
	return call.Name == "count" && len(call.Args) == 0 && call.Filter == nil
}

// nullWithoutRows reports whether a cell is a bare aggregate other than a count.
func nullWithoutRows(cell plan.Expr, calls []plan.AggCall) bool {
	return slices.ContainsFunc(calls, func(call plan.AggCall) bool { return call.Name != "count" && plan.Identical(cell, call.Column) })
}

// selects returns a heading's name, and the condition for its rows.
func (b *binder) selects(on plan.Expr, h heading) (string, plan.Expr) {
	value := b.fold(h.at, h.value)
	if value.Value == nil {
		return cmp.Or(h.name, "null"), b.apply(h.at, "is_null", on)
	}
	switch column := on.Type(); {
	case column.IsTemporal() && value.T.IsTemporal():
		value = b.fold(h.at, b.cast(h.at, value, column))
	case value.T.Kind == types.KindString && !column.IsTemporal():
		on = b.cast(h.at, on, types.String)
	}
	name, _ := b.fold(h.at, b.cast(h.at, value, types.String)).Value.(string)
	return cmp.Or(h.name, name), b.apply(h.at, "=", on, value)
}
