// Package sched runs pipelines. Workers claim morsels from a source and push their batches through their own lanes
// of a chain of sinks. Where row order matters, lanes take turns by morsel number.
package sched

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Timer adds up the time that workers give to one step.
type Timer struct {
	Busy, Waiting atomic.Int64 // nanoseconds
}

// Worker is one of the goroutines of a run. It outlives any one pipeline.
type Worker struct {
	// Index numbers the workers from 0.
	Index int
	// Ctx ends when the work in hand is no longer wanted.
	Ctx context.Context

	timer *Timer
	since time.Duration
	_     [64]byte // keeps workers off each other's cache lines
}

var epoch = time.Now()

// Charge bills the worker's time from now on to timer, which may be nil, and returns the timer that paid until now.
func (w *Worker) Charge(timer *Timer) *Timer {
	now, before := time.Since(epoch), w.timer
	if before != nil {
		before.Busy.Add(int64(now - w.since))
	}
	w.timer, w.since = timer, now
	return before
}

// await blocks until ready is closed, and bills that time as waiting.
func (w *Worker) await(ready <-chan struct{}) error {
	timer := w.Charge(nil)
	start := w.since
	var err error
	select {
	case <-ready:
	case <-w.Ctx.Done():
		err = w.Ctx.Err()
	}
	if w.Charge(timer); timer != nil {
		timer.Waiting.Add(int64(w.since - start))
	}
	return err
}

// Pool is the workers of one run. It does one thing at a time, and the calling goroutine is worker 0.
type Pool struct {
	ctx     context.Context
	workers []Worker
}

// NewPool returns a pool of that many workers. It starts no goroutine.
func NewPool(ctx context.Context, workers int) *Pool {
	p := &Pool{ctx: ctx, workers: make([]Worker, workers)}
	for i := range p.workers {
		p.workers[i].Index, p.workers[i].Ctx = i, ctx
	}
	return p
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.workers) }

// Crew shares out jobs that need no order.
type Crew struct {
	ctx   context.Context
	size  int
	timer *Timer
}

// Crew returns all the workers, whose time goes to timer.
func (p *Pool) Crew(timer *Timer) Crew { return Crew{p.ctx, len(p.workers), timer} }

// Alone returns a crew that is only the calling goroutine, for work within a pipeline.
func Alone(ctx context.Context) Crew { return Crew{ctx: ctx, size: 1} }

// Size returns the number of workers.
func (c Crew) Size() int { return c.size }

// Err returns why the work is no longer wanted, or nil.
func (c Crew) Err() error { return c.ctx.Err() }

// For returns the crew that is worth starting for that many rows.
func (c Crew) For(rows int) Crew {
	const rowsPerWorker = 16 << 10
	c.size = max(1, min(c.size, rows/rowsPerWorker))
	return c
}

// Each calls do for the jobs from 0 up to count, and returns the first error.
func (c Crew) Each(count int, do func(worker, job int) error) error {
	var claimed atomic.Int64
	var failure atomic.Pointer[error]
	work := func(worker int) {
		clock := Worker{}
		clock.Charge(c.timer)
		defer clock.Charge(nil)
		err := Guard(func() error {
			for job := int(claimed.Add(1)) - 1; job < count && failure.Load() == nil; job = int(claimed.Add(1)) - 1 {
				if err := c.ctx.Err(); err != nil {
					return err
				}
				if err := do(worker, job); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			failure.CompareAndSwap(nil, &err)
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < min(c.size, count); worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Ranges calls do for consecutive ranges of at most step rows, which together cover all rows.
func (c Crew) Ranges(rows, step int, do func(worker, from, to int) error) error {
	return c.For(rows).Each((rows+step-1)/step, func(worker, job int) error {
		return do(worker, job*step, min(rows, (job+1)*step))
	})
}

// Guard calls do and turns a panic into an error, so that a fault in one run does not end the process.
func Guard(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}
