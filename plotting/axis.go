package plotting

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

// axes returns both axes as far as the types and the options decide them. Categories are added once the data is known.
func (c *Chart) axes(r roles) (x, y draw.Axis, err error) {
	if x, err = c.xAxis.axis(r.x); err != nil {
		return x, y, fmt.Errorf("the X axis: %w", err)
	}
	if y, err = c.yAxis.axis(r.y); err != nil {
		return x, y, fmt.Errorf("the Y axis: %w", err)
	}
	return x, y, nil
}

func (o axisOptions) axis(c column) (a draw.Axis, err error) {
	a = draw.Axis{Label: c.label, Whole: c.t.IsInteger() || c.t.Kind == types.KindDate}
	if o.label != nil {
		a.Label = *o.label
	}
	switch {
	case o.log && !c.t.IsNumber():
		return a, fmt.Errorf("only numbers have a logarithmic scale, and %s is of type %s", c.label, c.t)
	case o.log:
		a.Scale = draw.Log
	case c.t.Kind == types.KindTime:
		a.Scale = draw.Clock
	case c.t.IsTemporal():
		a.Scale = draw.Calendar
	}
	if c.t.Zone != "" {
		if a.Zone, err = types.Location(c.t.Zone); err != nil {
			return a, err
		}
	}
	if a.From, err = o.end(c.t, o.from); err != nil {
		return a, err
	}
	if a.To, err = o.end(c.t, o.to); err != nil {
		return a, err
	}
	if a.From != nil && a.To != nil && *a.From >= *a.To {
		return a, fmt.Errorf("its range must ascend, but runs from %v to %v", o.from, o.to)
	}
	return a, nil
}

// end returns the position of a value that the user gave as an end of an axis, or nil if they gave none.
func (o axisOptions) end(t types.Type, value any) (*float64, error) {
	if value == nil {
		return nil, nil
	}
	if t.IsNumber() {
		t = types.Float64
	} else if !t.IsTemporal() {
		return nil, fmt.Errorf("values of type %s have no range; filter the frame instead", t)
	}
	stored, err := convert.Store(t, value)
	if text, isText := value.(string); isText {
		if parsed, ok := convert.ParseText(t, []byte(text)); ok {
			stored, err = parsed, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("its range: %w", err)
	}
	at := positionOf(t, stored)
	if math.IsNaN(at) || math.IsInf(at, 0) || o.log && at <= 0 {
		return nil, fmt.Errorf("it has no place for %v", value)
	}
	return &at, nil
}

// positionOf returns a stored value as a float, which for a date or a time is in seconds. Null is NaN.
func positionOf(t types.Type, stored any) float64 {
	switch v := stored.(type) {
	case float64:
		return v
	case float32:
		return float64(v)
	case types.Int128:
		return convert.DecimalToFloat(v, int(t.Scale))
	case int32:
		if t.Kind == types.KindDate {
			return float64(v) * float64(types.MicrosPerDay/types.MicrosPerSecond)
		}
		return float64(v)
	case int64:
		if t.IsTemporal() {
			return float64(v) / float64(types.MicrosPerSecond)
		}
		return float64(v)
	}
	return math.NaN()
}

// within returns the condition that a position is on the axis or null, or "true" if both ends follow the data.
func within(a draw.Axis, position string) string {
	condition := "true"
	if a.From != nil {
		condition += fmt.Sprintf(" and coalesce(%s >= %s, true)", position, float(*a.From))
	}
	if a.To != nil {
		condition += fmt.Sprintf(" and coalesce(%s <= %s, true)", position, float(*a.To))
	}
	return condition
}

// spacing returns a position in the units in which the axis is even.
func (o axisOptions) spacing(position string) string {
	if o.log {
		return "log10(" + position + ")"
	}
	return position
}

// cellOf returns which of some equal cells from low to high a value is in, from 0. High has one more to itself.
// Everything is halved, so that the distance between extreme values cannot overflow.
func cellOf(value, low, high string, cells int) string {
	return fmt.Sprintf("floor((%[1]s / 2 - %[2]s / 2) * (%[4]d / greatest(%[3]s / 2 - %[2]s / 2, 1e-300)))", value, low, high, cells)
}
