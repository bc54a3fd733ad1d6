// Package eval computes expressions on batches of rows.
//
// A program is a graph of nodes in which equal subexpressions are one node. It belongs to one goroutine.
package eval

import (
	"fmt"
	"time"

	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Run holds what is fixed for one run of a plan.
type Run struct {
	// Now is the value of now().
	Now time.Time
}

// Error is a value for which an expression has no result.
type Error struct {
	// Expr is the text of the part that failed, and Column the first column that it reads, if any.
	Expr, Column string
	// Value is the text of the arguments.
	Value string
	// Row is the position in the batch.
	Row    int
	Reason string
}

// Error names the expression, the value and the reason. The caller knows where the row came from.
func (e *Error) Error() string {
	switch {
	case e.Expr == "":
		return e.Reason
	case e.Value == "":
		return fmt.Sprintf("%s: %s", e.Expr, e.Reason)
	}
	return fmt.Sprintf("%s fails for %s: %s", e.Expr, e.Value, e.Reason)
}

// Program computes a list of expressions.
type Program struct {
	nodes   []*node
	outputs []*node
	results []*vec.Vector
	spare   []*frame
}

// Compile prepares expressions for batches that have the given columns.
func Compile(exprs []plan.Expr, input []plan.Column, run Run) (*Program, error) {
	c := newCompiler(input, run)
	for _, e := range exprs {
		n, err := c.compile(e)
		if err != nil {
			return nil, err
		}
		c.outputs = append(c.outputs, n)
	}
	return c.Program, nil
}

// Eval returns one vector for each expression, in any form. The vectors may share the memory of the batch and of the
// arena, and the slice is valid until the next call. A value that fails gives an *Error.
func (p *Program) Eval(arena *vec.Arena, batch *vec.Batch) ([]*vec.Vector, error) {
	f := p.newFrame(arena, batch.Len)
	defer f.release()
	f.columns, p.results = batch.Columns, p.results[:0]
	for _, n := range p.outputs {
		v, failure := f.value(n)
		if failure != nil {
			return nil, failure.describe()
		}
		p.results = append(p.results, v)
	}
	return p.results, nil
}

// Filter finds the rows for which a condition is true.
type Filter struct {
	program *Program
}

// CompileFilter prepares a condition for batches that have the given columns.
func CompileFilter(predicate plan.Expr, input []plan.Column, run Run) (*Filter, error) {
	program, err := Compile([]plan.Expr{predicate}, input, run)
	return &Filter{program: program}, err
}

// Mask returns for each row whether the condition is true. The caller must not change it.
func (filter *Filter) Mask(arena *vec.Arena, batch *vec.Batch) ([]bool, error) {
	f := filter.program.newFrame(arena, batch.Len)
	defer f.release()
	f.columns = batch.Columns
	mask, failure := f.truth(filter.program.outputs[0])
	if failure != nil {
		return nil, failure.describe()
	}
	return mask, nil
}

// Select returns the rows for which the condition is true, in order, in the arena's memory.
// Each part of an AND raises errors only for the rows that passed the parts before it.
func (filter *Filter) Select(arena *vec.Arena, batch *vec.Batch) ([]uint32, error) {
	mask, err := filter.Mask(arena, batch)
	if err != nil {
		return nil, err
	}
	return simd.Select(vec.Alloc[uint32](arena, len(mask)), mask), nil
}

// truth returns the mask of the rows for which a condition is true. It need not tell false from null.
func (f *frame) truth(n *node) ([]bool, *failure) {
	if n.op == opAnd && n.source == n {
		return f.allTrue(n)
	}
	v, failure := f.value(n)
	if failure != nil {
		return nil, failure
	}
	return fn.Truth(f.arena, v), nil
}

// Constant computes an expression that reads no column. If it is volatile, now() is the present moment.
func Constant(e plan.Expr) (*plan.Literal, error) {
	if l, ok := e.(*plan.Literal); ok {
		return l, nil
	}
	program, err := Compile([]plan.Expr{e}, nil, Run{Now: time.Now()})
	if err != nil {
		return nil, err
	}
	results, err := program.Eval(nil, &vec.Batch{Len: 1})
	if err != nil {
		return nil, err
	}
	return &plan.Literal{Value: results[0].Value(0), T: e.Type()}, nil
}
