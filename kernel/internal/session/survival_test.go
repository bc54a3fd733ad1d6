package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// hazards are functions, so that one build serves them all.
const hazards = `import ("io"; "log"; "os"; "sync")
kept := 41
next := func() int { return kept + 1 }
idle := make(chan int)
cleaned := 0
func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }
func endless(n int) int { return endless(n+1) + 1 }
var gate sync.WaitGroup
gate.Add(1)
hazard := map[string]func(){
	"loop":      func() { defer func() { cleaned++ }(); for {} },
	"goto":      func() { again: goto again },
	"recursion": func() { fib(200) },
	"sleep":     func() { time.Sleep(time.Hour) },
	"receive":   func() { <-idle },
	"send":      func() { idle <- 1 },
	"range":     func() { for range idle {} },
	"select":    func() { select {} },
	"library":   func() { background(func() { <-idle }); <-idle },
	"wait":      func() { gate.Wait() },
	"goroutine": func() { go func() { for { <-idle } }(); <-idle },

	"overflow":        func() { endless(0) },
	"goroutine panic": func() { go func() { panic("boom") }(); <-idle },
	"group panic":     func() { var wg sync.WaitGroup; wg.Go(func() { panic("boom") }); <-idle },
	"timer panic":     func() { time.AfterFunc(0, func() { panic("boom") }); <-idle },
	"exit":            func() { os.Exit(3) },
	"goroutine exit":  func() { go os.Exit(3); <-idle },
	"fatal":           func() { log.Fatal("a message from the test") },
	"logger":          func() { log.New(io.Discard, "", 0).Fatalf("%d", 1) },
}`

// interrupt runs a cell and cancels it once it has called started.
func (n *notebook) interrupt(source string) {
	n.t.Helper()
	ctx, cancel := context.WithCancel(n.t.Context())
	defer cancel()
	_ = n.Define("started", context.CancelFunc(func() { go cancel() }))
	_, err := n.Execute(ctx, n.cell(source))
	if e, ok := errors.AsType[*Error](err); !ok || e.Kind != Interrupted {
		n.t.Fatalf("%s\n got %v", source, err)
	}
}

func TestTheKernelSurvives(t *testing.T) {
	bothWays(t, func(t *testing.T, n *notebook) {
		// As a library might, this starts a goroutine unguarded.
		n.run("var background func(func())")
		*n.mustValue("&background").(*func(func())) = func(f func()) { go f() }
		n.run(hazards)
		n.native = false
		for _, name := range strings.Fields("loop goto recursion sleep receive send range select library wait goroutine") {
			n.interrupt(fmt.Sprintf("func(f func()) { started(); f() }(hazard[%q])\nkept = 0", name))
		}
		n.run("gate.Done()") // The cell that was left behind wakes, and must go no further.
		for name, want := range map[string]Error{
			"overflow": {Kind: Panic, Message: "stack overflow"}, "goroutine panic": {Kind: Panic, Message: "boom"},
			"group panic": {Kind: Panic, Message: "boom"},
			"exit":        {Kind: Exit, Message: "exit status 3"}, "goroutine exit": {Kind: Exit, Message: "exit status 3"},
			"fatal": {Kind: Exit, Message: "exit status 1"}, "logger": {Kind: Exit, Message: "exit status 1"},
			"timer panic": {Kind: Panic, Message: "boom"},
		} {
			if e := n.fail(fmt.Sprintf("hazard[%q]()\nkept = 0", name), want.Kind); !strings.Contains(e.Message, want.Message) {
				t.Errorf("%s: %v", name, e)
			}
		}
		n.expect("for cleaned == 0 { time.Sleep(time.Millisecond) }\nnext()", "42")
	})
}

func TestStopCannotBeRecovered(t *testing.T) {
	n := newNotebook(t, Options{})
	n.interrupt("caught := false\nfunc() { defer func() { recover(); caught = true }(); started(); for {} }()")
	n.expect("caught", "false")
}

func TestStopKeepsProgressAndEarlierGoroutines(t *testing.T) {
	bothWays(t, func(t *testing.T, n *notebook) {
		n.run("c := make(chan int)\ngo func() { for i := 0; ; i++ { c <- i } }()\nturns := 0\nfor { if turns++; turns == 5 { break } }")
		n.fail("for { if turns < 7 { turns++ } else if turns < 9 { turns += 1 } else { turns = 10 }; _ = []int{9: 0}[turns] }", Panic)
		n.native = false
		n.interrupt("started()\nselect {}")
		n.expect("turns + <-c + <-c", "11")
	})
}
