package bind

import (
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// block is what the clauses of one SELECT, or the expressions of one verb, have in common.
type block struct {
	*binder
	scope   *scope
	commons *common
	outer   enclosing
	items   []item
	// names indexes items, once an alias is looked for.
	names   *scope
	windows map[string]*syntax.Window
	grouping
	// output is what the select list needs computed, and unnests what it turns into rows.
	output  stage
	unnests []*series
	// imports are the columns of the enclosing query that the block reads, each under an ID of the block's own.
	imports []plan.Named
	// needsDomain says that an import is used where it cannot become the condition of a join.
	needsDomain bool
}

// enclosing is the place in another query at which a subquery stands.
type enclosing struct {
	*clause
	// sealed says that the columns there are in sight, but cannot be used.
	sealed bool
}

// clause binds expressions under the rules of one part of a block.
type clause struct {
	*block
	// place names the clause in errors.
	place string
	// stage takes what must be computed before the clause's expressions. Without one, nothing may be.
	stage                                      *stage
	takesAggregates, takesWindows, takesUnnest bool
	// aliases is how many items of the select list can be named. With prefersAliases, one hides an ungrouped column.
	aliases        int
	prefersAliases bool
	// joinable says that a condition here on the enclosing query can become that of a join.
	joinable bool
}

// attachment adds nodes that compute columns for an expression, or that drop rows.
type attachment interface {
	// rewrite replaces the expressions that the attachment evaluates on its input.
	rewrite(change func(plan.Expr) plan.Expr)
	// attach adds the nodes. In a correlated subquery, rows that differ in the groups belong to different runs of it.
	attach(input plan.Node, groups []plan.Column) plan.Node
}

// stage is attachments, each of which may read those before it.
type stage []attachment

func (s stage) rewrite(change func(plan.Expr) plan.Expr) {
	for _, a := range s {
		a.rewrite(change)
	}
}

func (s stage) attach(input plan.Node, groups []plan.Column) plan.Node {
	for _, a := range s {
		input = a.attach(input, groups)
	}
	return input
}

// computed appends columns.
type computed struct {
	step  plan.Step
	items []plan.Named
}

func (c *computed) rewrite(change func(plan.Expr) plan.Expr) {
	for i := range c.items {
		c.items[i].Expr = change(c.items[i].Expr)
	}
}

func (c *computed) attach(input plan.Node, _ []plan.Column) plan.Node {
	return extended(c.step, input, c.items...)
}

// compute returns a new column that holds e.
func (s *stage) compute(step plan.Step, name string, e plan.Expr) plan.Column {
	item := plan.Named{Column: plan.NewColumn(name, e.Type()), Expr: e}
	for i := len(*s) - 1; i >= 0; i-- {
		if last, ok := (*s)[i].(*computed); ok {
			if newestColumn(e) > last.items[0].Column.ID-1 {
				break
			}
			last.items = append(last.items, item)
			return item.Column
		}
	}
	*s = append(*s, &computed{step: step, items: []plan.Named{item}})
	return item.Column
}

// test drops the rows that fail a condition.
type test struct {
	step      plan.Step
	condition plan.Expr
}

func (t *test) rewrite(change func(plan.Expr) plan.Expr) { t.condition = change(t.condition) }

func (t *test) attach(input plan.Node, _ []plan.Column) plan.Node {
	return filtered(t.step, input, t.condition)
}
