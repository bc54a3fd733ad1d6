package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// searchesBeforeIndex is how often a scope is searched from end to end before an index is worth building.
const searchesBeforeIndex = 24

// entry is something that a name can stand for.
type entry struct {
	table, name string
	value       plan.Expr
	// qualified hides the entry unless its table is named, as USING does with a key that it has merged.
	qualified bool
}

// scope is the names that an expression can use.
type scope struct {
	entries  []entry
	searches int
	// index lists the entries by their names in lower case.
	index map[string][]int
}

func newScope(table string, columns []plan.Column) *scope {
	s := &scope{entries: make([]entry, len(columns))}
	for i := range columns {
		// The pointer spares the copy that putting each column in an interface would cost.
		s.entries[i] = entry{table: table, name: columns[i].Name, value: unboxed{&columns[i]}}
	}
	return s
}

// unboxed is a column that no expression has used yet.
type unboxed struct{ *plan.Column }

func (e *entry) expr() plan.Expr {
	if column, ok := e.value.(unboxed); ok {
		e.value = *column.Column
	}
	return e.value
}

func joinedScope(left, right *scope) *scope {
	return &scope{entries: slices.Concat(left.entries, right.entries)}
}

func (s *scope) add(e entry) {
	if s.entries = append(s.entries, e); s.index != nil {
		s.indexEntry(len(s.entries) - 1)
	}
}

func (s *scope) indexEntry(i int) {
	key := strings.ToLower(s.entries[i].name)
	s.index[key] = append(s.index[key], i)
}

// similar appends the positions of the entries that have the name, in any case.
func (s *scope) similar(positions []int, name string) []int {
	if s.searches++; s.searches == searchesBeforeIndex {
		s.index = make(map[string][]int, len(s.entries))
		for i := range s.entries {
			s.indexEntry(i)
		}
	}
	if s.index != nil {
		return append(positions, s.index[strings.ToLower(name)]...)
	}
	for i := range s.entries {
		if strings.EqualFold(s.entries[i].name, name) {
			positions = append(positions, i)
		}
	}
	return positions
}

// find returns the position of the entry with a name, or -1. The table may be empty.
// An exact match wins over one that differs in case.
func (s *scope) find(table, name string) (int, error) {
	found := slices.DeleteFunc(s.similar(make([]int, 0, 4), name), func(i int) bool {
		e := &s.entries[i]
		return table == "" && e.qualified || table != "" && !strings.EqualFold(e.table, table)
	})
	if slices.ContainsFunc(found, func(i int) bool { return s.entries[i].name == name }) {
		found = slices.DeleteFunc(found, func(i int) bool { return s.entries[i].name != name })
	}
	switch len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	}
	one, other := s.entries[found[0]], s.entries[found[1]]
	if one.name != other.name {
		return -1, fmt.Errorf("column %q could be %q or %q; match its case", name, one.name, other.name)
	}
	if one.table == other.table || one.table == "" || other.table == "" {
		return -1, fmt.Errorf("column %q is in more than one table; give the tables names, and say which is meant", name)
	}
	name = types.QuoteIfNeeded(name)
	return -1, fmt.Errorf("column %s is ambiguous; write %s.%[1]s or %[3]s.%[1]s", name, types.QuoteIfNeeded(one.table), types.QuoteIfNeeded(other.table))
}

func (s *scope) hasTable(table string) bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return strings.EqualFold(e.table, table) })
}

// missing explains why a name matches no entry.
func (s *scope) missing(name *syntax.Name) error {
	var tables, columns []string
	table, column := "", name.Parts[0]
	if len(name.Parts) > 1 && s.hasTable(column) {
		table, column = column, name.Parts[1]
	}
	for _, e := range s.entries {
		if e.table != "" && (len(tables) == 0 || tables[len(tables)-1] != e.table) {
			tables = append(tables, e.table)
		}
		if table == "" && !e.qualified || table != "" && strings.EqualFold(e.table, table) {
			columns = append(columns, e.name)
		}
	}
	switch {
	case table == "" && len(name.Parts) > 1 && len(tables) > 0:
		return fmt.Errorf("no table %q; the nearest is %q", column, types.Nearest(column, tables))
	case table == "":
		column = strings.Join(name.Parts, ".")
	}
	if len(columns) == 0 {
		return fmt.Errorf("no column %q", column)
	}
	return fmt.Errorf("no column %q; the nearest is %q", column, types.Nearest(column, columns))
}

// lookup returns the position of the entry that a name starts with, or -1, and how many of its parts that takes.
func (b *binder) lookup(s *scope, name *syntax.Name) (position, parts int) {
	// The table may follow the names of a connection and a schema.
	for parts = 2; parts <= min(len(name.Parts), 4); parts++ {
		if position = b.position(s, name, name.Parts[parts-2], name.Parts[parts-1]); position >= 0 {
			return position, parts
		}
		if position = b.position(s, name, "", name.Parts[0]); position >= 0 && s.entries[position].value.Type().Kind == types.KindStruct {
			return position, 1
		}
	}
	if len(name.Parts) > 1 {
		return -1, 0
	}
	return b.position(s, name, "", name.Parts[0]), 1
}

func (b *binder) position(s *scope, at *syntax.Name, table, name string) int {
	position, err := s.find(table, name)
	b.checked(at.Start, nil, err)
	return position
}

// need returns the entry of a plain name, or nil after failing.
func (b *binder) need(s *scope, name *syntax.Name) *entry {
	position, parts := b.lookup(s, name)
	if position < 0 || parts < len(name.Parts) {
		b.fail(name.Start, "%w", s.missing(name))
		return nil
	}
	return &s.entries[position]
}
