package plotting

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const maxBars = 2000

var barKind = newKind("Bar", "bar chart", summarizeBars, "Color", "Horizontal", "Stacked", "SortByValue", "YRange", "LogY", "FreeY")

// Bar draws a bar for each value of x. Its length is y: an aggregate such as "avg(delay)", a column, which is summed
// over the category's rows, or "" for the number of rows. If the frame is sorted and has one row for each bar,
// the bars keep its order.
//
// Data has the keys, then y.
func Bar(frame *dataflow.Frame, x, y string) *Chart {
	return &Chart{kind: barKind, frame: frame, x: x, value: y}
}

func summarizeBars(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	r := roles{x: find.category("x", c.x), hue: find.key("hue", c.color), facet: find.key("facet", c.facet)}
	value, aggregates := find.total(c.value)
	if r.y = value; find.err != nil {
		return nil, find.err
	}
	k := keysOf(r.facet, r.x, r.hue)
	sortValues, order := frameOrder(c.frame, r)
	bars := k.totals(c.frame, aggregates+sortValues)
	marks := bars
	if order != "" {
		marks = bars.Sort(order + k.named())
	}
	return &summary{
		data: k.and(value).published(bars), frames: []*dataflow.Frame{marks}, limit: maxBars, marks: "bars", roles: r,
		fill: func(s *sketch, results []result) error {
			s.bars(k, results[0], order != "" && results[0].sum("members") == float64(results[0].rows))
			return nil
		},
	}, nil
}

// frameOrder returns more aggregates, which carry a frame's sort keys to its bars and count the members of each,
// and the start of a list that sorts by them. Both are empty if the keys add nothing to the usual order of x.
func frameOrder(f *dataflow.Frame, r roles) (aggregates, order string) {
	for i, key := range plan.FieldOrdering(f.Plan()) {
		field := f.Schema()[key.Field]
		name := types.Quote(field.Name)
		if field.Type.IsNested() || name == r.x.sql && !key.Descending {
			break
		}
		if name != r.x.sql && (name == r.hue.sql || name == r.facet.sql) {
			continue
		}
		direction, nulls := "asc", "last"
		if key.Descending {
			direction = "desc"
		}
		if key.NullsFirst {
			nulls = "first"
		}
		aggregates += fmt.Sprintf(`, min(%s) as "chart key %d"`, name, i)
		order += fmt.Sprintf(`"chart key %d" %s nulls %s, `, i, direction, nulls)
	}
	if order != "" {
		aggregates += ", count(*) as members"
	}
	return aggregates, order
}

// byFirstRow returns weights that order a key's values as they first appear.
func byFirstRow(r result, key column) func(row int) float64 {
	first := map[string]int{}
	for row := r.rows - 1; row >= 0; row-- {
		first[r.identity(key.role, row)] = row
	}
	return func(row int) float64 {
		if first[r.identity(key.role, row)] != row {
			return math.NaN()
		}
		return -float64(row)
	}
}

// totals gives a row for each key, in order. The aggregates read the user's columns, so until they are done the keys
// go by names that cannot hide one of those.
func (k keys) totals(f *dataflow.Frame, aggregates string) *dataflow.Frame {
	groups := k.list(func(c column) string { return c.sql + ` as "chart ` + c.role + `"` }, nil)
	names := k.list(func(c column) string { return `"chart ` + c.role + `" as ` + c.role }, nil)
	return k.sort(f.GroupBy(groups).Agg(aggregates).Rename(names))
}

// totalLabel names the value of bars or cells, and says so if any of them is a sum of several rows.
func totalLabel(value column, r result) string {
	for row := range r.rows {
		if r.float("n", row) > 1 {
			return "sum of " + value.label
		}
	}
	return value.label
}

// skippedTotals reports the rows that were left out of sums, and the groups that have no value to draw.
func (s *sketch) skippedTotals(value column, r result) {
	s.skipped(r.sum("skipped"), value.label, false)
	empty := 0.0
	for row := range r.rows {
		if !isFinite(r.float("value", row)) {
			empty++
		}
	}
	if empty > 0 {
		s.note("%s without a value.", counted(empty, "group"))
	}
}

// pile tracks the ends of stacked bars, with those above zero apart from those below.
type pile map[[3]int]float64

func (p pile) add(facet, place int, value float64) (base, top float64) {
	key := [3]int{facet, place, 0}
	if value < 0 {
		key[2] = 1
	}
	base = p[key]
	p[key] += value
	return base, base + value
}

// bySeries returns the rows in the order of their colours, which is the order of a stack.
func (s *sketch) bySeries(r result) []int {
	groups := make([][]int, len(s.hue.labels))
	for row := range r.rows {
		series := s.hue.of(r, row)
		groups[series] = append(groups[series], row)
	}
	var rows []int
	for _, group := range groups {
		rows = append(rows, group...)
	}
	return rows
}

func (s *sketch) bars(k keys, r result, keepOrder bool) {
	weight := s.byValue(r, "value")
	if weight == nil && keepOrder {
		weight = byFirstRow(r, s.roles.x)
	}
	x := s.categories(&s.X, r, s.roles.x, weight)
	label := totalLabel(s.roles.y, r)
	if s.chart.yAxis.label == nil {
		s.Y.Label = label
	}
	stacks := pile{}
	for _, row := range s.bySeries(r) {
		bar := draw.Bar{Top: r.float("value", row), Series: s.hue.of(r, row), Tip: s.tip(r, row, k, label, r.text("value", row))}
		if !isFinite(bar.Top) {
			continue
		}
		centre, width := s.slot(x.of(r, row), bar.Series, 0.76)
		bar.Left, bar.Right = centre-width/2, centre+width/2
		if s.chart.stacked {
			bar.Base, bar.Top = stacks.add(s.facet.of(r, row), x.of(r, row), bar.Top)
		}
		panel := s.panel(r, row)
		panel.Bars = append(panel.Bars, bar)
	}
	s.describe(label, k)
	s.skippedTotals(s.roles.y, r)
	s.offLogAxis(r, "value")
}
