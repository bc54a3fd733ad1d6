package sched

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// ReadMorsel emits the rows of one morsel.
type ReadMorsel func(morsel int, emit Emit) error

// Morsels returns a source of count morsels. Start is called once by each worker that gets one.
func Morsels(count int, start func(w *Worker) ReadMorsel) Source {
	return &morsels{count: count, start: start}
}

type morsels struct {
	count   int
	start   func(w *Worker) ReadMorsel
	claimed atomic.Int64
}

func (s *morsels) Plentiful() bool                { return s.count > 1 }
func (s *morsels) Reader(w *Worker) driver.Reader { return &morselReader{morsels: s, worker: w} }

type morselReader struct {
	*morsels
	worker *Worker
	read   ReadMorsel
	morsel int
}

func (r *morselReader) Claim(context.Context) (int, error) {
	if r.morsel = int(r.claimed.Add(1)) - 1; r.morsel >= r.count {
		return 0, io.EOF
	}
	return r.morsel, nil
}

func (r *morselReader) Read(_ context.Context, emit Emit) error {
	if r.read == nil {
		r.read = r.start(r.worker)
	}
	return r.read(r.morsel, emit)
}
