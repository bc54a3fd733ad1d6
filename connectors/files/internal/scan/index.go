// Package scan finds the structure of text, 64 bytes at a time where the processor allows.
package scan

// Indexer finds the separators of delimited text that lie outside quotes. It takes every quote to open or close
// a quoted stretch, and reports in Stray where that is not so. The assembly knows the order of the fields.
type Indexer struct {
	// Lines counts the line ends among the separators.
	Lines uint64
	// Quotes, Doubled and Stray are not zero after any quote, a doubled one, and one that is at neither end of a field.
	Quotes, Doubled, Stray uint64

	inside     uint64 // all ones within quotes
	inField    uint64 // 1 if the last byte was neither a separator nor a quote
	afterQuote uint64 // 1 if the last byte was a quote
	lastEnd    uint64 // the position after the last line end, when no positions are stored

	Delimiter, Newline, Quote byte
	// Quoting is false for text without quoting.
	Quoting bool
}

// Slack is how many more entries than bytes Index needs room for.
const Slack = 16

// Index stores the position of each separator in text, plus base, and returns how many there are.
// A further call continues where this one ended.
func (x *Indexer) Index(text []byte, base uint32, positions []uint32) int {
	positions = positions[:len(text)+Slack]
	done, found := x.indexWide(text, base, positions)
	return found + x.indexPortable(text[done:], base+uint32(done), positions[found:])
}

// WholeRecords returns the length of text up to its last line end outside quotes. Stray tells whether that holds.
func (x *Indexer) WholeRecords(text []byte) int {
	done, _ := x.indexWide(text, 0, nil)
	x.indexPortable(text[done:], uint32(done), nil)
	return int(x.lastEnd)
}

func (x *Indexer) indexPortable(text []byte, base uint32, positions []uint32) int {
	found, s := 0, *x
	for i, c := range text {
		switch {
		case c == s.Quote && s.Quoting:
			if s.inside = ^s.inside; s.inside != 0 {
				s.Stray |= s.inField
				s.Doubled |= s.afterQuote
			}
			s.Quotes, s.inField, s.afterQuote = 1, 0, 1
		case c == s.Delimiter || c == s.Newline:
			s.inField, s.afterQuote = 0, 0
			if s.inside == 0 && positions == nil {
				if c == s.Newline {
					s.lastEnd = uint64(base) + uint64(i) + 1
				}
			} else if s.inside == 0 {
				positions[found] = base + uint32(i)
				found++
				if c == s.Newline {
					s.Lines++
				}
			}
		default:
			if s.inside == 0 && c != '\r' {
				s.Stray |= s.afterQuote
			}
			s.inField, s.afterQuote = 1, 0
		}
	}
	*x = s
	return found
}
