package driver

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// morselRows is large enough to make claiming free, and small enough to keep the workers evenly loaded.
const morselRows = 16 * vec.BatchRows

// Memory is a source over a table in memory. Reading it again costs nothing.
type Memory struct {
	// Table is never changed.
	Table *vec.Table
	// Known, unless nil, has statistics for each column.
	Known []ColumnStatistics
	// Sorted are the keys that the rows are sorted on, if any.
	Sorted []plan.FieldOrder
}

// SortedBy returns Sorted.
func (m *Memory) SortedBy() []plan.FieldOrder { return m.Sorted }

// Schema returns the table's columns.
func (m *Memory) Schema() types.Schema { return m.Table.Schema }

// String names the source by its size.
func (m *Memory) String() string { return fmt.Sprintf("%d rows in memory", m.Table.Len()) }

// Statistics returns the exact number of rows, and what is Known.
func (m *Memory) Statistics() Statistics {
	return Statistics{Rows: int64(m.Table.Len()), Exact: true, Columns: m.Known}
}

// Open starts a reading.
func (m *Memory) Open(_ context.Context, request Request) (Scanner, error) {
	scanner := &memoryScanner{fields: request.Fields}
	room := 0
	for _, batch := range m.Table.Batches {
		for from := 0; from < batch.Len; {
			if room == 0 {
				scanner.morsels, room = append(scanner.morsels, nil), morselRows
			}
			rows := min(room, batch.Len-from)
			last := &scanner.morsels[len(scanner.morsels)-1]
			*last = append(*last, rowRange{batch, from, from + rows})
			from, room = from+rows, room-rows
		}
	}
	return scanner, nil
}

type rowRange struct {
	batch    *vec.Batch
	from, to int
}

type memoryScanner struct {
	fields  []int
	morsels [][]rowRange
	claimed atomic.Int64
}

func (s *memoryScanner) NewReader() Reader {
	return &memoryReader{memoryScanner: s, out: vec.Batch{Columns: make([]*vec.Vector, len(s.fields))}}
}

func (s *memoryScanner) Close() error { return nil }

type memoryReader struct {
	*memoryScanner
	morsel int
	out    vec.Batch
}

func (r *memoryReader) Claim(context.Context) (int, error) {
	if r.morsel = int(r.claimed.Add(1)) - 1; r.morsel >= len(r.morsels) {
		return 0, io.EOF
	}
	return r.morsel, nil
}

func (r *memoryReader) Read(_ context.Context, emit func(*vec.Batch) error) error {
	for _, part := range r.morsels[r.morsel] {
		for from := part.from; from < part.to; from += vec.BatchRows {
			r.out.Len = min(vec.BatchRows, part.to-from)
			for i, field := range r.fields {
				column := part.batch.Columns[field]
				if r.out.Len < column.Len {
					column = column.Slice(nil, from, from+r.out.Len)
				}
				r.out.Columns[i] = column
			}
			if err := emit(&r.out); err != nil {
				return err
			}
		}
	}
	return nil
}

// Resident is a source that may cost nothing to read again, so that each branch of a plan can have a scan of its own.
type Resident interface {
	// Resident reports whether the rows are at hand without I/O.
	Resident() bool
}

// Resident returns true.
func (m *Memory) Resident() bool { return true }
