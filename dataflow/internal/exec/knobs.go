package exec

import (
	"context"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Knobs are hostile settings for tests. None may change a result.
type Knobs struct {
	// BatchRows, if positive, cuts every batch down to that size, and makes each batch of a source a morsel.
	BatchRows int
	// Spill sends to disk all that can go there.
	Spill bool
	// ConstantHash makes all keys collide.
	ConstantHash bool
}

type knobsKey struct{}

// WithKnobs returns a context whose runs use the knobs.
func WithKnobs(ctx context.Context, knobs Knobs) context.Context {
	return context.WithValue(ctx, knobsKey{}, knobs)
}

// batchRows is the size of the batches that steps make.
func (k Knobs) batchRows() int {
	if k.BatchRows > 0 {
		return k.BatchRows
	}
	return vec.BatchRows
}

// morselRows is the size of the morsels that steps make.
func (k Knobs) morselRows() int {
	if k.BatchRows > 0 {
		return 2 * k.BatchRows
	}
	return 16 * vec.BatchRows
}

func (k Knobs) rebatch(sink sched.Sink) sched.Sink {
	if k.BatchRows <= 0 {
		return sink
	}
	return sched.Through(sink, func(*sched.Worker) (sched.Operator, error) {
		var p picker
		return func(in *vec.Batch, emit sched.Emit) error { return p.emitSlices(in, 0, in.Len, k.BatchRows, emit) }, nil
	})
}

// shred returns a scanner of the same rows in tiny morsels.
func (k Knobs) shred(scanner driver.Scanner) driver.Scanner {
	if k.BatchRows <= 0 {
		return scanner
	}
	reader := scanner.NewReader()
	var pending []*vec.Batch
	cut := func(batch *vec.Batch) error {
		for from := 0; from < batch.Len; from += k.BatchRows {
			pending = append(pending, batch.Slice(nil, from, min(batch.Len, from+k.BatchRows)).Keep())
		}
		return nil
	}
	return driver.Stream(func(ctx context.Context, _ *vec.Arena) (*vec.Batch, error) {
		for len(pending) == 0 {
			if _, err := reader.Claim(ctx); err != nil {
				return nil, err
			}
			if err := reader.Read(ctx, cut); err != nil {
				return nil, err
			}
		}
		next := pending[0]
		pending = pending[1:]
		return next, nil
	}, scanner.Close)
}
