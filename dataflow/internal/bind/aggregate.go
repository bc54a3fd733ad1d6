package bind

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// grouping is the keys and aggregates of a block.
type grouping struct {
	keys  []plan.Named
	calls []plan.AggCall
	// keyColumns are the keys that are plain columns, which keep their IDs.
	keyColumns plan.IDSet
	// callsByHash and keysByHash list the calls and the computed keys, to find a repeated one quickly.
	callsByHash, keysByHash hashIndex
	// aggregatesSeen counts the aggregates and windows in the text, repeated or not.
	aggregatesSeen int
	// ungrouped is what keys and arguments need computed first.
	ungrouped stage
	// callOrder is the ORDER BY of the aggregates that follow row order, if ordered says that there are any.
	callOrder []plan.SortKey
	ordered   bool
	// mentions say where columns were named outside aggregates, for the error about one that is not grouped.
	mentions []mention
}

type mention struct {
	at   int
	expr plan.Expr
}

func (c *clause) mention(at int, e plan.Expr) {
	if c.takesAggregates {
		c.mentions = append(c.mentions, mention{at, e})
	}
}

// beforeGrouping returns a clause for keys and for the arguments of aggregates.
func (k *block) beforeGrouping(place string, aliases int) *clause {
	return &clause{block: k, place: place, stage: &k.ungrouped, aliases: aliases}
}

func (c *clause) aggregateCall(tree *syntax.Call) plan.Expr {
	if !c.takesAggregates {
		hint := ""
		if c.takesWindows {
			hint = "; add OVER (), or use Agg"
		}
		return c.fail(tree.Start, "the aggregate %s is not allowed in %s%s", tree.Name, c.place, hint)
	}
	c.aggregatesSeen++
	inside := c.beforeGrouping("another aggregate", c.aliases)
	call := inside.resolveCall(tree, fn.ResolveAggregate)
	if c.err != nil {
		return null
	}
	if newestColumn(call.Args...) > 0 && !slices.ContainsFunc(call.Args, c.readsOwnColumn) {
		return c.fail(tree.Start, "an aggregate of only the enclosing query's columns is not supported")
	}
	if order := inside.sortKeys(tree.OrderBy); plan.FollowsOrder(call.Name) {
		if c.ordered && !slices.EqualFunc(order, c.callOrder, sameKey) {
			return c.fail(tree.Start, "aggregates with different ORDER BY clauses are not supported in one grouping")
		}
		c.callOrder, c.ordered = order, true
	}
	return c.addCall(itemName(c.text, syntax.Item{Expr: tree}), call)
}

// resolveCall binds the arguments and the filter of an aggregate or a window function.
func (c *clause) resolveCall(tree *syntax.Call, resolve func(string, []plan.Expr) (plan.AggCall, error)) plan.AggCall {
	trees := tree.Args
	if len(trees) == 1 && tree.Name == "count" {
		if _, star := trees[0].(*syntax.Star); star {
			trees = nil
		}
	}
	args := c.exprs(trees)
	for i, arg := range args {
		if i > 0 && isConstant(arg) {
			args[i] = c.fold(trees[i].At().Start, arg)
		}
	}
	if c.err != nil {
		return plan.AggCall{}
	}
	call, err := resolve(tree.Name, args)
	c.checked(tree.Start, nil, err)
	if call.Distinct = call.Distinct || tree.Distinct; tree.Filter != nil {
		call.Filter = c.condition(tree.Filter)
	}
	return call
}

func sameCall(a, b plan.AggCall) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, same) && same(a.Filter, b.Filter)
}

// hashIndex lists positions by a plan.Hash.
type hashIndex map[uint64][]int

func (index *hashIndex) add(hash uint64, position int) {
	if *index == nil {
		*index = hashIndex{}
	}
	(*index)[hash] = append((*index)[hash], position)
}

func hashOf(call plan.AggCall) uint64 { return plan.Hash(call.Args...) ^ plan.Hash(call.Filter)<<1 }

// addCall returns the column of an aggregate, which is computed once however often it is written.
func (g *grouping) addCall(name string, call plan.AggCall) plan.Column {
	hash := hashOf(call)
	for _, i := range g.callsByHash[hash] {
		if sameCall(g.calls[i], call) {
			return g.calls[i].Column
		}
	}
	call.Column = plan.NewColumn(name, call.Column.T)
	g.callsByHash.add(hash, len(g.calls))
	g.calls = append(g.calls, call)
	return call.Column
}

func (g *grouping) addKey(name string, e plan.Expr) {
	if g.isGroupKey(e) {
		return
	}
	column, plain := e.(plan.Column)
	if !plain {
		column = plan.NewColumn(name, e.Type())
		g.keysByHash.add(plan.Hash(e), len(g.keys))
	} else if g.keyColumns == nil {
		g.keyColumns = plan.IDSet{column.ID: true}
	} else {
		g.keyColumns[column.ID] = true
	}
	g.keys = append(g.keys, plan.Named{Column: column, Expr: e})
}

func (g *grouping) isGroupKey(e plan.Expr) bool { return g.keyFor(e) != nil }

// keyFor returns the column of the key that e is, or nil.
func (g *grouping) keyFor(e plan.Expr) plan.Expr {
	if column, ok := e.(plan.Column); ok {
		if g.keyColumns[column.ID] {
			return e
		}
		return nil
	}
	if g.keysByHash != nil {
		for _, i := range g.keysByHash[plan.Hash(e)] {
			if key := &g.keys[i]; plan.Identical(key.Expr, e) || same(key.Expr, e) {
				return key.Column
			}
		}
	}
	return nil
}

// groupByItem makes an item of the select list a key.
func (k *block) groupByItem(position int) {
	item := &k.items[position]
	if item.tree != nil && !item.isKey {
		item.value = k.beforeGrouping("GROUP BY", position).expr(item.tree)
	}
	item.isKey = true
	k.addKey(item.name, item.value)
}

func (k *block) groupBy(trees []syntax.Expr) {
	c := k.beforeGrouping("GROUP BY", len(k.items))
	for _, tree := range trees {
		position := k.ordinal(tree, len(k.items))
		if name, ok := tree.(*syntax.Name); ok && len(name.Parts) == 1 && c.column(name) == nil {
			position = k.findAlias(name.Parts[0], len(k.items))
		}
		if position >= 0 {
			k.groupByItem(position)
		} else {
			k.addKey(k.source(tree.At()), c.expr(tree))
		}
	}
}

// groupByAll makes a key of every item that has no aggregate or window.
func (k *block) groupByAll() {
	for i, item := range k.items {
		if item.tree != nil {
			trial := *k
			trial.grouping, trial.output, trial.unnests = grouping{}, nil, nil
			if e := trial.selectList(i).expr(item.tree); trial.aggregatesSeen > 0 || isConstant(e) {
				continue
			}
		}
		k.groupByItem(i)
	}
}

// regrouper returns the function that puts an expression in terms of the keys and aggregates.
// The input's columns are all older than boundary.
func (k *block) regrouper(boundary plan.ColumnID) func(plan.Expr) plan.Expr {
	var regroup func(plan.Expr) plan.Expr
	regroup = func(e plan.Expr) plan.Expr {
		if _, constant := e.(*plan.Literal); constant {
			return e
		}
		if key := k.keyFor(e); key != nil {
			return key
		}
		if column, ok := e.(plan.Column); ok && column.ID < boundary {
			k.fail(k.placeOf(column), "%s must be a key of the grouping, or be inside an aggregate", types.QuoteIfNeeded(column.Name))
		}
		return plan.MapOperands(e, regroup)
	}
	return regroup
}

func (g *grouping) placeOf(column plan.Column) int {
	for _, m := range g.mentions {
		if plan.Contains(m.expr, func(part plan.Expr) bool { return plan.Identical(part, column) }) {
			return m.at
		}
	}
	return 0
}

// nextID returns an ID above those of all the columns so far.
func nextID() plan.ColumnID { return plan.NewColumn("", types.Null).ID }

// aggregated returns the block's Aggregate, with the groups as further keys.
func (k *block) aggregated(step plan.Step, input plan.Node, groups []plan.Column) *plan.Aggregate {
	input = k.ungrouped.attach(input, groups)
	if len(k.callOrder) > 0 {
		input = &plan.Sort{Step: step, Input: input, Keys: k.callOrder}
	}
	keys := slices.Clip(k.keys)
	for _, group := range groups {
		if !k.keyColumns[group.ID] {
			keys = append(keys, plan.Named{Column: group, Expr: group})
		}
	}
	return &plan.Aggregate{Step: step, Input: input, Keys: keys, Calls: k.calls}
}

// overNoRows returns the value of an aggregate whose group an outer join has padded with nulls.
func (b *binder) overNoRows(call plan.AggCall) plan.Expr {
	if call.Name == "count" {
		return b.apply(0, "coalesce", call.Column, integer(0))
	}
	return call.Column
}
