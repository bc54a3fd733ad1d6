package plotting

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
)

// column is a column or an expression that the user gave a role in a chart. The zero value is a role left unfilled.
type column struct {
	// role is its name within the chart's plan, where the user's names could clash with ours.
	role string
	// label is its name for the reader.
	label string
	sql   string
	t     types.Type
	// aggregate says that sql sums up a group of rows.
	aggregate bool
}

// roles are the columns that decide how a chart is laid out.
type roles struct{ x, y, hue, facet column }

var trailingAlias = regexp.MustCompile("(?is)^(.*\\S)\\s+as\\s+(?:\"(?:[^\"]|\"\")*\"|`[^`]*`|[\\pL\\pN_]+)\\s*$")

// resolver looks up a chart's columns, and keeps the first error.
type resolver struct {
	frame *dataflow.Frame
	err   error
}

func (r *resolver) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// resolve takes text as a column's name if there is such a column, so that no name needs quotes, and else as an expression.
func (r *resolver) resolve(role, text string, mayAggregate bool) column {
	schema := r.frame.Schema()
	at, notFound := schema.Find(text)
	if notFound == nil {
		return column{role: role, label: schema[at].Name, sql: types.Quote(schema[at].Name), t: schema[at].Type}
	}
	c := column{role: role, label: strings.TrimSpace(text), sql: "(" + text + "\n)"}
	probe := r.frame.Select(text)
	if probe.Err() != nil {
		if summed := r.frame.Agg(text); summed.Err() == nil && mayAggregate {
			probe, c.aggregate = summed, true
		} else if !strings.ContainsAny(text, `()+-*/%<>=|:'"`) && !trailingAlias.MatchString(text) {
			r.fail("%w", notFound)
		} else if mayAggregate && summed.Err() != nil {
			probe = summed
		}
	}
	if probe.Err() != nil {
		r.fail("%w", probe.Err())
		return c
	}
	if len(probe.Schema()) != 1 {
		r.fail("%q must be one column or expression", text)
		return c
	}
	c.t = probe.Schema()[0].Type
	if parts := trailingAlias.FindStringSubmatch(text); parts != nil {
		c.label, c.sql = probe.Schema()[0].Name, "("+parts[1]+"\n)"
	} else if _, err := schema.Find(probe.Schema()[0].Name); err == nil && !c.aggregate {
		c.label = probe.Schema()[0].Name
	}
	return c
}

// key resolves a column whose values are categories. Empty text leaves the role unfilled.
func (r *resolver) key(role, text string) column {
	if text == "" {
		return column{}
	}
	return r.category(role, text)
}

func (r *resolver) category(role, text string) column {
	c := r.resolve(role, text, false)
	if c.t.IsNested() {
		r.fail("%s is a %s, whose values cannot be categories", c.label, c.t)
	}
	return c
}

// number resolves a column of numbers. Booleans count as 0 and 1.
func (r *resolver) number(role, text string, mayAggregate bool) column {
	return r.numeric(r.resolve(role, text, mayAggregate))
}

func (r *resolver) numeric(c column) column {
	switch {
	case c.t.Kind == types.KindBool || c.t.Kind == types.KindNull:
		c.sql, c.t = "cast("+c.sql+" as int64)", types.Int64
	case !c.t.IsNumber():
		r.fail("%s is of type %s, and numbers are needed; cast it, or give it another role", c.label, c.t)
	}
	return c
}

// measure resolves a column of numbers, dates or times.
func (r *resolver) measure(role, text string) column {
	c := r.resolve(role, text, false)
	if c.t.IsTemporal() {
		return c
	}
	return r.numeric(c)
}

// total resolves the value of a bar or a cell, and returns it with the aggregates value, n and skipped.
// It is an aggregate as it stands, a column to be summed, or empty for the number of rows.
func (r *resolver) total(text string) (column, string) {
	if text == "" {
		text = `count(*) as "count"`
	}
	c := r.number("value", text, true)
	if c.aggregate {
		return c, c.sql + " as value, 1 as n, 0 as skipped"
	}
	return c, fmt.Sprintf("sum(%[1]s) as value, count(%[1]s) as n, count(*) - count(%[1]s) as skipped", c.finite())
}

func (c column) given() bool { return c.role != "" }

// finite returns the values, with null for NaN and the infinities.
func (c column) finite() string {
	if c.t.IsFloat() {
		return fmt.Sprintf("case when is_finite(%[1]s) then %[1]s end", c.sql)
	}
	return c.sql
}

// drawable is finite, but also gives null for a value that a logarithmic axis has no place for.
func (c column) drawable(axis axisOptions) string {
	if axis.log && c.t.IsNumber() {
		return fmt.Sprintf("case when %s > 0 then %s end", c.sql, c.finite())
	}
	return c.finite()
}

// position returns a value of the column's type as a float, which for a date or a time is in seconds.
func (c column) position(value string) string {
	if c.t.IsTemporal() {
		return "to_micros(" + value + ") / 1000000"
	}
	return "cast(" + value + " as float64)"
}

// float writes a number of ours as a float64 in an expression.
func float(v float64) string { return "(" + strconv.FormatFloat(v, 'e', -1, 64) + ")" }

// keys are the columns that a chart groups by.
type keys []column

func keysOf(columns ...column) keys {
	return slices.DeleteFunc(columns, func(c column) bool { return !c.given() })
}

func (k keys) list(item func(column) string, more []string) string {
	items := make([]string, len(k))
	for i, c := range k {
		items[i] = item(c)
	}
	return strings.Join(append(items, more...), ", ")
}

// selected lists the keys under the names of their roles, and then more items.
func (k keys) selected(more ...string) string {
	return k.list(func(c column) string { return c.sql + " as " + c.role }, more)
}

// named lists the names of the keys' roles, and then more items.
func (k keys) named(more ...string) string {
	return k.list(func(c column) string { return c.role }, more)
}

// sort orders a frame by the keys, and then by more.
func (k keys) sort(f *dataflow.Frame, more ...string) *dataflow.Frame {
	if by := k.named(more...); by != "" {
		return f.Sort(by)
	}
	return f
}

// attach adds some columns of right, which has a row for each key, to the rows of left. Null is a key like any other.
func (k keys) attach(left, right *dataflow.Frame, items string) *dataflow.Frame {
	right = right.Select(k.list(func(c column) string { return c.role + " as other_" + c.role }, []string{items}))
	if len(k) == 0 {
		return left.CrossJoin(right, dataflow.MaxRows(unlimited))
	}
	on := k.list(func(c column) string { return c.role + " is not distinct from other_" + c.role }, nil)
	return left.LeftJoin(right, on, dataflow.KeepKeys())
}

// unlimited lifts the guard on a cross join, since one with a single row adds none.
const unlimited = 1<<63 - 1

// published gives Data its columns: the keys under the user's names, once each, and then the statistics.
func (k keys) published(f *dataflow.Frame, statistics ...string) *dataflow.Frame {
	taken := types.Names{}
	var items []string
	for _, name := range statistics {
		taken.Claim(name)
	}
	for i, c := range k {
		if !slices.ContainsFunc(k[:i], func(earlier column) bool { return earlier.sql == c.sql && earlier.label == c.label }) {
			items = append(items, c.role+" as "+types.Quote(taken.Claim(c.label)))
		}
	}
	for _, name := range statistics {
		items = append(items, types.Quote(name))
	}
	return f.Select(strings.Join(items, ", "))
}

// and returns the keys followed by more columns.
func (k keys) and(more ...column) keys { return slices.Concat(k, keysOf(more...)) }

func (c column) isText() bool { return c.t.Kind == types.KindString }
