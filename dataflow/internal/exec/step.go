package exec

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Stats says what a run did.
type Stats struct {
	// Rows counts the rows of each output.
	Rows []int64
	// Elapsed is the time by the clock, and CoreTime what all workers spent busy.
	Elapsed, CoreTime time.Duration
	// PeakMemory is the most bytes that the steps held at once.
	PeakMemory int64
	// Steps has an entry for each node of the plan.
	Steps map[plan.Node]StepStats
}

// StepStats is the timer info of one node. Times are summed over the workers.
type StepStats struct {
	RowsIn, RowsOut, BytesRead int64
	Busy, Waiting              time.Duration
	PeakMemory, BytesSpilled   int64
}

// step is one node's share of a run.
type step struct {
	run     *run
	node    plan.Node
	timer   *sched.Timer
	account *spill.Account
	// owner, unless nil, is the step that made this node as a means to its own result, and that is billed for it.
	owner   *step
	lowered bool
	// height is the number of nodes on the longest way down.
	height int

	rowsIn, rowsOut atomic.Int64
	bytesRead       int64
}

// register gives a step to each node under the roots that has none, and notes which have more than one reader.
func (r *run) register(owner *step, roots ...plan.Node) {
	readers := map[plan.Node]int{}
	var visit func(n plan.Node) *step
	visit = func(n plan.Node) *step {
		if readers[n]++; readers[n] > 1 {
			r.share(n, readers[n])
		}
		if s := r.steps[n]; s != nil {
			return s
		}
		s := &step{run: r, node: n, owner: owner, timer: new(sched.Timer), account: r.budget.NewAccount()}
		r.steps[n] = s
		for _, input := range n.Inputs() {
			s.height = max(s.height, visit(input).height+1)
		}
		if _, ok := n.(*plan.Scan); ok {
			r.progress.scans++
		}
		return s
	}
	for _, root := range roots {
		visit(root)
	}
}

func (r *run) stats() *Stats {
	stats := &Stats{Elapsed: time.Since(r.started), PeakMemory: r.budget.Peak(), Steps: map[plan.Node]StepStats{}}
	stats.CoreTime = time.Duration(r.outputStep.timer.Busy.Load())
	for _, s := range r.steps {
		billed := s
		for billed.owner != nil {
			billed = billed.owner
		}
		total := stats.Steps[billed.node]
		total.RowsIn, total.RowsOut, total.BytesRead = billed.rowsIn.Load(), billed.rowsOut.Load(), billed.bytesRead
		if billed.lowered {
			total.RowsIn = r.steps[billed.node.Inputs()[0]].rowsOut.Load()
		}
		total.Busy += time.Duration(s.timer.Busy.Load())
		total.Waiting += time.Duration(s.timer.Waiting.Load())
		total.PeakMemory += s.account.Peak()
		total.BytesSpilled += s.account.Spilled()
		stats.Steps[billed.node] = total
		stats.CoreTime += time.Duration(s.timer.Busy.Load())
	}
	return stats
}

// meter counts the rows that enter a step's sink, and bills the step for the time spent there.
func (s *step) meter(sink sched.Sink) sched.Sink {
	return sched.SinkFunc(func(w *sched.Worker) (sched.Lane, error) {
		lane, err := sink.Lane(w)
		return &meteredLane{Lane: lane, step: s, worker: w}, err
	})
}

type meteredLane struct {
	sched.Lane
	step   *step
	worker *sched.Worker
}

func (l *meteredLane) Push(batch *vec.Batch) error {
	l.step.rowsIn.Add(int64(batch.Len))
	defer l.worker.Charge(l.worker.Charge(l.step.timer))
	return l.Lane.Push(batch)
}

func (l *meteredLane) End() error {
	defer l.worker.Charge(l.worker.Charge(l.step.timer))
	return l.Lane.End()
}

// count counts the rows that leave a step.
func (s *step) count(sink sched.Sink) sched.Sink {
	return sched.SinkFunc(func(w *sched.Worker) (sched.Lane, error) {
		lane, err := sink.Lane(w)
		return countedLane{lane, s}, err
	})
}

type countedLane struct {
	sched.Lane
	step *step
}

func (l countedLane) Push(batch *vec.Batch) error {
	l.step.rowsOut.Add(int64(batch.Len))
	return l.Lane.Push(batch)
}

func (s *step) input(n plan.Node) (stream, error)       { return s.run.input(s, n) }
func (s *step) pour(n plan.Node, sink sched.Sink) error { return s.run.pour(s, n, sink) }
func (s *step) crew() sched.Crew                        { return s.run.pool.Crew(s.timer) }

func (s *step) keyOptions() keys.Options {
	return keys.Options{Account: s.account, ConstantHash: s.run.knobs.ConstantHash}
}

// lowerTo gives the step's rows by running other nodes, which read its inputs once.
func (s *step) lowerTo(n plan.Node) (stream, error) {
	s.lowered = true
	s.run.register(s, n)
	return s.run.open(n)
}

// through opens a streaming step.
func (s *step) through(input plan.Node, start func(w *sched.Worker) (sched.Operator, error)) (stream, error) {
	rows, err := s.input(input)
	return func(sink sched.Sink) error { return rows(sched.Through(sink, start)) }, err
}

// emitMorsels pushes rows that the step itself holds into sink.
func (s *step) emitMorsels(sink sched.Sink, count int, start func(w *sched.Worker) sched.ReadMorsel) error {
	err := s.run.pool.Drive(sched.Morsels(count, start), sink, s.timer)
	if err == nil {
		return nil
	}
	return sched.NameSource(err, s.resultName())
}

func (s *step) resultName() string {
	if s.node == nil {
		return ""
	}
	return "the result of " + s.verb()
}

func (s *step) verb() string {
	if verb := s.node.Origin().Verb; verb != "" {
		return verb
	}
	return fmt.Sprintf("%T", s.node)[len("*plan."):]
}

// blame names the step in an error of its own.
func (s *step) blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	blamed := fmt.Errorf("%s: %w", s.verb(), err)
	if bad, ok := errors.AsType[*eval.Error](err); ok {
		return &sched.RowError{Err: blamed, Row: int64(bad.Row)}
	}
	return blamed
}

func typesOf(columns []plan.Column) []types.Type {
	all := make([]types.Type, len(columns))
	for i, column := range columns {
		all[i] = column.T
	}
	return all
}

func exprTypes(exprs []plan.Expr) []types.Type {
	all := make([]types.Type, len(exprs))
	for i, e := range exprs {
		all[i] = e.Type()
	}
	return all
}
