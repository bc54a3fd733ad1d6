package plotting

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const nullLabel = "(null)"

// result is the rows of one of a summary's frames, by column name.
type result struct {
	rows    int
	columns map[string]*vec.Vector
}

func newResult(table *vec.Table) result {
	r := result{rows: table.Len(), columns: map[string]*vec.Vector{}}
	for i, field := range table.Schema {
		r.columns[field.Name] = table.Column(i)
	}
	return r
}

// float returns a value as its position on an axis. Null is NaN.
func (r result) float(name string, row int) float64 {
	v := r.columns[name]
	return positionOf(v.Type, v.Value(row))
}

// sum adds up a column of counts.
func (r result) sum(name string) float64 {
	total := 0.0
	for row := range r.rows {
		if v := r.float(name, row); !math.IsNaN(v) {
			total += v
		}
	}
	return total
}

// text returns a measured value for a reader.
func (r result) text(name string, row int) string {
	v := r.columns[name]
	if v.Type.IsNumber() && !v.IsNull(row) {
		return draw.Number(r.float(name, row))
	}
	return r.label(name, row)
}

// label returns a category for a reader.
func (r result) label(name string, row int) string {
	v := r.columns[name]
	if v.IsNull(row) {
		return nullLabel
	}
	text := string(convert.AppendText(nil, v, row))
	switch {
	case text == "":
		return "(empty)"
	case v.Type.IsFloat():
		return strings.TrimSuffix(text, ".0")
	case v.Type.Kind == types.KindTimestamp:
		return strings.TrimSuffix(text, " 00:00:00")
	}
	return text
}

// identity returns text that differs between any two categories, even where their labels are the same.
func (r result) identity(name string, row int) string {
	v := r.columns[name]
	switch {
	case v.IsNull(row):
		return ""
	case v.Type.IsFloat() && r.float(name, row) == 0:
		return "=0" // also for −0
	}
	return string(convert.AppendText([]byte{'='}, v, row))
}

// levels are the distinct values of a key, in the order in which they are drawn.
type levels struct {
	column
	labels   []string
	position map[string]int
	sequence bool
}

// of returns the position of a row's value. A role that is unfilled has one level.
func (l levels) of(r result, row int) int {
	if !l.given() {
		return 0
	}
	return l.position[r.identity(l.role, row)]
}

// newLevels orders a key's values: those in first come first, then those of greater weight, then the rest as a reader
// would expect. Weight, unless nil, is added up over a level's rows.
func newLevels(r result, key column, first []string, weight func(row int) float64) levels {
	l := levels{column: key, labels: []string{""}, position: map[string]int{}}
	if !key.given() {
		return l
	}
	type level struct {
		row             int
		identity, label string
		weight          float64
	}
	var all []level
	for row := range r.rows {
		identity := r.identity(key.role, row)
		at, seen := l.position[identity]
		if !seen {
			at, l.position[identity] = len(all), len(all)
			all = append(all, level{row: row, identity: identity, label: r.label(key.role, row), weight: math.NaN()})
		}
		if weight != nil {
			all[at].weight = sumOfKnown(all[at].weight, weight(row))
		}
	}
	l.labels = make([]string, len(all))
	for i, level := range all {
		l.labels[i] = level.label
	}
	values := r.columns[key.role]
	compare := comparison(values, l.labels)
	rank := func(label string) uint { return uint(slices.Index(first, label)) } // -1 becomes the greatest
	slices.SortStableFunc(all, func(a, b level) int {
		return cmp.Or(cmp.Compare(rank(a.label), rank(b.label)), cmp.Compare(b.weight, a.weight), compare(a.row, b.row))
	})
	for i, level := range all {
		l.labels[i], l.position[level.identity] = level.label, i
	}
	l.sequence = weight == nil && (values.Type.IsNumber() || values.Type.IsTemporal())
	return l
}

func sumOfKnown(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return a + b
}

// comparison orders the rows of a vector, with null and NaN last.
func comparison(v *vec.Vector, labels []string) func(a, b int) int {
	compareText := textComparison(labels)
	last := func(row int) int {
		switch {
		case v.IsNull(row):
			return 2
		case v.Type.IsFloat() && math.IsNaN(positionOf(v.Type, v.Value(row))):
			return 1
		}
		return 0
	}
	return func(a, b int) int {
		switch {
		case last(a) > 0 || last(b) > 0:
			return cmp.Compare(last(a), last(b))
		case v.Type.IsNumber() || v.Type.IsTemporal():
			return cmp.Compare(positionOf(v.Type, v.Value(a)), positionOf(v.Type, v.Value(b)))
		}
		return compareText(string(convert.AppendText(nil, v, a)), string(convert.AppendText(nil, v, b)))
	}
}

var calendars = [][]string{
	strings.Fields("monday tuesday wednesday thursday friday saturday sunday"),
	strings.Fields("january february march april may june july august september october november december"),
}

// textComparison orders labels by the calendar if all are English names of days or months, by value if all are
// numbers, and otherwise naturally.
func textComparison(labels []string) func(a, b string) int {
	all := func(holds func(string) bool) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { return label != nullLabel && !holds(label) })
	}
	for _, names := range calendars {
		place := func(label string) int {
			return slices.IndexFunc(names, func(name string) bool {
				return strings.EqualFold(label, name) || strings.EqualFold(label, name[:3])
			})
		}
		if all(func(label string) bool { return place(label) >= 0 }) {
			return func(a, b string) int { return cmp.Compare(place(a), place(b)) }
		}
	}
	value := func(label string) float64 {
		v, err := strconv.ParseFloat(label, 64)
		if err != nil {
			return math.NaN()
		}
		return v
	}
	if all(func(label string) bool { return !math.IsNaN(value(label)) }) {
		return func(a, b string) int { return cmp.Compare(value(a), value(b)) }
	}
	return naturally
}

// naturally compares text with each run of digits as a number, so that "gate 2" comes before "gate 10".
func naturally(a, b string) int {
	const digits = "0123456789"
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}
