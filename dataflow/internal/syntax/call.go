package syntax

import "strings"

// call reads a word and the bracket that follows it.
func (p *parser) call() Expr {
	t := p.take()
	switch t.key {
	case "exists":
		query := p.subquery()
		return &Subquery{Span: p.since(t.Start), Query: query, Exists: true}
	case "cast", "try_cast":
		p.expect("(")
		x := p.expr()
		p.expect("as")
		to := p.typeName()
		p.expect(")")
		return &Cast{Span: p.since(t.Start), X: x, Type: to, Try: t.key == "try_cast"}
	case "rollup", "cube", "grouping", "columns":
		p.failAt(t.Start, "%s is not supported", strings.ToUpper(t.key))
	}
	call := &Call{Name: t.key}
	p.expect("(")
	if !p.keywordArguments(call) {
		p.arguments(call)
	}
	p.expect(")")
	if p.accept("filter", "(") {
		p.accept("where")
		call.Filter = p.expr()
		p.expect(")")
	}
	if p.sees("ignore", "nulls") || p.sees("respect", "nulls") {
		p.unexpected("")
	}
	if p.accept("over") {
		call.Over = p.over()
	}
	call.Span = p.since(t.Start)
	return call
}

func (p *parser) arguments(call *Call) {
	switch {
	case p.sees(")"):
		return
	case p.sees("*", ")"):
		call.Args = []Expr{&Star{Span: p.take().Span}}
		return
	}
	call.Distinct = !p.sees("distinct", ")") && p.accept("distinct")
	for more := true; more; more = p.accept(",") {
		if key := p.ahead(1).key; isName(p.peek()) && (key == ":=" || key == "=>") {
			name := p.name()
			p.take()
			call.Options = append(call.Options, Option{Name: name, Value: p.expr()})
			continue
		}
		if call.Options != nil {
			p.fail("an argument without a name cannot follow one with a name")
		}
		call.Args = append(call.Args, p.expr())
	}
	if p.accept("order", "by") {
		call.OrderBy = p.orders()
	}
}

// keywordArguments reads the arguments of the functions that standard SQL writes with words between them.
func (p *parser) keywordArguments(call *Call) bool {
	switch call.Name {
	case "extract":
		part := p.peek()
		if part.kind != word && part.kind != stringLiteral {
			p.unexpected("a part such as YEAR")
		}
		name := &Constant{Span: part.Span, Value: strings.ToLower(p.value(p.take()))}
		p.expect("from")
		call.Name, call.Args = "date_part", []Expr{name, p.expr()}
	case "position":
		sought := p.exprAbove(levelMatch)
		p.expect("in")
		call.Name, call.Args = "strpos", []Expr{p.expr(), sought}
	case "substring":
		call.Args = p.exprs()
		if len(call.Args) == 1 && p.accept("from") {
			if call.Args = append(call.Args, p.expr()); p.accept("for") {
				call.Args = append(call.Args, p.expr())
			}
		}
	case "trim":
		p.trimArguments(call)
	default:
		return false
	}
	return true
}

var trimSides = map[string]string{"both": "trim", "leading": "ltrim", "trailing": "rtrim"}

func (p *parser) trimArguments(call *Call) {
	if name, ok := trimSides[p.peek().key]; ok && (p.ahead(1).key == "from" || !followers[p.ahead(1).key]) {
		call.Name = name
		p.take()
	}
	if !p.sees("from") {
		call.Args = p.exprs()
	}
	if len(call.Args) < 2 && p.accept("from") {
		call.Args = append([]Expr{p.expr()}, call.Args...)
	}
}

// over reads a window's name or its definition.
func (p *parser) over() *Window {
	w, start := &Window{}, p.peek().Start
	if !p.accept("(") {
		w.Base = p.name()
		w.Span = p.since(start)
		return w
	}
	if key := p.peek().key; p.seesAlias() && key != "partition" && key != "rows" && key != "range" && key != "groups" {
		w.Base = p.name()
	}
	if p.accept("partition", "by") {
		w.PartitionBy = p.exprs()
	}
	if p.accept("order", "by") {
		w.OrderBy = p.orders()
	}
	if p.sees("rows") || p.sees("range") {
		w.Frame = p.frame()
	}
	p.expect(")")
	w.Span = p.since(start)
	return w
}

func (p *parser) frame() *Frame {
	frame := &Frame{Range: p.take().key == "range"}
	start := p.peek().Start
	between := p.accept("between")
	if frame.Start = p.bound(); between {
		p.expect("and")
		frame.End = p.bound()
	}
	first, last := frame.Start, frame.End
	if first.Side > last.Side || first.Side > 0 && first.Offset == nil || last.Side < 0 && last.Offset == nil {
		p.failAt(start, "the frame ends before it starts")
	}
	return frame
}

func (p *parser) bound() Bound {
	var bound Bound
	if p.accept("current", "row") {
		return bound
	}
	if !p.accept("unbounded") {
		bound.Offset = p.exprAbove(levelMatch)
	}
	switch {
	case p.accept("preceding"):
		bound.Side = -1
	case p.accept("following"):
		bound.Side = 1
	default:
		p.unexpected("PRECEDING or FOLLOWING")
	}
	return bound
}
