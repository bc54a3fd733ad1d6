package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const (
		start = `{"Action":"start","Package":"p"}{"Action":"pass","Package":"p","Test":"TestA"}`
		skip  = `{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:9: needs R\n"}{"Action":"skip","Package":"p","Test":"TestB"}`
		crash = `{"Action":"output","Package":"p","Test":"TestC","Output":"panic: boom\n"}{"Action":"fail","Package":"p"}`
		end   = `{"Action":"pass","Package":"p"}`
	)
	for _, c := range []struct {
		name, events string
		noSkips, ok  bool
		printed      string
	}{
		{"pass", start + end, true, true, "1 passed, 0 failed, 0 skipped"},
		{"skip allowed", start + skip + end, false, true, "skipped p TestB: b_test.go:9: needs R"},
		{"skip forbidden", start + skip + end, true, false, "1 skipped"},
		{"crash", start + crash, false, false, "panic: boom"},
		{"cut short", start, false, false, "1 failed"},
		{"nothing ran", "", false, false, "0 passed"},
	} {
		var out strings.Builder
		if ok := report(strings.NewReader(c.events), &out, c.noSkips); ok != c.ok || !strings.Contains(out.String(), c.printed) {
			t.Errorf("%s: success is %v, with the output:\n%s", c.name, ok, &out)
		}
	}
}
