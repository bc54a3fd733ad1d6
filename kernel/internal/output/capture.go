package output

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"unicode/utf8"
)

// Capture takes over the process's standard output and error, so that it also sees what compiled code, C libraries and
// child processes write.
type Capture struct {
	mu    sync.Mutex
	pipes []*pipe
	// Before holds, by name, the streams that the process had before.
	Before map[string]*os.File
}

type pipe struct {
	name    string
	r, w    *os.File
	restore func() error
	// variable is os.Stdout or os.Stderr. It is given a file of its own, which a cell may close without harm.
	variable **os.File
	original *os.File
	// marker is written to find out when everything before it has been read. Valid UTF-8 cannot contain it.
	marker  []byte
	reached chan struct{}
}

// StartCapture passes all that is written from now on to sink, as Stream events, from two goroutines.
func StartCapture(sink Sink) (*Capture, error) {
	c := &Capture{Before: map[string]*os.File{}}
	for name, variable := range map[string]**os.File{Stdout: &os.Stdout, Stderr: &os.Stderr} {
		p := &pipe{name: name, variable: variable, original: *variable, marker: []byte("\xff" + rand.Text()), reached: make(chan struct{}, 1)}
		var err error
		if p.r, p.w, err = os.Pipe(); err == nil {
			c.Before[name], p.restore, err = redirect(name, p.w)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("capturing %s: %w", name, err), c.Close())
		}
		c.pipes = append(c.pipes, p)
		go p.readLoop(sink)
	}
	if err := c.Reopen(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	// Nobody would be left to read a crash report from the pipe.
	if err := debug.SetCrashOutput(c.Before[Stderr], debug.CrashOptions{}); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Reopen mends os.Stdout and os.Stderr if a cell has closed them.
func (c *Capture) Reopen() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pipes {
		if _, err := (*p.variable).Stat(); err == nil && *p.variable != p.original {
			continue
		}
		f, err := duplicate(p.w.Fd(), p.original.Name())
		if err != nil {
			return fmt.Errorf("opening %s: %w", p.name, err)
		}
		*p.variable = f
	}
	return nil
}

// Sync returns when everything written so far has reached the sink.
func (c *Capture) Sync() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pipes {
		if _, err := p.w.Write(p.marker); err == nil {
			<-p.reached
		}
	}
}

// Close gives the process its own standard output and error back.
func (c *Capture) Close() error {
	c.Sync()
	c.mu.Lock()
	defer c.mu.Unlock()
	err := debug.SetCrashOutput(nil, debug.CrashOptions{})
	for _, p := range c.pipes {
		if own := *p.variable; own != p.original {
			*p.variable = p.original
			own.Close()
		}
		err = errors.Join(err, p.restore(), p.w.Close())
	}
	c.pipes = nil
	return err
}

func (p *pipe) readLoop(sink Sink) {
	defer close(p.reached)
	defer p.r.Close()
	emit := func(text []byte) {
		if len(text) > 0 {
			sink(Event{Kind: Stream, Name: p.name, Text: string(text)})
		}
	}
	buffer, held := make([]byte, 64<<10), 0
	for {
		n, err := p.r.Read(buffer[held:])
		if err != nil {
			return
		}
		text := buffer[:held+n]
		for {
			before, after, found := bytes.Cut(text, p.marker)
			if !found {
				break
			}
			emit(before)
			p.reached <- struct{}{}
			text = after
		}
		whole := len(text) - unfinished(text, p.marker)
		emit(text[:whole])
		held = copy(buffer, text[whole:])
	}
}

// unfinished returns how many bytes at the end of text are the start of a marker or of a character.
func unfinished(text, marker []byte) int {
	for n := 1; n < len(marker) && n <= len(text); n++ {
		end := text[len(text)-n:]
		if bytes.HasPrefix(marker, end) || n < utf8.UTFMax && utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return n
		}
	}
	return 0
}
