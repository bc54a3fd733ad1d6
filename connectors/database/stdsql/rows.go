package stdsql

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

type rows struct {
	conn    *conn
	rows    *sql.Rows
	columns []route.Column
	// stop cancels the statement, whose context outlives that of any one call.
	stop context.CancelFunc
	// ready says that the cursor stands on a row that has not been read.
	ready bool
}

func (c *conn) Query(ctx context.Context, text string) (route.Rows, error) {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	result, err := c.runner(text).QueryContext(running, text)
	if err != nil {
		stop()
		return nil, c.explain(ctx, err)
	}
	r := &rows{conn: c, rows: result, stop: stop}
	described, err := result.ColumnTypes()
	for _, column := range described {
		r.columns = append(r.columns, describe(column))
	}
	if err == nil {
		r.ready, err = result.Next(), result.Err()
	}
	if err != nil {
		r.Close()
		return nil, c.explain(ctx, err)
	}
	return r, nil
}

var scanTypes = map[reflect.Type]types.Type{
	reflect.TypeFor[sql.NullBool](): types.Bool, reflect.TypeFor[sql.NullFloat64](): types.Float64,
	reflect.TypeFor[sql.NullByte](): types.Int32, reflect.TypeFor[sql.NullInt16](): types.Int32,
	reflect.TypeFor[sql.NullInt32](): types.Int32, reflect.TypeFor[sql.NullInt64](): types.Int64,
	reflect.TypeFor[sql.NullTime](): types.Timestamp, reflect.TypeFor[time.Time](): types.Timestamp,
}

var namedTypes = map[string]types.Type{
	"date": types.Date, "time": types.Time, "datetime": types.Timestamp, "datetimeoffset": types.Zoned("UTC"),
	"timestamp with time zone": types.Zoned("UTC"), "binary": types.Binary, "varbinary": types.Binary, "image": types.Binary, "raw": types.Binary,
}

func describe(described *sql.ColumnType) route.Column {
	column := route.Column{Name: described.Name(), Type: types.String, Native: strings.ToLower(described.DatabaseTypeName())}
	if signed, unsigned := strings.CutPrefix(column.Native, "unsigned "); unsigned {
		column.Native = strings.Replace(" "+signed, " int", " integer", 1)[1:] + " unsigned"
	}
	scanned := described.ScanType()
	precision, scale, sized := described.DecimalSize()
	if t, named := namedTypes[column.Native]; named {
		column.Type = t
	} else if strings.HasSuffix(column.Native, "blob") {
		column.Type = types.Binary
	} else if column.Native == "decimal" || column.Native == "numeric" || column.Native == "number" {
		if !sized || precision > 1000 { // drivers report an undeclared size as a huge one
			precision, scale = 0, 0
		}
		column.Type, column.Loose = route.DecimalType(int(precision), int(scale))
	} else if t, nullable := scanTypes[scanned]; nullable {
		column.Type = t
	} else if scanned != nil && scanned.Kind() <= reflect.Float64 {
		column.Type, _ = convert.TypeOf(scanned)
	}
	return column
}

func (r *rows) Columns() []route.Column { return r.columns }

// cell takes a value straight from the driver, so that database/sql neither converts nor copies it.
type cell struct {
	*route.Cells
	row *int
	err *error
}

func (c cell) Scan(value any) error {
	*c.err = set(c.Cells, *c.row, value)
	return *c.err
}

func (r *rows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	if !r.ready {
		return nil, io.EOF
	}
	defer context.AfterFunc(ctx, r.stop)()
	cells, count := route.NewCells(arena, want, vec.BatchRows), 0
	var misfit error
	targets := make([]any, len(cells))
	for i := range cells {
		targets[i] = &cell{&cells[i], &count, &misfit}
	}
	for size := 0; r.ready && count < vec.BatchRows && size < route.BatchBytes; count++ {
		if err := r.rows.Scan(targets...); misfit != nil {
			return nil, misfit
		} else if err != nil {
			return nil, r.conn.explain(ctx, err)
		}
		size, r.ready = 0, r.rows.Next()
		for i := range cells {
			size += len(cells[i].Bytes)
		}
	}
	return route.Batch(cells, count), r.conn.explain(ctx, r.rows.Err())
}

func set(c *route.Cells, row int, value any) error {
	switch value := value.(type) {
	case nil:
		c.SetNull(row)
		return nil
	case int64:
		return c.SetInt(row, value)
	case float64:
		return c.SetFloat(row, value)
	case float32:
		return c.SetFloat(row, float64(value))
	case string:
		return c.SetText(row, []byte(value))
	case []byte:
		if c.Type.Kind == types.KindBinary {
			return c.SetBytes(row, value)
		}
		return c.SetText(row, value)
	case time.Time:
		_, offset := value.Zone()
		wall := value.UnixMicro() + int64(offset)*types.MicrosPerSecond
		if _, clock := convert.SplitTimestamp(wall); c.Type.Kind == types.KindTime {
			return c.SetText(row, convert.AppendTime(nil, clock))
		} else if c.Type.Zone != "" {
			return c.SetMoment(row, value.UnixMicro())
		}
		return c.SetMoment(row, wall)
	}
	return c.SetText(row, fmt.Append(nil, value))
}

// Close cancels a statement that has rows left, since a driver would otherwise read them all.
func (r *rows) Close() error {
	defer r.stop()
	if r.ready {
		r.stop()
	}
	r.ready = false
	_ = r.rows.Close() // whatever failed before the last row has been reported
	return nil
}
