package postgres

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// binaryTypes are fetched in the binary format. Any other type comes as text.
var binaryTypes = map[uint32]types.Type{
	pgtype.BoolOID: types.Bool, pgtype.Int2OID: types.Int32, pgtype.Int4OID: types.Int32, pgtype.Int8OID: types.Int64,
	pgtype.Float4OID: types.Float32, pgtype.Float8OID: types.Float64, pgtype.ByteaOID: types.Binary,
	pgtype.DateOID: types.Date, pgtype.TimeOID: types.Time, pgtype.TimestampOID: types.Timestamp,
	pgtype.TimestamptzOID: types.Zoned("UTC"), pgtype.IntervalOID: types.Interval,
}

var builtinTypes = sync.OnceValue(pgtype.NewMap)

// epochDays is PostgreSQL's day 0, 2000-01-01, as days since 1970.
const epochDays = 10957

func describe(fields []pgconn.FieldDescription) []route.Column {
	columns := make([]route.Column, len(fields))
	for i, field := range fields {
		column := route.Column{Name: field.Name, Type: types.String, Native: "type " + strconv.Itoa(int(field.DataTypeOID))}
		if known, ok := builtinTypes().TypeForOID(field.DataTypeOID); ok {
			column.Native = known.Name
		}
		if t, ok := binaryTypes[field.DataTypeOID]; ok {
			column.Type = t
		} else if field.DataTypeOID == pgtype.NumericOID {
			const header = 4
			precision, scale := int(field.TypeModifier-header)>>16, int(field.TypeModifier-header)&0xffff
			column.Type, column.Loose = route.DecimalType(precision, scale)
		}
		columns[i] = column
	}
	return columns
}

type rows struct {
	*conn
	columns []route.Column
	oids    []uint32
	reader  *pgconn.ResultReader
	// stop cancels the statement, whose context outlives that of any one call.
	stop context.CancelFunc
	// ready says that the reader stands on a row that has not been decoded.
	ready bool
}

func (c *conn) Query(ctx context.Context, sql string) (route.Rows, error) {
	statement, err := c.pg.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	r := &rows{conn: c, columns: describe(statement.Fields)}
	formats := make([]int16, len(statement.Fields))
	for i, field := range statement.Fields {
		if r.oids = append(r.oids, 0); binaryTypes[field.DataTypeOID].Kind != types.KindNull {
			r.oids[i], formats[i] = field.DataTypeOID, pgtype.BinaryFormatCode
		}
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	r.reader, r.stop = c.pg.ExecPrepared(running, "", nil, nil, formats), stop
	if err := r.advance(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *rows) advance(ctx context.Context) error {
	if r.ready = r.reader.NextRow(); r.ready {
		return nil
	}
	_, err := r.reader.Close()
	r.stop()
	return r.explain(ctx, err)
}

func (r *rows) Columns() []route.Column { return r.columns }

func (r *rows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	if !r.ready {
		return nil, io.EOF
	}
	defer context.AfterFunc(ctx, r.stop)()
	cells, count := route.NewCells(arena, want, vec.BatchRows), 0
	for size := 0; r.ready && count < vec.BatchRows && size < route.BatchBytes; count++ {
		for i, value := range r.reader.Values() {
			if value == nil {
				cells[i].SetNull(count)
			} else if err := decode(&cells[i], count, r.oids[i], value); err != nil {
				return nil, err
			}
			size += len(value)
		}
		if err := r.advance(ctx); err != nil {
			return nil, err
		}
	}
	return route.Batch(cells, count), ctx.Err()
}

// decode sets a row from a value in the binary format of that type, or in text if the OID is 0.
func decode(c *route.Cells, row int, oid uint32, value []byte) error {
	wire := binary.BigEndian
	switch oid {
	case pgtype.BoolOID:
		return c.SetInt(row, int64(value[0]))
	case pgtype.Int2OID:
		return c.SetInt(row, int64(int16(wire.Uint16(value))))
	case pgtype.Int4OID:
		return c.SetInt(row, int64(int32(wire.Uint32(value))))
	case pgtype.Int8OID:
		return c.SetInt(row, int64(wire.Uint64(value)))
	case pgtype.Float4OID:
		return c.SetFloat(row, float64(math.Float32frombits(wire.Uint32(value))))
	case pgtype.Float8OID:
		return c.SetFloat(row, math.Float64frombits(wire.Uint64(value)))
	case pgtype.ByteaOID:
		return c.SetRaw(row, value)
	case pgtype.DateOID:
		days := int64(int32(wire.Uint32(value))) + epochDays
		if days < convert.MinDay || days > convert.MaxDay {
			return c.Misfit([]byte("infinity"))
		}
		return c.SetMoment(row, days*types.MicrosPerDay)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		micros := int64(wire.Uint64(value))
		if days := micros / types.MicrosPerDay; days < convert.MinDay || days > convert.MaxDay-epochDays {
			return c.Misfit([]byte("infinity"))
		}
		return c.SetMoment(row, micros+epochDays*types.MicrosPerDay)
	case pgtype.TimeOID:
		var room [32]byte
		if micros := int64(wire.Uint64(value)); micros < types.MicrosPerDay {
			return c.SetText(row, convert.AppendTime(room[:0], micros))
		}
		return c.Misfit([]byte("24:00:00"))
	case pgtype.IntervalOID:
		length := types.Duration{Micros: int64(wire.Uint64(value)), Days: int32(wire.Uint32(value[8:])), Months: int32(wire.Uint32(value[12:]))}
		if c.Type.Kind != types.KindInterval {
			return c.SetText(row, convert.AppendInterval(nil, length))
		}
		c.Intervals()[row] = length
		return nil
	}
	return c.SetText(row, value)
}

// Close cancels a statement that has rows left, and waits until the session is ready for another.
func (r *rows) Close() error {
	if r.stop(); !r.ready {
		return nil
	}
	r.ready = false
	if _, err := r.reader.Close(); err != nil && r.pg.IsClosed() {
		return route.Lost(err)
	}
	return nil
}
