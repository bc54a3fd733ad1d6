package fn

import (
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	fromNow := func(name, aliases, doc string, t types.Type) *function {
		return &function{
			name: name, aliases: aliases, doc: doc, example: name + "() = cast(now() as " + t.String() + ")", result: "true", volatile: true,
			resolve: lowered(func(l *lower, _ []plan.Expr) plan.Expr { return coerce(l.call("now"), t) }),
		}
	}
	register(Dates,
		&function{
			name: "date", params: "x any", doc: "Casts to a date.", example: "date" + sampleMoment, result: "2010-01-01",
			resolve: func(call *plan.Call) (plan.Expr, error) { return Cast(call.Args[0], types.Date, false) },
		},
		&function{
			name: "make_date", params: "year int, month int, day int", doc: "The date with those parts. It fails if there is none.",
			example: "make_date(2013, 1, 31)", result: "2013-01-31", returns: types.Date, fallible: true, run: makeDate, cost: 8,
		},
		&function{
			name: "make_time", params: "hour int, minute int, seconds float", doc: "The time of day with those parts.",
			example: "make_time(5, 30, 1.5)", result: "05:30:01.5", returns: types.Time, fallible: true, run: makeTime, cost: 6,
		},
		&function{
			name: "make_timestamp", params: "year int, month int, day int, hour int, minute int, seconds float", doc: "The timestamp with those parts.",
			example: "make_timestamp(2013, 1, 31, 5, 30, 0)", result: "2013-01-31 05:30:00",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				return l.call("+", l.call("make_date", args[:3]...), l.call("make_time", args[3:]...))
			}),
		},
		&function{
			name: "last_day", params: "x date", doc: "The last day of the month.", example: "last_day(date '2012-02-03')", result: "2012-02-29", returns: types.Date,
			run: unary("", func(days int32) (int32, bool) {
				year, month, day := convert.Civil(days)
				return days + int32(convert.DaysInMonth(year, month)-day), true
			}),
		},
		&function{
			name: "now", aliases: "current_timestamp get_current_timestamp", doc: "The moment at which the run began, in the default zone.",
			example: "now() = now()", result: "true", volatile: true,
			resolve: func(call *plan.Call) (plan.Expr, error) { return typed(call, types.Zoned(types.DefaultZone())) },
			bind: func(b *binding) kernel {
				b.Operands = []plan.Expr{&plan.Literal{Value: b.now.UnixMicro(), T: b.call.T}}
				return same
			},
		},
		fromNow("current_date", "today", "The date of now().", types.Date),
		fromNow("current_time", "", "The time of day of now().", types.Time),
		&function{
			name: "to_micros", aliases: "epoch_us", params: "x temporal", doc: "The microseconds since 1970, or since midnight for a time.",
			example: "to_micros(date '1970-01-02')", result: "86400000000", returns: types.Int64, cost: 1,
			bind: func(b *binding) kernel {
				if kindOf(b.call.Args[0]) == types.KindDate {
					return dateToTimestamp
				}
				return same
			},
		},
		&function{
			name: "from_micros", params: "n int", doc: "The timestamp that many microseconds after 1970 began.",
			example: "from_micros(1500000)", result: "1970-01-01 00:00:01.5", returns: types.Timestamp, run: same, cost: 1,
		},
		&function{
			name: "to_unix", params: "x calendar", doc: "The whole seconds since 1970, rounded down.", example: "to_unix" + sampleMoment, result: "1262353530",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				return l.call("floor_div", l.call("to_micros", args[0]), intLiteral(types.MicrosPerSecond))
			}),
		},
		&function{
			name: "from_unix", params: "seconds number", doc: "The timestamp, in UTC, that many seconds after 1970 began.",
			example: "from_unix(86400.5)", result: "1970-01-02 00:00:00.5",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr { return fromUnits(l, args[0], types.MicrosPerSecond) }),
		},
		&function{
			name: "to_timestamp", params: "seconds number", doc: "As from_unix, but zoned in the default zone.",
			example: "to_timestamp(0)", result: "1970-01-01 00:00:00+00",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				return l.call("at_zone", l.call("from_unix", args[0]), textLiteral(types.DefaultZone()))
			}),
		},
		&function{
			name: "epoch_ms", params: "x any", doc: "A timestamp's milliseconds since 1970, or the timestamp of such a number.",
			example: "epoch_ms(1500)", result: "1970-01-01 00:00:01.5",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				if args[0].Type().IsNumber() {
					return fromUnits(l, args[0], 1000)
				}
				return l.call("floor_div", l.call("to_micros", args[0]), intLiteral(1000))
			}),
		},
	)
	for _, unit := range [][2]string{
		{"years", "2 years"}, {"months", "2 months"}, {"weeks", "14 days"}, {"days", "2 days"}, {"hours", "02:00:00"}, {"minutes", "00:02:00"},
		{"seconds", "00:00:02"}, {"milliseconds", "00:00:00.002"}, {"microseconds", "00:00:00.000002"},
	} {
		register(Dates, &function{
			name: "to_" + unit[0], params: "n number", doc: "An interval of that many " + unit[0] + ".", example: "to_" + unit[0] + "(2)", result: unit[1],
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				_, length, _ := convert.ParseUnit(unit[0])
				return l.call("*", intervalLiteral(length), args[0])
			}),
		})
	}
}

func intervalLiteral(d types.Duration) *plan.Literal {
	return &plan.Literal{Value: d, T: types.Interval}
}

// fromUnits lowers the timestamp that is count units of that many microseconds after 1970 began.
func fromUnits(l *lower, count plan.Expr, unit int64) plan.Expr {
	micros := l.call("*", count, intLiteral(unit))
	if l.err != nil {
		return nil
	}
	return l.call("from_micros", coerce(micros, types.Int64))
}

func makeDate(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int32](j)
	years, months, days := args[0].Int64s()[:len(out)], args[1].Int64s()[:len(out)], args[2].Int64s()[:len(out)]
	// Neighbouring rows tend to share their month.
	year, month, first, length := int64(1970), int64(1), int32(0), uint64(31)
	for i := range out {
		if years[i] != year || months[i] != month {
			var ok bool
			year, month, length = years[i], months[i], 0
			if first, ok = convert.MakeDate(year, month, 1); ok {
				length = uint64(convert.DaysInMonth(int(year), int(month)))
			}
		}
		if out[i] = first + int32(days[i]-1); uint64(days[i]-1) >= length {
			j.fail(i, "there is no such date")
		}
	}
	if b := args[0].Bounds; within(args[0], convert.MinYear, convert.MaxYear) {
		bounded(v, int64(convert.Days(int(b.Min), 1, 1)), int64(convert.Days(int(b.Max), 12, 31)))
	}
	return v
}

func makeTime(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	hours, minutes, seconds := args[0].Int64s(), args[1].Int64s(), args[2].Float64s()
	for i := range out {
		out[i] = hours[i]*types.MicrosPerHour + minutes[i]*types.MicrosPerMinute + int64(math.Round(seconds[i]*1e6))
		if uint64(hours[i]) > 23 || uint64(minutes[i]) > 59 || !(seconds[i] >= 0 && seconds[i] < 60) || out[i] >= types.MicrosPerDay {
			j.fail(i, "there is no such time of day")
		}
	}
	return bounded(v, 0, types.MicrosPerDay-1)
}
