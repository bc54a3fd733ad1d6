package output

import (
	"bytes"
	"cmp"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Speller appends one value of a Flat vector that is not null.
type Speller func(dst []byte, v *vec.Vector, row int) []byte

// SpellerOf returns how a column's values are written as fields of text, and whether that is as a cast gives them.
func SpellerOf(field types.Field, options *spec.Options) (spell Speller, plain bool, err error) {
	t := field.Type
	pattern := options.Patterns[field.Name]
	if t.Kind != types.KindTime {
		pattern = cmp.Or(pattern, options.Patterns[""])
	}
	switch {
	case t.IsNested():
		return convert.AppendJSON, false, nil
	case t.IsTemporal() && pattern != "":
		spell, err = patterned(field, pattern, options.Patterns[field.Name] == "")
		return spell, false, err
	case t.IsNumber() && !t.IsInteger() && options.DecimalMark == ",":
		return func(dst []byte, v *vec.Vector, row int) []byte {
			start := len(dst)
			dst = convert.AppendText(dst, v, row)
			if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
				dst[start+point] = ','
			}
			return dst
		}, false, nil
	}
	return convert.AppendText, true, nil
}

// patterned writes dates or times by a pattern. One that is meant for all dates leaves a timestamp its clock.
func patterned(field types.Field, text string, general bool) (Speller, error) {
	pattern, err := convert.CompilePattern(text)
	if err != nil {
		return nil, err
	}
	zone, addClock := convert.ZoneOf(field.Type), general && !pattern.HasClock
	return func(dst []byte, v *vec.Vector, row int) []byte {
		if v.Type.Kind == types.KindDate {
			return pattern.Append(dst, int64(v.Int32s()[row])*types.MicrosPerDay, nil)
		}
		micros := v.Int64s()[row]
		if dst = pattern.Append(dst, micros, zone); addClock {
			_, clock := convert.SplitTimestamp(micros + zone.Offset(micros))
			dst = convert.AppendTime(append(dst, ' '), clock)
		}
		return dst
	}, nil
}

// NullText returns how null is written.
func NullText(options *spec.Options) []byte {
	if len(options.Nulls) > 0 {
		return []byte(options.Nulls[0])
	}
	return nil
}
