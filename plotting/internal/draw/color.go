package draw

import (
	"image/color"
	"math"
)

// ink is the colour of text, at an opacity. In a page it is the page's own, so that it suits a light or a dark theme.
type ink uint8

const (
	fullInk   ink = 255
	mutedInk  ink = 190
	ruleColor ink = 100
	gridColor ink = 28
)

// printInk is what ink is on white paper.
var printInk = rgb(0x1f2328)

func (i ink) RGBA() (r, g, b, a uint32) { return translucent(printInk, float64(i)/255).RGBA() }

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(math.Round(255 * opacity))
	return c
}

func blend(a, b color.NRGBA, share float64) color.NRGBA {
	mix := func(x, y uint8) uint8 { return uint8(math.Round(float64(x) + share*(float64(y)-float64(x)))) }
	return color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// palette is Matthew Petroff's sequence of ten, which stay apart under the common kinds of colour blindness.
var palette = [...]uint32{0x3f90da, 0xffa90e, 0xbd1f01, 0x94a4a2, 0x832db6, 0xa96b59, 0xe76300, 0xb9ac70, 0x717581, 0x92dadd}

// MaxSeries is how many colours there are: the palette, then its lighter and its darker shades.
const MaxSeries = 3 * len(palette)

func seriesColor(series int) color.NRGBA {
	base := rgb(palette[series%len(palette)])
	switch series / len(palette) {
	case 0:
		return base
	case 1:
		return blend(base, rgb(0xffffff), 0.5)
	}
	return blend(base, rgb(0), 0.35)
}

var (
	// sequential is viridis without its darkest part, which a dark page would swallow.
	sequential = []uint32{0x46327e, 0x365c8d, 0x277f8e, 0x1fa187, 0x4ac16d, 0xa0da39, 0xfde725}
	diverging  = []uint32{0x2166ac, 0x67a9cf, 0xe9e9e6, 0xef8a62, 0xb2182b}
)

// shades is how many steps a ramp has. Marks of one step share a path, which keeps a picture small.
const shades = 49

// diverges reports whether the values lie well to both sides of zero, which then takes the neutral colour.
func (r *Ramp) diverges() bool { return min(-r.Min, r.Max) > max(-r.Min, r.Max)/4 }

// position returns where a value lies from Min to Max, as 0 to 1.
func (r *Ramp) position(v float64) float64 {
	switch {
	case r.Min >= r.Max:
		return 0.5
	case r.Log:
		return logScale{}.Normalize(r.Min, r.Max, v)
	}
	return (v/2 - r.Min/2) / (r.Max/2 - r.Min/2)
}

// step returns the shade of a value, from 0, or -1 if it is NaN.
func (r *Ramp) step(v float64) int {
	if math.IsNaN(v) {
		return -1
	}
	share := r.position(v)
	if r.diverges() {
		share = 0.5 + v/max(-r.Min, r.Max)/2
	}
	return int(math.Round(min(max(share, 0), 1) * (shades - 1)))
}

func (r *Ramp) color(step int) color.NRGBA {
	if step < 0 {
		return rgb(0x9a9a9a)
	}
	stops := sequential
	if r.diverges() {
		stops = diverging
	}
	at := float64(step) / (shades - 1) * float64(len(stops)-1)
	below := min(int(at), len(stops)-2)
	return blend(rgb(stops[below]), rgb(stops[below+1]), at-float64(below))
}

// legibleOn returns the colour for text on a background.
func legibleOn(background color.NRGBA) color.NRGBA {
	if color.GrayModel.Convert(background).(color.Gray).Y > 135 {
		return printInk
	}
	return rgb(0xffffff)
}
