package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const (
	// exactLineRows is the most rows that are drawn one by one. More are reduced to a point for each of linePixels.
	exactLineRows = 2000
	linePixels    = 700
	// maxLinePoints bounds the points of all lines together, and maxSlices the places that have a tip.
	maxLinePoints = 6000
	maxSlices     = 750
	maxLineRows   = 200_000
)

var lineKind = newKind("Line", "line chart", summarizeLines, "Color", "XRange", "YRange", "LogX", "LogY", "FreeY")

// Line joins the values of y in the order of x. Y is a column, or an aggregate such as "avg(delay)" over the rows of
// each x; more of them each get a line. Where rows share an x, or a pixel, the line is their mean and a band shows their
// range. A missing y breaks the line.
//
// Data has the keys, then x, y, n, min and max: the least x, and the mean, number and range of the y, of each point.
func Line(frame *dataflow.Frame, x, y string, more ...string) *Chart {
	return &Chart{kind: lineKind, frame: frame, x: x, y: append([]string{y}, more...)}
}

func summarizeLines(c *Chart) (*summary, error) {
	values, r, err := lineValues(c)
	if err != nil {
		return nil, err
	}
	axis, _, err := c.axes(r)
	if err != nil {
		return nil, err
	}
	k, place := keysOf(r.facet, r.hue), "x"
	if r.x.t.IsNumber() || r.x.t.IsTemporal() {
		values = values.Filter(within(axis, r.x.position("x"))).Derive(c.xAxis.spacing(r.x.position("x")) + " as x_at")
		values = keys{}.attach(values, values.Agg("min(x_at) as x_from, max(x_at) as x_to, count(*) as total"), "x_from, x_to, total")
		place = fmt.Sprintf("case when total <= %d then x_at else %s end", exactLineRows, cellOf("x_at", "x_from", "x_to", linePixels))
	}
	all := values.GroupBy(k.named(place + " as place")).
		Agg(`min(x) as first_x, max(x) as last_x, avg(y) as mean, count(y) as n, min(y) as "min", max(y) as "max", sum(weight) as total_rows`).
		Rename("first_x as x, mean as y")
	points := k.sort(all.Filter("x is not null"), "x")
	tally := all.Agg("sum(total_rows) - coalesce(sum(n) filter (where x is not null), 0) as skipped")
	return &summary{
		data: k.and(r.x, r.y).published(points, "n", "min", "max"), frames: []*dataflow.Frame{points, tally},
		limit: maxLineRows, marks: "points", roles: r,
		fill: func(s *sketch, results []result) error {
			s.skipped(results[1].sum("skipped"), r.x.label+" or "+r.y.label, c.xAxis.log || c.yAxis.log)
			return s.lines(k, results[0])
		},
	}, nil
}

// lineValues returns rows of the keys, x, y and weight, which is the number of values lost if the row cannot be drawn.
// Several y are put one after another, with their names as the colour.
func lineValues(c *Chart) (*dataflow.Frame, roles, error) {
	find := resolver{frame: c.frame}
	r := roles{x: find.category("x", c.x), hue: find.key("hue", c.color), facet: find.key("facet", c.facet)}
	x := r.x
	x.sql = x.drawable(c.xAxis)
	k := keysOf(r.facet, r.hue, x)
	parts := make([]*dataflow.Frame, len(c.y))
	for i, text := range c.y {
		r.y = find.number("y", text, true)
		if find.err != nil {
			return nil, r, find.err
		}
		y, from := r.y, c.frame.Select(k.selected(r.y.sql+" as y", "1 as weight"))
		if y.aggregate {
			from = k.totals(c.frame, y.sql+" as y, count(*) as weight").Derive("case when x is null then weight else 1 end as weight")
		}
		y.sql = "y"
		parts[i] = from.Derive(y.drawable(c.yAxis) + " as y")
		if len(c.y) > 1 {
			parts[i] = parts[i].Derive("cast(y as float64) as y, ? as hue", y.label)
		}
	}
	if len(c.y) == 1 {
		return parts[0], r, nil
	}
	if r.hue.given() {
		return nil, r, errors.New("the colours already tell the several y apart; use Facet instead of Color")
	}
	r.hue = column{role: "hue", label: "series", sql: "hue", t: types.String}
	r.y = column{role: "y", label: "value", sql: "y", t: types.Float64}
	return dataflow.UnionOf(parts, dataflow.Concatenate()), r, nil
}

// linePoint is a point of a line, with the rows of the summary at its ends and the number of values that it stands for.
type linePoint struct {
	draw.Point
	first, last int
	n           float64
	// pixel is its place among linePixels, if the rows were reduced to those.
	pixel float64
}

func (s *sketch) lines(k keys, r result) error {
	position := func(row int) float64 { return r.float("x", row)/2 + r.float("last_x", row)/2 }
	pixel := func(row int) float64 { return r.float("place", row) }
	if t := s.roles.x.t; !t.IsNumber() && !t.IsTemporal() {
		x := s.categories(&s.X, r, s.roles.x, nil)
		if len(x.labels) > maxBars {
			return fmt.Errorf("%s is text with more than %d values; cast it to a number or a date", x.label, maxBars)
		}
		position = func(row int) float64 { return float64(x.of(r, row)) }
		pixel = position
	}
	lines := make([][][]linePoint, len(s.Panels))
	for facet := range lines {
		lines[facet] = make([][]linePoint, len(s.Series))
	}
	for row := range r.rows {
		point := draw.Point{X: position(row), Y: r.float("y", row), Low: r.float("min", row), High: r.float("max", row)}
		line := &lines[s.facet.of(r, row)][s.hue.of(r, row)]
		*line = append(*line, linePoint{Point: point, first: row, last: row, n: r.float("n", row), pixel: pixel(row)})
	}
	all := slices.Concat(lines...)
	for _, points := range all {
		slices.SortFunc(points, func(a, b linePoint) int { return cmp.Compare(a.X, b.X) })
	}
	width := 0.0
	for count := r.rows; count > maxLinePoints; {
		width, count = math.Ceil(width*1.3+0.1), 0
		for _, points := range all {
			count += len(fuse(points, width))
		}
	}
	reduced := false
	for facet, series := range lines {
		for i, points := range series {
			if width > 0 {
				series[i] = fuse(points, width)
			}
			line := draw.Line{Series: i}
			for _, point := range series[i] {
				line.Points, reduced = append(line.Points, point.Point), reduced || point.Low < point.High
			}
			s.Panels[facet].Lines = append(s.Panels[facet].Lines, line)
		}
		s.Panels[facet].Slices = s.slices(r, series)
	}
	s.describe(s.roles.y.label, keysOf(s.roles.x).and(k...))
	if reduced {
		s.note("Where several rows fall on one point, the line is their mean and the band is their range.")
	}
	return nil
}

// fuse makes one point of those in each stretch of that many pixels.
func fuse(points []linePoint, width float64) []linePoint {
	var fused []linePoint
	for len(points) > 0 {
		end := 1
		for end < len(points) && math.Floor(points[end].pixel/width) == math.Floor(points[0].pixel/width) {
			end++
		}
		chunk := points[:end]
		points = points[end:]
		all := chunk[0]
		all.X, all.last = all.X/2+chunk[len(chunk)-1].X/2, chunk[len(chunk)-1].last
		for _, p := range chunk[1:] {
			switch {
			case all.n == 0:
				all.Y, all.Low, all.High = p.Y, p.Low, p.High
			case p.n > 0:
				all.Y, all.Low, all.High = all.Y+(p.Y-all.Y)*p.n/(all.n+p.n), min(all.Low, p.Low), max(all.High, p.High)
			}
			all.n += p.n
		}
		fused = append(fused, all)
	}
	return fused
}

// slices gives each x of a panel a tip that lists the lines there. If the x are too many, neighbours share one.
func (s *sketch) slices(r result, series [][]linePoint) []draw.Slice {
	type entry struct {
		linePoint
		series int
	}
	at := map[float64][]entry{}
	for i, points := range series {
		for _, point := range points {
			if !math.IsNaN(point.Y) {
				at[point.X] = append(at[point.X], entry{point, i})
			}
		}
	}
	var all []draw.Slice
	most := max(maxSlices/len(s.Panels), 1)
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(at)), max((len(at)+most-1)/most, 1)) {
		shown := map[int]entry{}
		for _, x := range slices.Backward(chunk) {
			for _, e := range at[x] {
				shown[e.series] = e
			}
		}
		var pairs []string
		span := ""
		for _, i := range slices.Sorted(maps.Keys(shown)) {
			e := shown[i]
			if own := spanOf(r.text("x", e.first), r.text("last_x", e.last)); own != span {
				span, pairs = own, append(pairs, s.roles.x.label, own)
			}
			value := draw.Number(e.Y)
			if e.Low < e.High {
				value += fmt.Sprintf(" (%s to %s)", draw.Number(e.Low), draw.Number(e.High))
			}
			pairs = append(pairs, cmp.Or(s.Series[i], s.roles.y.label), value)
		}
		all = append(all, draw.Slice{X: chunk[0], Tip: draw.Tip(pairs...)})
	}
	return all
}

func spanOf(first, last string) string {
	if first == last {
		return first
	}
	return first + " to " + last
}
