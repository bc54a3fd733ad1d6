// Package progress shows how far a long run has come, in a notebook or on a terminal, and then clears itself.
package progress

import (
	"crypto/rand"
	"fmt"
	"html"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/kernel/internal/output"
)

// patience is how long a run may take before its progress is shown.
const patience = time.Second

// Bar is one updating line.
type Bar struct {
	mu      sync.Mutex
	visible bool
	draw    func(p driver.Progress, first bool)
	erase   func()
}

// Report is the callback for driver.Settings.
func (b *Bar) Report(p driver.Progress) {
	if p.Done {
		b.Clear()
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.Elapsed >= patience {
		b.draw(p, !b.visible)
		b.visible = true
	}
}

// Clear removes the line, if it is shown.
func (b *Bar) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.visible {
		b.erase()
		b.visible = false
	}
}

// InNotebook returns a Bar that is a display, updated in place.
func InNotebook(emit output.Sink) *Bar {
	var id string
	return &Bar{
		draw: func(p driver.Progress, first bool) {
			kind := output.Update
			if first {
				kind, id = output.Display, rand.Text()
			}
			emit(output.Event{Kind: kind, DisplayID: id, Data: output.Bundle{"text/plain": describe(p), "text/html": markup(p)}})
		},
		erase: func() { emit(output.Event{Kind: output.Update, DisplayID: id, Data: output.Bundle{}}) },
	}
}

// OnTerminal returns a Bar that rewrites the last line of a terminal, which is width columns wide.
func OnTerminal(w io.Writer, width int) *Bar {
	const eraseLine, cells = "\r\x1b[K", 20
	return &Bar{
		draw: func(p driver.Progress, _ bool) {
			line := describe(p)
			if p.Share >= 0 {
				full := int(min(p.Share, 1) * cells)
				line = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + line
			}
			// A line that wrapped could not be erased.
			fmt.Fprintf(w, "%s%.*s", eraseLine, max(width-1, cells), line)
		},
		erase: func() { fmt.Fprint(w, eraseLine) },
	}
}

func markup(p driver.Progress) string {
	value := ""
	if p.Share >= 0 {
		value = fmt.Sprintf(` value="%.3f"`, min(p.Share, 1))
	}
	return fmt.Sprintf(`<div style="font-size:13px;font-variant-numeric:tabular-nums">`+
		`<progress%s style="width:14em;margin-right:1em;vertical-align:middle"></progress>%s</div>`, value, html.EscapeString(describe(p)))
}

func describe(p driver.Progress) string {
	var parts []string
	if p.Share >= 0 {
		parts = append(parts, fmt.Sprintf("%d%%", int(min(p.Share, 1)*100)))
	}
	parts = append(parts, scaled(p.Rows, "", "k", "M", "B")+" rows")
	if p.Bytes > 0 {
		parts = append(parts, scaled(p.Bytes, " B", " kB", " MB", " GB", " TB"))
	}
	parts = append(parts, p.Elapsed.Truncate(time.Second).String())
	if label := strings.Join(strings.Fields(output.Plain(p.Label)), " "); label != "" {
		parts = append(parts, label)
	}
	return strings.Join(parts, " · ")
}

func scaled(n int64, units ...string) string {
	if n < 1000 {
		return fmt.Sprint(n) + units[0]
	}
	value := float64(n)
	for value >= 999.95 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.1f%s", value, units[0])
}
