package output

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Limits on one cell's output. Clearing the output starts the count again.
const (
	maxText     = 1 << 20
	keptTail    = 8 << 10
	maxDisplays = 1000
)

const batchInterval = 50 * time.Millisecond

// Batch passes one cell's events on to a sink a few times a second. It joins text, skips what a later event replaces, and
// leaves out the middle of a flood.
type Batch struct {
	sink Sink

	mu      sync.Mutex
	pending []pendingEvent
	timer   *time.Timer
	usage   usage
}

type pendingEvent struct {
	Event
	text []byte
}

type usage struct {
	text     map[string]*textUsage
	displays int
}

type textUsage struct {
	shown, omitted int
	tail           []byte
}

// NewBatch returns a Batch that feeds sink.
func NewBatch(sink Sink) *Batch {
	return &Batch{sink: sink, usage: newUsage()}
}

func newUsage() usage {
	return usage{text: map[string]*textUsage{Stdout: {}, Stderr: {}}}
}

// Add queues an event.
func (b *Batch) Add(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e.Kind {
	case Stream:
		b.addLimitedText(e.Name, e.Text)
	case Display:
		b.addDisplay(e)
	case Update:
		b.drop(func(p pendingEvent) bool { return p.Kind == Update && p.DisplayID == e.DisplayID })
		b.pending = append(b.pending, pendingEvent{Event: e})
	case Clear:
		b.addClear(e)
	default:
		b.addTails()
		b.pending = append(b.pending, pendingEvent{Event: e})
	}
	b.dropReplaced()
	if b.timer == nil && len(b.pending) > 0 {
		b.timer = time.AfterFunc(batchInterval, b.Flush)
	}
}

func (b *Batch) drop(unwanted func(pendingEvent) bool) {
	b.pending = slices.DeleteFunc(b.pending, unwanted)
}

func (b *Batch) addClear(e Event) {
	b.usage = newUsage()
	if e.Wait && len(b.pending) > 0 && b.pending[len(b.pending)-1].Kind == Clear {
		return
	}
	if !e.Wait {
		b.drop(pendingEvent.clearable)
	}
	b.pending = append(b.pending, pendingEvent{Event: e})
}

// clearable is false for an update, which may be meant for another cell.
func (p pendingEvent) clearable() bool { return p.Kind != Update }

// dropReplaced forgets what precedes a waiting Clear, once the output that triggers it has come.
func (b *Batch) dropReplaced() {
	n := len(b.pending)
	if n > 2 && b.pending[n-2].Kind == Clear && b.pending[n-1].clearable() {
		b.pending = append(slices.DeleteFunc(b.pending[:n-2], pendingEvent.clearable), b.pending[n-2:]...)
	}
}

func (b *Batch) addDisplay(e Event) {
	b.usage.displays++
	switch {
	case b.usage.displays <= maxDisplays:
		b.pending = append(b.pending, pendingEvent{Event: e})
	case b.usage.displays == maxDisplays+1:
		b.addText(Stderr, fmt.Sprintf("[a cell shows at most %d displays; the rest are left out]\n", maxDisplays))
	}
}

func (b *Batch) addLimitedText(name, text string) {
	u := b.usage.text[name]
	if room := maxText - u.shown; room >= 0 {
		if len(text) <= room {
			u.shown += len(text)
			b.addText(name, text)
			return
		}
		// The line that crosses the limit is finished, unless it is very long.
		line, _, _ := strings.Cut(text[room:min(len(text), room+keptTail)], "\n")
		end := room + len(line)
		b.addText(name, fmt.Sprintf("%s\n[a cell shows at most %d MB of text; its last lines follow when it ends]\n",
			strings.ToValidUTF8(text[:end], ""), maxText>>20))
		u.shown, text = maxText+1, strings.TrimPrefix(text[end:], "\n")
	}
	u.omitted += len(text)
	u.tail = append(u.tail, text...)
	if len(u.tail) > 2*keptTail {
		u.tail = u.tail[:copy(u.tail, u.tail[len(u.tail)-keptTail:])]
	}
}

// addText joins text to the stream's pending text, unless a display came between them.
func (b *Batch) addText(name, text string) {
	for i := len(b.pending) - 1; i >= 0 && b.pending[i].Kind == Stream; i-- {
		if b.pending[i].Name == name {
			b.pending[i].text = append(b.pending[i].text, text...)
			return
		}
	}
	b.pending = append(b.pending, pendingEvent{Event{Kind: Stream, Name: name}, []byte(text)})
}

func (b *Batch) addTails() {
	for _, name := range []string{Stdout, Stderr} {
		u := b.usage.text[name]
		if u.omitted == 0 {
			continue
		}
		tail := string(u.tail)
		if _, lines, found := strings.Cut(tail, "\n"); found && lines != "" && u.omitted > len(tail) {
			tail = lines
		}
		b.addText(name, fmt.Sprintf("[%d bytes left out]\n%s", u.omitted-len(tail), strings.ToValidUTF8(tail, "")))
		u.omitted, u.tail = 0, nil
	}
}

// Flush sends what is pending now.
func (b *Batch) Flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	for _, p := range b.pending {
		if p.Kind == Stream {
			p.Text = string(p.text)
		}
		b.sink(p.Event)
	}
	b.pending = nil
}

// Finish sends what is pending and the last lines of a flood. Goroutines that outlive the cell may still add events.
func (b *Batch) Finish() {
	b.mu.Lock()
	b.addTails()
	b.mu.Unlock()
	b.Flush()
}
