package exec

import (
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// computer is one worker's means of evaluating a step's expressions.
type computer struct {
	step    *step
	program *eval.Program
	// arena holds the results until the next batch. The step may take from it too.
	arena vec.Arena
	out   vec.Batch
}

func (s *step) newComputer(exprs []plan.Expr, input []plan.Column) (*computer, error) {
	program, err := eval.Compile(exprs, input, s.run.eval)
	return &computer{step: s, program: program}, s.blame(err)
}

// compute returns a column for each expression.
func (c *computer) compute(in *vec.Batch) (*vec.Batch, error) {
	c.arena.Reset()
	columns, err := c.program.Eval(&c.arena, in)
	c.out = vec.Batch{Len: in.Len, Columns: columns}
	return &c.out, c.step.blame(err)
}

// computing returns a sink that passes the values of exprs on to next.
func (s *step) computing(exprs []plan.Expr, input []plan.Column, next sched.Sink) sched.Sink {
	return sched.Through(next, func(*sched.Worker) (sched.Operator, error) {
		c, err := s.newComputer(exprs, input)
		return func(in *vec.Batch, emit sched.Emit) error {
			out, err := c.compute(in)
			if err != nil {
				return err
			}
			return emit(out)
		}, err
	})
}

func (s *step) project(n *plan.Project) (stream, error) {
	rows, err := s.input(n.Input)
	return func(sink sched.Sink) error { return rows(s.computing(namedExprs(n.Items), n.Input.Columns(), sink)) }, err
}

func namedExprs(items []plan.Named) []plan.Expr {
	exprs := make([]plan.Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}

func (s *step) filter(n *plan.Filter) (stream, error) {
	return s.through(n.Input, func(*sched.Worker) (sched.Operator, error) {
		filter, err := eval.CompileFilter(n.Predicate, n.Input.Columns(), s.run.eval)
		var p picker
		return func(in *vec.Batch, emit sched.Emit) error {
			p.arena.Reset()
			rows, err := filter.Select(&p.arena, in)
			if err != nil {
				return s.blame(err)
			}
			return p.emitSome(in, rows, emit)
		}, s.blame(err)
	})
}

// picker makes batches from the rows of others, without garbage.
type picker struct {
	arena vec.Arena
	out   vec.Batch
}

// take returns the given rows of in. More columns may be appended to the result.
func (p *picker) take(in *vec.Batch, rows []uint32) *vec.Batch {
	p.out.Len, p.out.Columns = len(rows), p.out.Columns[:0]
	for _, v := range in.Columns {
		p.out.Columns = append(p.out.Columns, v.Take(&p.arena, rows))
	}
	return &p.out
}

// slice is take for the rows from up to to.
func (p *picker) slice(in *vec.Batch, from, to int) *vec.Batch {
	p.out.Len, p.out.Columns = to-from, p.out.Columns[:0]
	for _, v := range in.Columns {
		switch {
		case p.out.Len == v.Len:
		case v.Stable: // a header on the heap keeps it so, which spares a copy later
			v = v.Slice(nil, from, to)
		default:
			v = v.Slice(&p.arena, from, to)
		}
		p.out.Columns = append(p.out.Columns, v)
	}
	return &p.out
}

// emitSome emits the given rows of in, which rise.
func (p *picker) emitSome(in *vec.Batch, rows []uint32, emit sched.Emit) error {
	switch len(rows) {
	case 0:
		return nil
	case in.Len:
		return emit(in)
	}
	return sched.TraceRows(emit(p.take(in, rows)), rows)
}

// emitSlices emits the rows of in from up to to, at most size at a time.
func (p *picker) emitSlices(in *vec.Batch, from, to, size int, emit sched.Emit) error {
	for ; from < to; from += size {
		p.arena.Reset()
		if err := emit(p.slice(in, from, min(to, from+size))); err != nil {
			return sched.TraceSlice(err, from)
		}
	}
	return nil
}

// exprList gathers the expressions that a step computes, each once.
type exprList []plan.Expr

// mostSearched bounds the search for a repeat, which only saves a column, so that very wide nodes plan in linear time.
const mostSearched = 256

// add returns a position that holds e.
func (l *exprList) add(e plan.Expr) int {
	if !plan.IsVolatile(e) {
		for i, other := range (*l)[:min(len(*l), mostSearched)] {
			if plan.Equal(e, other) {
				return i
			}
		}
	}
	*l = append(*l, e)
	return len(*l) - 1
}

func (l *exprList) addAll(exprs []plan.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = l.add(e)
	}
	return positions
}

// listOf starts a list with a node's columns, in order.
func listOf(columns []plan.Column) exprList {
	list := make(exprList, len(columns))
	for i, column := range columns {
		list[i] = column
	}
	return list
}

// pick appends the columns at the given positions.
func pick(to, columns []*vec.Vector, positions []int) []*vec.Vector {
	for _, position := range positions {
		to = append(to, columns[position])
	}
	return to
}
