package draw

import (
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const (
	// slant is the angle of category labels that do not fit side by side.
	slant = 40 * math.Pi / 180
	// labelGap is the least room between neighbouring labels.
	labelGap vg.Length = 7
)

// logScale is gonum's, except that it puts a value without a logarithm below the axis instead of panicking.
type logScale struct{}

func (logScale) Normalize(from, to, v float64) float64 {
	if v <= 0 {
		return -1
	}
	return (math.Log(v) - math.Log(from)) / (math.Log(to) - math.Log(from))
}

// style sets the range, scale and look of a gonum axis.
func (a Axis) style(out *plot.Axis, e extent) {
	out.Min, out.Max = a.ends(e)
	if a.Scale == Log {
		out.Scale = logScale{}
	}
	out.Padding, out.Width, out.Color = 0, 0.75, color.Transparent
	out.Label.Padding, out.Label.TextStyle = 6, aligned(labelStyle(), text.XCenter, text.YBottom)
	out.Tick.Length, out.Tick.Color = 4, color.Transparent
}

// setBottom makes a the horizontal axis of a panel of about that size.
func (a Axis) setBottom(out *plot.Axis, e extent, size vg.Point) {
	a.style(out, e)
	out.Color = ruleColor
	out.Tick.Label = aligned(tickStyle(), text.XCenter, text.YTop)
	if a.Scale == Category {
		ticks, slanted := a.bottomCategories(size)
		out.Tick.Marker = plot.ConstantTicks(ticks)
		if len(ticks) < len(a.Categories) { // a mark says which of its neighbours a label belongs to
			out.Tick.Color = ruleColor
		}
		if slanted {
			out.Tick.Label.Rotation, out.Tick.Label.XAlign = slant, text.XRight
		}
		return
	}
	out.Tick.Color = ruleColor
	count := min(max(int(size.X/36), 3), 14)
	for count > 2 && collide(a.ticks(out.Min, out.Max, count), out, size.X) {
		count--
	}
	out.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick { return a.ticks(from, to, count) })
}

func collide(ticks []plot.Tick, axis *plot.Axis, length vg.Length) bool {
	style := axis.Tick.Label
	for i := 1; i < len(ticks); i++ {
		room := length * vg.Length(axis.Norm(ticks[i].Value)-axis.Norm(ticks[i-1].Value))
		if (style.Width(ticks[i].Label)+style.Width(ticks[i-1].Label))/2+2*labelGap > room {
			return true
		}
	}
	return false
}

// setSide makes a the vertical axis of a panel of about that size. Categories read from the top down.
func (a Axis) setSide(out *plot.Axis, e extent, size vg.Point) {
	a.style(out, e)
	out.Tick.Label = aligned(tickStyle(), text.XRight, text.YCenter)
	if a.Scale == Category {
		out.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
		stride := a.stride(lineHeight(out.Tick.Label), size.Y)
		out.Tick.Marker = plot.ConstantTicks(a.categoryTicks(stride, func(name string) string {
			return cut(out.Tick.Label, name, size.X*0.38)
		}))
		return
	}
	count := min(max(int(size.Y/26), 3), 9)
	out.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick {
		ticks := a.ticks(from, to, count)
		for i := range ticks {
			ticks[i].Label = strings.ReplaceAll(ticks[i].Label, "\n", " ")
		}
		return ticks
	})
}

// bottomCategories labels the categories in the first way that fits: as they are, only every few of a sequence,
// wrapped onto more lines, or slanted.
func (a Axis) bottomCategories(size vg.Point) (ticks []plot.Tick, slanted bool) {
	style := tickStyle()
	slot := size.X / vg.Length(max(len(a.Categories), 1))
	var widest vg.Length
	wraps := true
	for _, name := range a.Categories {
		name = Clean(name)
		widest = max(widest, style.Width(name))
		wraps = wraps && fitsWrapped(style, name, slot-labelGap/2, 3)
	}
	switch {
	case widest+labelGap/2 <= slot:
		return a.categoryTicks(1, Clean), false
	case a.Sequence:
		return a.categoryTicks(a.stride(widest+labelGap, size.X), Clean), false
	case wraps:
		return a.categoryTicks(1, func(name string) string { return wrap(style, name, slot-labelGap/2) }), false
	}
	stride := a.stride(style.Font.Size/vg.Length(math.Sin(slant)), size.X)
	return a.categoryTicks(stride, func(name string) string { return cut(style, name, size.Y*0.45) }), true
}

// stride returns how many categories must share a label that takes that much of an axis's length.
func (a Axis) stride(label, length vg.Length) int {
	return max(int(math.Ceil(float64(label/length)*float64(len(a.Categories)))), 1)
}

func (a Axis) categoryTicks(stride int, label func(string) string) []plot.Tick {
	var ticks []plot.Tick
	first := 0
	if a.LabelLast {
		first = (len(a.Categories) - 1) % stride
	}
	for i := first; i < len(a.Categories); i += stride {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: label(a.Categories[i])})
	}
	return ticks
}

// overhang returns how far the labels of a bottom axis of that length reach left of its start.
func overhang(axis *plot.Axis, length vg.Length) vg.Length {
	var most vg.Length
	for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
		most = max(most, -axis.Tick.Label.Rectangle(tick.Label).Min.X-length*vg.Length(axis.Norm(tick.Value)))
	}
	return most
}
