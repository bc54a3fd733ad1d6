// Package kernel runs notebooks of Go and SQL: for Jupyter with Serve, and without it with Run.
//
// Both take over the process's standard output and error, so a process runs one notebook at a time.
package kernel

import (
	"context"
	"errors"
	"fmt"
	"html"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/kernel/internal/display"
	"github.com/rowmill/rowmill/kernel/internal/magic"
	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/progress"
	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/nb"
)

// How the kernel is known to Jupyter.
const (
	Name        = "rowmill"
	DisplayName = "Go (rowmill)"
	Language    = "go"
)

// Toolchain returns the go command that compiles cells, or an error that says how to get one.
func Toolchain() (string, error) { return session.Toolchain() }

func languageInfo() map[string]any {
	return map[string]any{
		"name": Language, "version": strings.TrimPrefix(runtime.Version(), "go"), "mimetype": "text/x-go",
		"file_extension": ".go", "codemirror_mode": "go", "pygments_lexer": "go",
	}
}

// executor runs cells and gathers their output. Serve and Run differ in where cells come from and where output goes.
type executor struct {
	shell   *magic.Shell
	capture *output.Capture
	// batch takes the output of the running cell, and afterwards that of its goroutines.
	batch atomic.Pointer[output.Batch]
}

func newExecutor(options session.Options) (*executor, error) {
	x := &executor{shell: magic.NewShell(options)}
	x.batch.Store(output.NewBatch(func(output.Event) {}))
	var err error
	x.capture, err = output.StartCapture(func(e output.Event) { x.batch.Load().Add(e) })
	return x, err
}

func (x *executor) close() error {
	err := errors.Join(x.shell.Close(), x.capture.Close())
	x.batch.Load().Finish()
	return err
}

// Emit shows an event after all that has been printed so far.
func (x *executor) Emit(e output.Event) {
	x.capture.Sync()
	x.batch.Load().Add(e)
}

// flush delivers all output so far.
func (x *executor) flush() {
	x.capture.Sync()
	x.batch.Load().Finish()
}

// Divert sends output to sink until restore is called.
func (x *executor) Divert(sink output.Sink) (restore func()) {
	x.flush()
	diverted := output.NewBatch(sink)
	before := x.batch.Swap(diverted)
	return func() {
		x.flush()
		x.batch.CompareAndSwap(diverted, before) // a stopped cell may get here after the next has begun
	}
}

// runCell runs a cell and sends all its output to sink, including its last value or its error, which it also returns.
func (x *executor) runCell(ctx context.Context, count int, source string, sink output.Sink, bar *progress.Bar) *output.Event {
	x.batch.Swap(output.NewBatch(sink)).Finish()
	return x.attempt(ctx, bar, func(ctx context.Context) error {
		if err := x.capture.Reopen(); err != nil {
			return err
		}
		result, err := x.shell.Execute(ctx, session.Cell{Name: fmt.Sprintf("[%d]", count), Source: source})
		if err != nil || !result.HasValue {
			return err
		}
		var bundle output.Bundle
		if err := x.guard(ctx, func() (err error) {
			bundle, err = display.Bundle(ctx, result.Value)
			return err
		}); err != nil {
			return err
		}
		x.Emit(output.Event{Kind: output.Result, Count: count, Data: bundle})
		return nil
	})
}

// guard runs code that may call into a cell's own functions, such as a String method, as safely as a cell.
func (x *executor) guard(ctx context.Context, f func() error) error {
	var failure error
	// After an interrupt f may still be running, so failure is read only when it has ended.
	if err := x.shell.Session.Call(ctx, func() { failure = f() }); err != nil {
		return err
	}
	return failure
}

// attempt runs work with the engine's progress and remarks shown, and shows and returns its failure, if any.
func (x *executor) attempt(ctx context.Context, bar *progress.Bar, work func(context.Context) error) *output.Event {
	defer x.flush()
	notice := eachOnce(x.showRemark)
	ctx = driver.WithSettings(ctx, func(s *driver.Settings) { s.Progress, s.Notice = bar.Report, notice })
	err := survive(profiles.WithPrompter(ctx, nb.Password), work)
	bar.Clear()
	if err == nil {
		return nil
	}
	failure := describeFailure(ctx, err)
	if !errors.Is(context.Cause(ctx), errSuperseded) {
		x.Emit(failure)
	}
	return &failure
}

// survive keeps a fault of the kernel's own from taking the notebook's variables with it.
func survive(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = &session.Error{Kind: session.Panic, Message: fmt.Sprint(r)}
		}
	}()
	return work(ctx)
}

func (x *executor) showRemark(text string) {
	x.Emit(output.Event{Kind: output.Display, Data: output.Bundle{
		"text/plain": "note: " + text,
		"text/html":  `<div style="font-size:13px;opacity:.75">note: ` + html.EscapeString(text) + "</div>",
	}})
}

// eachOnce passes on each remark once, however many runs make it.
func eachOnce(show func(string)) func(string) {
	var seen sync.Map
	return func(text string) {
		if _, again := seen.LoadOrStore(text, true); !again {
			show(text)
		}
	}
}
