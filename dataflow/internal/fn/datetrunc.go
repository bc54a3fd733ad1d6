package fn

import (
	"errors"
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Dates,
		&function{
			name: "date_trunc", aliases: "datetrunc", params: "unit word, x temporal", example: "date_trunc('week', date '2010-01-01')", result: "2009-12-28",
			doc:     "The start of the microsecond, millisecond, second, minute, hour, day, week, month, quarter, year or decade. It keeps x's type.",
			resolve: resolveTrunc, cost: 4,
			bind: func(b *binding) kernel {
				_, length, _ := unitOf(b.call.Args[0])
				return bindBuckets(b, length, 0)
			},
		},
		&function{
			name: "time_bucket", params: "width any, x temporal", example: "time_bucket(900, timestamp '2010-01-01 13:59')", result: "2010-01-01 13:45:00",
			doc:     "The start of x's bucket. A width in seconds counts from 1970. An interval counts from Monday 2000-01-03, or in months from 2000-01-01, as in DuckDB.",
			resolve: resolveBucket, cost: 4,
			bind: func(b *binding) kernel {
				width, _ := literalOf[types.Duration](b.call.Args[0])
				if seconds, ok := literalOf[int64](b.call.Args[0]); ok {
					return bindGrid(b, seconds*types.MicrosPerSecond, 0)
				}
				return bindBuckets(b, width, 2000)
			},
		},
		&function{
			name: "date_add", aliases: "dateadd", params: "unit any, n any, x temporal?", example: "date_add('month', 1, date '2010-01-31')", result: "2010-02-28 00:00:00",
			doc: "x plus n units, as + gives it. date_add(x, interval) works too.", resolve: lowered(lowerDateAdd),
		},
		&function{
			name: "time_diff", aliases: "date_sub datesub", params: "unit word, start temporal, end temporal",
			doc:     "The completed units from start to end. A timestamp beside a date or a time is first cut down to one.",
			example: "time_diff('month', date '2010-01-15', date '2010-02-14')", result: "0",
			returns: types.Int64, resolve: resolveDifference, bind: bindCompletedUnits, cost: 6,
		},
		&function{
			name: "time_diff_fractional", params: "unit word, start temporal, end temporal", doc: "As time_diff, with the fraction, for units up to a week.",
			example: "time_diff_fractional('hour', time '10:00', time '11:30')", result: "1.5", resolve: resolveFractionalDifference,
		},
		&function{
			name: "date_diff", aliases: "datediff", params: "unit word, start temporal, end temporal",
			doc:     "How many times a new unit begins between start and end, as in DuckDB, which counts weeks as seven days.",
			example: "date_diff('month', date '2010-01-31', date '2010-02-01')", result: "1", resolve: resolveBoundaries,
		},
	)
}

// unitOf reads the literal that names a unit.
func unitOf(e plan.Expr) (name string, length types.Duration, err error) {
	text, _ := literalOf[string](e)
	name, length, ok := convert.ParseUnit(text)
	if !ok {
		err = fmt.Errorf("no unit %.40q; use microsecond, millisecond, second, minute, hour, day, week, month, quarter, year or decade", text)
	}
	return name, length, err
}

// checkUnit gives a call's first argument its full name, and checks that x has that unit.
func checkUnit(call *plan.Call, x plan.Expr) (types.Duration, error) {
	name, length, err := unitOf(call.Args[0])
	if call.Args[0] = textLiteral(name); err == nil && kindOf(x) == types.KindTime && length.Micros == 0 {
		err = fmt.Errorf("%s, which has no %s", describe(x), name)
	}
	return length, err
}

func resolveTrunc(call *plan.Call) (plan.Expr, error) {
	x := call.Args[1]
	length, err := checkUnit(call, x)
	if err != nil || length.Micros == 1 || kindOf(x) == types.KindDate && (length.Micros != 0 || length.Days == 1) {
		return x, err
	}
	return typed(call, x.Type())
}

func resolveBucket(call *plan.Call) (plan.Expr, error) {
	width, x := fold(call.Args[0]), call.Args[1]
	if width.Type().IsInteger() {
		width = coerce(width, types.Int64)
	} else if kindOf(width) == types.KindString {
		width = coerce(width, types.Interval)
	}
	d, _ := literalOf[types.Duration](width)
	if seconds, ok := literalOf[int64](width); ok && seconds > 0 && seconds < 1<<40 {
		d.Micros = seconds * types.MicrosPerSecond
	}
	micros, fixed := fixedLength(d, nil)
	valid := fixed && micros > 1 || d.Months > 0 && d.Days == 0 && d.Micros == 0
	switch {
	case !valid:
		return nil, errors.New("width must be a positive constant: whole seconds, or an interval of either months or days and times")
	case kindOf(x) == types.KindTime && (!fixed || types.MicrosPerDay%micros != 0):
		return nil, errors.New("for a time, width must divide a day")
	case kindOf(x) == types.KindDate && micros%types.MicrosPerDay != 0:
		x = coerce(x, types.Timestamp)
	}
	return typed(call, x.Type(), width, x)
}

// firstMonday is 2000-01-03.
const firstMonday = 10959 * types.MicrosPerDay

// bindBuckets rounds a call's second argument down. Months count from the given year.
func bindBuckets(b *binding, width types.Duration, year int) kernel {
	if micros, fixed := fixedLength(width, nil); fixed {
		return bindGrid(b, micros, firstMonday)
	}
	table := &dayTable{compute: func(days int32) int32 {
		y, month, day := convert.Civil(days)
		months := int64(y-year)*12 + int64(month-1)
		start, _ := convert.AddMonths(days-int32(day-1), floorDivide(months, int64(width.Months))*int64(width.Months)-months)
		return start
	}}
	b.Operands = []plan.Expr{coerce(b.call.Args[1], types.Date)}
	run := func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int32](j)
		lookUpDays(table, out, args[0].Int32s())
		if b := args[0].Bounds; within(args[0], convert.MinDay/2, convert.MaxDay) {
			bounded(v, int64(table.compute(int32(b.Min))), int64(table.compute(int32(b.Max))))
		}
		return v
	}
	back, _ := castKernel(types.Date, b.call.T)
	return via(run, types.Date, back)
}

// bindGrid rounds a call's second argument down to a multiple of width from origin, by the wall clock.
func bindGrid(b *binding, width, origin int64) kernel {
	b.keep(1)
	zone := convert.ZoneOf(b.call.T)
	run := func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		d, phase := newDivisor(width), origin%width
		down := func(x int64) int64 { return d.floor(x-phase)*d.by + phase }
		if zone == nil {
			each(out, args[0].Int64s(), func(x int64) int64 { return d.floor(x-phase)*d.by + phase })
			if b := args[0].Bounds; within(args[0], math.MinInt64/2, math.MaxInt64/2) {
				bounded(v, down(b.Min), down(b.Max))
			}
			return v
		}
		for i, x := range j.presentValues(args[0])[:len(out)] {
			// Keeping the offset keeps the two passes of a repeated hour apart.
			offset := zone.Offset(x)
			start := down(x + offset)
			if out[i] = start - offset; width > types.MicrosPerHour || zone.Offset(out[i]) != offset {
				out[i] = zone.ToUTC(start)
			}
		}
		return v
	}
	if b.call.T.Kind == types.KindDate {
		return via(via(dateToTimestamp, types.Timestamp, run), types.Timestamp, timestampToDate)
	}
	return run
}

func lowerDateAdd(l *lower, args []plan.Expr) plan.Expr {
	if len(args) == 2 {
		return l.call("+", args...)
	}
	var length types.Duration
	_, length, l.err = unitOf(fold(args[0]))
	return l.call("+", args[2], l.call("*", intervalLiteral(length), args[1]))
}

// resolveDifference gives start and end one type.
func resolveDifference(call *plan.Call) (plan.Expr, error) {
	ends := call.Args[1:]
	for i, x := range ends {
		if other := ends[1-i].Type(); kindOf(x) == types.KindTimestamp && other.Kind != types.KindTimestamp {
			ends[i] = coerce(x, other)
		}
	}
	ends, err := Unify(ends...)
	if err != nil {
		return nil, errTypes
	}
	copy(call.Args[1:], ends)
	_, err = checkUnit(call, ends[0])
	return call, err
}

// elapsed lowers the microseconds from start to end, by the wall clock for units of a day or more.
func elapsed(l *lower, unit types.Duration, start, end plan.Expr) plan.Expr {
	if unit.Micros == 0 {
		start, end = coerce(start, types.Timestamp), coerce(end, types.Timestamp)
	}
	return l.call("-", l.call("to_micros", end), l.call("to_micros", start))
}

func resolveFractionalDifference(call *plan.Call) (plan.Expr, error) {
	if _, err := resolveDifference(call); err != nil {
		return nil, err
	}
	name, unit, _ := unitOf(call.Args[0])
	micros, fixed := fixedLength(unit, nil)
	if !fixed {
		return nil, fmt.Errorf("a %s has no fixed length, and so no fraction", name)
	}
	var l lower
	quotient := l.call("/", elapsed(&l, unit, call.Args[1], call.Args[2]), intLiteral(micros))
	return quotient, l.err
}

func bindCompletedUnits(b *binding) kernel {
	_, unit, _ := unitOf(b.call.Args[0])
	start, end := b.call.Args[1], b.call.Args[2]
	if micros, fixed := fixedLength(unit, nil); fixed {
		var l lower
		b.Operands = []plan.Expr{l.call("//", elapsed(&l, unit, start, end), intLiteral(micros))}
		return same
	}
	b.Operands, b.Cost = []plan.Expr{coerce(start, types.Timestamp), coerce(end, types.Timestamp)}, 30
	return binary("", func(start, end int64) (int64, bool) {
		if start > end {
			return -completedMonths(end, start) / int64(unit.Months), true
		}
		return completedMonths(start, end) / int64(unit.Months), true
	})
}

// completedMonths returns the most months that can be added to start without passing end.
func completedMonths(start, end int64) int64 {
	fromYear, fromMonth, fromDay := convert.Civil(dayOf(start))
	year, month, day := convert.Civil(dayOf(end))
	months := int64(year-fromYear)*12 + int64(month-fromMonth)
	if due := min(fromDay, convert.DaysInMonth(year, month)); day < due || day == due && clockOf(end) < clockOf(start) {
		months--
	}
	return months
}

func resolveBoundaries(call *plan.Call) (plan.Expr, error) {
	ends, err := Unify(call.Args[1:]...)
	if err != nil {
		return nil, errTypes
	}
	unit, err := checkUnit(call, ends[0])
	if err != nil {
		return nil, err
	}
	var l lower
	if unit.Days > 0 {
		days := l.call("//", l.call("-", coerce(ends[1], types.Date), coerce(ends[0], types.Date)), intLiteral(int64(unit.Days)))
		return days, l.err
	}
	ordinal := func(x plan.Expr) plan.Expr {
		if unit.Months == 0 {
			return l.call("floor_div", l.call("to_micros", l.call("date_trunc", call.Args[0], x)), intLiteral(unit.Micros))
		}
		months := l.call("+", l.call("*", l.call("year", x), intLiteral(12)), l.call("-", l.call("month", x), intLiteral(1)))
		return l.call("floor_div", months, intLiteral(int64(unit.Months)))
	}
	count := l.call("-", ordinal(ends[1]), ordinal(ends[0]))
	return count, l.err
}
