// Package exec runs plans, with a file for each primitive.
//
// Opening a node does all the work that must come before its first row, and returns a stream. Calling the stream
// then pushes the node's rows into a sink on all workers. A plan holds no state of a run.
package exec

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// Output is a node and the sink that takes its rows.
type Output struct {
	Root plan.Node
	Sink driver.Sink
}

// Run computes all outputs together, so that a node that they share is computed once.
// It commits the sinks only after all have their rows, and aborts those that are not committed if anything fails.
func Run(ctx context.Context, outputs ...Output) (*Stats, error) {
	roots := make([]plan.Node, len(outputs))
	for i, output := range outputs {
		roots[i] = output.Root
	}
	r := newRun(ctx, roots)
	sinks, branches := make([]*outputSink, len(outputs)), make([]func() error, len(outputs))
	for i, output := range outputs {
		sinks[i] = r.newOutputSink(output.Sink)
		branches[i] = func() error { return r.pour(&r.outputStep, output.Root, sinks[i]) }
	}
	stats, err := r.complete(func() error { return r.together(branches...) })
	for i, output := range outputs {
		if err == nil {
			err = sched.Guard(func() error { return output.Sink.Commit(ctx) })
		}
		if err != nil {
			output.Sink.Abort()
		}
		stats.Rows = append(stats.Rows, sinks[i].rows.Load())
	}
	return stats, err
}

// run is the state of one execution. Only one branch of the plan is at work at a time, so it needs no lock.
type run struct {
	ctx     context.Context
	cancel  context.CancelFunc
	failure error
	started time.Time
	knobs   Knobs
	eval    eval.Run
	pool    *sched.Pool
	budget  *spill.Budget

	roots      []plan.Node
	uses       map[plan.ColumnID]int
	steps      map[plan.Node]*step
	outputStep step
	shared     map[plan.Node]*sharedNode
	tasks      *sched.Tasks
	hints      map[*plan.Scan][]plan.Expr
	progress   progress
}

func newRun(ctx context.Context, roots []plan.Node) *run {
	settings := driver.SettingsOf(ctx)
	if settings.Workers <= 0 {
		settings.Workers = runtime.GOMAXPROCS(0)
	}
	r := &run{started: time.Now(), roots: roots, steps: map[plan.Node]*step{}}
	r.knobs, _ = ctx.Value(knobsKey{}).(Knobs)
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.eval = eval.Run{Now: r.started}
	r.pool = sched.NewPool(r.ctx, settings.Workers)
	r.budget = spill.NewBudget(settings, r.knobs.Spill)
	r.outputStep = step{run: r, timer: new(sched.Timer), account: r.budget.NewAccount()}
	r.register(nil, roots...)
	r.progress.start(settings.Progress, r.started)
	return r
}

// complete does the work of a run, and gives back all that it took.
func (r *run) complete(work func() error) (*Stats, error) {
	err := r.ctx.Err()
	if err == nil {
		err = sched.Guard(work)
	}
	if r.failure != nil {
		err = r.failure
	}
	r.cancel()
	r.budget.Close()
	r.progress.stop()
	return r.stats(), err
}

// fail ends the other branches, and keeps the error that started it.
func (r *run) fail(err error) {
	if r.failure == nil {
		r.failure = err
		r.cancel()
	}
}

// stream pushes all of a node's rows into a sink. It is called at most once.
type stream func(sink sched.Sink) error

// input opens a node whose rows the consumer will take.
func (r *run) input(consumer *step, n plan.Node) (stream, error) {
	var rows stream
	var err error
	if shared := r.shared[n]; shared != nil {
		rows = shared.read
	} else if rows, err = r.open(n); err != nil {
		return nil, err
	}
	return func(sink sched.Sink) error { return rows(consumer.meter(sink)) }, nil
}

// pour pushes all of a node's rows into the consumer's sink.
func (r *run) pour(consumer *step, n plan.Node, sink sched.Sink) error {
	rows, err := r.input(consumer, n)
	if err != nil {
		return err
	}
	return rows(sink)
}

func (r *run) open(n plan.Node) (stream, error) {
	s := r.steps[n]
	rows, err := s.open()
	if err != nil {
		return nil, err
	}
	return func(sink sched.Sink) error { return rows(s.count(r.knobs.rebatch(sink))) }, nil
}

func (s *step) open() (stream, error) {
	switch n := s.node.(type) {
	case *plan.Scan:
		return s.scan(n)
	case *plan.Filter:
		return s.filter(n)
	case *plan.Project:
		return s.project(n)
	case *plan.Limit:
		return s.limit(n)
	case *plan.Union:
		return s.union(n)
	case *plan.Expand:
		return s.expand(n)
	case *plan.Aggregate:
		return s.aggregate(n)
	case *plan.Join:
		return s.join(n)
	case *plan.Sort:
		return s.sort(n)
	case *plan.Window:
		return s.window(n)
	case *plan.Map:
		return s.mapRows(n)
	case *plan.Placement:
		return s.input(n.Input)
	}
	return nil, fmt.Errorf("cannot run a %T", s.node)
}
