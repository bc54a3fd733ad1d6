package fn

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Cast converts x to a type. With try, a value that does not convert gives null instead of failing the run.
func Cast(x plan.Expr, to types.Type, try bool) (plan.Expr, error) {
	from := x.Type()
	if from.Equal(to) && from.Enum == to.Enum {
		return x, nil
	}
	if run, _ := castKernel(from, to); run == nil {
		return nil, fmt.Errorf("%s, which cannot be cast to %s", describe(x), to)
	}
	return newCast(x, to, try), nil
}

// castKernel returns the kernel of a cast and its cost, or nil if there is no such cast.
func castKernel(from, to types.Type) (run kernel, cost int) {
	isNumeric := func(t types.Type) bool { return t.IsNumber() || t.Kind == types.KindBool }
	switch {
	case from.Equal(to):
		return same, 1
	case from.Kind == types.KindNull:
		return func(j *job, _ []*vec.Vector) *vec.Vector { return vec.Repeat(to, nil, j.rows).Flatten(j.arena) }, 1
	case to.Kind == types.KindString:
		return toText(from), 40
	case from.Kind == types.KindString:
		return fromText(to), 30
	case isNumeric(from) && isNumeric(to):
		return castNumber(from, to)
	case from.IsTemporal() && to.IsTemporal():
		return castTemporal(from, to), 3
	case from.Kind == to.Kind && from.IsNested():
		return castNested(from, to), 40
	}
	return nil, 0
}

func toText(from types.Type) kernel {
	zone := convert.ZoneOf(from)
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v := args[0]
		switch values := v.Int64s(); {
		case from.Kind == types.KindInt64:
			return j.writeText(func(dst []byte, i int) []byte { return convert.AppendInt(dst, values[i]) })
		case from.Zone != "":
			return j.writeText(func(dst []byte, i int) []byte { return convert.AppendZoned(dst, values[i], zone) })
		}
		return j.writeText(func(dst []byte, i int) []byte { return convert.AppendText(dst, v, i) })
	}
}

// parsing is the kernel that reads each string, trimmed.
func parsing[T any](reason string, parse func([]byte) (T, bool)) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[T](j)
		for i, span := range args[0].Spans() {
			var ok bool
			if out[i], ok = parse(args[0].At(span)); ok || j.isNull(i) {
				continue
			}
			if out[i], ok = parse(bytes.TrimSpace(args[0].At(span))); !ok {
				j.fail(i, reason)
			}
		}
		return v
	}
}

func fromText(to types.Type) kernel {
	switch to.Kind {
	case types.KindBool:
		return parsing(notA(to), convert.ParseLooseBool)
	case types.KindInt32:
		return via(parsing(notA(to), parseRounded), types.Int64, narrowInt)
	case types.KindInt64:
		return parsing(notA(to), parseRounded)
	case types.KindFloat32:
		return parsing(notA(to), convert.ParseFloat32)
	case types.KindFloat64:
		return parsing(notA(to), convert.ParseFloat)
	case types.KindDecimal:
		return parsing(notA(to), func(text []byte) (types.Int128, bool) {
			return convert.ParseDecimal(text, int(to.Precision), int(to.Scale))
		})
	case types.KindDate:
		return parsing(notA(to), func(text []byte) (int32, bool) {
			if days, ok := convert.ParseDate(text); ok {
				return days, true
			}
			wall, _, _, ok := convert.ParseWallClock(text)
			return dayOf(wall), ok
		})
	case types.KindTime:
		return parsing(notA(to), func(text []byte) (int64, bool) {
			if clock, ok := convert.ParseTime(text); ok {
				return clock, true
			}
			wall, _, shape, ok := convert.ParseWallClock(text)
			return clockOf(wall), ok && shape&convert.HasClock != 0
		})
	case types.KindTimestamp:
		zone := convert.ZoneOf(to)
		return parsing(notA(to), func(text []byte) (int64, bool) { return convert.ParseInZone(text, zone) })
	case types.KindInterval:
		return parsing(notA(to), convert.ParseInterval)
	case types.KindBinary:
		return textToBinary
	}
	return nil
}

// parseRounded reads any number as the nearest integer.
func parseRounded(text []byte) (int64, bool) {
	if n, ok := convert.ParseInt(text); ok {
		return n, true
	}
	digits, ok := convert.ParseDecimal(text, 19, 0)
	n, fits := convert.Narrow(digits)
	return n, ok && fits
}

func textToBinary(j *job, args []*vec.Vector) *vec.Vector {
	return j.writeText(func(dst []byte, i int) []byte {
		dst, ok := convert.ParseBinary(dst, textAt(args[0], i))
		if !ok {
			j.fail(i, `a backslash must start an escape such as \x5C`)
		}
		return dst
	})
}

// decodeText takes binaries as UTF-8.
func decodeText(j *job, args []*vec.Vector) *vec.Vector {
	for i, span := range args[0].Spans() {
		if !utf8.Valid(args[0].At(span)) {
			j.fail(i, "not valid UTF-8")
		}
	}
	return j.share(args[0])
}

const outOfCalendar = "the date is out of range"

// dayOf and clockOf split a wall-clock timestamp.
func dayOf(micros int64) int32 {
	sign := micros >> 63
	return int32(int64(uint64(micros^sign)/uint64(types.MicrosPerDay)) ^ sign)
}

func clockOf(micros int64) int64 { return micros - int64(dayOf(micros))*types.MicrosPerDay }

func castTemporal(from, to types.Type) kernel {
	switch {
	case from.Kind == types.KindTime, from.Kind == types.KindDate && to.Kind == types.KindTime:
		return nil
	case from.Zone != "" && to.Zone != "":
		return same
	case from.Zone != "" && to.Kind == types.KindTimestamp:
		return toWallClock(convert.ZoneOf(from))
	case from.Zone != "":
		return onWallClock(from, castTemporal(types.Timestamp, to))
	case to.Zone != "" && from.Kind == types.KindDate:
		return via(dateToTimestamp, types.Timestamp, toInstant(convert.ZoneOf(to)))
	case to.Zone != "":
		return toInstant(convert.ZoneOf(to))
	case to.Kind == types.KindDate:
		return timestampToDate
	case to.Kind == types.KindTime:
		return func(j *job, args []*vec.Vector) *vec.Vector {
			v, out := resultOf[int64](j)
			each(out, args[0].Int64s(), func(x int64) int64 { return clockOf(x) })
			return bounded(v, 0, types.MicrosPerDay-1)
		}
	}
	return dateToTimestamp
}

func timestampToDate(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int32](j)
	each(out, args[0].Int64s(), func(x int64) int32 { return dayOf(x) })
	if b := args[0].Bounds; b.Known {
		bounded(v, int64(dayOf(b.Min)), int64(dayOf(b.Max)))
	}
	return v
}

func dateToTimestamp(j *job, args []*vec.Vector) *vec.Vector {
	v, out := resultOf[int64](j)
	for i, days := range args[0].Int32s()[:len(out)] {
		if out[i] = int64(days) * types.MicrosPerDay; uint32(days-convert.MinDay) > convert.MaxDay-convert.MinDay {
			j.fail(i, outOfCalendar)
		}
	}
	if b := args[0].Bounds; within(args[0], convert.MinDay, convert.MaxDay) {
		bounded(v, b.Min*types.MicrosPerDay, b.Max*types.MicrosPerDay)
	}
	return v
}

// onWallClock gives run the wall-clock time of its first argument, which has the type t.
func onWallClock(t types.Type, run kernel) kernel {
	if zone := convert.ZoneOf(t); zone != nil {
		return via(toWallClock(zone), types.Timestamp, run)
	}
	return run
}

func toWallClock(zone *convert.Zone) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		each(out, j.presentValues(args[0]), func(x int64) int64 { return x + zone.Offset(x) })
		return nearTo(v, args[0])
	}
}

func toInstant(zone *convert.Zone) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		each(out, j.presentValues(args[0]), func(x int64) int64 { return zone.ToUTC(x) })
		return nearTo(v, args[0])
	}
}

// presentValues returns int64 values with zero for the null rows, where an arbitrary value might be slow to work on.
func (j *job) presentValues(v *vec.Vector) []int64 {
	if j.nulls == nil {
		return v.Int64s()
	}
	values := vec.Alloc[int64](j.arena, j.rows)
	clear(values)
	blend(values, j.nulls, values, v.Int64s())
	return values
}

// nearTo bounds timestamps that lie within a day of those of from.
func nearTo(v, from *vec.Vector) *vec.Vector {
	if within(from, -1<<62, 1<<62) {
		bounded(v, from.Bounds.Min-types.MicrosPerDay, from.Bounds.Max+types.MicrosPerDay)
	}
	return v
}

// castNested casts the elements of a list, or the fields of a struct, which must have the same names.
func castNested(from, to types.Type) kernel {
	if !slices.Equal(types.Schema(from.Fields).Names(), types.Schema(to.Fields).Names()) {
		return nil
	}
	members := make([]*Kernel, len(to.Fields))
	for i, field := range to.Fields {
		members[i] = &Kernel{job: job{t: field.Type}}
		if members[i].run, _ = castKernel(from.Fields[i].Type, field.Type); members[i].run == nil {
			return nil
		}
	}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, isList := j.share(args[0]), to.Kind == types.KindList
		if isList {
			v = j.compactList(v)
		}
		v.Children = slices.Clone(v.Children)
		for i, child := range v.Children {
			if !isList {
				child = withNulls(j.arena, child, j.nulls)
			}
			members[i].job.lenient = j.lenient
			cast, failure := members[i].Run(j.arena, child.Len, []*vec.Vector{child})
			if v.Children[i] = cast; failure == nil {
				continue
			}
			if isList {
				failure.Row = slices.IndexFunc(v.Spans(), func(s vec.Span) bool { return s.End() > failure.Row })
			}
			j.fail(failure.Row, failure.Reason)
		}
		return v
	}
}

// compactList returns the same lists with a child that holds just the elements of the rows that are not null, in order.
func (j *job) compactList(lists *vec.Vector) *vec.Vector {
	v := j.arena.New(lists.Type, j.rows)
	var elements []uint32
	for i, span := range lists.Spans() {
		start := len(elements)
		for at := span.Start(); at < span.End() && !j.isNull(i); at++ {
			elements = append(elements, uint32(at))
		}
		v.Spans()[i] = vec.NewSpan(start, len(elements)-start)
	}
	v.Children = []*vec.Vector{lists.Children[0].Take(j.arena, elements)}
	return v
}

// withNulls returns a Flat vector with further rows null.
func withNulls(arena *vec.Arena, v *vec.Vector, nulls []bool) *vec.Vector {
	both := job{arena: arena, rows: v.Len, nulls: v.Nulls}
	both.addNulls(nulls)
	v = arena.Header(*v)
	v.Nulls = both.nulls
	return v
}
