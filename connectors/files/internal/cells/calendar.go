package cells

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// calendar is one way of writing dates, with or without a time of day, or of writing times alone.
type calendar struct {
	// pattern is empty for ISO 8601, which has no forms.
	pattern  string
	forms    []*convert.Pattern
	timeOnly bool
}

var clocks = []string{"%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"}

// compileCalendar reads a strftime pattern. A date's pattern also takes the usual times of day after it.
func compileCalendar(pattern string) (*calendar, error) {
	if pattern == "" {
		return &calendar{}, nil
	}
	form, err := convert.CompilePattern(pattern)
	if err != nil {
		return nil, err
	}
	c := &calendar{pattern: pattern, forms: []*convert.Pattern{form}, timeOnly: !form.HasDate}
	for _, clock := range clocks {
		if form.HasClock {
			break
		}
		if withClock, err := convert.CompilePattern(pattern + " " + clock); err == nil {
			c.forms = append(c.forms, withClock)
		}
	}
	return c, nil
}

// CheckPattern reports a pattern that cannot be read.
func CheckPattern(pattern string) error {
	_, err := compileCalendar(pattern)
	return err
}

// knownCalendars are those that are recognised without being named. Of two that fit, the first is taken.
var knownCalendars = sync.OnceValue(func() []*calendar {
	known := []*calendar{{}, {timeOnly: true}}
	for _, pattern := range []string{
		"%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%m.%d.%Y", "%d.%m.%y",
		"%Y.%m.%d", "%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d%b%Y", "%b %d, %Y", "%b %d %Y",
		"%I:%M %p", "%I:%M:%S %p",
	} {
		if c, err := compileCalendar(pattern); err == nil {
			known = append(known, c)
		}
	}
	return known
})

// parse gives microseconds since 1970, or since midnight for a time alone.
func (c *calendar) parse(text []byte) (micros int64, shape convert.Shape, ok bool) {
	switch {
	case c.forms == nil && c.timeOnly:
		micros, ok = convert.ParseTime(text)
		return micros, convert.HasClock, ok
	case c.forms == nil:
		return convert.ParseTimestamp(text)
	}
	for _, form := range c.forms {
		if micros, ok = form.Parse(text); !ok {
			continue
		}
		if form.HasClock {
			shape |= convert.HasClock
		}
		if form.HasZone {
			shape |= convert.HasOffset
		}
		if c.timeOnly {
			_, micros = convert.SplitTimestamp(micros)
		}
		return micros, shape, true
	}
	return 0, 0, false
}

// isPlausible guards the patterns with short years, which version numbers and fractions would otherwise match.
func (c *calendar) isPlausible(text []byte) bool {
	if !strings.HasSuffix(c.pattern, "%y") {
		return true
	}
	date, _, _ := bytes.Cut(text, []byte(" "))
	return len(date) > 2 && allDigits(date[len(date)-2:]) && (c.pattern != "%d.%m.%y" || len(date) == 8)
}

// holds reports whether the calendar can give values of a type.
func (c *calendar) holds(t types.Type) bool { return c.timeOnly == (t.Kind == types.KindTime) }

// order says whether the day comes before a numeric month, or after it. It is empty where that is never in doubt.
func (c *calendar) order() string {
	if len(c.pattern) == 8 && !strings.Contains(c.pattern, "%b") && slices.Contains([]byte("dm"), c.pattern[1]) {
		return c.pattern[1:2]
	}
	return ""
}
