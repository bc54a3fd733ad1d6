package fn

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// This file has plain, value-at-a-time forms of common functions. Each serves only where no tuned kernel has its name.

func zzAdd(name, aliases, params string, t types.Type, run kernel) *function {
	f := &function{name: name, aliases: aliases, params: params, returns: t, run: run}
	for _, known := range append(strings.Fields(aliases), name) {
		if byName[known] != nil {
			return f
		}
	}
	register(Other, f)
	return f
}

func zzBoxed(f func(a []any) any) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		b, a := vec.NewBuilder(j.t), make([]any, len(args))
		for i := range j.rows {
			var value any
			if !j.isNull(i) {
				for k, arg := range args {
					a[k] = arg.Value(i)
				}
				value = f(a)
			}
			if err, ok := value.(error); ok {
				j.fail(i, err.Error())
				value = nil
			}
			b.Append(value)
		}
		return b.Finish()
	}
}

func zzTrunc(unit string, x int64) int64 {
	y, m, _ := convert.Civil(dayOf(x))
	switch name, d, _ := convert.ParseUnit(unit); {
	case d.Months > 0:
		return int64(convert.Days(y, (m-1)/int(d.Months)*int(d.Months)+1, 1)) * types.MicrosPerDay
	case name == "week":
		return int64(int(dayOf(x))-convert.Weekday(dayOf(x))+1) * types.MicrosPerDay
	default:
		length, _ := fixedLength(d, nil)
		return floorDivide(x, length) * length
	}
}

func init() {
	zzDates()
	zzNumbers()
	zzTexts()
}

func zzDates() {
	part := func(name, aliases string, f func(x int64) int) {
		zzAdd(name, aliases, "x timestamp", types.Int64, nil).bind = func(b *binding) kernel {
			return onWallClock(b.call.Args[0].Type(), unary("", func(x int64) (int64, bool) { return int64(f(x)), true }))
		}
	}
	part("year", "", func(x int64) int { y, _, _ := convert.Civil(dayOf(x)); return y })
	part("month", "", func(x int64) int { _, m, _ := convert.Civil(dayOf(x)); return m })
	part("day", "", func(x int64) int { _, _, d := convert.Civil(dayOf(x)); return d })
	part("week", "", func(x int64) int { _, w := convert.ISOWeek(dayOf(x)); return w })
	part("iso_year", "isoyear", func(x int64) int { y, _ := convert.ISOWeek(dayOf(x)); return y })
	part("day_of_week", "isodow", func(x int64) int { return convert.Weekday(dayOf(x)) })
	part("day_of_year", "", func(x int64) int { return convert.YearDay(dayOf(x)) })
	part("hour", "", func(x int64) int { return int(clockOf(x) / types.MicrosPerHour) })
	part("minute", "", func(x int64) int { return int(clockOf(x) / types.MicrosPerMinute % 60) })
	zzAdd("date_part", "", "part word, x any", types.Int64, nil).resolve = func(c *plan.Call) (plan.Expr, error) {
		name, _ := literalOf[string](c.Args[0])
		return Resolve(name, c.Args[1])
	}
	zzAdd("date", "", "x any", types.Date, nil).resolve = func(c *plan.Call) (plan.Expr, error) { return Cast(c.Args[0], types.Date, false) }
	zzAdd("to_micros", "", "x timestamp", types.Int64, same)
	zzAdd("from_micros", "", "n int", types.Timestamp, same)
	zzAdd("make_date", "", "year int, month int, day int", types.Date, func(j *job, a []*vec.Vector) *vec.Vector {
		v, out := resultOf[int32](j)
		for i := range out {
			var ok bool
			if out[i], ok = convert.MakeDate(a[0].Int64s()[i], a[1].Int64s()[i], a[2].Int64s()[i]); !ok {
				j.fail(i, "no such date")
			}
		}
		return v
	}).fallible = true
	zzAdd("to_utc", "", "x timestamp, zone string", types.Timestamp, func(j *job, a []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		zones := compiled[*convert.Zone]{compile: convert.LoadZone}
		for i := range out {
			if zone, ok := zones.at(j, a[1], i); ok {
				out[i] = zone.ToUTC(a[0].Int64s()[i])
			}
		}
		return v
	}).fallible = true
	zzAdd("at_zone", "", "x timestamp, zone word", types.Timestamp, nil).resolve = func(c *plan.Call) (plan.Expr, error) {
		zone, _ := literalOf[string](c.Args[1])
		return Cast(c.Args[0], types.Zoned(zone), false)
	}
	zzAdd("date_trunc", "", "unit word, x timestamp", types.Timestamp, zzBoxed(func(a []any) any { return zzTrunc(a[0].(string), a[1].(int64)) }))
	zzAdd("day_name", "", "x timestamp", types.String, zzBoxed(func(a []any) any { return time.UnixMicro(a[0].(int64)).UTC().Weekday().String() }))
}

func zzNumbers() {
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "abs": math.Abs, "exp": math.Exp, "cos": math.Cos, "sin": math.Sin,
		"sqrt": math.Sqrt, "ln": math.Log, "log10": math.Log10,
	} {
		zzAdd(name, "", "x float", types.Float64, func(j *job, a []*vec.Vector) *vec.Vector {
			v, out := resultOf[float64](j)
			for i, x := range a[0].Float64s() {
				if out[i] = f(x); x-x == 0 && out[i]-out[i] != 0 {
					j.setNull(i)
				}
			}
			return v
		})
	}
	zzAdd("pow", "", "x float, y float", types.Float64, binary("", func(x, y float64) (float64, bool) { return math.Pow(x, y), true }))
	zzAdd("round", "", "x float, digits int?", types.Float64, zzBoxed(func(a []any) any {
		scale := math.Pow10(int(append(a, int64(0))[1].(int64)))
		return math.Round(a[0].(float64)*scale) / scale
	}))
	zzAdd("is_finite", "", "x float", types.Bool, unary("", func(x float64) (bool, bool) { return x-x == 0, true }))
	zzAdd("is_nan", "", "x float", types.Bool, unary("", func(x float64) (bool, bool) { return math.IsNaN(x), true }))
	zzAdd("bit_count", "", "x int", types.Int64, unary("", func(x int64) (int64, bool) { return int64(bits.OnesCount64(uint64(x))), true }))
	zzAdd("floor_div", "", "a int, b int", types.Int64, nil).bind = bindIntDivision
	zzAdd("random", "", "", types.Float64, zzBoxed(func([]any) any { return rand.Float64() })).volatile = true
	zzAdd("random_at", "", "seed int, n int", types.Float64, binary("", func(seed, n int64) (float64, bool) {
		return float64(rand.NewPCG(uint64(n), uint64(seed)).Uint64()>>11) / (1 << 53), true
	}))
	zzAdd("hash", "", "x any...", types.Int64, zzBoxed(func(a []any) any {
		h := fnv.New64a()
		fmt.Fprint(h, a)
		return int64(h.Sum64() >> 1)
	})).seesNulls = true
	zzAdd("error", "", "text string", types.Null, zzBoxed(func(a []any) any { return fmt.Errorf("%s", a[0]) })).fallible = true
	list := zzAdd("list_value", "", "x any...", types.Null, zzBoxed(func(a []any) any { return a }))
	list.seesNulls, list.resolve = true, func(c *plan.Call) (_ plan.Expr, err error) {
		if c.Args, err = Unify(c.Args...); err != nil {
			return nil, err
		}
		return listOf(c, c.Args[0].Type())
	}
	zzAdd("list_length", "", "l list", types.Int64, unary("", func(s vec.Span) (int64, bool) { return int64(s.Len()), true }))
	zzAdd("list_element", "", "l list, i int", types.Null, zzBoxed(func(a []any) any {
		if l, i := a[0].([]any), a[1].(int64); i >= 1 && i <= int64(len(l)) {
			return l[i-1]
		}
		return nil
	})).resolve = func(c *plan.Call) (plan.Expr, error) { return typed(c, c.Args[0].Type().Elem()) }
	position := func(c *plan.Call) (int, error) {
		name, _ := literalOf[string](c.Args[1])
		return types.Schema(c.Args[0].Type().Fields).Find(name)
	}
	field := zzAdd("struct_field", "", "s any, name word", types.Null, nil)
	field.resolve = func(c *plan.Call) (plan.Expr, error) {
		i, err := position(c)
		if err != nil {
			return nil, err
		}
		return typed(c, c.Args[0].Type().Fields[i].Type)
	}
	field.bind = func(b *binding) kernel {
		i, _ := position(b.call)
		return zzBoxed(func(a []any) any { return a[0].([]any)[i] })
	}
}

func zzTexts() {
	text := func(name, aliases, params string, t types.Type, f func(s string, a []any) any) {
		zzAdd(name, aliases, params, t, zzBoxed(func(a []any) any { return f(a[0].(string), a) }))
	}
	text("||", "", "a string, b string", types.String, func(s string, a []any) any { return s + a[1].(string) })
	text("upper", "", "s string", types.String, func(s string, _ []any) any { return strings.ToUpper(s) })
	text("lower", "", "s string", types.String, func(s string, _ []any) any { return strings.ToLower(s) })
	text("length", "", "s string", types.Int64, func(s string, _ []any) any { return int64(utf8.RuneCountInString(s)) })
	text("contains", "", "s string, part string", types.Bool, func(s string, a []any) any { return strings.Contains(s, a[1].(string)) })
	text("replace", "", "s string, a string, b string", types.String, func(s string, a []any) any { return strings.ReplaceAll(s, a[1].(string), a[2].(string)) })
	text("right", "", "s string, n int", types.String, func(s string, a []any) any {
		r := []rune(s)
		return string(r[max(0, len(r)-int(max(0, a[1].(int64)))):])
	})
	text("like", "", "s string, p string", types.Bool, func(s string, a []any) any {
		return regexp.MustCompile("(?s)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(a[1].(string))) + "$").MatchString(s)
	})
}
