// Package driver is what a connector implements: Source to give rows, Sink to take them,
// and optional interfaces for statistics, caching and pushdown.
package driver

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Source is a table that can be read any number of times, also at once. It holds no state of a run.
type Source interface {
	plan.Source
	// Open starts one reading.
	Open(ctx context.Context, request Request) (Scanner, error)
}

// Request says what a reading is for.
type Request struct {
	// Fields are the positions in the schema of the columns to give, in that order. There may be none.
	Fields []int
	// Columns are the same columns, as Hints name them.
	Columns []plan.Column
	// Hints are conditions that every wanted row meets. The source may skip rows that fail one, or ignore them.
	// Besides the plan's own, they hold what a join has learnt of its other side: a range of keys, or a list.
	Hints []plan.Expr
	// Select, unless nil, returns the rows of a batch with those columns that meet a condition.
	// It lets a source try any hint on what it knows beforehand, such as the keys of its partitions.
	Select func(condition plan.Expr, columns []plan.Column, batch *vec.Batch) ([]uint32, error)
	// Limit, if positive, says that only that many rows from the start will be read.
	Limit int64
	// Workers is the most readers that will be made.
	Workers int
}

// Scanner is one reading of a source. The rows are cut into morsels, which workers claim as they become free.
type Scanner interface {
	// NewReader returns a reader for one worker. Workers may call it at once.
	NewReader() Reader
	// Close ends the reading, finished or not, after every reader's calls have returned.
	Close() error
}

// Reader is one worker's share of a Scanner.
type Reader interface {
	// Claim takes the next morsel and returns its number, or io.EOF when none is left.
	// Morsels are numbered 0, 1, 2… in row order, and each is claimed once.
	Claim(ctx context.Context) (int, error)
	// Read emits the rows of the claimed morsel in order, and returns emit's error as it is.
	// The reader may reuse a batch's memory once emit returns.
	Read(ctx context.Context, emit func(*vec.Batch) error) error
}

// Locator is a Reader that can say where a row came from, so that a run error can name the place.
type Locator interface {
	// Locate describes a row of the batch that is being emitted, as in "sales.csv line 17", or returns "".
	// It is called only when that row has failed the run, before emit returns.
	Locate(row int) string
}

// ErrSchemaChanged is wrapped in an error from Open, Claim or Read to say that the source's Schema is no longer the one
// that was planned with, as when a late value widens a column. The frame is then planned and run again.
// Where rows have already left, the error stands, so its text tells the user what to set.
var ErrSchemaChanged = errors.New("the schema changed")

// Statistics is what a source knows of itself without I/O.
type Statistics struct {
	// Rows is the number of rows, and is an estimate unless Exact. It is negative if unknown.
	Rows  int64
	Exact bool
	// Columns is nil, or has an entry for each field of the schema.
	Columns []ColumnStatistics
}

// ColumnStatistics is what a source knows of one column.
type ColumnStatistics struct {
	// Bounds, if Known, holds for every row.
	Bounds vec.Bounds
	// Distinct estimates the number of distinct values. It is 0 if unknown.
	Distinct int64
}

// Measured is a source that has statistics.
type Measured interface {
	Statistics() Statistics
}

// Versioned is a source that can tell when it has changed, so that results computed from it may be cached on disk.
type Versioned interface {
	// Version returns text that differs whenever the rows may: for files, their options, paths, sizes and times.
	Version(ctx context.Context) (string, error)
}

// Remote is a source that lives in a database, which may be able to compute more of the plan.
type Remote interface {
	Source
	// Engine returns the database. Sources with equal engines can be combined there.
	Engine() Engine
}

// Engine is a database that runs plans.
type Engine interface {
	// String names the database. It holds no secret.
	String() string
	// Push returns a source that gives exactly n's rows and columns, in n's order, computed by the database.
	// Every Scan under n is of this engine. It does no I/O. An error is the reason why n must run locally.
	Push(n plan.Node) (Query, error)
}

// Query is a source that a database computes.
type Query interface {
	Remote
	// SQL returns the statement that is sent.
	SQL() string
	// Capped returns the same query, whose reading fails with refusal rather than download more than that many rows.
	Capped(rows int64, refusal error) Query
}
