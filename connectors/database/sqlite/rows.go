package sqlite

import (
	"context"
	"errors"
	"io"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

type rows struct {
	*conn
	stmt    uintptr
	columns []route.Column
	// ready says that the statement stands on a row that has not been read.
	ready bool
}

func (c *conn) Describe(ctx context.Context, sql string) ([]route.Column, error) {
	r, err := c.open(ctx, sql, false)
	if err != nil {
		return nil, err
	}
	return r.columns, r.Close()
}

func (c *conn) Query(ctx context.Context, sql string) (route.Rows, error) {
	return c.open(ctx, sql, true)
}

func (c *conn) open(ctx context.Context, sql string, run bool) (*rows, error) {
	r := &rows{conn: c}
	err := c.do(ctx, func() (err error) {
		if r.stmt, _, err = c.prepareFilled(sql); err != nil {
			return err
		}
		if r.stmt == 0 {
			return errors.New("there is no statement")
		}
		if run {
			if err := r.step(); err != nil {
				return err
			}
		}
		for i := range lib.Xsqlite3_column_count(c.tls, r.stmt) {
			r.columns = append(r.columns, r.describe(i))
		}
		return nil
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// describe leaves the declared type to the dialect, and offers that of the first value.
func (r *rows) describe(i int32) route.Column {
	column := route.Column{
		Name:   libc.GoString(lib.Xsqlite3_column_name(r.tls, r.stmt, i)),
		Native: strings.ToLower(libc.GoString(lib.Xsqlite3_column_decltype(r.tls, r.stmt, i))),
		Type:   types.String,
	}
	switch lib.Xsqlite3_column_type(r.tls, r.stmt, i) {
	case lib.SQLITE_INTEGER:
		column.Type = types.Int64
	case lib.SQLITE_FLOAT:
		column.Type = types.Float64
	case lib.SQLITE_BLOB:
		column.Type = types.Binary
	}
	return column
}

func (r *rows) step() error {
	code := lib.Xsqlite3_step(r.tls, r.stmt)
	r.ready = code == lib.SQLITE_ROW
	return r.check(code)
}

func (r *rows) Columns() []route.Column { return r.columns }

func (r *rows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	if !r.ready {
		return nil, io.EOF
	}
	cells, count := route.NewCells(arena, want, vec.BatchRows), 0
	err := r.do(ctx, func() error {
		for size := 0; r.ready && count < vec.BatchRows && size < route.BatchBytes; count++ {
			size = 0
			for i := range cells {
				if err := r.read(&cells[i], int32(i), count); err != nil {
					return err
				}
				size += len(cells[i].Bytes)
			}
			if err := r.step(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return route.Batch(cells, count), nil
}

// read copies a value, whose class in SQLite need not be its column's.
func (r *rows) read(cells *route.Cells, column int32, row int) error {
	value := lib.Xsqlite3_column_value(r.tls, r.stmt, column)
	switch class := lib.Xsqlite3_value_type(r.tls, value); class {
	case lib.SQLITE_NULL:
		cells.SetNull(row)
		return nil
	case lib.SQLITE_INTEGER:
		return cells.SetInt(row, lib.Xsqlite3_value_int64(r.tls, value))
	case lib.SQLITE_FLOAT:
		return cells.SetFloat(row, lib.Xsqlite3_value_double(r.tls, value))
	case lib.SQLITE_TEXT:
		text := lib.Xsqlite3_value_text(r.tls, value)
		if cells.Type.Kind == types.KindBinary {
			return cells.SetBytes(row, r.bytes(text, value))
		}
		return cells.SetText(row, r.bytes(text, value))
	}
	return cells.SetRaw(row, r.bytes(lib.Xsqlite3_value_blob(r.tls, value), value))
}

func (r *rows) bytes(start, value uintptr) []byte {
	return libc.GoBytes(start, int(lib.Xsqlite3_value_bytes(r.tls, value)))
}

func (r *rows) Close() error {
	r.finalize(r.stmt)
	r.stmt, r.ready = 0, false
	return nil
}
