package fn

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	for _, f := range []function{
		{name: "parse_date", doc: "Reads a date by a strftime pattern.", example: "('31/01/2013', '%d/%m/%Y')", result: "2013-01-31", returns: types.Date},
		{name: "parse_time", doc: "Reads a time of day by a strftime pattern.", example: "('5:30 PM', '%I:%M %p')", result: "17:30:00", returns: types.Time},
		{
			name: "parse_timestamp", aliases: "strptime", doc: "Reads a timestamp by a strftime pattern. With %z or %Z it is zoned, in the default zone.",
			example: "('31 Jan 2013 05:30', '%d %b %Y %H:%M')", result: "2013-01-31 05:30:00", returns: types.Timestamp,
		},
		{name: "parse_number", doc: "Reads a float64 with the marks of a number pattern.", example: "('1.234,5', '#.##0,0')", result: "1234.5", returns: types.Float64},
		{name: "plain_number", doc: "As parse_number, but gives text with every digit, to cast to a decimal.", example: "('1.234,5', '#.##0,0')", result: "1234.5", returns: types.String},
	} {
		f.params, f.resolve, f.bind, f.cost = "text string, pattern word", resolveParse, bindParse, 50
		try := f
		f.example, f.fallible = f.name+f.example, true
		try.name, try.doc, try.result = "try_"+f.name, "As "+f.name+", but null for text that does not fit.", "NULL"
		try.example = try.name + "('?" + try.example[2:]
		if f.aliases != "" {
			try.aliases = "try_" + f.aliases
		}
		register(Conversion, &f, &try)
	}
	register(Conversion,
		&function{
			name: "format", aliases: "strftime", params: "x any, pattern any", example: "format(1234.5, '#,##0.00')", result: "1,234.50",
			doc: "Writes a date or a time by a strftime pattern, or a number by a number pattern.", returns: types.String, resolve: resolveFormat, bind: bindFormat, cost: 60,
		},
		&function{
			name: "encode", params: "s string", doc: "The UTF-8 bytes of a string.", example: "encode('é')", result: `\xC3\xA9`, returns: types.Binary, run: same, cost: 1,
		},
		&function{
			name: "decode", params: "bytes any", doc: "The string that a binary holds as UTF-8.", example: "decode(encode('é'))", result: "é", fallible: true, run: decodeText,
			resolve: func(call *plan.Call) (plan.Expr, error) {
				if kindOf(call.Args[0]) != types.KindBinary {
					return nil, errTypes
				}
				return typed(call, types.String)
			},
		},
	)
}

func resolveParse(call *plan.Call) (plan.Expr, error) {
	text, _ := literalOf[string](call.Args[1])
	if !call.T.IsTemporal() {
		_, err := convert.CompileNumberPattern(text)
		return call, err
	}
	p, err := convert.CompilePattern(text)
	switch {
	case err != nil:
		return nil, err
	case call.T.Kind == types.KindDate && !p.HasDate, call.T.Kind == types.KindTime && !p.HasClock:
		return nil, fmt.Errorf("the pattern %q has no field of a %s", text, call.T)
	case p.HasZone && call.T.Kind != types.KindTimestamp:
		return nil, errors.New("a pattern with a zone gives an instant; use parse_timestamp")
	case p.HasZone:
		call.T = types.Zoned(types.DefaultZone())
	}
	return call, nil
}

func bindParse(b *binding) kernel {
	text, _ := literalOf[string](b.call.Args[1])
	b.keep(0)
	b.job.lenient = strings.HasPrefix(b.call.Name, "try_")
	reason := fmt.Sprintf("not a valid %s by that pattern", b.call.T.Kind)
	if b.call.T.Kind == types.KindString {
		p, _ := convert.CompileNumberPattern(text)
		return func(j *job, args []*vec.Vector) *vec.Vector {
			return j.writeText(func(dst []byte, i int) []byte {
				plain, ok := p.Normalize(dst, bytes.TrimSpace(args[0].At(args[0].Spans()[i])))
				if !ok && !j.isNull(i) {
					j.fail(i, "not a valid number by that pattern")
				}
				return plain
			})
		}
	}
	if b.call.T.IsNumber() {
		p, _ := convert.CompileNumberPattern(text)
		var plain []byte
		return parsing(reason, func(text []byte) (value float64, ok bool) {
			if plain, ok = p.Normalize(plain[:0], bytes.TrimSpace(text)); !ok {
				return 0, false
			}
			return convert.ParseFloat(plain)
		})
	}
	p, _ := convert.CompilePattern(text)
	if b.call.T.Kind == types.KindTimestamp {
		return parsing(reason, p.Parse)
	}
	return via(parsing(reason, p.Parse), types.Timestamp, castTemporal(types.Timestamp, b.call.T))
}

func resolveFormat(call *plan.Call) (plan.Expr, error) {
	x, pattern := call.Args[0], call.Args[1]
	if kindOf(x) == types.KindString && pattern.Type().IsTemporal() {
		x, pattern = pattern, x
	}
	text, ok := literalOf[string](fold(pattern))
	var err error
	switch {
	case kindOf(x) == types.KindNull:
		return nullOf(types.String), nil
	case !x.Type().IsNumber() && !x.Type().IsTemporal():
		return nil, errTypes
	case !ok:
		return nil, errors.New("pattern must be a constant string")
	case x.Type().IsNumber():
		_, err = convert.CompileNumberPattern(text)
	default:
		var p *convert.Pattern
		if p, err = convert.CompilePattern(text); err == nil && kindOf(x) == types.KindTime && p.HasDate {
			err = fmt.Errorf("%s, which has no date", describe(x))
		}
	}
	call.Args = []plan.Expr{x, textLiteral(text)}
	return call, err
}

func bindFormat(b *binding) kernel {
	t := b.call.Args[0].Type()
	text, _ := literalOf[string](b.call.Args[1])
	if b.keep(0); t.IsNumber() {
		p, _ := convert.CompileNumberPattern(text)
		var plain []byte
		return func(j *job, args []*vec.Vector) *vec.Vector {
			return j.writeText(func(dst []byte, i int) []byte {
				plain = convert.AppendText(plain[:0], args[0], i)
				return p.Append(dst, plain)
			})
		}
	}
	p, _ := convert.CompilePattern(text)
	if t.Kind == types.KindDate || t.Kind == types.KindTimestamp && !p.HasClock && !p.HasZone {
		// By way of the date, the text is worked out once for each day.
		if t.Kind == types.KindTimestamp {
			b.Operands[0] = &plan.Call{Name: b.call.Name, Args: []plan.Expr{coerce(b.call.Args[0], types.Date), b.call.Args[1]}, T: types.String}
			b.AnyForm, b.Cost = true, 1
			return same
		}
		b.Operands[0] = coerce(b.Operands[0], types.Timestamp)
	}
	zone := convert.ZoneOf(t)
	return func(j *job, args []*vec.Vector) *vec.Vector {
		values := args[0].Int64s()
		return j.writeText(func(dst []byte, i int) []byte { return p.Append(dst, values[i], zone) })
	}
}
