package session

import (
	"context"
	"reflect"
	"runtime/pprof"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// patience is how long a stopped cell gets to unwind. One that is blocked where no stop can reach it, as in
// sync.WaitGroup.Wait, is then left behind; it ends at its next statement or loop if it ever wakes.
const patience = 500 * time.Millisecond

// Call runs f, which may call the notebook's functions, with the same guards as a cell. Any error is an *Error.
// If ctx is cancelled, f may still be blocked when Call returns.
func (s *Session) Call(ctx context.Context, f func()) error {
	if before := s.notebook.Context.Value(); before.IsValid() {
		defer s.notebook.Context.Declare(before.Addr())
	}
	return s.run(ctx, f)
}

func (s *Session) run(ctx context.Context, f func()) error {
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	s.notebook.Context.Declare(reflect.ValueOf(new(ctx)))
	started, ended := make(chan *cellrt.Run, 1), make(chan *cellrt.Fault, 1)
	go func() {
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("rowmill", "cell")))
		run := cellrt.Begin(ctx)
		started <- run
		var fault *cellrt.Fault
		defer func() { ended <- fault }() // It is deferred for the sake of runtime.Goexit.
		fault = run.Do(f)
	}()
	run := <-started

	var fault *cellrt.Fault
	select {
	case fault = <-ended:
	case <-ctx.Done():
		run.Stop(&cellrt.Fault{Value: cellrt.Stop})
		fault = await(ended)
	case <-run.Done():
		fault = await(ended)
	}
	// The cell's own panic knows where it happened, but a stop may only be the echo of another goroutine's fault.
	if cause := run.End(); cause != nil && (fault == nil || fault.Value == cellrt.Stop && cause.Value != cellrt.Stop) {
		fault = cause
	}
	if fault == nil {
		return nil
	}
	return failure(ctx, fault)
}

func await(ended <-chan *cellrt.Fault) *cellrt.Fault {
	select {
	case fault := <-ended:
		return fault
	case <-time.After(patience):
		return nil
	}
}
