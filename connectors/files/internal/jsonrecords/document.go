package jsonrecords

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// separator ends each record of a document once it has been through a splitter. JSON cannot contain it.
const separator = 0x1E

// splitter passes on the records of a document, each followed by the separator, and keeps its line numbers.
// The records are the elements of an array, or else the values that follow one another.
type splitter struct {
	from io.Reader
	// path leads to the records. What follows them is then only read to see that the document is whole.
	path    []string
	started bool
	outer   int // how many brackets around the records are still open

	depth                              int
	inArray, inString, escaped, passed bool

	buffer  []byte
	pending bytes.Buffer
	err     error
}

func newSplitter(from io.Reader, path string) *splitter {
	s := &splitter{from: from, buffer: make([]byte, 64<<10)}
	if path = strings.TrimPrefix(strings.TrimPrefix(path, "$"), "."); path != "" {
		s.path = strings.Split(path, ".")
	}
	return s
}

func (s *splitter) Read(p []byte) (int, error) {
	if !s.started {
		s.started, s.err = true, s.descend()
	}
	for s.pending.Len() == 0 && s.err == nil {
		var n int
		n, s.err = s.from.Read(s.buffer)
		s.split(s.buffer[:n])
		if errors.Is(s.err, io.EOF) && (s.inArray || s.depth > 0 || s.passed && s.outer > 0) {
			s.err = errors.New("the JSON document is cut short")
		}
	}
	if s.pending.Len() > 0 {
		return s.pending.Read(p)
	}
	return 0, s.err
}

func (s *splitter) split(data []byte) {
	copied := 0
	replace := func(at int, with ...byte) {
		s.pending.Write(data[copied:at])
		s.pending.Write(with)
		copied = at + 1
	}
	for at, c := range data {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.inString, s.escaped = c != '"', c == '\\'
		case c == '"':
			s.inString = true
		case s.passed:
			switch c {
			case '[', '{':
				s.outer++
			case ']', '}':
				s.outer--
			}
		case s.depth == 0 && c == '[' && !s.inArray:
			s.inArray = true
			replace(at, separator)
		case s.depth == 0 && s.inArray && (c == ',' || c == ']'):
			s.inArray = c == ','
			s.passed = !s.inArray && s.path != nil
			replace(at, separator)
		case s.depth == 0 && s.path != nil && !s.inArray && (c == ',' || c == '}' || c == ']'):
			if s.passed = true; c != ',' {
				s.outer--
			}
			replace(at, separator)
		case c == '[' || c == '{':
			s.depth++
		case c == ']' || c == '}':
			if s.depth = max(0, s.depth-1); s.depth == 0 && !s.inArray {
				replace(at, c, separator)
			}
		}
	}
	if !s.passed {
		s.pending.Write(data[copied:])
	}
}

// lineCounter counts the line ends that pass through it.
type lineCounter struct {
	io.Reader
	lines int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.lines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

// descend reads up to the value that the path names.
func (s *splitter) descend() error {
	if s.path == nil {
		return nil
	}
	counter := &lineCounter{Reader: s.from}
	decoder := json.NewDecoder(counter)
	for _, step := range s.path {
		if err := enter(decoder, step); errors.Is(err, io.EOF) {
			return errors.New("the JSON document is cut short")
		} else if err != nil {
			return fmt.Errorf("looking for the records at %q: %w", strings.Join(s.path, "."), err)
		}
	}
	// The decoder leaves the colon or the comma before the value unread.
	decoder.More()
	rest, _ := io.ReadAll(decoder.Buffered())
	rest = bytes.TrimLeft(rest, ":,")
	s.pending.WriteString(strings.Repeat("\n", counter.lines-bytes.Count(rest, []byte("\n"))))
	s.from, s.outer = io.MultiReader(bytes.NewReader(rest), s.from), len(s.path)
	return nil
}

// enter moves to the member of an object with that key, or to the element of an array with that number from 0.
func enter(decoder *json.Decoder, step string) error {
	open, err := decoder.Token()
	if err != nil {
		return err
	}
	if open != json.Delim('{') && open != json.Delim('[') {
		return fmt.Errorf("%q is sought in a value that has no members", step)
	}
	var keys []string
	for i := 0; decoder.More(); i++ {
		key := json.Token(strconv.Itoa(i))
		if open == json.Delim('{') {
			if key, err = decoder.Token(); err != nil {
				return err
			}
		}
		if key == step {
			return nil
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
		if len(keys) < 20 {
			keys = append(keys, fmt.Sprint(key))
		}
	}
	return fmt.Errorf("there is no %q among %q", step, keys)
}
