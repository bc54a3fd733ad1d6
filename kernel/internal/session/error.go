package session

import "fmt"

// ErrorKind says how a cell failed. It is written for Jupyter's ename field.
type ErrorKind string

// The ways in which a cell can fail.
const (
	CompileError ErrorKind = "CompileError" // the cell is not valid Go; nothing ran
	Refused      ErrorKind = "Refused"      // valid Go that this installation cannot run; nothing ran
	Failed       ErrorKind = "Error"        // a broken value, or an error that the cell would have dropped
	Panic        ErrorKind = "Panic"
	Exit         ErrorKind = "Exit" // os.Exit or log.Fatal
	Interrupted  ErrorKind = "Interrupted"
)

// Error is the failure of a cell.
type Error struct {
	Kind    ErrorKind
	Message string
	// Cell, Line and Column give the place. Line and Column count from 1 and are 0 when unknown.
	Cell         string
	Line, Column int
	SourceLine   string
	// Traceback holds further lines to show: the calls that led here, or the other compile errors.
	Traceback []string
	// Cause is the Go error behind a Failed or Interrupted cell.
	Cause error
}

// Error gives the place and the message.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("cell %s, line %d: %s", e.Cell, e.Line, e.Message)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }
