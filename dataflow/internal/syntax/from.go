package syntax

import "strings"

func (p *parser) from() Table {
	defer p.restoreDepth(p.depth)
	table := p.joins()
	for p.sees(",") {
		p.descend()
		table = &Join{Span: p.take().Span, Kind: "inner", Left: table, Right: p.joins()}
	}
	return table
}

func (p *parser) joins() Table {
	defer p.restoreDepth(p.depth)
	table := p.relation()
	for {
		join, cross := p.joinWords()
		if join == nil {
			return table
		}
		p.descend()
		join.Left, join.Right = table, p.relation()
		switch {
		case cross || join.Natural:
		case p.accept("on"):
			join.On = p.expr()
		case p.accept("using"):
			join.Using = parenthesised(p, p.columnName)
		default:
			p.unexpected("ON or USING")
		}
		table = join
	}
}

// joinWords reads up to and including JOIN. It returns nil if no join comes next.
func (p *parser) joinWords() (join *Join, cross bool) {
	start := p.peek().Start
	natural, kind := p.accept("natural"), "inner"
	switch key := p.peek().key; key {
	case "left", "right", "full":
		p.take()
		if kind = key; key == "left" && (p.sees("semi") || p.sees("anti")) {
			kind = p.take().key
		} else {
			p.accept("outer")
		}
	case "inner", "semi", "anti":
		kind = p.take().key
	case "cross":
		cross = !natural && p.accept("cross")
	case "join":
	default:
		if !natural {
			return nil, false
		}
	}
	p.expect("join")
	return &Join{Span: p.since(start), Kind: kind, Natural: natural}, cross
}

func (p *parser) relation() Table {
	defer p.restoreDepth(p.depth)
	p.descend()
	r, t := &Relation{}, p.peek()
	switch {
	case t.kind == stringLiteral:
		r.Source = p.primary()
	case p.seesSubquery():
		r.Source = p.subquery()
	case p.accept("("):
		inner := p.from()
		p.expect(")")
		if !p.sees("as") && !p.seesAlias() {
			return inner
		}
		r.Source = everythingFrom(inner)
	case t.key == "values" && p.ahead(1).key == "(":
		r.Source = p.term()
	case t.kind == word && p.ahead(1).key == "(" && !reserved[t.key]:
		r.Source = p.tableCall()
	case isName(t) && t.key != "lateral" && p.seesColumn():
		r.Source = p.qualifiedName()
	default:
		p.unexpected("a table")
	}
	r.Span = p.since(t.Start)
	p.tableAlias(r)
	if p.accept("pivot", "(") {
		return p.standardPivot(r)
	}
	return r
}

func (p *parser) tableAlias(r *Relation) {
	if p.sees("with", "ordinality") {
		p.fail("WITH ORDINALITY is not supported; use row_number() OVER ()")
	}
	if p.accept("as") || p.seesAlias() {
		r.Alias = p.alias()
	}
}

func (p *parser) alias() Alias {
	alias := Alias{Span: p.peek().Span}
	if alias.Name = p.name(); p.sees("(") {
		alias.Columns = parenthesised(p, p.name)
	}
	return alias
}

// tableCall reads a table function, in which name = value is an option and not a comparison.
func (p *parser) tableCall() *Call {
	t := p.take()
	call := &Call{Name: t.key}
	p.expect("(")
	for more := !p.sees(")"); more; more = p.accept(",") {
		if key := p.ahead(1).key; isName(p.peek()) && (key == "=" || key == ":=" || key == "=>") {
			name := strings.ToLower(p.name())
			p.take()
			call.Options = append(call.Options, Option{Name: name, Value: p.expr()})
		} else {
			call.Args = append(call.Args, p.expr())
		}
	}
	p.expect(")")
	call.Span = p.since(t.Start)
	return call
}

// standardPivot reads what follows `table PIVOT (`.
func (p *parser) standardPivot(from *Relation) Table {
	pivot := &Pivot{From: from, Using: p.items(true)}
	p.expect("for")
	p.pivotColumn(pivot)
	if p.accept("group", "by") {
		pivot.GroupBy = p.items(false)
	}
	p.expect(")")
	pivot.Span = p.since(from.Start)
	r := &Relation{Span: pivot.Span, Source: &Query{Span: pivot.Span, Body: pivot}}
	p.tableAlias(r)
	return r
}
