package delimited

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
)

// row is a record with its values, for working out a file's layout.
type row struct {
	record
	values [][]byte
	quoted []bool
}

// readRows parses at most that many records, from a position on.
func (d *dialect) readRows(text []byte, from, most int) []row {
	var rows []row
	for at := from; at < len(text) && len(rows) < most; at = rows[len(rows)-1].next {
		var r row
		d.parse(text, at, &r.record)
		r.values, r.quoted = make([][]byte, len(r.fields)), make([]bool, len(r.fields))
		for i, f := range r.fields {
			r.values[i], r.quoted[i] = d.value(text, f)
		}
		rows = append(rows, r)
	}
	return rows
}

func isFilled(value []byte) bool { return len(bytes.TrimSpace(value)) > 0 }

// filled counts the values that are not blank.
func (r row) filled() int {
	return count(r.values, isFilled)
}

func (r row) isWritten() bool { return slices.ContainsFunc(r.values, isFilled) }

// isBare reports a row without any value, not even an empty text in quotes.
func (r row) isBare() bool { return !r.isWritten() && !slices.Contains(r.quoted, true) }

// isLone reports a row with nothing after its first value.
func (r row) isLone() bool { return !slices.ContainsFunc(r.values[1:], isFilled) }

// look says what a value appears to be. Past the row's end it is blank.
func (r row) look(column int) cells.Look {
	if column >= len(r.values) {
		return cells.Blank
	}
	return cells.LookOf(r.values[column])
}

// typed counts the values that are numbers, dates and the like.
func (r row) typed() int {
	return count(r.values, func(value []byte) bool { return cells.LookOf(value).IsTyped() })
}

func count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

func written(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.isWritten() })
}

// usualWidth returns the commonest number of fields above one, and how many rows have it. Ties go to the wider.
func usualWidth(rows []row) (width, times int) {
	seen := map[int]int{}
	width = 1
	for _, r := range rows {
		if n := len(r.values); n > 1 {
			if seen[n]++; seen[n] > times || seen[n] == times && n > width {
				width, times = n, seen[n]
			}
		}
	}
	return width, times
}

// lookedRows is how many rows show what a column holds.
const lookedRows = 20

// columnLooks says of each column whether most of its values are of one type other than text.
func columnLooks(rows []row, width int) []cells.Look {
	rows = rows[:min(len(rows), lookedRows)]
	looks := make([]cells.Look, width)
	for column := range looks {
		var seen [cells.Text + 1]int
		for _, r := range rows {
			seen[r.look(column)]++
		}
		switch {
		case seen[cells.Number] > seen[cells.Text]+seen[cells.Value]:
			looks[column] = cells.Number
		case seen[cells.Value] > seen[cells.Text]:
			looks[column] = cells.Value
		case seen[cells.Text] > 0:
			looks[column] = cells.Text
		}
	}
	return looks
}

// labels counts the row's words that stand over columns of another type.
func (r row) labels(looks []cells.Look) int {
	n := 0
	for column, below := range looks {
		if look := r.look(column); below.IsTyped() && (look == cells.Text || look == cells.Value && below == cells.Number) {
			n++
		}
	}
	return n
}
