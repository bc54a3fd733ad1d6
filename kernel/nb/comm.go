package nb

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/rowmill/rowmill/kernel/internal/host"
)

var errNoFrontEnd = errors.New("a comm needs a Jupyter front end, and this run has none")

// Comm is a two-way channel for JSON objects between the kernel and an extension of the front end.
type Comm struct {
	live host.Live
	comm *host.Comm
}

// OpenComm opens a comm to a target that the front end has registered.
func OpenComm(_ context.Context, target string, data map[string]any) (*Comm, error) {
	live, ok := host.Current().(host.Live)
	if !ok {
		return nil, errNoFrontEnd
	}
	comm, err := live.Comms().Open(target, orEmpty(data), nil)
	if err != nil {
		return nil, err
	}
	return &Comm{live, comm}, nil
}

// AcceptComms lets the front end open comms to target. Each is passed to opened, between cells.
func AcceptComms(target string, opened func(ctx context.Context, c *Comm, data map[string]any)) {
	live, ok := host.Current().(host.Live)
	if !ok {
		return
	}
	live.Comms().Accept(target, func(comm *host.Comm, data json.RawMessage) {
		c := &Comm{live, comm}
		c.deliver(data, func(ctx context.Context, data map[string]any) { opened(ctx, c, data) })
	})
}

// OnMessage passes each message from the front end to f, between cells.
func (c *Comm) OnMessage(f func(ctx context.Context, data map[string]any)) {
	c.comm.Handle(host.Handler{Receive: func(data json.RawMessage) { c.deliver(data, f) }})
}

func (c *Comm) deliver(raw json.RawMessage, f func(context.Context, map[string]any)) {
	c.live.Later(nil, func(ctx context.Context) error {
		var data map[string]any
		if err := json.Unmarshal(raw, &data); err != nil {
			return err
		}
		f(ctx, data)
		return nil
	})
}

// Send sends a message to the front end.
func (c *Comm) Send(_ context.Context, data map[string]any) error { return c.comm.Send(orEmpty(data)) }

// Close closes the comm.
func (c *Comm) Close(context.Context) error { return c.comm.Close() }

func orEmpty(data map[string]any) map[string]any {
	if data == nil {
		return map[string]any{}
	}
	return data
}
