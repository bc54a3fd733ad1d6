package hive

import (
	"context"
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/beltran/gohive/hiveserver"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A fetch asks for firstRows, and later for as many as make route.BatchBytes, up to mostRows.
const firstRows, mostRows = 1000, 8 * vec.BatchRows

var errRagged = errors.New("the server sent columns that do not match its own description")

// plainTypes are the types that have a like one of ours. Any other is read as the text that the server prints.
var plainTypes = map[hiveserver.TTypeId]types.Type{
	hiveserver.TTypeId_BOOLEAN_TYPE: types.Bool, hiveserver.TTypeId_TINYINT_TYPE: types.Int32,
	hiveserver.TTypeId_SMALLINT_TYPE: types.Int32, hiveserver.TTypeId_INT_TYPE: types.Int32, hiveserver.TTypeId_BIGINT_TYPE: types.Int64,
	hiveserver.TTypeId_FLOAT_TYPE: types.Float32, hiveserver.TTypeId_DOUBLE_TYPE: types.Float64, hiveserver.TTypeId_BINARY_TYPE: types.Binary,
	hiveserver.TTypeId_DATE_TYPE: types.Date, hiveserver.TTypeId_TIMESTAMP_TYPE: types.Timestamp,
}

func describe(described *hiveserver.TColumnDesc) route.Column {
	column := route.Column{Name: described.ColumnName, Type: types.String}
	if len(described.TypeDesc.Types) == 0 || described.TypeDesc.Types[0].PrimitiveEntry == nil {
		return column
	}
	entry := described.TypeDesc.Types[0].PrimitiveEntry
	column.Native = strings.ToLower(strings.TrimSuffix(entry.Type.String(), "_TYPE"))
	if t, plain := plainTypes[entry.Type]; plain {
		column.Type = t
	} else if entry.Type == hiveserver.TTypeId_DECIMAL_TYPE && entry.TypeQualifiers != nil {
		precision, scale := entry.TypeQualifiers.Qualifiers["precision"], entry.TypeQualifiers.Qualifiers["scale"]
		if precision != nil && scale != nil {
			column.Type, column.Loose = route.DecimalType(int(precision.GetI32Value()), int(scale.GetI32Value()))
		}
	}
	return column
}

// block is the answer to one fetch.
type block struct {
	columns     []column
	rows, bytes int
}

// column is one of a block. Set copies a value that is not null.
type column struct {
	rows, bytes int
	nulls       []byte
	set         func(cells *route.Cells, to, from int) error
}

func wholes[T int8 | int16 | int32 | int64](values []T, nulls []byte) column {
	return column{len(values), 8 * len(values), nulls, func(cells *route.Cells, to, from int) error { return cells.SetInt(to, int64(values[from])) }}
}

func lengths[T string | []byte](values []T) (total int) {
	for _, value := range values {
		total += len(value) + 8
	}
	return total
}

func newColumn(c *hiveserver.TColumn) column {
	switch {
	case c.ByteVal != nil:
		return wholes(c.ByteVal.Values, c.ByteVal.Nulls)
	case c.I16Val != nil:
		return wholes(c.I16Val.Values, c.I16Val.Nulls)
	case c.I32Val != nil:
		return wholes(c.I32Val.Values, c.I32Val.Nulls)
	case c.I64Val != nil:
		return wholes(c.I64Val.Values, c.I64Val.Nulls)
	case c.BoolVal != nil:
		values := c.BoolVal.Values
		return wholes(unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(values))), len(values)), c.BoolVal.Nulls)
	case c.DoubleVal != nil:
		values := c.DoubleVal.Values
		return column{len(values), 8 * len(values), c.DoubleVal.Nulls, func(cells *route.Cells, to, from int) error {
			if cells.Type.Kind == types.KindFloat32 { // the server widens a float by way of its text
				return cells.SetFloat(to, float64(float32(values[from])))
			}
			return cells.SetFloat(to, values[from])
		}}
	case c.BinaryVal != nil:
		values := c.BinaryVal.Values
		return column{len(values), lengths(values), c.BinaryVal.Nulls, func(cells *route.Cells, to, from int) error { return cells.SetRaw(to, values[from]) }}
	case c.StringVal != nil:
		values := c.StringVal.Values
		return column{len(values), lengths(values), c.StringVal.Nulls, func(cells *route.Cells, to, from int) error {
			return cells.SetText(to, unsafe.Slice(unsafe.StringData(values[from]), len(values[from])))
		}}
	}
	return column{}
}

// fetch returns up to that many rows. Only an empty block says that there are no more.
func (op *operation) fetch(ctx context.Context, rows int) (b block, err error) {
	err = op.watch(ctx, func() error {
		fetched, err := call(ctx, op.conn, op.link.FetchResults, &hiveserver.TFetchResultsReq{OperationHandle: op.handle, MaxRows: int64(rows)})
		if err != nil || fetched.Results == nil {
			return err
		}
		if len(fetched.Results.BinaryColumns) > 0 {
			return errors.New("the server packs its results; set hive.server2.thrift.resultset.serialize.in.tasks=false")
		}
		for i, sent := range fetched.Results.Columns {
			c := newColumn(sent)
			if i > 0 && c.rows != b.rows {
				return errRagged
			}
			b.columns, b.rows, b.bytes = append(b.columns, c), c.rows, b.bytes+c.bytes
		}
		return nil
	})
	return b, err
}

type rows struct {
	*operation
	described []route.Column
	block     block
	// taken is how many of the block's rows have been given out.
	taken int
}

// rows describes the result, and closes the operation if it cannot.
func (op *operation) rows(ctx context.Context) (route.Rows, error) {
	r := &rows{operation: op}
	if !op.hasRows {
		return r, nil
	}
	metadata, err := call(ctx, op.conn, op.link.GetResultSetMetadata, &hiveserver.TGetResultSetMetadataReq{OperationHandle: op.handle})
	if err != nil {
		return nil, errors.Join(err, op.Close())
	}
	if metadata.Schema != nil {
		for _, described := range metadata.Schema.Columns {
			r.described = append(r.described, describe(described))
		}
	}
	return r, nil
}

func (r *rows) Columns() []route.Column { return r.described }

func (r *rows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	if r.taken == r.block.rows && r.hasRows {
		wanted := firstRows
		if r.block.rows > 0 {
			wanted = min(mostRows, 1+route.BatchBytes/(r.block.bytes/r.block.rows))
		}
		block, err := r.fetch(ctx, wanted)
		if err != nil {
			return nil, err
		}
		r.block, r.taken, r.hasRows = block, 0, block.rows > 0
	}
	if !r.hasRows {
		return nil, io.EOF
	}
	if len(r.block.columns) != len(want) {
		return nil, errRagged
	}
	count := min(vec.BatchRows, r.block.rows-r.taken)
	cells := route.NewCells(arena, want, count)
	for i, c := range r.block.columns {
		for row := range count {
			if from := r.taken + row; from/8 < len(c.nulls) && c.nulls[from/8]>>(from%8)&1 == 1 {
				cells[i].SetNull(row)
			} else if err := c.set(&cells[i], row, from); err != nil {
				return nil, err
			}
		}
	}
	r.taken += count
	return route.Batch(cells, count), nil
}
