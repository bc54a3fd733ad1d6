package database

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlgen"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// SQL returns the rows of one statement in the database's own SQL. A query is lazy, and later verbs are pushed down
// around it. Any other statement that gives rows, such as SHOW or INSERT … RETURNING, runs once, now.
//
// Each ? outside quotes and comments takes the next argument, and a slice fills "in ?". A map[string]any supplies
// :name parameters. Values are written as literals that nothing in them can break out of.
func (db *DB) SQL(ctx context.Context, text string, args ...any) *dataflow.Frame {
	commands, err := db.commands(text, args)
	if err != nil {
		return dataflow.Failed(err)
	}
	if len(commands) != 1 {
		return dataflow.Failed(fmt.Errorf("SQL takes one statement, not %d; Run and Exec take several", len(commands)))
	}
	frame, err := db.result(ctx, commands[0], commands[0].Reads)
	if err == nil && frame == nil {
		err = errors.New("the statement ran, but gives no rows; use Exec for it")
	}
	if err != nil {
		return dataflow.Failed(db.fail(err))
	}
	return frame
}

// Exec runs statements, separated by semicolons, and returns the number of rows that they changed.
// It stops at the first that fails. Arguments are as for SQL.
// A SET or USE holds for all later work on the DB, and so do temporary tables and transactions.
func (db *DB) Exec(ctx context.Context, text string, args ...any) (int64, error) {
	commands, err := db.commands(text, args)
	if err != nil {
		return 0, err
	}
	return db.execAll(ctx, commands, len(commands))
}

// Run is Exec that returns the rows of the last statement, or a nil frame if it gives none.
func (db *DB) Run(ctx context.Context, script string, args ...any) (*dataflow.Frame, error) {
	commands, err := db.commands(script, args)
	if err != nil || len(commands) == 0 {
		return nil, err
	}
	last := commands[len(commands)-1]
	if _, err := db.execAll(ctx, commands[:len(commands)-1], len(commands)); err != nil {
		return nil, err
	}
	frame, err := db.result(ctx, last, last.Reads && last.HasTable)
	return frame, db.fail(located(err, last, len(commands)))
}

// Results runs one statement now, such as the call of a procedure, and returns every result that it gives.
func (db *DB) Results(ctx context.Context, text string, args ...any) ([]*dataflow.Frame, error) {
	commands, err := db.commands(text, args)
	if err != nil {
		return nil, err
	}
	var all []*dataflow.Frame
	for _, command := range commands {
		frames, err := db.fetchNow(ctx, command)
		if err != nil {
			return nil, db.fail(located(err, command, len(commands)))
		}
		all = append(all, frames...)
	}
	return all, nil
}

func (db *DB) commands(text string, args []any) ([]sqlgen.Command, error) {
	if err := db.Err(); err != nil {
		return nil, err
	}
	text, err := sqlgen.Bind(db.dialect, text, args)
	if err != nil {
		return nil, db.fail(err)
	}
	return sqlgen.Split(db.dialect, text), nil
}

// located adds the place of a statement to its error, if the script has several.
func located(err error, command sqlgen.Command, statements int) error {
	if err == nil || statements == 1 {
		return err
	}
	return fmt.Errorf("the statement at line %d: %w", command.Line, err)
}

func (db *DB) execAll(ctx context.Context, commands []sqlgen.Command, statements int) (total int64, err error) {
	for _, command := range commands {
		err := db.change(ctx, command, func(conn *session) error {
			changed, err := conn.Exec(ctx, command.Text)
			total += changed
			return err
		})
		if err != nil {
			return total, db.fail(located(err, command, statements))
		}
	}
	return total, nil
}

// change lends a session to a statement of the user's, and notes its effect.
func (db *DB) change(ctx context.Context, command sqlgen.Command, run func(*session) error) error {
	unlock, err := db.pool.lockWrites(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return db.pool.use(ctx, func(conn *session) error {
		defer db.changed(conn)
		err := run(conn)
		if err == nil || command.Ends {
			db.pool.ran(conn, command)
		}
		return err
	})
}

// result returns a statement's rows, or nil if it gives none.
func (db *DB) result(ctx context.Context, command sqlgen.Command, lazy bool) (*dataflow.Frame, error) {
	if !lazy {
		frames, err := db.fetchNow(ctx, command)
		if err != nil || len(frames) == 0 {
			return nil, err
		}
		return frames[len(frames)-1], nil
	}
	s := &source{db: db, title: "a query in " + db.label, rows: -1}
	err := db.pool.use(ctx, func(conn *session) error {
		return s.describe(ctx, conn, sqlgen.Stored{SQL: command.Text, IsQuery: true, Ordered: command.Ordered})
	})
	if err != nil {
		return nil, err
	}
	return dataflow.From(s), nil
}

// fetchNow runs a statement once, and keeps its results in memory.
func (db *DB) fetchNow(ctx context.Context, command sqlgen.Command) (frames []*dataflow.Frame, err error) {
	err = db.change(ctx, command, func(conn *session) (err error) {
		rows, err := conn.Query(ctx, command.Text)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, rows.Close()) }()
		for more := true; more && err == nil; {
			if len(rows.Columns()) > 0 {
				table, err := db.readAll(ctx, rows)
				if err != nil {
					return err
				}
				frames = append(frames, dataflow.FromTable(table))
			}
			several, ok := rows.(route.Several)
			if !ok {
				break
			}
			more, err = several.NextResult(ctx)
		}
		return err
	})
	return frames, err
}

// readAll reads a result that cannot be run again. So loose numbers come as text, and are typed once all are known.
func (db *DB) readAll(ctx context.Context, rows route.Rows) (*vec.Table, error) {
	table, names := &vec.Table{}, types.Names{}
	loose := map[int]types.Type{}
	for i, column := range rows.Columns() {
		native := db.native(column, true)
		if native.Loose && native.Type.IsNumber() {
			loose[i], native.Type = native.Type, types.String
		}
		table.Schema = append(table.Schema, types.Field{Name: names.Claim(fieldName(column, i)), Type: native.Type})
	}
	for {
		batch, err := rows.Next(ctx, table.Schema, nil)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		table.Batches = append(table.Batches, batch.Keep())
	}
	for i, first := range loose {
		if first.Kind == types.KindDecimal {
			first = types.Decimal(types.MaxPrecision, widestScale(table.Column(i)))
		}
		if !retype(table, i, first) {
			retype(table, i, types.Float64)
		}
	}
	return table, nil
}

func widestScale(texts *vec.Vector) (scale int) {
	for _, span := range texts.Spans() {
		if number, ok := convert.ParseAnyDecimal(texts.At(span)); ok {
			scale = max(scale, number.Scale)
		}
	}
	return min(scale, types.MaxPrecision)
}

// retype parses a column of text as t, if every value is one.
func retype(table *vec.Table, column int, t types.Type) bool {
	parsed := make([]*vec.Vector, len(table.Batches))
	for i, batch := range table.Batches {
		texts, cells := batch.Columns[column], route.NewCells(nil, types.Schema{{Type: t}}, batch.Len)[0]
		for row := range batch.Len {
			if texts.IsNull(row) {
				cells.SetNull(row)
			} else if cells.SetText(row, texts.At(texts.Spans()[row])) != nil {
				return false
			}
		}
		parsed[i] = cells.Vector
	}
	for i, batch := range table.Batches {
		batch.Columns[column] = parsed[i]
	}
	table.Schema[column].Type = t
	return true
}
