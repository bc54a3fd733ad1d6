package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/internal/wire"
)

// completionTimeout bounds what completion asks of a database.
const completionTimeout = 2 * time.Second

// handle serves one message of the shell channel.
func (s *server) handle(ctx context.Context, m *wire.Message) {
	s.wire.AwaitSubscriber()
	s.mu.Lock()
	s.request = m
	s.mu.Unlock()
	s.status(m, "busy")
	var reply content
	var aborted []*wire.Message
	err := survive(ctx, func(ctx context.Context) (err error) {
		if m.Header.Type == "execute_request" {
			reply, aborted, err = s.execute(ctx, m)
		} else {
			reply, err = s.answer(ctx, m)
		}
		return err
	})
	if err != nil {
		s.log.Printf("%s: %v", m.Header.Type, err)
		reply = content{"status": "error", "ename": "Error", "evalue": err.Error(), "traceback": []string{}, "execution_count": s.count}
	}
	if reply != nil && strings.HasSuffix(m.Header.Type, "_request") {
		s.reply(wire.Shell, m, reply)
	}
	s.status(m, "idle")
	for _, m := range aborted {
		s.status(m, "busy")
		s.reply(wire.Shell, m, content{"status": "aborted"})
		s.status(m, "idle")
	}
}

// answer returns the reply to any message but a cell, or nil if it has none.
func (s *server) answer(ctx context.Context, m *wire.Message) (content, error) {
	switch m.Header.Type {
	case "kernel_info_request":
		return s.info(), nil
	case "complete_request":
		return withContent(m, func(c cursor) content { return s.complete(ctx, c) })
	case "inspect_request":
		return withContent(m, s.inspect)
	case "is_complete_request":
		return withContent(m, s.isComplete)
	case "history_request":
		return withContent(m, func(q historyQuery) content { return content{"history": s.history.find(q)} })
	case "comm_info_request":
		return withContent(m, func(c commContent) content { return content{"comms": s.comms.Info(c.Target)} })
	case "comm_open", "comm_msg", "comm_close":
		return withContent(m, func(c commContent) content { s.receiveComm(m.Header.Type, c); return nil })
	case "shutdown_request":
		s.shutdown(wire.Shell, m)
		return nil, nil
	}
	return nil, fmt.Errorf("messages of type %q are not supported", m.Header.Type)
}

func withContent[T any](m *wire.Message, answer func(T) content) (content, error) {
	var request T
	if err := json.Unmarshal(m.Content, &request); err != nil {
		return nil, err
	}
	return answer(request), nil
}

func (s *server) info() content {
	return content{
		"protocol_version": wire.ProtocolVersion, "implementation": Name, "implementation_version": s.version,
		"language_info": languageInfo(), "debugger": false,
		"banner":     fmt.Sprintf("rowmill %s, %s. %%help lists what a cell can do.", s.version, runtime.Version()),
		"help_links": []content{{"text": "Go standard library", "url": "https://pkg.go.dev/std"}},
	}
}

// cursor is a place in a cell. Jupyter counts in characters, and Go in bytes.
type cursor struct {
	Code string
	Pos  int `json:"cursor_pos"`
}

func (c cursor) offset() int {
	left := c.Pos
	for at := range c.Code {
		if left <= 0 {
			return at
		}
		left--
	}
	return len(c.Code)
}

func (c cursor) position(offset int) int { return utf8.RuneCountInString(c.Code[:offset]) }

func (s *server) complete(ctx context.Context, c cursor) content {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	found := s.shell.Complete(ctx, c.Code, c.offset())
	start, end := c.position(found.Start), c.position(found.End)
	matches, kinds := []string{}, []content{}
	for _, m := range found.Matches {
		matches = append(matches, m.Text)
		kinds = append(kinds, content{"start": start, "end": end, "text": m.Text, "type": m.Kind, "signature": m.Signature})
	}
	return content{"matches": matches, "cursor_start": start, "cursor_end": end, "metadata": content{"_jupyter_types_experimental": kinds}}
}

func (s *server) inspect(c cursor) content {
	help, found := s.shell.Inspect(c.Code, c.offset())
	data := content{}
	if found {
		data["text/plain"] = strings.TrimSpace(help.Signature + "\n\n" + help.Doc)
	}
	return content{"found": found, "data": data, "metadata": content{}}
}

func (s *server) isComplete(c cursor) content {
	status, indent := s.shell.IsComplete(c.Code)
	if status == session.Incomplete {
		return content{"status": status, "indent": indent}
	}
	return content{"status": status}
}

type commContent struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name"`
	Data   json.RawMessage
}

func (s *server) receiveComm(msgType string, c commContent) {
	switch msgType {
	case "comm_open":
		s.report(s.comms.Opened(c.ID, c.Target, c.Data))
	case "comm_close":
		s.comms.Forget(c.ID)
	default:
		if receive := s.comms.HandlerOf(c.ID).Receive; receive != nil {
			receive(c.Data)
		}
	}
}
