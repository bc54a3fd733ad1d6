package sched

import (
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// NumberedOperator is an Operator that is told how many rows come before its batch.
type NumberedOperator func(in *vec.Batch, before int64, emit Emit) error

// Ordered is a sink for a streaming step that depends on row order. A worker that is ahead of its turn holds
// its batches, up to a bound, so the steps before this one still run in parallel.
type Ordered struct {
	Next Sink
	// Start returns one worker's operator.
	Start func(w *Worker) (NumberedOperator, error)
	// Serial has the operators called one at a time, in row order. Otherwise only the counting is.
	Serial bool
	// Enough, if positive, is the number of rows after which the pipeline ends with Stop.
	Enough int64
	Stop   Stop
	// Account pays for the batches that are held.
	Account *spill.Account
	// Name says in errors whose rows are counted.
	Name string

	turns Turns
	rows  atomic.Int64
}

// Lane returns a worker's lane.
func (o *Ordered) Lane(w *Worker) (Lane, error) {
	operator, err := o.Start(w)
	if err != nil {
		return nil, err
	}
	next, err := o.Next.Lane(w)
	if err != nil {
		return nil, err
	}
	lane := &orderedLane{Ordered: o, worker: w, operator: operator, next: next, emit: emitTo(w, next)}
	lane.region = o.Account.NewRegion()
	return lane, nil
}

type orderedLane struct {
	*Ordered
	worker   *Worker
	operator NumberedOperator
	next     Lane
	emit     Emit
	region   *spill.Region

	morsel  int
	held    []*vec.Batch
	hasTurn bool
	begun   bool // a morsel past Enough never begins in the next lane
}

func (l *orderedLane) Begin(morsel int) { l.morsel, l.hasTurn, l.begun = morsel, false, false }

func (l *orderedLane) full() bool { return l.Enough > 0 && l.rows.Load() >= l.Enough }

func (l *orderedLane) Push(batch *vec.Batch) error {
	if l.full() {
		return &l.Stop
	}
	if !l.hasTurn {
		if !l.turns.Has(l.morsel) && l.region.Size() < l.Account.Buffer() {
			l.held = append(l.held, l.region.Hold(batch))
			return nil
		}
		before, err := l.takeTurn()
		if err == nil {
			err = l.release(before)
		}
		if err != nil {
			return err
		}
	}
	return l.process(batch, l.rows.Add(int64(batch.Len))-int64(batch.Len))
}

// takeTurn waits for the turn, counts the held rows, and returns the number of rows before them.
func (l *orderedLane) takeTurn() (before int64, err error) {
	if err := l.turns.Wait(l.worker, l.morsel); err != nil {
		return 0, err
	}
	l.hasTurn, l.begun = true, !l.full()
	if l.begun {
		l.next.Begin(l.morsel)
	}
	before = l.rows.Load()
	for _, batch := range l.held {
		l.rows.Add(int64(batch.Len))
	}
	return before, nil
}

func (l *orderedLane) release(before int64) error {
	held := l.held
	l.held = l.held[:0]
	defer l.region.Free()
	for _, batch := range held {
		if err := l.process(batch, before); err != nil {
			return EndTrace(err, before, l.Name)
		}
		before += int64(batch.Len)
	}
	return nil
}

func (l *orderedLane) process(batch *vec.Batch, before int64) error {
	if !l.begun {
		return &l.Stop
	}
	err := l.operator(batch, before, l.emit)
	if err == nil && l.Enough > 0 && before+int64(batch.Len) >= l.Enough {
		return &l.Stop
	}
	return err
}

func (l *orderedLane) End() error {
	var before int64
	var err error
	if !l.hasTurn {
		if before, err = l.takeTurn(); err != nil {
			return err
		}
	}
	if !l.Serial {
		_ = l.turns.Pass() // no job is ever left here
	}
	if err = l.release(before); err != nil && !IsStop(err) {
		return err
	}
	if l.Serial {
		_ = l.turns.Pass()
	}
	if !l.begun {
		return &l.Stop
	}
	return EndLane(l.next, err)
}
