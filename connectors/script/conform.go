package script

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// maxExact is the greatest integer up to which a float64, the one number of R and JavaScript, holds them all.
const maxExact = 1 << 53

// sureDigits is how many digits of a float64 are not the noise of binary arithmetic, as in 1.1 * 3.
const sureDigits = 15

// conform returns a script's result in the declared columns, or an error if that would change or lose a value.
func conform(table *vec.Table, declared types.Schema) (*vec.Table, error) {
	got, want := table.Schema.Names(), declared.Names()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		return nil, fmt.Errorf("the result has the columns %q, but %q are expected; the option Outputs declares them", got, want)
	}
	out := &vec.Table{Schema: declared}
	rows := 0
	for _, batch := range table.Batches {
		columns := make([]*vec.Vector, len(declared))
		for i, field := range declared {
			var row int
			var err error
			if columns[i], row, err = retyped(batch.Columns[slices.Index(got, field.Name)], field.Type); err != nil {
				return nil, fmt.Errorf("the column %q, row %d: %w", field.Name, rows+row+1, err)
			}
		}
		out.Batches, rows = append(out.Batches, &vec.Batch{Len: batch.Len, Columns: columns}), rows+batch.Len
	}
	return out, nil
}

// retyped returns the same values in another type, or the first row where that cannot be.
func retyped(v *vec.Vector, to types.Type) (_ *vec.Vector, row int, err error) {
	if v.Type.Equal(to) {
		return v, 0, nil
	}
	v = v.Flatten(nil)
	builder := vec.NewBuilder(to)
	builder.Reserve(v.Len)
	floatToInt := v.Type.Kind == types.KindFloat64 && to.Kind == types.KindInt64
	for row := range v.Len {
		if floatToInt && !v.IsNull(row) {
			if x := v.Float64s()[row]; x >= -maxExact && x <= maxExact && x == float64(int64(x)) {
				builder.AppendInt64(int64(x))
				continue
			}
		}
		stored, err := storeExactly(to, convert.ToGo(v.Type, v.Value(row)))
		if err != nil {
			return nil, row, err
		}
		builder.Append(stored)
	}
	return builder.Finish(), 0, nil
}

// storeExactly is convert.Store for a value from a script, whose large floats may be integers that were rounded.
func storeExactly(t types.Type, value any) (any, error) {
	if x, ok := value.(float64); ok && t.IsNumber() && !t.IsFloat() && (x > maxExact || x < -maxExact) {
		return nil, fmt.Errorf("%v is beyond ±2^53, where the script's numbers are not exact", x)
	}
	if text, ok := value.(string); ok && (t.IsNumber() || t.Kind == types.KindBool) {
		return nil, fmt.Errorf("%.60q is text, not %s", text, t)
	}
	stored, err := convert.Store(t, value)
	if x, ok := value.(float64); ok && err != nil && t.Kind == types.KindDecimal && math.Abs(x) < math.Pow10(sureDigits-1-int(t.Scale)) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', sureDigits, 64), 64)
		stored, err = convert.Store(t, x)
	}
	if err != nil && !t.IsNested() {
		return nil, fmt.Errorf("%.60q does not fit %s exactly", fmt.Sprint(value), t)
	}
	return stored, err
}

// exactFloat returns a number as a float64, if it would come back from that unchanged.
func exactFloat(v *vec.Vector, row int, language string) (float64, error) {
	switch v.Type.Kind {
	case types.KindFloat32:
		return float64(v.Float32s()[row]), nil
	case types.KindFloat64:
		return v.Float64s()[row], nil
	case types.KindInt32:
		return float64(v.Int32s()[row]), nil
	case types.KindInt64:
		if n := v.Int64s()[row]; n >= -maxExact && n <= maxExact {
			return float64(n), nil
		}
	default:
		digits := v.Decimals()[row]
		x := convert.DecimalToFloat(digits, int(v.Type.Scale))
		back, ok := convert.ParseDecimalExact(strconv.AppendFloat(nil, x, 'f', -1, 64), int(v.Type.Precision), int(v.Type.Scale))
		if ok && back == digits && x >= -maxExact && x <= maxExact {
			return x, nil
		}
	}
	return 0, fmt.Errorf("%s has more digits than a number in %s holds; convert the column to string or float64 first",
		convert.AppendText(nil, v, row), language)
}

// sent remembers the columns that an interpreter was given, by the names that they have there.
type sent map[string]types.Field

// restore gives the columns of a cell's result the names that they went in with, and those types that the language
// could not tell apart, if the values still fit.
func (s sent) restore(table *vec.Table) *vec.Table {
	for i, field := range table.Schema {
		original, known := s[field.Name]
		if !known {
			continue
		}
		if !slices.Contains(table.Schema.Names(), original.Name) {
			table.Schema[i].Name = original.Name
		}
		if !blurred(original.Type, field.Type) {
			continue
		}
		if original.Type.Kind == types.KindDate && !atMidnight(table.Column(i)) {
			continue
		}
		hinted := slices.Clone(table.Schema)
		hinted[i].Type = original.Type
		if fitted, err := conform(table, hinted); err == nil {
			table = fitted
		}
	}
	return table
}

func atMidnight(timestamps *vec.Vector) bool {
	for row := range timestamps.Len {
		if !timestamps.IsNull(row) && timestamps.Int64s()[row]%types.MicrosPerDay != 0 {
			return false
		}
	}
	return true
}

// blurred reports whether a column of the type original may come back as got without having been changed.
func blurred(original, got types.Type) bool {
	switch {
	case got.Kind == types.KindNull:
		return true
	case original.IsNumber():
		return got.IsNumber() && original.Kind != types.KindFloat32
	}
	return got.Kind == types.KindTimestamp && (got.Zone == "" || got.Zone == "UTC") && original.IsTemporal() && original.Kind != types.KindTime
}
