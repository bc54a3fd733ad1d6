package host

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
)

// Comms is the set of open comms: named two-way channels between the kernel and a front end.
type Comms struct {
	publish func(msgType string, content, metadata map[string]any) error

	mu      sync.Mutex
	open    map[string]*Comm
	targets map[string]func(*Comm, json.RawMessage)
}

// Comm is one channel.
type Comm struct {
	ID, Target string
	comms      *Comms
	handler    Handler // guarded by comms.mu
}

// Handler receives a comm's messages. Either function may be nil.
type Handler struct {
	// Receive is called between cells.
	Receive func(data json.RawMessage)
	// Arrive is called first, as soon as the message comes, even while a cell runs.
	Arrive func(data json.RawMessage)
}

// NewComms returns an empty set that sends its messages with publish.
func NewComms(publish func(msgType string, content, metadata map[string]any) error) *Comms {
	return &Comms{publish: publish, open: map[string]*Comm{}, targets: map[string]func(*Comm, json.RawMessage){}}
}

// Open opens a comm to a target in the front end.
func (cs *Comms) Open(target string, data any, metadata map[string]any) (*Comm, error) {
	c := &Comm{ID: rand.Text(), Target: target, comms: cs}
	if err := cs.publish("comm_open", map[string]any{"comm_id": c.ID, "target_name": target, "data": data}, metadata); err != nil {
		return nil, err
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[c.ID] = c
	return c, nil
}

// Accept lets the front end open comms to target.
func (cs *Comms) Accept(target string, opened func(*Comm, json.RawMessage)) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.targets[target] = opened
}

// Opened handles a comm_open from the front end. A comm to an unknown target is closed at once.
func (cs *Comms) Opened(id, target string, data json.RawMessage) error {
	c := &Comm{ID: id, Target: target, comms: cs}
	cs.mu.Lock()
	cs.open[id] = c
	opened := cs.targets[target]
	cs.mu.Unlock()
	if opened == nil {
		return c.Close()
	}
	opened(c, data)
	return nil
}

// Forget drops a comm and reports whether it was open.
func (cs *Comms) Forget(id string) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	_, found := cs.open[id]
	delete(cs.open, id)
	return found
}

// HandlerOf returns the handler of a comm, which is empty if the comm is unknown.
func (cs *Comms) HandlerOf(id string) Handler {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.open[id]; c != nil {
		return c.handler
	}
	return Handler{}
}

// Info lists the comms of a target, or of all if it is empty, as a comm_info_reply does.
func (cs *Comms) Info(target string) map[string]any {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	info := map[string]any{}
	for id, c := range cs.open {
		if target == "" || target == c.Target {
			info[id] = map[string]any{"target_name": c.Target}
		}
	}
	return info
}

// Handle sets the comm's handler.
func (c *Comm) Handle(h Handler) {
	c.comms.mu.Lock()
	defer c.comms.mu.Unlock()
	c.handler = h
}

// Send sends data to the front end.
func (c *Comm) Send(data any) error {
	c.comms.mu.Lock()
	open := c.comms.open[c.ID] == c
	c.comms.mu.Unlock()
	if !open {
		return errors.New("the comm to " + c.Target + " is closed")
	}
	return c.comms.publish("comm_msg", map[string]any{"comm_id": c.ID, "data": data}, nil)
}

// Close closes the comm, if it is open.
func (c *Comm) Close() error {
	if !c.comms.Forget(c.ID) {
		return nil
	}
	return c.comms.publish("comm_close", map[string]any{"comm_id": c.ID, "data": map[string]any{}}, nil)
}
