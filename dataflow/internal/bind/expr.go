package bind

import (
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

func (c *clause) expr(tree syntax.Expr) plan.Expr {
	if c.err != nil {
		return null
	}
	if c.parts++; c.parts > maxParts {
		return c.fail(tree.At().Start, "the expressions have more than %d parts once they are written out", maxParts)
	}
	switch e := tree.(type) {
	case *syntax.Name:
		return c.name(e)
	case *syntax.Number:
		return c.number(e)
	case *syntax.Constant:
		return c.literal(e.Start, e.Value)
	case *syntax.Parameter:
		return c.literal(e.Start, c.argument(e))
	case *syntax.Operator:
		return c.apply(e.Mark, e.Name, c.exprs(e.Args)...)
	case *syntax.Call:
		return c.call(e)
	case *syntax.Cast:
		cast, err := fn.Cast(c.expr(e.X), e.Type, e.Try)
		if cast = c.checked(e.Start, cast, err); e.Literal {
			return c.fold(e.Start, cast)
		}
		return cast
	case *syntax.Case:
		return c.caseOf(e)
	case *syntax.Between:
		x := c.repeated(e.X, 2)
		low := c.apply(e.Low.At().Start, ">=", x, c.expr(e.Low))
		return c.apply(e.Start, "and", low, c.apply(e.High.At().Start, "<=", x, c.expr(e.High)))
	case *syntax.In:
		return c.in(e)
	case *syntax.Subquery:
		return c.subqueryValue(c.subquery(e))
	}
	return c.fail(tree.At().Start, "* is not allowed here")
}

func (c *clause) exprs(trees []syntax.Expr) []plan.Expr {
	exprs := make([]plan.Expr, len(trees))
	for i, tree := range trees {
		exprs[i] = c.expr(tree)
	}
	return exprs
}

// condition binds an expression that must be a bool.
func (c *clause) condition(tree syntax.Expr) plan.Expr {
	e := c.expr(tree)
	if kind := e.Type().Kind; kind != types.KindBool && kind != types.KindNull {
		return c.fail(tree.At().Start, "a condition must be a bool, and this is %s", e.Type())
	}
	return c.cast(tree.At().Start, e, types.Bool)
}

// repeated binds an operand that is written once and used several times.
func (c *clause) repeated(tree syntax.Expr, times int) plan.Expr {
	before := c.parts
	e := c.expr(tree)
	c.parts = min(c.parts+(c.parts-before)*(times-1), maxParts)
	switch {
	case c.parts == maxParts || !plan.VariesByRow(e):
		return e
	case c.stage == nil:
		return c.fail(tree.At().Start, "a random value cannot be compared twice in %s; compute it first", c.place)
	}
	return c.stage.compute(c.step("SELECT", tree.At()), c.source(tree.At()), e)
}

func (b *binder) number(n *syntax.Number) plan.Expr {
	if !strings.ContainsAny(n.Text, ".eE") {
		if whole, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
			return integer(whole)
		}
		if digits := len(strings.TrimLeft(n.Text, "-0")); digits <= types.MaxPrecision {
			return b.cast(n.Start, text(n.Text), types.Decimal(digits, 0))
		}
	}
	value, err := strconv.ParseFloat(n.Text, 64)
	if err != nil {
		return b.fail(n.Start, "the number is too large for a float64")
	}
	literal := &plan.Literal{Value: value, T: types.Float64}
	if strings.Contains(n.Text, ".") && !strings.ContainsAny(n.Text, "eE") {
		literal.Digits = n.Text
	}
	return literal
}

func (c *clause) caseOf(tree *syntax.Case) plan.Expr {
	var operand plan.Expr
	if tree.Operand != nil {
		operand = c.repeated(tree.Operand, len(tree.When))
	}
	parts := make([]plan.Expr, 0, 2*len(tree.When)+1)
	for i, when := range tree.When {
		if operand == nil {
			parts = append(parts, c.condition(when))
		} else {
			parts = append(parts, c.apply(when.At().Start, "=", operand, c.expr(when)))
		}
		parts = append(parts, c.expr(tree.Then[i]))
	}
	if tree.Else == nil {
		return c.cases(tree.Start, append(parts, null)...)
	}
	return c.cases(tree.Start, append(parts, c.expr(tree.Else))...)
}

func (c *clause) in(tree *syntax.In) plan.Expr {
	if tree.Query != nil {
		return c.subqueryValue(c.membership(tree))
	}
	args := append(make([]plan.Expr, 0, 1+len(tree.List)), c.expr(tree.X))
	for _, member := range tree.List {
		if mark, ok := member.(*syntax.Parameter); ok {
			args = append(args, c.members(mark)...)
		} else {
			args = append(args, c.expr(member))
		}
	}
	if len(args) == 1 {
		return boolean(false)
	}
	return c.apply(tree.Start, "in", args...)
}

func (c *clause) call(call *syntax.Call) plan.Expr {
	switch {
	case call.Options != nil && call.Name != "struct_pack":
		return c.fail(call.Start, "%s takes no arguments by name", call.Name)
	case call.Over != nil:
		return c.window(call)
	case fn.IsAggregate(call.Name):
		return c.aggregateCall(call)
	case fn.IsWindow(call.Name) || composedWindows[call.Name].build != nil:
		return c.fail(call.Start, "%s needs OVER (…)", call.Name)
	case call.Distinct || call.Filter != nil || call.OrderBy != nil:
		c.apply(call.Start, call.Name, c.exprs(call.Args)...) // an unknown name is the likelier fault
		return c.fail(call.Start, "%s is not an aggregate, so it takes no DISTINCT, ORDER BY or FILTER", call.Name)
	case makesRows(call):
		return c.unnest(call)
	}
	args := c.exprs(call.Args)
	for _, option := range call.Options {
		args = append(args, text(option.Name), c.expr(option.Value))
	}
	return c.apply(call.Start, call.Name, args...)
}

// constant binds and computes an expression that may read no column.
func (b *binder) constant(place string, tree syntax.Expr) *plan.Literal {
	return b.fold(tree.At().Start, b.withoutColumns(place).expr(tree))
}

func (b *binder) withoutColumns(place string) *clause {
	return &clause{block: &block{binder: b, scope: &scope{}}, place: place}
}

// count binds a constant number of rows. Null gives -1.
func (b *binder) count(place string, tree syntax.Expr) int64 {
	at := tree.At().Start
	value := b.constant(place, tree)
	if value.Value == nil {
		return -1
	}
	if value.T.IsInteger() {
		if n, ok := b.fold(at, b.cast(at, value, types.Int64)).Value.(int64); ok && n >= 0 {
			return n
		}
	}
	b.fail(at, "%s must be a whole number that is not negative", place)
	return 0
}

// sortKeys binds keys that are plain expressions.
func (c *clause) sortKeys(orders []syntax.Order) []plan.SortKey {
	var keys []plan.SortKey
	for _, order := range orders {
		keys = append(keys, sortKey(order, c.expr(order.Expr)))
	}
	return keys
}

func sortKey(order syntax.Order, e plan.Expr) plan.SortKey {
	return plan.SortKey{Expr: e, Descending: order.Descending, NullsFirst: order.NullsFirst}
}

func sameKey(a, b plan.SortKey) bool {
	return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && same(a.Expr, b.Expr)
}

// same reports whether one expression can stand for the other.
func same(a, b plan.Expr) bool { return plan.Equal(a, b) && !plan.VariesByRow(a) }

// ordinal returns the position, from 0, that a key such as the 2 of ORDER BY 2 names among count columns, or -1.
func (b *binder) ordinal(tree syntax.Expr, count int) int {
	if constant, ok := tree.(*syntax.Constant); ok {
		if _, isString := constant.Value.(string); isString {
			b.fail(constant.Start, "a string is the same for every row, so it is no key; a column's name takes double quotes")
		}
	}
	number, ok := tree.(*syntax.Number)
	if !ok {
		return -1
	}
	position, err := strconv.Atoi(number.Text)
	if err != nil || position < 1 || position > count {
		b.fail(number.Start, "a position must be from 1 to %d", count)
		return -1
	}
	return position - 1
}
