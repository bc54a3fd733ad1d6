package dataflow

import (
	"fmt"
	"time"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Row is one row, seen from Go. It is valid only during the call or the turn of the loop that received it.
//
// The typed getters never guess: a null, an unknown name or another type fails the run, naming the column.
// Test with IsNull first, or use Get.
type Row struct {
	inputs  lookup
	batch   *vec.Batch
	index   int
	outputs lookup
	results []*vec.Vector // the fixed-width outputs, which are set in place
	boxed   []any         // this row's other outputs
	err     error
}

// lookup finds columns by name, quickly for the few names that a row function uses over and over.
type lookup struct {
	schema types.Schema
	names  []string
	places []int
}

func (l *lookup) find(name string) (int, error) {
	for i, known := range l.names {
		if known == name {
			return l.places[i], nil
		}
	}
	place, err := l.schema.Find(name)
	if err == nil && len(l.names) < 32 {
		l.names, l.places = append(l.names, name), append(l.places, place)
	}
	return place, err
}

func (r *Row) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Row) column(name string) *vec.Vector {
	i, err := r.inputs.find(name)
	if err != nil {
		r.fail(err)
		return nil
	}
	return r.batch.Columns[i]
}

// present returns the named column if it is not null in this row.
func (r *Row) present(name string) *vec.Vector {
	v := r.column(name)
	if v != nil && v.IsNull(r.index) {
		r.fail(fmt.Errorf("the column %q is null; test it with IsNull first", name))
		return nil
	}
	return v
}

func (r *Row) mismatch(name string, v *vec.Vector, getter string) {
	r.fail(fmt.Errorf("the column %q is %s, which %s cannot read", name, v.Type, getter))
}

// IsNull reports whether the column is null.
func (r *Row) IsNull(name string) bool {
	v := r.column(name)
	return v == nil || v.IsNull(r.index)
}

// Get returns the value of a column of any type, or nil for null.
func (r *Row) Get(name string) any {
	if v := r.column(name); v != nil {
		return convert.ToGo(v.Type, v.Value(r.index))
	}
	return nil
}

// Values returns what Get gives for each column, in order.
func (r *Row) Values() []any {
	values := make([]any, len(r.batch.Columns))
	for i, v := range r.batch.Columns {
		values[i] = convert.ToGo(v.Type, v.Value(r.index))
	}
	return values
}

// Int returns the value of an integer column.
func (r *Row) Int(name string) int64 {
	switch v := r.present(name); {
	case v == nil:
	case v.Type.Kind == types.KindInt64:
		return v.Int64s()[r.index]
	case v.Type.Kind == types.KindInt32:
		return int64(v.Int32s()[r.index])
	default:
		r.mismatch(name, v, "Int")
	}
	return 0
}

// Float returns the value of a float or integer column.
func (r *Row) Float(name string) float64 {
	switch v := r.present(name); {
	case v == nil:
	case v.Type.Kind == types.KindFloat64:
		return v.Float64s()[r.index]
	case v.Type.Kind == types.KindFloat32:
		return float64(v.Float32s()[r.index])
	case v.Type.IsInteger():
		return float64(r.Int(name))
	default:
		r.mismatch(name, v, "Float")
	}
	return 0
}

// Text returns the value of a string column.
func (r *Row) Text(name string) string { return getAs[string](r, name, "Text") }

// Bool returns the value of a bool column.
func (r *Row) Bool(name string) bool { return getAs[bool](r, name, "Bool") }

// Time returns the value of a date or timestamp column. One that has no zone is given in UTC.
func (r *Row) Time(name string) time.Time { return getAs[time.Time](r, name, "Time") }

func getAs[T any](r *Row, name, getter string) (value T) {
	if v := r.present(name); v != nil {
		var ok bool
		if value, ok = convert.ToGo(v.Type, v.Value(r.index)).(T); !ok {
			r.mismatch(name, v, getter)
		}
	}
	return value
}

// Set gives a declared output its value for this row. Nil is null, as is an output that is never set.
func (r *Row) Set(name string, value any) {
	i, err := r.outputs.find(name)
	if err != nil {
		r.fail(fmt.Errorf("among the declared outputs there is %w", err))
		return
	}
	t := r.outputs.schema[i].Type
	if v := r.results[i]; v != nil && setDirectly(v, r.index, value) {
		r.boxed[i], v.Nulls[r.index] = nil, false
		return
	} else if v != nil {
		v.Nulls[r.index] = true
	}
	if r.boxed[i], err = convert.Store(t, value); err != nil {
		r.fail(fmt.Errorf("the output %q: %w", name, err))
	}
}

// setDirectly stores the commonest values without a second conversion.
func setDirectly(v *vec.Vector, row int, value any) bool {
	switch x := value.(type) {
	case float64:
		if v.Type.Kind == types.KindFloat64 {
			v.Float64s()[row] = x
			return true
		}
	case int64:
		if v.Type.Kind == types.KindInt64 {
			v.Int64s()[row] = x
			return true
		}
	}
	return false
}

// MarshalJSON writes the row as an object.
func (r *Row) MarshalJSON() ([]byte, error) {
	rows := &vec.Vector{Type: types.Struct(r.inputs.schema...), Len: r.batch.Len, Children: r.batch.Columns}
	return convert.AppendJSON(nil, rows, r.index), nil
}
