package session

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
)

// notebook is a session with the helpers that tests need.
type notebook struct {
	*Session
	t      testing.TB
	native bool
	count  int
}

func newNotebook(t testing.TB, options Options) *notebook {
	n := &notebook{Session: New(options), t: t}
	t.Cleanup(func() { n.Close() })
	return n
}

// bothWays runs a test with every cell interpreted, and then with every cell compiled.
func bothWays(t *testing.T, test func(*testing.T, *notebook)) {
	t.Run("interpreted", func(t *testing.T) { test(t, newNotebook(t, Options{NoToolchain: true})) })
	t.Run("compiled", func(t *testing.T) {
		n := newNotebook(t, Options{})
		n.native = true
		test(t, n)
	})
}

func (n *notebook) cell(source string) Cell {
	n.count++
	return Cell{Name: fmt.Sprintf("[%d]", n.count), Source: source, Native: n.native}
}

func (n *notebook) try(source string) (Result, error) {
	return n.Execute(n.t.Context(), n.cell(source))
}

// run runs cells that must succeed and returns the last one's value as text.
func (n *notebook) run(sources ...string) (value string) {
	n.t.Helper()
	for _, source := range sources {
		result, err := n.try(source)
		if err != nil {
			n.t.Fatalf("%s\n-> %v", source, err)
		}
		if value = ""; result.HasValue {
			value = fmt.Sprint(result.Value)
		}
	}
	return value
}

func (n *notebook) expect(source, want string) {
	n.t.Helper()
	if got := n.run(source); got != want {
		n.t.Errorf("%s\n got %q\nwant %q", source, got, want)
	}
}

// fail runs a cell that must fail in the given way.
func (n *notebook) fail(source string, kind ErrorKind) Error {
	n.t.Helper()
	_, err := n.try(source)
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Kind != kind {
		n.t.Fatalf("%s\n got %#v, want a %s", source, err, kind)
	}
	return *e
}

// stdout returns what f prints.
func stdout(t testing.TB, f func()) string {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	text := make(chan []byte, 1)
	go func() {
		data, _ := io.ReadAll(r)
		text <- data
	}()
	func() {
		defer func(was *os.File) { os.Stdout = was; w.Close() }(os.Stdout)
		os.Stdout = w
		f()
	}()
	return string(<-text)
}
