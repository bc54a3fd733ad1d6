package script

import (
	"bufio"
	_ "embed" // the driver
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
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

func createArrow(path string, schema types.Schema) (func(*vec.Batch) error, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	buffered, layout := bufio.NewWriterSize(file, 256<<10), arrowconv.ArrowSchema(schema)
	writer := ipc.NewWriter(buffered, ipc.WithSchema(layout))
	return func(batch *vec.Batch) error {
		if batch == nil {
			return errors.Join(writer.Close(), buffered.Flush(), file.Close())
		}
		record, err := arrowconv.Record(layout, batch)
		if err != nil {
			return err
		}
		return writer.Write(record)
	}, nil
}

func readArrow(path string) (*vec.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := ipc.NewReader(file)
	if err != nil {
		return nil, err
	}
	table := &vec.Table{}
	if table.Schema, err = arrowconv.Schema(reader.Schema()); err != nil {
		return nil, err
	}
	var importer arrowconv.Importer
	for reader.Next() {
		record := reader.RecordBatch()
		record.Retain() // the vectors share its memory
		batch := &vec.Batch{Len: int(record.NumRows())}
		for i, field := range table.Schema {
			v, err := importer.Vector(field.Type, record.Column(i))
			if err == nil && importer.LostDigits {
				err = errors.New("it has nanoseconds, which would be lost; round it to microseconds")
			}
			if err != nil {
				return nil, fmt.Errorf("the column %q: %w", field.Name, err)
			}
			batch.Columns = append(batch.Columns, v)
		}
		table.Batches = append(table.Batches, batch)
	}
	return table, reader.Err()
}
