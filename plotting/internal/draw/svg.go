package draw

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"
	"strings"

	stdfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// svgCanvas is a vg.Canvas that writes a fraction of the bytes that gonum's does, and leaves ink to the page.
type svgCanvas struct {
	body strings.Builder
	svgState
	saved []svgState
}

type svgState struct {
	// matrix takes a point to the page, in the order of SVG's matrix(a b c d e f).
	matrix    [6]float64
	color     color.Color
	lineWidth vg.Length
	dashes    []vg.Length
}

func newSVGCanvas(height vg.Length) *svgCanvas {
	return &svgCanvas{svgState: svgState{matrix: [6]float64{1, 0, 0, -1, 0, float64(height)}, color: color.Black, lineWidth: 1}}
}

// asSVG returns the SVG canvas under gonum's wrappers, or nil if the canvas is of another kind.
func asSVG(c vg.Canvas) *svgCanvas {
	switch c := c.(type) {
	case *draw.Canvas:
		return asSVG(c.Canvas)
	case draw.Canvas:
		return asSVG(c.Canvas)
	case *svgCanvas:
		return c
	}
	return nil
}

func (s *svgCanvas) SetLineWidth(w vg.Length)                    { s.lineWidth = w }
func (s *svgCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { s.dashes = dashes }
func (s *svgCanvas) Push()                                       { s.saved = append(s.saved, s.svgState) }

func (s *svgCanvas) Pop() {
	last := len(s.saved) - 1
	s.svgState, s.saved = s.saved[last], s.saved[:last]
}

func (s *svgCanvas) SetColor(c color.Color) {
	if s.color = c; c == nil {
		s.color = color.Black
	}
}

func (s *svgCanvas) Translate(by vg.Point) { s.matrix[4], s.matrix[5] = s.onPage(by) }
func (s *svgCanvas) Scale(x, y float64)    { s.transform(x, 0, 0, y) }

func (s *svgCanvas) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	s.transform(cos, sin, -sin, cos)
}

func (s *svgCanvas) transform(a, b, c, d float64) {
	m := s.matrix
	s.matrix = [6]float64{m[0]*a + m[2]*b, m[1]*a + m[3]*b, m[0]*c + m[2]*d, m[1]*c + m[3]*d, m[4], m[5]}
}

func (s *svgCanvas) onPage(p vg.Point) (x, y float64) {
	m := s.matrix
	return m[0]*float64(p.X) + m[2]*float64(p.Y) + m[4], m[1]*float64(p.X) + m[3]*float64(p.Y) + m[5]
}

// rounded writes a number to the nearest 1/parts.
func rounded[T ~float64](v T, parts float64) string {
	return strconv.FormatFloat(math.Round(float64(v)*parts)/parts+0, 'f', -1, 64)
}

// paint returns the attributes that give the current colour to a fill or a stroke, or "" if it is invisible.
func (s *svgCanvas) paint(what string) string {
	c := color.NRGBAModel.Convert(s.color).(color.NRGBA)
	name := hexColor(c)
	if _, isInk := s.color.(ink); isInk {
		name = "currentColor"
	}
	switch c.A {
	case 0:
		return ""
	case 255:
		return fmt.Sprintf(` %s="%s"`, what, name)
	}
	return fmt.Sprintf(` %s="%s" opacity="%s"`, what, name, rounded(float64(c.A)/255, 100))
}

func hexColor(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func (s *svgCanvas) Fill(path vg.Path) { s.path(path, s.paint("fill"), "") }

func (s *svgCanvas) Stroke(path vg.Path) {
	if s.lineWidth <= 0 {
		return
	}
	attributes := ` stroke-width="` + rounded(s.lineWidth, 100) + `"`
	if len(s.dashes) > 0 {
		lengths := make([]string, len(s.dashes))
		for i, dash := range s.dashes {
			lengths[i] = rounded(dash, 10)
		}
		attributes += ` stroke-dasharray="` + strings.Join(lengths, " ") + `"`
	}
	s.path(path, s.paint("stroke"), attributes)
}

func (s *svgCanvas) path(path vg.Path, paint, attributes string) {
	if paint == "" || len(path) == 0 {
		return
	}
	s.body.WriteString(`<path d="`)
	for i, part := range path {
		switch part.Type {
		case vg.MoveComp:
			s.command("M", part.Pos)
		case vg.LineComp:
			s.command("L", part.Pos)
		case vg.CurveComp:
			if len(part.Control) == 1 {
				s.command("Q", part.Control[0], part.Pos)
			} else {
				s.command("C", part.Control[0], part.Control[1], part.Pos)
			}
		case vg.ArcComp:
			s.arc(part, i == 0)
		case vg.CloseComp:
			s.body.WriteByte('Z')
		}
	}
	s.body.WriteString(`"` + paint + attributes + "/>")
}

func (s *svgCanvas) command(letter string, points ...vg.Point) {
	for _, p := range points {
		x, y := s.onPage(p)
		s.body.WriteString(letter + rounded(x, 10) + " " + rounded(y, 10))
		letter = " "
	}
}

// arc draws in pieces of at most a quarter turn, as one SVG arc cannot be a whole circle.
func (s *svgCanvas) arc(arc vg.PathComp, first bool) {
	at := func(angle float64) vg.Point {
		sin, cos := math.Sincos(angle)
		return arc.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(arc.Radius))
	}
	if first {
		s.command("M", at(arc.Start))
	} else {
		s.command("L", at(arc.Start))
	}
	radius, sweep := rounded(arc.Radius*vg.Length(math.Hypot(s.matrix[0], s.matrix[1])), 10), "0"
	if arc.Angle*(s.matrix[0]*s.matrix[3]-s.matrix[1]*s.matrix[2]) > 0 {
		sweep = "1"
	}
	pieces := min(math.Ceil(math.Abs(arc.Angle)/(math.Pi/2)), 16)
	for piece := 1.0; piece <= pieces; piece++ {
		s.command("A"+radius+" "+radius+" 0 0 "+sweep+" ", at(arc.Start+arc.Angle*piece/pieces))
	}
}

// dots draws discs as the round caps of lines of no length, which takes a third of the bytes of circles.
func (s *svgCanvas) dots(centres []vg.Point, radius vg.Length) {
	s.body.WriteString(`<path d="`)
	for _, centre := range centres {
		s.command("M", centre)
		s.body.WriteString("h0")
	}
	fmt.Fprintf(&s.body, `"%s stroke-width="%s" stroke-linecap="round"/>`, s.paint("stroke"), rounded(2*radius, 10))
}

func (s *svgCanvas) FillString(face font.Face, at vg.Point, line string) {
	s.text(face, at, line, text.XLeft)
}

func (s *svgCanvas) text(face font.Face, at vg.Point, line string, align text.XAlignment) {
	paint := s.paint("fill")
	if line == "" || paint == "" {
		return
	}
	x, y := s.onPage(at)
	place := rounded(x, 10) + " " + rounded(y, 10)
	fmt.Fprintf(&s.body, `<text x="%s" y="%s" font-size="%s"%s`, rounded(x, 10), rounded(y, 10), rounded(face.Font.Size, 10), paint)
	if angle := math.Atan2(s.matrix[1], s.matrix[0]); angle != 0 {
		fmt.Fprintf(&s.body, ` transform="rotate(%s %s)"`, rounded(angle*180/math.Pi, 10), place)
	}
	for _, option := range []struct {
		applies   bool
		attribute string
	}{
		{align == text.XCenter, ` text-anchor="middle"`},
		{align == text.XRight, ` text-anchor="end"`},
		{face.Font.Weight >= stdfont.WeightBold, ` font-weight="bold"`},
		{face.Font.Style == stdfont.StyleItalic, ` font-style="italic"`},
		{face.Font.Variant == "Serif", ` font-family="Liberation Serif,Times New Roman,serif"`},
		{face.Font.Variant == "Mono", ` font-family="Liberation Mono,Courier New,monospace"`},
	} {
		if option.applies {
			s.body.WriteString(option.attribute)
		}
	}
	// A viewer without our font or its metric twins would otherwise draw longer text than was left room for.
	if len(line) > 3 && !strings.ContainsFunc(line, func(r rune) bool { return !inFont(face, r) }) {
		fmt.Fprintf(&s.body, ` textLength="%s" lengthAdjust="spacingAndGlyphs"`, rounded(face.Width(line), 10))
	}
	s.body.WriteString(">" + html.EscapeString(Clean(line)) + "</text>")
}

func inFont(face font.Face, r rune) bool {
	glyph, err := face.Face.GlyphIndex(nil, r)
	return err == nil && glyph != 0
}

func (s *svgCanvas) DrawImage(area vg.Rectangle, picture image.Image) {
	var encoded bytes.Buffer
	if png.Encode(&encoded, picture) != nil {
		return // only an empty image fails to encode
	}
	x, y := s.onPage(vg.Point{X: area.Min.X, Y: area.Max.Y})
	right, bottom := s.onPage(vg.Point{X: area.Max.X, Y: area.Min.Y})
	fmt.Fprintf(&s.body, `<image x="%s" y="%s" width="%s" height="%s" preserveAspectRatio="none" style="image-rendering:pixelated" href="data:image/png;base64,%s"/>`,
		rounded(x, 10), rounded(y, 10), rounded(right-x, 10), rounded(bottom-y, 10), base64.StdEncoding.EncodeToString(encoded.Bytes()))
}
