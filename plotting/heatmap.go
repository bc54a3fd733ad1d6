package plotting

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

// maxCells bounds the grid of a heat map, empty cells included.
const maxCells = 100_000

var heatmapKind = newKind("Heatmap", "heat map", summarizeCells)

// Heatmap draws a cell for each pair of values of x and y. Its colour is value: an aggregate such as "avg(delay)",
// a column, which is summed over the pair's rows, or "" for the number of rows.
//
// Data has the keys, then value.
func Heatmap(frame *dataflow.Frame, x, y, value string) *Chart {
	return &Chart{kind: heatmapKind, frame: frame, x: x, y: []string{y}, value: value}
}

func summarizeCells(c *Chart) (*summary, error) {
	find := resolver{frame: c.frame}
	r := roles{x: find.category("x", c.x), y: find.category("y", c.y[0]), facet: find.key("facet", c.facet)}
	value, aggregates := find.total(c.value)
	if find.err != nil {
		return nil, find.err
	}
	k := keysOf(r.facet, r.x, r.y)
	cells := k.totals(c.frame, aggregates)
	return &summary{
		data: k.and(value).published(cells), frames: []*dataflow.Frame{cells}, limit: maxCells, marks: "cells", roles: r,
		fill: func(s *sketch, results []result) error { return s.cells(k, value, results[0]) },
	}, nil
}

func (s *sketch) cells(k keys, value column, r result) error {
	x, y := s.categories(&s.X, r, s.roles.x, nil), s.categories(&s.Y, r, s.roles.y, nil)
	if len(x.labels)*len(y.labels)*len(s.Panels) > maxCells {
		return fmt.Errorf("%d values of %s by %d of %s make more than %s cells; round them, or use Scatter",
			len(x.labels), x.label, len(y.labels), y.label, draw.Number(maxCells))
	}
	label := totalLabel(value, r)
	var shades []float64
	for row := range r.rows {
		if shade := r.float("value", row); isFinite(shade) {
			panel, tip := s.panel(r, row), s.tip(r, row, k, label, r.text("value", row))
			panel.Cells = append(panel.Cells, draw.Cell{X: x.of(r, row), Y: y.of(r, row), Shade: shade, Tip: tip})
			shades = append(shades, shade)
		}
	}
	s.Ramp = newRamp(label, shades)
	s.describe(label, k)
	s.skippedTotals(value, r)
	return nil
}
