package sqlgen

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// AppendLiteral appends one row of a vector as a literal, or says why the server cannot be given the value.
func AppendLiteral(dst []byte, d *dialect.Dialect, v *vec.Vector, row int) ([]byte, error) {
	if v.IsNull(row) || v.Type.Kind == types.KindNull {
		return append(dst, "null"...), nil
	}
	v, row = v.Locate(row)
	key, args := dialect.Class(v.Type), []string(nil)
	switch v.Type.Kind {
	case types.KindString:
		return d.AppendString(dst, v.Text(v.Spans()[row]))
	case types.KindBool:
		key = strconv.FormatBool(v.Bools()[row])
	case types.KindFloat32:
		key, args = floatLiteral(key, float64(v.Float32s()[row]))
	case types.KindFloat64:
		key, args = floatLiteral(key, v.Float64s()[row])
	case types.KindBinary:
		args = []string{hex.EncodeToString(v.At(v.Spans()[row]))}
	case types.KindInterval:
		length := v.Intervals()[row]
		args = []string{strconv.Itoa(int(length.Months)), strconv.Itoa(int(length.Days)), strconv.FormatInt(length.Micros, 10)}
	case types.KindList, types.KindStruct:
		key = ""
	default:
		text, err := route.AppendText(nil, v, row)
		if err != nil {
			return nil, err
		}
		args = []string{string(text)}
	}
	template := d.Literals[key]
	if template == "" {
		return nil, fmt.Errorf("%s cannot be given the %s %.40s", d.Title, v.Type, convert.AppendText(nil, v, row))
	}
	if strings.Contains(template, "{type}") {
		template = strings.ReplaceAll(template, "{type}", d.CastType(v.Type))
	}
	for i, arg := range args { // no argument holds a brace
		template = strings.ReplaceAll(template, "{"+strconv.Itoa(i)+"}", arg)
	}
	return append(dst, template...), nil
}

// floatLiteral writes an exponent, without which a server would read a decimal.
func floatLiteral(class string, x float64) (key string, args []string) {
	switch {
	case math.IsNaN(x):
		return "nan", nil
	case math.IsInf(x, 1):
		return "inf", nil
	case math.IsInf(x, -1):
		return "-inf", nil
	}
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.Contains(text, "e") {
		text += "e0"
	}
	return class, []string{text}
}

// asNamed returns the values of an argument that is a map[string]any, under whatever name.
func asNamed(arg any) (map[string]any, bool) {
	named := reflect.TypeFor[map[string]any]()
	if arg == nil || !reflect.TypeOf(arg).ConvertibleTo(named) {
		return nil, false
	}
	return reflect.ValueOf(arg).Convert(named).Interface().(map[string]any), true
}

// goLiteral spells a parameter so that it is one operand, whatever stands beside it. A slice is a list for IN.
func goLiteral(d *dialect.Dialect, arg any) (string, error) {
	t, stored, err := convert.FromGo(arg)
	if err != nil {
		return "", err
	}
	if t.Kind != types.KindList || stored == nil {
		text, err := plainLiteral(d, t, stored)
		if d.BareStrings && t.Kind == types.KindString {
			return " " + text + " ", err
		}
		return "(" + text + ")", err
	}
	items := stored.([]any)
	if len(items) == 0 { // SQL has no empty list, and (null) would be wrong after NOT IN
		typed := strings.ReplaceAll(d.Literals["typed null"], "{type}", d.CastType(t.Elem()))
		return "(select " + typed + " from (select 1 as one) nothing_ where 1 = 0)", nil
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i], err = plainLiteral(d, t.Elem(), item); err != nil {
			return "", err
		}
	}
	return "(" + strings.Join(texts, ", ") + ")", nil
}

// plainLiteral leaves the type of an exact number to the server, as a user who wrote it out would.
func plainLiteral(d *dialect.Dialect, t types.Type, stored any) (string, error) {
	if stored != nil && (t.IsInteger() || t.Kind == types.KindDecimal) {
		return convert.Text(t, stored), nil
	}
	text, err := AppendLiteral(nil, d, vec.Repeat(t, stored, 1), 0)
	return string(text), err
}
