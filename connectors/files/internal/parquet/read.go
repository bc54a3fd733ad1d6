package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const sampleFiles = 64

type table struct {
	dataset.Common
	statistics driver.Statistics
	sortedBy   []plan.FieldOrder
}

// Format reads Parquet.
func Format(ctx context.Context, files []*input.File, options *spec.Options) (dataset.Table, error) {
	t := &table{Common: dataset.Common{Options: options}}
	samples := dataset.Samples(files, options, sampleFiles)
	var rows, size int64
	for _, file := range samples {
		f, err := open(ctx, file)
		if err != nil {
			return nil, err
		}
		f.Close()
		if _, err := t.Add(file.Path, f.schema); err != nil {
			return nil, err
		}
		rows, size, t.sortedBy = rows+f.meta.NumRows, size+file.Size(), f.sortedBy
	}
	if t.statistics = (driver.Statistics{Rows: rows, Exact: len(samples) == len(files)}); !t.statistics.Exact {
		t.statistics.Rows = dataset.Scale(rows, size, files)
	}
	return t, nil
}

func (t *table) Statistics() driver.Statistics { return t.statistics }
func (t *table) SortedBy() []plan.FieldOrder   { return t.sortedBy }

func (t *table) Start(request dataset.Request) (dataset.Reading, error) {
	return &reading{request, t}, nil
}

type reading struct {
	dataset.Request
	table *table
}

// cursor deals out the row groups of a file.
type cursor struct {
	*openFile
	places []int
	next   int
	passed atomic.Int64
}

func (c *cursor) Stored() int64 { return c.passed.Load() }

func (r *reading) Open(ctx context.Context, file *input.File) (dataset.Cursor, error) {
	f, err := open(ctx, file)
	if err != nil {
		return nil, err
	}
	c := &cursor{openFile: f}
	if c.places, err = r.table.Place(file.Path, f.schema, r.Request); err != nil {
		f.Close()
		return nil, err
	}
	return c, nil
}

func (r *reading) NewWorker() dataset.Worker {
	return &worker{reading: r, columns: make([]column, len(r.Columns)), out: vec.Batch{Columns: make([]*vec.Vector, len(r.Columns))}}
}

type worker struct {
	*reading
	cursor  *cursor
	group   int
	columns []column
	arena   vec.Arena
	out     vec.Batch
}

// column reads one column of a row group: by its decoder if it is a leaf, by nested if not, or as nulls if it is absent.
type column struct {
	decoder
	nested *pqarrow.ColumnReader
}

func (w *worker) Take(from dataset.Cursor) error {
	c := from.(*cursor)
	for c.next < c.meta.NumRowGroups() {
		w.cursor, w.group = c, c.next
		c.next++
		c.passed.Store(c.Size * int64(c.next) / int64(c.meta.NumRowGroups()))
		if group := c.meta.RowGroup(w.group); group.NumRows() > 0 && w.mayMatch(group) {
			return nil
		}
	}
	return io.EOF
}

func (w *worker) mayMatch(group *metadata.RowGroupMetaData) bool {
	allowed := true
	// Statistics that cannot be decoded rule nothing out.
	_ = dataset.Guarded(func() error {
		allowed = w.Hints.Allow(func(name string) (dataset.Range, bool) {
			i := slices.IndexFunc(w.Columns, func(f types.Field) bool { return f.Name == name })
			switch {
			case i < 0:
				return dataset.Range{}, false
			case w.cursor.places[i] < 0:
				return dataset.Range{AllNull: true}, true
			}
			return w.cursor.rangeOf(group, w.cursor.places[i], w.Columns[i].Type)
		})
		return nil
	})
	return allowed
}

func (w *worker) Load() error { return nil }

func (w *worker) Read(ctx context.Context, emit func(*vec.Batch) error) error {
	group := w.cursor.meta.RowGroup(w.group)
	if err := w.each(func(i int, c *column) error { return w.start(ctx, c, group, w.cursor.places[i]) }); err != nil {
		return err
	}
	for left := group.NumRows(); left > 0; left -= int64(w.out.Len) {
		if err := w.decode(int(min(left, vec.BatchRows))); err != nil {
			return err
		}
		if err := emit(&w.out); err != nil {
			return err
		}
	}
	err := w.each(func(i int, c *column) error {
		if c.importer.LostDigits {
			w.Remarks.Column(dataset.CutDigits, w.Columns[i].Name)
		}
		if c.left > 0 {
			return errors.New("it has more values than its row group has rows")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.cursor.Unchanged()
}

// each does a step for every column, and says where it failed.
func (w *worker) each(step func(i int, c *column) error) error {
	i := 0
	err := dataset.Guarded(func() error {
		for ; i < len(w.columns); i++ {
			if err := step(i, &w.columns[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		return nil
	}
	if changed := w.cursor.Unchanged(); changed != nil {
		return changed
	}
	return fmt.Errorf("%s is damaged or cannot be read, in column %q of row group %d: %s", w.cursor.Path, w.Columns[i].Name, w.group+1, err.Error())
}

func (w *worker) start(ctx context.Context, c *column, group *metadata.RowGroupMetaData, place int) (err error) {
	c.leaf, c.nested, c.dictionary, c.left = nil, nil, nil, 0
	if place < 0 {
		return nil
	}
	if c.leaf = w.cursor.leaves[place]; c.leaf != nil {
		_, err = w.openChunk(&c.pages, group, c.index)
		return err
	}
	leaves := map[int]bool{}
	if err := w.checkNested(&c.pages, group, w.cursor.arrow.Manifest.Fields[place], leaves); err != nil {
		return err
	}
	c.nested, err = w.cursor.arrow.GetFieldReader(ctx, place, leaves, []int{w.group})
	return err
}

func (w *worker) openChunk(p *pages, group *metadata.RowGroupMetaData, index int) (values int64, err error) {
	chunk, err := group.ColumnChunk(index)
	if err != nil {
		return 0, err
	}
	return chunk.NumValues(), p.reset(w.cursor.At, w.cursor.Size, chunk)
}

// checkNested lists the leaves of a nested column, and verifies their checksums, which arrow-go does not.
func (w *worker) checkNested(p *pages, group *metadata.RowGroupMetaData, field pqarrow.SchemaField, leaves map[int]bool) error {
	for _, child := range field.Children {
		if err := w.checkNested(p, group, child, leaves); err != nil {
			return err
		}
	}
	if len(field.Children) > 0 {
		return nil
	}
	leaves[field.ColIndex] = true
	values, err := w.openChunk(p, group, field.ColIndex)
	for h := (pageHeader{hasChecksum: true}); values > 0 && err == nil && h.hasChecksum; {
		if h, _, err = p.next(); h.kind != dictionaryPage {
			values -= int64(h.values)
		}
	}
	return err
}

// decode fills the batch with at most that many rows. It ends where any column's page does.
func (w *worker) decode(rows int) error {
	w.arena.Reset()
	err := w.each(func(_ int, c *column) error {
		if c.leaf == nil {
			return nil
		}
		n, err := c.available()
		rows = min(rows, n)
		return err
	})
	if err != nil {
		return err
	}
	w.out.Len = rows
	return w.each(func(i int, c *column) (err error) {
		var v *vec.Vector
		switch {
		case c.leaf != nil:
			v, err = c.read(&w.arena, rows)
		case c.nested != nil:
			v, err = c.readNested(w.cursor.stored[w.cursor.places[i]].Type, rows)
		default:
			v = vec.Repeat(w.Columns[i].Type, nil, rows)
		}
		if err == nil {
			w.out.Columns[i], err = dataset.Conform(v, w.Columns[i].Type)
		}
		return err
	})
}

func (c *column) readNested(t types.Type, rows int) (*vec.Vector, error) {
	chunked, err := c.nested.NextBatch(int64(rows))
	if err != nil {
		return nil, err
	}
	if chunked.Len() != rows {
		return nil, errShortPage
	}
	// arrow-go reuses some of the memory for the next batch, so the values are copied.
	defer chunked.Release()
	builder := vec.NewBuilder(t)
	for _, chunk := range chunked.Chunks() {
		v, err := c.importer.Vector(t, chunk)
		if err != nil {
			return nil, err
		}
		builder.AppendVector(v)
	}
	return builder.Finish(), nil
}
