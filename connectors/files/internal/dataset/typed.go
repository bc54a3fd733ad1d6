package dataset

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Common is the columns of files that state their own types, each as wide as any file so far has needed.
type Common struct {
	Options *spec.Options
	schema  atomic.Pointer[types.Schema]
}

// Schema returns the columns.
func (c *Common) Schema() types.Schema { return *c.schema.Load() }

// Add takes in the columns of a file, and returns where each of the table's is among them, or -1.
func (c *Common) Add(path string, own types.Schema) ([]int, error) {
	for {
		old := c.schema.Load()
		if old == nil {
			c.schema.CompareAndSwap(nil, &own)
			continue
		}
		names := old.Names()
		if c.Options.UnionByName {
			names = Union(names, own.Names())
		}
		positions, err := Match(names, own.Names(), path, c.Options)
		if err != nil {
			return nil, err
		}
		wider := slices.Clone(*old)
		for i, at := range positions {
			if i == len(wider) {
				wider = append(wider, own[at])
			}
			if at < 0 {
				continue
			}
			common, ok := types.Common(wider[i].Type, own[at].Type)
			if !ok {
				return nil, fmt.Errorf("%s: the column %q is %s, and in the files before it %s", path, names[i], own[at].Type, wider[i].Type)
			}
			wider[i].Type = common
		}
		if c.schema.CompareAndSwap(old, &wider) {
			return positions, nil
		}
	}
}

// Place is Add during a reading. It returns where each wanted column is, and fails if one has had to widen.
func (c *Common) Place(path string, own types.Schema, request Request) ([]int, error) {
	positions, err := c.Add(path, own)
	if err != nil {
		return nil, err
	}
	places := make([]int, len(request.Fields))
	for i, field := range request.Fields {
		if now := c.Schema()[field]; !now.Type.Equal(request.Columns[i].Type) {
			return nil, fmt.Errorf("%s: the column %q needs to be %s, so %w; run again, or add %s",
				path, now.Name, now.Type, driver.ErrSchemaChanged, spec.Spell("union_by_name", true))
		}
		places[i] = positions[field]
	}
	return places, nil
}

// Conform returns a vector's values as a type that is wider than its own, or that its text spells.
func Conform(v *vec.Vector, t types.Type) (*vec.Vector, error) {
	switch same := *v; {
	case v.Type.Equal(t) && v.Type.Enum == t.Enum:
		return v, nil
	case v.Type.Equal(t), v.Type.Kind == types.KindTimestamp && t.Kind == v.Type.Kind && v.Type.Zone != "":
		same.Type = t
		return &same, nil
	}
	builder := vec.NewBuilder(t)
	builder.Reserve(v.Len)
	for row := range v.Len {
		value, ok := conformed(v.Value(row), v.Type, t)
		if !ok {
			return nil, fmt.Errorf("%s does not fit the type %s", convert.AppendText(nil, v, row), t)
		}
		builder.Append(value)
	}
	return builder.Finish(), nil
}

func conformed(value any, from, to types.Type) (any, bool) {
	items, nested := value.([]any)
	switch {
	case value == nil || from.Equal(to):
		return value, true
	case from.Kind == types.KindInt32 && to.Kind == types.KindInt64:
		return int64(value.(int32)), true
	case from.Kind == types.KindFloat32 && to.Kind == types.KindFloat64:
		return float64(value.(float32)), true
	case !nested:
		return convert.ParseText(to, []byte(convert.Text(from, value)))
	}
	ok := from.Kind == to.Kind && len(from.Fields) == len(to.Fields)
	for i := 0; ok && i < len(items); i++ {
		field := min(i, len(to.Fields)-1) // every element of a list has its one field's type
		items[i], ok = conformed(items[i], from.Fields[field].Type, to.Fields[field].Type)
	}
	return items, ok
}

// Guarded runs a call into a library that panics on a damaged file, and gives an error instead.
func Guarded(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return call()
}

// CutDigits is the remark on a column whose nanoseconds were lost.
const CutDigits = "cut times to microseconds"
