package driver

import (
	"context"
	"sync"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Stream returns a scanner over a cursor that only one goroutine may use at a time. Each batch is a morsel.
// Next returns io.EOF at the end; its batches are Stable or come from the arena that it is given.
func Stream(next func(context.Context, *vec.Arena) (*vec.Batch, error), closeCursor func() error) Scanner {
	return &stream{next: next, closeCursor: closeCursor}
}

type stream struct {
	next        func(context.Context, *vec.Arena) (*vec.Batch, error)
	closeCursor func() error

	mu      sync.Mutex
	claimed int
	err     error
}

func (s *stream) NewReader() Reader { return &streamReader{stream: s} }
func (s *stream) Close() error      { return s.closeCursor() }

type streamReader struct {
	*stream
	arena vec.Arena
	batch *vec.Batch
}

func (r *streamReader) Claim(ctx context.Context) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.arena.Reset()
		r.batch, r.err = r.next(ctx, &r.arena)
		r.claimed++
	}
	return r.claimed - 1, r.err
}

func (r *streamReader) Read(_ context.Context, emit func(*vec.Batch) error) error {
	return emit(r.batch)
}
