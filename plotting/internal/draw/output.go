package draw

import (
	"fmt"
	"html"
	"image/color"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pngDPI is twice a screen's 96, so that a picture is sharp on a dense display and in print.
const pngDPI = 192

// Picture is something that can be drawn in any format.
type Picture struct {
	size vg.Point
	// about describes the picture to a reader who cannot see it.
	about string
	paint func(c draw.Canvas, spots *[]spot)
}

// Picture returns the figure, ready to draw, with a description in words.
func (f *Figure) Picture(about string) Picture {
	return Picture{size: f.size(), about: Clean(about), paint: f.draw}
}

// PlotPicture returns a gonum plot, ready to draw at a size in centimetres.
func PlotPicture(p *Plot, width, height float64) Picture {
	size := vg.Point{X: vg.Length(width), Y: vg.Length(height)}.Scale(vg.Centimeter)
	return Picture{size: size, about: Clean(p.Title.Text), paint: func(c draw.Canvas, _ *[]spot) {
		p.Draw(draw.Crop(c, margin, -margin, margin, -margin))
	}}
}

// drawOn turns a panic into an error, as that is how gonum reports a plot that it cannot draw.
func (p Picture) drawOn(c vg.Canvas, spots *[]spot) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the plot cannot be drawn: %v", cause)
		}
	}()
	p.paint(draw.NewCanvas(c, p.size.X, p.size.Y), spots)
	return nil
}

// WritePNG writes the picture on white.
func (p Picture) WritePNG(w io.Writer) error {
	c := vgimg.NewWith(vgimg.UseWH(p.size.X, p.size.Y), vgimg.UseDPI(pngDPI), vgimg.UseBackgroundColor(color.White))
	if err := p.drawOn(c, nil); err != nil {
		return err
	}
	_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(w)
	return err
}

// WritePDF writes the picture as one page of its own size.
func (p Picture) WritePDF(w io.Writer) error {
	c := pdfCanvas{vgpdf.New(p.size.X, p.size.Y)}
	if err := p.drawOn(c, nil); err != nil {
		return err
	}
	_, err := c.WriteTo(w)
	return err
}

// WriteSVG writes the picture on white, with its text as text.
func (p Picture) WriteSVG(w io.Writer) error {
	c := newSVGCanvas(p.size.Y)
	if err := p.drawOn(c, nil); err != nil {
		return err
	}
	_, err := io.WriteString(w, p.paperSVG(c))
	return err
}

// paperSVG is the drawing in dark ink on white, to stand on its own.
func (p Picture) paperSVG(c *svgCanvas) string {
	attributes := fmt.Sprintf(`width="%scm" height="%scm" color="%s"`,
		rounded(p.size.X/vg.Centimeter, 100), rounded(p.size.Y/vg.Centimeter, 100), hexColor(printInk))
	return p.svg(attributes, `<rect width="100%" height="100%" fill="#fff"/>`+c.body.String())
}

func (p Picture) svg(attributes, body string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" %s viewBox="0 0 %s %s" role="img" aria-label="%s"`+
		` font-family="Liberation Sans,Arial,Helvetica,sans-serif" fill="none" stroke-linejoin="round">%s</svg>`,
		attributes, rounded(p.size.X, 10), rounded(p.size.Y, 10), html.EscapeString(p.about), body)
}

// WriteHTML writes a page that holds only the picture, with its tips.
func (p Picture) WriteHTML(w io.Writer) error {
	page, _, err := p.ForPage()
	if err == nil {
		_, err = fmt.Fprintf(w, "<!DOCTYPE html>\n"+`<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>%s</title>`+"\n%s\n",
			html.EscapeString(p.about), page)
	}
	return err
}
