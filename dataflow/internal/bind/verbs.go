package bind

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// The functions of this file bind the text of a verb. Their args are the values of the ? marks in order, and a
// map[string]any among them gives those of :name. The nodes that they return have columns with distinct names.

var errNoColumns = errors.New("no column is listed")

func newVerb(step plan.Step, columns []plan.Column, args []any) *block {
	return &block{binder: newBinder(&step, args), scope: newScope("", columns)}
}

// rowWise returns the clause of a verb that keeps its rows apart.
func (k *block) rowWise() *clause {
	return &clause{block: k, place: "this step", stage: &k.output, takesWindows: true}
}

// Select gives exactly the listed items, such as `* exclude (a), b + 1 as c`.
func Select(step plan.Step, in plan.Node, list string, args []any) (plan.Node, error) {
	k := newVerb(step, in.Columns(), args)
	k.listItems(read(k.binder, list, syntax.ParseItems))
	c := k.rowWise()
	c.takesUnnest = true
	for i := range k.items {
		if item := &k.items[i]; item.tree != nil {
			c.aliases = i
			item.value = c.expr(item.tree)
		}
	}
	items := k.verbOutputs()
	return k.finish(func() plan.Node {
		return &plan.Project{Step: step, Input: k.expanded(step, k.output.attach(in, nil), k.unnests), Items: items}
	})
}

func (k *block) verbOutputs() []plan.Named {
	if len(k.items) == 0 && k.err == nil {
		k.err = errNoColumns
	}
	if k.err != nil {
		return nil
	}
	out := newOutputs(len(k.items))
	for i := range k.items {
		out.add(k.items[i].name, k.items[i].value)
	}
	k.refuseRepeats(out.items)
	return out.items
}

// Derive adds the listed items. Each sees those before it, and one that has a column's name takes its place.
func Derive(step plan.Step, in plan.Node, list string, args []any) (plan.Node, error) {
	k := newVerb(step, in.Columns(), args)
	written := read(k.binder, list, syntax.ParseItems)
	if len(written) == 0 && k.err == nil {
		return nil, errNoColumns
	}
	for _, item := range written {
		name, value := itemName(list, item), k.rowWise().expr(item.Expr)
		if _, plain := value.(plan.Column); plain && !item.Aliased {
			if _, isName := item.Expr.(*syntax.Name); isName {
				continue
			}
		} else if !plain {
			value = k.output.compute(step, name, value)
		}
		positions := k.scope.similar(nil, name)
		if i := slices.IndexFunc(positions, func(i int) bool { return k.scope.entries[i].name == name }); i >= 0 {
			k.scope.entries[positions[i]].value = value
		} else {
			k.scope.add(entry{name: name, value: value})
		}
	}
	return k.finish(func() plan.Node {
		out := newOutputs(len(k.scope.entries))
		for i := range k.scope.entries {
			out.add(k.scope.entries[i].name, k.scope.entries[i].expr())
		}
		k.output = absorbLast(k.output, out.items)
		return &plan.Project{Step: step, Input: k.output.attach(in, nil), Items: out.items}
	})
}

// absorbLast moves a stage's last computed columns into the items that pass them on, to spare a projection.
func absorbLast(s stage, items []plan.Named) stage {
	if len(s) == 0 {
		return s
	}
	last, ok := s[len(s)-1].(*computed)
	if !ok {
		return s
	}
	values := make(map[plan.ColumnID]plan.Expr, len(last.items))
	for _, item := range last.items {
		if values[item.Column.ID] = item.Expr; plan.VariesByRow(item.Expr) {
			return s
		}
	}
	for i := range items {
		items[i].Expr = plan.Substitute(items[i].Expr, values)
	}
	return s[:len(s)-1]
}

// Filter keeps the rows for which a condition is true.
func Filter(step plan.Step, in plan.Node, condition string, args []any) (plan.Node, error) {
	k := newVerb(step, in.Columns(), args)
	tree := read(k.binder, condition, syntax.ParseExpr)
	if k.err != nil {
		return nil, k.err
	}
	predicate := k.rowWise().condition(tree)
	return k.finish(func() plan.Node { return k.restored(in, filtered(step, k.output.attach(in, nil), predicate)) })
}

// restored drops the columns that were attached to in on the way to out.
func (k *block) restored(in, out plan.Node) plan.Node {
	if len(k.output) == 0 {
		return out
	}
	return &plan.Project{Step: *k.verb, Input: out, Items: plan.Passed(in.Columns())}
}

// Sort orders the rows by keys that are expressions or positions. With assert it checks that order instead.
func Sort(step plan.Step, in plan.Node, keys string, args []any, assert bool) (plan.Node, error) {
	k := newVerb(step, in.Columns(), args)
	sort := &plan.Sort{Step: step, Assert: assert}
	for _, order := range read(k.binder, keys, syntax.ParseOrder) {
		if _, all := order.Expr.(*syntax.Star); all {
			for i := range k.scope.entries {
				sort.Keys = append(sort.Keys, sortKey(order, k.scope.entries[i].expr()))
			}
		} else if position := k.ordinal(order.Expr, len(k.scope.entries)); position >= 0 {
			sort.Keys = append(sort.Keys, sortKey(order, k.scope.entries[position].expr()))
		} else {
			sort.Keys = append(sort.Keys, sortKey(order, k.rowWise().repeated(order.Expr, 1)))
		}
	}
	return k.finish(func() plan.Node {
		sort.Input = k.output.attach(in, nil)
		return k.restored(in, sort)
	})
}

// Aggregate gives the keys, which may be "", and then a list of expressions over aggregates, for each group.
func Aggregate(step plan.Step, in plan.Node, keys, aggregates string, args []any) (plan.Node, error) {
	k := newVerb(step, in.Columns(), args)
	boundary := nextID()
	k.verbKeys(read(k.binder, keys, syntax.ParseItems))
	first := len(k.items)
	k.listItems(read(k.binder, aggregates, syntax.ParseItems))
	k.names = nil
	k.bindItems()
	if len(k.keys)+len(k.calls) == 0 && first < len(k.items) {
		k.fail(0, "there is no aggregate here, such as sum(x) or count(*)")
	}
	k.regroupOutput(k.regrouper(boundary))
	items := k.verbOutputs()
	return k.finish(func() plan.Node {
		grouped := k.output.attach(k.aggregated(step, in, nil), nil)
		return &plan.Project{Step: step, Input: k.expanded(step, grouped, k.unnests), Items: items}
	})
}

// verbKeys lists and groups by keys that are items, or positions among the input's columns.
func (k *block) verbKeys(keys []syntax.Item) {
	for _, key := range keys {
		position := k.ordinal(key.Expr, len(k.scope.entries))
		if position < 0 {
			k.listItems([]syntax.Item{key})
			continue
		}
		e := &k.scope.entries[position]
		listed := item{name: e.name, value: e.expr(), aliased: key.Aliased}
		if key.Aliased {
			listed.name = key.Alias
		}
		k.items = append(k.items, listed)
	}
	for i := range k.items {
		k.groupByItem(i)
	}
}

// Expr binds one expression over the columns. It may hold no aggregate, window or subquery.
func Expr(columns []plan.Column, text string, args []any) (plan.Expr, error) {
	k := newVerb(plan.Step{}, columns, args)
	e := (&clause{block: k, place: "this expression"}).expr(read(k.binder, text, syntax.ParseExpr))
	if k.err == nil {
		k.err = k.parameters.unused()
	}
	if k.err != nil {
		return nil, k.err
	}
	return e, nil
}

// Names reads a list of bare or quoted names.
func Names(text string) ([]string, error) { return syntax.ParseNames(text) }

// Item is one entry of a list of `expr as name`.
type Item struct {
	// Text is the expression, and Name its alias or the name that it gets without one.
	Text, Name string
}

// Items splits a list of `expr as name`.
func Items(text string) ([]Item, error) {
	written, _, err := syntax.ParseItems(text)
	items := make([]Item, len(written))
	for i, item := range written {
		span := item.Expr.At()
		items[i] = Item{Text: text[span.Start:span.End], Name: itemName(text, item)}
	}
	return items, err
}
