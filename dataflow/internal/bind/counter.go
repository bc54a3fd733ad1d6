package bind

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const counterMorselRows = 16 * vec.BatchRows

// counter is the source of that many numbers from 0, which workers can share out.
type counter int64

func (counter) Schema() types.Schema { return types.Schema{{Name: "index", Type: types.Int64}} }

func (c counter) String() string { return fmt.Sprintf("range(%d)", int64(c)) }

func (c counter) Version(context.Context) (string, error) { return c.String(), nil }

func (counter) Resident() bool { return true }

func (c counter) bounds() vec.Bounds { return vec.Bounds{Known: true, Max: max(int64(c)-1, 0)} }

func (c counter) Statistics() driver.Statistics {
	return driver.Statistics{Rows: int64(c), Exact: true, Columns: []driver.ColumnStatistics{{Bounds: c.bounds(), Distinct: int64(c)}}}
}

func (c counter) Open(_ context.Context, request driver.Request) (driver.Scanner, error) {
	return &counterScanner{counter: c, columns: len(request.Fields)}, nil
}

type counterScanner struct {
	counter
	columns int
	claimed atomic.Int64
}

func (s *counterScanner) NewReader() driver.Reader { return &counterReader{counterScanner: s} }

func (s *counterScanner) Close() error { return nil }

type counterReader struct {
	*counterScanner
	start int64
	arena vec.Arena
}

func (r *counterReader) Claim(context.Context) (int, error) {
	morsel := r.claimed.Add(1) - 1
	if r.start = morsel * counterMorselRows; r.start >= int64(r.counter) {
		return 0, io.EOF
	}
	return int(morsel), nil
}

func (r *counterReader) Read(_ context.Context, emit func(*vec.Batch) error) error {
	batch := &vec.Batch{Columns: make([]*vec.Vector, r.columns)}
	for end := min(r.start+counterMorselRows, int64(r.counter)); r.start < end; r.start += vec.BatchRows {
		r.arena.Reset()
		batch.Len = int(min(vec.BatchRows, end-r.start))
		for i := range batch.Columns {
			numbers := r.arena.New(types.Int64, batch.Len)
			for row, values := 0, numbers.Int64s(); row < len(values); row++ {
				values[row] = r.start + int64(row)
			}
			numbers.Bounds, batch.Columns[i] = r.bounds(), numbers
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
