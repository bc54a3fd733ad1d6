package database

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
)

// tidyTime bounds the statements that undo a failed load, which run although its context has ended.
const tidyTime = time.Minute

var errExists = errors.New("the table exists; pass database.Replace() or database.Append()")

// write is one attempt at a load. It holds a session from its start until it is committed or aborted.
// Rows go to a staging table that then takes the real name, or within a transaction straight to the table.
type write struct {
	db       *DB
	conn     *session
	unlock   func()
	settings loadSettings
	ctx      context.Context

	name   []string
	quoted string
	// schema is the frame's. The target has the types that the table's columns have.
	schema types.Schema
	target route.Target
	// exists says that the table did, direct that the rows go straight to it, and inPlace that they come from a query.
	exists, direct, inPlace bool
	// transaction says that one is open, and staged that the staging table has been made.
	transaction, staged bool
	inserter            route.Inserter
	// failure is the latest error of the session.
	failure error
}

func (db *DB) startWrite(ctx context.Context, name []string, schema types.Schema, settings loadSettings) (*write, error) {
	w := &write{db: db, ctx: ctx, name: name, schema: schema, settings: settings}
	var err error
	if w.quoted, err = db.dialect.Identifier(name...); err != nil {
		return nil, err
	}
	if w.unlock, err = db.pool.lockWrites(ctx); err != nil {
		return nil, err
	}
	if w.conn, err = db.pool.acquire(ctx); err != nil {
		w.unlock()
		return nil, err
	}
	if w.failure = w.aim(ctx); w.failure != nil {
		err = w.failure
		w.Abort()
		return nil, err
	}
	return w, nil
}

// aim decides where the rows go, and opens the transaction.
func (w *write) aim(ctx context.Context) (err error) {
	d := w.db.dialect
	existing, err := w.conn.shape(ctx, w.quoted)
	if errors.Is(err, route.ErrLost) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	// After any other error the table is taken to be absent. If it is not, giving its name to ours fails.
	if w.exists = err == nil; w.exists && !w.settings.replace && !w.settings.extend {
		return errExists
	}
	renames := len(d.Rename) > 0
	w.direct = w.exists && d.Transactions != dialect.NoTransactions && (w.settings.extend || !renames)
	w.target = route.Target{Table: w.quoted, Schema: slices.Clone(w.schema)}
	if w.exists && (w.settings.extend || !renames) {
		if err = (&source{db: w.db, name: w.name}).declare(ctx, w.conn, existing); err == nil {
			err = w.match(existing)
		}
	} else {
		err = nil
	}
	if err != nil {
		return err
	}
	for _, field := range w.target.Schema {
		quoted, err := d.Identifier(field.Name)
		if err != nil {
			return err
		}
		w.target.Columns = append(w.target.Columns, quoted)
	}
	if !w.direct && renames {
		w.target.Table = w.spareName("load")
	}
	if w.direct || d.Transactions == dialect.FullTransactions {
		if err := w.begin(ctx); err != nil {
			return err
		}
	}
	if w.direct && w.settings.replace {
		return w.exec(ctx, "delete from "+w.quoted)
	}
	return nil
}

// match gives the target the names and types of the table's own columns.
func (w *write) match(existing []route.Column) error {
	names := make([]string, len(existing))
	for i, column := range existing {
		names[i] = column.Name
	}
	if w.settings.replace && len(existing) != len(w.schema) {
		return fmt.Errorf("%s cannot safely exchange a table for one with other columns; drop it first", w.db.dialect.Title)
	}
	for i, field := range w.schema {
		at, err := types.Find("column", field.Name, names)
		if err != nil {
			return fmt.Errorf("the table has %w", err)
		}
		w.target.Schema[i].Name = names[at]
		if native := w.db.native(existing[at], false); !native.Loose && (native.Type.Zone == "" || field.Type.Zone == "") {
			w.target.Schema[i].Type = native.Type
		}
	}
	return nil
}

// widensOnly reports whether the server can be left to convert the frame's types to the table's.
func (w *write) widensOnly() bool {
	for i, field := range w.schema {
		if to := w.target.Schema[i].Type; !to.Equal(field.Type) && (to.Kind != types.KindInt64 || !field.Type.IsInteger()) {
			return false
		}
	}
	return true
}

// spareName returns the quoted name of a table beside the real one that does not exist.
func (w *write) spareName(purpose string) string {
	name := "rowmill_" + purpose + "_" + strings.ToLower(rand.Text()[:12])
	quoted, _ := w.db.dialect.Identifier(append(slices.Clone(w.name[:len(w.name)-1]), name)...)
	return quoted
}

func (w *write) exec(ctx context.Context, sql string) error {
	_, err := w.conn.Exec(ctx, sql)
	return w.noted(err)
}

func (w *write) noted(err error) error {
	if err != nil && !errors.Is(w.failure, route.ErrLost) {
		w.failure = err
	}
	return err
}

func (w *write) begin(ctx context.Context) (err error) {
	if transactor, ok := w.conn.Conn.(route.Transactor); ok {
		err = w.noted(transactor.Begin(ctx))
	} else {
		err = w.exec(ctx, "begin")
	}
	w.transaction = err == nil || ctx.Err() != nil
	return err
}

func (w *write) end(ctx context.Context, commit bool) (err error) {
	if transactor, ok := w.conn.Conn.(route.Transactor); ok {
		err = w.noted(transactor.End(ctx, commit))
	} else {
		err = w.exec(ctx, map[bool]string{true: "commit", false: "rollback"}[commit])
	}
	w.transaction = err != nil
	return err
}

// fill makes the staging table if there is to be one, and adds the rows of query unless that is empty.
func (w *write) fill(ctx context.Context, query string) error {
	d := w.db.dialect
	table := dialect.TableDef{Name: w.target.Table}
	var err error
	if table.Options, err = w.tableOptions(); err != nil {
		return err
	}
	if !w.direct {
		columns := make([]string, len(w.schema))
		for i, field := range w.target.Schema {
			name, err := d.ColumnType(field.Type)
			if err != nil {
				return fmt.Errorf("column %q: %w", field.Name, err)
			}
			columns[i] = w.target.Columns[i] + " " + name
		}
		if table.Columns = strings.Join(columns, ", "); d.CreateAs {
			table.Query, query = query, ""
		}
		create, err := d.Create(d, table)
		if err == nil {
			err = w.exec(ctx, create)
		}
		// An interrupt may have come just too late to stop the statement. Only a name of our own is safe to drop then.
		if w.staged = err == nil || ctx.Err() != nil && w.target.Table != w.quoted; err != nil {
			return err
		}
	}
	if query == "" {
		return nil
	}
	return w.exec(ctx, w.insertInto(w.target.Table)+query)
}

func (w *write) insertInto(table string) string {
	return "insert into " + table + " (" + strings.Join(w.target.Columns, ", ") + ") "
}

// Commit makes the rows visible.
func (w *write) Commit(ctx context.Context) error {
	if err := w.commit(ctx); err != nil {
		return w.db.fail(err)
	}
	if analyze := w.db.dialect.Analyze; analyze != "" && !w.direct {
		_ = w.exec(ctx, dialect.Fill(analyze, w.quoted)) // without statistics the table is only slower
	}
	w.release()
	return nil
}

func (w *write) commit(ctx context.Context) error {
	if w.inserter != nil {
		err := w.noted(w.inserter.Finish(ctx))
		if w.closeInserter(); err != nil {
			return err
		}
	}
	if w.transaction && w.db.dialect.Transactions != dialect.FullTransactions {
		if err := w.end(ctx, true); err != nil {
			return err
		}
	}
	if w.target.Table != w.quoted {
		if err := w.publish(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil && w.transaction {
		return err
	} else if w.transaction {
		return w.end(context.WithoutCancel(ctx), true)
	}
	return nil
}

// publish moves the staged rows to the real name.
func (w *write) publish(ctx context.Context) error {
	staging := w.target.Table
	switch {
	case w.exists && w.settings.extend:
		if err := w.exec(ctx, w.insertInto(w.quoted)+"select "+strings.Join(w.target.Columns, ", ")+" from "+staging); err != nil {
			return err
		}
		w.discard(staging)
		return nil
	case !w.exists:
		return w.rename(ctx, staging, w.quoted)
	case w.transaction:
		if err := w.exec(ctx, "drop table "+w.quoted); err != nil {
			return err
		}
		return w.rename(ctx, staging, w.quoted)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	// Nothing undoes these steps, so an interrupt must not come between them.
	ctx, old := context.WithoutCancel(ctx), w.spareName("old")
	if swap := w.db.dialect.Swap; swap != "" {
		if err := w.exec(ctx, dialect.Fill(swap, w.quoted, old, staging)); err != nil {
			return err
		}
	} else if err := w.rename(ctx, w.quoted, old); err != nil {
		return err
	} else if err := w.rename(ctx, staging, w.quoted); err != nil {
		if w.rename(ctx, old, w.quoted) != nil {
			return fmt.Errorf("%w; the old table is whole, under the name %s", err, old)
		}
		return err
	}
	w.discard(old)
	return nil
}

func (w *write) rename(ctx context.Context, from, to string) error {
	bare := to
	if schema, err := w.db.dialect.Identifier(w.name[:len(w.name)-1]...); err == nil && schema != "" {
		bare = strings.TrimPrefix(to, schema+".")
	}
	for _, template := range w.db.dialect.Rename {
		if err := w.exec(ctx, dialect.Fill(template, from, to, bare)); err != nil {
			return err
		}
	}
	return nil
}

// discard drops a table of our own, and tells the user if it has to stay.
func (w *write) discard(table string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), tidyTime)
	defer cancel()
	drop := func(conn *session) error { _, err := conn.Exec(ctx, "drop table "+table); return err }
	var err error
	if w.conn != nil {
		err = w.noted(drop(w.conn))
	} else {
		err = w.db.pool.use(ctx, drop)
	}
	if err != nil {
		driver.Notify(ctx, "the table %s may be left over from a load, and can be dropped: %v", table, w.db.fail(err))
	}
}

// Abort undoes the load.
func (w *write) Abort() {
	if w.conn == nil {
		return
	}
	w.closeInserter()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), tidyTime)
	defer cancel()
	if w.transaction && (errors.Is(w.failure, route.ErrLost) || w.end(ctx, false) != nil) {
		w.failure = route.ErrLost // closing the connection rolls back
	}
	w.release()
	if w.staged && w.db.dialect.Transactions != dialect.FullTransactions {
		w.discard(w.target.Table)
	}
}

func (w *write) closeInserter() {
	if w.inserter != nil {
		w.inserter.Close()
		w.inserter = nil
	}
}

func (w *write) release() {
	w.db.changed(w.conn)
	w.db.pool.release(w.conn, w.failure)
	w.conn = nil
	w.unlock()
}
