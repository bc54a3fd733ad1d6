package syntax

import (
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/dataflow/types"
)

// primary reads an expression that has no operator outside brackets.
func (p *parser) primary() Expr {
	t := p.peek()
	switch t.kind {
	case number:
		return &Number{Span: t.Span, Text: p.value(p.take())}
	case stringLiteral:
		return &Constant{Span: t.Span, Value: p.value(p.take())}
	case quotedName:
		return p.qualifiedName()
	case word:
		return p.worded()
	}
	switch {
	case p.seesSubquery():
		query := p.subquery()
		return &Subquery{Span: p.since(t.Start), Query: query}
	case p.accept("("):
		inner := p.expr()
		if p.sees(",") {
			p.fail("a row of several values is not supported")
		}
		p.expect(")")
		return inner
	case p.accept("?"):
		p.parameters++
		return &Parameter{Span: t.Span, Index: p.parameters - 1}
	case t.key == ":" && p.ahead(1).kind == word && p.ahead(1).Start == t.End:
		p.take()
		name := p.name()
		return &Parameter{Span: p.since(t.Start), Name: name}
	case p.accept("["):
		var elements []Expr
		if !p.sees("]") {
			elements = p.exprs()
		}
		p.expect("]")
		return p.operator(t.Start, t.Start, "list_value", elements...)
	case p.accept("{"):
		fields := list(p, p.structField)
		p.expect("}")
		return &Call{Span: p.since(t.Start), Name: "struct_pack", Options: fields}
	}
	p.unexpected("an expression")
	return &Constant{Span: t.Span}
}

func (p *parser) structField() Option {
	var name string
	if p.peek().kind == stringLiteral {
		name = p.value(p.take())
	} else {
		name = p.name()
	}
	p.expect(":")
	return Option{Name: name, Value: p.expr()}
}

// seesColumn reports whether the next word stands for a column. A keyword does if what follows could follow one.
func (p *parser) seesColumn() bool {
	after := p.ahead(1)
	return !reserved[p.peek().key] || after.kind == endOfText || followers[after.key]
}

// worded reads a primary expression that starts with a bare word.
func (p *parser) worded() Expr {
	t, after := p.peek(), p.ahead(1)
	switch t.key {
	case "null":
		return &Constant{Span: p.take().Span}
	case "true", "false":
		return &Constant{Span: p.take().Span, Value: t.key == "true"}
	case "case":
		if after.key == "when" || after.key == "-" || after.key == "not" || !p.seesColumn() {
			return p.caseExpr()
		}
	case "interval":
		if after.kind == stringLiteral || after.kind == number || after.key == "(" || after.key == "?" {
			return p.interval()
		}
	case "timestamp":
		if (after.key == "with" || after.key == "without") && p.ahead(2).key == "time" {
			return p.typedLiteral()
		}
	case "array":
		if after.key == "[" {
			p.take()
			return p.primary()
		}
	}
	switch {
	case after.key == "(" && (!reserved[t.key] || t.key == "left" || t.key == "right" || t.key == "all"):
		return p.call()
	case !p.seesColumn():
		p.unexpected("an expression")
	case after.kind == stringLiteral:
		return p.typedLiteral()
	}
	return p.qualifiedName()
}

func (p *parser) qualifiedName() *Name {
	name := p.columnName()
	for p.sees(".") && isName(p.ahead(1)) {
		p.take()
		name.Parts = append(name.Parts, p.name())
	}
	name.Span = p.since(name.Start)
	return name
}

func (p *parser) typeName() types.Type {
	start := p.peek().Start
	if p.peek().kind != word {
		p.unexpected("a type")
		return types.Null
	}
	text := strings.TrimRightFunc(p.text[start:], unicode.IsSpace)
	t, rest, err := types.ParsePrefix(text)
	if err != nil {
		p.fail("%.200s", err)
	}
	for end := start + len(text) - len(rest); p.peek().kind != endOfText && p.peek().Start < end; {
		p.take()
	}
	return t
}

func (p *parser) typedLiteral() Expr {
	start := p.peek().Start
	to := p.typeName()
	if p.peek().kind != stringLiteral {
		p.unexpected("a string")
	}
	text := p.primary()
	return &Cast{Span: p.since(start), X: text, Type: to, Literal: true}
}

// interval reads INTERVAL '2 days', and INTERVAL 2 DAY with a string, a number or a bracket as the amount.
func (p *parser) interval() Expr {
	start := p.take().Start
	amount := p.primary()
	constant, _ := amount.(*Constant)
	unit := p.peek()
	if !intervalUnits[unit.key] {
		if _, isParameter := amount.(*Parameter); constant == nil && !isParameter {
			p.unexpected("a unit such as DAY or HOUR")
		}
		return &Cast{Span: p.since(start), X: amount, Type: types.Interval, Literal: true}
	}
	p.take()
	if p.sees("to") {
		p.fail("an interval from one unit TO another is not supported; write INTERVAL '1 day 2 hours'")
	}
	span := p.since(start)
	of := func(count string) Expr {
		return &Cast{Span: span, X: &Constant{Span: span, Value: count + " " + unit.key}, Type: types.Interval, Literal: true}
	}
	if n, ok := amount.(*Number); ok {
		return of(n.Text)
	}
	if constant != nil {
		if text, ok := constant.Value.(string); ok {
			return of(text)
		}
	}
	return p.operator(start, start, "*", of("1"), amount)
}

func (p *parser) caseExpr() Expr {
	c, start := &Case{}, p.take().Start
	if !p.sees("when") {
		c.Operand = p.expr()
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		c.When = append(c.When, p.expr())
		p.expect("then")
		c.Then = append(c.Then, p.expr())
	}
	if p.accept("else") {
		c.Else = p.expr()
	}
	p.expect("end")
	c.Span = p.since(start)
	return c
}
