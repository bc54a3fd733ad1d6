package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what is parsed.
const (
	// MaxText is the most bytes in one expression or query.
	MaxText = 4 << 20
	// MaxDepth is how deep expressions, subqueries and joins may lie within each other.
	MaxDepth = 1000
)

// excerptRunes is how much of a long line an error shows on each side of the place.
const excerptRunes = 60

// Error is a fault at one place in a text.
type Error struct {
	Text string
	// Offset counts bytes from the start of Text.
	Offset int
	Err    error
}

// Unwrap returns the fault without its place.
func (e *Error) Unwrap() error { return e.Err }

// Error gives the fault, its line and column, and the line with a mark under the place.
func (e *Error) Error() string {
	before, after := e.Text[:e.Offset], e.Text[e.Offset:]
	line := strings.Count(before, "\n") + 1
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	column := utf8.RuneCountInString(before) + 1

	left, right := []rune(before), []rune(strings.TrimRight(after, "\r"))
	if len(left) > excerptRunes {
		left = append([]rune("…"), left[len(left)-excerptRunes:]...)
	}
	if len(right) > excerptRunes {
		right = append(right[:excerptRunes], '…')
	}
	excerpt := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(left)+string(right))
	return fmt.Sprintf("%v (line %d, column %d)\n  %s\n  %s^", e.Err, line, column, excerpt, strings.Repeat(" ", len(left)))
}
