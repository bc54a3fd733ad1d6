package syntax

import "strings"

func (p *parser) statement() Statement {
	var s Statement
	switch {
	case p.accept("explain", "analyze"):
		s.Mode = Analyze
	case p.accept("explain"):
		s.Mode = Explain
	case p.accept("describe"):
		s.Mode = Describe
	}
	switch key := p.peek().key; {
	case s.Mode == Describe && !startsQuery(key) && key != "(":
		s.Query = everythingFrom(p.relation())
	case otherStatements[key]:
		p.fail("%s is not supported: only queries run here; send other statements to a database", strings.ToUpper(key))
	default:
		s.Query = p.query()
	}
	ended := false
	for p.accept(";") {
		ended = true
	}
	if ended && p.peek().kind != endOfText {
		p.fail("only one statement can run at a time")
	}
	return s
}

func everythingFrom(table Table) *Query {
	span := table.At()
	return &Query{Span: span, Body: &Select{Span: span, Items: []Item{{Expr: &Star{Span: span}}}, From: table}}
}

func startsQuery(key string) bool {
	return key == "select" || key == "with" || key == "values" || key == "from" || key == "pivot"
}

// seesSubquery reports whether a bracket comes next that holds a query, and not an expression or a join.
func (p *parser) seesSubquery() bool {
	opened := 0
	for opened <= MaxDepth && p.ahead(opened).key == "(" {
		opened++
	}
	first, second := p.ahead(opened).key, p.ahead(opened+1).key
	if opened == 0 || !startsQuery(first) || first != "select" && followers[second] || first == "values" && second != "(" {
		return false
	}
	// In ((SELECT …) + 1) and ((SELECT …) UNION …), what follows each inner bracket decides.
	for i, depth := opened, opened; opened > 1 && p.ahead(i).kind != endOfText; i++ {
		switch p.ahead(i).key {
		case "(":
			depth++
		case ")":
			if depth--; depth < opened {
				if opened = depth; !continuesQuery[p.ahead(i+1).key] {
					return false
				}
			}
		}
	}
	return true
}

var continuesQuery = setOf(") union intersect except order limit offset")

func (p *parser) subquery() *Query {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

func (p *parser) query() *Query {
	defer p.restoreDepth(p.depth)
	p.descend()
	q, start := &Query{}, p.peek().Start
	if p.accept("with") {
		if p.sees("recursive") && p.ahead(1).key != "as" {
			p.fail("WITH RECURSIVE is not supported")
		}
		q.With = list(p, p.common)
	}
	q.Body = p.setOperations(p.intersections, "union", "except").Body
	if p.accept("order", "by") {
		q.OrderBy = p.orders()
	}
	if p.accept("offset") {
		q.Offset = p.expr()
	}
	if p.accept("limit") && !p.accept("all") {
		q.Limit = p.expr()
	}
	if q.Offset == nil && p.accept("offset") {
		q.Offset = p.expr()
	}
	q.Span = p.since(start)
	return q
}

func (p *parser) common() *Common {
	c := &Common{Alias: p.alias()}
	p.expect("as")
	_ = p.accept("materialized") || p.accept("not", "materialized")
	c.Query = p.subquery()
	return c
}

func (p *parser) intersections() *Query { return p.setOperations(p.term, "intersect", "intersect") }

// setOperations reads operands that are joined by either of two operators.
func (p *parser) setOperations(operand func() *Query, one, other string) *Query {
	defer p.restoreDepth(p.depth)
	left := operand()
	var union *SetOperation
	for p.sees(one) || p.sees(other) {
		t := p.take()
		op := &SetOperation{Span: t.Span, Name: strings.ToUpper(t.key), All: p.accept("all")}
		if !op.All {
			p.accept("distinct")
		}
		op.ByName = t.key == "union" && p.accept("by", "name")
		right := operand()
		if t.key == "union" && union != nil && union.All == op.All && union.ByName == op.ByName {
			union.Inputs = append(union.Inputs, right)
			continue
		}
		p.descend()
		op.Inputs = []*Query{left, right}
		left, union = &Query{Span: p.since(left.Start), Body: op}, nil
		if t.key == "union" {
			union = op
		}
	}
	return left
}

// term reads a query without set operations, ORDER BY or LIMIT, unless they are in brackets.
func (p *parser) term() *Query {
	q, start := &Query{}, p.peek().Start
	switch {
	case p.sees("("):
		q.Body = p.subquery()
	case p.sees("select") || p.sees("from"):
		q.Body = p.selectBlock()
	case p.accept("values"):
		rows := list(p, func() []Expr { return parenthesised(p, p.expr) })
		q.Body = &Values{Span: p.since(start), Rows: rows}
	case p.accept("pivot"):
		q.Body = p.pivot(start)
	default:
		p.unexpected("SELECT")
	}
	q.Span = p.since(start)
	return q
}

func (p *parser) selectBlock() *Select {
	s, first := &Select{}, p.peek()
	if p.accept("from") {
		s.From = p.from()
	}
	if p.accept("select") {
		p.selectList(s)
	} else {
		s.Items = []Item{{Expr: &Star{Span: first.Span}}}
	}
	if s.From == nil && p.accept("from") {
		s.From = p.from()
	}
	if p.accept("where") {
		s.Where = p.expr()
	}
	if p.accept("group", "by") {
		if p.sees("grouping", "sets") {
			p.fail("GROUPING SETS is not supported")
		}
		if s.GroupAll = p.accept("all"); !s.GroupAll {
			s.GroupBy = p.exprs()
		}
	}
	if p.accept("having") {
		s.Having = p.expr()
	}
	p.windows(s)
	if p.accept("qualify") {
		s.Qualify = p.expr()
		p.windows(s)
	}
	if p.sees("using", "sample") {
		p.fail("USING SAMPLE is not supported; use the Sample verb")
	}
	s.Span = p.since(first.Start)
	return s
}

func (p *parser) selectList(s *Select) {
	switch {
	case p.accept("distinct", "on"):
		s.DistinctOn = parenthesised(p, p.expr)
	case p.accept("distinct"):
		s.Distinct = true
	case p.sees("top") && p.ahead(1).kind == number:
		p.fail("TOP is not supported; use LIMIT")
	case p.sees("all", "*") || p.sees("all") && p.ahead(1).key != "(" && !p.seesColumn():
		p.take()
	}
	s.Items = p.items(true)
}

func (p *parser) windows(s *Select) {
	if s.Windows != nil || !p.accept("window") {
		return
	}
	s.Windows = map[string]*Window{}
	for more := true; more; more = p.accept(",") {
		at, name := p.peek().Start, strings.ToLower(p.name())
		if s.Windows[name] != nil {
			p.failAt(at, "the window %q is defined twice", name)
		}
		p.expect("as")
		s.Windows[name] = p.over()
	}
}

// pivot reads what follows PIVOT at the start of a query.
func (p *parser) pivot(start int) *Pivot {
	pivot := &Pivot{From: p.relation()}
	p.expect("on")
	p.pivotColumn(pivot)
	if p.accept("using") {
		pivot.Using = p.items(true)
	}
	if p.accept("group", "by") {
		pivot.GroupBy = p.items(false)
	}
	pivot.Span = p.since(start)
	return pivot
}

func (p *parser) pivotColumn(pivot *Pivot) {
	pivot.On = p.exprAbove(levelMatch)
	if p.accept("in") {
		pivot.In = parenthesised(p, func() Item { return p.item(true) })
	}
	if p.sees(",") {
		p.fail("PIVOT on several columns is not supported; join them with ||")
	}
}
