package script

import (
	"context"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Interpreter runs cells of another language, and keeps its state between them. It serves one goroutine at a time.
type Interpreter interface {
	// Run runs one cell. A Result may have Pictures even if there is an error.
	Run(ctx context.Context, cell Cell) (Result, error)
	// Close ends the interpreter and all that it started.
	Close() error
}

// Cell is code, and the frames that cross into and out of it.
type Cell struct {
	// Name stands for the code in error messages. Code starts on line FirstLine, counted from 1.
	Name, Code string
	FirstLine  int
	// Inputs become variables before the code runs, and Outputs name those that are fetched after it.
	Inputs  map[string]*dataflow.Frame
	Outputs []string
	// Library is as for the option Using.
	Library string
}

// frameOf returns one of the cell's outputs, which is only a sample if an input is.
func (c Cell) frameOf(table *vec.Table) *dataflow.Frame {
	return dataflow.FromTable(table).MadeFrom(c.Name, slices.Collect(maps.Values(c.Inputs))...)
}

// Result is what a cell leaves, besides what it printed.
type Result struct {
	// Text is the last value as its language shows it, or empty. HTML is the same, where the value has such a form.
	Text, HTML string
	// Pictures are the cell's plots, as PNG.
	Pictures [][]byte
	Frames   map[string]*dataflow.Frame
}
