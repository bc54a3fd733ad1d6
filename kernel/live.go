package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/kernel/internal/host"
	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/progress"
	"github.com/rowmill/rowmill/kernel/internal/wire"
)

// This file makes the server the host.Live that package nb talks to.
var _ host.Live = (*server)(nil)

// Input asks the client that sent the running cell.
func (s *server) Input(ctx context.Context, prompt string, masked bool) (string, error) {
	r := s.currentRun()
	if r == nil || !r.allowStdin {
		return "", fmt.Errorf("nobody can answer the prompt %q: this front end takes no input here", prompt)
	}
	select {
	case <-s.answers: // to a prompt that was interrupted
	default:
	}
	s.flush()
	question := wire.Outgoing{Type: "input_request", Parent: r.request, Content: content{"prompt": prompt, "password": masked}}
	if err := s.wire.Ask(ctx, question); err != nil {
		return "", err
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case m := <-s.answers:
		var answer struct{ Value string }
		if err := json.Unmarshal(m.Content, &answer); err != nil {
			return "", err
		}
		if answer.Value == "\x04" { // how jupyter console sends Ctrl-D
			return "", errors.New("the input was closed")
		}
		return answer.Value, nil
	}
}

// Comms returns the open comms.
func (s *server) Comms() *host.Comms { return s.comms }

func (s *server) publishComm(msgType string, c, metadata map[string]any) error {
	s.mu.Lock()
	parent := s.request
	s.mu.Unlock()
	return s.wire.Publish(wire.Outgoing{Type: msgType, Parent: parent, Metadata: metadata, Content: c})
}

// task is work that a widget or a comm asked for.
type task struct {
	run  func(context.Context) error
	sink output.Sink
	// wanted ends when the task is cancelled.
	wanted context.Context
}

// Later queues a task.
func (s *server) Later(sink output.Sink, run func(context.Context) error) (cancel func()) {
	wanted, cancel := context.WithCancel(context.Background())
	s.queue.addTask(&task{run: run, sink: sink, wanted: wanted})
	return cancel
}

// runTask reports its status under no request. A widget sends no further change until the request that carried the last
// one is idle, and only a further change can cancel the task.
func (s *server) runTask(ctx context.Context, t *task) {
	if t.wanted.Err() != nil {
		return
	}
	r := &run{}
	ctx = s.begin(ctx, r)
	defer s.end()
	defer context.AfterFunc(t.wanted, func() { r.cancel(errSuperseded) })()
	s.status(nil, "busy")
	defer s.status(nil, "idle")
	if t.sink != nil {
		defer s.Divert(t.sink)()
	}
	s.attempt(ctx, progress.InNotebook(s.Emit), func(ctx context.Context) error {
		return s.guard(ctx, func() error { return t.run(ctx) })
	})
}

// OnRerun calls f when the running cell is run again. Only front ends that send a cell's id can tell.
func (s *server) OnRerun(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.running; r != nil && r.cellID != "" {
		s.onRerun[r.cellID] = append(s.onRerun[r.cellID], f)
	}
}

func (s *server) forgetCell(id string) {
	s.mu.Lock()
	hooks := s.onRerun[id]
	delete(s.onRerun, id)
	s.mu.Unlock()
	for _, f := range hooks {
		f()
	}
}
