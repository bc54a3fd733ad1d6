// Package wire carries Jupyter's messages: it signs and checks them, and moves them over ZeroMQ.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ProtocolVersion is the version of Jupyter's messaging protocol that this package speaks.
const ProtocolVersion = "5.3"

// replayWindow is how many accepted signatures are remembered; jupyter_client keeps as many.
const replayWindow = 1 << 16

var (
	delimiter   = []byte("<IDS|MSG>")
	emptyObject = []byte("{}")

	errMalformed = errors.New("it is malformed")
	errSignature = errors.New("its signature is missing or wrong")
	errReplayed  = errors.New("it was received before")
)

// Header identifies a message.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// Message is a received message whose signature has been checked.
type Message struct {
	Header   Header
	Parent   Header
	Metadata json.RawMessage
	Content  json.RawMessage

	// rawHeader is echoed in replies, so that fields unknown to us survive.
	rawHeader []byte
	// peer names the client; route holds the frames that a proxy put before the delimiter.
	peer  string
	route [][]byte
}

// Outgoing is a message to send.
type Outgoing struct {
	Type string
	// Parent is the request that caused the message, if any.
	Parent   *Message
	Metadata map[string]any
	Content  any
}

// codec turns messages into signed frames and back.
type codec struct {
	key     []byte
	session string

	mu            sync.Mutex
	recent, older map[[sha256.Size]byte]bool
}

func newCodec(key string) *codec {
	return &codec{key: []byte(key), session: rand.Text(), recent: map[[sha256.Size]byte]bool{}}
}

func (c *codec) sign(parts [][]byte) []byte {
	mac := hmac.New(sha256.New, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// encode returns the frames of out from the delimiter on.
func (c *codec) encode(out Outgoing) ([][]byte, error) {
	header := Header{
		ID: rand.Text(), Type: out.Type, Session: c.session, Username: "rowmill", Version: ProtocolVersion,
		Date: time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
	}
	parts := [][]byte{nil, emptyObject, emptyObject, nil}
	var headerErr, metadataErr, contentErr error
	parts[0], headerErr = json.Marshal(header)
	if out.Parent != nil {
		parts[1] = out.Parent.rawHeader
	}
	if out.Metadata != nil {
		parts[2], metadataErr = json.Marshal(out.Metadata)
	}
	parts[3], contentErr = json.Marshal(out.Content)
	if err := errors.Join(headerErr, metadataErr, contentErr); err != nil {
		return nil, fmt.Errorf("encoding %s: %w", out.Type, err)
	}
	return append([][]byte{delimiter, hex.AppendEncode(nil, c.sign(parts))}, parts...), nil
}

// decode checks the signature before it parses anything.
func (c *codec) decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return nil, errMalformed
	}
	parts := frames[at+2 : at+6]
	signature, err := hex.AppendDecode(nil, frames[at+1])
	if err != nil || !hmac.Equal(signature, c.sign(parts)) {
		return nil, errSignature
	}
	if !c.firstSight([sha256.Size]byte(signature)) {
		return nil, errReplayed
	}
	for _, part := range parts {
		if !json.Valid(part) || bytes.TrimSpace(part)[0] != '{' {
			return nil, errMalformed
		}
	}
	m := &Message{rawHeader: parts[0], Metadata: parts[2], Content: parts[3], route: frames[:at:at]}
	if json.Unmarshal(parts[0], &m.Header) != nil || json.Unmarshal(parts[1], &m.Parent) != nil {
		return nil, errMalformed
	}
	if m.Header.ID == "" || m.Header.Type == "" {
		return nil, errMalformed
	}
	return m, nil
}

func (c *codec) firstSight(signature [sha256.Size]byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[signature] || c.older[signature] {
		return false
	}
	if len(c.recent) == replayWindow {
		c.older, c.recent = c.recent, map[[sha256.Size]byte]bool{}
	}
	c.recent[signature] = true
	return true
}
