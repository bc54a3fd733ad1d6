package wire

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// Channel is one of the sockets on which a kernel receives messages.
type Channel int

// The channels that carry requests and their replies.
const (
	Shell Channel = iota
	Control
	Stdin
	iopub
	heartbeat
)

// connectWait is how long a client's other sockets get to connect after its first request.
const connectWait = time.Second

// Server is the five sockets of a kernel.
type Server struct {
	codec   *codec
	log     *log.Logger
	sockets []*socket // by Channel

	subscribed    chan struct{}
	endSubscribed func()
}

// Listen opens the sockets. Clients can connect at once, and are served after Start.
func Listen(c Connection, logger *log.Logger) (*Server, error) {
	s := &Server{codec: newCodec(c.Key), log: logger, subscribed: make(chan struct{})}
	s.endSubscribed = sync.OnceFunc(func() { close(s.subscribed) })
	for _, port := range []int{Shell: c.ShellPort, Control: c.ControlPort, Stdin: c.StdinPort, iopub: c.IOPubPort, heartbeat: c.HeartbeatPort} {
		listener, err := c.listen(port)
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("opening the kernel's sockets: %w", err)
		}
		s.sockets = append(s.sockets, &socket{kind: zmq4.Router, listener: listener, log: logger, peers: map[string]*peer{}})
	}
	return s, nil
}

// Start passes each authentic message to handle, in the order in which its client sent it, and drops the others.
func (s *Server) Start(handle func(Channel, *Message)) {
	for _, channel := range []Channel{Shell, Control, Stdin} {
		s.sockets[channel].handle = func(from *peer, frames [][]byte) {
			m, err := s.codec.decode(frames)
			if err != nil {
				s.log.Printf("dropped a message: %v", err)
				return
			}
			m.peer = from.id
			handle(channel, m)
		}
	}
	s.sockets[iopub].kind = zmq4.Pub
	s.sockets[iopub].handle = func(*peer, [][]byte) { s.endSubscribed() }
	s.sockets[heartbeat].handle = (*peer).send
	for _, socket := range s.sockets {
		go socket.acceptLoop()
	}
}

// AwaitSubscriber gives the first client a moment to subscribe, since what is published before then is lost.
func (s *Server) AwaitSubscriber() {
	select {
	case <-s.subscribed:
	case <-time.After(connectWait):
		s.endSubscribed()
	}
}

// Publish sends a message to every subscriber. It never waits for one.
func (s *Server) Publish(out Outgoing) error {
	frames, err := s.codec.encode(out)
	if err != nil {
		return err
	}
	s.sockets[iopub].broadcast(slices.Insert(frames, 0, []byte("kernel."+s.codec.session+"."+out.Type)))
	return nil
}

// Reply sends a message to the client that sent its parent, unless that client has gone.
func (s *Server) Reply(channel Channel, out Outgoing) error {
	frames, err := s.codec.encode(out)
	if err != nil {
		return err
	}
	s.sockets[channel].sendTo(out.Parent.peer, slices.Concat(out.Parent.route, frames))
	return nil
}

// Ask sends a message on the Stdin channel to the client that sent its parent.
func (s *Server) Ask(ctx context.Context, out Outgoing) error {
	frames, err := s.codec.encode(out)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(5 * connectWait)
	for !s.sockets[Stdin].sendTo(out.Parent.peer, slices.Concat(out.Parent.route, frames)) {
		if time.Now().After(deadline) {
			return errors.New("the client is not connected to the stdin channel")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Close sends what is queued, waiting at most a second for slow clients, and closes the sockets.
func (s *Server) Close() {
	var leaving []*peer
	for _, socket := range s.sockets {
		leaving = append(leaving, socket.close()...)
	}
	for _, p := range leaving {
		<-p.done
	}
}
