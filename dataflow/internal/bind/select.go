package bind

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// selection is a query whose names and types are known. Its plan is built later, since that of a subquery depends
// on the rows that it is asked about.
type selection struct {
	block
	from          plan.Node
	where, having conditions
	grouped       bool
	qualify       stage
	distinct      bool
	// distinctOn and order are in terms of items, which after the first visible ones are there only to sort by.
	visible    int
	distinctOn []int
	order      []ordering
	// limit is negative if there is none.
	limit, offset int64

	selectStep, groupStep, orderStep, limitStep plan.Step
}

type ordering struct {
	syntax.Order
	item int
}

func (b *binder) selection(query *syntax.Query, at site) *selection {
	if inner, ok := query.Body.(*syntax.Query); ok && isBare(query) {
		return b.selection(inner, at)
	}
	at = b.with(query.With, at)
	from := relation{node: oneRow(), scope: &scope{}}
	tree, ok := query.Body.(*syntax.Select)
	if !ok {
		from.node = b.body(query, at.inner())
		from.scope = newScope("", from.node.Columns())
		tree = &syntax.Select{Items: []syntax.Item{{Expr: &syntax.Star{Span: syntax.Span{Start: query.Start, End: query.Start}}}}}
	} else if tree.From != nil {
		from = b.table(tree.From, at.inner())
	}
	s := &selection{block: block{binder: b, scope: from.scope, commons: at.commons, outer: at.outer, windows: tree.Windows}, from: from.node}
	if b.err == nil {
		s.bind(tree, query)
	}
	return s
}

func (s *selection) bind(tree *syntax.Select, query *syntax.Query) {
	boundary := nextID()
	s.selectStep = s.step("SELECT", spanOf(tree.Items, func(item syntax.Item) syntax.Expr { return item.Expr }))
	s.groupStep = s.selectStep
	s.listItems(tree.Items)
	if s.visible = len(s.items); s.visible == 0 {
		s.fail(tree.Start, "the query has no column left")
	}
	s.where.bind(tree.Where, &clause{block: &s.block, place: "WHERE", aliases: s.visible, joinable: true})
	if tree.GroupAll {
		s.groupByAll()
	} else if tree.GroupBy != nil {
		s.groupStep = s.step("GROUP BY", spanOf(tree.GroupBy, func(key syntax.Expr) syntax.Expr { return key }))
		s.groupBy(tree.GroupBy)
	}
	s.bindItems()
	s.having.bind(tree.Having, &clause{block: &s.block, place: "HAVING", aliases: s.visible, takesAggregates: true, prefersAliases: true})
	if tree.Qualify != nil {
		c := s.selectList(s.visible)
		c.place, c.takesUnnest, c.prefersAliases = "QUALIFY", false, len(s.keys)+len(s.calls) > 0
		s.qualify = stage{&test{step: s.step("QUALIFY", tree.Qualify.At()), condition: c.condition(tree.Qualify)}}
	}
	s.distinct = tree.Distinct
	for _, key := range tree.DistinctOn {
		s.distinctOn = append(s.distinctOn, s.itemFor(key))
	}
	s.bindOrder(query.OrderBy)
	s.bindLimit(query)
	if s.grouped = len(s.keys)+len(s.calls) > 0 || tree.Having != nil; s.grouped && s.err == nil {
		if len(s.keys)+len(s.calls) == 0 {
			s.addCall("count", s.aggregate(0, "count"))
		}
		regroup := s.regrouper(boundary)
		s.regroupOutput(regroup)
		s.having.rewrite(regroup)
		s.qualify.rewrite(regroup)
	}
}

func spanOf[T any](list []T, expr func(T) syntax.Expr) syntax.Span {
	return syntax.Span{Start: expr(list[0]).At().Start, End: expr(list[len(list)-1]).At().End}
}

// selectList returns the clause for the item at a position.
func (k *block) selectList(position int) *clause {
	return &clause{block: k, place: "SELECT", stage: &k.output, aliases: position, takesAggregates: true, takesWindows: true, takesUnnest: true}
}

func (k *block) bindItems() {
	c := k.selectList(0)
	for i := range k.items {
		switch item := &k.items[i]; {
		case item.isKey:
		case item.tree == nil:
			c.mention(item.at, item.value)
		default:
			c.aliases = i
			item.value = c.expr(item.tree)
		}
	}
}

func (k *block) regroupOutput(regroup func(plan.Expr) plan.Expr) {
	if k.err != nil {
		return
	}
	for i := range k.items {
		k.items[i].value = regroup(k.items[i].value)
	}
	k.output.rewrite(regroup)
	for _, unnest := range k.unnests {
		unnest.rewrite(regroup)
	}
}

func (s *selection) bindOrder(orders []syntax.Order) {
	if orders == nil {
		return
	}
	s.orderStep = s.step("ORDER BY", spanOf(orders, func(order syntax.Order) syntax.Expr { return order.Expr }))
	for _, order := range orders {
		if _, all := order.Expr.(*syntax.Star); !all {
			s.order = append(s.order, ordering{order, s.itemFor(order.Expr)})
			continue
		}
		for i := range s.visible {
			s.order = append(s.order, ordering{order, i})
		}
	}
}

// itemFor returns the item that a key of ORDER BY or DISTINCT ON means, which is added if the list lacks it.
func (s *selection) itemFor(tree syntax.Expr) int {
	if position := s.ordinal(tree, s.visible); position >= 0 || s.err != nil {
		return position
	}
	if name, ok := tree.(*syntax.Name); ok && len(name.Parts) == 1 {
		if position := s.outputNamed(name); position >= 0 {
			return position
		}
	}
	c := s.selectList(s.visible)
	c.place, c.takesUnnest, c.prefersAliases = "ORDER BY", false, len(s.keys)+len(s.calls) > 0
	e := c.expr(tree)
	if position := slices.IndexFunc(s.items, func(listed item) bool { return same(listed.value, e) }); position >= 0 {
		return position
	}
	if s.distinct && !s.determinedByItems(e) {
		s.fail(tree.At().Start, "with DISTINCT, ORDER BY can use only what is in the select list")
	}
	s.items = append(s.items, item{name: s.source(tree.At()), value: e})
	return len(s.items) - 1
}

func (s *selection) determinedByItems(e plan.Expr) bool {
	if slices.ContainsFunc(s.items, func(listed item) bool { return same(listed.value, e) }) {
		return true
	}
	_, column := e.(plan.Column)
	return !column && !plan.VariesByRow(e) &&
		!slices.ContainsFunc(plan.Operands(e), func(operand plan.Expr) bool { return !s.determinedByItems(operand) })
}

// outputNamed returns the item with a name, or -1. An alias wins over a column.
func (s *selection) outputNamed(name *syntax.Name) int {
	found := slices.DeleteFunc(s.itemNames().similar(nil, name.Parts[0]), func(i int) bool { return i >= s.visible })
	for _, preferred := range []func(item) bool{
		func(listed item) bool { return listed.name == name.Parts[0] },
		func(listed item) bool { return listed.aliased },
	} {
		if slices.ContainsFunc(found, func(i int) bool { return preferred(s.items[i]) }) {
			found = slices.DeleteFunc(found, func(i int) bool { return !preferred(s.items[i]) })
		}
	}
	if len(found) == 0 {
		return -1
	}
	if slices.ContainsFunc(found[1:], func(i int) bool { return !same(s.items[i].value, s.items[found[0]].value) }) {
		s.fail(name.Start, "the select list has several columns named %q; give a position instead", name.Parts[0])
	}
	return found[0]
}

func (s *selection) bindLimit(query *syntax.Query) {
	s.limit = -1
	if query.Offset != nil {
		s.offset, s.limitStep = max(s.count("OFFSET", query.Offset), 0), s.step("OFFSET", query.Offset.At())
	}
	if query.Limit != nil {
		s.limit, s.limitStep = s.count("LIMIT", query.Limit), s.step("LIMIT", query.Limit.At())
	}
}

// conditions is a WHERE or a HAVING clause.
type conditions struct {
	step plan.Step
	// plain are the conjuncts that need nothing computed, and are tested first. Later are the others, in order.
	plain []plan.Expr
	later stage
}

func (w *conditions) bind(tree syntax.Expr, c *clause) {
	if tree == nil {
		return
	}
	w.step, c.stage = c.step(c.place, tree.At()), &w.later
	for _, conjunct := range conjuncts(tree) {
		if filter := c.filteringSubquery(conjunct); filter != nil {
			w.later = append(w.later, filter)
			continue
		}
		attached := len(w.later)
		e := c.condition(conjunct)
		if attached == len(w.later) && (attached == 0 || !plan.IsFallible(e)) {
			w.plain = append(w.plain, plan.Conjuncts(e)...)
		} else {
			w.later = append(w.later, &test{step: w.step, condition: e})
		}
	}
	w.later.rewrite(func(e plan.Expr) plan.Expr {
		c.needsDomain = c.needsDomain || c.readsImport(e)
		return e
	})
}

func (w *conditions) rewrite(change func(plan.Expr) plan.Expr) {
	for i, e := range w.plain {
		w.plain[i] = change(e)
	}
	w.later.rewrite(change)
}

func (w *conditions) attach(input plan.Node, groups []plan.Column) plan.Node {
	return w.later.attach(filtered(w.step, input, w.plain...), groups)
}

// build returns the plan. Its columns are the visible items, and then the groups of the correlation.
func (s *selection) build(c correlation) plan.Node {
	node, groups := s.chosenRows(c), c.groups()
	if s.grouped {
		aggregate := s.aggregated(s.groupStep, node, groups)
		if node = aggregate; c.domain != nil && len(s.keys) == 0 {
			node = s.padded(c.domain, aggregate)
		}
		node = s.having.attach(node, groups)
	}
	node = s.expanded(s.selectStep, s.qualify.attach(s.output.attach(node, groups), groups), s.unnests)

	out := newOutputs(len(s.items) + len(groups))
	for _, group := range groups {
		out.passed[group.ID] = true
	}
	for i := range s.items {
		out.add(s.items[i].name, s.items[i].value)
	}
	suffixRepeats(out.items[:s.visible])
	items := append(out.items, plan.Passed(groups)...)
	node = distinctUnless(!s.distinct, s.selectStep, &plan.Project{Step: s.selectStep, Input: node, Items: items})
	node = s.sortedAndLimited(node, items, groups)
	if len(s.items) == s.visible && s.distinctOn == nil && groups == nil {
		return node
	}
	return &plan.Project{Step: s.selectStep, Input: node, Items: plan.Passed(append(columnsOf(items[:s.visible]), groups...))}
}

func (s *selection) sortedAndLimited(node plan.Node, items []plan.Named, groups []plan.Column) plan.Node {
	var keys []plan.SortKey
	for _, order := range s.order {
		keys = append(keys, sortKey(order.Order, items[order.item].Column))
	}
	if s.distinctOn != nil {
		partition := asExprs(groups)
		for _, i := range s.distinctOn {
			partition = append(partition, items[i].Column)
		}
		counted, number := numbered(s.selectStep, node, partition, keys)
		node = filtered(s.selectStep, counted, s.apply(0, "=", number, integer(1)))
	}
	limited := s.limit >= 0 || s.offset > 0
	if groups != nil && limited {
		counted, number := numbered(s.limitStep, node, asExprs(groups), keys)
		node = filtered(s.limitStep, counted, s.apply(0, ">", number, integer(s.offset)))
		if last := s.offset + s.limit; s.limit >= 0 && last >= 0 {
			node = filtered(s.limitStep, node, s.apply(0, "<=", number, integer(last)))
		}
	}
	if groups != nil {
		return node
	}
	if keys != nil {
		node = &plan.Sort{Step: s.orderStep, Input: node, Keys: keys}
	}
	if limited {
		node = &plan.Limit{Step: s.limitStep, Input: node, Offset: s.offset, Count: s.limit}
	}
	return node
}
