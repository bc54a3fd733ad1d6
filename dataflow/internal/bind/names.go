package bind

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// bareCalls are the functions that SQL writes without brackets.
var bareCalls = map[string]string{"current_date": "current_date", "current_time": "current_time", "current_timestamp": "now"}

// name binds a column, an alias of the select list, or a column of an enclosing query.
func (c *clause) name(name *syntax.Name) plan.Expr {
	column, alias := c.column(name), -1
	if len(name.Parts) == 1 && (column == nil || c.prefersAliases && !c.isGroupKey(column)) {
		alias = c.findAlias(name.Parts[0], c.aliases)
	}
	switch {
	case alias >= 0:
		return c.alias(name.Start, alias)
	case column != nil:
		return column
	}
	if outer := c.outerColumn(name); outer != nil {
		return outer
	}
	if function, ok := bareCalls[strings.ToLower(c.source(name.Span))]; ok {
		return c.apply(name.Start, function)
	}
	if c.err == nil && c.text[name.Start] == '"' {
		return c.fail(name.Start, "%w (a string takes single quotes)", c.scope.missing(name))
	}
	return c.fail(name.Start, "%w", c.scope.missing(name))
}

// column returns what a name stands for in the block's own tables, or nil.
func (c *clause) column(name *syntax.Name) plan.Expr {
	position, parts := c.lookup(c.scope, name)
	if position < 0 {
		return nil
	}
	e := c.scope.entries[position].expr()
	c.mention(name.Start, e)
	for _, field := range name.Parts[parts:] {
		e = c.apply(name.Start, "struct_field", e, text(field))
	}
	return e
}

// outerColumn returns what a name stands for in an enclosing query, in terms of imported columns, or nil.
func (c *clause) outerColumn(name *syntax.Name) plan.Expr {
	if c.outer.clause == nil {
		return nil
	}
	enclosing := *c.outer.clause
	enclosing.joinable = false
	e := enclosing.column(name)
	if e == nil {
		e = enclosing.outerColumn(name)
	}
	switch {
	case e == nil:
		return nil
	case c.outer.sealed:
		return c.fail(name.Start, "a column of the enclosing query is not supported inside FROM, WITH or a set operation")
	}
	c.needsDomain = c.needsDomain || !c.joinable
	return plan.Rewrite(e, func(part plan.Expr) plan.Expr {
		column, ok := part.(plan.Column)
		if !ok {
			return part
		}
		i := slices.IndexFunc(c.imports, func(known plan.Named) bool { return plan.Identical(known.Expr, part) })
		if i < 0 {
			i, c.imports = len(c.imports), append(c.imports, plan.Named{Column: plan.NewColumn(column.Name, column.T), Expr: part})
		}
		return c.imports[i].Column
	})
}

// findAlias returns the last of the first count items that has the alias, or -1.
func (k *block) findAlias(name string, count int) int {
	if count == 0 {
		return -1
	}
	found := -1
	for _, i := range k.itemNames().similar(nil, name) {
		if item := &k.items[i]; i < count && item.aliased && (found < 0 || item.name == name || k.items[found].name != name) {
			found = i
		}
	}
	return found
}

func (k *block) itemNames() *scope {
	if k.names == nil {
		k.names = &scope{entries: make([]entry, len(k.items))}
		for i := range k.items {
			k.names.entries[i].name = k.items[i].name
		}
	}
	return k.names
}

// alias binds an item of the select list again, under the rules of the clause that names it.
func (c *clause) alias(at, position int) plan.Expr {
	item := &c.items[position]
	if item.isKey || item.tree == nil {
		return item.value
	}
	inner := *c
	inner.aliases, inner.prefersAliases = position, false
	e := inner.expr(item.tree)
	if plan.VariesByRow(e) {
		return c.fail(at, "%s would be drawn again here; compute it in a subquery first", item.name)
	}
	return e
}

// item is one column of a select list.
type item struct {
	name    string
	aliased bool
	at      int
	// tree is nil for a column that a star gave.
	tree  syntax.Expr
	value plan.Expr
	// isKey says that value was bound as a key of the grouping.
	isKey bool
}

// listItems expands the stars of a select list, and names its items.
func (k *block) listItems(list []syntax.Item) {
	k.items = slices.Grow(k.items, len(list))
	for _, written := range list {
		if star, ok := written.Expr.(*syntax.Star); ok {
			k.listStar(star)
			continue
		}
		listed := item{name: itemName(k.text, written), aliased: written.Aliased, at: written.Expr.At().Start, tree: written.Expr}
		if name, ok := written.Expr.(*syntax.Name); ok && !written.Aliased {
			if position, parts := k.lookup(k.scope, name); position >= 0 && parts == len(name.Parts) {
				listed.name = k.scope.entries[position].name
			}
		}
		k.items = append(k.items, listed)
	}
}

func (k *block) listStar(star *syntax.Star) {
	switch {
	case len(k.scope.entries) == 0:
		k.fail(star.Start, "* needs a table to take columns from")
	case star.Table != "" && !k.scope.hasTable(star.Table):
		k.fail(star.Start, "%w", k.scope.missing(&syntax.Name{Parts: []string{star.Table, ""}}))
	}
	changed := map[string]syntax.Expr{}
	change := func(at syntax.Span, name string, to syntax.Expr) {
		for _, i := range k.scope.similar(nil, name) {
			if k.scope.entries[i].name == name {
				changed[name] = to
				return
			}
		}
		if e := k.need(k.scope, &syntax.Name{Span: at, Parts: []string{name}}); e != nil {
			changed[e.name] = to
		}
	}
	for _, name := range star.Exclude {
		change(name.Span, name.Parts[0], nil)
	}
	for _, replacement := range star.Replace {
		change(replacement.Expr.At(), replacement.Alias, replacement.Expr)
	}
	k.items = slices.Grow(k.items, len(k.scope.entries))
	for i := range k.scope.entries {
		e := &k.scope.entries[i]
		if star.Table == "" && e.qualified || star.Table != "" && !strings.EqualFold(e.table, star.Table) {
			continue
		}
		if to, ok := changed[e.name]; !ok {
			k.items = append(k.items, item{name: e.name, at: star.Start, value: e.expr()})
		} else if to != nil {
			k.items = append(k.items, item{name: e.name, at: to.At().Start, tree: to})
		}
	}
}

// itemName returns an item's alias, its column, a name such as sum_kwh for a plain aggregate, or else its text.
func itemName(text string, item syntax.Item) string {
	if item.Aliased {
		return item.Alias
	}
	switch e := item.Expr.(type) {
	case *syntax.Name:
		return e.Parts[len(e.Parts)-1]
	case *syntax.Call:
		if len(e.Args) != 1 || e.Filter != nil || e.Over != nil || !fn.IsAggregate(e.Name) {
			break
		}
		switch arg := e.Args[0].(type) {
		case *syntax.Star:
			return e.Name
		case *syntax.Name:
			if e.Distinct {
				return e.Name + "_distinct_" + arg.Parts[len(arg.Parts)-1]
			}
			return e.Name + "_" + arg.Parts[len(arg.Parts)-1]
		}
	}
	span := item.Expr.At()
	return text[span.Start:span.End]
}
