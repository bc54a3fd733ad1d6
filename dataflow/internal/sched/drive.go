package sched

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Emit passes a batch on.
type Emit = func(*vec.Batch) error

// Source gives morsels, as a driver.Scanner does.
type Source interface {
	// Reader returns one worker's reader.
	Reader(w *Worker) driver.Reader
	// Plentiful reports whether there is known to be work for more than one worker.
	Plentiful() bool
}

// Sink takes the rows of a pipeline. It is asked for at most one lane for each worker, maybe at once.
type Sink interface {
	Lane(w *Worker) (Lane, error)
}

// Lane is one worker's way into a Sink. Morsels are numbered from 0 without gaps, and a lane sees rising numbers.
type Lane interface {
	Begin(morsel int)
	// Push takes a batch that is not empty, and is valid until it returns.
	Push(batch *vec.Batch) error
	// End follows Begin, unless Push gave an error other than a Stop.
	End() error
}

// Stop is the error with which a sink says that it wants no later row. Whoever made it ends its journey.
type Stop struct{ _ byte }

func (*Stop) Error() string { return "no more rows are wanted" }

// IsStop reports whether err is a Stop.
func IsStop(err error) bool {
	if err == nil {
		return false
	}
	_, ok := errors.AsType[*Stop](err)
	return ok
}

// Drive pushes all of a source into a sink, and bills the reading to timer. If morsels fail, the earlier ones are
// finished and the error is that of the first, so it does not depend on the number of workers.
func (p *Pool) Drive(source Source, sink Sink, timer *Timer) error {
	d := &drive{pool: p, source: source, sink: sink, timer: timer, failedAt: math.MaxInt}
	d.seats = make([]seat, len(p.workers))
	if source.Plentiful() {
		d.recruit()
	}
	d.work(&p.workers[0])
	d.helpers.Wait()
	if d.err != nil {
		d.place()
	}
	return d.err
}

type drive struct {
	pool      *Pool
	source    Source
	sink      Sink
	timer     *Timer
	helpers   sync.WaitGroup
	recruited bool // only worker 0 changes it, before any other starts

	mu       sync.Mutex
	seats    []seat
	rows     []int64 // of each morsel that is done, or unclaimed
	gap      int     // the first morsel that no worker has reported as claimed
	failedAt int
	err      error
}

type seat struct {
	morsel int // or claiming
	cancel context.CancelFunc
}

const unclaimed, claiming = -1, -1

// recruit starts the other workers. It is put off until there is a second batch, so a small input runs inline.
func (d *drive) recruit() {
	if d.recruited {
		return
	}
	d.recruited = true
	for i := 1; i < len(d.seats); i++ {
		d.helpers.Go(func() { d.work(&d.pool.workers[i]) })
	}
}

func (d *drive) work(w *Worker) {
	ctx, cancel := context.WithCancel(d.pool.ctx)
	defer cancel()
	d.mu.Lock()
	d.seats[w.Index] = seat{claiming, cancel}
	late := d.err != nil
	d.mu.Unlock()
	if late {
		return
	}
	w.Ctx = ctx
	w.Charge(d.timer)
	if err := Guard(func() error { return d.pump(w) }); err != nil {
		d.fail(w, err)
	}
	w.Charge(nil)
	w.Ctx = d.pool.ctx
}

func (d *drive) pump(w *Worker) error {
	var lane Lane
	var rows int64
	reader := d.source.Reader(w)
	emit := func(batch *vec.Batch) error {
		if err := w.Ctx.Err(); err != nil || batch.Len == 0 {
			return err
		}
		if rows > 0 {
			d.recruit()
		}
		if err := lane.Push(batch); err != nil {
			return pinRow(err, reader, rows)
		}
		rows += int64(batch.Len)
		return nil
	}
	for {
		if err := w.Ctx.Err(); err != nil {
			return err
		}
		morsel, err := reader.Claim(w.Ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a source that was cut short
			return nil
		}
		if err != nil || !d.claimed(w, morsel) {
			return err
		}
		if morsel > 0 {
			d.recruit()
		}
		if lane == nil {
			if lane, err = d.sink.Lane(w); err != nil {
				return err
			}
		}
		rows = 0
		lane.Begin(morsel)
		if err := EndLane(lane, reader.Read(w.Ctx, emit)); err != nil || !d.finished(w, morsel, rows) {
			return err
		}
	}
}

// EndLane ends a morsel whose pushing came to err, and returns the outcome of the whole morsel.
func EndLane(lane Lane, err error) error {
	if err == nil || IsStop(err) {
		if endErr := lane.End(); endErr != nil {
			return endErr
		}
	}
	return err
}

// claimed notes a worker's morsel, and reports whether it is still wanted.
func (d *drive) claimed(w *Worker, morsel int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seats[w.Index].morsel = morsel
	for len(d.rows) <= morsel {
		d.rows = append(d.rows, unclaimed)
	}
	d.rows[morsel] = 0
	for d.gap < len(d.rows) && d.rows[d.gap] != unclaimed {
		d.gap++
	}
	d.dismiss()
	return morsel < d.failedAt
}

// finished notes the end of a morsel, and reports whether to claim another.
func (d *drive) finished(w *Worker, morsel int, rows int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.rows[morsel], d.seats[w.Index].morsel = rows, claiming
	return d.err == nil
}

func (d *drive) fail(w *Worker, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := d.seats[w.Index].morsel
	if at == claiming {
		at = d.gap
	}
	if at < d.failedAt {
		d.failedAt, d.err = at, err
		d.dismiss()
	}
}

// dismiss interrupts the workers that are past the failure.
func (d *drive) dismiss() {
	if d.err == nil {
		return
	}
	for _, s := range d.seats {
		if s.cancel != nil && (s.morsel >= d.failedAt || s.morsel == claiming && d.gap >= d.failedAt) {
			s.cancel()
		}
	}
}

// place turns an error's row within its morsel into a row of the source.
func (d *drive) place() {
	if e, ok := errors.AsType[*RowError](d.err); ok && e.state == inMorsel {
		for _, rows := range d.rows[:d.failedAt] {
			e.Row += rows
		}
		e.state = inSource
	}
}
