package dataflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
	"github.com/rowmill/rowmill/dataflow/internal/push"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// maxRestarts bounds the runs of one call when a source's schema keeps changing, as a file being rewritten might.
const maxRestarts = 100

// Opener starts a sink for the rows of root. It is called again, after Abort, if the run has to restart.
type Opener func(ctx context.Context, root plan.Node) (driver.Sink, error)

// Output is a frame and where its rows go. Connectors make these, for RunAll.
type Output struct {
	Frame *Frame
	Open  Opener
	// Stored says that the rows outlive the notebook, so that a sample is refused.
	Stored bool
}

// RunAll computes several outputs in one run, so that what they share is read and computed once.
// It returns the number of rows of each. If one fails, none is committed.
func RunAll(ctx context.Context, outputs ...Output) ([]int64, error) {
	for _, output := range outputs {
		if err := output.Frame.refuseSampledWrite(); err != nil && output.Stored {
			return nil, err
		}
	}
	done, err := run(ctx, outputs, func() bool { return true })
	if err != nil {
		return nil, err
	}
	return done.stats.Rows, nil
}

// Into writes the frame to a sink that stores it, and returns the number of rows. Connectors call it.
func (f *Frame) Into(ctx context.Context, open Opener) (int64, error) {
	rows, err := RunAll(ctx, Output{Frame: f, Open: open, Stored: true})
	if err != nil {
		return 0, err
	}
	return rows[0], nil
}

// Prepared returns the plan that Into would run: optimised, with its database parts as scans of a driver.Query.
func (f *Frame) Prepared(ctx context.Context) (plan.Node, error) {
	if err := f.refuseSampledWrite(); err != nil {
		return nil, err
	}
	ready, err := prepare(ctx, f)
	if err != nil {
		return nil, err
	}
	return ready.roots[0], nil
}

// Collect runs the frame and returns all its rows in memory.
func (f *Frame) Collect(ctx context.Context) (*vec.Table, error) {
	tables, err := CollectAll(ctx, f)
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

// CollectAll is Collect for several frames in one run, so that what they share is read and computed once.
func CollectAll(ctx context.Context, frames ...*Frame) ([]*vec.Table, error) {
	tables, outputs := make([]*vec.Table, len(frames)), make([]Output, len(frames))
	for i, f := range frames {
		outputs[i] = Output{Frame: f, Open: func(_ context.Context, root plan.Node) (driver.Sink, error) {
			tables[i] = &vec.Table{Schema: plan.Schema(root)}
			return driver.Each(func(batch *vec.Batch) error {
				tables[i].Batches = append(tables[i].Batches, batch)
				return nil
			}), nil
		}}
	}
	if _, err := RunAll(ctx, outputs...); err != nil {
		return nil, err
	}
	return tables, nil
}

// Batches runs the frame and calls take with each batch, one at a time and in row order. Memory stays flat.
func (f *Frame) Batches(ctx context.Context, take func(*vec.Batch) error) error {
	untouched := true
	sink := driver.Each(func(batch *vec.Batch) error {
		untouched = false
		return take(batch)
	})
	open := func(context.Context, plan.Node) (driver.Sink, error) { return sink, nil }
	_, err := run(ctx, []Output{{Frame: f, Open: open}}, func() bool { return untouched })
	return err
}

// Count runs the frame and returns its number of rows.
func (f *Frame) Count(ctx context.Context) (int64, error) {
	table, err := f.compose("Count", "", func(in *Frame) (*Frame, error) { return in.Agg("count(*) as n"), nil }).Collect(ctx)
	if err != nil {
		return 0, err
	}
	return table.Column(0).Int64s()[0], nil
}

// Local makes every later step run on this machine, and allows the download however large it is.
func (f *Frame) Local() *Frame { return f.placed("Local", false) }

// MustPush makes it an error for any step so far to run outside the database.
func (f *Frame) MustPush() *Frame { return f.placed("MustPush", true) }

func (f *Frame) placed(verb string, mustPush bool) *Frame {
	return f.step(verb, "", func(step plan.Step, in plan.Node) (plan.Node, error) {
		return &plan.Placement{Step: step, Input: in, MustPush: mustPush}, nil
	})
}

// prepared is plans that are ready for the executor and, once they have run, what that took.
type prepared struct {
	roots   []plan.Node
	reasons push.Reasons
	stats   *exec.Stats
}

// logical returns the frames' plans, up to date and sampled if that is switched on.
func logical(frames ...*Frame) ([]plan.Node, error) {
	rebinder := newRebinder()
	roots := make([]plan.Node, len(frames))
	for i, f := range frames {
		var err error
		if roots[i], err = rebinder.current(f); err != nil {
			return nil, err
		}
	}
	return rebinder.under.apply(frames, roots), nil
}

func prepare(ctx context.Context, frames ...*Frame) (*prepared, error) {
	roots, err := logical(frames...)
	if err != nil {
		return nil, err
	}
	if roots, err = opt.Optimize(ctx, roots...); err != nil {
		return nil, err
	}
	roots, reasons, err := push.Split(runInto, roots...)
	return &prepared{roots: roots, reasons: reasons}, err
}

func runInto(ctx context.Context, root plan.Node, sink driver.Sink) error {
	_, err := exec.Run(ctx, exec.Output{Root: root, Sink: sink})
	return err
}

// execute prepares the frames and hands them to do, again each time that a source widens while mayRestart holds.
func execute(ctx context.Context, frames []*Frame, mayRestart func() bool, do func([]plan.Node) (*exec.Stats, error)) (*prepared, error) {
	var cause error
	for restarts := 0; ; restarts++ {
		ready, err := prepare(ctx, frames...)
		if err != nil {
			if cause != nil {
				err = fmt.Errorf("%w, since %s", err, cause.Error())
			}
			return nil, err
		}
		if ready.stats, cause = do(ready.roots); cause == nil {
			return ready, nil
		}
		if !errors.Is(cause, driver.ErrSchemaChanged) || !mayRestart() || restarts == maxRestarts {
			return nil, cause
		}
	}
}

func run(ctx context.Context, outputs []Output, mayRestart func() bool) (*prepared, error) {
	frames := make([]*Frame, len(outputs))
	for i, output := range outputs {
		frames[i] = output.Frame
	}
	return execute(ctx, frames, mayRestart, func(roots []plan.Node) (*exec.Stats, error) {
		opened := make([]exec.Output, 0, len(roots))
		for i, root := range roots {
			sink, err := outputs[i].Open(ctx, root)
			if err != nil {
				for _, earlier := range opened {
					earlier.Sink.Abort()
				}
				return nil, err
			}
			opened = append(opened, exec.Output{Root: root, Sink: sink})
		}
		return exec.Run(ctx, opened...)
	})
}
