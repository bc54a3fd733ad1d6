package sched

import (
	"math"
	"sync"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// SinkFunc is a Sink that is only its Lane method.
type SinkFunc func(w *Worker) (Lane, error)

// Lane calls f.
func (f SinkFunc) Lane(w *Worker) (Lane, error) { return f(w) }

// Operator is one worker's instance of a streaming step, which emits any number of batches for each that it takes.
type Operator func(in *vec.Batch, emit Emit) error

// Through returns a sink that passes rows through an operator on their way to next.
func Through(next Sink, start func(w *Worker) (Operator, error)) Sink {
	return SinkFunc(func(w *Worker) (Lane, error) {
		operator, err := start(w)
		if err != nil {
			return nil, err
		}
		lane, err := next.Lane(w)
		if err != nil {
			return nil, err
		}
		return &operatorLane{Lane: lane, operator: operator, emit: emitTo(w, lane)}, nil
	})
}

// emitTo looks for cancellation too, because one batch may turn into any number.
func emitTo(w *Worker, lane Lane) Emit {
	return func(batch *vec.Batch) error {
		if err := w.Ctx.Err(); err != nil || batch.Len == 0 {
			return err
		}
		return lane.Push(batch)
	}
}

type operatorLane struct {
	Lane
	operator Operator
	emit     Emit
}

func (l *operatorLane) Push(batch *vec.Batch) error { return l.operator(batch, l.emit) }

// Take is the last step of a pipeline. Positions rise with row order, and row i of the batch has position first+i.
type Take func(batch *vec.Batch, first int64) error

// morselBits is the part of a position that counts rows within a morsel.
const morselBits = 36

// Into returns a sink that ends a pipeline.
func Into(start func(w *Worker) (Take, error)) Sink {
	return SinkFunc(func(w *Worker) (Lane, error) {
		take, err := start(w)
		return &lastLane{take: take}, err
	})
}

type lastLane struct {
	take     Take
	position int64
}

func (l *lastLane) Begin(morsel int) { l.position = int64(morsel) << morselBits }
func (l *lastLane) End() error       { return nil }

func (l *lastLane) Push(batch *vec.Batch) error {
	l.position += int64(batch.Len)
	return l.take(batch, l.position-int64(batch.Len))
}

// Positioned is Through for an operator that is told positions, as a Take is. No worker waits for another.
func Positioned(next Sink, start func(w *Worker) (NumberedOperator, error)) Sink {
	return SinkFunc(func(w *Worker) (Lane, error) {
		operator, err := start(w)
		if err != nil {
			return nil, err
		}
		lane, err := next.Lane(w)
		if err != nil {
			return nil, err
		}
		emit := emitTo(w, lane)
		take := func(batch *vec.Batch, first int64) error { return operator(batch, first, emit) }
		return &positionedLane{lastLane{take: take}, lane}, nil
	})
}

type positionedLane struct {
	lastLane
	next Lane
}

func (l *positionedLane) End() error { return l.next.End() }

func (l *positionedLane) Begin(morsel int) {
	l.lastLane.Begin(morsel)
	l.next.Begin(morsel)
}

// Sequence lets several pipelines feed one sink, one after another.
type Sequence struct {
	sink  Sink
	lanes []*sequenceLane
	base  int
}

// Sequence returns a sequence that feeds sink.
func (p *Pool) Sequence(sink Sink) *Sequence {
	return &Sequence{sink: sink, lanes: make([]*sequenceLane, p.Size())}
}

// Next returns the sink for the next pipeline. The one before has ended.
func (s *Sequence) Next() Sink {
	for _, lane := range s.lanes {
		if lane != nil {
			s.base = max(s.base, lane.next)
		}
	}
	return SinkFunc(func(w *Worker) (Lane, error) {
		if s.lanes[w.Index] == nil {
			lane, err := s.sink.Lane(w)
			if err != nil {
				return nil, err
			}
			s.lanes[w.Index] = &sequenceLane{Lane: lane, sequence: s}
		}
		return s.lanes[w.Index], nil
	})
}

type sequenceLane struct {
	Lane
	sequence *Sequence
	next     int
}

func (l *sequenceLane) Begin(morsel int) {
	l.next = l.sequence.base + morsel + 1
	l.Lane.Begin(l.next - 1)
}

// Tee is a sink that gives every batch to several others, for as long as any of them wants rows.
type Tee struct {
	sinks []Sink
	stop  Stop

	mu        sync.Mutex
	stops     []error
	stoppedAt []int
}

// NewTee returns a tee into sinks.
func NewTee(sinks ...Sink) *Tee {
	t := &Tee{sinks: sinks, stops: make([]error, len(sinks)), stoppedAt: make([]int, len(sinks))}
	for i := range t.stoppedAt {
		t.stoppedAt[i] = math.MaxInt
	}
	return t
}

// Outcome returns what a pipeline into the ith sink alone would have returned, given what the shared one did.
func (t *Tee) Outcome(i int, err error) error {
	if err != nil && !IsStop(err) {
		return err
	}
	return t.stops[i]
}

// Lane returns a lane into every sink.
func (t *Tee) Lane(w *Worker) (Lane, error) {
	l := &teeLane{tee: t, stopped: make([]bool, len(t.sinks)), open: len(t.sinks)}
	for _, sink := range t.sinks {
		lane, err := sink.Lane(w)
		if err != nil {
			return nil, err
		}
		l.lanes = append(l.lanes, lane)
	}
	return l, nil
}

type teeLane struct {
	tee     *Tee
	lanes   []Lane
	stopped []bool
	open    int
	morsel  int
}

// Begin and End reach stopped sinks too, since another worker may be waiting there for this morsel.
func (l *teeLane) Begin(morsel int) {
	l.morsel = morsel
	for _, lane := range l.lanes {
		lane.Begin(morsel)
	}
}

func (l *teeLane) Push(batch *vec.Batch) error {
	for i, lane := range l.lanes {
		if !l.stopped[i] {
			if err := l.note(i, lane.Push(batch)); err != nil {
				return err
			}
		}
	}
	return l.outcome()
}

func (l *teeLane) End() error {
	for i, lane := range l.lanes {
		if err := l.note(i, lane.End()); err != nil {
			return err
		}
	}
	return l.outcome()
}

func (l *teeLane) note(i int, err error) error {
	if !IsStop(err) {
		return err
	}
	if !l.stopped[i] {
		l.stopped[i] = true
		l.open--
	}
	l.tee.mu.Lock()
	defer l.tee.mu.Unlock()
	if l.morsel <= l.tee.stoppedAt[i] {
		l.tee.stoppedAt[i], l.tee.stops[i] = l.morsel, err
	}
	return nil
}

func (l *teeLane) outcome() error {
	if l.open == 0 {
		return &l.tee.stop
	}
	return nil
}
