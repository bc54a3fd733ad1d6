package fn

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	register(Zones,
		&function{
			name: "to_utc", params: "x timestamp, zone any", returns: types.Timestamp, resolve: resolveZoneShift, bind: bindZoneShift, cost: 8,
			doc: "The UTC time of a wall-clock time. The zone is an IANA name, an offset such as '+05:30', or hours east of Greenwich. " +
				"A repeated time means the earlier instant, and a skipped one moves forward by the gap.",
			example: "to_utc(timestamp '2013-11-03 01:30', 'America/New_York')", result: "2013-11-03 05:30:00",
		},
		&function{
			name: "from_utc", params: "x timestamp, zone any", returns: types.Timestamp, resolve: resolveZoneShift, bind: bindZoneShift, cost: 8,
			doc: "The wall-clock time in a zone of a UTC time or a zoned timestamp.", example: "from_utc(timestamp '2013-01-01 00:00', 5.5)", result: "2013-01-01 05:30:00",
		},
		&function{
			name: "at_zone", params: "x timestamp, zone word", doc: "The same instant as a zoned timestamp. An x without a zone is taken as UTC.",
			example: "at_zone(timestamp '2013-11-03 06:30', 'America/New_York')", result: "2013-11-03 01:30:00-05", run: same, cost: 1,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				zone, _ := literalOf[string](call.Args[1])
				call.T = types.Zoned(zone)
				_, err := types.Location(zone)
				return call, err
			},
		},
		&function{
			name: "timezone", params: "zone string, x timestamp",
			doc:     "x AT TIME ZONE zone: a wall-clock time in the zone becomes a zoned timestamp, and a zoned one its wall-clock time there.",
			example: "timezone('Europe/Paris', timestamp '2013-01-01 12:00')", result: "2013-01-01 11:00:00+00",
			resolve: lowered(func(l *lower, args []plan.Expr) plan.Expr {
				if args[1].Type().Zone != "" {
					return l.call("from_utc", args[1], args[0])
				}
				return l.call("at_zone", l.call("to_utc", args[1], args[0]), textLiteral(types.DefaultZone()))
			}),
		},
	)
}

func resolveZoneShift(call *plan.Call) (_ plan.Expr, err error) {
	x, zone := call.Args[0], call.Args[1]
	name, isName := literalOf[string](zone)
	switch {
	case call.Name == "to_utc" && x.Type().Zone != "":
		return nil, fmt.Errorf("%s, which is an instant already; use from_utc(x, 'UTC')", describe(x))
	case isName:
		_, err = convert.LoadZone(name)
	case zone.Type().IsNumber():
		call.Args[1] = coerce(zone, types.Float64)
	case kindOf(zone) == types.KindNull:
		return nullOf(call.T), nil
	case kindOf(zone) != types.KindString:
		err = errTypes
	}
	call.Fallible = !isName
	return call, err
}

func bindZoneShift(b *binding) kernel {
	toUTC := b.call.Name == "to_utc"
	if name, ok := literalOf[string](b.call.Args[1]); ok {
		zone, _ := convert.LoadZone(name)
		if b.keep(0); toUTC {
			return toInstant(zone)
		}
		return toWallClock(zone)
	}
	if kindOf(b.call.Args[1]) == types.KindFloat64 {
		return binary("an offset must be less than 24 hours", func(x int64, hours float64) (int64, bool) {
			if toUTC {
				hours = -hours
			}
			return x + int64(math.Round(hours*3600))*types.MicrosPerSecond, math.Abs(hours) < 24
		})
	}
	zones := compiled[*convert.Zone]{compile: convert.LoadZone}
	return func(j *job, args []*vec.Vector) *vec.Vector {
		// Rows that come from a dictionary or a join share their spans, which spares comparing the names.
		var recent [16]struct {
			span  vec.Span
			zone  *convert.Zone
			valid bool
		}
		v, out := resultOf[int64](j)
		in, spans := j.presentValues(args[0])[:len(out)], args[1].Spans()[:len(out)]
		for i, x := range in {
			r := &recent[spans[i]*goldenRatio>>60]
			if r.span != spans[i] || !r.valid {
				zone, ok := zones.at(j, args[1], i)
				if !ok {
					continue
				}
				r.span, r.zone, r.valid = spans[i], zone, true
			}
			if toUTC {
				out[i] = r.zone.ToUTC(x)
			} else {
				out[i] = x + r.zone.Offset(x)
			}
		}
		return nearTo(v, args[0])
	}
}
