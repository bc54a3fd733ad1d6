package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// startEcho serves free ports on loopback, and answers each message with its own content.
func startEcho(t *testing.T) *Server {
	s, err := Listen(Connection{Transport: "tcp", Key: "key"}, log.New(io.Discard, "", 0))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.Start(func(channel Channel, m *Message) {
		if err := s.Reply(channel, Outgoing{Type: "echo", Parent: m, Content: m.Content}); err != nil {
			t.Error(err)
		}
	})
	return s
}

func dial(t *testing.T, s *Server, channel Channel) net.Conn {
	conn, err := net.Dial("tcp", s.sockets[channel].listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	return conn
}

func connect(t *testing.T, s *Server, channel Channel, kind zmq4.SocketType) *zmq4.Conn {
	conn, err := zmq4.Open(dial(t, s, channel), null.Security(), kind, nil, false, nil)
	must(t, err)
	return conn
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func roundTrip(t *testing.T, conn *zmq4.Conn) {
	t.Helper()
	c := newCodec("key")
	frames, err := c.encode(Outgoing{Type: "ping", Content: map[string]int{"n": 7}})
	must(t, err)
	must(t, conn.SendMsg(zmq4.NewMsgFrom(frames...)))
	msg, err := conn.RecvMsg()
	must(t, err)
	if m, err := c.decode(msg.Frames); err != nil || string(m.Content) != `{"n":7}` {
		t.Fatalf("got %+v, %v", m, err)
	}
}

func TestSilentClientDoesNotBlockOthers(t *testing.T) {
	s := startEcho(t)
	silent := dial(t, s, Shell)
	roundTrip(t, connect(t, s, Shell, zmq4.Dealer))
	if _, err := io.ReadFull(silent, make([]byte, greetingSize)); err != nil {
		t.Errorf("the silent client was not greeted: %v", err)
	}
}

func TestStalledSubscriberDoesNotBlockOthers(t *testing.T) {
	s := startEcho(t)
	stalled, reader := connect(t, s, iopub, zmq4.Sub), connect(t, s, iopub, zmq4.Sub)
	for count := 0; count < 2; time.Sleep(time.Millisecond) {
		s.sockets[iopub].mu.Lock()
		count = len(s.sockets[iopub].peers)
		s.sockets[iopub].mu.Unlock()
	}
	const size, messages = 1 << 20, maxBacklog>>20 + 64
	frames := [][]byte{make([]byte, size)}
	for range messages {
		s.sockets[iopub].broadcast(frames)
		if msg, err := reader.RecvMsg(); err != nil || len(msg.Frames[0]) != size {
			t.Fatal(err)
		}
	}
	received := 0
	for _, err := stalled.RecvMsg(); err == nil; _, err = stalled.RecvMsg() {
		received++
	}
	if received == messages {
		t.Error("the stalled client's backlog had no limit")
	}
}

func longFrame(flags byte, size uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | flagLong}, size)
}

func TestBadFramesEndOnlyTheirConnection(t *testing.T) {
	s := startEcho(t)
	good := connect(t, s, Shell, zmq4.Dealer)
	for name, data := range map[string][]byte{
		"huge frame":      longFrame(0, 1<<50),
		"just too large":  append([]byte{flagMore, 1, 0}, longFrame(0, MaxMessageSize)...),
		"too many frames": bytes.Repeat([]byte{flagMore, 0}, maxFrames+1),
		"cut command":     {flagCommand, 1, 200},
	} {
		conn := connect(t, s, Shell, zmq4.Dealer)
		_, err := conn.Write(data)
		must(t, err)
		var timeout net.Error
		if _, err := conn.RecvMsg(); err == nil || errors.As(err, &timeout) && timeout.Timeout() {
			t.Errorf("%s: the connection stayed open: %v", name, err)
		}
		roundTrip(t, good)
	}
}

func TestPingsAreAnswered(t *testing.T) {
	s := startEcho(t)
	conn := connect(t, s, Shell, zmq4.Dealer)
	must(t, conn.SendCmd(zmq4.CmdPing, []byte{0, 0}))
	if cmd, err := conn.RecvCmd(); err != nil || cmd.Name != zmq4.CmdPong {
		t.Fatalf("got %+v, %v", cmd, err)
	}
	roundTrip(t, conn)

	heart := connect(t, s, heartbeat, zmq4.Req)
	must(t, heart.SendMsg(zmq4.NewMsgFrom(nil, []byte("ping"))))
	if msg, err := heart.RecvMsg(); err != nil || string(msg.Frames[1]) != "ping" {
		t.Fatalf("the heartbeat gives %v, %v", msg, err)
	}
}

// script is a connection that reads prepared bytes and discards what is written.
type script struct {
	net.Conn
	io.Reader
}

func (s script) Read(p []byte) (int, error) { return s.Reader.Read(p) }
func (script) Write(p []byte) (int, error)  { return len(p), nil }
func (script) SetDeadline(time.Time) error  { return nil }

// FuzzConnection feeds a client's bytes through the handshake, the framing and the decoder.
func FuzzConnection(f *testing.F) {
	greeting := []byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + strings.Repeat("\x00", 48))
	ready := []byte("\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER")
	f.Add(slices.Concat(ready, []byte("\x01\x09<IDS|MSG>\x01\x00\x01\x02{}\x01\x02{}\x01\x02{}\x00\x02{}")))
	f.Add(slices.Concat(ready, []byte("\x04\x07\x04PING\x00\x00"), longFrame(0, 1<<40)))
	f.Add([]byte("\x04\x08\x05READY\x01a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := greet(script{Reader: bytes.NewReader(slices.Concat(greeting, data))}, zmq4.Router)
		if bytes.HasPrefix(data, ready) {
			must(t, err)
		}
		for c := newCodec("key"); err == nil; {
			var frames [][]byte
			frames, err = p.receive()
			if m, _ := c.decode(frames); m != nil {
				t.Fatalf("accepted %+v without the key", m)
			}
		}
	})
}
