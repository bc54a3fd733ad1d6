package plotting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/dataflow/stage"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

// GonumPlot is the Plot of gonum.org/v1/plot.
type GonumPlot = draw.Plot

var gonumKind = &kind{name: "FromPlot", noun: "gonum plot"}

// FromPlot returns a chart that draws a gonum plot as it is, so that it can be sized, shown and saved.
func FromPlot(p *GonumPlot) *Chart {
	if p == nil {
		return &Chart{kind: gonumKind, err: errors.New("FromPlot: the plot is nil")}
	}
	return &Chart{kind: gonumKind, gonum: p, width: 20, height: 11}
}

// Plot computes the chart and returns it as a gonum plot, to be changed or added to. A category's position on its axis
// is 0, 1, 2…, and a date's is its seconds since 1970. Facets are drawn by one plotter, on hidden axes.
func (c *Chart) Plot(ctx context.Context) (*GonumPlot, error) {
	if c != nil && c.gonum != nil {
		return c.gonum, c.err
	}
	s, err := c.sketch(ctx)
	if err != nil {
		return nil, err
	}
	return s.Plot(), nil
}

// picture computes the chart, and returns it with its description and notes as text.
func (c *Chart) picture(ctx context.Context) (draw.Picture, string, error) {
	if c != nil && c.gonum != nil {
		titled := *c.gonum
		titled.Title.Text = cmp.Or(c.title, titled.Title.Text)
		return draw.PlotPicture(&titled, c.width, c.height), draw.Clean(cmp.Or(titled.Title.Text, "Plot")), c.err
	}
	s, err := c.sketch(ctx)
	if err != nil {
		return draw.Picture{}, "", err
	}
	if c.title != "" {
		s.about += ": " + c.title
	}
	text := draw.Clean(s.about)
	for _, note := range s.Notes {
		text += "\n" + draw.Clean(note)
	}
	return s.Picture(s.about), text, nil
}

// MIMEBundle computes the chart and returns it for a notebook: as HTML that shows numbers under the pointer,
// as a static SVG, and as a description in plain text with the chart's notes.
func (c *Chart) MIMEBundle(ctx context.Context) (map[string]any, error) {
	picture, text, err := c.picture(ctx)
	if err != nil {
		return nil, err
	}
	page, svg, err := picture.ForPage()
	if err != nil {
		return nil, err
	}
	return map[string]any{"text/html": page, "image/svg+xml": svg, "text/plain": text}, nil
}

var writers = map[string]func(draw.Picture, io.Writer) error{
	".svg": draw.Picture.WriteSVG, ".png": draw.Picture.WritePNG, ".pdf": draw.Picture.WritePDF, ".html": draw.Picture.WriteHTML,
}

// Save computes the chart and writes it as .svg, .png, .pdf or .html, by the path's extension.
// A failure leaves any file at that path as it was.
func (c *Chart) Save(ctx context.Context, path string) error {
	write, known := writers[strings.ToLower(filepath.Ext(path))]
	if !known {
		return fmt.Errorf("saving %s: the name must end in .svg, .png, .pdf or .html", path)
	}
	picture, _, err := c.picture(ctx)
	if err != nil {
		return err
	}
	if err := stage.Write(path, func(w io.Writer) error { return write(picture, w) }); err != nil {
		return fmt.Errorf("saving the chart: %w", err)
	}
	return nil
}
