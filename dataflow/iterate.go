package dataflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// EachRow runs the frame and calls visit for each row, in order, until it returns an error.
func (f *Frame) EachRow(ctx context.Context, visit func(*Row) error) error {
	walker := rowWalker{frame: f}
	return f.Batches(ctx, func(batch *vec.Batch) error { return walker.walk(batch, visit) })
}

var errLoopLeft = errors.New("the loop was left")

// Rows returns the rows for a loop, `for row, err := range frame.Rows(ctx)`. A failure comes last, with a nil row.
func (f *Frame) Rows(ctx context.Context) func(yield func(*Row, error) bool) {
	return func(yield func(*Row, error) bool) {
		// The loop's body must run on the caller's goroutine, so a worker lends it each batch.
		ctx, cancel := context.WithCancel(ctx)
		batches, done := make(chan *vec.Batch), make(chan error, 1)
		go func() {
			defer close(batches)
			done <- f.Batches(ctx, func(batch *vec.Batch) error {
				select {
				case batches <- batch:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		}()
		defer func() {
			cancel()
			for range batches {
			}
		}()
		walker := rowWalker{frame: f}
		for batch := range batches {
			err := walker.walk(batch, func(row *Row) error {
				if !yield(row, nil) {
					return errLoopLeft
				}
				return nil
			})
			if err != nil {
				if !errors.Is(err, errLoopLeft) {
					yield(nil, err)
				}
				return
			}
		}
		if err := <-done; err != nil {
			yield(nil, err)
		}
	}
}

// rowWalker shows batches as rows.
type rowWalker struct {
	frame *Frame
	row   Row
	arena vec.Arena
	seen  int64
}

func (w *rowWalker) walk(batch *vec.Batch, visit func(*Row) error) error {
	if w.seen == 0 { // only now is the schema certain: a source may have widened
		w.row.inputs.schema = w.frame.Schema()
	}
	w.arena.Reset()
	w.row.batch = batch.Flatten(&w.arena)
	for w.row.index = 0; w.row.index < batch.Len; w.row.index++ {
		w.seen++
		if err := visit(&w.row); err != nil {
			return err
		}
		if w.row.err != nil {
			return fmt.Errorf("row %d: %w", w.seen, w.row.err)
		}
	}
	return nil
}
