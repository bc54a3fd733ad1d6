package convert

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// AppendText appends one row of a vector of any type and form, as a cast to string gives it. Null is NULL.
func AppendText(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) || v.Type.Kind == types.KindNull {
		return append(dst, "NULL"...)
	}
	t := &v.Type
	v, row = v.Locate(row)
	switch t.Kind {
	case types.KindBool:
		return strconv.AppendBool(dst, v.Bools()[row])
	case types.KindInt32:
		return AppendInt(dst, int64(v.Int32s()[row]))
	case types.KindInt64:
		return AppendInt(dst, v.Int64s()[row])
	case types.KindFloat32:
		return AppendFloat(dst, float64(v.Float32s()[row]), 32)
	case types.KindFloat64:
		return AppendFloat(dst, v.Float64s()[row], 64)
	case types.KindDecimal:
		return AppendDecimal(dst, v.Decimals()[row], int(t.Scale))
	case types.KindString:
		return append(dst, v.At(v.Spans()[row])...)
	case types.KindBinary:
		return AppendBinary(dst, v.At(v.Spans()[row]))
	case types.KindDate:
		return AppendDate(dst, v.Int32s()[row])
	case types.KindTime:
		return AppendTime(dst, v.Int64s()[row])
	case types.KindTimestamp:
		if t.Zone != "" {
			return AppendZoned(dst, v.Int64s()[row], ZoneOf(*t))
		}
		return AppendTimestamp(dst, v.Int64s()[row])
	case types.KindInterval:
		return AppendInterval(dst, v.Intervals()[row])
	}
	return appendNested(dst, v, row, textStyle)
}

// Text returns a stored value as a cast to string gives it.
func Text(t types.Type, stored any) string {
	return string(AppendText(nil, vec.Repeat(t, stored, 1), 0))
}

// nestedStyle is how lists and structs are written.
type nestedStyle uint8

const (
	textStyle nestedStyle = iota
	jsonStyle
)

func appendNested(dst []byte, v *vec.Vector, row int, style nestedStyle) []byte {
	comma, colon, name, member := ", ", ": ", appendQuoted, appendMember
	if style == jsonStyle {
		comma, colon, name, member = ",", ":", AppendJSONString, AppendJSON
	}
	if v.Type.Kind == types.KindList {
		dst = append(dst, '[')
		span := v.Spans()[row]
		for i := span.Start(); i < span.End(); i++ {
			if i > span.Start() {
				dst = append(dst, comma...)
			}
			dst = member(dst, v.Children[0], i)
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i, child := range v.Children {
		if i > 0 {
			dst = append(dst, comma...)
		}
		dst = member(append(name(dst, []byte(v.Type.Fields[i].Name)), colon...), child, row)
	}
	return append(dst, '}')
}

// appendMember quotes a value within a list or a struct if it could be misread.
func appendMember(dst []byte, v *vec.Vector, row int) []byte {
	start := len(dst)
	if dst = AppendText(dst, v, row); v.IsNull(row) || v.Type.IsNested() || v.Type.Kind == types.KindNull {
		return dst
	}
	text := dst[start:]
	if len(text) > 0 && len(bytes.TrimSpace(text)) == len(text) && !equalFold(asString(text), "null") &&
		!bytes.ContainsAny(text, `"'(),:=[]{}`) {
		return dst
	}
	return appendQuoted(dst[:start], bytes.Clone(text))
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}

// AppendBinary appends bytes with \xAB for each that is not printable ASCII, or is a quote or a backslash.
func AppendBinary(dst, value []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range value {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// ParseBinary appends the bytes that AppendBinary wrote as text.
func ParseBinary(dst, text []byte) ([]byte, bool) {
	for {
		plain, escape, found := bytes.Cut(text, []byte(`\`))
		if dst = append(dst, plain...); !found || len(escape) < 3 || escape[0] != 'x' {
			return dst, !found
		}
		var err error
		if dst, err = hex.AppendDecode(dst, escape[1:3]); err != nil {
			return dst, false
		}
		text = escape[3:]
	}
}

// AppendJSON appends one row of a vector of any type and form as JSON. Numbers keep every digit, NaN and the
// infinities are null, timestamps follow RFC 3339 (without an offset if they have no zone), and binaries are base64.
func AppendJSON(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) || v.Type.Kind == types.KindNull {
		return append(dst, "null"...)
	}
	stored, at := v.Locate(row)
	switch v.Type.Kind {
	case types.KindFloat32:
		return appendJSONFloat(dst, float64(stored.Float32s()[at]), 32)
	case types.KindFloat64:
		return appendJSONFloat(dst, stored.Float64s()[at], 64)
	case types.KindString:
		return AppendJSONString(dst, stored.At(stored.Spans()[at]))
	case types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), stored.At(stored.Spans()[at])), '"')
	case types.KindDate, types.KindTime, types.KindInterval:
		return append(AppendText(append(dst, '"'), v, row), '"')
	case types.KindTimestamp:
		return append(appendRFC3339(append(dst, '"'), stored.Int64s()[at], v.Type), '"')
	case types.KindList, types.KindStruct:
		return appendNested(dst, stored, at, jsonStyle)
	}
	return AppendText(dst, v, row)
}

func appendJSONFloat(dst []byte, value float64, bits int) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(dst, "null"...)
	}
	return AppendFloat(dst, value, bits)
}

func appendRFC3339(dst []byte, micros int64, t types.Type) []byte {
	offset := ZoneOf(t).Offset(micros)
	if offset%types.MicrosPerMinute != 0 {
		offset = 0 // the standard has no seconds in an offset
	}
	days, clock := SplitTimestamp(micros + offset)
	dst = AppendTime(append(AppendDate(dst, days), 'T'), clock)
	switch {
	case t.Zone == "":
		return dst
	case offset == 0:
		return append(dst, 'Z')
	}
	return appendOffset(dst, offset, true)
}

// AppendJSONString appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendJSONString(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	dst = append(dst, '"')
	plain := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, text[plain:i]...), i+1
		if short := bytes.IndexByte([]byte("\"\\\n\r\t\b\f"), c); short >= 0 {
			dst = append(dst, '\\', `"\nrtbf`[short])
		} else {
			dst = hex.AppendEncode(append(dst, `\u00`...), text[i:i+1])
		}
	}
	return append(append(dst, text[plain:]...), '"')
}

// ParseText reads text, without surrounding space, as a stored value of a type that is not nested. It is the slow
// path beside the typed parsers, and never rounds a decimal or an integer. A timestamp without a zone takes text with
// an offset as UTC.
func ParseText(t types.Type, text []byte) (stored any, ok bool) {
	switch t.Kind {
	case types.KindBool:
		return ParseLooseBool(text)
	case types.KindInt32:
		n, ok := ParseInt(text)
		return int32(n), ok && int64(int32(n)) == n
	case types.KindInt64:
		return ParseInt(text)
	case types.KindFloat32:
		return ParseFloat32(text)
	case types.KindFloat64:
		return ParseFloat(text)
	case types.KindDecimal:
		return ParseDecimalExact(text, int(t.Precision), int(t.Scale))
	case types.KindString:
		return string(text), true
	case types.KindBinary:
		return ParseBinary([]byte{}, text)
	case types.KindDate:
		return ParseDate(text)
	case types.KindTime:
		return ParseTime(text)
	case types.KindTimestamp:
		return ParseInZone(text, ZoneOf(t))
	case types.KindInterval:
		return ParseInterval(text)
	}
	return nil, false
}

// ParseInZone reads a timestamp as an instant. Text without an offset is a wall-clock time in the zone.
func ParseInZone(text []byte, zone *Zone) (int64, bool) {
	micros, shape, ok := ParseTimestamp(text)
	if ok && shape&HasOffset == 0 {
		micros = zone.ToUTC(micros)
	}
	return micros, ok
}
