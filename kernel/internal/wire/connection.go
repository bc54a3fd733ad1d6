package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
)

// Connection is the content of the connection file that Jupyter hands to a kernel.
type Connection struct {
	Transport     string `json:"transport"`
	IP            string `json:"ip"`
	ShellPort     int    `json:"shell_port"`
	ControlPort   int    `json:"control_port"`
	StdinPort     int    `json:"stdin_port"`
	IOPubPort     int    `json:"iopub_port"`
	HeartbeatPort int    `json:"hb_port"`
	Key           string `json:"key"`
	Scheme        string `json:"signature_scheme"`
}

// ReadConnection reads and checks a connection file.
func ReadConnection(path string) (Connection, error) {
	c := Connection{Transport: "tcp", Scheme: "hmac-sha256"}
	data, err := os.ReadFile(path)
	if err != nil {
		return c, fmt.Errorf("reading the connection file: %w", err)
	}
	if err = json.Unmarshal(data, &c); err == nil {
		err = c.check()
	}
	if err != nil {
		return c, fmt.Errorf("connection file %s: %w", path, err)
	}
	return c, nil
}

func (c Connection) check() error {
	switch {
	case c.Transport != "tcp" && c.Transport != "ipc":
		return fmt.Errorf("the transport is %q, but must be tcp or ipc", c.Transport)
	case c.Scheme != "hmac-sha256":
		return fmt.Errorf("the signature scheme is %q, but must be hmac-sha256", c.Scheme)
	case c.Key == "":
		return errors.New("the key is empty, which would let anyone who reaches the ports run code")
	case min(c.ShellPort, c.ControlPort, c.StdinPort, c.IOPubPort, c.HeartbeatPort) <= 0:
		return errors.New("one of the five ports is missing")
	}
	return nil
}

func (c Connection) listen(port int) (net.Listener, error) {
	if c.Transport == "ipc" {
		return listenPrivately(c.IP + "-" + strconv.Itoa(port))
	}
	host := c.IP
	switch host {
	case "":
		host = "127.0.0.1"
	case "*":
		host = ""
	}
	return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}

func listenPrivately(path string) (net.Listener, error) {
	// A kernel that was killed leaves its socket behind, and its successor gets the same path.
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
