package draw

import (
	"image/color"

	"golang.org/x/image/font/sfnt"
	fixedpoint "golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas mends two things in gonum's PDF canvas, which garbles text outside ASCII and darkens translucent colours.
type pdfCanvas struct{ *vgpdf.Canvas }

// straight gives its channels without multiplying them by the opacity, as the PDF canvas expects.
type straight color.NRGBA64

func (c straight) RGBA() (r, g, b, a uint32) {
	return uint32(c.R), uint32(c.G), uint32(c.B), uint32(c.A)
}

func (c pdfCanvas) SetColor(paint color.Color) {
	if paint == nil {
		paint = color.Black
	}
	c.Canvas.SetColor(straight(color.NRGBA64Model.Convert(paint).(color.NRGBA64)))
}

// FillString draws the outlines of the letters.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, line string) {
	var buffer sfnt.Buffer
	var path vg.Path
	units := int(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(64*units)
	for offset, r := range line {
		glyph, _ := face.Face.GlyphIndex(&buffer, r) // glyph 0 is the font's mark for a letter that it lacks
		segments, err := face.Face.LoadGlyph(&buffer, glyph, fixedpoint.I(units), nil)
		if err != nil {
			continue
		}
		left := at.X + face.Width(line[:offset]+string(r)) - face.Width(string(r))
		for _, segment := range segments {
			var p [3]vg.Point
			for i, arg := range segment.Args {
				p[i] = vg.Point{X: left + vg.Length(arg.X)*scale, Y: at.Y - vg.Length(arg.Y)*scale}
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p[0])
			case sfnt.SegmentOpLineTo:
				path.Line(p[0])
			case sfnt.SegmentOpQuadTo:
				// The canvas has no true quadratic curve, so this is the cubic of the same shape.
				start := path[len(path)-1].Pos
				path.CubeTo(start.Add(p[0].Sub(start).Scale(2.0/3)), p[1].Add(p[0].Sub(p[1]).Scale(2.0/3)), p[1])
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(p[0], p[1], p[2])
			}
		}
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}
