package draw

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	legendGap vg.Length = 12
	keySize   vg.Length = 9
	keyGap    vg.Length = 5
	keyRow    vg.Length = 14
)

// swatch is the colour of a series, as a gonum legend shows it.
type swatch int

func (s swatch) Thumbnail(c *draw.Canvas) {
	c.SetColor(seriesColor(int(s)))
	c.Fill(c.Path())
}

// legend draws the key to the colours at the right of the canvas, and returns the width that it took.
func (f *Figure) legend(c draw.Canvas) vg.Length {
	switch {
	case f.Ramp != nil:
		return f.Ramp.legend(c) + legendGap
	case f.LegendTitle != "" && len(f.Series) > 0:
		return f.seriesLegend(c) + legendGap
	}
	return 0
}

// legendTitle draws the title of a legend whose entries have a width, and returns the place for those.
func legendTitle(c draw.Canvas, title string, width vg.Length) (topLeft vg.Point) {
	style := headingStyle(9)
	title = wrap(style, title, max(width, c.Size().X/7))
	topLeft = vg.Point{X: c.Max.X - max(width, style.Width(title)), Y: c.Max.Y}
	write(c, style, topLeft, title)
	return topLeft.Sub(vg.Point{Y: style.Height(title) + keyGap})
}

func (f *Figure) seriesLegend(c draw.Canvas) vg.Length {
	style := aligned(tickStyle(), text.XLeft, text.YCenter)
	rows := max(int(c.Size().Y/keyRow)-2, 1)
	columns := (len(f.Series) + rows - 1) / rows
	rows = (len(f.Series) + columns - 1) / columns
	names := make([]string, len(f.Series))
	var column vg.Length
	for i, name := range f.Series {
		names[i] = cut(style, name, c.Size().X/4/vg.Length(columns))
		column = max(column, keySize+2*keyGap+style.Width(names[i]))
	}
	corner := legendTitle(c, f.LegendTitle, vg.Length(columns)*column-keyGap)
	for i, name := range names {
		at := corner.Add(vg.Point{X: vg.Length(i/rows) * column, Y: -vg.Length(i%rows)*keyRow - keySize})
		key := draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: keySize, Y: keySize})}}
		swatch(i).Thumbnail(&key)
		write(c, style, at.Add(vg.Point{X: keySize + keyGap, Y: keySize / 2}), name)
	}
	return c.Max.X - corner.X
}

func (r *Ramp) legend(c draw.Canvas) vg.Length {
	style := aligned(tickStyle(), text.XLeft, text.YCenter)
	ticks := []plot.Tick{{Value: r.Min, Label: Number(r.Min)}}
	if r.Min < r.Max && r.Log {
		ticks = logTicks(r.Min, r.Max, 6)
	} else if r.Min < r.Max {
		ticks = linearTicks(max(r.Min, -largest), min(r.Max, largest), 6, false)
	}
	var widest vg.Length
	for _, tick := range ticks {
		widest = max(widest, style.Width(tick.Label))
	}
	corner := legendTitle(c, r.Label, keySize+keyGap+widest)
	height := min(140, (corner.Y-c.Min.Y)*0.8)
	bottom := corner.Y - keyGap/2 - height
	for i := range shades {
		share := (float64(i) + 0.5) / shades
		value := r.Min*(1-share) + r.Max*share
		if r.Log {
			value = r.Min * math.Pow(r.Max/r.Min, share)
		}
		// Each step reaches under the next, so that no seams show.
		c.SetColor(r.color(r.step(value)))
		c.Fill(vg.Rectangle{
			Min: vg.Point{X: corner.X, Y: bottom + height*vg.Length(i)/shades},
			Max: vg.Point{X: corner.X + keySize, Y: bottom + height*vg.Length(min(i+2, shades))/shades},
		}.Path())
	}
	for _, tick := range ticks {
		write(c, style, vg.Point{X: corner.X + keySize + keyGap, Y: bottom + height*vg.Length(r.position(tick.Value))}, tick.Label)
	}
	return c.Max.X - corner.X
}
