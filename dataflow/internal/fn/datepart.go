package fn

import (
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const sampleMoment = "(timestamp '2010-01-01 13:45:30.25')"

func init() {
	derived := func(name, aliases, doc, result string, build func(l *lower, x plan.Expr) plan.Expr) *function {
		return &function{
			name: name, aliases: aliases, params: "x calendar", doc: doc, example: name + sampleMoment, result: result,
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr { return build(l, args[0]) }),
		}
	}
	register(DateParts,
		&function{
			name: "date_part", aliases: "datepart", params: "part word, x any", example: "date_part('week', date '2010-01-01')", result: "53",
			doc: "Any of the parts below, by name. EXTRACT(part FROM x) is the same.", resolve: resolveDatePart,
		},
		calendarPart("year", "", "The year.", "2010", 0, 0, func(days int32) int { year, _, _ := convert.Civil(days); return year }),
		calendarPart("quarter", "", "The quarter, 1 to 4.", "1", 1, 4, func(days int32) int { return (monthOf(days) + 2) / 3 }),
		calendarPart("month", "", "The month, 1 to 12.", "1", 1, 12, monthOf),
		calendarPart("day", "dayofmonth", "The day of the month.", "1", 1, 31, func(days int32) int { _, _, day := convert.Civil(days); return day }),
		calendarPart("day_of_year", "dayofyear doy", "The day of the year, from 1.", "1", 1, 366, convert.YearDay),
		calendarPart("day_of_week", "isodow", "The day of the week: Monday is 1 and Sunday 7.", "5", 1, 7, convert.Weekday),
		calendarPart("week", "weekofyear", "The ISO 8601 week.", "53", 1, 53, func(days int32) int { _, week := convert.ISOWeek(days); return week }),
		calendarPart("iso_year", "isoyear", "The year that the ISO week belongs to.", "2009", 0, 0,
			func(days int32) int { year, _ := convert.ISOWeek(days); return year }),
		derived("dayofweek", "dow weekday", "The day of the week as DuckDB counts it: Sunday is 0.", "5", func(l *lower, x plan.Expr) plan.Expr {
			return l.call("%", l.call("day_of_week", x), intLiteral(7))
		}),
		derived("yearweek", "", "The ISO year and week as one number.", "200953", func(l *lower, x plan.Expr) plan.Expr {
			return l.call("+", l.call("*", l.call("iso_year", x), intLiteral(100)), l.call("week", x))
		}),
		derived("decade", "", "The year without its last digit.", "201", func(l *lower, x plan.Expr) plan.Expr {
			return l.call("//", l.call("year", x), intLiteral(10))
		}),
		clockPart("hour", "The hour, 0 to 23.", "13", types.MicrosPerHour, 24),
		clockPart("minute", "The minute, 0 to 59.", "45", types.MicrosPerMinute, 60),
		clockPart("second", "The whole seconds, 0 to 59.", "30", types.MicrosPerSecond, 60),
		clockPart("millisecond", "The milliseconds since the minute began, as in DuckDB and PostgreSQL.", "30250", 1000, 60_000),
		clockPart("microsecond", "The microseconds since the minute began.", "30250000", 1, 60_000_000),
		clockPart("minute_of_day", "The minutes since midnight, by the wall clock.", "825", types.MicrosPerMinute, 1440),
		&function{
			name: "epoch", params: "x any", doc: "The seconds since 1970 or since midnight, or those in an interval, with their fraction.",
			example: "epoch" + sampleMoment, result: "1262353530.25", returns: types.Float64, resolve: resolveEpoch, run: unary("", secondsIn),
		},
		&function{
			name: "day_name", aliases: "dayname", params: "x date", doc: "The English name of the day of the week.",
			example: "day_name" + sampleMoment, result: "Friday", returns: types.String,
			run: naming(7, convert.Weekday, func(n int) string { return time.Weekday(n % 7).String() }), cost: 5,
		},
		&function{
			name: "month_name", aliases: "monthname", params: "x date", doc: "The English name of the month.",
			example: "month_name" + sampleMoment, result: "January", returns: types.String,
			run: naming(12, monthOf, func(n int) string { return time.Month(n).String() }), cost: 5,
		},
	)
}

func monthOf(days int32) int {
	_, month, _ := convert.Civil(days)
	return month
}

func resolveDatePart(call *plan.Call) (plan.Expr, error) {
	name, _ := literalOf[string](call.Args[0])
	if unit, _, ok := convert.ParseUnit(name); ok {
		name = unit
	}
	var parts []string
	for _, f := range entries {
		if f.family == DateParts && f.name != call.Name {
			if parts = append(parts, f.name); byName[strings.ToLower(name)] == f {
				return f.call(call.Args[1:])
			}
		}
	}
	return nil, fmt.Errorf("no part %.40q; the nearest is %q", name, types.Nearest(name, parts))
}

// calendarPart is a number that follows from the date. Unless high is 0, it lies from low to high;
// otherwise it grows with the date.
func calendarPart(name, aliases, doc, result string, low, high int64, part func(days int32) int) *function {
	return &function{
		name: name, aliases: aliases, params: "x calendar", doc: doc, example: name + sampleMoment, result: result, returns: types.Int64, cost: 3,
		bind: func(b *binding) kernel {
			b.Operands = []plan.Expr{coerce(b.call.Args[0], types.Date)}
			table := &dayTable{compute: func(days int32) int32 { return int32(part(days)) }}
			return func(j *job, args []*vec.Vector) *vec.Vector {
				v, out := resultOf[int64](j)
				lookUpDays(table, out, args[0].Int32s())
				if b := args[0].Bounds; high == 0 && within(args[0], convert.MinDay, convert.MaxDay) {
					return bounded(v, int64(part(int32(b.Min))), int64(part(int32(b.Max))))
				}
				v.Bounds = vec.Bounds{Known: high != 0, Min: low, Max: high}
				return v
			}
		},
	}
}

// dayTable remembers a function of the date for the days from 1970 to 2059, once it has been asked often enough.
type dayTable struct {
	compute func(days int32) int32
	asked   int
	values  []int32
}

const tableDays = 1 << 15

func lookUpDays[T int32 | int64 | uint32](t *dayTable, out []T, dates []int32) {
	if t.asked += len(out); t.values == nil && t.asked > tableDays {
		t.values = make([]int32, tableDays)
		for days := range t.values {
			t.values[days] = t.compute(int32(days))
		}
	}
	values := t.values
	for i, days := range dates[:len(out)] {
		if uint(days) < uint(len(values)) {
			out[i] = T(values[days])
		} else {
			out[i] = T(t.compute(days))
		}
	}
}

// clockPart counts units of the clock, and starts again after count of them.
func clockPart(name, doc, result string, unit, count int64) *function {
	return &function{
		name: name, params: "x temporal", doc: doc, example: name + sampleMoment, result: result, returns: types.Int64, cost: 3,
		resolve: func(call *plan.Call) (plan.Expr, error) {
			if kindOf(call.Args[0]) == types.KindDate {
				return nil, fmt.Errorf("%s, which has no time of day", describe(call.Args[0]))
			}
			return call, nil
		},
		bind: func(b *binding) kernel {
			return onWallClock(b.call.Args[0].Type(), func(j *job, args []*vec.Vector) *vec.Vector {
				v, out := resultOf[int64](j)
				cycle, step := newDivisor(unit*count), newDivisor(2*unit)
				each(out, args[0].Int64s(), func(x int64) int64 { return step.unsigned(2 * (x - cycle.floor(x)*cycle.by)) })
				return bounded(v, 0, count-1)
			})
		},
	}
}

func resolveEpoch(call *plan.Call) (plan.Expr, error) {
	if kindOf(call.Args[0]) == types.KindInterval {
		return call, nil
	}
	x, err := classes["temporal"].accept(call.Args[0])
	l := lower{err: err}
	seconds := l.call("/", l.call("to_micros", x), floatLiteral(1e6))
	return seconds, l.err
}

// secondsIn counts a year as 365.25 days, and other months as 30.
func secondsIn(d types.Duration) (float64, bool) {
	days := float64(d.Months/12)*365.25 + float64(d.Months%12)*30 + float64(d.Days)
	return days*86400 + float64(d.Micros)/1e6, true
}

// naming is the kernel that gives the name of a part that runs from 1 to count, as a dictionary.
func naming(count int, part func(days int32) int, name func(int) string) kernel {
	names := vec.NewBuilder(types.String)
	for n := range count {
		names.AppendString(name(n + 1))
	}
	dict := names.Finish()
	dict.Distinct = true
	return func(j *job, args []*vec.Vector) *vec.Vector {
		codes := vec.Alloc[uint32](j.arena, j.rows)
		each(codes, args[0].Int32s(), func(days int32) uint32 { return uint32(part(days) - 1) })
		return j.arena.Header(vec.Vector{Form: vec.Dictionary, Len: j.rows, Codes: codes, Dict: dict})
	}
}
