package plotting

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

// maxBinBars bounds the bins of all colours and facets together.
const maxBinBars = 2500

var (
	histogramKind = newKind("Histogram", "histogram", summarizeHistogram,
		"Color", "Bins", "BinWidth", "Edges", "XRange", "YRange", "LogX", "LogY", "FreeY")
	binnedKind = newKind("Binned", "histogram", summarizeBinned, "Color", "XRange", "YRange", "LogX", "LogY", "FreeY")
)

var countColumn = column{role: "count", label: "count", t: types.Int64}

// Histogram counts a number, a date or a time in bins: round ones, or those of Bins, BinWidth or Edges. A bin holds its
// lower edge, and the last one its upper edge too. Colours are stacked. If the widths differ, area shows the count.
//
// Data has the keys, then low, high and count, for empty bins too.
func Histogram(frame *dataflow.Frame, x string) *Chart {
	return &Chart{kind: histogramKind, frame: frame, x: x}
}

// Binned draws a histogram that is already counted, from the columns low, high and count,
// such as those of Frame.BinsFromCentres.
func Binned(frame *dataflow.Frame) *Chart { return &Chart{kind: binnedKind, frame: frame} }

func summarizeHistogram(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	r := roles{x: find.measure("x", c.x), y: countColumn, hue: find.key("hue", c.color), facet: find.key("facet", c.facet)}
	if find.err != nil {
		return nil, find.err
	}
	if r.x.t.Zone != "" { // bins follow the clock on the wall, so that a day starts at midnight
		r.x.sql, r.x.t = "cast("+r.x.sql+" as timestamp)", types.Timestamp
	}
	axis, _, err := c.axes(r)
	if err != nil {
		return nil, err
	}
	k := keysOf(r.facet, r.hue)
	counts, bins, err := c.binning.cut(c.frame, k, r.x, axis)
	if err != nil {
		return nil, err
	}
	if len(k) > 0 {
		bins = counts.GroupBy(k.named()).Agg("count(*) as filled").CrossJoin(bins)
	}
	bars := k.sort(k.and(column{role: "bin"}).attach(bins, counts, "n"), "bin").Derive(`coalesce(n, 0) as "count"`)
	if r.x.t.IsTemporal() {
		bars = bars.Derive(moment("low", r.x.t) + ", " + moment("high", r.x.t))
	}
	tally := counts.Agg("sum(n) filter (where bin is null) as skipped, sum(n) filter (where bin is not null) as counted")
	return &summary{
		data: k.published(bars, "low", "high", "count"), frames: []*dataflow.Frame{bars, tally},
		limit: maxBinBars, marks: "bins", roles: r,
		fill: func(s *sketch, results []result) error {
			s.bins(k, results[0])
			s.skipped(results[1].sum("skipped"), r.x.label, c.xAxis.log)
			if outside := results[1].sum("counted") - results[0].sum("count"); outside > 0 {
				s.note("%s outside the bins.", counted(outside, "value"))
			}
			return nil
		},
	}, nil
}

// moment turns a column of seconds back into timestamps. For times of day they stay seconds, as 24:00 is no time.
func moment(seconds string, t types.Type) string {
	if t.Kind == types.KindTime {
		return seconds + " as " + seconds
	}
	return fmt.Sprintf("from_micros(cast(%[1]s * 1000000 as int64)) as %[1]s", seconds)
}

func summarizeBinned(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	low, high, count := find.measure("low", "low"), find.measure("high", "high"), find.number("count", "count", false)
	r := roles{x: column{role: "x", label: "value", t: low.t}, y: count, hue: find.key("hue", c.color), facet: find.key("facet", c.facet)}
	if find.err != nil {
		return nil, find.err
	}
	k := keysOf(r.facet, r.hue)
	bars := k.sort(c.frame.Select(k.and(low, high).selected(count.sql+` as "count"`)), "low")
	return &summary{
		data: k.published(bars, "low", "high", "count"), frames: []*dataflow.Frame{bars}, limit: maxBinBars, marks: "bins", roles: r,
		fill: func(s *sketch, results []result) error {
			bars := results[0]
			for row := range bars.rows {
				low, high, count := bars.float("low", row), bars.float("high", row), bars.float("count", row)
				if !isFinite(high-low) || high <= low || !isFinite(count) || c.xAxis.log && low <= 0 {
					return fmt.Errorf("the bin from %s to %s with the count %s cannot be drawn",
						bars.text("low", row), bars.text("high", row), bars.text("count", row))
				}
			}
			s.bins(k, bars)
			return nil
		},
	}, nil
}

func (s *sketch) bins(k keys, r result) {
	width := func(row int) float64 {
		if s.X.Scale == draw.Log {
			return math.Log10(r.float("high", row) / r.float("low", row))
		}
		return r.float("high", row) - r.float("low", row)
	}
	uneven := false
	for row := range r.rows {
		uneven = uneven || math.Abs(width(row)/width(0)-1) > 0.01
	}
	if uneven {
		s.perUnit()
	}
	// A bin that can hold only one integer stands over it, and not between it and the next.
	single := s.chart.kind.name == "Histogram" && s.roles.x.t.IsInteger() && s.X.Scale == draw.Linear && !uneven &&
		s.chart.binning.count == 0 && s.chart.binning.edges == nil && s.X.From == nil && s.X.To == nil && r.rows > 0 && width(0) == 1
	stacks, places := pile{}, map[float64]int{}
	for _, row := range s.bySeries(r) {
		bar := draw.Bar{Left: r.float("low", row), Right: r.float("high", row), Series: s.hue.of(r, row)}
		span, height := s.edge(r, "low", row)+" to "+s.edge(r, "high", row), r.float("count", row)
		if single {
			span, bar.Left, bar.Right = s.edge(r, "low", row), bar.Left-0.5, bar.Right-0.5
		}
		if uneven {
			height /= width(row)
		}
		if _, seen := places[bar.Left]; !seen {
			places[bar.Left] = len(places)
		}
		bar.Base, bar.Top = stacks.add(s.facet.of(r, row), places[bar.Left], height)
		if height != 0 {
			bar.Tip = s.tip(r, row, k, s.roles.x.label, span, "count", r.text("count", row))
		}
		panel := s.panel(r, row)
		panel.Bars = append(panel.Bars, bar)
	}
	s.describe(s.roles.x.label, k)
}

func (s *sketch) edge(r result, name string, row int) string {
	if s.X.Scale == draw.Clock {
		return s.X.Time(r.float(name, row)).Format("15:04:05")
	}
	return r.text(name, row)
}

// perUnit says on the Y axis that heights are counts divided by widths.
func (s *sketch) perUnit() {
	unit := "unit"
	switch s.X.Scale {
	case draw.Log:
		unit = "factor of ten"
	case draw.Calendar, draw.Clock:
		unit = "second"
	}
	s.Y.Whole = false
	if s.chart.yAxis.label == nil {
		s.Y.Label = "count per " + unit
	}
}
