package bind

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

type subqueryKind uint8

const (
	scalar subqueryKind = iota
	exists
	member
)

// subquery is a query inside an expression, which becomes a join.
type subquery struct {
	*selection
	kind subqueryKind
	span syntax.Span
	step plan.Step
	// probe is what IN looks for.
	probe plan.Expr
	// filter is Semi or Anti if the subquery is a whole condition. Otherwise its value is put in result.
	filter plan.JoinKind
	result plan.Column
}

func (c *clause) newSubquery(kind subqueryKind, span syntax.Span, query *syntax.Query) *subquery {
	if c.stage == nil {
		c.fail(span.Start, "a subquery is not supported in %s", c.place)
	}
	q := &subquery{kind: kind, span: span, step: c.step("subquery", query.Span)}
	q.selection = c.selection(query, site{commons: c.commons, outer: enclosing{clause: c}})
	if kind != exists && q.visible != 1 {
		c.fail(query.Start, "the subquery must have one column, and it has %d", q.visible)
	}
	return q
}

func (c *clause) subquery(tree *syntax.Subquery) *subquery {
	if tree.Exists {
		return c.newSubquery(exists, tree.Span, tree.Query)
	}
	return c.newSubquery(scalar, tree.Span, tree.Query)
}

func (c *clause) membership(tree *syntax.In) *subquery {
	probe := c.repeated(tree.X, 2)
	q := c.newSubquery(member, tree.Span, tree.Query)
	if c.err == nil {
		c.apply(tree.Start, "=", probe, q.items[0].value)
		unified := c.unify(tree.Start, probe, plan.NewColumn("", q.items[0].value.Type()))
		q.probe = unified[0]
	}
	return q
}

// subqueryValue returns the column that will hold a subquery's value.
func (c *clause) subqueryValue(q *subquery) plan.Expr {
	if c.err != nil {
		return null
	}
	t := types.Bool
	if q.kind == scalar {
		t = q.items[0].value.Type()
	}
	q.result = plan.NewColumn("subquery", t)
	*c.stage = append(*c.stage, q)
	return q.result
}

// filteringSubquery returns the semi- or anti-join that a condition is, or nil.
func (c *clause) filteringSubquery(tree syntax.Expr) *subquery {
	kind := plan.Semi
	if not, ok := tree.(*syntax.Operator); ok && not.Name == "not" {
		kind, tree = plan.Anti, not.Args[0]
	}
	var q *subquery
	if e, ok := tree.(*syntax.Subquery); ok && e.Exists {
		q = c.subquery(e)
	} else if e, ok := tree.(*syntax.In); ok && e.Query != nil && kind == plan.Semi {
		q = c.membership(e)
	} else {
		return nil
	}
	q.filter = kind
	return q
}

func (q *subquery) rewrite(change func(plan.Expr) plan.Expr) {
	for i := range q.imports {
		q.imports[i].Expr = change(q.imports[i].Expr)
	}
	if q.probe != nil {
		q.probe = change(q.probe)
	}
}

func (q *subquery) attach(outer plan.Node, _ []plan.Column) plan.Node {
	if q.filter != plan.Inner {
		return q.attachFilter(outer)
	}
	var node plan.Node
	var value plan.Expr
	switch q.kind {
	case scalar:
		node, value = q.scalarValue(outer)
	case exists:
		node, value = q.existsValue(outer)
	default:
		node, value = q.memberValue(outer)
	}
	items := append(plan.Passed(outer.Columns()), plan.Named{Column: q.result, Expr: value})
	return &plan.Project{Step: q.step, Input: node, Items: items}
}

func (q *subquery) join(kind plan.JoinKind, outer, inner plan.Node, keys []plan.JoinKey) *plan.Join {
	return &plan.Join{Step: q.step, Kind: kind, Left: outer, Right: inner, Keys: keys, KeepOrder: true}
}

// beside pairs each row of outer with the one row that an aggregate has for its keys, if there is one.
func (q *subquery) beside(outer, aggregate plan.Node, keys []plan.JoinKey) plan.Node {
	if keys == nil {
		return q.join(plan.Inner, outer, aggregate, nil)
	}
	return q.join(plan.Left, outer, aggregate, keys)
}

func (q *subquery) summary(rows plan.Node, groups []plan.Column, calls ...plan.AggCall) plan.Node {
	return &plan.Aggregate{Step: q.step, Input: rows, Keys: plan.Passed(groups), Calls: calls}
}

// candidate returns a value of the subquery in the probe's type.
func (q *subquery) candidate(value plan.Expr) plan.Expr {
	return q.cast(q.span.Start, value, q.probe.Type())
}

func (q *subquery) attachFilter(outer plan.Node) plan.Node {
	keepsRows := q.offset == 0 && (q.limit < 0 || q.limit > 0 && q.kind == exists) && q.distinctOn == nil
	if keepsRows && !q.needsDomain && !q.grouped && len(q.output)+len(q.qualify)+len(q.unnests) == 0 {
		var conditions []plan.Expr
		for _, condition := range q.where.plain {
			if q.readsImport(condition) {
				conditions = append(conditions, q.exported(condition))
			}
		}
		if q.kind == member {
			conditions = append(conditions, q.apply(q.span.Start, "=", q.probe, q.candidate(q.items[0].value)))
		}
		rows := q.chosenRows(correlation{})
		if conditions == nil {
			rows = &plan.Limit{Step: q.step, Input: rows, Count: 1}
		}
		join := joined(q.step, q.filter, outer, rows, plan.IDs(outer.Columns()), conditions)
		join.KeepOrder = true
		return join
	}
	c := q.correlate(outer)
	rows, keys := q.build(c), c.keys
	if q.kind == member {
		keys = append(keys, plan.JoinKey{Left: q.probe, Right: q.candidate(rows.Columns()[0])})
	} else if keys == nil {
		rows = &plan.Limit{Step: q.step, Input: rows, Count: 1}
	}
	return q.join(q.filter, outer, rows, keys)
}

func (q *subquery) scalarValue(outer plan.Node) (plan.Node, plan.Expr) {
	at := q.span.Start
	single := q.grouped && len(q.keys) == 0 && q.limit != 0 && q.offset == 0 &&
		len(q.having.plain)+len(q.having.later)+len(q.output)+len(q.qualify)+len(q.unnests) == 0
	if c, ok := q.byEquality(); ok && single && !plan.VariesByRow(q.items[0].value) {
		// The value is computed after the join, where a group without rows can be given its counts of 0.
		padded := map[plan.ColumnID]plan.Expr{}
		for _, call := range q.calls {
			padded[call.Column.ID] = q.overNoRows(call)
		}
		aggregate := q.aggregated(q.groupStep, q.chosenRows(c), c.groups())
		if c.keys != nil {
			return q.beside(outer, aggregate, c.keys), plan.Substitute(q.items[0].value, padded)
		}
		value := plan.Named{Column: plan.NewColumn("subquery", q.result.T), Expr: q.items[0].value}
		return q.beside(outer, &plan.Project{Step: q.selectStep, Input: aggregate, Items: []plan.Named{value}}, nil), value.Column
	}
	c := q.correlate(outer)
	rows := q.build(c)
	value := rows.Columns()[0]
	if single || q.limit == 1 {
		return q.join(plan.Left, outer, rows, c.keys), value
	}
	// Any aggregate that gives back a lone value will do, and max is the one that every database has.
	pick := "max"
	if value.T.IsNested() {
		pick = "first"
	}
	only, count := q.aggregate(at, pick, value), q.aggregate(at, "count")
	several := q.apply(at, "error", text("the subquery "+q.step.Detail+" gave more than one row, where one value is needed"))
	checked := q.cases(at, q.apply(at, ">", count.Column, integer(1)), several, q.cast(at, only.Column, q.result.T))
	return q.beside(outer, q.summary(rows, c.groups(), only, count), c.keys), checked
}

func (q *subquery) existsValue(outer plan.Node) (plan.Node, plan.Expr) {
	c := q.correlate(outer)
	rows, count := q.build(c), q.aggregate(q.span.Start, "count")
	if c.keys == nil {
		rows = &plan.Limit{Step: q.step, Input: rows, Count: 1}
	}
	return q.beside(outer, q.summary(rows, c.groups(), count), c.keys), q.apply(q.span.Start, ">", q.overNoRows(count), integer(0))
}

// memberValue is true if the probe is found. Otherwise it is null if a null took part, and false if none did.
func (q *subquery) memberValue(outer plan.Node) (plan.Node, plan.Expr) {
	at, c := q.span.Start, q.correlate(outer)
	rows := q.build(c)
	value := plan.NewColumn("member", q.probe.Type())
	keys := append(plan.Passed(c.groups()), plan.Named{Column: value, Expr: q.candidate(rows.Columns()[0])})
	members := &plan.Aggregate{Step: q.step, Input: rows, Keys: keys}

	all, known := q.aggregate(at, "count"), q.aggregate(at, "count", value)
	node := q.beside(outer, q.summary(members, c.groups(), all, known), c.keys)

	matches := renumbered(q.step, members)
	columns := matches.Columns()
	on := append(slices.Clone(c.keys), plan.JoinKey{Left: q.probe})
	for i := range on {
		on[i].Right = columns[i]
	}
	found := q.apply(at, "not", q.apply(at, "is_null", columns[len(on)-1]))
	unknown := q.apply(at, "or", q.apply(at, "is_null", q.probe), q.apply(at, "<", known.Column, all.Column))
	return q.join(plan.Left, node, matches, on), q.cases(at,
		found, boolean(true),
		q.apply(at, "=", q.overNoRows(all), integer(0)), boolean(false),
		unknown, null,
		boolean(false))
}
