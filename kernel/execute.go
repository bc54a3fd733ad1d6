package kernel

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/display"
	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/progress"
	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/internal/wire"
)

// abortWindow is how long a failure waits for the rest of a "Run All", which a quick failure would otherwise outrun.
const abortWindow = 40 * time.Millisecond

// run is the cell or task that is running.
type run struct {
	cancel context.CancelCauseFunc
	// request and cellID are empty for a task.
	request    *wire.Message
	cellID     string
	allowStdin bool
}

type executeRequest struct {
	Code         string
	Silent       bool
	StoreHistory bool              `json:"store_history"`
	AllowStdin   bool              `json:"allow_stdin"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

// execute runs a cell. If that fails, it also returns the cells that waited behind it and must not run.
func (s *server) execute(ctx context.Context, m *wire.Message) (reply content, aborted []*wire.Message, err error) {
	request := executeRequest{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(m.Content, &request); err != nil {
		return nil, nil, err
	}
	if s.asksToLeave(request.Code) {
		leave := content{"source": "ask_exit", "keepkernel": false}
		return content{"execution_count": s.count, "payload": []any{leave}, "user_expressions": content{}}, nil, nil
	}
	var metadata struct{ CellID string }
	s.report(json.Unmarshal(m.Metadata, &metadata))
	s.forgetCell(metadata.CellID)
	ctx = s.begin(ctx, &run{request: m, cellID: metadata.CellID, allowStdin: request.AllowStdin})
	defer s.end()

	sink := func(output.Event) {}
	if !request.Silent {
		if request.StoreHistory {
			s.count++
			s.history.add(s.count, request.Code)
		}
		s.publish(m, "execute_input", content{"code": request.Code, "execution_count": s.count})
		sink = func(e output.Event) { s.publish(m, string(e.Kind), e.Content()) }
	}
	if failure := s.runCell(ctx, s.count, request.Code, sink, progress.InNotebook(s.Emit)); failure != nil {
		reply = failure.Content()
		reply["status"], reply["execution_count"] = "error", s.count
		if request.StopOnError && !request.Silent {
			aborted = s.waitingCells()
		}
		return reply, aborted, nil
	}
	values := content{}
	for name, source := range request.Expressions {
		values[name] = s.evaluate(ctx, source)
	}
	return content{"execution_count": s.count, "payload": []any{}, "user_expressions": values}, nil, nil
}

// asksToLeave recognises the words with which a console's user expects to end it.
func (s *server) asksToLeave(code string) bool {
	word := strings.TrimSpace(code)
	if word != "exit" && word != "quit" {
		return false
	}
	_, declared := s.shell.Session.Lookup(word)
	return !declared
}

// begin returns a context that the stop button cancels. It outlives the run, for the goroutines that the run starts.
func (s *server) begin(ctx context.Context, r *run) context.Context {
	detached, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	r.cancel = cancel
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = r
	if ctx.Err() != nil {
		cancel(errInterrupted)
	}
	return detached
}

func (s *server) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = nil
}

func (s *server) currentRun() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running
}

func (s *server) interrupt() {
	if r := s.currentRun(); r != nil {
		r.cancel(errInterrupted)
	}
}

func (s *server) waitingCells() (cells []*wire.Message) {
	for {
		time.Sleep(abortWindow)
		more := s.queue.takeCells()
		if len(more) == 0 {
			return cells
		}
		cells = append(cells, more...)
	}
}

// evaluate answers one of a request's user_expressions.
func (s *server) evaluate(ctx context.Context, source string) content {
	var bundle output.Bundle
	result, err := s.shell.Session.Execute(ctx, session.Cell{Name: "[expression]", Source: source})
	if err == nil {
		bundle, err = display.Bundle(ctx, result.Value)
	}
	if err != nil {
		failure := describeFailure(ctx, err).Content()
		failure["status"] = "error"
		return failure
	}
	return content{"status": "ok", "data": bundle, "metadata": content{}}
}
