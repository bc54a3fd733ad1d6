package cellrt

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"
)

// signal is a panic of the kernel's own.
type signal string

const (
	// Stop unwinds a stopped goroutine.
	Stop signal = "interrupted"
	// tooDeep ends endless recursion before Go would end the process.
	tooDeep signal = "stack overflow: the calls nest too deeply, probably by endless recursion"
)

// Halt returns Stop for the caller to panic with. On a goroutine that a library started, where nothing would recover
// that panic, it ends the goroutine instead.
func Halt() any {
	callers := make([]uintptr, 4096)
	n := runtime.Callers(1, callers)
	frames := runtime.CallersFrames(callers[:n])
	for more := n < len(callers); more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); catcher(frame.Function) {
			break
		} else if !more {
			runtime.Goexit()
		}
	}
	return Stop
}

func catcher(function string) bool {
	return strings.Contains(function, "cellrt.(*Run).Do") || strings.Contains(function, "rowmill/dataflow")
}

// Exited is the panic that stands in for os.Exit.
type Exited struct{ Status int }

func (e Exited) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// Failure is the panic that fails a cell with an error that would otherwise be lost.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }

// Fault is a panic that left a cell's code.
type Fault struct {
	Value any
	Trace []Place // innermost first
}

func (f *Fault) String() string {
	if isSignal(f.Value) {
		return fmt.Sprint(f.Value)
	}
	return fmt.Sprint("panic: ", f.Value)
}

// isSignal reports whether a panic is one of ours, which a cell cannot recover.
func isSignal(p any) bool {
	switch p.(type) {
	case signal, Exited, Failure:
		return true
	}
	return false
}

// Recovered filters the result of a cell's recover.
func Recovered(p any) any {
	if isSignal(p) {
		panic(p)
	}
	if p != nil {
		Current().takeTrace()
	}
	return p
}

// Source is the text of a cell.
type Source struct {
	Name, Text string
	LineOffset int // how many lines of the notebook's cell come before Text
}

// Place is a position in a cell. Line and Column count from 1 within the Source's text; Column may be 0.
type Place struct {
	Source       *Source
	Line, Column int
}

// Text returns the line of source.
func (p Place) Text() string {
	lines := strings.Split(p.Source.Text, "\n")
	return strings.TrimRight(lines[max(min(p.Line, len(lines)), 1)-1], "\r")
}

func (p Place) String() string {
	return fmt.Sprintf("cell %s, line %d: %s", p.Source.Name, p.Line+p.Source.LineOffset, strings.TrimSpace(p.Text()))
}

// CompiledSources maps the file names that plugins record to the *Source that they stand for.
var CompiledSources sync.Map

const maxTrace = 20

// Unwinding notes that a panic is leaving an interpreted function at a place. Call it while recovering.
func Unwinding(place Place) {
	r := Current()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.trace) == 0 {
		r.trace = compiledPlaces()
	}
	if len(r.trace) < maxTrace {
		r.trace = append(r.trace, place)
	}
}

func (r *Run) takeTrace() []Place {
	r.mu.Lock()
	defer r.mu.Unlock()
	trace := r.trace
	r.trace = nil
	return trace
}

func (r *Run) faultOf(p any) *Fault {
	return &Fault{Value: p, Trace: append(r.takeTrace(), compiledPlaces()...)}
}

// compiledPlaces lists the lines of compiled cells on the stack, up to the nearest interpreted function.
func compiledPlaces() []Place {
	var places []Place
	callers := make([]uintptr, 100)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more && len(places) < maxTrace; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasSuffix(frame.Function, "yaegi/interp.runCfg") {
			break
		}
		if source, ok := CompiledSources.Load(path.Base(frame.File)); ok {
			places = append(places, Place{Source: source.(*Source), Line: frame.Line})
		}
	}
	return places
}
