package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/interp"
	"github.com/rowmill/rowmill/kernel/internal/native"
)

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

func placed(kind ErrorKind, message string, p cellrt.Place) *Error {
	return &Error{Kind: kind, Message: message, Cell: p.Source.Name, Line: p.Line + p.Source.LineOffset, Column: p.Column, SourceLine: p.Text()}
}

func interrupted(ctx context.Context) *Error {
	return &Error{Kind: Interrupted, Message: "interrupted", Cause: ctx.Err()}
}

// refusal is the error for a cell that needs the compiler and did not get it.
type refusal struct {
	need *interp.Unsupported
	error
}

// rejection describes why a cell did not start.
func rejection(ctx context.Context, err error) *Error {
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		if _, ok := errors.AsType[native.Unavailable](r.error); ok {
			return placed(Refused, fmt.Sprintf("%s needs the Go compiler: %v", r.need.Construct, r.error), r.need.Place)
		}
		return placed(Refused, fmt.Sprintf("%s needs the Go compiler, but the cell cannot be compiled: %v", r.need.Construct, r.error), r.need.Place)
	}
	if e, ok := errors.AsType[*cell.ImportError](err); ok {
		if _, ok := errors.AsType[native.Unavailable](e); ok {
			return placed(Refused, fmt.Sprintf("importing %q needs the Go compiler: %v", e.Path, e.Err), e.Place)
		}
		return placed(CompileError, e.Error(), e.Place)
	}
	problems, ok := errors.AsType[cell.Problems](err)
	if !ok {
		return &Error{Kind: CompileError, Message: err.Error()}
	}
	e := placed(CompileError, problems[0].Message, problems[0].Place)
	for _, p := range problems[1:] {
		e.Traceback = append(e.Traceback, placed(CompileError, p.Message, p.Place).Error())
	}
	return e
}

// failure describes how a running cell ended.
func failure(ctx context.Context, fault *cellrt.Fault) *Error {
	e := &Error{Kind: Panic, Message: fmt.Sprint(fault.Value)}
	switch v := fault.Value.(type) {
	case cellrt.Failure:
		e.Kind, e.Cause = Failed, v.Err
	case cellrt.Exited:
		e.Kind = Exit
	}
	if fault.Value == cellrt.Stop || ctx.Err() != nil && e.Kind == Failed {
		e = interrupted(ctx)
	}
	for i, p := range fault.Trace {
		if i == 0 {
			e.Cell, e.Line, e.SourceLine = p.Source.Name, p.Line+p.Source.LineOffset, p.Text()
		} else if p != fault.Trace[i-1] {
			e.Traceback = append(e.Traceback, "called from "+p.String())
		}
	}
	return e
}
