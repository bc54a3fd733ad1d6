package sched

import (
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// RowError is a failure that one row caused. As it returns up a pipeline, each operator restates the row as one
// of its own input, so that the source can say where it came from.
type RowError struct {
	Err error
	// Row counts from 0, at first within the batch in hand.
	Row   int64
	state rowState
	place string
}

type rowState uint8

const (
	inBatch rowState = iota
	inMorsel
	inSource
	settled
)

func (e *RowError) Error() string {
	if e.place == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%v (%s)", e.Err, e.place)
}

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

func rowErrorIn(err error, state rowState) *RowError {
	if err != nil {
		if e, ok := errors.AsType[*RowError](err); ok && e.state == state {
			return e
		}
	}
	return nil
}

// TraceRows restates the row of err, which is about a batch that was made of the given rows of another.
func TraceRows(err error, rows []uint32) error {
	if e := rowErrorIn(err, inBatch); e != nil {
		e.Row = int64(rows[e.Row])
	}
	return err
}

// TraceSlice restates the row of err, which is about the part of another batch that starts at from.
func TraceSlice(err error, from int) error {
	if e := rowErrorIn(err, inBatch); e != nil {
		e.Row += int64(from)
	}
	return err
}

// EndTrace says that err's batch cannot be traced further, and comes after that many rows of what is named.
// Without a name, the row is left unsaid.
func EndTrace(err error, before int64, name string) error {
	if e := rowErrorIn(err, inBatch); e != nil {
		e.Row, e.state = e.Row+before, inSource
	}
	return NameSource(err, name)
}

// NameSource completes an error from Drive with the name of the source.
func NameSource(err error, name string) error {
	if e := rowErrorIn(err, inSource); e != nil {
		if e.state = settled; name != "" {
			e.place = fmt.Sprintf("row %d of %s", e.Row+1, name)
		}
	}
	return err
}

// pinRow asks the reader where err's row came from, while it still holds the batch.
func pinRow(err error, reader driver.Reader, before int64) error {
	e := rowErrorIn(err, inBatch)
	if e == nil {
		return err
	}
	if locator, ok := reader.(driver.Locator); ok {
		if e.place = locator.Locate(int(e.Row)); e.place != "" {
			e.state = settled
			return err
		}
	}
	e.Row, e.state = e.Row+before, inMorsel
	return err
}
