package session

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
)

type sample struct {
	Name, Stdout string
	Cells        []string
}

func samples(t testing.TB) []sample {
	data, err := os.ReadFile("testdata/go-cells.json")
	if err != nil {
		t.Fatal(err)
	}
	var list []sample
	if err := json.Unmarshal(data, &list); err != nil {
		t.Fatal(err)
	}
	return list
}

// TestSamples compiles only where it must, unless ROWMILL_NATIVE is set.
func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.Name, func(t *testing.T) {
			n := newNotebook(t, Options{})
			n.native = os.Getenv("ROWMILL_NATIVE") != ""
			if got := stdout(t, func() { n.run(s.Cells...) }); got != s.Stdout {
				t.Errorf("got %q, want %q", got, s.Stdout)
			}
		})
	}
}

func TestSamplesWithoutToolchainAreRightOrRefused(t *testing.T) {
	interpreted := 0
	for _, s := range samples(t) {
		n := newNotebook(t, Options{NoToolchain: true})
		var err error
		got := stdout(t, func() {
			for i := 0; i < len(s.Cells) && err == nil; i++ {
				_, err = n.try(s.Cells[i])
			}
		})
		switch e, _ := errors.AsType[*Error](err); {
		case err == nil && got == s.Stdout:
			interpreted++
		case err == nil:
			t.Errorf("%s: got %q, want %q", s.Name, got, s.Stdout)
		case e.Kind != Refused || !strings.Contains(e.Message, "needs the Go compiler: install go1.") || strings.Contains(e.Message, "rejects"):
			t.Errorf("%s: %v", s.Name, err)
		}
	}
	if interpreted < 65 {
		t.Errorf("only %d samples were interpreted", interpreted)
	}
}
