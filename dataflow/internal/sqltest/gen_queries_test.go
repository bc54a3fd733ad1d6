package sqltest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mostPairs bounds the rows that a join or a correlated subquery may have to look at.
const mostPairs = 20_000

// statement returns a query, and whether its rows come in one certain order.
func (g *generator) statement() (string, bool) {
	tables, with := g.tables, ""
	defer func() { g.tables = tables }()
	if g.names = 0; g.oneIn(6) {
		common := g.query(1, g.kinds(3+g.IntN(3)))
		with, common.sql = "with w as ("+common.sql+") ", "w"
		g.tables = append(slices.Clip(tables), common, common, common)
	}
	kinds := g.kinds(1 + g.IntN(4))
	if g.oneIn(10) && with == "" {
		return g.keepingOrder(kinds), true
	}
	if g.oneIn(12) {
		return with + g.starJoin(kinds), false
	}
	if g.oneIn(4) {
		return with + g.block(2, append(kinds, inexact), nil).sql, false
	}
	q := g.query(pick(g, 0, 1, 1, 2, 2), kinds)
	if g.oneIn(3) {
		return with + g.sorted(q).sql, true
	}
	return with + q.sql, false
}

// keepingOrder returns a query of steps that keep a table's order, which DuckDB has to be asked for.
func (g *generator) keepingOrder(kinds []kind) string {
	r, clauses := g.aliased(0), ""
	if r.rows <= smallRows && g.oneIn(2) {
		clauses = " where " + g.subquery(1, r, boolean)
	}
	order := either("", " order by "+r.unique[0])
	if g.oneIn(2) {
		order = " order by " + g.own(env{columns: r.columns}, g.anyKind()) + g.direction() + either("", ", "+r.unique[0])
	}
	items := []string{r.unique[0]}
	for _, k := range kinds {
		items = append(items, g.expr(env{r.columns, func(k kind) string { return g.window(r, k) }}, k, 0)+" as "+g.name("c"))
	}
	return listed("select ", items) + " from " + r.sql + clauses + order + pick(g, "", "", " limit 6", " limit 9 offset 4")
}

// starJoin returns aggregates of one table by the columns of another, which the optimiser may compute before the join.
func (g *generator) starJoin(kinds []kind) string {
	facts, other := g.aliased(0), g.aliased(0)
	if facts.rows*other.rows > 20*mostPairs {
		return g.block(0, kinds, nil).sql
	}
	key := func(r relation) string { return pick(g, env{columns: r.columns}.of(integer)...) }
	keys := []string{pick(g, other.columns...).name, pick(g, facts.columns...).name}[:g.IntN(3)]
	items := slices.Clone(keys)
	for _, k := range kinds[:min(len(kinds), 2)] {
		items = append(items, g.aggregate(facts, pick(g, k, k, inexact), true))
	}
	return fmt.Sprintf("%s from %s %s join %s on %s = %s%s",
		listed("select ", items), facts.sql, pick(g, "inner", "left"), other.sql, key(facts), key(other), listed(" group by ", keys))
}

func (g *generator) kinds(n int) []kind {
	kinds := []kind{integer}
	for len(kinds) < n {
		kinds = append(kinds, g.anyKind())
	}
	return kinds
}

// query returns a query with columns of the given kinds.
func (g *generator) query(depth int, kinds []kind) relation {
	if depth == 0 || !g.oneIn(7) {
		return g.block(depth, kinds, nil)
	}
	left, right := g.query(depth-1, kinds), g.query(depth-1, kinds)
	operation := pick(g, "union all", "union all", "union all", "union", "union", "intersect", "except", "intersect all", "except all")
	return relation{sql: fmt.Sprintf("(%s) %s (%s)", left.sql, operation, right.sql), columns: left.columns, rows: left.rows + right.rows}
}

// sorted orders a query by all its columns, and may cut it.
func (g *generator) sorted(q relation) relation {
	var keys []string
	for _, i := range g.Perm(len(q.columns)) {
		keys = append(keys, pick(g, strconv.Itoa(i+1), q.columns[i].name)+g.direction())
	}
	q.sql += listed(" order by ", keys) + pick(g, "", "", " limit 1", " limit 5", " limit 7 offset 2", " offset 3", " limit 100")
	return q
}

// aliased returns a table or a subquery under a new name.
func (g *generator) aliased(depth int) relation {
	r, alias := pick(g, g.tables...), g.name("r")
	if depth > 0 && g.oneIn(2) {
		if r = g.query(depth-1, g.kinds(2+g.IntN(4))); g.oneIn(5) {
			r = g.sorted(r)
		}
		r.sql = "(" + r.sql + ")"
	}
	named := relation{sql: r.sql + " " + alias, rows: r.rows}
	for _, c := range r.columns {
		named.columns = append(named.columns, column{alias + "." + c.name, c.kind})
	}
	for _, name := range r.unique {
		named.unique = append(named.unique, alias+"."+name)
	}
	return named
}

// from returns tables that are joined, and the conditions that its comma joins leave to WHERE.
func (g *generator) from(depth int) (r relation, where []string) {
	r = g.aliased(depth)
	commas := g.oneIn(4)
	for range pick(g, 0, 0, 0, 1, 1, 1, 2, 3) {
		right := g.aliased(depth)
		on, rows := g.link(r.columns, right.columns), (r.rows+1)*(right.rows+1)
		if rows > mostPairs {
			if len(right.unique) != 1 || !strings.HasSuffix(right.unique[0], ".id") {
				break
			}
			on, rows = g.own(env{columns: r.columns}, integer)+" = "+right.unique[0], r.rows+right.rows
			if commas && (r.rows+1)*(right.rows+1) > 20*mostPairs {
				break
			}
		}
		joinKind := pick(g, "", "", "inner", "left", "left", "right", "full", "semi", "anti")
		if commas {
			r.sql, where = r.sql+", "+right.sql, append(where, on)
		} else if r.sql += " " + joinKind + " join " + right.sql + " on " + on; joinKind == "semi" || joinKind == "anti" {
			continue
		}
		r.columns, r.rows = slices.Concat(r.columns, right.columns), rows
		if r.unique == nil || right.unique == nil || !strings.HasSuffix(right.unique[0], ".id") || !strings.HasSuffix(r.unique[0], ".id") {
			r.unique = nil // padding could repeat a key that holds nulls
		} else {
			r.unique = slices.Concat(r.unique, right.unique)
		}
	}
	return r, where
}

// link returns a condition that ties two sets of columns.
func (g *generator) link(left, right []column) string {
	var parts []string
	for range pick(g, 1, 1, 1, 1, 1, 2) {
		k := pick(g, integer, integer, pick(g, right...).kind)
		operator := pick(g, "=", "=", "=", "=", "=", "=", "is not distinct from", "<", ">=")
		parts = append(parts, fmt.Sprintf("(%s %s %s)", g.own(env{columns: left}, k), operator, g.own(env{columns: right}, k)))
	}
	if g.oneIn(5) {
		parts = append(parts, g.condition(env{columns: pick(g, left, right, slices.Concat(left, right))}))
	}
	return strings.Join(parts, " and ")
}

// subqueries returns what gives subqueries as operands, which may read the columns of outer.
func (g *generator) subqueries(depth int, outer relation) func(kind) string {
	if depth == 0 || outer.rows > smallRows || !g.oneIn(3) {
		return nil
	}
	return func(k kind) string {
		if k == inexact || g.oneIn(2) {
			return ""
		}
		return g.subquery(depth, outer, k)
	}
}

func (g *generator) subquery(depth int, outer relation, k kind) string {
	correlated := outer.columns
	if g.oneIn(3) {
		correlated = nil
	}
	switch not := pick(g, "", "not "); {
	case k == boolean && g.oneIn(2):
		return "(" + not + "exists (" + g.block(depth-1, []kind{integer}, correlated).sql + "))"
	case k == boolean:
		member := g.kindIn(env{columns: outer.columns})
		return "(" + g.expr(env{columns: outer.columns}, member, 0) + " " + not + "in (" + g.block(depth-1, []kind{member}, correlated).sql + "))"
	case g.oneIn(4):
		return "(" + g.block(depth-1, []kind{k}, correlated).sql + " order by 1" + g.direction() + " limit 1)"
	}
	r, where := g.filtered(depth-1, correlated)
	return "(select " + g.aggregate(r, k, true) + " from " + r.sql + where + ")"
}

// filtered returns a FROM and a WHERE clause.
func (g *generator) filtered(depth int, outer []column) (relation, string) {
	r, where := g.from(depth)
	if outer != nil && r.rows <= 4*smallRows {
		where = append(where, g.link(outer, r.columns))
	}
	for range pick(g, 0, 0, 0, 0, 1, 1, 1, 2) {
		if depth > 0 && r.rows <= smallRows && g.oneIn(4) {
			where = append(where, g.subquery(depth, r, boolean))
		} else {
			condition := g.condition(env{r.columns, g.subqueries(depth, r)})
			if g.oneIn(2) {
				condition = "(" + condition + " or " + g.condition(env{columns: r.columns}) + ")"
			}
			where = append(where, condition+pick(g, "", "", " is not false", " is not true", " is not true"))
		}
	}
	if where == nil {
		return r, ""
	}
	return r, " where " + strings.Join(where, " and ")
}

// block returns one SELECT, which may read the outer columns.
func (g *generator) block(depth int, kinds []kind, outer []column) relation {
	r, clauses := g.filtered(depth, outer)
	e := env{r.columns, g.subqueries(depth, r)}
	switch g.IntN(6) {
	case 0, 1:
		var grouping string
		e, grouping = g.grouping(r)
		if clauses += grouping; grouping == "" || strings.HasPrefix(grouping, " having") {
			return g.selected(relation{sql: r.sql, rows: 1}, clauses, kinds, func(k kind) string { return g.aggregate(r, k, false) })
		}
		r.unique = nil
	case 2:
		source := r
		if e.extra = func(k kind) string { return g.window(source, k) }; g.oneIn(3) {
			clauses += " qualify " + g.window(r, integer) + pick(g, " = 1", " <= 2", " < 4", " > 1")
		}
	}
	return g.selected(r, clauses, kinds, func(k kind) string {
		if e.extra != nil && g.oneIn(2) {
			if operand := e.extra(k); operand != "" {
				return operand
			}
		}
		if k == inexact {
			return g.expr(env{columns: e.columns}, k, 1)
		}
		return g.expr(e, k, pick(g, 0, 0, 1, 2, 3))
	})
}

func (g *generator) selected(r relation, clauses string, kinds []kind, item func(kind) string) relation {
	out := relation{rows: r.rows}
	var items []string
	for i, k := range kinds {
		name, value := g.name("c"), item(k)
		if i == 0 && k == integer && len(r.unique) == 1 && strings.HasSuffix(r.unique[0], ".id") && g.oneIn(2) {
			value, out.unique = r.unique[0], []string{name}
		}
		items, out.columns = append(items, value+" as "+name), append(out.columns, column{name, k})
	}
	keyword := "select "
	if !slices.Contains(kinds, inexact) && g.oneIn(8) {
		keyword = "select distinct "
	}
	out.sql = listed(keyword, items) + " from " + r.sql + clauses
	return out
}

// grouping returns GROUP BY and HAVING, and what the select list can then use.
func (g *generator) grouping(r relation) (env, string) {
	e := env{extra: func(k kind) string { return g.aggregate(r, k, false) }}
	var keys []string
	for range pick(g, 0, 1, 1, 1, 2, 2, 3) {
		k := g.kindIn(env{columns: r.columns})
		keys = append(keys, g.own(env{columns: r.columns}, k))
		e.columns = append(e.columns, column{keys[len(keys)-1], k})
	}
	clauses := listed(" group by ", keys)
	if g.oneIn(4) {
		clauses += " having " + g.condition(e) + " is not false"
	}
	return e, clauses
}
