package bind

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// relation is a table in FROM, and the names that it brings into scope.
type relation struct {
	node  plan.Node
	scope *scope
	// tables are the names of the tables that were joined to make it, in lower case.
	tables []string
}

var joinKinds = map[string]plan.JoinKind{
	"inner": plan.Inner, "left": plan.Left, "right": plan.Right, "full": plan.Full, "semi": plan.Semi, "anti": plan.Anti,
}

func (b *binder) table(tree syntax.Table, at site) relation {
	if join, ok := tree.(*syntax.Join); ok {
		return b.join(join, at)
	}
	r := tree.(*syntax.Relation)
	node, name := b.rowsOf(r, at)
	return b.aliased(node, name, r.Alias)
}

func (b *binder) aliased(node plan.Node, name string, alias syntax.Alias) relation {
	if node = b.renamed(node, alias); alias.Name != "" {
		name = alias.Name
	}
	r := relation{node: node, scope: newScope(name, node.Columns())}
	if name != "" {
		r.tables = []string{strings.ToLower(name)}
	}
	return r
}

// rowsOf returns the plan of one table, and the name that it has without an alias.
func (b *binder) rowsOf(r *syntax.Relation, at site) (plan.Node, string) {
	if b.err != nil {
		return noTable, ""
	}
	switch source := r.Source.(type) {
	case *syntax.Query:
		return b.query(source, at), ""
	case *syntax.Name:
		name := source.Parts[len(source.Parts)-1]
		if named := at.commons.find(name); named != nil && len(source.Parts) == 1 {
			return renumbered(b.step("FROM", r.Span), named), name
		}
		return b.external(r, func() (plan.Node, error) { return b.tables.Named(r.Start, source.Parts) }), name
	case *syntax.Call:
		if makesRows(source) {
			return b.seriesTable(source), ""
		}
		args, options := b.plainArguments(source)
		return b.external(r, func() (plan.Node, error) { return b.tables.Open(r.Start, source.Name, args, options) }), ""
	}
	path := []any{r.Source.(*syntax.Constant).Value}
	return b.external(r, func() (plan.Node, error) { return b.tables.Open(r.Start, driver.ReadFile, path, nil) }), ""
}

// external returns a table from outside the query. Frames may share column IDs, so only the first keeps its own.
func (b *binder) external(r *syntax.Relation, open func() (plan.Node, error)) plan.Node {
	if b.tables == nil {
		b.fail(r.Start, "a verb cannot read another table; use a join, or SQL")
	}
	if b.err != nil {
		return noTable
	}
	node, err := open()
	if b.checked(r.Start, nil, err); err != nil {
		return noTable
	}
	if b.tablesRead++; b.tablesRead == 1 {
		return node
	}
	return renumbered(b.step("FROM", r.Span), node)
}

// plainArguments computes the arguments of a table function.
func (b *binder) plainArguments(call *syntax.Call) (args []any, options map[string]any) {
	plain := func(tree syntax.Expr) any {
		literal := b.constant("the arguments of "+call.Name, tree)
		value, ok := plainValue(literal.T, literal.Value)
		if !ok {
			b.fail(tree.At().Start, "%s takes strings, numbers, bools and lists of them, not %s", call.Name, literal.T)
		}
		return value
	}
	for _, tree := range call.Args {
		args = append(args, plain(tree))
	}
	options = make(map[string]any, len(call.Options))
	for _, option := range call.Options {
		if _, twice := options[option.Name]; twice {
			b.fail(option.Value.At().Start, "the option %s is given twice", option.Name)
		}
		options[option.Name] = plain(option.Value)
	}
	return args, options
}

func plainValue(t types.Type, value any) (any, bool) {
	switch t.Kind {
	case types.KindNull, types.KindBool, types.KindInt64, types.KindFloat64, types.KindString:
		return value, true
	case types.KindInt32:
		n, ok := value.(int32)
		return int64(n), ok
	case types.KindList:
		_, ok := plainValue(t.Elem(), nil)
		return value, ok
	}
	return nil, false
}

func (b *binder) join(tree *syntax.Join, at site) relation {
	left := b.table(tree.Left, at)
	if r, ok := tree.Right.(*syntax.Relation); ok && tree.Kind == "inner" && tree.On == nil && tree.Using == nil && !tree.Natural {
		if call, ok := r.Source.(*syntax.Call); ok && makesRows(call) {
			if both, lateral := b.lateralSeries(left, call, r.Alias); lateral {
				return both
			}
		}
	}
	right := b.table(tree.Right, at)
	for _, name := range right.tables {
		if slices.Contains(left.tables, name) {
			b.fail(tree.Right.At().Start, "two tables are named %q; give one an alias", name)
		}
	}
	kind, step := joinKinds[tree.Kind], b.step("JOIN", tree.Right.At())
	both := relation{node: noTable, scope: joinedScope(left.scope, right.scope), tables: append(left.tables, right.tables...)}
	var conditions []plan.Expr
	var late stage
	if tree.On != nil {
		c := &clause{block: &block{binder: b, scope: both.scope, commons: at.commons, outer: at.outer}, place: "the ON of an outer join"}
		if kind == plan.Inner {
			c.place, c.stage = "ON", &late
		}
		for _, conjunct := range conjuncts(tree.On) {
			if e := c.condition(conjunct); late == nil {
				conditions = append(conditions, e)
			} else {
				late = append(late, &test{step: step, condition: e})
			}
		}
	} else {
		conditions, both.scope = b.using(tree, kind, left.scope, right.scope)
	}
	if b.err != nil {
		return both
	}
	both.node = late.attach(joined(step, kind, left.node, right.node, plan.IDs(left.node.Columns()), conditions), nil)
	if kind == plan.Semi || kind == plan.Anti {
		both.scope, both.tables = left.scope, left.tables
	}
	return both
}

// using returns the conditions of a join on shared names, and the scope in which each pair is one column.
func (b *binder) using(tree *syntax.Join, kind plan.JoinKind, left, right *scope) ([]plan.Expr, *scope) {
	names := tree.Using
	if tree.Natural {
		for _, e := range left.entries {
			name := &syntax.Name{Span: tree.Span, Parts: []string{e.name}}
			if position, _ := b.lookup(right, name); position >= 0 && !e.qualified {
				names = append(names, name)
			}
		}
		if names == nil {
			b.fail(tree.Start, "the tables of a NATURAL JOIN share no column")
		}
	}
	var conditions []plan.Expr
	merged := map[*entry]plan.Expr{}
	for _, name := range names {
		l, r := b.need(left, name), b.need(right, name)
		if b.err != nil {
			break
		}
		conditions = append(conditions, b.apply(name.Start, "=", l.expr(), r.expr()))
		merged[l], merged[r] = b.mergedKey(name.Start, kind, l.expr(), r.expr()), nil
	}
	both := &scope{entries: make([]entry, 0, len(left.entries)+len(right.entries)+len(names))}
	for _, side := range []*scope{left, right} {
		for i, e := range side.entries {
			value, isKey := merged[&side.entries[i]]
			if value != nil {
				both.entries = append(both.entries, entry{name: e.name, value: value})
			}
			e.qualified = e.qualified || isKey
			both.entries = append(both.entries, e)
		}
	}
	return conditions, both
}
