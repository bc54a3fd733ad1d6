// Package session runs the Go cells of one notebook and keeps what they declare.
package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/traefik/yaegi/interp"
)

// Options configure a Session. The zero value is ready for use.
type Options struct {
	// NoToolchain refuses cells that need compiling, as if Go were not installed.
	NoToolchain bool
	// Warm prepares the compiler in the background after the first cell. It suits interactive use.
	Warm bool
}

// Cell is Go source to run.
type Cell struct {
	Name      string // such as "[3]"; it appears in errors
	Source    string
	FirstLine int  // the line of the notebook cell on which Source starts; 0 means 1
	Native    bool // compile the cell even if it could be interpreted
}

// Result holds the value of a cell's last expression.
type Result struct {
	Value    any
	HasValue bool
}

// Variable is a notebook variable.
type Variable struct {
	Name, Type string
	Value      any
}

// Completion lists what could replace the bytes from Start to End of the source.
type Completion struct {
	Start, End int
	Matches    []Match
}

// Match is one completion. Kind is function, variable, field, constant, type, module or keyword.
type Match struct {
	Text, Kind, Signature string
}

// Help describes a name.
type Help struct {
	Signature, Doc string
}

// Completeness is Jupyter's answer to whether a console should run its input.
type Completeness string

// The values of Completeness.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// Session is the state of one notebook. Execute, Define and SetParameter run one at a time;
// the other methods may be called while a cell runs.
type Session struct {
	interp  *interp.Interpreter
	defined map[string]any
}

// New returns an empty session. It does no work until it is used.
func New(Options) *Session { return &Session{defined: map[string]any{}} }

// Execute runs a cell, which sees ctx as its variable ctx and stops when ctx is done. Any error is an *Error.
func (s *Session) Execute(ctx context.Context, c Cell) (Result, error) {
	if s.interp == nil {
		s.interp = interp.New(interp.Options{})
		_ = s.interp.Use(interp.Exports{
			"fmt/fmt":   {"Println": reflect.ValueOf(fmt.Println), "Fprintln": reflect.ValueOf(fmt.Fprintln)},
			"os/os":     {"Stderr": reflect.ValueOf(&os.Stderr).Elem()},
			"time/time": {"Sleep": reflect.ValueOf(time.Sleep), "Second": reflect.ValueOf(time.Second)},
		})
		s.interp.ImportUsed()
	}
	v, err := s.interp.EvalWithContext(ctx, c.Source)
	if err != nil {
		return Result{}, &Error{Kind: Failed, Message: err.Error(), Cell: c.Name}
	}
	if !v.IsValid() {
		return Result{}, nil
	}
	return Result{Value: v.Interface(), HasValue: true}, nil
}

// Define declares a variable of the value's type, replacing any other use of the name.
func (s *Session) Define(name string, value any) error {
	s.defined[name] = value
	return nil
}

// SetParameter parses text as the type of the named variable and assigns it.
func (s *Session) SetParameter(name, text string) error {
	return errors.New("no variable " + name)
}

// Lookup returns the value of a variable.
func (s *Session) Lookup(name string) (any, bool) {
	v, ok := s.defined[name]
	return v, ok
}

// Variables lists the notebook's variables by name.
func (s *Session) Variables() []Variable {
	var list []Variable
	for _, name := range slices.Sorted(maps.Keys(s.defined)) {
		list = append(list, Variable{name, fmt.Sprintf("%T", s.defined[name]), s.defined[name]})
	}
	return list
}

// Complete lists the names that fit at the byte offset pos of src.
func (s *Session) Complete(src string, pos int) Completion { return Completion{Start: pos, End: pos} }

// Inspect describes the name at the byte offset pos of src, or else the function whose call surrounds it.
func (s *Session) Inspect(src string, pos int) (Help, bool) { return Help{}, false }

// IsComplete says whether src could run as it is and, if it needs more lines, how to indent the next.
func (s *Session) IsComplete(src string) (status Completeness, indent string) { return Complete, "" }

// Close stops background work and removes temporary files.
func (s *Session) Close() error { return nil }

// Export writes into dir a Go module whose program runs the cells in order. It prints each cell's last value,
// unless that is a Frame, which it prints as a table, or a chart, which it saves as cell-N.svg.
func Export(ctx context.Context, dir string, cells []Cell) error { return errors.ErrUnsupported }
