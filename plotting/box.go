package plotting

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const (
	maxBoxes = 600
	// outlierCells is how finely a box's range is cut. Of the outliers in one cell, the least and the greatest are drawn.
	outlierCells = 150
	maxOutliers  = 4000
)

var boxKind = newKind("Box", "box plot", summarizeBoxes, "Color", "Horizontal", "SortByValue", "YRange", "LogY", "FreeY")

// Box draws the spread of a number; By gives a box for each category. A box spans the quartiles, which interpolate as
// quantile does. Its whiskers reach the last value within 1.5 times that span, and values beyond are outliers.
//
// Data has the keys, then n, min, q1, median, q3, max, whisker_low and whisker_high. A group with no values has n = 0.
func Box(frame *dataflow.Frame, y string) *Chart {
	return &Chart{kind: boxKind, frame: frame, y: []string{y}}
}

func summarizeBoxes(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	r := roles{
		y: find.number("y", c.y[0], false), x: find.key("x", cmp.Or(c.x, c.color)),
		hue: find.key("hue", c.color), facet: find.key("facet", c.facet),
	}
	if find.err != nil {
		return nil, find.err
	}
	yAxis, err := c.yAxis.axis(r.y)
	if err != nil {
		return nil, fmt.Errorf("the Y axis: %w", err)
	}
	k := keysOf(r.facet, r.x, r.hue)
	values := c.frame.Select(k.selected(r.y.finite() + " as y"))
	quartiles := values.GroupBy(k.named()).Agg(`count(y) as n, count(*) - count(y) as skipped, min(y) as "min", max(y) as "max",
		quantile(y, 0.25) as q1, quantile(y, 0.5) as median, quantile(y, 0.75) as q3`)
	fences := "q1 - 1.5 * (q3 - q1) as low_fence, q3 + 1.5 * (q3 - q1) as high_fence"
	fenced := k.attach(values, quartiles, fences)
	whiskers := fenced.GroupBy(k.named()).
		Agg("min(y) filter (where y >= low_fence) as whisker_low, max(y) filter (where y <= high_fence) as whisker_high")
	boxes := k.sort(k.attach(quartiles, whiskers, "whisker_low, whisker_high"))

	outliers := k.attach(fenced.Filter("y < low_fence or y > high_fence").Select(k.named("y", "y > high_fence as above")), quartiles, `"min", "max"`).
		GroupBy(k.named("above", outlierCell(yAxis)+" as cell")).Agg("count(*) as n, min(y) as least, max(y) as most")
	return &summary{
		data:   k.published(boxes, "n", "min", "q1", "median", "q3", "max", "whisker_low", "whisker_high"),
		frames: []*dataflow.Frame{boxes, k.sort(outliers, "least").Limit(maxBoxes * 4 * outlierCells)},
		limit:  maxBoxes, marks: "boxes", roles: r,
		fill: func(s *sketch, results []result) error {
			s.boxes(k, results[0], results[1])
			return nil
		},
	}, nil
}

// outlierCell cuts the part of a box's range that is on the axis into cells.
func outlierCell(axis draw.Axis) string {
	if axis.Scale == draw.Log {
		return "floor(log10(y) * 40)"
	}
	low, high := `cast("min" as float64)`, `cast("max" as float64)`
	if axis.From != nil {
		low = "greatest(" + low + ", " + float(*axis.From) + ")"
	}
	if axis.To != nil {
		high = "least(" + high + ", " + float(*axis.To) + ")"
	}
	return fmt.Sprintf("greatest(least(%s, %d), -1)", cellOf("y", low, high, outlierCells), outlierCells)
}

func (s *sketch) boxes(k keys, boxes, outliers result) {
	x := s.categories(&s.X, boxes, s.roles.x, s.byValue(boxes, "median"))
	type group struct{ facet, category, series int }
	groupOf := func(r result, row int) group { return group{s.facet.of(r, row), x.of(r, row), s.hue.of(r, row)} }
	cells, counts := map[group][]int{}, map[group]float64{}
	for row := range outliers.rows {
		g := groupOf(outliers, row)
		cells[g], counts[g] = append(cells[g], row), counts[g]+outliers.float("n", row)
	}
	drawn := 0.0
	for row := range boxes.rows {
		value := func(name string) float64 { return boxes.float(name, row) }
		if value("n") == 0 {
			continue
		}
		g, panel := groupOf(boxes, row), s.panel(boxes, row)
		centre, width := s.slot(g.category, g.series, 0.7)
		var numbers []string
		for _, name := range []string{"n", "max", "whisker_high", "q3", "median", "q1", "whisker_low", "min"} {
			numbers = append(numbers, name, boxes.text(name, row))
		}
		panel.Boxes = append(panel.Boxes, draw.Box{
			X: centre, Width: 0.88 * width, Series: g.series,
			Low: value("whisker_low"), Q1: value("q1"), Median: value("median"), Q3: value("q3"), High: value("whisker_high"),
			Tip: s.tip(boxes, row, k, append(numbers, "outliers", draw.Number(counts[g]))...),
		})
		for _, y := range spread(outliers, cells[g], maxOutliers/boxes.rows) {
			tip := s.tip(boxes, row, k, "outlier", draw.Number(y))
			panel.Dots = append(panel.Dots, draw.Dot{X: centre, Y: y, Series: g.series, Tip: tip})
			drawn++
		}
	}
	s.describe(s.roles.y.label, k)
	s.skipped(boxes.sum("skipped"), s.roles.y.label, false)
	if boxes.sum("n")+boxes.sum("skipped") == 0 {
		s.note(noRows)
	}
	s.offLogAxis(boxes, "min")
	if all := outliers.sum("n"); all > 1.5*drawn { // a box's tip always has the count
		s.note("%s in all, drawn as %s where they crowd.", counted(all, "outlier"), counted(drawn, "dot"))
	}
}

// spread returns at most limit of the outliers at the ends of some cells, evenly chosen, with both extremes.
func spread(outliers result, rows []int, limit int) []float64 {
	var values []float64
	for _, row := range rows {
		values = append(values, outliers.float("least", row))
		if outliers.float("n", row) > 1 {
			values = append(values, outliers.float("most", row))
		}
	}
	if len(values) <= limit {
		return values
	}
	for i := range limit {
		values[i] = values[i*(len(values)-1)/(limit-1)]
	}
	return slices.Clip(values[:limit])
}
