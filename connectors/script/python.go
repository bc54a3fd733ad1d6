package script

import (
	"bytes"
	"context"
	_ "embed" // the driver
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

//go:embed driver.py
var pythonDriver string

var pythonLanguage = &language{
	name: "Python", driverFile: "rowmill_driver.py", driver: pythonDriver, find: FindPython, create: createArrow, read: readArrow,
}

// NewPython returns a Python interpreter, which starts with its first cell. Frames cross as Arrow, so they need pyarrow.
func NewPython() Interpreter { return &session{language: pythonLanguage} }

func checkLibrary(name string) error {
	if !slices.Contains([]string{"", "pandas", "polars", "pyarrow"}, name) {
		return fmt.Errorf("a frame can be pandas, polars or pyarrow, not %q", name)
	}
	return nil
}

// arrowSink writes an Arrow stream. Each worker encodes its own batches.
type arrowSink struct {
	file   *os.File
	schema *arrow.Schema
}

func createArrow(path string, schema types.Schema) (driver.Sink, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	s := &arrowSink{file, arrowconv.ArrowSchema(schema)}
	header := ipc.GetSchemaPayload(s.schema, memory.DefaultAllocator)
	if _, err := header.WritePayload(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *arrowSink) NewWriter() driver.Writer     { return &arrowWriter{arrowSink: s} }
func (s *arrowSink) Commit(context.Context) error { return s.file.Close() }
func (s *arrowSink) Abort()                       { s.file.Close() }

type arrowWriter struct {
	*arrowSink
	arena   vec.Arena
	encoded bytes.Buffer
}

func (w *arrowWriter) Write(_ context.Context, batch *vec.Batch) error {
	w.arena.Reset()
	record, err := arrowconv.Record(&w.arena, w.schema, batch)
	if err != nil {
		return err
	}
	payload, err := ipc.GetRecordBatchPayload(record)
	if err == nil {
		_, err = payload.WritePayload(&w.encoded)
	}
	return err
}

func (w *arrowWriter) Flush(context.Context) error {
	_, err := w.encoded.WriteTo(w.file)
	return err
}

// readArrow reads Arrow's file format, whose batches can be read on every core at once.
func readArrow(path string) (*vec.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, err
	}
	table := &vec.Table{Batches: make([]*vec.Batch, reader.NumRecords())}
	if table.Schema, err = arrowconv.Schema(reader.Schema()); err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range table.Batches {
		group.Go(func() error {
			record, err := reader.RecordBatchAt(i)
			if err == nil {
				table.Batches[i], err = exactBatch(table.Schema, record)
			}
			return err
		})
	}
	return table, group.Wait()
}

func exactBatch(schema types.Schema, record arrow.RecordBatch) (*vec.Batch, error) {
	var importer arrowconv.Importer
	batch := &vec.Batch{Len: int(record.NumRows())}
	for i, field := range schema {
		v, err := importer.Vector(field.Type, record.Column(i))
		if err == nil && importer.LostDigits {
			err = errors.New("it has nanoseconds, which would be lost; round it to microseconds")
		}
		if err != nil {
			return nil, fmt.Errorf("the column %q: %w", field.Name, err)
		}
		batch.Columns = append(batch.Columns, v)
	}
	return batch, nil
}
