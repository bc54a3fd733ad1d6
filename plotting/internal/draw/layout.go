package draw

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	margin   vg.Length = 9
	panelGap vg.Length = 12
)

// Plot is gonum's plot.
type Plot = plot.Plot

func (f *Figure) bottomAndSide() (bottom, side Axis) {
	if f.Horizontal {
		return f.Y, f.X
	}
	return f.X, f.Y
}

// tiling returns how the panels are arranged.
func (f *Figure) tiling() (columns, rows int) {
	n := len(f.Panels)
	switch {
	case n == 3:
		columns = 3
	case n <= 4:
		columns = min(n, 2)
	case n <= 9:
		columns = 3
	default:
		columns = 4
	}
	// Many categories need the width more than the figure needs to be short.
	if bottom, _ := f.bottomAndSide(); len(bottom.Categories)*columns > 48 {
		columns = max(48/len(bottom.Categories), (n+11)/12)
	}
	return columns, (n + columns - 1) / columns
}

// size returns the figure's own size, or one that leaves room for its panels and for a label on each row.
func (f *Figure) size() vg.Point {
	if f.Width > 0 {
		return vg.Point{X: vg.Length(f.Width), Y: vg.Length(f.Height)}.Scale(vg.Centimeter)
	}
	_, rows := f.tiling()
	panel := 8.5
	if len(f.Panels) > 1 {
		panel = max(4.6, 6.5/float64(rows))
	}
	if _, side := f.bottomAndSide(); side.Scale == Category {
		slots := float64(len(side.Categories))
		if panel = max(min(panel, 1.5+slots*1.3), 1.5+slots*0.48); side.Sequence {
			panel = min(panel, 13)
		}
	}
	return vg.Point{X: 20, Y: vg.Length(min(2.5+panel*float64(rows), 100))}.Scale(vg.Centimeter)
}

// panelPlot returns the gonum plot of one panel, with ticks that suit a size. It has no titles.
func (f *Figure) panelPlot(index int, size vg.Point, spots *[]spot) *Plot {
	x, y := f.extents(f.Panels)
	if f.FreeY {
		_, y = f.extents(f.Panels[index : index+1])
	}
	if f.Horizontal {
		x, y = y, x
	}
	p := plot.New()
	p.BackgroundColor = nil
	p.Add(marks{figure: f, panel: &f.Panels[index], spots: spots})
	bottom, side := f.bottomAndSide()
	p.X.Tick.Marker = plot.ConstantTicks(nil)
	side.setSide(&p.Y, y, vg.Point{X: size.X, Y: max(size.Y-16, 1)})
	data := p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: size}})
	bottom.setBottom(&p.X, x, vg.Point{X: max(data.Size().X, 1), Y: size.Y})
	if side.Scale == Category {
		p.X.Color = color.Transparent
	}
	return p
}

// Plot returns the figure as one gonum plot. For a single panel, its axes and legend are the figure's own.
// Several panels are drawn whole by one plotter, on hidden axes.
func (f *Figure) Plot() *Plot {
	if len(f.Panels) > 1 {
		p := plot.New()
		p.HideAxes()
		p.Add(wholeFigure{f})
		return p
	}
	p := f.panelPlot(0, f.size().Scale(0.85), nil)
	p.BackgroundColor = color.White
	p.Title.Text, p.Title.Padding = Clean(f.Title), margin
	p.Title.TextStyle = aligned(headingStyle(13), text.XCenter, text.YTop)
	bottom, side := f.bottomAndSide()
	p.X.Label.Text, p.Y.Label.Text = Clean(bottom.Label), Clean(side.Label)
	p.Legend.Top, p.Legend.TextStyle = true, aligned(tickStyle(), text.XLeft, text.YBottom)
	if f.LegendTitle != "" {
		for i, name := range f.Series {
			p.Legend.Add(Clean(name), swatch(i))
		}
	}
	return p
}

type wholeFigure struct{ *Figure }

func (w wholeFigure) Plot(c draw.Canvas, _ *Plot) { w.draw(c, nil) }

// draw takes the titles, notes and legend off the edges of the canvas, and tiles what is left with the panels.
func (f *Figure) draw(c draw.Canvas, spots *[]spot) {
	c = draw.Crop(c, margin, -margin, margin, -margin)
	if f.Title != "" {
		style := headingStyle(13)
		title := wrap(style, f.Title, c.Size().X)
		write(c, style, vg.Point{X: c.Min.X, Y: c.Max.Y}, title)
		c.Max.Y -= style.Height(title) + margin
	}
	for i := len(f.Notes) - 1; i >= 0; i-- {
		style := aligned(noteStyle(), text.XLeft, text.YBottom)
		note := wrap(style, f.Notes[i], c.Size().X)
		write(c, style, c.Min, note)
		c.Min.Y += style.Height(note) + 2
	}
	c.Max.X -= f.legend(c)

	bottom, side := f.bottomAndSide()
	style, inner := aligned(labelStyle(), text.XCenter, text.YBottom), c
	if bottom.Label != "" {
		inner.Min.Y += lineHeight(style) + 5
	}
	var strip vg.Length
	if side.Label != "" {
		strip = lineHeight(style) + 6
	}
	inner.Min.X += strip
	data, left := f.drawPanels(inner, strip, spots)
	centre := data.Min.Add(data.Size().Scale(0.5))
	write(c, style, vg.Point{X: centre.X, Y: c.Min.Y}, cut(style, bottom.Label, 2*(c.Max.X-centre.X)))
	style.Rotation, style.YAlign = math.Pi/2, text.YTop
	write(c, style, vg.Point{X: left - strip, Y: centre.Y}, cut(style, side.Label, 2*(c.Max.Y+margin-centre.Y)))
}

// drawPanels returns the rectangle that holds the data of all panels, and where their side axes start.
// Slanted labels may reach into some spare room on the left.
func (f *Figure) drawPanels(c draw.Canvas, spare vg.Length, spots *[]spot) (all vg.Rectangle, left vg.Length) {
	columns, rows := f.tiling()
	tiles := draw.Tiles{Cols: columns, Rows: rows, PadX: panelGap, PadY: panelGap}
	heading := headingStyle(9.5)
	plots, places := make([]*Plot, len(f.Panels)), make([]draw.Canvas, len(f.Panels))
	indents := make([]vg.Length, len(f.Panels))
	var indent vg.Length // from the left of a tile to its data, which is the same for all so that they line up
	for i, panel := range f.Panels {
		places[i] = tiles.At(c, i%columns, i/columns)
		if panel.Title != "" {
			places[i].Max.Y -= lineHeight(heading) + 3
		}
		plots[i] = f.panelPlot(i, places[i].Size(), spots)
		data := plots[i].DataCanvas(places[i])
		indents[i] = data.Min.X - places[i].Min.X
		indent = max(indent, indents[i], 1.1*overhang(&plots[i].X, data.Size().X)-spare)
	}
	for i, p := range plots {
		places[i].Min.X += indent - indents[i]
		data := p.DataCanvas(places[i])
		p.Draw(places[i])
		top := vg.Point{X: data.Min.X, Y: places[i].Max.Y + lineHeight(heading) + 3}
		write(c, heading, top, cut(heading, f.Panels[i].Title, data.Size().X))
		if i == 0 {
			all = data.Rectangle
		}
		all.Max.X, all.Min.Y = max(all.Max.X, data.Max.X), min(all.Min.Y, data.Min.Y)
	}
	return all, c.Min.X + indent - slices.Max(indents)
}
