// Package cells turns fields of text into columns of values, and works out the type and format that a column has.
package cells

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Padding is how many bytes follow the end of every cell in Cells.Bytes, so that whole words can be loaded.
const Padding = 32

// Cells are the fields of one column, without their quotes.
type Cells struct {
	Bytes []byte
	Spans []vec.Span
	// Quoted marks the fields that had quotes. It is nil if none had.
	Quoted []bool
}

// At returns one field.
func (c Cells) At(row int) []byte { return c.Bytes[c.Spans[row].Start():c.Spans[row].End()] }

func (c Cells) isQuoted(row int) bool { return c.Quoted != nil && c.Quoted[row] }

// Format says how a column's values are written.
type Format struct {
	Type types.Type
	// Declared says that the user chose the type, so that 007 may be a number, and a misfit is a bad row.
	Declared bool
	// Marks are a number's. The zero value is a plain decimal point.
	Marks Marks
	// Pattern is that of a date or a time, or empty for ISO 8601. A time of day may follow a date's.
	Pattern string
	// Nulls, unless nil, replaces the usual spellings of null.
	Nulls []string
	// BareNA says that NA and NULL without quotes are null even in text.
	BareNA bool
	// Oddity, unless empty, is the value for whose sake a column of mostly numbers is text.
	Oddity string
}

// Marks are the decimal mark of a number, and the one between its groups of digits, if any.
type Marks struct{ Point, Group string }

// normalize returns a number as the parsers take it, perhaps in scratch.
func (m Marks) normalize(scratch, text []byte) ([]byte, bool) {
	if last := text[len(text)-1]; last == ')' || last == '-' || text[0] == unicodeMinus[0] {
		text = withPlainSign(text)
	}
	if m == (Marks{}) {
		return text, true
	}
	// Only commas make the short groups of India. With points they are more likely an address or a version.
	if first, last := bytes.IndexByte(text, '.'), bytes.LastIndexByte(text, '.'); m.Group == "." && (last-first)%4 != 0 {
		return nil, false
	}
	pattern := convert.NumberPattern{Point: m.Point, Group: m.Group}
	plain, ok := pattern.Normalize(scratch[:0], text)
	// A sign is kept so that it can be seen to mark a telephone number.
	if ok && text[0] == '+' {
		plain = slices.Insert(plain, 0, '+')
	}
	return plain, ok
}

const unicodeMinus = "\u2212"

// withPlainSign rewrites −5, and the (5.00) and 5.00- of accounts. Without a mark, (5) may as well be a footnote.
func withPlainSign(text []byte) []byte {
	digits, negative := bytes.CutPrefix(text, []byte(unicodeMinus))
	switch last := len(text) - 1; {
	case negative || !bytes.ContainsAny(text, ".,"):
	case text[0] == '(' && text[last] == ')':
		digits, negative = text[1:last], true
	case text[last] == '-':
		digits, negative = text[:last], true
	}
	if !negative {
		return text
	}
	return append([]byte("-"), digits...)
}

// isNullWord reports the ways in which people write a missing number or date.
func isNullWord(text []byte) bool {
	switch string(text) {
	case "NA", "N/A", "n/a", "#N/A", "NULL", "null", `\N`, "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!":
		return true
	}
	for _, c := range text {
		if c != '-' && c != '.' && c != '*' {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func trim(text []byte) []byte {
	if n := len(text); n == 0 || text[0]-'!' < 0x5F && text[n-1]-'!' < 0x5F {
		return text
	}
	return bytes.TrimSpace(text)
}

// isCode reports a plain number that must stay text, as it has a leading zero, is a telephone number,
// or is like 12E3, which no program writes for a number.
func isCode(number []byte) bool {
	const shortestTelephone, longestCode = 8, 12
	if number[0] == '+' && len(number) >= shortestTelephone && allDigits(number[1:]) {
		return true
	}
	if len(number) <= longestCode && isDigit(number[0]) {
		if before, after, found := bytes.Cut(number, []byte("E")); found && allDigits(before) && allDigits(after) {
			return true
		}
	}
	if number[0] == '-' || number[0] == '+' {
		number = number[1:]
	}
	return len(number) > 1 && number[0] == '0' && isDigit(number[1])
}

// isLongInteger reports a whole number that a float would change.
func isLongInteger(number []byte) bool {
	if len(number) < 16 || number[1] == '.' || !allDigits(number[1:]) || number[0] == '.' {
		return false
	}
	n, ok := convert.ParseInt(number)
	return !ok || n > 1<<53 || n < -1<<53
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) {
			return false
		}
	}
	return true
}
