package draw

import (
	"image"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// marks is the gonum plotter that draws a panel.
type marks struct {
	figure *Figure
	panel  *Panel
	// spots, unless nil, gathers where the marks were drawn.
	spots *[]spot
}

// painter is one drawing of a panel.
type painter struct {
	marks
	draw.Canvas
	plot *plot.Plot
}

// Plot implements plot.Plotter.
func (m marks) Plot(c draw.Canvas, axes *plot.Plot) {
	p := painter{m, c, axes}
	p.grid()
	p.cells()
	p.bars()
	for _, box := range m.panel.Boxes {
		p.box(box)
	}
	for _, line := range m.panel.Lines {
		p.line(line)
	}
	p.dots()
	p.slices()
}

// at returns where a pair of values lies on the canvas, which may be outside the panel.
func (p painter) at(x, y float64) vg.Point {
	if p.figure.Horizontal {
		x, y = y, x
	}
	near := func(share float64) float64 { return min(max(share, -1e6), 1e6) }
	return vg.Point{X: p.X(near(p.plot.X.Norm(x))), Y: p.Y(near(p.plot.Y.Norm(y)))}
}

// area returns the part of a rectangle of values that is inside the panel, and whether there is any.
func (p painter) area(x0, y0, x1, y1 float64) (vg.Rectangle, bool) {
	a, b := p.at(x0, y0), p.at(x1, y1)
	r := vg.Rectangle{
		Min: vg.Point{X: max(min(a.X, b.X), p.Min.X), Y: max(min(a.Y, b.Y), p.Min.Y)},
		Max: vg.Point{X: min(max(a.X, b.X), p.Max.X), Y: min(max(a.Y, b.Y), p.Max.Y)},
	}
	return r, r.Min.X <= r.Max.X && r.Min.Y <= r.Max.Y
}

func (p painter) fill(paint color.Color, path vg.Path) {
	p.SetColor(paint)
	p.Fill(path)
}

// stroke draws the parts of some lines that are inside the panel, as one path.
func (p painter) stroke(paint color.Color, width vg.Length, lines ...[]vg.Point) {
	var path vg.Path
	inside := draw.Crop(p.Canvas, -0.01, 0.01, -0.01, 0.01)
	for _, line := range inside.ClipLinesXY(lines...) {
		path.Move(line[0])
		for _, point := range line[1:] {
			path.Line(point)
		}
	}
	if len(path) > 0 {
		p.SetLineStyle(draw.LineStyle{Color: paint, Width: width})
		p.Stroke(path)
	}
}

func (p painter) hover(area vg.Rectangle, kind spotKind, tip string) {
	if p.spots != nil && tip != "" {
		*p.spots = append(*p.spots, spot{area: area, kind: kind, tip: tip})
	}
}

func (p painter) grid() {
	level := func(v float64) []vg.Point {
		y := p.Y(p.plot.Y.Norm(v))
		return []vg.Point{{X: p.Min.X, Y: y}, {X: p.Max.X, Y: y}}
	}
	upright := func(v float64) []vg.Point {
		x := p.X(p.plot.X.Norm(v))
		return []vg.Point{{X: x, Y: p.Min.Y}, {X: x, Y: p.Max.Y}}
	}
	xAxis, xLine, yAxis, yLine := &p.plot.X, upright, &p.plot.Y, level
	if p.figure.Horizontal {
		xAxis, xLine, yAxis, yLine = yAxis, yLine, xAxis, xLine
	}
	var lines [][]vg.Point
	rule := func(axis *plot.Axis, line func(float64) []vg.Point) {
		for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
			lines = append(lines, line(tick.Value))
		}
	}
	if p.figure.Y.Scale != Category {
		rule(yAxis, yLine)
	}
	if p.figure.X.Scale != Category && len(p.panel.Bars) == 0 {
		rule(xAxis, xLine)
	}
	p.stroke(gridColor, 0.75, lines...)
	if len(p.panel.Bars) > 0 && (yAxis.Min < 0 || p.figure.Horizontal) {
		p.stroke(ruleColor, 0.75, yLine(0))
	}
}

func (p painter) bars() {
	for _, bar := range p.panel.Bars {
		area, visible := p.area(bar.Left, bar.Base, bar.Right, bar.Top)
		if !visible {
			continue
		}
		p.hover(area, solidSpot, bar.Tip)
		across, along := [2]*vg.Length{&area.Min.X, &area.Max.X}, [2]*vg.Length{&area.Min.Y, &area.Max.Y}
		if p.figure.Horizontal {
			across, along = along, across
		}
		if gap := vg.Length(0.35); *across[1]-*across[0] > 8*gap {
			*across[0], *across[1] = *across[0]+gap, *across[1]-gap
		}
		if bar.Base != bar.Top { // a rare value still shows beside a common one
			*along[1] = max(*along[1], *along[0]+0.6)
			p.fill(seriesColor(bar.Series), area.Path())
		}
	}
}

func (p painter) box(b Box) {
	const widest = 54 // points; a few boxes do not swell to fill the panel
	across := p.at(b.X+b.Width, b.Q1).Sub(p.at(b.X, b.Q1))
	width := math.Hypot(float64(across.X), float64(across.Y))
	half := b.Width / 2 * min(widest/width, 1)
	left, right, paint := b.X-half, b.X+half, seriesColor(b.Series)
	if body, visible := p.area(left, b.Q1, right, b.Q3); visible {
		p.fill(translucent(paint, 0.35), body.Path())
	}
	// An interpolated quartile may lie beyond the last point, and then there is no whisker to draw.
	low, high := min(b.Low, b.Q1), max(b.High, b.Q3)
	weight := vg.Length(min(max(width/8, 0.4), 1))
	p.stroke(paint, weight,
		[]vg.Point{p.at(b.X, low), p.at(b.X, b.Q1), p.at(left, b.Q1), p.at(left, b.Q3), p.at(right, b.Q3), p.at(right, b.Q1), p.at(b.X, b.Q1)},
		[]vg.Point{p.at(b.X, b.Q3), p.at(b.X, high)},
		[]vg.Point{p.at(b.X-half/2.5, low), p.at(b.X+half/2.5, low)},
		[]vg.Point{p.at(b.X-half/2.5, high), p.at(b.X+half/2.5, high)})
	p.stroke(fullInk, 1.6*weight, []vg.Point{p.at(left, b.Median), p.at(right, b.Median)})
	if whole, visible := p.area(left, low, right, high); visible {
		p.hover(whole, solidSpot, b.Tip)
	}
}

func (p painter) line(l Line) {
	paint := seriesColor(l.Series)
	var runs [][]vg.Point
	var lone []vg.Point
	for rest := l.Points; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(point Point) bool { return math.IsNaN(point.Y) })
		if end < 0 {
			end = len(rest)
		}
		run := make([]vg.Point, end)
		for i, point := range rest[:end] {
			run[i] = p.at(point.X, point.Y)
		}
		p.band(translucent(paint, 0.3), rest[:end])
		if end == 1 || len(l.Points) <= 31 {
			lone = append(lone, run...)
		}
		if end > 1 {
			runs = append(runs, run)
		}
		rest = rest[min(end+1, len(rest)):]
	}
	width := vg.Length(1.6)
	if len(l.Points) > 150 {
		width = 1.1
	}
	p.stroke(paint, width, runs...)
	p.discs(paint, 1.3*width, slices.DeleteFunc(lone, func(point vg.Point) bool { return !p.Contains(point) }))
}

// band shades the range of the values that a line's points stand for.
func (p painter) band(paint color.Color, points []Point) {
	if !slices.ContainsFunc(points, func(point Point) bool { return point.Low < point.High }) {
		return
	}
	if len(points) == 1 {
		p.stroke(paint, 3, []vg.Point{p.at(points[0].X, points[0].Low), p.at(points[0].X, points[0].High)})
		return
	}
	outline := make([]vg.Point, 2*len(points))
	for i, point := range points {
		outline[i], outline[len(outline)-1-i] = p.at(point.X, point.High), p.at(point.X, point.Low)
	}
	p.FillPolygon(paint, p.ClipPolygonXY(outline))
}

func (p painter) discs(paint color.Color, radius vg.Length, centres []vg.Point) {
	if len(centres) == 0 {
		return
	}
	p.SetColor(paint)
	if svg := asSVG(p.Canvas); svg != nil {
		svg.dots(centres, radius)
		return
	}
	for _, centre := range centres {
		p.DrawGlyphNoClip(draw.GlyphStyle{Color: paint, Radius: radius, Shape: draw.CircleGlyph{}}, centre)
	}
}

// dotLook makes dots smaller and fainter as they grow in number.
func (p painter) dotLook() (radius vg.Length, opacity float64) {
	switch count := len(p.panel.Dots); {
	case len(p.panel.Boxes) > 0:
		return 1.6, 0.6
	case p.figure.Grid > 0 && p.figure.Ramp != nil:
		return max(0.62*p.Size().X/vg.Length(p.figure.Grid), 1), 1
	case count <= 200:
		return 3, 0.85
	case count <= 2000:
		return 2.2, 0.65
	}
	return 1.6, 0.5
}

func (p painter) dots() {
	// Dots are dealt into layers, so that overlaps darken and no colour lies wholly on top of another.
	const layers = 8
	radius, opacity := p.dotLook()
	reach := vg.Point{X: radius + 1, Y: radius + 1}
	groups := map[int][]vg.Point{}
	for i, dot := range p.panel.Dots {
		centre := p.at(dot.X, dot.Y)
		if !p.Contains(centre) {
			continue
		}
		group := i%layers*MaxSeries + dot.Series
		if p.figure.Ramp != nil {
			group = p.figure.Ramp.step(dot.Shade)
		}
		groups[group] = append(groups[group], centre)
		p.hover(vg.Rectangle{Min: centre.Sub(reach), Max: centre.Add(reach)}, roundSpot, dot.Tip)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		if p.figure.Ramp != nil {
			p.discs(translucent(p.figure.Ramp.color(group), max(opacity, 0.85)), radius, groups[group])
		} else {
			p.discs(translucent(seriesColor(group%MaxSeries), opacity), radius, groups[group])
		}
	}
}

func (p painter) cells() {
	const mostShapes = 1000
	if len(p.panel.Cells) == 0 {
		return
	}
	ramp, columns, rows := p.figure.Ramp, len(p.figure.X.Categories), len(p.figure.Y.Categories)
	asImage := asSVG(p.Canvas) != nil && columns*rows*len(p.figure.Panels) > mostShapes
	pixels := image.NewNRGBA(image.Rect(0, 0, columns, rows))
	for _, cell := range p.panel.Cells {
		x, y := float64(cell.X), float64(cell.Y)
		area, _ := p.area(x-0.5, y-0.5, x+0.5, y+0.5)
		p.hover(area, solidSpot, cell.Tip)
		if paint := ramp.color(ramp.step(cell.Shade)); asImage {
			pixels.SetNRGBA(cell.X, cell.Y, paint)
		} else {
			p.cell(area, paint, cell.Shade)
		}
	}
	if asImage {
		p.DrawImage(p.Rectangle, pixels)
	}
}

// cell draws one square of a heat map, and its value if there is room for any value.
func (p painter) cell(area vg.Rectangle, paint color.NRGBA, value float64) {
	gap := vg.Point{X: 0.4, Y: 0.4}
	size := area.Size()
	if min(size.X, size.Y) < 6 {
		gap = gap.Scale(-0.5) // small squares overlap, or seams would show
	}
	p.fill(paint, vg.Rectangle{Min: area.Min.Add(gap), Max: area.Max.Sub(gap)}.Path())
	if size.X >= 27 && size.Y >= 12 {
		style := aligned(noteStyle(), text.XCenter, text.YCenter)
		style.Color = legibleOn(paint)
		reach := max(-p.figure.Ramp.Min, p.figure.Ramp.Max, 1e-300)
		write(p.Canvas, style, area.Min.Add(size.Scale(0.5)), brief(value, reach/100, reach))
	}
}

func (p painter) slices() {
	all := p.panel.Slices
	x := func(i int) vg.Length { return p.at(all[i].X, p.plot.Y.Max).X }
	for i, slice := range all {
		area := p.Rectangle
		if i > 0 {
			area.Min.X = max(area.Min.X, (x(i-1)+x(i))/2)
		}
		if i+1 < len(all) {
			area.Max.X = min(area.Max.X, (x(i)+x(i+1))/2)
		}
		if area.Min.X < area.Max.X {
			p.hover(area, sliceSpot, slice.Tip)
		}
	}
}
