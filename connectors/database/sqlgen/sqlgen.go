// Package sqlgen writes SQL in a dialect: for plans, for values, and for the rows of a load.
// It also reads just enough of users' own SQL to find its statements and parameters.
//
// Whether a plan can run in a database is decided by trying to write it. Every error from Select is such a reason.
package sqlgen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// MaxSize is the most bytes of SQL that are written for a plan, and MaxSteps the most SELECTs and tables in it.
// Servers have limits of their own not far above.
const (
	MaxSize  = 1 << 20
	MaxSteps = 60
)

// Table is a plan.Source that lives in a database.
type Table interface {
	plan.Source
	// Stored says how to read the table.
	Stored() Stored
}

// Stored describes a table or a query of the user's.
type Stored struct {
	// SQL is a quoted name, or the text of a query.
	SQL     string
	IsQuery bool
	// Ordered says that the query sorts its rows.
	Ordered bool
	// Columns match the source's schema.
	Columns []StoredColumn
}

// From returns what stands for the table in a FROM clause, before its alias.
func (s Stored) From() string {
	if s.IsQuery {
		return "(" + s.SQL + "\n)" // the query may end in a comment
	}
	return s.SQL
}

// StoredColumn describes a column of a Stored.
type StoredColumn struct {
	// Name is quoted. Read, unless empty, is the template that reads the column.
	Name, Read string
	// Opaque, unless empty, is why the database must not compute with the column.
	Opaque string
}

// Use is a stored column that a statement computes with, rather than only fetches.
type Use struct {
	Table Table
	Field int
}

// Statement is the SQL for a plan.
type Statement struct {
	// SQL gives the columns that Sent names, from which Unpack makes the plan's.
	SQL   string
	Uses  []Use
	packs [][]int
}

// Purpose says what the rows of a statement are for.
type Purpose uint8

// The purposes.
const (
	// Fetch is for a route that reads every type itself.
	Fetch Purpose = iota
	// FetchGeneric is for a generic driver, and applies the dialect's AsText.
	FetchGeneric
	// Store is for a table: the columns have their exact names and types.
	Store
)

type writer struct {
	d       *dialect.Dialect
	prefix  string
	aliases int
	steps   []string
	size    int
	depth   int
	uses    []Use
}

// Select returns the statement that gives exactly n's rows, in n's order, or the reason why the server cannot.
// The source of every Scan must be a Table. Rows that fail one of the hints may be left out.
func Select(d *dialect.Dialect, n plan.Node, purpose Purpose, hints ...plan.Expr) (*Statement, error) {
	w := &writer{d: d, prefix: freePrefix(n)}
	r, err := w.node(n, true)
	if err != nil {
		return nil, err
	}
	if r.hiddenOrder && (!d.KeepsOrder || !onlyReads(n)) {
		return nil, errHiddenOrder
	}
	if !r.hiddenOrder {
		r = w.narrow(r, hints)
	}
	if purpose == FetchGeneric && !r.hiddenOrder && slices.ContainsFunc(r.outputs, func(o output) bool {
		return o.value.computed && strings.Count(d.AsText.Of(o.column.T), "{0}") > 1
	}) {
		r = w.wrap(r, "") // so that the computation is written once
	}
	var packs [][]int
	if purpose == FetchGeneric && !isSummary(n) {
		r.outputs, packs = w.pack(r.outputs)
	}
	items, taken := make([]string, len(r.outputs)), map[string]bool{}
	for i, o := range r.outputs {
		sql, name := o.value.sql, w.freeName(o.column.Name, taken)
		switch asText := d.AsText.Of(o.column.T); {
		case purpose == FetchGeneric && asText != "":
			sql = dialect.Fill(asText, o.value.operand())
		case purpose == Store:
			if name, err = d.Identifier(o.column.Name); err != nil {
				return nil, err
			}
			if d.CreateAs && len(d.Casts) == 0 {
				sql = "cast(" + sql + " as " + d.CastType(o.column.T) + ")"
			}
			sql = dialect.Fill(cmp.Or(d.Storable.Of(o.column.T), "{0}"), sql)
		}
		items[i] = selectItem(sql, name)
	}
	sql := w.selectText(r, items, true, "\n")
	if len(w.steps) > 0 {
		sql = "with " + strings.Join(w.steps, ",\n") + "\n" + sql
	}
	if len(sql) > MaxSize {
		return nil, errTooLarge
	}
	return &Statement{SQL: sql, Uses: w.uses, packs: packs}, nil
}

// onlyReads reports whether n does nothing that could disturb the order of a subquery.
func onlyReads(n plan.Node) bool {
	if project, ok := n.(*plan.Project); ok {
		return onlyReads(project.Input)
	}
	_, ok := n.(*plan.Scan)
	return ok
}

// freePrefix returns a start for the names of steps with which they hide no table that the plan reads.
func freePrefix(n plan.Node) string {
	var texts []string
	plan.Walk(func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			texts = append(texts, strings.ToLower(scan.Source.(Table).Stored().SQL))
		}
	}, n)
	prefix := "t"
	for slices.ContainsFunc(texts, func(text string) bool { return hasNumbered(text, prefix) }) {
		prefix += "_"
	}
	return prefix
}

// hasNumbered reports whether a word of text is the prefix followed by digits.
func hasNumbered(text, prefix string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }) {
		if digits, ok := strings.CutPrefix(word, prefix); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
			return true
		}
	}
	return false
}

var (
	errHiddenOrder = errors.New("the order that your own SQL gives its rows would be lost in a subquery")
	errTooLarge    = errors.New("its SQL would be too large")
)

// node writes n. Ordered says that the order of its rows matters to what reads them.
func (w *writer) node(n plan.Node, ordered bool) (r *relation, err error) {
	switch n := n.(type) {
	case *plan.Scan:
		r = w.scan(n, ordered)
	case *plan.Filter:
		r, err = w.filter(n, ordered)
	case *plan.Project:
		r, err = w.project(n, ordered)
	case *plan.Sort:
		r, err = w.sort(n, ordered)
	case *plan.Limit:
		r, err = w.limitNode(n)
	case *plan.Aggregate:
		r, err = w.aggregate(n)
	case *plan.Window:
		r, err = w.window(n, ordered)
	case *plan.Join:
		r, err = w.join(n, ordered)
	case *plan.Union:
		r, err = w.union(n, ordered)
	case *plan.Expand:
		r, err = w.expand(n, ordered)
	default:
		err = errors.New("it is not something that SQL can say")
	}
	if err == nil && (w.size > MaxSize || w.aliases > MaxSteps) {
		err = errTooLarge
	}
	return r, err
}

// lacks is the reason for most refusals.
func (w *writer) lacks(format string, args ...any) error {
	return fmt.Errorf("%s has no exact equivalent of %s", w.d.Title, fmt.Sprintf(format, args...))
}

func signature(name string, args []plan.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type().String()
	}
	if len(args) == 2 && !isWordByte(name[0]) {
		return names[0] + " " + name + " " + names[1]
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

// hidden returns a column that only the SQL has.
func hidden(name string) plan.Column { return plan.NewColumn(name, types.Int64) }
