package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// LoadOption changes what Load does.
type LoadOption func(*loadSettings)

type loadSettings struct {
	replace, extend bool
	// table holds column lists, under the names of the options that shape a new table.
	table map[string]string
	// loader, unless nil, carries the rows.
	loader *NCluster
}

// Replace lets Load put its table in the place of one that exists.
func Replace() LoadOption { return func(s *loadSettings) { s.replace = true } }

// Append lets Load add to a table that exists. Columns are matched by name, and no value is rounded to fit.
func Append() LoadOption { return func(s *loadSettings) { s.extend = true } }

// DistributeBy spreads a new table over a cluster by the hash of these columns. A server that is no cluster ignores it.
func DistributeBy(columns string) LoadOption { return tableOption("DistributeBy", columns) }

func tableOption(name, columns string) LoadOption {
	return func(s *loadSettings) { s.table[name] = columns }
}

// Load writes a frame to a table through the server's bulk path, and returns that table. If all of the frame is
// computed in this database, no row leaves it. A table that exists is an error, unless Replace or Append is given.
// A load that fails or is interrupted leaves the database as it was.
func (db *DB) Load(ctx context.Context, name string, frame *dataflow.Frame, options ...LoadOption) *dataflow.Frame {
	if err := db.Err(); err != nil {
		return dataflow.Failed(err)
	}
	if err := frame.Err(); err != nil {
		return dataflow.Failed(err)
	}
	settings := loadSettings{table: map[string]string{}}
	for _, option := range options {
		option(&settings)
	}
	table, err := db.load(ctx, name, frame, settings)
	if err != nil {
		return dataflow.Failed(fmt.Errorf("Load %s: %w", name, err))
	}
	return dataflow.From(table)
}

func (db *DB) load(ctx context.Context, name string, frame *dataflow.Frame, settings loadSettings) (*source, error) {
	parts, err := splitName(name)
	shared, inTransaction := db.pool.state()
	switch {
	case err != nil:
		return nil, err
	case settings.replace && settings.extend:
		return nil, errors.New("choose one of Replace and Append")
	case inTransaction:
		return nil, errors.New("a load is a transaction of its own; commit or roll back the open one first")
	case len(frame.Schema()) == 0:
		return nil, errors.New("the frame has no columns")
	case settings.loader != nil:
		return db.loadThrough(ctx, name, parts, frame, settings)
	}
	if settings.replace && len(db.dialect.Rename) == 0 && db.isReadBy(frame) { // the old rows go before the new ones come
		if frame = frame.Cache(ctx); frame.Err() != nil {
			return nil, frame.Err()
		}
	}
	w, err := db.loadInPlace(ctx, parts, frame, settings)
	if w == nil && err == nil {
		if shared && db.isReadBy(frame) { // one session cannot read and write at once
			frame = frame.Cache(ctx)
		}
		_, err = frame.Into(ctx, func(ctx context.Context, root plan.Node) (sink driver.Sink, err error) {
			if w, err = db.startWrite(ctx, parts, plan.Schema(root), settings); err != nil {
				return nil, db.fail(err)
			}
			return w.receive(ctx)
		})
	}
	if err != nil {
		return nil, err
	}
	return db.loaded(ctx, w)
}

func (db *DB) isReadBy(frame *dataflow.Frame) (reads bool) {
	plan.Walk(func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			s, ours := scan.Source.(*source)
			reads = reads || ours && s.db == db
		}
	}, frame.Plan())
	return reads
}

// loadInPlace has the server make the table from a query. It returns nil if the rows have to come through here.
func (db *DB) loadInPlace(ctx context.Context, name []string, frame *dataflow.Frame, settings loadSettings) (*write, error) {
	for db.isReadBy(frame) {
		root, err := frame.Prepared(ctx)
		if err != nil {
			return nil, err
		}
		scan, _ := root.(*plan.Scan)
		if scan == nil {
			break
		}
		q, _ := scan.Source.(*query)
		if q == nil || q.db != db || slices.ContainsFunc(q.sources, func(s *source) bool { return s.layout.Load().sealed }) {
			break
		}
		statement, err := sqlgen.Select(db.dialect, q.node, sqlgen.Store)
		if err != nil {
			break
		}
		// The new columns must hold every value, and not only those that were sniffed.
		widened, err := q.settle(ctx)
		if err == nil && !widened {
			err = db.pool.use(ctx, func(conn *session) error { return q.prepare(ctx, conn, statement) })
		}
		if widened || errors.Is(err, driver.ErrSchemaChanged) {
			continue
		} else if err != nil {
			return nil, db.fail(err)
		}
		w, err := db.startWrite(ctx, name, q.Schema(), settings)
		if err != nil {
			return nil, db.fail(err)
		}
		if !w.target.Schema.Equal(w.schema) && !w.widensOnly() {
			w.Abort()
			break
		}
		w.inPlace = true
		if err = db.fail(w.fill(ctx, statement.SQL)); err == nil {
			err = w.Commit(ctx)
		}
		if err != nil {
			w.Abort()
		}
		return w, err
	}
	return nil, nil
}

// loaded returns the table that w has written.
func (db *DB) loaded(ctx context.Context, w *write) (table *source, err error) {
	err = db.pool.use(ctx, func(conn *session) (err error) {
		if table, err = db.table(ctx, conn, w.name); err != nil || w.direct {
			return err
		}
		table.edit(func(l *layout) {
			for i, field := range l.schema[:min(len(l.schema), len(w.schema))] {
				// A server keeps no zone's name, and what was just written needs no checking.
				if given := w.schema[i].Type; given.Zone != "" && field.Type.Kind == types.KindTimestamp {
					l.schema[i].Type = given
				}
				if !w.inPlace {
					l.checked[i] = db.stamp(conn)
				}
			}
		})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("the rows were written, but the table cannot be read: %w", db.fail(err))
	}
	return table, nil
}

// tableOptions returns the quoted columns of the options that the dialect understands.
func (w *write) tableOptions() (map[string][]string, error) {
	options := map[string][]string{}
	for name, list := range w.settings.table {
		columns := []string{}
		for column := range strings.SplitSeq(list, ",") {
			if column = strings.Trim(column, ` "`); column == "" {
				continue
			}
			i, err := w.schema.Find(column)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			columns = append(columns, w.target.Columns[i])
		}
		if slices.Contains(w.db.dialect.TableOptions, name) {
			options[name] = columns
		}
	}
	return options, nil
}
