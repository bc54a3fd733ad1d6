package wire

import (
	"errors"
	"log"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// socket accepts the clients of one port. It stands in for zmq4's own sockets, which shake hands with one client at a
// time and write to all of them from one goroutine.
type socket struct {
	kind     zmq4.SocketType
	listener net.Listener
	log      *log.Logger
	// handle is called for each message, in the goroutine of the client that sent it.
	handle func(from *peer, frames [][]byte)

	mu     sync.Mutex
	peers  map[string]*peer
	closed bool
}

func (s *socket) acceptLoop() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of file descriptors, most likely
			time.Sleep(50 * time.Millisecond)
		default:
			go s.serve(conn)
		}
	}
}

func (s *socket) serve(conn net.Conn) {
	p, err := greet(conn, s.kind)
	if err != nil || !s.add(p) {
		conn.Close()
		return
	}
	go p.writeLoop()
	defer s.remove(p)
	for {
		frames, err := p.receive()
		if errors.Is(err, errTooLarge) {
			s.log.Printf("disconnected a client: %v", errTooLarge)
		}
		if err != nil {
			return
		}
		s.handle(p, frames)
	}
}

// add lets a client that reconnects take over its identity, as ipykernel does.
func (s *socket) add(p *peer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if old := s.peers[p.id]; old != nil {
		old.stop()
	}
	s.peers[p.id] = p
	return true
}

func (s *socket) remove(p *peer) {
	p.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peers[p.id] == p {
		delete(s.peers, p.id)
	}
}

// sendTo reports whether the client is connected.
func (s *socket) sendTo(id string, frames [][]byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[id]
	if p != nil {
		p.send(frames)
	}
	return p != nil
}

// broadcast leaves topics to the subscribers, which filter by them anyway.
func (s *socket) broadcast(frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		p.send(frames)
	}
}

// close returns the clients that are still taking their last messages.
func (s *socket) close() []*peer {
	s.listener.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, p := range s.peers {
		p.stop()
	}
	return slices.Collect(maps.Values(s.peers))
}
