package plan

import (
	"context"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Map passes all of its input's columns through code that the engine cannot see into.
type Map struct {
	Step
	Input  Node
	Out    []Column
	Mapper Mapper
	Split  Split
	// Version, unless empty, is the user's promise that the same version gives the same rows, so they may be cached.
	Version string
}

// Split says how the rows are shared among instances of a Mapper. The zero value is one instance that sees
// every row in order. At most one of Workers, Parts and PartRows is set.
type Split struct {
	// Workers gives each worker an instance, which sees whichever batches come its way. What Map emits keeps
	// the input's order, and what Finish emits comes last.
	Workers bool
	// Parts cuts the input into that many contiguous parts, whose sizes differ by at most 1; a negative number means
	// one for each worker. PartRows cuts it into parts of that many rows. Each part has an instance, several run
	// at once, and their outputs follow each other in order.
	Parts    int
	PartRows int64
	// PartOf, with Parts, is an int64 expression that gives each row's part, from 0, instead.
	PartOf Expr
}

// Mapper starts instances of user code. It holds no state of a run.
type Mapper interface {
	// Start returns the instance for one of count parts, numbered from 0.
	Start(ctx context.Context, part, count int) (Instance, error)
}

// Instance is a running Mapper. It is called by one goroutine at a time, and calls emit only while it is being called.
type Instance interface {
	// Map takes a batch, and emits any number of batches with the columns Out.
	Map(ctx context.Context, in *vec.Batch, emit func(*vec.Batch) error) error
	// Finish follows the last batch, unless the run has failed or wants no more rows.
	Finish(ctx context.Context, emit func(*vec.Batch) error) error
	// Close always comes last.
	Close() error
}

// Columns returns what the mapper emits.
func (n *Map) Columns() []Column { return n.Out }

// Inputs returns the one input.
func (n *Map) Inputs() []Node { return []Node{n.Input} }
