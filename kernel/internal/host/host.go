// Package host is how code in a cell reaches whatever runs it: a kernel, a headless run or a plain terminal.
package host

import (
	"context"
	"sync/atomic"

	"github.com/rowmill/rowmill/kernel/internal/output"
)

// Host shows output and asks for input.
type Host interface {
	// Emit shows an event after all that has been printed so far.
	Emit(output.Event)
	// Input asks the user for a line of text.
	Input(ctx context.Context, prompt string, masked bool) (string, error)
}

// Live is a Host with a front end that can send messages of its own accord.
type Live interface {
	Host
	// Comms returns the open comms.
	Comms() *Comms
	// Divert sends the running cell's output to sink until restore is called.
	Divert(sink output.Sink) (restore func())
	// Later runs task between cells, as if it were one, until it ends or is cancelled. Its output and its error go to
	// sink or, if that is nil, to the last cell.
	Later(sink output.Sink, task func(context.Context) error) (cancel func())
	// OnRerun calls f when the front end runs the present cell again.
	OnRerun(f func())
}

// A process has one host, as it has one standard output.
var current atomic.Pointer[Host]

// Set makes h the process's host; nil restores the terminal.
func Set(h Host) { current.Store(&h) }

// Current returns the process's host.
func Current() Host {
	if h := current.Load(); h != nil && *h != nil {
		return *h
	}
	return &terminal
}
