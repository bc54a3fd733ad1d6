// Package draw turns the summary behind a chart into a picture. It computes no statistics,
// and is the only user of gonum/plot.
package draw

import "time"

// Figure is a chart: marks in the units of the data, in one or more panels that share their axes.
type Figure struct {
	Title string
	// Notes are sentences under the chart, such as how many values were missing.
	Notes []string
	// Width and Height are in centimetres. If they are zero, the size follows from the content.
	Width, Height float64
	X, Y          Axis
	// Horizontal lays X down the side, and Y along the bottom.
	Horizontal bool
	// FreeY gives each panel a Y range of its own.
	FreeY bool
	// Series names the colours, which marks refer to by position. It makes a legend if there is a LegendTitle.
	Series      []string
	LegendTitle string
	// Ramp, unless nil, colours dots and cells by their Shade.
	Ramp *Ramp
	// Grid, unless zero, says that the dots stand for the cells of a grid of that many columns, and are to fill them.
	Grid   int
	Panels []Panel
}

// Scale says how an axis places and labels its values.
type Scale uint8

// The scales.
const (
	Linear Scale = iota
	Log
	// Calendar values are seconds since 1970.
	Calendar
	// Clock values are seconds since midnight.
	Clock
	// Category values are positions in Axis.Categories.
	Category
)

// Axis describes one direction of a figure.
type Axis struct {
	Label string
	Scale Scale
	// From and To, unless nil, fix an end of the axis.
	From, To *float64
	// Whole keeps ticks on whole numbers, or on whole days.
	Whole bool
	// Zone is where the clocks of a Calendar axis are.
	Zone       *time.Location
	Categories []string
	// Sequence says that the categories are numbers or dates, so that a reader can do without some labels.
	Sequence bool
	// LabelLast says that the last category cannot be guessed from the others, and so must keep its label.
	LabelLast bool
}

// Ramp is a continuous colour scale.
type Ramp struct {
	Label    string
	Min, Max float64
	Log      bool
}

// Panel is one facet of a figure.
type Panel struct {
	Title  string
	Cells  []Cell
	Bars   []Bar
	Boxes  []Box
	Lines  []Line
	Dots   []Dot
	Slices []Slice
}

// Box is one box with its whiskers. Its outliers are Dots.
type Box struct {
	X, Width                  float64
	Low, Q1, Median, Q3, High float64
	Series                    int
	Tip                       string
}

// Bar is a rectangle that grows from Base to Top.
type Bar struct {
	Left, Right, Base, Top float64
	Series                 int
	Tip                    string
}

// Line joins its points in order. A point whose Y is NaN breaks it.
type Line struct {
	Points []Point
	Series int
}

// Point is a point of a line. If it stands for several values, Low and High are their range; otherwise both equal Y.
type Point struct{ X, Y, Low, High float64 }

// Dot is a point on its own.
type Dot struct {
	X, Y, Shade float64
	Series      int
	Tip         string
}

// Cell is a square of a heat map, at a pair of categories.
type Cell struct {
	X, Y  int
	Shade float64
	Tip   string
}

// Slice draws nothing. It shows its tip when the pointer is nearer to its X than to another's. Slices ascend in X.
type Slice struct {
	X   float64
	Tip string
}
