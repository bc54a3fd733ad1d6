// Command testreport reads the output of go test -json. It prints each package's result, the output of what failed,
// and every skipped test with its reason, which names the command that installs what it needs.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
)

func main() {
	noSkips := flag.Bool("no-skips", false, "count a skipped test as a failure")
	flag.Parse()
	if !report(os.Stdin, os.Stdout, *noSkips) {
		os.Exit(1)
	}
}

type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

type tally struct {
	out            io.Writer
	output         map[[2]string]string // of the tests and packages that have not ended
	passed, failed int
	skips          []string
}

// report returns whether the run was a success.
func report(in io.Reader, out io.Writer, noSkips bool) bool {
	t := &tally{out: out, output: map[[2]string]string{}}
	for decoder := json.NewDecoder(in); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fmt.Fprintln(out, "unreadable test output:", err)
			return false
		}
		t.add(e)
	}
	for key, output := range t.output {
		if key[1] == "" { // a package that never ended: go test itself was stopped
			fmt.Fprint(out, output)
			t.failed++
		}
	}
	for _, skip := range t.skips {
		fmt.Fprintln(out, skip)
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", t.passed, t.failed, len(t.skips))
	return t.passed > 0 && t.failed == 0 && (!noSkips || len(t.skips) == 0)
}

func (t *tally) add(e event) {
	key := [2]string{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Fprint(t.out, e.Output)
		return
	case "start", "output":
		t.output[key] += e.Output
		return
	case "pass":
		if e.Test == "" {
			fmt.Fprintf(t.out, "ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
		} else {
			t.passed++
		}
	case "fail":
		t.failed++
		for other, output := range t.output {
			if other == key || e.Test == "" && other[0] == e.Package { // a crash leaves its tests unfinished
				fmt.Fprint(t.out, output)
			}
		}
	case "skip":
		if e.Test != "" {
			t.skips = append(t.skips, fmt.Sprintf("skipped %s %s: %s", e.Package, e.Test, reason(t.output[key])))
		}
	default:
		return
	}
	delete(t.output, key)
}

// reason returns the last line that a skipped test logged.
func reason(output string) string {
	var last string
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "===") {
			last = line
		}
	}
	return last
}
