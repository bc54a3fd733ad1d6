package driver

import (
	"context"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Sink takes the rows of one run. Workers encode in parallel, and hand over what they encoded in row order.
type Sink interface {
	// NewWriter returns a writer for one worker. Workers may call it at once.
	NewWriter() Writer
	// Commit makes the result visible, after every row has been flushed.
	Commit(ctx context.Context) error
	// Abort discards the result. It is called if the run or Commit fails.
	Abort()
}

// Writer is one worker's share of a Sink.
type Writer interface {
	// Write adds a batch to the writer's own buffer. Other writers run at the same time.
	Write(ctx context.Context, batch *vec.Batch) error
	// Flush hands over the buffer. It is called on one writer at a time, in row order.
	Flush(ctx context.Context) error
}

// Each returns a sink that calls take with each batch, one at a time and in row order. The batches are Stable.
func Each(take func(*vec.Batch) error) Sink { return eachSink(take) }

type eachSink func(*vec.Batch) error

func (s eachSink) NewWriter() Writer            { return &eachWriter{take: s} }
func (s eachSink) Commit(context.Context) error { return nil }
func (s eachSink) Abort()                       {}

type eachWriter struct {
	take    eachSink
	pending []*vec.Batch
}

func (w *eachWriter) Write(_ context.Context, batch *vec.Batch) error {
	if batch.Len > 0 {
		w.pending = append(w.pending, batch.Keep())
	}
	return nil
}

func (w *eachWriter) Flush(context.Context) error {
	pending := w.pending
	w.pending = nil
	for _, batch := range pending {
		if err := w.take(batch); err != nil {
			return err
		}
	}
	return nil
}

// Discard is a sink that keeps nothing.
var Discard Sink = discard{}

type discard struct{}

func (d discard) NewWriter() Writer                     { return d }
func (discard) Commit(context.Context) error            { return nil }
func (discard) Abort()                                  {}
func (discard) Write(context.Context, *vec.Batch) error { return nil }
func (discard) Flush(context.Context) error             { return nil }
