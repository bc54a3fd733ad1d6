package wire

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const testHeader = `{"msg_id":"1","msg_type":"kernel_info_request"}`

func signed(c *codec, parts ...string) [][]byte {
	var frames [][]byte
	for _, part := range parts {
		frames = append(frames, []byte(part))
	}
	return append([][]byte{delimiter, hex.AppendEncode(nil, c.sign(frames))}, frames...)
}

func TestSignatureIsJupyters(t *testing.T) {
	// From jupyter_client: Session(key=b"key").sign([testHeader, b"{}", b"{}", b"{}"]).
	const want = "66f64391dd515231bcc648602e55359044bb8063bef6779e9fa6a00df4621df5"
	if got := string(signed(newCodec("key"), testHeader, "{}", "{}", "{}")[1]); got != want {
		t.Errorf("signature %s, want %s", got, want)
	}
}

func TestDecodeDropsWhatItCannotTrust(t *testing.T) {
	c := newCodec("key")
	good := signed(c, testHeader, "{}", "{}", "{}")
	with := func(i int, frame string) [][]byte { return slices.Replace(slices.Clone(good), i, i+1, []byte(frame)) }
	if m, err := c.decode(slices.Insert(slices.Clone(good), 0, []byte("proxy"))); err != nil || string(m.route[0]) != "proxy" {
		t.Fatalf("a good message gives %+v, %v", m, err)
	}
	for name, test := range map[string]struct {
		frames [][]byte
		want   error
	}{
		"replayed":             {good, errReplayed},
		"replayed in capitals": {with(1, strings.ToUpper(string(good[1]))), errReplayed},
		"unsigned":             {with(1, ""), errSignature},
		"other key":            {signed(newCodec("other"), testHeader, "{}", "{}", "{}"), errSignature},
		"altered":              {with(5, `{"code":"x"}`), errSignature},
		"empty":                {nil, errMalformed},
		"no delimiter":         {good[1:], errMalformed},
		"short":                {good[:5], errMalformed},
		"not JSON":             {signed(c, testHeader, "{}", "{}", "{"), errMalformed},
		"not an object":        {signed(c, testHeader, "{}", "{}", "[]"), errMalformed},
		"no type":              {signed(c, `{"msg_id":"2"}`, "{}", "{}", "{}"), errMalformed},
	} {
		if _, err := c.decode(test.frames); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestConnectionFileIsChecked(t *testing.T) {
	const ports = `"shell_port":1,"control_port":2,"stdin_port":3,"iopub_port":4,"hb_port":5`
	for text, want := range map[string]string{
		`{"key":"",` + ports + `}`:                                "key is empty",
		`{"key":"k","transport":"udp",` + ports + `}`:             "tcp or ipc",
		`{"key":"k","signature_scheme":"hmac-md5",` + ports + `}`: "hmac-sha256",
		`{"key":"k"}`: "ports",
		`{`:           "JSON",
	} {
		path := filepath.Join(t.TempDir(), "kernel.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadConnection(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// FuzzDecode signs its input, since nothing unsigned gets as far as a parser.
func FuzzDecode(f *testing.F) {
	f.Add(testHeader, "{}", "{}", `{"code":"1"}`)
	f.Add(`{"msg_id":1}`, "null", " ", "\xff")
	f.Fuzz(func(t *testing.T, header, parent, metadata, content string) {
		c := newCodec("key")
		m, err := c.decode(signed(c, header, parent, metadata, content))
		if err != nil {
			return
		}
		frames, err := c.encode(Outgoing{Type: "reply", Parent: m, Content: m.Content})
		if err != nil {
			t.Fatal(err)
		}
		if reply, err := c.decode(frames); err != nil || reply.Parent != m.Header {
			t.Fatalf("the reply to %+v decodes as %+v, %v", m.Header, reply, err)
		}
	})
}
