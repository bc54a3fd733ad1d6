package database

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// sink feeds a write with the rows of a run.
type sink struct {
	*write
	batches driver.Sink
	arena   vec.Arena
	rows    int
}

// receive readies the table for rows, and returns the sink that takes them.
func (w *write) receive(ctx context.Context) (driver.Sink, error) {
	err := w.fill(ctx, "")
	if err == nil && !w.transaction && w.db.dialect.Transactions != dialect.NoTransactions {
		err = w.begin(ctx) // one commit instead of one for each statement
	}
	if err == nil {
		w.inserter, err = w.bulkPath(ctx)
	}
	if w.noted(err) != nil {
		w.Abort()
		return nil, w.db.fail(err)
	}
	s := &sink{write: w}
	s.batches = driver.Each(func(batch *vec.Batch) error { return w.db.fail(w.noted(s.insert(ctx, batch))) })
	return s, nil
}

func (w *write) bulkPath(ctx context.Context) (route.Inserter, error) {
	if w.db.dialect.Insert == dialect.InsertPacked {
		return sqlgen.NewPacker(w.db.dialect, w.target, w.exec), nil
	}
	if loader, ok := w.conn.Conn.(route.Loader); ok && (!w.db.server.Generic || w.db.dialect.Insert == dialect.InsertParameters) {
		if inserter, err := loader.Load(ctx, w.target); !errors.Is(err, errors.ErrUnsupported) {
			return inserter, err
		}
	}
	return statements{w}, nil
}

func (s *sink) NewWriter() driver.Writer { return s.batches.NewWriter() }

func (s *sink) insert(ctx context.Context, batch *vec.Batch) error {
	for from := 0; from < batch.Len; from += vec.BatchRows {
		s.arena.Reset()
		part := batch.Slice(&s.arena, from, min(from+vec.BatchRows, batch.Len)).Flatten(&s.arena)
		for i, field := range s.target.Schema {
			var err error
			if part.Columns[i], err = s.conform(part.Columns[i], field); err != nil {
				return err
			}
			if row := firstNaN(part.Columns[i]); row >= 0 && s.db.dialect.Literals["nan"] == "" {
				return fmt.Errorf("column %q, row %d: %s cannot store NaN; replace it first", field.Name, s.rows+row+1, s.db.dialect.Title)
			}
		}
		if err := s.inserter.Insert(ctx, part); err != nil {
			return err
		}
		s.rows += part.Len
	}
	return nil
}

// firstNaN returns the row of a value that some servers would silently make null, or -1.
func firstNaN(v *vec.Vector) int {
	for row := 0; row < v.Len && v.Type.IsFloat(); row++ {
		wide := v.Type.Kind == types.KindFloat64
		if (wide && math.IsNaN(v.Float64s()[row]) || !wide && math.IsNaN(float64(v.Float32s()[row]))) && !v.IsNull(row) {
			return row
		}
	}
	return -1
}

// conform converts a column to the type that the table has, and fails where that would change a value.
func (s *sink) conform(v *vec.Vector, to types.Field) (*vec.Vector, error) {
	if v.Type.Equal(to.Type) {
		return v, nil
	}
	converted := vec.NewBuilder(to.Type)
	for row := range v.Len {
		stored, err := convert.Store(to.Type, convert.ToGo(v.Type, v.Value(row)))
		if err != nil {
			return nil, fmt.Errorf("column %q, row %d: %w; cast the column first", to.Name, s.rows+row+1, err)
		}
		converted.Append(stored)
	}
	return converted.Finish(), nil
}

// statements is the bulk path of a route that has none of its own.
type statements struct{ w *write }

func (s statements) Insert(ctx context.Context, batch *vec.Batch) error {
	return sqlgen.Inserts(s.w.db.dialect, s.w.target, batch, func(sql string) error { return s.w.exec(ctx, sql) })
}

func (statements) Finish(context.Context) error { return nil }
func (statements) Close()                       {}
