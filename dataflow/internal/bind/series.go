package bind

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// series is a call of unnest, range or generate_series, which makes several rows of one.
type series struct {
	at int
	// operands are a list, or else the start, the stop and the step.
	operands []plan.Expr
	// inclusive says that the stop itself may be reached.
	inclusive bool
	result    plan.Column
}

func makesRows(call *syntax.Call) bool {
	return call.Name == "unnest" || call.Name == "range" || call.Name == "generate_series"
}

func (s *series) rewrite(change func(plan.Expr) plan.Expr) {
	for i, operand := range s.operands {
		s.operands[i] = change(operand)
	}
}

// unnest binds a call in a select list.
func (c *clause) unnest(call *syntax.Call) plan.Expr {
	switch {
	case !c.takesUnnest:
		return c.fail(call.Start, "%s makes rows, so it is not allowed in %s", call.Name, c.place)
	case call.Name != "unnest":
		return c.fail(call.Start, "%s as a list is not supported; write unnest(%[1]s(…)), or put it in FROM", call.Name)
	}
	inside := *c
	inside.place, inside.takesUnnest = "another unnest", false
	s := inside.series(call)
	for _, known := range c.unnests {
		if known.inclusive == s.inclusive && slices.EqualFunc(known.operands, s.operands, same) {
			return known.result
		}
	}
	c.unnests = append(c.unnests, s)
	return s.result
}

func (c *clause) series(call *syntax.Call) *series {
	s, name := &series{at: call.Start}, call.Name
	if len(call.Args) == 1 && call.Name == "unnest" {
		if inner, ok := call.Args[0].(*syntax.Call); ok && inner.Name != "unnest" && makesRows(inner) {
			call = inner
		}
	}
	args := c.exprs(call.Args)
	s.inclusive = call.Name == "generate_series"
	switch {
	case call.Options != nil:
		c.fail(s.at, "%s takes no arguments by name", call.Name)
	case call.Name != "unnest":
		s.operands = c.steps(call, args)
	case len(args) != 1 || args[0].Type().Kind != types.KindList:
		c.fail(s.at, "unnest takes one list")
	default:
		s.operands, s.result = args, plan.NewColumn(name, args[0].Type().Elem())
		return s
	}
	if c.err == nil {
		s.result = plan.NewColumn(name, s.operands[0].Type())
	}
	return s
}

// steps returns the start, the stop and the step of a range, as whole numbers or as timestamps and an interval.
func (b *binder) steps(call *syntax.Call, args []plan.Expr) []plan.Expr {
	at := call.Start
	if len(args) == 1 {
		args = []plan.Expr{integer(0), args[0]}
	}
	if len(args) == 2 {
		args = append(args, integer(1))
	}
	whole := func(e plan.Expr) bool { return e.Type().IsInteger() || e.Type().Kind == types.KindNull }
	switch {
	case len(args) == 3 && whole(args[0]) && whole(args[1]) && whole(args[2]):
		for i, arg := range args {
			args[i] = b.cast(at, arg, types.Int64)
		}
		if isConstant(args[2]) && b.fold(at, args[2]).Value == int64(0) {
			b.fail(at, "the step of %s cannot be 0", call.Name)
		}
	case len(args) == 3 && args[2].Type().Kind == types.KindInterval:
		args = append(b.unify(at, args[0], args[1], &plan.Literal{T: types.Timestamp})[:2], b.fold(call.Args[2].At().Start, args[2]))
		step, _ := args[2].(*plan.Literal).Value.(types.Duration)
		if clock := clockMicros(step); (step.Months == 0) == (clock == 0) {
			b.fail(at, "the step of %s must be either months or days and less, and not 0", call.Name)
		}
	default:
		b.fail(at, "%s takes whole numbers (stop; start, stop; or start, stop, step), or two timestamps and an interval", call.Name)
	}
	return args
}

func clockMicros(d types.Duration) int64 { return int64(d.Days)*types.MicrosPerDay + d.Micros }

// element returns the value of a series at an index from 0.
func (b *binder) element(s *series, index plan.Expr) plan.Expr {
	if len(s.operands) == 1 {
		return b.apply(s.at, "list_element", s.operands[0], b.apply(s.at, "+", index, integer(1)))
	}
	return b.apply(s.at, "+", s.operands[0], b.apply(s.at, "*", s.operands[2], index))
}

// length returns the number of a series' rows, which may be negative or null if there are none.
func (b *binder) length(s *series) plan.Expr {
	call := func(name string, args ...plan.Expr) plan.Expr { return b.apply(s.at, name, args...) }
	if len(s.operands) == 1 {
		return b.cast(s.at, call("list_length", s.operands[0]), types.Int64)
	}
	start, stop, step := s.operands[0], s.operands[1], s.operands[2]
	if start.Type().Kind == types.KindTimestamp {
		interval := step.(*plan.Literal).Value.(types.Duration)
		if interval.Months != 0 || interval.Days != 0 && start.Type().Zone != "" {
			return b.calendarLength(s, interval)
		}
		start, stop, step = call("to_micros", start), call("to_micros", stop), integer(clockMicros(interval))
	}
	if s.inclusive {
		return call("+", call("floor_div", call("-", stop, start), step), integer(1))
	}
	return call("neg", call("floor_div", call("-", start, stop), step))
}

// calendarLength counts steps of uneven length: it finds the element that is nearest the stop, and tests that.
func (b *binder) calendarLength(s *series, step types.Duration) plan.Expr {
	call := func(name string, args ...plan.Expr) plan.Expr { return b.apply(s.at, name, args...) }
	between := func(part string) plan.Expr { return call("-", call(part, s.operands[1]), call(part, s.operands[0])) }
	var nearest plan.Expr
	if step.Months != 0 {
		nearest = call("floor_div", call("+", call("*", between("year"), integer(12)), between("month")), integer(int64(step.Months)))
	} else {
		nearest = b.cast(s.at, call("/", between("to_micros"), integer(clockMicros(step))), types.Int64)
	}
	within := "<"
	if step.Months < 0 || clockMicros(step) < 0 {
		within = ">"
	}
	if s.inclusive {
		within += "="
	}
	return call("+", nearest, b.cast(s.at, call(within, b.element(s, nearest), s.operands[1]), types.Int64))
}

// expanded repeats each row for the elements of all the series side by side, padding the shorter ones with nulls.
func (b *binder) expanded(step plan.Step, input plan.Node, all []*series) plan.Node {
	if len(all) == 0 {
		return input
	}
	var once stage
	lengths := make([]plan.Expr, len(all))
	for i, s := range all {
		s.rewrite(func(e plan.Expr) plan.Expr {
			if plan.Operands(e) == nil && !plan.IsVolatile(e) {
				return e
			}
			return once.compute(step, s.result.Name, e)
		})
		lengths[i] = b.length(s)
	}
	expand := &plan.Expand{Step: step, Input: once.attach(input, nil), Count: lengths[0], Index: plan.NewColumn("index", types.Int64)}
	items := make([]plan.Named, len(all))
	for i, s := range all {
		items[i] = plan.Named{Column: s.result, Expr: b.element(s, expand.Index)}
		if len(all) > 1 {
			items[i].Expr = b.cases(s.at, b.apply(s.at, "<", expand.Index, lengths[i]), items[i].Expr, null)
		}
	}
	if len(all) > 1 {
		expand.Count = b.apply(0, "greatest", lengths...)
	}
	return extended(step, expand, items...)
}

// seriesTable binds a call in FROM that reads no column.
func (b *binder) seriesTable(call *syntax.Call) plan.Node {
	s := b.withoutColumns(call.Name).series(call)
	if b.err != nil {
		return noTable
	}
	step := b.step("FROM", call.Span)
	if len(s.operands) == 1 || slices.ContainsFunc(s.operands, plan.IsVolatile) {
		return &plan.Project{Step: step, Input: b.expanded(step, oneRow(), []*series{s}), Items: plan.Passed([]plan.Column{s.result})}
	}
	rows, _ := b.fold(s.at, b.length(s)).Value.(int64)
	scan := plan.NewScan(step, counter(max(rows, 0)))
	var value plan.Expr = scan.Out[0]
	if !plan.Equal(s.operands[0], integer(0)) || !plan.Equal(s.operands[2], integer(1)) {
		value = b.element(s, value)
	}
	return &plan.Project{Step: step, Input: scan, Items: []plan.Named{{Column: s.result, Expr: value}}}
}

// lateralSeries binds a call in FROM, if it reads the tables before it.
func (b *binder) lateralSeries(left relation, call *syntax.Call, alias syntax.Alias) (relation, bool) {
	s := (&clause{block: &block{binder: b, scope: left.scope}, place: call.Name}).series(call)
	if b.err != nil || newestColumn(s.operands...) == 0 {
		return left, false
	}
	right := b.aliased(&plan.Scan{Out: []plan.Column{s.result}}, "", alias)
	node := b.expanded(b.step("FROM", call.Span), left.node, []*series{s})
	return relation{node: node, scope: joinedScope(left.scope, right.scope), tables: append(left.tables, right.tables...)}, true
}
