package wire

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	handshakeTimeout = 10 * time.Second
	// maxBacklog is how many bytes may wait for one client before it is disconnected.
	maxBacklog = 256 << 20
	// lingerTime is how long a client gets to take its last messages when the kernel stops.
	lingerTime = time.Second
)

// peer is one client of one socket. It has its own queue and writer, so a client that stalls holds up nobody else.
type peer struct {
	id   string
	link *link
	zmtp *zmq4.Conn

	writing sync.Mutex // held while link.out is in use
	wake    chan struct{}
	done    chan struct{} // closed when the writer has ended

	mu       sync.Mutex
	queue    [][][]byte
	backlog  int
	stopping bool
}

// greet makes the ZMTP handshake.
func greet(conn net.Conn, kind zmq4.SocketType) (p *peer, err error) {
	defer recoverFromParser(&err)
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return nil, err
	}
	l := newLink(conn)
	zmtp, err := zmq4.Open(l, null.Security(), kind, nil, true, nil)
	if err != nil {
		return nil, err
	}
	p = &peer{id: zmtp.Peer.Meta["Identity"], link: l, zmtp: zmtp, wake: make(chan struct{}, 1), done: make(chan struct{})}
	if p.id == "" {
		p.id = rand.Text()
	}
	l.out = bufio.NewWriter(conn)
	return p, conn.SetDeadline(time.Time{})
}

// recoverFromParser is needed because zmq4 slices commands and properties by their stated lengths, unchecked.
func recoverFromParser(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("malformed ZMTP: %v", r)
	}
}

// receive returns the frames of the next message, and answers ZMTP's own pings on the way.
func (p *peer) receive() (frames [][]byte, err error) {
	defer recoverFromParser(&err)
	for {
		// zmq4 writes the answer to a ping from inside RecvMsg, so a command is read under the writer's lock.
		flags, err := p.link.in.Peek(1)
		if err != nil {
			return nil, err
		}
		if flags[0]&flagCommand == 0 {
			msg, err := p.zmtp.RecvMsg()
			return msg.Frames, err
		}
		if err := p.answerCommand(); err != nil {
			return nil, err
		}
	}
}

func (p *peer) answerCommand() error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.zmtp.RecvMsg()
	return errors.Join(err, p.link.out.Flush())
}

// send queues a message and never blocks.
func (p *peer) send(frames [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.backlog > maxBacklog {
		p.link.Close()
		return
	}
	p.queue = append(p.queue, frames)
	p.backlog += sizeOf(frames)
	p.nudge()
}

// stop makes the writer close the connection once the queue is empty, or after lingerTime.
func (p *peer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopping = true
	if p.link.SetDeadline(time.Now().Add(lingerTime)) != nil {
		p.link.Close()
	}
	p.nudge()
}

func (p *peer) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *peer) writeLoop() {
	defer close(p.done)
	defer p.link.Close()
	for range p.wake {
		p.mu.Lock()
		batch, stopping := p.queue, p.stopping
		p.queue = nil
		p.mu.Unlock()
		if p.write(batch) != nil || stopping {
			return
		}
	}
}

func (p *peer) write(batch [][][]byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	for _, frames := range batch {
		if err := p.zmtp.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
			return err
		}
		p.mu.Lock()
		p.backlog -= sizeOf(frames)
		p.mu.Unlock()
	}
	return p.link.out.Flush()
}

func sizeOf(frames [][]byte) (size int) {
	for _, frame := range frames {
		size += len(frame)
	}
	return size
}
