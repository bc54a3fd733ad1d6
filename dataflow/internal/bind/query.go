package bind

import (
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Tables is what a query reads. Each method is told the place in the text that asks, so that it can give the
// same answer without I/O when the query is bound again.
type Tables interface {
	// Named returns a table by its name, which may start with a connection.
	Named(at int, name []string) (plan.Node, error)
	// Open returns the rows of a driver.TableFunction.
	Open(at int, function string, args []any, options map[string]any) (plan.Node, error)
	// Collect runs a plan, to learn the columns of a pivot.
	Collect(at int, root plan.Node) (*vec.Table, error)
}

// Query binds a statement's query. Args are as for the verbs.
func Query(query *syntax.Query, parsed syntax.Parsed, tables Tables, args []any) (plan.Node, error) {
	b := newBinder(nil, args)
	b.text, b.tables = parsed.Text, tables
	b.parameters.startText(parsed.Parameters)
	node := b.query(query, site{})
	return b.finish(func() plan.Node { return node })
}

// site is where a query stands within others.
type site struct {
	commons *common
	outer   enclosing
}

// inner returns the site of a query that cannot be correlated.
func (s site) inner() site {
	s.outer.sealed = true
	return s
}

// common is the queries that one WITH clause has named so far.
type common struct {
	byName map[string]plan.Node
	outer  *common
}

func (c *common) find(name string) plan.Node {
	for key := strings.ToLower(name); c != nil; c = c.outer {
		if node := c.byName[key]; node != nil {
			return node
		}
	}
	return nil
}

func (b *binder) with(list []*syntax.Common, at site) site {
	if len(list) == 0 {
		return at
	}
	at.commons = &common{byName: make(map[string]plan.Node, len(list)), outer: at.commons}
	for _, named := range list {
		key := strings.ToLower(named.Name)
		if at.commons.byName[key] != nil {
			b.fail(named.Start, "WITH names %q twice", named.Name)
		}
		at.commons.byName[key] = b.renamed(b.query(named.Query, at.inner()), named.Alias)
	}
	return at
}

// renamed gives the first columns of a table the names that an alias lists.
func (b *binder) renamed(n plan.Node, alias syntax.Alias) plan.Node {
	if alias.Columns == nil || b.err != nil {
		return n
	}
	items := plan.Passed(n.Columns())
	if len(alias.Columns) > len(items) {
		b.fail(alias.Start, "%d names are given, but %s has %d columns", len(alias.Columns), alias.Name, len(items))
		return n
	}
	for i, name := range alias.Columns {
		items[i].Column.Name = name
	}
	suffixRepeats(items)
	return &plan.Project{Step: b.step("AS", alias.Span), Input: n, Items: items}
}

// query returns the plan of a query that is not correlated.
func (b *binder) query(tree *syntax.Query, at site) plan.Node {
	if _, plain := tree.Body.(*syntax.Select); !plain && isBare(tree) {
		return b.body(tree, at.inner())
	}
	s := b.selection(tree, at.inner())
	if b.err != nil {
		return noTable
	}
	return s.build(correlation{})
}

func isBare(q *syntax.Query) bool {
	return q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil
}

// body returns the plan of what a query sorts and limits, if that is not a SELECT.
func (b *binder) body(tree *syntax.Query, at site) plan.Node {
	if b.err != nil {
		return noTable
	}
	switch body := tree.Body.(type) {
	case *syntax.SetOperation:
		return b.setOperation(body, at)
	case *syntax.Values:
		return b.values(body)
	case *syntax.Pivot:
		return b.pivot(body, at)
	}
	return b.query(tree.Body.(*syntax.Query), at)
}
