// Package tabular reads text that is laid out in rows and columns. A layout, such as delimited or fixed-width,
// finds the fields; this package works out their types, converts those in use, and deals with bad rows.
package tabular

import (
	"context"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Inspector works out a file's layout. First is that of the table's first file, or nil. An empty file gives nil.
type Inspector func(ctx context.Context, file *input.File, options *spec.Options, first Layout) (Layout, error)

// Layout is how one file is laid out.
type Layout interface {
	Names() []string
	// Open starts on the rows, in blocks of about that many bytes. It remarks on what it skips to get there.
	Open(ctx context.Context, access input.Access, blockBytes int, remarks *dataset.Remarks) (*input.Blocks, error)
	// Split calls visit with the rows of a block, some at a time. Scratch starts nil and is kept between calls.
	Split(block *input.Block, scratch *any, remarks *dataset.Remarks, visit func(Grid) error) error
	// RowBytes is the usual length of a record.
	RowBytes() int
	Clues() cells.Clues
	// Settings returns the options that give this layout.
	Settings() []spec.Setting
}

// Grid is some rows whose fields have been found.
type Grid interface {
	Len() int
	// Column returns the fields of one of the file's columns.
	Column(arena *vec.Arena, index int) (cells.Cells, error)
	// Flaws lists, in order, the rows that could not be divided into fields. Their cells are empty.
	Flaws() []Flaw
	// Record returns where a row starts and how it was written. Asking in row order is cheap.
	Record(row int) (line int64, text []byte)
}

// Flaw is why a row is bad.
type Flaw struct {
	Row int
	// Column and Value are empty unless a value is at fault.
	Column, Value string
	Reason        string
}
