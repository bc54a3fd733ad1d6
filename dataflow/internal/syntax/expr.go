package syntax

import "strings"

// How tightly the operators bind, as in PostgreSQL.
const (
	levelOr = iota + 1
	levelAnd
	levelNot
	levelIs
	levelCompare
	levelMatch
	levelConcat
	levelAdd
	levelMultiply
	levelZone
	levelSign
	levelPostfix
)

func (p *parser) expr() Expr { return p.exprAbove(0) }

func (p *parser) exprs() []Expr { return list(p, p.expr) }

// exprAbove reads an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor int) Expr {
	defer p.restoreDepth(p.depth)
	p.descend()
	start := p.peek().Start
	left := p.prefixed()
	for level := p.infixLevel(); level > floor; level = p.infixLevel() {
		p.descend()
		left = p.infix(start, left, level)
	}
	return left
}

// infixLevel returns the level of the operator that comes next, or 0.
func (p *parser) infixLevel() int {
	switch p.peek().key {
	case "or":
		return levelOr
	case "and":
		return levelAnd
	case "is":
		return levelIs
	case "=", "==", "<>", "!=", "<", "<=", ">", ">=":
		return levelCompare
	case "between", "in", "like", "ilike", "not":
		return levelMatch
	case "||":
		return levelConcat
	case "+", "-":
		return levelAdd
	case "*", "/", "//", "%":
		return levelMultiply
	case "at":
		if p.sees("at", "time", "zone") {
			return levelZone
		}
	case "::", "[", ".":
		return levelPostfix
	}
	return 0
}

func (p *parser) operator(start, mark int, name string, args ...Expr) Expr {
	return &Operator{Span: p.since(start), Mark: mark, Name: name, Args: args}
}

func (p *parser) negatedIf(negated bool, e Expr) Expr {
	if !negated {
		return e
	}
	return &Operator{Span: e.At(), Mark: e.At().Start, Name: "not", Args: []Expr{e}}
}

func (p *parser) infix(start int, left Expr, level int) Expr {
	t := p.peek()
	switch level {
	case levelOr, levelAnd:
		args := []Expr{left}
		for p.accept(t.key) {
			args = append(args, p.exprAbove(level))
		}
		return p.operator(start, t.Start, t.key, args...)
	case levelIs:
		return p.isTest(start, left)
	case levelCompare:
		return p.comparison(start, left)
	case levelMatch:
		negated := p.accept("not")
		return p.negatedIf(negated, p.match(start, left))
	case levelZone:
		p.accept("at", "time", "zone")
		return p.operator(start, t.Start, "timezone", p.exprAbove(level), left)
	case levelPostfix:
		return p.postfix(start, left)
	}
	p.take()
	return p.operator(start, t.Start, t.key, left, p.exprAbove(level))
}

func (p *parser) isTest(start int, left Expr) Expr {
	at := p.take().Start
	negated := p.accept("not")
	switch {
	case p.accept("null"):
		return p.negatedIf(negated, p.operator(start, at, "is_null", left))
	case p.sees("true") || p.sees("false"):
		return p.negatedIf(negated, p.operator(start, at, "is_not_distinct", left, p.primary()))
	case p.accept("distinct", "from"):
		return p.negatedIf(!negated, p.operator(start, at, "is_not_distinct", left, p.exprAbove(levelIs)))
	}
	p.unexpected("NULL, TRUE, FALSE or DISTINCT FROM")
	return left
}

func (p *parser) comparison(start int, left Expr) Expr {
	t := p.take()
	name := t.key
	switch name {
	case "==":
		name = "="
	case "!=":
		name = "<>"
	}
	if key := p.peek().key; (key == "any" || key == "some" || key == "all") && p.ahead(1).key == "(" {
		p.fail("%s %s (…) is not supported; use IN, EXISTS, or a subquery with min or max", name, strings.ToUpper(key))
	}
	compared := p.operator(start, t.Start, name, left, p.exprAbove(levelCompare))
	if p.infixLevel() == levelCompare {
		p.fail("comparisons cannot be chained; use AND or BETWEEN")
	}
	return compared
}

func (p *parser) match(start int, left Expr) Expr {
	t := p.peek()
	switch {
	case p.accept("between"):
		low := p.exprAbove(levelMatch)
		p.expect("and")
		high := p.exprAbove(levelMatch)
		return &Between{Span: p.since(start), X: left, Low: low, High: high}
	case p.accept("like"), p.accept("ilike"):
		args := []Expr{left, p.exprAbove(levelMatch)}
		if p.accept("escape") {
			args = append(args, p.exprAbove(levelMatch))
		}
		return p.operator(start, t.Start, t.key, args...)
	case !p.accept("in"):
		p.unexpected("BETWEEN, IN, LIKE or ILIKE")
		return left
	}
	in := &In{X: left}
	switch {
	case p.sees("?") || p.sees(":"):
		in.List = []Expr{p.primary()}
	case p.seesSubquery():
		in.Query = p.subquery()
	default:
		in.List = parenthesised(p, p.expr)
	}
	in.Span = p.since(start)
	return in
}

func (p *parser) postfix(start int, left Expr) Expr {
	t := p.take()
	switch t.key {
	case "::":
		to := p.typeName()
		return &Cast{Span: p.since(start), X: left, Type: to}
	case "[":
		index := p.expr()
		if p.sees(":") {
			p.fail("slices are not supported")
		}
		p.expect("]")
		return p.operator(start, t.Start, "list_element", left, index)
	}
	field := &Constant{Span: p.peek().Span}
	field.Value = p.name()
	return p.operator(start, t.Start, "struct_field", left, field)
}

func (p *parser) prefixed() Expr {
	t := p.peek()
	switch {
	case p.accept("not"):
		return p.operator(t.Start, t.Start, "not", p.exprAbove(levelAnd))
	case t.key == "-" && p.ahead(1).kind == number && p.ahead(2).key != "::":
		p.take()
		digits := p.value(p.take())
		return &Number{Span: p.since(t.Start), Text: "-" + digits}
	case p.accept("-"):
		return p.operator(t.Start, t.Start, "neg", p.exprAbove(levelSign))
	case p.accept("+"):
		return p.exprAbove(levelSign)
	}
	return p.primary()
}

// items reads a select list. Only a query may leave out AS: among a verb's columns that is a forgotten comma.
func (p *parser) items(bareAliases bool) []Item {
	var items []Item
	for {
		items = append(items, p.item(bareAliases))
		if !p.accept(",") || p.peek().kind == endOfText || p.sees("from") && !p.seesColumn() {
			return items
		}
	}
}

func (p *parser) item(bareAlias bool) Item {
	if p.sees("*") || isName(p.peek()) && p.ahead(1).key == "." && p.ahead(2).key == "*" {
		return Item{Expr: p.star()}
	}
	item := Item{Expr: p.expr()}
	if p.accept("as") || bareAlias && p.seesAlias() {
		item.Alias, item.Aliased = p.name(), true
	}
	return item
}

func (p *parser) seesAlias() bool { return isName(p.peek()) && !reserved[p.peek().key] }

func (p *parser) star() Expr {
	star, start := &Star{}, p.peek().Start
	if !p.accept("*") {
		star.Table = p.name()
		p.accept(".", "*")
	}
	if p.accept("exclude") {
		if p.sees("(") {
			star.Exclude = parenthesised(p, p.columnName)
		} else {
			star.Exclude = []*Name{p.columnName()}
		}
	}
	if p.accept("replace") {
		star.Replace = parenthesised(p, func() Item {
			e := p.expr()
			p.expect("as")
			return Item{Expr: e, Alias: p.name(), Aliased: true}
		})
	}
	star.Span = p.since(start)
	return star
}

func (p *parser) orders() []Order { return list(p, p.order) }

func (p *parser) order() Order {
	var order Order
	if t := p.peek(); t.key == "all" && p.ahead(1).key != "(" {
		order.Expr = &Star{Span: p.take().Span}
	} else {
		order.Expr = p.expr()
	}
	order.Descending = !p.accept("asc") && p.accept("desc")
	order.NullsFirst = p.accept("nulls", "first") || !p.accept("nulls", "last") && order.Descending
	return order
}
