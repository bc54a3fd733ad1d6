package wire

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
)

// Limits on one incoming message.
const (
	// MaxMessageSize is the largest message accepted, in bytes.
	MaxMessageSize = 64 << 20
	maxFrames      = 1024
)

// The framing of ZMTP 3 (https://rfc.zeromq.org/spec/23/).
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
	flagCommand  = 4
)

var errTooLarge = fmt.Errorf("a message exceeds the limit of %d MB or %d frames", MaxMessageSize>>20, maxFrames)

// link is a client's connection as zmq4 sees it. zmq4 allocates whatever size a frame announces, so link looks at each
// frame's header first. It also buffers, since zmq4 reads and writes each header and body separately.
type link struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer // nil during the handshake, whose writes must not wait

	unread       int // bytes left of the greeting or the current frame
	size, frames int // of the current message so far
}

func newLink(conn net.Conn) *link {
	return &link{Conn: conn, in: bufio.NewReader(conn), unread: greetingSize}
}

func (l *link) Read(p []byte) (int, error) {
	if l.unread == 0 {
		if err := l.admitFrame(); err != nil {
			return 0, err
		}
	}
	n, err := l.in.Read(p[:min(len(p), l.unread)])
	l.unread -= n
	return n, err
}

func (l *link) admitFrame() error {
	header, err := l.in.Peek(2)
	if err != nil {
		return err
	}
	size := uint64(header[1])
	if header[0]&flagLong != 0 {
		if header, err = l.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(MaxMessageSize-l.size) || l.frames == maxFrames {
		return errTooLarge
	}
	l.unread = len(header) + int(size)
	l.size, l.frames = l.size+int(size), l.frames+1
	if header[0]&flagMore == 0 {
		l.size, l.frames = 0, 0
	}
	return nil
}

func (l *link) Write(p []byte) (int, error) {
	if l.out == nil {
		return l.Conn.Write(p)
	}
	return l.out.Write(p)
}
