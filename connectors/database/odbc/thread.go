package odbc

import (
	"context"
	"runtime"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// thread makes all of a connection's calls, other than Cancel, on one thread of the system. Drivers assume this:
// MariaDB's keeps a recursive lock from one call to the next, and would block a goroutine that had moved.
type thread chan func()

func newThread() thread {
	t := make(thread)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for work := range t {
			work()
		}
	}()
	return t
}

// on returns the outcome of work, run on t. A panic is passed to the caller.
func on[T any](t thread, work func() (T, error)) (value T, err error) {
	done := make(chan any)
	t <- func() {
		defer func() { done <- recover() }()
		value, err = work()
	}
	if failure := <-done; failure != nil {
		panic(failure)
	}
	return value, err
}

func (t thread) do(work func() error) error {
	_, err := on(t, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

// threadConn, threadRows and threadInserter pass each call to the connection's thread.
type threadConn struct {
	thread
	conn *conn
}

func (c threadConn) Server() route.Server { return c.conn.server }

func (c threadConn) Exec(ctx context.Context, sql string) (int64, error) {
	return on(c.thread, func() (int64, error) { return c.conn.Exec(ctx, sql) })
}

func (c threadConn) Query(ctx context.Context, sql string) (route.Rows, error) {
	r, err := on(c.thread, func() (*rows, error) { return c.conn.Query(ctx, sql) })
	if err != nil {
		return nil, err
	}
	return threadRows{c.thread, r}, nil
}

func (c threadConn) Describe(ctx context.Context, sql string) ([]route.Column, error) {
	return on(c.thread, func() ([]route.Column, error) { return c.conn.Describe(ctx, sql) })
}

func (c threadConn) Tables(ctx context.Context) ([]route.Table, error) {
	return on(c.thread, func() ([]route.Table, error) { return c.conn.Tables(ctx) })
}

func (c threadConn) TypeNames(ctx context.Context) (map[string]string, error) {
	return on(c.thread, func() (map[string]string, error) { return c.conn.TypeNames(ctx) })
}

func (c threadConn) Load(ctx context.Context, target route.Target) (route.Inserter, error) {
	in, err := on(c.thread, func() (*inserter, error) { return c.conn.Load(ctx, target) })
	if err != nil {
		return nil, err
	}
	return threadInserter{c.thread, in}, nil
}

func (c threadConn) Begin(context.Context) error { return c.do(c.conn.Begin) }

func (c threadConn) End(_ context.Context, commit bool) error {
	return c.do(func() error { return c.conn.End(commit) })
}

func (c threadConn) Close() error {
	defer close(c.thread)
	return c.do(c.conn.Close)
}

type threadRows struct {
	thread
	rows *rows
}

func (r threadRows) Columns() []route.Column { return r.rows.Columns() }
func (r threadRows) Close() error            { return r.do(r.rows.Close) }

func (r threadRows) Next(ctx context.Context, want types.Schema, arena *vec.Arena) (*vec.Batch, error) {
	return on(r.thread, func() (*vec.Batch, error) { return r.rows.Next(ctx, want, arena) })
}

func (r threadRows) NextResult(ctx context.Context) (bool, error) {
	return on(r.thread, func() (bool, error) { return r.rows.NextResult(ctx) })
}

type threadInserter struct {
	thread
	inserter *inserter
}

func (in threadInserter) Insert(ctx context.Context, batch *vec.Batch) error {
	return in.do(func() error { return in.inserter.Insert(ctx, batch) })
}

func (in threadInserter) Finish(context.Context) error { return nil }
func (in threadInserter) Close()                       { _ = in.do(func() error { in.inserter.free(); return nil }) }
