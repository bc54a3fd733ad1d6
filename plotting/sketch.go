package plotting

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const (
	maxFacets = 36
	noRows    = "There are no rows to draw."
)

// sketch is a figure that is being filled from a summary's rows.
type sketch struct {
	*draw.Figure
	chart      *Chart
	roles      roles
	hue, facet levels
	// about says in words what the chart shows.
	about string
}

// sketch runs the chart's plan and lays out its marks.
func (c *Chart) sketch(ctx context.Context) (*sketch, error) {
	plan, results, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	if c.needsShades(plan.roles.hue, results[0]) {
		shaded := *c
		shaded.continuous = true
		return shaded.sketch(ctx)
	}
	s, err := c.newSketch(plan, results[0])
	if err == nil {
		err = plan.fill(s, results)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.kind.name, err)
	}
	if results[0].rows == 0 && len(s.Notes) == 0 {
		s.note(noRows)
	}
	if c.frame.Sampled() {
		s.note("Sampled: this is drawn from only a part of the data.")
	}
	return s, nil
}

func (c *Chart) run(ctx context.Context) (*summary, []result, error) {
	for {
		plan, err := c.summary()
		if err != nil {
			return nil, nil, err
		}
		planned := c.frame.Schema()
		frames := slices.Clone(plan.frames)
		frames[0] = frames[0].Limit(plan.limit + 1)
		tables, err := dataflow.CollectAll(ctx, frames...)
		if err != nil {
			return nil, nil, err
		}
		// A late value may widen a file's column, and the plan depends on the types.
		if !planned.Equal(c.frame.Schema()) {
			continue
		}
		results := make([]result, len(tables))
		for i, table := range tables {
			results[i] = newResult(table)
		}
		return plan, results, nil
	}
}

func (c *Chart) newSketch(plan *summary, marks result) (*sketch, error) {
	r := plan.roles
	if int64(marks.rows) > plan.limit {
		return nil, fmt.Errorf("there are more than %s %s to draw; filter the rows, or round or group the categories",
			draw.Number(float64(plan.limit)), plan.marks)
	}
	s := &sketch{chart: c, roles: r, hue: newLevels(marks, r.hue, c.order, nil), facet: newLevels(marks, r.facet, c.order, nil)}
	switch {
	case len(s.hue.labels) > draw.MaxSeries:
		return nil, fmt.Errorf("%s has %d values, and there are colours for %d", r.hue.label, len(s.hue.labels), draw.MaxSeries)
	case len(s.facet.labels) > maxFacets:
		return nil, fmt.Errorf("%s has %d values, and the limit is %d facets", r.facet.label, len(s.facet.labels), maxFacets)
	}
	s.Figure = &draw.Figure{
		Title: c.title, Width: c.width, Height: c.height, Horizontal: c.horizontal, FreeY: c.freeY,
		Series: s.hue.labels, Panels: make([]draw.Panel, max(len(s.facet.labels), 1)),
	}
	if s.dodges() {
		s.LegendTitle = r.hue.label
	}
	for i, label := range s.facet.labels {
		if s.Panels[i].Title = label; s.facet.given() && !r.facet.isText() {
			s.Panels[i].Title = r.facet.label + " = " + label
		}
	}
	var err error
	s.X, s.Y, err = c.axes(r)
	return s, err
}

// dodges reports whether the colours split the marks of a category, rather than repeat the categories.
func (s *sketch) dodges() bool { return s.roles.hue.given() && s.roles.hue.sql != s.roles.x.sql }

// slot returns the centre and the width of the room for a row's mark, within a share of its category.
func (s *sketch) slot(category, series int, share float64) (centre, width float64) {
	if !s.dodges() || s.chart.stacked {
		return float64(category), share
	}
	share = max(share, 0.8)
	width = share / float64(len(s.hue.labels))
	return float64(category) - share/2 + width*(float64(series)+0.5), width
}

// byValue returns a column as the weights of categories, or nil unless the user asked for that order.
func (s *sketch) byValue(r result, name string) func(row int) float64 {
	if !s.chart.byValue {
		return nil
	}
	return func(row int) float64 { return r.float(name, row) }
}

// categories makes an axis show a key's values. Weight, unless nil, orders them.
func (s *sketch) categories(axis *draw.Axis, r result, key column, weight func(row int) float64) levels {
	l := newLevels(r, key, s.chart.order, weight)
	axis.Scale, axis.Categories, axis.Sequence = draw.Category, l.labels, l.sequence
	axis.LabelLast = l.sequence && len(l.labels) > 0 && slices.Contains([]string{nullLabel, "nan"}, l.labels[len(l.labels)-1])
	return l
}

func (s *sketch) panel(r result, row int) *draw.Panel { return &s.Panels[s.facet.of(r, row)] }

// tip names a row's keys, and then more names and values in turn.
func (s *sketch) tip(r result, row int, k keys, more ...string) string {
	var pairs []string
	for i, key := range k {
		if !slices.ContainsFunc(k[:i], func(earlier column) bool { return earlier.sql == key.sql }) {
			pairs = append(pairs, key.label, r.label(key.role, row))
		}
	}
	return draw.Tip(append(pairs, more...)...)
}

// describe names the chart after what it shows, and the keys that split it.
func (s *sketch) describe(what string, by keys) {
	s.about = strings.ToUpper(s.chart.kind.noun[:1]) + s.chart.kind.noun[1:] + " of " + what
	var labels []string
	for _, key := range by {
		if !slices.Contains(labels, key.label) {
			labels = append(labels, key.label)
		}
	}
	if len(labels) > 0 {
		s.about += " by " + strings.Join(labels, " and ")
	}
}

func (s *sketch) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// skipped reports values that could not be drawn. Log says that those at or below zero are among them.
func (s *sketch) skipped(count float64, what string, log bool) {
	kind := "missing"
	if log {
		kind = "missing or non-positive"
	}
	if count > 0 {
		s.note("%s of %s skipped.", counted(count, kind+" value"), what)
	}
}

// offLogAxis reports the marks that reach down to zero or below, if the Y axis is logarithmic.
func (s *sketch) offLogAxis(r result, lowest string) {
	count := 0.0
	for row := range r.rows {
		if r.float(lowest, row) <= 0 {
			count++
		}
	}
	if count > 0 && s.Y.Scale == draw.Log {
		s.note("The log axis has no place for the values at or below zero, in %s.", counted(count, "group"))
	}
}

func counted(n float64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := draw.Number(n)
	if len(digits) == 4 { // Number leaves these alone, as they may be years
		digits = digits[:1] + "," + digits[1:]
	}
	return digits + " " + noun + "s"
}

// newRamp returns the colour scale that spans some values, of which NaN is none.
func newRamp(label string, values []float64) *draw.Ramp {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return &draw.Ramp{Label: label}
	}
	return &draw.Ramp{Label: label, Min: slices.Min(values), Max: slices.Max(values)}
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
