// Package plotting draws frames as charts. A chart is a plan: its statistics are computed by the engine, or by the
// database that holds the data, so its size does not depend on the number of rows.
//
// Wherever a chart takes a column, it also takes an expression, such as "air_time / 60 as hours".
package plotting

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
)

// The bounds on each side of a chart, in centimetres.
const (
	minSide = 4
	maxSide = 100
)

// Chart describes a picture of a frame. It is immutable: each option returns a new chart. It reads no data until it is
// shown or saved, and carries its first error as a Frame does.
//
// X and Y name the roles of the axes, also after Horizontal: Y is the axis of a box's or a bar's values.
type Chart struct {
	kind  *kind
	frame *dataflow.Frame
	// The columns, as the user wrote them.
	x, value, color, facet string
	y                      []string

	title                               string
	xAxis, yAxis                        axisOptions
	width, height                       float64
	horizontal, stacked, freeY, byValue bool
	// continuous makes a colour scale of whole numbers.
	continuous bool
	order      []string
	binning    binning
	gonum      *GonumPlot
	err        error
}

// kind is one sort of chart.
type kind struct {
	name, noun string
	// options are those that apply, besides Title and Size.
	options   []string
	summarize func(*Chart) (*summary, error)
}

func newKind(name, noun string, summarize func(*Chart) (*summary, error), options ...string) *kind {
	return &kind{name: name, noun: noun, summarize: summarize, options: append(options, "XLabel", "YLabel", "Facet", "Order")}
}

// summary is the plan of a chart.
type summary struct {
	// data is what Data returns.
	data *dataflow.Frame
	// frames run together, and fill draws their rows. The first holds a row for each mark, in key order.
	frames []*dataflow.Frame
	fill   func(s *sketch, results []result) error
	// limit is the most rows of the first frame that can be drawn, and marks is what those rows are called.
	limit int64
	marks string
	roles roles
}

type axisOptions struct {
	label    *string
	from, to any
	log      bool
}

var errNoChart = errors.New("the chart is nil, or was not made by a function such as plotting.Box")

// Err returns the first error of the frame, the columns or the options, or nil.
func (c *Chart) Err() error {
	if c != nil && c.gonum != nil {
		return c.err
	}
	_, err := c.summary()
	return err
}

// Data returns the numbers behind the chart, in key order. The function that makes each kind of chart lists them.
func (c *Chart) Data() *dataflow.Frame {
	s, err := c.summary()
	if err != nil {
		return dataflow.Failed(err)
	}
	return s.data
}

func (c *Chart) summary() (*summary, error) {
	switch {
	case c == nil || c.kind == nil:
		return nil, errNoChart
	case c.err != nil:
		return nil, c.err
	case c.gonum != nil:
		return nil, errors.New("a chart made by FromPlot has no frame behind it")
	case c.frame.Err() != nil:
		return nil, c.frame.Err()
	}
	s, err := c.kind.summarize(c)
	if err == nil {
		_, _, err = c.axes(s.roles)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.kind.name, err)
	}
	for _, f := range append(s.frames, s.data) {
		if err := f.Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", c.kind.name, err)
		}
	}
	return s, nil
}

// with returns a changed copy.
func (c *Chart) with(change func(*Chart) error) *Chart {
	if c == nil || c.kind == nil {
		return &Chart{}
	}
	changed := *c
	if c.err == nil {
		changed.err = change(&changed)
	}
	return &changed
}

// option is with for an option that only some kinds of chart have.
func (c *Chart) option(name string, change func(*Chart)) *Chart {
	return c.with(func(c *Chart) error {
		if !slices.Contains(c.kind.options, name) {
			return fmt.Errorf("%s does not apply to a %s", name, c.kind.noun)
		}
		change(c)
		return nil
	})
}

// Title puts a heading above the chart.
func (c *Chart) Title(title string) *Chart {
	return c.with(func(c *Chart) error {
		c.title = title
		return nil
	})
}

// Size sets the width and the height in centimetres, each from 4 to 100.
func (c *Chart) Size(width, height float64) *Chart {
	return c.with(func(c *Chart) error {
		if !(min(width, height) >= minSide && max(width, height) <= maxSide) {
			return fmt.Errorf("a chart's sides are %d to %d centimetres, not %g by %g", minSide, maxSide, width, height)
		}
		c.width, c.height = width, height
		return nil
	})
}

// By draws a box for each value of a column. On other charts it is Color.
func (c *Chart) By(column string) *Chart {
	if c != nil && c.kind == boxKind {
		return c.option("Color", func(c *Chart) { c.x = column })
	}
	return c.Color(column)
}

// Color gives each value of a column a colour, up to 30 of them, with a legend.
// In a scatter plot, a column of floats or decimals is a continuous scale.
func (c *Chart) Color(column string) *Chart {
	return c.option("Color", func(c *Chart) { c.color = column })
}

// Facet draws a panel for each value of a column, up to 36 of them, all on the same scales.
func (c *Chart) Facet(column string) *Chart {
	return c.option("Facet", func(c *Chart) { c.facet = column })
}

// FreeY gives each facet a Y range of its own.
func (c *Chart) FreeY() *Chart { return c.option("FreeY", func(c *Chart) { c.freeY = true }) }

// Horizontal lays boxes or bars on their side, which suits long labels.
func (c *Chart) Horizontal() *Chart {
	return c.option("Horizontal", func(c *Chart) { c.horizontal = true })
}

// Stacked piles a bar chart's colours instead of setting them side by side.
func (c *Chart) Stacked() *Chart { return c.option("Stacked", func(c *Chart) { c.stacked = true }) }

// SortByValue puts the longest bar, or the box with the highest median, first.
func (c *Chart) SortByValue() *Chart {
	return c.option("SortByValue", func(c *Chart) { c.byValue = true })
}

// Order puts the categories, colours or facets with these labels first, in this order.
func (c *Chart) Order(labels ...string) *Chart {
	return c.option("Order", func(c *Chart) { c.order = slices.Clone(labels) })
}

// XLabel replaces the title of the X axis. Empty text removes it.
func (c *Chart) XLabel(label string) *Chart {
	return c.option("XLabel", func(c *Chart) { c.xAxis.label = &label })
}

// YLabel replaces the title of the Y axis. Empty text removes it.
func (c *Chart) YLabel(label string) *Chart {
	return c.option("YLabel", func(c *Chart) { c.yAxis.label = &label })
}

// XRange fixes the ends of the X axis. Each is a number, a time.Time, text such as "2013-06-01", or nil to follow the data.
func (c *Chart) XRange(from, to any) *Chart {
	return c.option("XRange", func(c *Chart) { c.xAxis.from, c.xAxis.to = from, to })
}

// YRange is XRange for the Y axis. It only zooms: no statistic changes.
func (c *Chart) YRange(from, to any) *Chart {
	return c.option("YRange", func(c *Chart) { c.yAxis.from, c.yAxis.to = from, to })
}

// YFrom fixes the start of the Y axis.
func (c *Chart) YFrom(from any) *Chart {
	return c.option("YRange", func(c *Chart) { c.yAxis.from = from })
}

// LogX makes the X axis logarithmic. A histogram's bins are then equal on that axis.
func (c *Chart) LogX() *Chart { return c.option("LogX", func(c *Chart) { c.xAxis.log = true }) }

// LogY makes the Y axis logarithmic.
func (c *Chart) LogY() *Chart { return c.option("LogY", func(c *Chart) { c.yAxis.log = true }) }
