package delimited

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"unicode"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
)

// notesBytes is how far from the end of a file notes are looked for.
const notesBytes = 8 << 10

// ending is where the rows of a block end, and where a last record that is cut short starts, or -1.
type ending struct{ rows, cutShort int }

// reserve returns how many bytes findEnd needs to see.
func (l *layout) reserve() int { return notesBytes + l.skipLast*max(4*l.rowBytes, 256) }

// findEnd looks at the last records of a file. It sees the same ones whatever the size of the blocks.
func (l *layout) findEnd(block *input.Block, remarks *dataset.Remarks) (ending, error) {
	from := l.cut(block.Data[:max(0, len(block.Data)-l.reserve()-1)])
	rows := l.readRows(block.Data, from, len(block.Data))
	keep := len(rows) - l.skipLast
	if keep < 0 && len(block.Data) >= l.reserve() {
		return ending{}, fmt.Errorf("%s: the last %d records are too long to skip", block.Path(), l.skipLast)
	}
	keep = max(keep, 0)
	if l.tidy {
		notes := l.findNotes(rows[:keep])
		if written := slices.IndexFunc(rows[notes:keep], row.isWritten); written >= 0 {
			first := rows[notes+written]
			remarks.Count(fmt.Sprintf("skipped %%d row(s) below the table, from %.40q", first.values[0]), keep-notes)
		} else {
			remarks.Count(emptyRows, keep-notes)
		}
		if keep = notes; keep > 2 && totalWord.Match(rows[keep-1].values[0]) {
			remarks.Count("kept the last row, which may be a total", 1)
		}
	}
	end := ending{rows: len(block.Data), cutShort: -1}
	if keep < len(rows) {
		end.rows = rows[keep].start
	} else if block.Unterminated && keep > 0 {
		expected := len(l.names)
		if keep > 1 && rows[keep-2].isWritten() {
			expected = min(expected, len(rows[keep-2].fields))
		}
		if last := rows[keep-1]; len(last.fields) < expected {
			end.cutShort = last.start
		}
	}
	return end, nil
}

// noteStart matches how notes, credits and row counts begin.
var noteStart = regexp.MustCompile(`(?i)^\s*(©|[*#]+ ?\pL\S* |[_=-]{4}|\x60{3}|\(?\d+ (rows?|records?)\b|` +
	`(notes?|sources?|quelle|fuente|stand|nota|rows|records) ?:|(generated|exported|printed|created) (on|at|by|from)\b|copyright |end of )`)

// totalWord matches what starts a row of totals. Under a column of numbers or dates, that cannot be a row of the table.
var totalWord = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|gesamt|insgesamt):?\s*$`)

// findNotes returns where the notes and empty rows at the end of the rows start.
func (l *layout) findNotes(rows []row) int {
	start := len(rows)
	for start > 0 && l.mayBeNote(rows[start-1]) {
		start--
	}
	for i := start; i < len(rows); i++ {
		afterGap := i > 0 && !rows[i-1].isWritten()
		if rows[i].isWritten() && l.isNote(rows[i], afterGap) {
			rows = rows[:i]
		}
	}
	for len(rows) > 0 && rows[len(rows)-1].isBare() {
		rows = rows[:len(rows)-1]
	}
	return len(rows)
}

// mayBeNote reports a record that does not fill the table's columns.
func (l *layout) mayBeNote(r row) bool {
	width := len(l.names)
	switch {
	case r.unclosed || r.tangled:
		return false
	case r.isLone(), l.firstIsTyped && totalWord.Match(r.values[0]):
		return true
	case noteStart.Match(r.values[0]):
		// The commas of a sentence have spaces after them.
		return len(r.values) != width || !slices.ContainsFunc(r.values[1:], func(v []byte) bool { return len(v) > 0 && v[0] != ' ' })
	}
	return len(r.values) < width && len(r.values) <= max(2, width/2) && cells.LookOf(r.values[0]) == cells.Text
}

// isNote reports a record that is unlike a row with only its first value.
func (l *layout) isNote(r row, afterGap bool) bool {
	const fewestWords = 4
	first := bytes.TrimSpace(r.values[0])
	words := len(bytes.Fields(first))
	switch {
	case len(l.names) == 1:
		return noteStart.Match(first) && (afterGap || l.firstIsTyped)
	case noteStart.Match(first), l.firstIsTyped && totalWord.Match(first):
		return true
	case cells.LookOf(first) != cells.Text || !bytes.ContainsFunc(first, unicode.IsLetter):
		return false
	case afterGap || l.firstIsTyped && r.isLone():
		return words > 1 || len(r.values) != len(l.names)
	}
	return r.isLone() && words >= fewestWords && len(first) > 2*l.usualFirst
}
