package bind

import "github.com/rowmill/rowmill/dataflow/internal/syntax"

// composedWindows are the window functions of standard SQL that are written here in terms of others.
var composedWindows = map[string]struct {
	args  int
	build func(composer) syntax.Expr
}{
	"first_value": {1, func(c composer) syntax.Expr { return c.valueAt("first") }},
	"last_value":  {1, func(c composer) syntax.Expr { return c.valueAt("last") }},
	"percent_rank": {0, func(c composer) syntax.Expr {
		earlier := c.apply("-", c.over(*c.window, "rank"), c.number("1"))
		return c.apply("/", earlier, c.apply("greatest", c.apply("-", c.partitionRows(), c.number("1")), c.number("1")))
	}},
	"cume_dist": {0, func(c composer) syntax.Expr {
		toPeers := *c.window
		toPeers.Frame = nil
		return c.apply("/", c.over(toPeers, "count"), c.partitionRows())
	}},
}

// composer writes the expression that stands for one call.
type composer struct {
	call   *syntax.Call
	window *syntax.Window
}

func (c composer) number(text string) syntax.Expr {
	return &syntax.Number{Span: c.call.Span, Text: text}
}

func (c composer) apply(name string, args ...syntax.Expr) syntax.Expr {
	return &syntax.Operator{Span: c.call.Span, Mark: c.call.Start, Name: name, Args: args}
}

func (c composer) over(window syntax.Window, name string, args ...syntax.Expr) syntax.Expr {
	return &syntax.Call{Span: c.call.Span, Name: name, Args: args, Over: &window}
}

// partitionRows keeps the window's order, so that one sort serves all the calls.
func (c composer) partitionRows() syntax.Expr {
	whole := *c.window
	whole.Frame = &syntax.Frame{Start: syntax.Bound{Side: -1}, End: syntax.Bound{Side: 1}}
	return c.over(whole, "count")
}

// valueAt gives the value at one end of the frame even if it is null, which first and last would skip.
func (c composer) valueAt(end string) syntax.Expr {
	x := c.call.Args[0]
	known := c.apply("not", c.over(*c.window, end, c.apply("is_null", x)))
	return &syntax.Case{Span: c.call.Span, When: []syntax.Expr{known}, Then: []syntax.Expr{c.over(*c.window, end, x)}}
}
