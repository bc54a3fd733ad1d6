package arrowconv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Record returns a batch as a record of the schema that ArrowSchema gave.
// It shares the batch's memory, and takes what more it needs from the arena, so it is valid for as long as both are.
func Record(arena *vec.Arena, schema *arrow.Schema, batch *vec.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(batch.Columns))
	for i, v := range batch.Columns {
		data, err := export(arena, schema.Field(i).Type, v.Flatten(arena))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(batch.Len)), nil
}

var errTooLarge = errors.New("a batch of its values is over Arrow's limit of 2 GB")

func export(arena *vec.Arena, to arrow.DataType, v *vec.Vector) (arrow.ArrayData, error) {
	if v.Type.Kind == types.KindNull {
		return array.NewData(to, v.Len, []*memory.Buffer{nil}, nil, v.Len, 0), nil
	}
	buffers, nulls := []*memory.Buffer{nil}, 0
	if v.Nulls != nil {
		valid := pack(arena, v.Nulls, false)
		buffers[0], nulls = valid, v.Len-bitutil.CountSetBits(valid.Bytes(), 0, v.Len)
	}
	children := v.Children
	switch v.Type.Kind {
	case types.KindBool:
		buffers = append(buffers, pack(arena, v.Bools(), true))
	case types.KindString, types.KindBinary, types.KindList:
		offsets, err := offsetsOf(arena, v)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(offsets)))
		if v.Type.Kind == types.KindList {
			children = []*vec.Vector{elementsOf(v, offsets)}
		} else {
			buffers = append(buffers, memory.NewBufferBytes(bytesOf(arena, v, offsets)))
		}
	case types.KindInterval:
		values := make([]arrow.MonthDayNanoInterval, v.Len)
		for row, d := range v.Intervals() {
			if values[row] = (arrow.MonthDayNanoInterval{Months: d.Months, Days: d.Days, Nanoseconds: d.Micros * 1000}); !v.IsNull(row) &&
				values[row].Nanoseconds/1000 != d.Micros {
				return nil, errors.New("an interval has more hours than Arrow can hold")
			}
		}
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(values)))
	case types.KindStruct:
	default:
		buffers = append(buffers, memory.NewBufferBytes(v.Data))
	}
	childData := make([]arrow.ArrayData, len(children))
	for i, child := range children {
		var err error
		if childData[i], err = export(arena, to.(arrow.NestedType).Fields()[i].Type, child); err != nil {
			return nil, err
		}
	}
	return array.NewData(to, v.Len, buffers, childData, nulls, 0), nil
}

// pack returns a bitmap that is set where a flag has the given value.
func pack(arena *vec.Arena, flags []bool, set bool) *memory.Buffer {
	const gatherLowBits = 0x0102040810204080 // multiplying by it moves the low bit of each byte into the top byte
	bits, bytes, flip := vec.Alloc[byte](arena, (len(flags)+7)/8), vec.Of(types.Bool, flags).Data, byte(0xff)
	if set {
		flip = 0
	}
	for i := range len(flags) / 8 {
		bits[i] = byte(binary.LittleEndian.Uint64(bytes[8*i:])*gatherLowBits>>56) ^ flip
	}
	for i := len(flags) &^ 7; i < 8*len(bits); i++ {
		bitutil.SetBitTo(bits, i, i < len(flags) && flags[i] == set)
	}
	return memory.NewBufferBytes(bits)
}

func offsetsOf(arena *vec.Arena, v *vec.Vector) ([]int32, error) {
	offsets, total := vec.Alloc[int32](arena, v.Len+1), 0
	offsets[0] = 0
	for row, span := range v.Spans() {
		if v.Nulls == nil || !v.Nulls[row] {
			total += span.Len()
		}
		offsets[row+1] = int32(total)
	}
	if total > math.MaxInt32 {
		return nil, errTooLarge
	}
	return offsets, nil
}

func bytesOf(arena *vec.Arena, v *vec.Vector, offsets []int32) []byte {
	const short = 16 // short values move as one block, whose excess the next value overwrites
	total := int(offsets[v.Len])
	data := vec.Alloc[byte](arena, total+short)
	for row, span := range v.Spans() {
		if span.Len() <= short && span.Start()+short <= len(v.Bytes) {
			*(*[short]byte)(data[offsets[row]:]) = [short]byte(v.Bytes[span.Start():])
		} else {
			copy(data[offsets[row]:offsets[row+1]], v.At(span))
		}
	}
	return data[:total:total]
}

func elementsOf(v *vec.Vector, offsets []int32) *vec.Vector {
	rows := make([]uint32, 0, offsets[v.Len])
	for row, span := range v.Spans() {
		for i := range offsets[row+1] - offsets[row] {
			rows = append(rows, uint32(span.Start())+uint32(i))
		}
	}
	return v.Children[0].Take(nil, rows)
}
