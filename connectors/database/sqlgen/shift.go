package sqlgen

import (
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// shift writes a moment plus or minus a constant interval, or a multiple of one, with the dialect's Shift.
func (w *writer) shift(r *relation, c *plan.Call) (value, error) {
	moment, length, times := c.Args[0], c.Args[1], plan.Expr(nil)
	if product, ok := length.(*plan.Call); ok && product.Name == "*" {
		if length, times = product.Args[0], product.Args[1]; times.Type().Kind == types.KindInterval {
			length, times = times, length
		}
	}
	unit, count := inUnits(length)
	if unit == "" || !c.T.Equal(types.Timestamp) || times != nil && times.Type().Kind != types.KindInt64 {
		return value{}, w.lacks("%s", signature(c.Name, c.Args))
	}
	if c.Name == "-" {
		count = -count
	}
	var amount plan.Expr = &plan.Literal{Value: count, T: types.Int64}
	if times != nil && count == 1 {
		amount = times
	} else if times != nil {
		amount = &plan.Call{Name: "*", Args: []plan.Expr{times, amount}, T: types.Int64}
	}
	return w.apply(r, strings.ReplaceAll(w.d.Shift, "{unit}", unit), c.T, &plan.Cast{X: moment, T: types.Timestamp}, amount)
}

// inUnits returns a constant interval as a count of the largest unit that it is made of, or no unit.
func inUnits(e plan.Expr) (unit string, count int64) {
	literal, constant := e.(*plan.Literal)
	if !constant {
		return "", 0
	}
	length, ok := literal.Value.(types.Duration)
	switch seconds := int64(length.Days)*86400 + length.Micros/types.MicrosPerSecond; {
	case !ok || length.Micros%types.MicrosPerSecond != 0 || length.Months != 0 && seconds != 0:
		return "", 0
	case length.Months != 0:
		return "month", int64(length.Months)
	case seconds%86400 == 0:
		return "day", seconds / 86400
	case seconds%3600 == 0:
		return "hour", seconds / 3600
	case seconds%60 == 0:
		return "minute", seconds / 60
	default:
		return "second", seconds
	}
}
