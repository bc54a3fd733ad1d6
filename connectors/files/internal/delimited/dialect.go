// Package delimited reads and writes text whose fields are separated by a comma or another character.
package delimited

import (
	"bytes"

	"github.com/rowmill/rowmill/connectors/files/internal/scan"
)

// dialect is how fields and records are marked. A file of one column has its newline as its delimiter.
type dialect struct {
	delimiter, newline byte
	// quote is 0 for none. Within quotes, a backslash protects the next byte if escapes is set.
	quote   byte
	escapes bool
	// trim drops the spaces around fields. With a space as the delimiter, any run of them is one.
	trim bool
}

// field is where a field lies, with its quotes.
type field struct{ start, end int }

// record is one parsed record.
type record struct {
	// start and next are where it starts, and where the one after it does.
	start, next int
	fields      []field
	// unclosed says that the text ended within the record.
	unclosed bool
	// tangled says that quotes spanned lines and then closed within a field, which a missing quote causes.
	tangled bool
	// sloppy says that more followed a closing quote.
	sloppy bool
}

// parse reads the record at start into r, byte by byte. It defines what the indexed way must agree with:
// a quote counts only at the start of a field, and is otherwise an ordinary character.
func (d *dialect) parse(text []byte, start int, r *record) {
	*r = record{start: start, fields: r.fields[:0]}
	for at := start; ; at++ {
		for d.trim && at < len(text) && text[at] == ' ' {
			at++
		}
		f, closed := field{start: at}, -1
		if at < len(text) && text[at] == d.quote && d.quote != 0 {
			at = d.closingQuote(text, at+1)
			closed = at
		}
		for at < len(text) && text[at] != d.delimiter && text[at] != d.newline {
			at++
		}
		if at >= len(text) {
			r.fields, r.next, r.unclosed = append(r.fields, field{f.start, len(text)}), len(text), true
			return
		}
		last := text[at] == d.newline
		for f.end = at; f.end > f.start && (last && text[f.end-1] == '\r' || d.trim && text[f.end-1] == ' '); {
			f.end--
		}
		if closed >= 0 && closed < f.end && text[closed] != '\r' && len(bytes.TrimSpace(text[closed:f.end])) > 0 {
			r.sloppy = true
			r.tangled = r.tangled || bytes.IndexByte(text[f.start:closed], d.newline) >= 0
		}
		if trailing := d.trim && d.delimiter == ' ' && f.start == f.end && len(r.fields) > 0; !trailing {
			r.fields = append(r.fields, f)
		}
		if last {
			r.next = at + 1
			return
		}
	}
}

// closingQuote returns the position after the quote that ends a field, or the end of the text.
func (d *dialect) closingQuote(text []byte, at int) int {
	for ; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && d.escapes, c == d.quote && at+1 < len(text) && text[at+1] == d.quote:
			at++
		case c == d.quote:
			return at + 1
		}
	}
	return len(text)
}

// inner returns a field without its quotes, if it has them.
func (d *dialect) inner(text []byte, f field) (field, bool) {
	if f.start == f.end || text[f.start] != d.quote || d.quote == 0 {
		return f, false
	}
	end := f.end
	for text[end-1] == ' ' {
		end--
	}
	if end-f.start < 2 || text[end-1] != d.quote {
		return f, false
	}
	return field{f.start + 1, end - 1}, true
}

// isEscaped reports whether the inside of a quoted field needs appendUnescaped.
func (d *dialect) isEscaped(inner []byte) bool {
	return bytes.IndexByte(inner, d.quote) >= 0 || d.escapes && bytes.IndexByte(inner, '\\') >= 0
}

func (d *dialect) appendUnescaped(dst, inner []byte) []byte {
	for !d.escapes {
		at := bytes.IndexByte(inner, d.quote) + 1
		if at == 0 || at == len(inner) {
			return append(dst, inner...)
		}
		if dst, inner = append(dst, inner[:at]...), inner[at:]; inner[0] == d.quote {
			inner = inner[1:]
		}
	}
	for i := 0; i < len(inner); i++ {
		if i+1 < len(inner) && (inner[i] == d.quote && inner[i+1] == d.quote ||
			d.escapes && inner[i] == '\\' && (inner[i+1] == d.quote || inner[i+1] == '\\')) {
			i++
		}
		dst = append(dst, inner[i])
	}
	return dst
}

// value returns what a field says.
func (d *dialect) value(text []byte, f field) (value []byte, quoted bool) {
	f, quoted = d.inner(text, f)
	if value = text[f.start:f.end]; quoted && d.isEscaped(value) {
		value = d.appendUnescaped(nil, value)
	}
	return value, quoted
}

// isIndexable reports whether an Indexer can follow the dialect.
func (d *dialect) isIndexable() bool { return !d.escapes && !d.trim }

func (d *dialect) indexer() scan.Indexer {
	return scan.Indexer{Delimiter: d.delimiter, Newline: d.newline, Quote: d.quote, Quoting: d.quote != 0}
}

// cut returns the length of the whole records at the start of text.
func (d *dialect) cut(text []byte) int {
	if d.quote == 0 || bytes.IndexByte(text, d.quote) < 0 {
		return bytes.LastIndexByte(text, d.newline) + 1
	}
	if x := d.indexer(); d.isIndexable() {
		if end := x.WholeRecords(text); x.Stray == 0 {
			return end
		}
	}
	for end, r := 0, new(record); ; end = r.next {
		if d.parse(text, end, r); r.unclosed {
			return end
		}
	}
}
