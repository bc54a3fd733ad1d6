package hive

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/beltran/gosasl"
)

// The states in Thrift's SASL negotiation.
const saslStart, saslOK, saslBad, saslError, saslComplete = 1, 2, 3, 4, 5

// maxChallenge is the most bytes in one step of a login.
const maxChallenge = 1 << 20

var errNoSASL = errors.New("the server does not answer a SASL login; it may need tls=true, transport=http or auth=nosasl")

func (a *address) mechanism() (client *gosasl.Client, name string, err error) {
	if a.auth != "kerberos" {
		return gosasl.NewSaslClient(a.host, gosasl.NewPlainMechanism(a.User, a.secret())), "PLAIN", nil
	}
	if !withKerberos {
		return nil, "", errors.New("this build has no Kerberos; install the GSSAPI headers (libkrb5-dev) and build with -tags kerberos")
	}
	mechanism, err := gosasl.NewGSSAPIMechanism(a.service)
	if err != nil {
		return nil, "", err
	}
	return gosasl.NewSaslClient(a.host, mechanism), "GSSAPI", nil
}

// frames is a connection after its login. Each message has its length before it, and may be sealed by the mechanism.
type frames struct {
	client *gosasl.Client
	out    io.Writer
	in     io.Reader
}

func (a *address) logIn(out io.Writer, in io.Reader) (*frames, error) {
	client, name, err := a.mechanism()
	if err != nil {
		return nil, err
	}
	f := &frames{client, out, in}
	response, err := client.Start()
	if err == nil && f.write([]byte{saslStart}, []byte(name)) != nil {
		return nil, errNoSASL
	}
	for err == nil {
		var state [1]byte
		var challenge []byte
		if err = f.write([]byte{saslOK}, response); err == nil {
			_, err = io.ReadFull(in, state[:])
		}
		if err == nil {
			challenge, err = f.read(maxChallenge)
		}
		switch {
		case err == nil && state[0] == saslOK:
			response, err = client.Step(challenge)
		case err == nil && state[0] == saslComplete && client.Complete():
			return f, nil
		case err == nil && (state[0] == saslBad || state[0] == saslError):
			return nil, fmt.Errorf("the server refused the login of %s: %.200s", a.User, challenge)
		default:
			return nil, errNoSASL
		}
	}
	return nil, fmt.Errorf("logging in: %w", err)
}

func (f *frames) write(head, body []byte) error {
	_, err := f.out.Write(append(binary.BigEndian.AppendUint32(head, uint32(len(body))), body...))
	return err
}

func (f *frames) read(most uint32) ([]byte, error) {
	var length uint32
	if err := binary.Read(f.in, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length > most {
		return nil, fmt.Errorf("the server sends a message of %d bytes, and the limit is %d", length, most)
	}
	body := make([]byte, length)
	_, err := io.ReadFull(f.in, body)
	return body, err
}

// send writes a request and reads the answer, which is one frame.
func (f *frames) send(request []byte) (io.Reader, error) {
	sealed, err := f.client.Encode(request)
	if err == nil {
		err = f.write(nil, sealed)
	}
	if err == nil {
		sealed, err = f.read(maxMessage)
	}
	if err != nil {
		return nil, err
	}
	answer, err := f.client.Decode(sealed)
	return bytes.NewReader(answer), err
}
