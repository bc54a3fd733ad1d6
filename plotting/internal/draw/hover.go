package draw

import (
	"encoding/base64"
	"fmt"
	"html"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
)

// A page holds at most this many spots, and bytes of their tips.
const (
	maxSpots    = 1200
	maxTipBytes = 100_000
)

// spotKind is the CSS class that says how a spot lights up.
type spotKind string

const (
	solidSpot spotKind = ""
	roundSpot spotKind = " round"
	sliceSpot spotKind = " slice"
)

// spot is a place that shows a tip when the pointer is over it.
type spot struct {
	area vg.Rectangle
	kind spotKind
	tip  string
	// others counts the marks that were merged into this one.
	others int
}

// hoverStyle swaps the fallback image for the drawing that follows the theme, and shows a mark's title at once.
// The empty title of a mark's child keeps the browser from showing it a second time.
const hoverStyle = `<style>` +
	`.rowmill-chart>img{display:none!important}` +
	`.rowmill-chart>.themed{display:block!important}` +
	`.rowmill-chart svg{display:block;width:100%;height:auto;margin:0}` +
	`.rowmill-mark>i{position:absolute;inset:0}` +
	`.rowmill-mark:hover{background:#8883}` +
	`.rowmill-mark.round:hover{border-radius:50%;box-shadow:0 0 0 1.5px}` +
	`.rowmill-mark.slice:hover{background:#8885}` +
	`.rowmill-mark:hover::after{content:attr(title);position:absolute;z-index:9;top:0;left:calc(100% + 6px);` +
	`padding:5px 9px;border:1px solid #fff4;border-radius:5px;background:#24292f;color:#fff;` +
	`font:12px/1.45 system-ui,sans-serif;text-align:left;white-space:pre;pointer-events:none}` +
	`.rowmill-mark.east:hover::after{left:auto;right:calc(100% + 6px)}` +
	`.rowmill-mark.south:hover::after{top:auto;bottom:0}` +
	`.rowmill-mark.wide:hover::after{left:40%;right:auto}` +
	`</style>`

// ForPage returns the picture as HTML that shows tips, and as a static SVG.
//
// The HTML has no script. Where a viewer strips styles and inline SVG, as JupyterLab does in a notebook that is not
// trusted, what remains is the static picture, with the tips as plain titles.
func (p Picture) ForPage() (page, svg string, err error) {
	var spots []spot
	c := newSVGCanvas(p.size.Y)
	if err := p.drawOn(c, &spots); err != nil {
		return "", "", err
	}
	svg = p.paperSVG(c)
	var out strings.Builder
	fmt.Fprintf(&out, `<div class="rowmill-chart tex2jax_ignore mathjax_ignore" style="position:relative;max-width:%.0fpx">%s`,
		p.size.X.Dots(96), hoverStyle)
	fmt.Fprintf(&out, `<img style="display:block;width:100%%;margin:0" alt="%s" src="data:image/svg+xml;base64,%s">`,
		html.EscapeString(p.about), base64.StdEncoding.EncodeToString([]byte(svg)))
	out.WriteString(`<div class="themed" style="display:none">` + p.svg(`width="100%"`, c.body.String()) + `</div>`)
	for _, s := range thinned(spots) {
		p.writeSpot(&out, s)
	}
	out.WriteString(`</div>`)
	return out.String(), svg, nil
}

func (p Picture) writeSpot(out *strings.Builder, s spot) {
	const least = 6 // points; even a flat box can be pointed at
	size := s.area.Size()
	centre := s.area.Min.Add(size.Scale(0.5))
	size = vg.Point{X: max(size.X, 1), Y: max(size.Y, min(least, 2*size.X))}
	class := string(s.kind)
	switch {
	case size.X > p.size.X/3:
		class += " wide"
	case centre.X > p.size.X/2:
		class += " east"
	}
	if centre.Y+size.Y/2 < p.size.Y/2 {
		class += " south"
	}
	if s.others > 0 && s.kind != sliceSpot {
		s.tip += fmt.Sprintf("\n(and %s more nearby)", Number(float64(s.others)))
	}
	percent := func(part, whole vg.Length) string { return rounded(100*part/whole, 100) }
	fmt.Fprintf(out, `<div class="rowmill-mark%s" style="position:absolute;left:%s%%;top:%s%%;width:%s%%;height:%s%%" title="%s"><i title=""></i></div>`,
		class, percent(centre.X-size.X/2, p.size.X), percent(p.size.Y-centre.Y-size.Y/2, p.size.Y),
		percent(size.X, p.size.X), percent(size.Y, p.size.Y), strings.ReplaceAll(html.EscapeString(s.tip), "\n", "&#10;"))
}

// thinned merges neighbouring spots of a kind, on an ever coarser grid, until they are few enough for a page.
func thinned(spots []spot) []spot {
	type place struct {
		x, y int
		kind spotKind
	}
	kept := spots
	for pitch := 2.0; len(kept) > maxSpots || tipBytes(kept) > maxTipBytes; pitch *= 1.25 {
		kept = nil
		found := map[place]int{}
		for _, s := range spots {
			centre := s.area.Min.Add(s.area.Max).Scale(vg.Length(0.5 / pitch))
			at := place{int(math.Floor(float64(centre.X))), int(math.Floor(float64(centre.Y))), s.kind}
			i, taken := found[at]
			if !taken {
				found[at], kept = len(kept), append(kept, s)
				continue
			}
			area := &kept[i].area
			area.Min = vg.Point{X: min(area.Min.X, s.area.Min.X), Y: min(area.Min.Y, s.area.Min.Y)}
			area.Max = vg.Point{X: max(area.Max.X, s.area.Max.X), Y: max(area.Max.Y, s.area.Max.Y)}
			kept[i].others++
		}
	}
	return kept
}

func tipBytes(spots []spot) int {
	total := 0
	for _, s := range spots {
		total += len(s.tip)
	}
	return total
}

// Tip joins names and values, given in turn, as the lines of a tip.
func Tip(pairs ...string) string {
	const longest = 48
	short := func(s string) string {
		if runes := []rune(Clean(s)); len(runes) > longest {
			return string(runes[:longest-1]) + "…"
		}
		return Clean(s)
	}
	lines := make([]string, len(pairs)/2)
	for i := range lines {
		lines[i] = short(pairs[2*i]) + ": " + short(pairs[2*i+1])
	}
	return strings.Join(lines, "\n")
}
