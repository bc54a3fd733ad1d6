// Package route is what a way of reaching a database implements: ODBC, a wire protocol or an embedded engine.
// A route moves text and batches. What SQL to send is the business of the dialect.
package route

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Conn is one session with a database. It is used by one goroutine at a time, and has at most one open Rows,
// unless its Server is Embedded. Every call stops its statement on the server when ctx ends.
type Conn interface {
	// Server says what is at the other end.
	Server() Server
	// Exec runs a statement, discards any rows, and returns the number of rows changed, or 0 if unknown.
	Exec(ctx context.Context, sql string) (int64, error)
	// Query runs a statement. It has no parameters: values are already literals.
	Query(ctx context.Context, sql string) (Rows, error)
	// Describe returns the columns of a query without running it. A route that cannot returns errors.ErrUnsupported.
	Describe(ctx context.Context, sql string) ([]Column, error)
	// Close ends the session, which rolls back an open transaction.
	Close() error
}

// Server describes a database and the way to it.
type Server struct {
	// Product and Version are what the server calls itself. They choose the dialect.
	Product, Version string
	// Quote, unless empty, is the mark that the server puts around names.
	Quote string
	// Generic says that a driver made for any database lies between, which is trusted with plain types only.
	// The dialect's AsText and Insert then apply.
	Generic bool
	// Embedded says that the database runs in this process, and that its one Conn serves many goroutines and Rows.
	Embedded bool
	// Borrowed says that the session belongs to someone else's pool, and must not be held while idle.
	Borrowed bool
	// Scarce says that a second connection may have to wait for the first.
	Scarce bool
}

// Column describes a column of a result.
type Column struct {
	Name string
	// Type is the route's own reading of the column. The dialect may choose another.
	Type types.Type
	// Native is the server's name for the type, in lower case, or empty.
	Native string
	// Loose says that the server has not fixed the type, as with a number that has no declared scale.
	Loose bool
}

// DecimalType returns the type of a decimal that a server describes so, and whether it is Loose
// because no decimal of ours holds all its values.
func DecimalType(precision, scale int) (t types.Type, loose bool) {
	const usualScale = 18
	switch {
	case precision >= 1 && precision <= types.MaxPrecision && scale >= 0 && scale <= precision:
		return types.Decimal(precision, scale), false
	case scale >= 0 && scale <= precision:
		return types.Decimal(types.MaxPrecision, min(scale, usualScale)), true
	}
	return types.Decimal(types.MaxPrecision, 0), true
}

// Rows is the result of a statement, which streams.
type Rows interface {
	// Columns describes the result. There are none if the statement gives no rows.
	Columns() []Column
	// Next returns some rows, as the types of want, or io.EOF. Want has a field for each column, and is the same in
	// every call. A value that its type cannot hold exactly is a *Misfit. The vectors are Stable or from the arena.
	Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error)
	// Close ends the statement, finished or not.
	Close() error
}

// Texts reads all of a small result as text. Null is the empty string.
func Texts(ctx context.Context, rows Rows) ([][]string, error) {
	want := make(types.Schema, len(rows.Columns()))
	for i, column := range rows.Columns() {
		want[i] = types.Field{Name: column.Name, Type: types.String}
	}
	var all [][]string
	for {
		batch, err := rows.Next(ctx, want, nil)
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			texts := make([]string, len(want))
			for i, column := range batch.Columns {
				texts[i], _ = column.Value(row).(string)
			}
			all = append(all, texts)
		}
	}
}

// Several is Rows that may be followed by more results of the same statement, as a stored procedure gives.
type Several interface {
	// NextResult moves to the next result, and reports whether there is one.
	NextResult(ctx context.Context) (bool, error)
}

// Table is an entry of a database's catalogue.
type Table struct {
	Schema, Name string
	// Kind is "table" or "view".
	Kind string
}

// Lister is a Conn with a catalogue call of its own. For any other, the dialect's query is used.
type Lister interface {
	Tables(ctx context.Context) ([]Table, error)
}

// TypeNamer is a Conn that can say what its server calls the types, which serves where the server is not known.
type TypeNamer interface {
	// TypeNames returns column types, under the names of a dialect's classes.
	TypeNames(ctx context.Context) (map[string]string, error)
}

// Transactor is a Conn whose transactions are not begun and ended by statements.
type Transactor interface {
	Begin(ctx context.Context) error
	End(ctx context.Context, commit bool) error
}

// Loader is a Conn with a bulk path. Any other gets its rows as INSERT statements.
type Loader interface {
	// Load starts adding rows to a table that exists.
	Load(ctx context.Context, target Target) (Inserter, error)
}

// Target is a table that is being loaded.
type Target struct {
	// Table and Columns are quoted for the server.
	Table   string
	Columns []string
	// Schema has the names and types of the batches' columns.
	Schema types.Schema
}

// Inserter takes the rows of a load.
type Inserter interface {
	// Insert adds a batch of Flat vectors, and does not keep it.
	Insert(ctx context.Context, batch *vec.Batch) error
	// Finish returns once the server has accepted every row.
	Finish(ctx context.Context) error
	// Close always comes last. Without Finish before it, the load is given up.
	Close()
}

// Stamper is a Conn that can tell cheaply whether the data may have changed.
type Stamper interface {
	// Stamp returns text that differs after any change.
	Stamp() string
}

// ErrLost is wrapped in an error after which the session is of no more use.
var ErrLost = errors.New("the connection was lost")

// Lost marks err as the end of a session.
func Lost(err error) error {
	if errors.Is(err, io.EOF) { // it must never pass for the end of the rows
		return fmt.Errorf("%w: %s", ErrLost, err.Error())
	}
	return fmt.Errorf("%w: %w", ErrLost, err)
}

// Misfit is a value that the type of its column cannot hold.
type Misfit struct {
	Field types.Field
	Value string
}

// NewMisfit returns the error for a value, of which it keeps only the start.
func NewMisfit(field types.Field, value []byte) *Misfit {
	const shown = 60
	if len(value) > shown {
		return &Misfit{Field: field, Value: string(value[:shown]) + "…"}
	}
	return &Misfit{Field: field, Value: string(value)}
}

// Error names the column and the value.
func (m *Misfit) Error() string {
	return fmt.Sprintf("column %q holds %q, which is no %s; read it with SQL and a cast", m.Field.Name, m.Value, m.Field.Type)
}

// Login is who connects, where the address does not say. Either part may be empty.
type Login struct {
	User, Password string
}
