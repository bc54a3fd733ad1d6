package eval

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

type op uint8

const (
	opColumn op = iota
	opLiteral
	opKernel
	opAnd
	opOr
	opCoalesce
	opCase
)

var lazyOps = map[string]op{"and": opAnd, "or": opOr, "coalesce": opCoalesce}

// maxCost keeps the costs of shared nodes from overflowing as they add up.
const maxCost = 1 << 20

type node struct {
	id   int
	op   op
	expr plan.Expr
	args []*node
	// cost is the work per row, with that of the arguments.
	cost int
	// source is the one node that this one is a function of, through all its arguments. It is the node itself if
	// there are several, and nil for a constant.
	source *node

	column         int         // of opColumn: the position in the batch
	constant, flat *vec.Vector // of opLiteral: the value, and as many copies as have been needed
	kernel         *fn.Kernel
	picker         fn.Picker
	values         []*vec.Vector // room for those of args
	lookup         lookup
}

type compiler struct {
	*Program
	run       Run
	positions map[plan.ColumnID]int
	byAddress map[plan.Expr]*node
	byContent map[string]*node
}

func newCompiler(input []plan.Column, run Run) *compiler {
	c := &compiler{
		Program: &Program{}, run: run, positions: make(map[plan.ColumnID]int, len(input)),
		byAddress: map[plan.Expr]*node{}, byContent: map[string]*node{},
	}
	for i, column := range input {
		c.positions[column.ID] = i
	}
	return c
}

// intern returns the node with the given content, which is n if it is the first.
func (c *compiler) intern(content string, n *node) *node {
	if known := c.byContent[content]; known != nil {
		return known
	}
	n.id = len(c.nodes)
	c.nodes, c.byContent[content] = append(c.nodes, n), n
	return n
}

func (c *compiler) compile(e plan.Expr) (*node, error) {
	switch e := e.(type) {
	case plan.Column:
		position, ok := c.positions[e.ID]
		if !ok {
			return nil, fmt.Errorf("the column %q is not in the input of its step", e.Name)
		}
		n := &node{op: opColumn, expr: e, column: position}
		n.source = n
		return c.intern("column "+strconv.Itoa(position), n), nil
	case *plan.Literal:
		return c.literal(e), nil
	}
	if known := c.byAddress[e]; known != nil {
		return known, nil
	}
	n, err := c.operation(e)
	c.byAddress[e] = n
	return n, err
}

func (c *compiler) literal(l *plan.Literal) *node {
	n := &node{op: opLiteral, expr: l, constant: vec.Repeat(l.T, l.Value, 1)}
	content := []byte("literal " + l.T.String() + strconv.FormatBool(l.Value == nil))
	return c.intern(string(convert.AppendText(content, n.constant, 0)), n)
}

func (c *compiler) compileAll(exprs []plan.Expr) (nodes []*node, err error) {
	nodes = make([]*node, len(exprs))
	for i, e := range exprs {
		if nodes[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (c *compiler) operation(e plan.Expr) (*node, error) {
	args, err := c.compileAll(plan.Operands(e))
	if err != nil {
		return nil, err
	}
	n, content, volatile := &node{op: opKernel, args: args, cost: 1}, e.Type().String(), false
	switch e := e.(type) {
	case *plan.Call:
		if content += e.Name; e.Volatile {
			content, volatile = content+"#"+strconv.Itoa(len(c.nodes)), true
		}
		if lazy, ok := lazyOps[e.Name]; ok {
			n.op = lazy
		}
	case *plan.Cast:
		content += "cast" + strconv.FormatBool(e.Try)
	case *plan.Case:
		n.op, content = opCase, content+"case"
	}
	operands, key := make([]plan.Expr, len(args)), []byte(content)
	for i, arg := range args {
		operands[i], key = arg.expr, strconv.AppendInt(append(key, ' '), int64(arg.id), 10)
	}
	if known := c.byContent[string(key)]; known != nil {
		return known, nil
	}
	if n.expr = plan.WithOperands(e, operands); n.op == opKernel {
		if n.kernel, err = fn.Bind(n.expr, c.run.Now); err != nil {
			return nil, err
		}
		if n.args, err = c.compileAll(n.kernel.Operands); err != nil {
			return nil, err
		}
		n.cost = n.kernel.Cost
	}
	// A volatile function with operands, as now() has, only hands on what is fixed for the run.
	n.link(volatile && len(n.args) == 0)
	n = c.fold(c.intern(string(key), n))
	c.byContent[string(key)], c.byAddress[n.expr] = n, n
	return n, nil
}

// link works out a node's cost and source from those of its arguments.
func (n *node) link(changesByRow bool) {
	n.values = make([]*vec.Vector, len(n.args))
	for _, arg := range n.args {
		n.cost = min(n.cost+arg.cost, maxCost)
		switch source := arg.sourceForCallers(); {
		case source == nil:
		case n.source == nil:
			n.source = source
		case n.source != source:
			n.source = n
		}
	}
	// A source is computed first, for all rows, which is safe only if the first argument would do that anyway.
	if changesByRow || n.op != opKernel && n.args[0].source == nil && n.source != nil && n.source.op != opColumn {
		n.source = n
	}
}

// sourceForCallers is source, except that a timestamp's date stands for itself: it has few enough values to look up.
func (n *node) sourceForCallers() *node {
	if cast, ok := n.expr.(*plan.Cast); ok && n.source != nil && cast.T.Kind == types.KindDate && cast.X.Type().Kind == types.KindTimestamp {
		return n
	}
	return n.source
}

// fold replaces a node without a source by its value. One that fails stays, as it may never be reached.
func (c *compiler) fold(n *node) *node {
	if n.source != nil || n.op == opKernel && slices.ContainsFunc(n.args, func(arg *node) bool { return arg.op != opLiteral }) {
		return n
	}
	f := c.newFrame(nil, 1)
	defer f.release()
	v, failure := f.value(n)
	if failure != nil {
		return n
	}
	return c.literal(&plan.Literal{Value: v.Value(0), T: n.expr.Type()})
}
