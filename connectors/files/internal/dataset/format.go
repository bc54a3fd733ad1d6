// Package dataset makes one source of many files: it adds the columns that come from their paths, leaves out the
// files that a filter rules out, and notices files that have changed. Each format plugs in as a Table.
package dataset

import (
	"context"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Format works out what files hold. It looks at no more of them than it must.
type Format func(ctx context.Context, files []*input.File, options *spec.Options) (Table, error)

// Table is what a format knows of some files. It may also be a plan.SortedSource's SortedBy, and Decided.
type Table interface {
	// Schema returns the columns. It changes only together with an error that wraps driver.ErrSchemaChanged.
	Schema() types.Schema
	Statistics() driver.Statistics
	// Start begins one reading.
	Start(request Request) (Reading, error)
}

// Decided is a Table that can say what it worked out, as options that would make it certain.
type Decided interface {
	Decisions() []spec.Setting
}

// Request says what a reading is for.
type Request struct {
	// Columns are the wanted columns, and Fields their positions in the table's schema.
	Columns types.Schema
	Fields  []int
	// Files are those that will be read.
	Files   []*input.File
	Hints   Hints
	Remarks *Remarks
}

// Reading is one run over a table's files.
type Reading interface {
	// Open starts on a file. It is called by one worker at a time.
	Open(ctx context.Context, file *input.File) (Cursor, error)
	NewWorker() Worker
}

// Cursor is the place that a reading has reached in a file.
type Cursor interface {
	// Stored returns how many bytes of the file have been read.
	Stored() int64
	Close() error
}

// Worker reads morsels, of any file, and keeps its buffers from one to the next. It may be a driver.Locator.
type Worker interface {
	// Take assigns the next morsel of a file to the worker, or returns io.EOF. One worker at a time calls it.
	Take(cursor Cursor) error
	// Load always follows a Take that succeeded, and does what later morsels may be waiting for.
	Load() error
	// Read emits the morsel's rows.
	Read(ctx context.Context, emit func(*vec.Batch) error) error
}

// Samples returns the files from which to work out the columns. Of a partitioned folder that is only the first,
// so that a partition which no query wants is never opened.
func Samples(files []*input.File, options *spec.Options, most int) []*input.File {
	switch {
	case options.UnionByName:
		return files
	case len(files[0].Partition) > 0:
		return files[:1]
	}
	return files[:min(most, len(files))]
}

// Scale estimates the rows of all files from those of a sample of that many stored bytes.
func Scale(rows, stored int64, files []*input.File) int64 {
	var total int64
	for _, file := range files {
		if file.Size() < 0 {
			return -1
		}
		total += file.Size()
	}
	return int64(float64(rows) * float64(total) / float64(max(stored, 1)))
}
