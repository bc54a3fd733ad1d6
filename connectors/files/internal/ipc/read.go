// Package ipc reads and writes Apache Arrow's file and stream formats.
package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	fileMagic   = "ARROW1"
	sampleFiles = 64
	// morselRows divides the very long batches that some programs write.
	morselRows = 16 * vec.BatchRows
)

type table struct{ dataset.Common }

// Format reads either of Arrow's formats, which a file's first bytes tell apart.
func Format(ctx context.Context, files []*input.File, options *spec.Options) (dataset.Table, error) {
	t := &table{dataset.Common{Options: options}}
	for _, file := range dataset.Samples(files, options, sampleFiles) {
		c, err := open(ctx, file, input.Peek)
		if err != nil {
			return nil, err
		}
		c.Close()
		if _, err := t.Add(file.Path, c.schema); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *table) Statistics() driver.Statistics { return driver.Statistics{Rows: -1} }

func (t *table) Start(request dataset.Request) (dataset.Reading, error) {
	return &reading{request, t}, nil
}

type cursor struct {
	*input.Handle
	schema types.Schema
	places []int
	next   func() (arrow.RecordBatch, error)
	// record is being dealt out, and from is its first row that has not been.
	record arrow.RecordBatch
	from   int64
}

func open(ctx context.Context, file *input.File, access input.Access) (*cursor, error) {
	h, err := file.Open(ctx, input.Peek)
	if err != nil {
		return nil, err
	}
	isFile := string(h.Start(len(fileMagic))) == fileMagic
	if h.Close(); isFile {
		h, err = file.OpenAt(ctx)
	} else {
		h, err = file.Open(ctx, access)
	}
	if err != nil {
		return nil, err
	}
	c := &cursor{Handle: h}
	var schema *arrow.Schema
	err = dataset.Guarded(func() error {
		if isFile {
			r, err := arrowipc.NewFileReader(io.NewSectionReader(h.At, 0, h.Size))
			if err == nil {
				schema, c.next = r.Schema(), r.Read
			}
			return err
		}
		r, err := arrowipc.NewReader(bufio.NewReader(h))
		if err == nil {
			schema, c.next = r.Schema(), r.Read
		}
		return err
	})
	if err != nil {
		err = c.damaged(err)
	} else if c.schema, err = arrowconv.Schema(schema); err != nil {
		err = fmt.Errorf("%s: %w", h.Path, err)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return c, nil
}

func (c *cursor) damaged(cause error) error {
	if errors.Is(cause, context.Canceled) {
		return cause
	}
	return fmt.Errorf("%s is damaged, or is not Arrow data: %s", c.Path, cause.Error())
}

type reading struct {
	dataset.Request
	table *table
}

func (r *reading) Open(ctx context.Context, file *input.File) (dataset.Cursor, error) {
	c, err := open(ctx, file, input.Whole)
	if err != nil {
		return nil, err
	}
	if c.places, err = r.table.Place(file.Path, c.schema, r.Request); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (r *reading) NewWorker() dataset.Worker { return &worker{reading: r} }

type worker struct {
	*reading
	cursor *cursor
	record arrow.RecordBatch
	arena  vec.Arena
}

func (w *worker) Take(from dataset.Cursor) error {
	c := from.(*cursor)
	err := dataset.Guarded(func() (err error) {
		for c.record == nil || c.from >= c.record.NumRows() {
			if c.record, err = c.next(); err != nil {
				return err
			}
			c.record.Retain()
			c.from = 0
		}
		to := min(c.from+morselRows, c.record.NumRows())
		w.cursor, w.record, c.from = c, c.record.NewSlice(c.from, to), to
		return nil
	})
	switch {
	case err == nil:
		return nil
	case c.Unchanged() != nil:
		return c.Unchanged()
	case err == io.EOF: //nolint:errorlint // an end that is wrapped came in the middle of a message
		return io.EOF
	}
	return c.damaged(err)
}

func (w *worker) Load() error { return nil }

func (w *worker) Read(_ context.Context, emit func(*vec.Batch) error) error {
	batch := &vec.Batch{Len: int(w.record.NumRows())}
	for i, at := range w.cursor.places {
		wanted := w.Columns[i]
		if at < 0 {
			batch.Columns = append(batch.Columns, vec.Repeat(wanted.Type, nil, batch.Len))
			continue
		}
		var importer arrowconv.Importer
		v, err := importer.Vector(w.cursor.schema[at].Type, w.record.Column(at))
		if err == nil {
			v, err = dataset.Conform(v, wanted.Type)
		}
		if err != nil {
			return fmt.Errorf("%s, column %q: %w", w.cursor.Path, wanted.Name, err)
		}
		if importer.LostDigits {
			w.Remarks.Column(dataset.CutDigits, wanted.Name)
		}
		batch.Columns = append(batch.Columns, v)
	}
	for from := 0; from < batch.Len; from += vec.BatchRows {
		w.arena.Reset()
		if err := emit(batch.Slice(&w.arena, from, min(from+vec.BatchRows, batch.Len))); err != nil {
			return err
		}
	}
	return nil
}
