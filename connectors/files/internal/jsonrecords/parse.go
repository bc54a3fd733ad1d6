// Package jsonrecords reads and writes tables as JSON: one record on each line, or an array of them in a document.
package jsonrecords

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/types"
)

// kind is what a JSON value is, or what all the values of a column are.
type kind uint8

const (
	null kind = iota
	boolean
	number
	text
	list
	object
	// mixed is a column of several kinds, which is kept as text.
	mixed
)

// value is one parsed value. Those within a list or an object follow it on the tape.
type value struct {
	kind kind
	// key is its name within an object, and text the content of a string or else all of its JSON.
	key, text []byte
	// end is the position on the tape after all that it holds.
	end int
}

// parser turns one record at a time into a tape of values, which share the record's memory.
type parser struct {
	data []byte
	at   int
	tape []value
}

var errTooDeep = fmt.Errorf("the JSON is nested deeper than the limit of %d", types.MaxNesting)

// parse reads one value that is all of data. After an error, p.at is its place.
func (p *parser) parse(data []byte) error {
	p.data, p.at, p.tape = data, 0, p.tape[:0]
	if err := p.value(nil, 0); err != nil {
		return err
	}
	if p.peek(); p.at < len(data) {
		return p.unexpected()
	}
	return nil
}

// peek skips white space, and returns the next byte or 0.
func (p *parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (p *parser) unexpected() error {
	if p.at >= len(p.data) {
		return errors.New("the JSON record is cut short")
	}
	return fmt.Errorf("not valid JSON at %.30q", p.data[p.at:])
}

func (p *parser) value(key []byte, depth int) (err error) {
	index, first := len(p.tape), p.peek()
	p.tape = append(p.tape, value{})
	start, v := p.at, value{key: key}
	switch first {
	case '"':
		v.kind = text
		v.text, err = p.string()
	case '[':
		v.kind, err = list, p.members(']', depth+1)
	case '{':
		v.kind, err = object, p.members('}', depth+1)
	default:
		v.kind, err = p.word()
	}
	if v.end = len(p.tape); v.kind != text {
		v.text = p.data[start:p.at]
	}
	p.tape[index] = v
	return err
}

func (p *parser) members(closer byte, depth int) (err error) {
	if depth > types.MaxNesting {
		return errTooDeep
	}
	if p.at++; p.peek() == closer {
		p.at++
		return nil
	}
	for {
		var key []byte
		if closer == '}' {
			if p.peek() != '"' {
				return p.unexpected()
			}
			if key, err = p.string(); err != nil {
				return err
			}
			if p.peek() != ':' {
				return p.unexpected()
			}
			p.at++
		}
		if err := p.value(key, depth); err != nil {
			return err
		}
		next := p.peek()
		if next != ',' && next != closer {
			return p.unexpected()
		}
		if p.at++; next == closer {
			return nil
		}
	}
}

func (p *parser) string() ([]byte, error) {
	start, escaped := p.at, false
	for at := start + 1; at < len(p.data); at++ {
		switch c := p.data[at]; {
		case c == '\\':
			at, escaped = at+1, true
		case c < ' ':
			p.at = at
			return nil, p.unexpected()
		case c == '"' && !escaped:
			p.at = at + 1
			return p.data[start+1 : at], nil
		case c == '"':
			var plain string
			if json.Unmarshal(p.data[start:at+1], &plain) != nil {
				return nil, p.unexpected()
			}
			p.at = at + 1
			return []byte(plain), nil
		}
	}
	p.at = len(p.data)
	return nil, p.unexpected()
}

// word reads a literal or a number. It also takes NaN and Infinity, which Python writes.
func (p *parser) word() (kind, error) {
	rest := p.data[p.at:]
	end := 0
	for end < len(rest) && (rest[end]|0x20-'a' < 26 || rest[end]-'-' <= '9'-'-' || rest[end] == '+') {
		end++
	}
	k := number
	switch word := rest[:end]; string(word) {
	case "null":
		k = null
	case "true", "false":
		k = boolean
	case "NaN", "Infinity", "-Infinity":
	default:
		if !isNumber(word) {
			return null, p.unexpected()
		}
	}
	p.at += end
	return k, nil
}

func isNumber(word []byte) bool {
	digits := func() bool {
		n := 0
		for n < len(word) && word[n]-'0' <= 9 {
			n++
		}
		word = word[n:]
		return n > 0
	}
	skip := func(marks string) bool {
		found := len(word) > 0 && bytes.IndexByte([]byte(marks), word[0]) >= 0
		if found {
			word = word[1:]
		}
		return found
	}
	if skip("-"); !skip("0") && !digits() || skip(".") && !digits() {
		return false
	}
	if skip("eE") {
		skip("+-")
		return digits() && len(word) == 0
	}
	return len(word) == 0
}
