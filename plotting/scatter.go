package plotting

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const (
	// maxDots is the most rows that are drawn one by one, and the most cells that are drawn of a grid.
	maxDots                 = 10_000
	gridColumns, gridHeight = 128, 68
	maxScatterRows          = 400_000
)

var scatterKind = newKind("Scatter", "scatter plot", summarizeDots, "Color", "XRange", "YRange", "LogX", "LogY", "FreeY")

// Scatter draws a dot for each row. Beyond 10,000 rows it draws one for each occupied cell of a fine grid,
// coloured by the number of its rows unless Color is set.
//
// Data has the keys, then x, y and count: the least x and y, and the number of rows, of each dot.
// A continuous Color adds its mean before the count.
func Scatter(frame *dataflow.Frame, x, y string) *Chart {
	return &Chart{kind: scatterKind, frame: frame, x: x, y: []string{y}}
}

func summarizeDots(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	r := roles{x: find.measure("x", c.x), y: find.measure("y", c.y[0]), hue: find.key("hue", c.color), facet: find.key("facet", c.facet)}
	if find.err != nil {
		return nil, find.err
	}
	xAxis, yAxis, err := c.axes(r)
	if err != nil {
		return nil, err
	}
	var shade column
	items := []string{r.x.drawable(c.xAxis) + " as x", r.y.drawable(c.yAxis) + " as y"}
	aggregates := `min(x) as first_x, max(x) as last_x, min(y) as first_y, max(y) as last_y, count(*) as "count", min(total) as all_rows`
	if c.continuous || r.hue.t.IsFloat() || r.hue.t.Kind == types.KindDecimal {
		shade, r.hue = r.hue, column{}
		items, aggregates = append(items, shade.finite()+" as tone"), aggregates+", avg(tone) as hue"
	}
	k := keysOf(r.facet, r.hue)
	rows := c.frame.Select(k.selected(items...))
	values := rows.Filter("x is not null and y is not null and " + within(xAxis, r.x.position("x")) + " and " + within(yAxis, r.y.position("y"))).
		Derive(c.xAxis.spacing(r.x.position("x")) + " as x_at, " + c.yAxis.spacing(r.y.position("y")) + " as y_at")
	extent := values.Agg("min(x_at) as x_from, max(x_at) as x_to, min(y_at) as y_from, max(y_at) as y_to, count(*) as total")
	place := func(axis string, cells int) string {
		return fmt.Sprintf("case when total <= %d then %[2]s_at else %[3]s end as %[2]s_cell", maxDots, axis, cellOf(axis+"_at", axis+"_from", axis+"_to", cells))
	}
	dots := keys{}.attach(values, extent, "x_from, x_to, y_from, y_to, total").
		GroupBy(k.named(place("x", gridColumns), place("y", gridHeight))).Agg(aggregates).Rename("first_x as x, first_y as y")
	dots = k.sort(dots, "x", "y")
	tally := rows.Agg("count(*) filter (where x is null or y is null) as skipped")
	return &summary{
		data: k.and(r.x, r.y, shade).published(dots, "count"), frames: []*dataflow.Frame{dots, tally},
		limit: maxScatterRows, marks: "dots", roles: r,
		fill: func(s *sketch, results []result) error {
			s.dots(k, shade, results[0])
			s.skipped(results[1].sum("skipped"), r.x.label+" or "+r.y.label, c.xAxis.log || c.yAxis.log)
			return nil
		},
	}, nil
}

// needsShades reports whether the chart is a scatter plot with more whole numbers to tell apart than there are colours.
func (c *Chart) needsShades(hue column, dots result) bool {
	return c.kind == scatterKind && hue.t.IsNumber() &&
		(dots.rows > maxScatterRows || len(newLevels(dots, hue, nil, nil).labels) > draw.MaxSeries)
}

// cluster is the rows of the summary that one dot stands for.
type cluster struct {
	// The rows that hold the extremes of x and of y.
	left, right, bottom, top int
	count                    float64
	// shade is the sum of the continuous colour, over as many rows as shaded.
	shade, shaded float64
}

// clusters joins each square of that many cells a side.
func (s *sketch) clusters(r result, side float64, shade column) []cluster {
	var all []cluster
	found := map[[4]float64]int{}
	for row := range r.rows {
		place := [4]float64{float64(s.facet.of(r, row)), float64(s.hue.of(r, row)), r.float("x_cell", row), r.float("y_cell", row)}
		if side > 1 {
			place[2], place[3] = math.Floor(place[2]/side), math.Floor(place[3]/side)
		}
		if _, seen := found[place]; !seen {
			found[place], all = len(all), append(all, cluster{left: row, right: row, bottom: row, top: row})
		}
		c := &all[found[place]]
		extend := func(end *int, name string, sign float64) {
			if sign*r.float(name, row) > sign*r.float(name, *end) {
				*end = row
			}
		}
		extend(&c.left, "x", -1)
		extend(&c.right, "last_x", 1)
		extend(&c.bottom, "y", -1)
		extend(&c.top, "last_y", 1)
		count := r.float("count", row)
		c.count += count
		if shade.given() && isFinite(r.float("hue", row)) {
			c.shade, c.shaded = c.shade+count*r.float("hue", row), c.shaded+count
		}
	}
	return all
}

func (s *sketch) dots(k keys, shade column, r result) {
	binned, side := r.rows > 0 && r.float("all_rows", 0) > maxDots, 1.0
	clusters := s.clusters(r, side, shade)
	for len(clusters) > maxDots {
		side = math.Ceil(side * math.Sqrt(float64(len(clusters))/maxDots))
		clusters = s.clusters(r, side, shade)
	}
	shades := make([]float64, len(clusters))
	for i, c := range clusters {
		numbers := []string{
			s.roles.x.label, spanOf(r.text("x", c.left), r.text("last_x", c.right)),
			s.roles.y.label, spanOf(r.text("y", c.bottom), r.text("last_y", c.top)),
		}
		if shades[i] = c.count; shade.given() {
			shades[i] = c.shade / c.shaded
			numbers = append(numbers, shade.label, draw.Number(shades[i]))
		}
		if c.count > 1 {
			numbers = append(numbers, "rows", draw.Number(c.count))
		}
		panel := s.panel(r, c.left)
		panel.Dots = append(panel.Dots, draw.Dot{
			X: r.float("x", c.left)/2 + r.float("last_x", c.right)/2, Y: r.float("y", c.bottom)/2 + r.float("last_y", c.top)/2,
			Shade: shades[i], Series: s.hue.of(r, c.left), Tip: s.tip(r, c.left, k, numbers...),
		})
	}
	switch {
	case shade.given():
		s.Ramp = newRamp(shade.label, shades)
	case binned && !s.roles.hue.given():
		s.Ramp = newRamp("rows", shades)
		s.Ramp.Log = s.Ramp.Max > 20*s.Ramp.Min
	case s.roles.hue.given():
		s.LegendTitle = s.roles.hue.label
	}
	s.describe(s.roles.y.label+" against "+s.roles.x.label, k)
	if binned {
		s.Grid = int(math.Ceil(gridColumns / side))
		s.note("%s, drawn as a dot for each occupied cell of a grid.", counted(r.sum("count"), "row"))
	}
}
