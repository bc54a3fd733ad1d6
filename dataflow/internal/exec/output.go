package exec

import (
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// outputSink has workers write in parallel and flush in row order. A worker that ends a morsel ahead of its turn
// leaves its writer to be flushed by another, and goes on with a spare one.
type outputSink struct {
	run   *run
	sink  driver.Sink
	turns sched.Turns
	rows  atomic.Int64

	mu    sync.Mutex
	spare []driver.Writer
}

func (r *run) newOutputSink(sink driver.Sink) *outputSink { return &outputSink{run: r, sink: sink} }

func (o *outputSink) Lane(w *sched.Worker) (sched.Lane, error) {
	return &outputLane{outputSink: o, worker: w}, nil
}

func (o *outputSink) takeWriter() driver.Writer {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.spare) == 0 {
		return o.sink.NewWriter()
	}
	writer := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	return writer
}

// flush hands over a writer's rows, in their turn, and makes it spare.
func (o *outputSink) flush(writer driver.Writer) error {
	if writer == nil {
		return nil
	}
	err := writer.Flush(o.run.ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.spare = append(o.spare, writer)
	return err
}

type outputLane struct {
	*outputSink
	worker  *sched.Worker
	morsel  int
	writer  driver.Writer // nil while nothing is written
	pending int64         // bytes
}

func (l *outputLane) Begin(morsel int) { l.morsel = morsel }

func (l *outputLane) Push(batch *vec.Batch) error {
	if l.writer == nil {
		l.writer, l.pending = l.takeWriter(), 0
	}
	if err := l.writer.Write(l.run.ctx, batch); err != nil {
		return err
	}
	l.rows.Add(int64(batch.Len))
	if l.pending += int64(spill.BatchFootprint(batch) + batch.Len); l.pending < l.run.outputStep.account.Buffer() {
		return nil
	}
	return l.flushInTurn()
}

func (l *outputLane) flushInTurn() error {
	if err := l.turns.Wait(l.worker, l.morsel); err != nil {
		return err
	}
	writer := l.writer
	l.writer = nil
	return l.flush(writer)
}

func (l *outputLane) End() error {
	writer := l.writer
	if l.turns.Leave(l.morsel, l.run.pool.Size(), func() error { return l.flush(writer) }) {
		l.writer = nil
		return nil
	}
	if err := l.flushInTurn(); err != nil {
		return err
	}
	return l.turns.Pass()
}
