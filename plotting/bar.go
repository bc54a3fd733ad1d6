package plotting

import (
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const maxBars = 2000

var barKind = newKind("Bar", "bar chart", summarizeBars, "Color", "Horizontal", "Stacked", "SortByValue", "YRange", "LogY", "FreeY")

// Bar draws a bar for each value of x. Its length is y: an aggregate such as "avg(delay)", a column, which is summed
// over the category's rows, or "" for the number of rows.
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
	bars := k.totals(c.frame, aggregates)
	return &summary{
		data: k.and(value).published(bars), frames: []*dataflow.Frame{bars}, limit: maxBars, marks: "bars", roles: r,
		fill: func(s *sketch, results []result) error {
			s.bars(k, results[0])
			return nil
		},
	}, nil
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

func (s *sketch) bars(k keys, r result) {
	x := s.categories(&s.X, r, s.roles.x, func(row int) float64 { return r.float("value", row) })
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
