package fn

import (
	"errors"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	intervalOverflow = "the interval is out of range"
	daysOnTime       = "a time of day cannot take days or months"
)

// resolveTemporalArithmetic types an operator on dates, times and intervals. It puts the date or the time first,
// and an interval before a number.
func resolveTemporalArithmetic(call *plan.Call) (plan.Expr, error) {
	rank := func(e plan.Expr) int {
		return map[types.Kind]int{types.KindTimestamp: 3, types.KindDate: 3, types.KindTime: 2, types.KindInterval: 1}[kindOf(e)]
	}
	a, b := call.Args[0], call.Args[1]
	if (call.Name == "+" || call.Name == "*") && rank(b) > rank(a) {
		a, b = b, a
	}
	call.Fallible = true
	switch {
	case rank(a)+rank(b) == 0:
	case kindOf(a) == types.KindNull:
		return nullOf(b.Type()), nil
	case kindOf(b) == types.KindNull:
		return nullOf(a.Type()), nil
	case call.Name == "+" || call.Name == "-":
		return resolveShift(call, a, b)
	case kindOf(a) != types.KindInterval || !b.Type().IsNumber():
	case call.Name == "*" && b.Type().IsInteger():
		return typed(call, types.Interval, a, coerce(b, types.Int64))
	case call.Name == "*" || call.Name == "/":
		return typed(call, types.Interval, a, coerce(b, types.Float64))
	}
	return nil, errTypes
}

func resolveShift(call *plan.Call, a, b plan.Expr) (plan.Expr, error) {
	x, y := a.Type(), b.Type()
	switch {
	case x.Kind == types.KindDate && y.IsInteger():
		return typed(call, x, a, coerce(b, types.Int64))
	case x.Kind == types.KindDate && (y.Kind == types.KindInterval || y.Kind == types.KindTime && call.Name == "+"):
		return typed(call, types.Timestamp, coerce(a, types.Timestamp), b)
	case x.Kind == types.KindTime && y.Kind == types.KindInterval:
		if step, _ := stepsOf(fold(b)); step.Months != 0 || step.Days != 0 {
			return nil, errors.New(daysOnTime)
		}
		return typed(call, x, a, b)
	case y.Kind == types.KindInterval && (x.Kind == types.KindTimestamp || x.Kind == types.KindInterval):
		return typed(call, x, a, b)
	case call.Name == "+":
		return nil, errTypes
	}
	args, err := Unify(a, b)
	switch {
	case err != nil || !args[0].Type().IsTemporal():
		return nil, errTypes
	case kindOf(args[0]) == types.KindDate:
		call.Fallible = false
		return typed(call, types.Int64, args...)
	}
	return typed(call, types.Interval, args...)
}

// stepsOf takes apart an interval that is a constant times an integer. count is nil for any other expression.
func stepsOf(e plan.Expr) (step types.Duration, count plan.Expr) {
	if step, ok := literalOf[types.Duration](e); ok {
		return step, intLiteral(1)
	}
	if call, ok := e.(*plan.Call); ok && call.Name == "*" && kindOf(call.Args[1]) == types.KindInt64 {
		if step, ok := literalOf[types.Duration](call.Args[0]); ok {
			return step, call.Args[1]
		}
	}
	return step, nil
}

// fixedLength returns the microseconds in an interval, if that does not depend on where it is added.
func fixedLength(d types.Duration, zone *convert.Zone) (int64, bool) {
	days, fits := checkedMultiply(int64(d.Days), types.MicrosPerDay)
	micros, ok := checkedAdd(days, d.Micros)
	return micros, fits && ok && d.Months == 0 && (d.Days == 0 || zone == nil)
}

func bindTemporalArithmetic(b *binding) kernel {
	x, y := b.call.Args[0].Type(), b.call.Args[1].Type()
	combine, sign := addInts, int64(1)
	if b.call.Name == "-" {
		combine, sign = subtractInts, -1
	}
	switch {
	case x.Kind == types.KindInterval:
		b.Cost = defaultCost
		return intervalArithmetic(b.call.Name, y.Kind, sign)
	case x.Kind == types.KindDate && y.Kind == types.KindDate:
		return daysBetween
	case x.Kind == types.KindDate:
		return via(via(widenInt, types.Int64, combine), types.Int64, daysToDate)
	case x.Kind == y.Kind:
		b.Cost = defaultCost
		return timestampDifference(convert.ZoneOf(x))
	case y.Kind == types.KindTime:
		return addInts
	case x.Kind == types.KindTime:
		return binary(daysOnTime, func(clock int64, d types.Duration) (int64, bool) {
			return clockOf(clock + sign*(d.Micros%types.MicrosPerDay)), d.Months == 0 && d.Days == 0
		})
	}
	zone := convert.ZoneOf(x)
	step, count := stepsOf(b.call.Args[1])
	if micros, fixed := fixedLength(step, zone); fixed && count != nil {
		b.Operands = []plan.Expr{b.call.Args[0], fold(&plan.Call{Name: "*", Args: []plan.Expr{count, intLiteral(micros)}, T: types.Int64, Fallible: true})}
		return combine
	}
	b.Cost = 30
	return binary(outOfCalendar, func(micros int64, d types.Duration) (int64, bool) { return shift(micros, d, sign, zone) })
}

// shift adds an interval to a timestamp, or with sign -1 subtracts it. Months and days move the wall clock.
func shift(micros int64, d types.Duration, sign int64, zone *convert.Zone) (int64, bool) {
	if d.Months != 0 || d.Days != 0 {
		start, clock := convert.SplitTimestamp(micros + zone.Offset(micros))
		start, ok := convert.AddMonths(start, sign*int64(d.Months))
		days := int64(start) + sign*int64(d.Days)
		if !ok || days < convert.MinDay || days > convert.MaxDay {
			return 0, false
		}
		micros = zone.ToUTC(days*types.MicrosPerDay + clock)
	}
	if sign < 0 {
		return checkedSubtract(micros, d.Micros)
	}
	return checkedAdd(micros, d.Micros)
}

func intervalArithmetic(name string, other types.Kind, sign int64) kernel {
	switch {
	case other == types.KindInterval:
		return binary(intervalOverflow, func(a, b types.Duration) (types.Duration, bool) {
			b, fits := convert.MultiplyInterval(b, sign)
			sum, ok := convert.AddIntervals(a, b)
			return sum, fits && ok
		})
	case other == types.KindInt64:
		return binary(intervalOverflow, convert.MultiplyInterval)
	case name == "*":
		return binary(intervalOverflow, convert.ScaleInterval)
	}
	divide := binary(intervalOverflow, func(d types.Duration, by float64) (types.Duration, bool) { return convert.ScaleInterval(d, 1/by) })
	return func(j *job, args []*vec.Vector) *vec.Vector {
		for i, by := range args[1].Float64s() {
			if by == 0 {
				j.setNull(i)
			}
		}
		return divide(j, args)
	}
}

func daysBetween(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	a, b := args[0].Int32s()[:len(out)], args[1].Int32s()[:len(out)]
	for i := range out {
		out[i] = int64(a[i]) - int64(b[i])
	}
	v.Bounds = cornerBounds(args[0].Bounds, args[1].Bounds, checkedSubtract)
	return v
}

func daysToDate(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int32](j)
	for i, days := range args[0].Int64s()[:len(out)] {
		if out[i] = int32(days); days < convert.MinDay || days > convert.MaxDay {
			j.fail(i, outOfCalendar)
		}
	}
	if within(args[0], math.MinInt32, math.MaxInt32) {
		v.Bounds = args[0].Bounds
	}
	return v
}

// timestampDifference gives whole days and the rest, such that adding them to the second timestamp gives the first.
func timestampDifference(zone *convert.Zone) kernel {
	return binary(intervalOverflow, func(a, b int64) (types.Duration, bool) {
		micros, ok := checkedSubtract(a, b)
		if zone == nil {
			return types.Duration{Days: int32(micros / types.MicrosPerDay), Micros: micros % types.MicrosPerDay}, ok
		}
		d := types.Duration{Days: int32((micros + zone.Offset(a) - zone.Offset(b)) / types.MicrosPerDay)}
		moved, fits := shift(b, d, 1, zone)
		d.Micros = a - moved
		return d, ok && fits
	})
}
