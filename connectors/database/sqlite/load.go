package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// valuesPerInsert is enough to make the cost of starting a statement small, and keeps its program in the cache.
const valuesPerInsert = 512

// inserter binds several rows to each INSERT, and the last few of a batch to an INSERT of one row.
type inserter struct {
	*conn
	schema    types.Schema
	many, one uintptr
	manyRows  int

	// Text is gathered in pending, then copied to memory that SQLite may point into.
	pending []byte
	texts   []boundText
	memory  uintptr
	room    int
}

type boundText struct {
	parameter     int32
	start, length int
	blob          bool
}

func (c *conn) Load(ctx context.Context, target route.Target) (route.Inserter, error) {
	in := &inserter{conn: c, schema: target.Schema, manyRows: max(1, valuesPerInsert/len(target.Columns))}
	// Without OR FAIL, SQLite journals each statement of several rows. The load's transaction undoes a failure.
	head := "insert or fail into " + target.Table + " (" + strings.Join(target.Columns, ", ") + ") values "
	row := "(?" + strings.Repeat(",?", len(target.Columns)-1) + ")"
	err := c.do(ctx, func() (err error) {
		if in.one, _, err = c.prepare(head + row); err == nil {
			in.many, _, err = c.prepare(head + row + strings.Repeat(","+row, in.manyRows-1))
		}
		return err
	})
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *inserter) Insert(ctx context.Context, batch *vec.Batch) error {
	return in.do(ctx, func() error {
		for from := 0; from < batch.Len; {
			stmt, rows := in.many, in.manyRows
			if batch.Len-from < rows {
				stmt, rows = in.one, 1
			}
			if err := in.insert(stmt, batch, from, from+rows); err != nil {
				return err
			}
			from += rows
		}
		return nil
	})
}

func (in *inserter) insert(stmt uintptr, batch *vec.Batch, from, to int) error {
	in.pending, in.texts = in.pending[:0], in.texts[:0]
	for i, column := range batch.Columns {
		for row := from; row < to; row++ {
			if err := in.bind(stmt, int32((row-from)*len(batch.Columns)+i+1), column, row); err != nil {
				return fmt.Errorf("column %q: %w", in.schema[i].Name, err)
			}
		}
	}
	if len(in.pending) >= in.room {
		libc.Xfree(in.tls, in.memory)
		in.room = 2*len(in.pending) + 1
		if in.memory = libc.Xmalloc(in.tls, libc.Tsize_t(in.room)); in.memory == 0 {
			in.room = 0
			return errors.New("out of memory")
		}
	}
	copy(libc.GoBytes(in.memory, in.room), in.pending)
	for _, text := range in.texts {
		bind := lib.Xsqlite3_bind_text
		if text.blob {
			bind = lib.Xsqlite3_bind_blob
		}
		if err := in.check(bind(in.tls, stmt, text.parameter, in.memory+uintptr(text.start), int32(text.length), 0)); err != nil {
			return err
		}
	}
	err := in.check(lib.Xsqlite3_step(in.tls, stmt))
	lib.Xsqlite3_reset(in.tls, stmt)
	return err
}

func (in *inserter) bind(stmt uintptr, parameter int32, v *vec.Vector, row int) (err error) {
	kind, start := v.Type.Kind, len(in.pending)
	if v.Nulls != nil && v.Nulls[row] {
		kind = types.KindNull
	}
	switch kind {
	case types.KindNull:
		lib.Xsqlite3_bind_null(in.tls, stmt, parameter)
		return nil
	case types.KindBool:
		lib.Xsqlite3_bind_int(in.tls, stmt, parameter, libc.Bool32(v.Bools()[row]))
		return nil
	case types.KindInt32:
		lib.Xsqlite3_bind_int(in.tls, stmt, parameter, v.Int32s()[row])
		return nil
	case types.KindInt64:
		lib.Xsqlite3_bind_int64(in.tls, stmt, parameter, v.Int64s()[row])
		return nil
	case types.KindFloat32:
		lib.Xsqlite3_bind_double(in.tls, stmt, parameter, float64(v.Float32s()[row]))
		return nil
	case types.KindFloat64:
		lib.Xsqlite3_bind_double(in.tls, stmt, parameter, v.Float64s()[row])
		return nil
	case types.KindString, types.KindBinary:
		in.pending = append(in.pending, v.At(v.Spans()[row])...)
	default:
		if in.pending, err = route.AppendText(in.pending, v, row); err != nil {
			return err
		}
	}
	in.texts = append(in.texts, boundText{parameter, start, len(in.pending) - start, kind == types.KindBinary})
	return nil
}

func (in *inserter) Finish(context.Context) error { return nil }

func (in *inserter) Close() {
	in.finalize(in.many, in.one)
	tls := libc.NewTLS()
	libc.Xfree(tls, in.memory)
	tls.Close()
	in.many, in.one, in.memory = 0, 0, 0
}
