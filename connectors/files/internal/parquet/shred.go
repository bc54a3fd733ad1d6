package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// narrowDecimal is the most digits of a decimal that is stored as an int64.
const narrowDecimal = 18

// nodeOf returns a column's part of the Parquet schema. An interval is written as text, as Parquet's own would lose
// its sign and its microseconds.
func nodeOf(field types.Field) (schema.Node, error) {
	const noID = -1
	optional, t := parquet.Repetitions.Optional, field.Type
	if t.IsNested() {
		if len(t.Fields) == 0 {
			return nil, errors.New("a struct without fields cannot be written as Parquet")
		}
		children, err := nodesOf(t.Fields)
		if err != nil {
			return nil, err
		}
		if t.Kind == types.KindList {
			return schema.ListOfWithName(field.Name, children[0], optional, noID)
		}
		return schema.NewGroupNode(field.Name, optional, children, noID)
	}
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical, length := parquet.Types.Int64, -1
	switch t.Kind {
	case types.KindNull:
		physical, logical = parquet.Types.Int32, schema.NullLogicalType{}
	case types.KindBool:
		physical = parquet.Types.Boolean
	case types.KindInt32:
		physical = parquet.Types.Int32
	case types.KindFloat32:
		physical = parquet.Types.Float
	case types.KindFloat64:
		physical = parquet.Types.Double
	case types.KindDecimal:
		if logical = schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale)); t.Precision > narrowDecimal {
			physical, length = parquet.Types.FixedLenByteArray, 16
		}
	case types.KindString, types.KindInterval:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case types.KindBinary:
		physical = parquet.Types.ByteArray
	case types.KindDate:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case types.KindTime:
		logical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case types.KindTimestamp:
		logical = schema.NewTimestampLogicalType(t.Zone != "", schema.TimeUnitMicros)
	}
	return schema.NewPrimitiveNodeLogical(field.Name, optional, logical, physical, length, noID)
}

func nodesOf(fields []types.Field) (nodes schema.FieldList, err error) {
	nodes = make(schema.FieldList, len(fields))
	for i := 0; i < len(fields) && err == nil; i++ {
		nodes[i], err = nodeOf(fields[i])
	}
	return nodes, err
}

// run is some values of one leaf. Only in a nested column does it have levels, and then its values have no nulls.
type run struct {
	values                   *vec.Vector
	definitions, repetitions []uint32
}

// path is where each entry of a nested column has got to on the way down to a leaf.
type path struct {
	// rows has each entry's row in the vector at this depth, or ended where a null or an empty list stopped it.
	rows, definitions, repetitions []uint32
	lists                          uint32
}

const ended = ^uint32(0)

// shred calls visit with a run for each of a column's leaves, in order.
func shred(v *vec.Vector, visit func(run)) {
	if !v.Type.IsNested() {
		visit(run{values: asStored(v)})
		return
	}
	p := path{rows: make([]uint32, v.Len), definitions: make([]uint32, v.Len), repetitions: make([]uint32, v.Len)}
	for row := range p.rows {
		p.rows[row] = uint32(row)
	}
	p.descend(v.Flatten(nil), visit)
}

func (p path) descend(v *vec.Vector, visit func(run)) {
	next := path{lists: p.lists}
	add := func(row, definition, repetition uint32) {
		next.rows, next.definitions = append(next.rows, row), append(next.definitions, definition)
		next.repetitions = append(next.repetitions, repetition)
	}
	if v.Type.Kind == types.KindList {
		next.lists++
	}
	var present []uint32
	for i, row := range p.rows {
		definition, repetition := p.definitions[i], p.repetitions[i]
		switch {
		case row == ended || v.IsNull(int(row)):
			add(ended, definition, repetition)
		case v.Type.Kind != types.KindList:
			add(row, definition+1, repetition)
			present = append(present, row)
		case v.Spans()[row].Len() == 0:
			add(ended, definition+1, repetition)
		default:
			for element := v.Spans()[row].Start(); element < v.Spans()[row].End(); element++ {
				add(uint32(element), definition+2, repetition)
				repetition = next.lists
			}
		}
	}
	for _, child := range v.Children {
		next.descend(child, visit)
	}
	if !v.Type.IsNested() {
		values := v.Take(nil, present)
		values.Nulls = nil
		visit(run{asStored(values), next.definitions, next.repetitions})
	}
}

// asStored returns a leaf's values as they lie in a page. Only strings keep the Dictionary form.
func asStored(v *vec.Vector) *vec.Vector {
	if v.Form == vec.Dictionary && (v.Type.Kind == types.KindString || v.Type.Kind == types.KindBinary) {
		return v
	}
	var out *vec.Vector
	switch v = v.Flatten(nil); {
	case v.Type.Kind == types.KindNull:
		out = vec.Of(types.Int32, make([]int32, v.Len))
	case v.Type.Kind == types.KindDecimal && v.Type.Precision <= narrowDecimal:
		out, _ = lifting(types.Int64, func(n types.Int128) int64 { return int64(n.Lo) })(v, nil, nil)
	case v.Type.Kind == types.KindDecimal:
		out, _ = lifting(v.Type, func(n types.Int128) (b [16]byte) {
			binary.BigEndian.PutUint64(b[:], uint64(n.Hi))
			binary.BigEndian.PutUint64(b[8:], n.Lo)
			return b
		})(v, nil, nil)
	case v.Type.Kind == types.KindInterval:
		builder := vec.NewBuilder(types.String)
		for _, interval := range v.Intervals() {
			builder.AppendBytes(convert.AppendInterval(nil, interval))
		}
		out = builder.Finish()
	default:
		return v
	}
	out.Nulls = v.Nulls
	return out
}
