package host

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/rowmill/rowmill/kernel/internal/output"
)

// terminalHost serves programs that are not notebooks. It prints text, and saves pictures in the working folder.
type terminalHost struct {
	mu      sync.Mutex
	figures map[string]int // by display id
	saved   int
}

var (
	terminal = terminalHost{figures: map[string]int{}}
	stdin    = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })
)

func (t *terminalHost) Emit(e output.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	path, err := t.saveFigure(e)
	switch text, _ := e.Data["text/plain"].(string); {
	case err != nil:
		fmt.Fprintln(os.Stderr, "saving a picture:", err)
	case path != "":
		fmt.Println("saved", path)
	case text != "":
		fmt.Println(strings.TrimSuffix(text, "\n"))
	}
}

func (t *terminalHost) saveFigure(e output.Event) (path string, err error) {
	for _, kind := range []string{"svg+xml", "png", "jpeg", "gif"} {
		text, ok := e.Data["image/"+kind].(string)
		if !ok {
			continue
		}
		data := []byte(text)
		if kind != "svg+xml" {
			if data, err = base64.StdEncoding.DecodeString(text); err != nil {
				return "", err
			}
		}
		if e.Kind != output.Update || t.figures[e.DisplayID] == 0 {
			t.saved++
			t.figures[e.DisplayID] = t.saved
		}
		path = fmt.Sprintf("figure-%d.%s", t.figures[e.DisplayID], strings.TrimSuffix(kind, "+xml"))
		return path, os.WriteFile(path, data, 0o600)
	}
	return "", nil
}

func (t *terminalHost) Input(ctx context.Context, prompt string, masked bool) (string, error) {
	return ReadLine(ctx, os.Stderr, prompt, masked)
}

// ReadLine writes a prompt to w and reads a line from standard input, without echo if it is masked.
func ReadLine(ctx context.Context, w io.Writer, prompt string, masked bool) (string, error) {
	fd := int(os.Stdin.Fd())
	read := readPlainLine
	if state, err := term.GetState(fd); err == nil {
		fmt.Fprint(w, prompt)
		if masked {
			defer fmt.Fprintln(w)
			defer func() { _ = term.Restore(fd, state) }() // an interrupted read would leave the echo off
			read = func() (string, error) {
				line, err := term.ReadPassword(fd)
				return string(line), err
			}
		}
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if errors.Is(err, io.EOF) {
			return "", fmt.Errorf("nobody can answer the prompt %q: standard input has ended", prompt)
		}
		return line, err
	}
}

func readPlainLine() (string, error) {
	line, err := stdin().ReadString('\n')
	if line == "" {
		return "", err
	}
	return strings.TrimRight(line, "\r\n"), nil
}
