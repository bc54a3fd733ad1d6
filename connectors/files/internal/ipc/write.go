package ipc

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

type recordWriter interface {
	Write(arrow.RecordBatch) error
	io.Closer
}

// NewSink returns a sink that writes Arrow's stream format, or else its file format.
func NewSink(target output.Target, schema types.Schema, stream bool) (driver.Sink, error) {
	s := &sink{target: output.Buffered(target), schema: arrowconv.ArrowSchema(schema)}
	if stream {
		s.out = arrowipc.NewWriter(s.target, arrowipc.WithSchema(s.schema))
		return s, nil
	}
	var err error
	s.out, err = arrowipc.NewFileWriter(s.target, arrowipc.WithSchema(s.schema))
	return s, err
}

type sink struct {
	target output.Target
	schema *arrow.Schema
	out    recordWriter
}

func (s *sink) NewWriter() driver.Writer { return &writer{sink: s} }
func (s *sink) Abort()                   { s.target.Abort() }

func (s *sink) Commit(context.Context) error {
	if err := s.out.Close(); err != nil {
		return err
	}
	return s.target.Commit()
}

type writer struct {
	*sink
	pending []arrow.RecordBatch
}

func (w *writer) Write(_ context.Context, batch *vec.Batch) error {
	record, err := arrowconv.Record(nil, w.schema, batch.Keep())
	if err == nil && batch.Len > 0 {
		w.pending = append(w.pending, record)
	}
	return err
}

func (w *writer) Flush(context.Context) error {
	pending := w.pending
	w.pending = nil
	for _, record := range pending {
		if err := w.out.Write(record); err != nil {
			return err
		}
	}
	return nil
}
