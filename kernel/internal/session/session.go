// Package session runs the Go cells of one notebook and keeps what they declare.
package session

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os"
	"sync"
	"time"

	"github.com/rowmill/rowmill"
	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/interp"
	"github.com/rowmill/rowmill/kernel/internal/native"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Options configure a Session. The zero value is ready for use.
type Options struct {
	// NoToolchain refuses cells that need compiling, as if Go were not installed.
	NoToolchain bool
	// Warm loads types and prepares the compiler in the background. It suits interactive use.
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

// Session is the state of one notebook. Execute, Define and SetParameter run one at a time;
// the other methods may be called while a cell runs.
type Session struct {
	// mu guards the fields below. It is released while a cell is compiled and while it runs.
	mu       sync.Mutex
	notebook *cell.Notebook
	catalog  *symbols.Catalog
	types    interp.Types
	compiler *native.Compiler

	stopWarming context.CancelFunc
	warming     sync.WaitGroup
}

// New returns an empty session. It does no work until it is used.
func New(options Options) *Session {
	s := &Session{catalog: symbols.NewCatalog(), compiler: native.New(options.NoToolchain)}
	s.notebook = cell.NewNotebook(s.importPackage)
	var ctx context.Context
	if ctx, s.stopWarming = context.WithCancel(context.Background()); options.Warm {
		s.warming.Go(func() { s.warm(ctx) })
	}
	return s
}

// warm uses the time in which a person reads or types. It first lets the kernel start undisturbed.
func (s *Session) warm(ctx context.Context) {
	pause := func(d time.Duration) bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(d):
			return true
		}
	}
	if !pause(200 * time.Millisecond) {
		return
	}
	for name := range symbols.Predeclared() {
		s.mu.Lock()
		s.notebook.Lookup(name)
		s.mu.Unlock()
	}
	if pause(10 * time.Second) {
		s.compiler.Warm(ctx)
		s.compiler.Warm(ctx, rowmill.Module+"/dataflow")
	}
}

// Close stops background work and removes temporary files.
func (s *Session) Close() error {
	s.stopWarming()
	s.warming.Wait()
	return s.compiler.Close()
}

// Toolchain returns the go command that compiles cells, or an error that says how to get one.
func Toolchain() (string, error) { return native.New(false).GoCommand() }

func (s *Session) importPackage(ctx context.Context, path string) (*types.Package, error) {
	if pkg, err := s.catalog.Import(path); ctx.Err() != nil || !errors.Is(err, symbols.ErrUnknown) && !s.compiler.IsLocal(path) {
		return pkg, err
	}
	name, deps, err := s.compiler.Import(ctx, path)
	if err != nil {
		return nil, err
	}
	if pkg, err := s.catalog.Import(path); err == nil {
		return pkg, nil
	}
	archive, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return s.catalog.Read(archive, path, deps)
}

func (c Cell) source() *cellrt.Source {
	return &cellrt.Source{Name: c.Name, Text: c.Source, LineOffset: max(c.FirstLine-1, 0)}
}

// Execute runs a cell, which sees ctx as its variable ctx and stops when ctx is done. Any error is an *Error.
func (s *Session) Execute(ctx context.Context, c Cell) (Result, error) {
	unit, program, err := s.prepare(ctx, c)
	if err != nil {
		return Result{}, rejection(ctx, err)
	}
	for _, notice := range unit.Notices {
		fmt.Fprintln(os.Stderr, notice)
	}
	versions := make([]int64, len(unit.Variables))
	for i, b := range unit.Variables {
		versions[i] = b.Slot.Version()
	}

	var values []any
	err = s.run(ctx, func() { values = program() })

	s.mu.Lock()
	defer s.mu.Unlock()
	for i, b := range unit.Variables {
		if b.Slot.Version() != versions[i] {
			s.notebook.Bind(b)
		}
	}
	if err != nil {
		return Result{}, err
	}
	return result(unit, values)
}

// prepare checks a cell, gets it ready to run and adopts its declarations. If it fails, nothing has changed.
func (s *Session) prepare(ctx context.Context, c Cell) (*cell.Unit, func() []any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unit, err := s.notebook.Check(ctx, c.source())
	if err != nil {
		return nil, nil, err
	}

	var program *cellrt.Program
	need := &interp.Unsupported{Place: cellrt.Place{Source: unit.Body.Source, Line: 1}, Construct: "%%native"}
	if !c.Native {
		if program, err = interp.Prepare(unit, &s.types); !errors.As(err, &need) {
			need = nil
		}
	}
	var slots []*cellrt.Slot
	if need != nil || unit.DeservesCompiling() {
		switch compiled, err := s.compile(ctx, unit); {
		case err == nil:
			program, slots = compiled.Program, compiled.Slots
		case need != nil || ctx.Err() != nil:
			return nil, nil, &refusal{need, err}
		}
	}
	program.Link(slots)
	s.notebook.Commit(unit)
	s.renew(unit)
	return unit, func() []any { return program.Run(slots) }, nil
}

func (s *Session) compile(ctx context.Context, unit *cell.Unit) (*native.Compiled, error) {
	compiled, err := s.compiler.Load(ctx, unit, func(slow func()) {
		s.mu.Unlock()
		defer s.mu.Lock()
		slow()
	})
	if err != nil {
		return nil, err
	}
	for name, t := range compiled.Types {
		s.types.Learn(name.Type(), t)
	}
	return compiled, nil
}

// result turns the values of the last expression into what the cell shows.
func result(unit *cell.Unit, values []any) (Result, error) {
	if values == nil {
		return Result{}, nil
	}
	for i, t := range cell.Results(unit.Body.Info.TypeOf(unit.Result)) {
		if !cell.CanBreak(t) && (!unit.ResultError || i < len(values)-1) {
			continue
		}
		if err := cellrt.ErrorIn(values[i]); err != nil {
			failure := placed(Failed, err.Error(), unit.Body.Place(unit.Result.Pos()))
			failure.Column, failure.Cause = 0, err
			return Result{}, failure
		}
	}
	if unit.ResultError {
		values = values[:len(values)-1]
	}
	switch {
	case unit.Silent() || len(values) == 1 && values[0] == nil && unit.EndsInCall():
		return Result{}, nil
	case len(values) == 1:
		return Result{values[0], true}, nil
	}
	return Result{values, true}, nil
}
