package delimited

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
	"github.com/rowmill/rowmill/dataflow/convert"
)

// head is what comes before a file's data.
type head struct {
	// titles counts the records above the header, and headers those of the header.
	titles, headers int
	names           []string
}

// findHead works out the titles and the header. Known are the names that a header would have, if any are.
func (s *sample) findHead(rows []row, known []string, header *bool) head {
	h := head{titles: min(s.skip, len(rows))}
	if s.options.Skip == nil {
		h.titles = s.countTitles(rows, known)
	}
	rest := rows[h.titles:]
	if len(rest) == 0 {
		return h
	}
	below := written(rest[1:])
	looks := columnLooks(below, len(rest[0].values))
	if header == nil && !s.isHeader(rest[0], below, looks, known) || header != nil && !*header {
		width, _ := usualWidth(written(rest))
		h.names = make([]string, max(width, len(rest[0].values)))
		return h
	}
	h.headers = 1
	if header == nil && s.options.Schema == nil {
		h.headers = countHeaders(rest)
	}
	h.names = joinHeaders(rest[:h.headers])
	// R leaves the column of row names out of the header.
	if width, times := usualWidth(below); width == len(h.names)+1 && times == len(below) && !slices.Contains(rest[0].quoted, false) &&
		below[0].quoted[0] && isFilled(below[0].values[width-1]) {
		h.names = slices.Insert(h.names, 0, "")
	}
	return h
}

// countTitles returns how many records lie above the table.
func (s *sample) countTitles(rows []row, known []string) int {
	if at := slices.IndexFunc(rows, func(r row) bool { return r.spells(known) }); at >= 0 &&
		!slices.ContainsFunc(rows[:at], func(r row) bool { return r.typed() > 1 || r.filled() == len(known) && r.typed() > 0 }) {
		return at
	}
	if s.options.Schema != nil {
		return 0
	}
	width, _ := usualWidth(written(rows))
	for at, r := range rows {
		if !isTitle(r, rows[at+1:], width) {
			return at
		}
	}
	// Nothing but titles means a table that has only its first column.
	return max(0, slices.IndexFunc(rows, row.isWritten))
}

func isTitle(r row, rest []row, width int) bool {
	if !r.isWritten() {
		return true
	}
	gap := len(rest) > 0 && !rest[0].isWritten()
	rest = written(rest[:min(len(rest), 2*lookedRows)])
	isComment := bytes.HasPrefix(r.values[0], []byte("#"))
	switch {
	case len(rest) == 0 || r.look(0).IsTyped():
		return false
	case width == 1:
		return (isComment || gap && bytes.Contains(r.values[0], []byte(" "))) && rest[0].look(0) == cells.Text &&
			(isComment || columnLooks(rest[1:], 1)[0].IsTyped())
	case r.isLone() && len(r.values) < width, isComment && len(r.values) != width:
		return true
	}
	// The record has several fields, so it may be the header or a row. It is a title only if a fuller header follows.
	sparse := r.isLone() || len(r.values) != width && (gap || 2*r.filled() <= width) || 2*r.filled() <= width && (gap || isFilled(r.values[0]))
	if !sparse && !isComment && (len(r.values) == width || !hasSpaceAfterCommas(r)) {
		return false
	}
	at := slices.IndexFunc(rest, func(next row) bool {
		return !next.isLone() && len(next.values) >= width && !bytes.HasPrefix(next.values[0], []byte("#")) &&
			(2*next.filled() > width || !isFilled(next.values[0])) || next.look(0).IsTyped() || next.filled() == 1 && !next.isLone()
	})
	if at < 0 {
		return false
	}
	looks := columnLooks(rest[at+1:], width)
	return rest[at].labels(looks) > 0 || isYears(rest[at], rest[at+1:], looks) ||
		!slices.ContainsFunc(looks, cells.Look.IsTyped) && rest[at].typed() == 0 && (gap || len(r.values) != width || r.isLone())
}

func hasSpaceAfterCommas(r row) bool {
	return !slices.ContainsFunc(r.values[1:], func(value []byte) bool { return len(value) > 0 && value[0] != ' ' })
}

// spells reports whether the row holds just those names, in any order and case.
func (r row) spells(names []string) bool {
	if len(names) == 0 || len(r.values) != len(names) || !r.isWritten() {
		return false
	}
	return len(dataset.Union(slices.Clip(names), dataset.UniqueNames(joinHeaders([]row{r})))) == len(names)
}

func (s *sample) isHeader(r row, below []row, looks []cells.Look, known []string) bool {
	if r.spells(known) {
		return true
	}
	if s.options.Schema != nil {
		return tabular.IsDeclaredHeader(r.values, s.options.Schema)
	}
	return r.labels(looks) > 0 && r.typed() <= r.labels(looks)+count(looks, cells.Look.IsTyped)/2 && !isMisfit(r, looks) ||
		r.typed() == 0 && (len(below) == 0 || !slices.ContainsFunc(looks, cells.Look.IsTyped) || !hasNullWord(r, looks)) ||
		isYears(r, below, looks) || len(below) == 0 && 2*r.typed() < r.filled()
}

// isMisfit reports a row of data with an odd value: most of its cells are of the types below them, and not years.
func isMisfit(r row, looks []cells.Look) bool {
	alike := 0
	for column, look := range looks {
		if look.IsTyped() && r.look(column) == look {
			alike++
		}
	}
	return alike > r.labels(looks) && r.look(0).IsTyped()
}

func hasNullWord(r row, looks []cells.Look) bool {
	for column, look := range looks {
		if look.IsTyped() && r.look(column) == cells.NullWord {
			return true
		}
	}
	return false
}

// isYears reports a header such as country,2019,2020 or id,1,2,3: words, and numbers that count up or down evenly.
func isYears(r row, below []row, looks []cells.Look) bool {
	var numbers []int64
	years, yearsBelow := true, true
	isYear := func(value []byte) bool {
		n, ok := convert.ParseInt(bytes.TrimSpace(value))
		return ok && n >= 1800 && n <= 2200
	}
	for column := range looks {
		if !r.look(column).IsTyped() {
			continue
		}
		n, ok := convert.ParseInt(bytes.TrimSpace(r.values[column]))
		if !ok {
			return false
		}
		numbers, years = append(numbers, n), years && isYear(r.values[column])
		for _, other := range below[:min(len(below), lookedRows)] {
			yearsBelow = yearsBelow && (!other.look(column).IsTyped() || isYear(other.values[column]))
		}
	}
	if len(numbers) == 0 || r.look(0).IsTyped() && (!years || len(numbers) < 3) {
		return false
	}
	counting := len(numbers) >= 3 && r.labels(looks) > 0
	for i := 1; i < len(numbers); i++ {
		counting = counting && numbers[i] == numbers[i-1]+1
		years = years && numbers[i] != numbers[i-1] && numbers[i] > numbers[i-1] == (numbers[1] > numbers[0])
	}
	return counting || years && (!yearsBelow || len(numbers) >= 3)
}

// countHeaders returns how many rows a header spans. Those of several rows leave the first column blank.
func countHeaders(rows []row) int {
	n := slices.IndexFunc(rows, func(r row) bool { return !r.isWritten() || isFilled(r.values[0]) || r.typed() > 0 })
	if n < 2 || !isFilled(rows[n].values[0]) {
		return 1
	}
	looks := columnLooks(written(rows[n:]), len(rows[0].values))
	if slices.ContainsFunc(rows[:n], func(r row) bool { return r.labels(looks) == 0 }) {
		return 1
	}
	return n
}

// joinHeaders names each column by what the rows say of it, from the top down.
func joinHeaders(rows []row) []string {
	names := make([]string, len(rows[0].values))
	for _, r := range rows {
		for column, value := range r.values[:min(len(names), len(r.values))] {
			names[column] = strings.TrimSpace(names[column] + " " + string(bytes.TrimSpace(value)))
		}
	}
	return names
}

// name settles the columns' names. Declared ones go by position, unless the header has the same ones.
func (h head) name(header row, options *spec.Options) ([]string, error) {
	declared := options.Names
	if options.Schema != nil {
		declared = options.Schema.Names()
	}
	switch {
	case declared == nil, h.headers > 0 && (header.spells(declared) || options.UnionByName && options.Schema != nil):
		return dataset.UniqueNames(h.names), nil
	case h.headers > 0 && len(declared) != len(h.names) && (len(declared) > len(h.names) || strings.Join(h.names[len(declared):], "") != ""):
		return nil, fmt.Errorf("the header has %d columns, but %d are declared; to declare only some, use %s",
			len(h.names), len(declared), spec.Spell("types", "zip string"))
	}
	return declared, nil
}
