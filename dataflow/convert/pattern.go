package convert

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Pattern is a compiled strftime pattern, for reading and writing dates and times. It is safe for concurrent use.
//
// It knows %Y %y %m %d %e %j %H %I %M %S %f %g %n %p %a %A %b %h %B %u %w %G %V %U %W %z %Z %s and %%, with - after
// the % to drop leading zeros, and the short forms %F %T %R %D %c %x %X.
type Pattern struct {
	steps []step
	// HasDate, HasClock and HasZone say what the pattern's fields cover.
	HasDate, HasClock, HasZone bool
}

// step is a field, or with verb 0 some literal text.
type step struct {
	verb    byte
	bare    bool
	literal string
}

var shortForms = map[byte]string{
	'F': "%Y-%m-%d", 'x': "%Y-%m-%d", 'T': "%H:%M:%S", 'X': "%H:%M:%S", 'R': "%H:%M", 'D': "%m/%d/%y",
	'c': "%Y-%m-%d %H:%M:%S", 'h': "%b",
}

// CompilePattern reads a pattern such as %Y-%m-%d %H:%M:%S.
func CompilePattern(pattern string) (*Pattern, error) {
	p := &Pattern{}
	if err := p.add(pattern); err != nil {
		return nil, fmt.Errorf("date pattern %q: %w", pattern, err)
	}
	if !p.HasDate && !p.HasClock && !p.HasZone {
		return nil, fmt.Errorf("date pattern %q has no field; write it like %%Y-%%m-%%d %%H:%%M:%%S", pattern)
	}
	return p, nil
}

func (p *Pattern) add(pattern string) error {
	for pattern != "" {
		literal, rest, found := strings.Cut(pattern, "%")
		if literal != "" {
			p.steps = append(p.steps, step{literal: literal})
		}
		if !found {
			return nil
		}
		rest, bare := strings.CutPrefix(rest, "-")
		if rest == "" {
			return fmt.Errorf("it ends in %%")
		}
		field := step{verb: rest[0], bare: bare}
		pattern = rest[1:]
		switch among := func(verbs string) bool { return strings.IndexByte(verbs, field.verb) >= 0 }; {
		case shortForms[field.verb] != "":
			pattern = shortForms[field.verb] + pattern
			continue
		case among("%"):
			field = step{literal: "%"}
		case among("YymdejaAbBuwGVUW"):
			p.HasDate = true
		case among("HIMSfgnp"):
			p.HasClock = true
		case among("zZ"):
			p.HasZone = true
		case among("s"):
			p.HasDate, p.HasClock = true, true
		default:
			return fmt.Errorf("there is no field %%%c", []rune(rest)[0])
		}
		p.steps = append(p.steps, field)
	}
	return nil
}

// Append writes an instant as the zone's clock shows it. With a nil zone it writes a wall-clock timestamp as it is.
func (p *Pattern) Append(dst []byte, micros int64, zone *Zone) []byte {
	offset := zone.Offset(micros)
	days, clock := SplitTimestamp(micros + offset)
	year, month, day := Civil(days)
	seconds := int(clock / types.MicrosPerSecond)
	for i := range p.steps {
		s := &p.steps[i]
		number, width := 0, 2
		switch s.verb {
		case 0:
			if len(s.literal) == 1 {
				dst = append(dst, s.literal[0])
			} else {
				dst = append(dst, s.literal...)
			}
			continue
		case 'Y':
			number, width = year, 4
		case 'm':
			number = month
		case 'd':
			number = day
		case 'H':
			number = seconds / 3600
		case 'M':
			number = seconds / 60 % 60
		case 'S':
			number = seconds % 60
		default:
			if number, width = rareNumber(s.verb, days, clock); width == 0 {
				dst = appendWord(dst, s.verb, micros, zone)
				continue
			}
		}
		dst = appendField(dst, number, width, s.bare)
	}
	return dst
}

func appendField(dst []byte, number, width int, bare bool) []byte {
	switch {
	case bare:
		return AppendInt(dst, int64(number))
	case width == 2:
		return appendTwo(dst, number)
	case width == 4 && uint(number) < 10000:
		return appendTwo(appendTwo(dst, number/100), number%100)
	case width == 4:
		return appendYear(dst, number)
	}
	return appendPadded(dst, int64(number), width)
}

// rareNumber returns the value and the width of a numeric field, or a width of 0 for any other.
func rareNumber(verb byte, days int32, clock int64) (number, width int) {
	fraction := int(clock % types.MicrosPerSecond)
	switch verb {
	case 'y':
		year, _, _ := Civil(days)
		return (year%100 + 100) % 100, 2
	case 'j':
		return YearDay(days), 3
	case 'I':
		return int(clock/types.MicrosPerHour+11)%12 + 1, 2
	case 'f':
		return fraction, 6
	case 'g':
		return fraction / 1000, 3
	case 'n':
		return fraction * 1000, 9
	case 'u':
		return Weekday(days), 1
	case 'w':
		return Weekday(days) % 7, 1
	case 'G':
		year, _ := ISOWeek(days)
		return year, 4
	case 'V':
		_, week := ISOWeek(days)
		return week, 2
	case 'U':
		return (YearDay(days) + 6 - Weekday(days)%7) / 7, 2
	case 'W':
		return (YearDay(days) + 7 - Weekday(days)) / 7, 2
	}
	return 0, 0
}

func appendWord(dst []byte, verb byte, micros int64, zone *Zone) []byte {
	offset := zone.Offset(micros)
	days, clock := SplitTimestamp(micros + offset)
	_, month, day := Civil(days)
	var word string
	switch verb {
	case 'a', 'A':
		word = time.Weekday(Weekday(days) % 7).String()
	case 'b', 'B':
		word = time.Month(month).String()
	case 'p':
		word = [...]string{"AM", "PM"}[clock/(12*types.MicrosPerHour)]
	case 'Z':
		word = zone.Location().String()
	case 'e':
		return append(dst, " 123"[day/10], byte('0'+day%10))
	case 'z':
		return appendOffset(dst, offset, false)
	case 's':
		return AppendInt(dst, (micros-clock%types.MicrosPerSecond)/types.MicrosPerSecond)
	}
	if verb == 'a' || verb == 'b' {
		word = word[:3]
	}
	return append(dst, word...)
}

// reading holds the fields that Parse has found. Those that may be absent are then -1.
type reading struct {
	year, month, day, hour, minute, second, micros, offset int64
	yearDay, isoYear, isoWeek, week, weekStart, weekday    int64
	halfDay                                                int64
	zone                                                   *Zone
}

// Parse reads text that the pattern describes in full. A pattern with a zone gives the instant in UTC, and any other
// the wall-clock time. Absent fields are those of 1900-01-01 00:00:00, and %y means 1969 to 2068.
func (p *Pattern) Parse(text []byte) (micros int64, ok bool) {
	r := reading{year: 1900, month: 1, day: 1, yearDay: -1, isoYear: -1, isoWeek: -1, week: -1, weekday: -1, halfDay: -1}
	for i := range p.steps {
		switch s := &p.steps[i]; s.verb {
		case 0:
			text, ok = cutLiteral(text, s.literal)
		case 'Y':
			r.year, text, ok = cutNumber(text, 4, 4)
		case 'm':
			r.month, text, ok = cutNumber(text, 1, 2)
		case 'd':
			r.day, text, ok = cutNumber(text, 1, 2)
		case 'H':
			r.hour, text, ok = cutNumber(text, 1, 2)
		case 'M':
			r.minute, text, ok = cutNumber(text, 1, 2)
		case 'S':
			r.second, text, ok = cutNumber(text, 1, 2)
		default:
			text, ok = r.cutRare(s.verb, text)
		}
		if !ok {
			return 0, false
		}
	}
	if r.halfDay >= 0 && r.hour <= 12 {
		r.hour = r.hour%12 + 12*r.halfDay
	}
	days, ok := r.date()
	micros = int64(days)*types.MicrosPerDay + ((r.hour*60+r.minute)*60+r.second)*types.MicrosPerSecond + r.micros
	return r.zone.ToUTC(micros) - r.offset, ok && len(text) == 0 && r.hour < 24 && r.minute < 60 && r.second < 60
}

// cutLiteral lets a space in the pattern stand for any number of them.
func cutLiteral(text []byte, literal string) ([]byte, bool) {
	for i := 0; i < len(literal); i++ {
		if !startsWith(text, literal[i]) {
			return nil, false
		}
		for text = text[1:]; literal[i] == ' ' && startsWith(text, ' '); {
			text = text[1:]
		}
		for literal[i] == ' ' && i+1 < len(literal) && literal[i+1] == ' ' {
			i++
		}
	}
	return text, true
}

func (r *reading) cutRare(verb byte, text []byte) (rest []byte, ok bool) {
	switch verb {
	case 'y':
		r.year, rest, ok = cutNumber(text, 1, 2)
		r.year = 1969 + (r.year+31)%100
	case 'e':
		r.day, rest, ok = cutNumber(bytes.TrimPrefix(text, []byte(" ")), 1, 2)
	case 'j':
		r.yearDay, rest, ok = cutNumber(text, 1, 3)
	case 'I':
		r.hour, rest, ok = cutNumber(text, 1, 2)
		ok = ok && r.hour >= 1 && r.hour <= 12
	case 'f', 'g', 'n':
		r.micros, _, rest = cutFraction(text)
		ok = len(rest) < len(text)
	case 'p':
		r.halfDay, rest, ok = cutName(text, 2, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case 'a', 'A':
		r.weekday, rest, ok = cutName(text, 7, func(i int) string { return time.Weekday(i).String() })
	case 'b', 'B':
		r.month, rest, ok = cutName(text, 12, func(i int) string { return time.Month(i + 1).String() })
		r.month++
	case 'u', 'w':
		r.weekday, rest, ok = cutNumber(text, 1, 1)
		ok, r.weekday = ok && r.weekday <= 7, r.weekday%7
	case 'G':
		r.isoYear, rest, ok = cutNumber(text, 4, 4)
	case 'V':
		r.isoWeek, rest, ok = cutNumber(text, 1, 2)
	case 'W':
		r.weekStart = 1
		fallthrough
	case 'U':
		r.week, rest, ok = cutNumber(text, 1, 2)
	case 'z':
		r.offset, rest, ok = cutOffset(text)
	case 'Z':
		name, _, _ := bytes.Cut(text, []byte(" "))
		var err error
		r.zone, err = LoadZone(asString(name))
		rest, ok = text[len(name):], err == nil
	case 's':
		unsigned, _ := cutSign(text)
		_, rest, _ = cutNumber(unsigned, 1, 12)
		r.offset, ok = ParseInt(text[:len(text)-len(rest)])
		r.year, r.offset = 1970, -r.offset*types.MicrosPerSecond
	}
	return rest, ok
}

// cutName reads one of count names, in full or by its first three letters, in any case.
func cutName(text []byte, count int, name func(int) string) (index int64, rest []byte, ok bool) {
	for i := range count {
		full := name(i)
		for _, word := range [...]string{full, full[:min(len(full), 3)]} {
			if len(text) >= len(word) && strings.EqualFold(asString(text[:len(word)]), word) {
				return int64(i), text[len(word):], true
			}
		}
	}
	return 0, nil, false
}

func (r *reading) date() (int32, bool) {
	// Within a week that starts on the given weekday; its first day if none was read.
	dayInWeek := func(start int64) int32 {
		if r.weekday < 0 {
			return 0
		}
		return int32(r.weekday+7-start) % 7
	}
	switch {
	case r.isoWeek >= 0 || r.isoYear >= 0:
		if r.isoYear < 0 {
			r.isoYear = r.year
		}
		fourth := Days(int(r.isoYear), 1, 4)
		days := fourth - int32(Weekday(fourth)-1) + 7*int32(max(r.isoWeek, -r.isoWeek)-1) + dayInWeek(1)
		year, _ := ISOWeek(days)
		return days, int64(year) == r.isoYear
	case r.week >= 0:
		first := Days(int(r.year), 1, 1)
		days := first + int32(7+r.weekStart-int64(Weekday(first)))%7 + 7*int32(r.week-1) + dayInWeek(r.weekStart)
		return days, r.week <= 53
	case r.yearDay >= 0:
		days := Days(int(r.year), 1, 1) + int32(r.yearDay) - 1
		return days, int64(YearDay(days)) == r.yearDay
	}
	return MakeDate(r.year, r.month, r.day)
}
