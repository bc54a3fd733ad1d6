package cellrt

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Run is one execution of a cell, with all the goroutines that it starts.
type Run struct {
	ctx     context.Context
	label   unsafe.Pointer
	stopped atomic.Bool
	done    chan struct{}
	entries atomic.Int64 // functions entered since the stop

	mu    sync.Mutex
	fault *Fault
	ended bool
	trace []Place
}

var (
	current atomic.Pointer[Run]
	runs    sync.Map // by label: those that have not ended, and those that were stopped
	// background stands for every run that has ended without being stopped.
	background = &Run{ctx: context.Background(), ended: true}
)

// goroutineLabel reads the profiler label, the one value that a goroutine inherits from its parent.
//
//go:linkname goroutineLabel runtime/pprof.runtime_getProfLabel
func goroutineLabel() unsafe.Pointer

//go:linkname setGoroutineLabel runtime/pprof.runtime_setProfLabel
func setGoroutineLabel(label unsafe.Pointer)

// Begin starts a run on the calling goroutine, which must have been given profiler labels of its own.
func Begin(ctx context.Context) *Run {
	r := &Run{ctx: ctx, label: goroutineLabel(), done: make(chan struct{})}
	current.Store(r)
	runs.Store(r.label, r)
	return r
}

// Current returns the run that the calling goroutine belongs to.
func Current() *Run {
	label := goroutineLabel()
	if r := current.Load(); r != nil && r.label == label {
		return r
	}
	if r, ok := runs.Load(label); ok {
		return r.(*Run)
	}
	return background
}

// Do calls f and returns the panic that ended it, if any.
func (r *Run) Do(f func()) (fault *Fault) {
	defer func() {
		if p := recover(); p != nil {
			fault = r.faultOf(p)
		}
	}()
	f()
	return nil
}

// Stop makes the run's goroutines panic with Stop at their next loop, channel operation or sleep.
// It reports false if the run has ended already.
func (r *Run) Stop(cause *Fault) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped.Load() {
		return true
	}
	if r.ended {
		return false
	}
	r.fault = cause
	r.stopped.Store(true)
	close(r.done)
	checkEveryCall()
	return true
}

// End lets the run's goroutines carry on in the background, unless it was stopped, in which case it returns the cause.
func (r *Run) End() *Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if !r.Stopped() {
		runs.Delete(r.label)
	}
	return r.fault
}

// Stopped reports whether the run was stopped. Loops ask it on every turn.
func (r *Run) Stopped() bool { return r.stopped.Load() }

// Done is closed when the run is stopped.
func (r *Run) Done() <-chan struct{} { return r.done }

// Poll panics if the run was stopped.
func (r *Run) Poll() {
	if r.Stopped() {
		panic(Halt())
	}
}

// Step comes between a cell's own statements. It notices a cancelled context at once, so that the statement after a
// call that the stop button cut short never runs.
func Step() {
	r := Current()
	if r.ctx.Err() != nil {
		r.Stop(&Fault{Value: Stop})
	}
	r.Poll()
}

// abort ends the run because of a fault on one of its goroutines. If the cell is over, it can only be reported.
func (r *Run) abort(f *Fault) {
	if !r.Stop(f) {
		fmt.Fprintf(os.Stderr, "a goroutine of an earlier cell ended: %v\n", f)
		for _, place := range f.Trace {
			fmt.Fprintf(os.Stderr, "  %v\n", place)
		}
	}
}
