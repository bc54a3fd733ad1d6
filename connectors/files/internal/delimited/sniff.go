package delimited

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
)

// sniffedRows is how many records decide the dialect.
const sniffedRows = 128

// sample is the start of a file, up to the end of a line.
type sample struct {
	text []byte
	// whole says that it is all of the file.
	whole   bool
	options *spec.Options
	// skip is the number of records that the user said to pass over.
	skip int
}

// rows parses the sample, without a record that its end cuts off.
func (s *sample) rows(d dialect) []row {
	rows := d.readRows(s.text, 0, s.skip+sniffedRows)
	if n := len(rows); n > 1 && rows[n-1].unclosed && !s.whole {
		rows = rows[:n-1]
	}
	return rows
}

func (s *sample) body(d dialect) []row {
	rows := s.rows(d)
	return written(rows[min(s.skip, len(rows)):])
}

// findNewline returns a carriage return if that alone ends the first line, and otherwise a line feed.
func findNewline(text []byte) byte {
	first, inQuotes := bytes.IndexAny(text, "\r\n"), false
	for at, c := range text[:min(len(text), 64<<10)] {
		if c == '"' {
			inQuotes = !inQuotes
		} else if !inQuotes && (c == '\r' || c == '\n') {
			first = at
			break
		}
	}
	if first < 0 || text[first] == '\n' || bytes.HasPrefix(bytes.TrimLeft(text[first:], "\r"), []byte("\n")) {
		return '\n'
	}
	return '\r'
}

// sniff works out what the options leave open of the dialect.
func (s *sample) sniff(newline byte) dialect {
	o := s.options
	best := s.refine(dialect{delimiter: newline, newline: newline})
	switch {
	case o.Delimiter == spec.None, o.Delimiter == "" && len(o.Schema) == 1:
		return best
	case o.Delimiter != "":
		return s.refine(dialect{delimiter: o.Delimiter[0], newline: newline})
	}
	var fitting []dialect
	for _, delimiter := range []byte("\t;|, ") {
		if bytes.IndexByte(s.text, delimiter) < 0 {
			continue
		}
		if d := s.refine(dialect{delimiter: delimiter, newline: newline}); s.fits(d) {
			fitting = append(fitting, d)
		}
	}
	if len(fitting) == 0 && len(o.Schema) > 1 {
		return s.refine(dialect{delimiter: ',', newline: newline})
	}
	if len(fitting) == 1 {
		return fitting[0]
	}
	top := -1.0
	for _, d := range fitting {
		if score := s.score(d); score > top {
			best, top = d, score
		}
	}
	return best
}

// refine settles the quoting and the spaces that go with a delimiter.
func (s *sample) refine(d dialect) dialect {
	o := s.options
	d.quote, d.escapes, d.trim = '"', o.Escape == `\`, spec.Or(o.TrimSpace, false)
	switch {
	case o.Quote == spec.None:
		d.quote = 0
	case o.Quote != "":
		d.quote = o.Quote[0]
	case bytes.IndexByte(s.text, '\'') >= 0 && s.prefersApostrophes(d):
		d.quote = '\''
	}
	if o.TrimSpace == nil && bytes.IndexByte(s.text, ' ') >= 0 {
		d.trim = s.isSpaced(d)
	}
	if escaping := d; o.Escape == "" && bytes.Contains(s.text, []byte{'\\', d.quote}) {
		escaping.escapes = true
		d.escapes = count(s.body(d), isGarbled) > 0 && count(s.body(escaping), isGarbled) == 0
	}
	return d
}

func isGarbled(r row) bool { return r.sloppy || r.unclosed }

// prefersApostrophes reports that no field has double quotes, and that single ones enclose the header or most rows.
func (s *sample) prefersApostrophes(d dialect) bool {
	hasQuotes := func(r row) bool { return slices.Contains(r.quoted, true) }
	if slices.ContainsFunc(s.body(d), hasQuotes) {
		return false
	}
	doubleWidth, doubleTimes := usualWidth(s.body(d))
	d.quote = '\''
	rows := s.body(d)
	width, times := usualWidth(rows)
	return len(rows) > 0 && count(rows, isGarbled) == 0 && hasQuotes(rows[0]) && 2*count(rows, hasQuotes) > len(rows) ||
		count(rows, isGarbled) == 0 && width <= doubleWidth && times > doubleTimes
}

// isSpaced reports that a space follows every delimiter, or that runs of spaces align the columns.
func (s *sample) isSpaced(d dialect) bool {
	rows := s.body(d)
	if d.delimiter == ' ' {
		width, times := usualWidth(rows)
		looks := columnLooks(rows, width)
		aligned := times < len(rows) || slices.Contains(looks, cells.Blank) && len(s.options.Schema) != width
		d.trim = true
		_, trimmedTimes := usualWidth(s.body(d))
		return aligned && trimmedTimes >= times
	}
	spaced := 0
	for _, r := range rows {
		for _, f := range r.fields[1:] {
			if f.start == f.end || s.text[f.start] == d.quote {
				continue
			}
			// The delimiters within quotes that a space hid from this parse need not have one.
			if s.text[f.start] != ' ' && !bytes.Contains(s.text[r.start:f.start], []byte{d.delimiter, ' ', d.quote}) {
				return false
			}
			spaced++
		}
	}
	return spaced > 0
}

// fits reports whether a delimiter divides the sample into a table, rather than turn up in a single column.
func (s *sample) fits(d dialect) bool {
	rows := s.body(d)
	isDivided := func(r row) bool { return len(r.values) > 1 }
	first, divided := slices.IndexFunc(rows, isDivided), count(rows, isDivided)
	if first < 0 {
		return false
	}
	width, times := usualWidth(rows)
	if d.delimiter == ' ' {
		return s.fitsSpaces(rows, width, times)
	}
	if first == 0 {
		return true
	}
	// Undivided lines come first. They are titles only if what follows is clearly a table.
	table := rows[first:]
	for !isDivided(table[len(table)-1]) {
		table = table[:len(table)-1]
	}
	if divided < 2 || 5*divided < 4*len(table) {
		return false
	}
	if head := slices.IndexFunc(table, func(r row) bool { return len(r.values) == width }); table[head].labels(columnLooks(table[head+1:], width)) > 0 {
		return true
	}
	afterGap := rows[first-1].next < rows[first].start
	isPhrase := bytes.ContainsAny(rows[first-1].values[0], " #=`")
	return afterGap || !d.trim && times > first && (width > 2 || isPhrase && table[0].typed() == 0)
}

// fitsSpaces is wary, since text is full of spaces: all rows must agree, and hold mostly numbers.
func (s *sample) fitsSpaces(rows []row, width, times int) bool {
	for len(rows) > 1 && bytes.HasPrefix(rows[0].values[0], []byte("#")) && len(rows[0].values) != width {
		rows = rows[1:]
	}
	if len(rows[0].values) != width || 10*times < 9*len(rows)-10 {
		return false
	}
	if declared := len(s.options.Schema); declared > 0 {
		return width == declared
	}
	last := rows[len(rows)/2]
	typed := count(columnLooks(rows[len(rows)/2:], width), cells.Look.IsTyped)
	return (2*typed >= width || typed > 0 && slices.Contains(last.quoted, true)) &&
		!cells.LookOf(s.text[last.start:last.next]).IsTyped()
}

// score rates a delimiter by how evenly it divides the rows, and by how many of the pieces are values.
func (s *sample) score(d dialect) float64 {
	rows := s.body(d)
	width, times := usualWidth(rows)
	divided := count(rows, func(r row) bool { return len(r.values) > 1 })
	score := float64(times+divided-count(rows, isGarbled)) / float64(2*len(rows))
	looks := columnLooks(rows[len(rows)/2:], width)
	score += 0.1 * float64(count(looks, cells.Look.IsTyped)) / float64(width)
	if width == len(s.options.Schema) {
		score++
	}
	return score
}
