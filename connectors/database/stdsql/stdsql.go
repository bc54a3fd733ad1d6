// Package stdsql is the route through a *sql.DB of the user's, with whatever driver that has.
package stdsql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/route"
)

type conn struct {
	*sql.Conn
	server route.Server
	tx     *sql.Tx
	// changed says that the session has settings which the pool's owner does not expect.
	changed bool
}

// Dialer returns a function that borrows a connection from the pool.
func Dialer(pool *sql.DB) func(context.Context) (route.Conn, error) {
	return func(ctx context.Context) (route.Conn, error) {
		borrowed, err := pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		c := &conn{Conn: borrowed, server: route.Server{Generic: true, Borrowed: true, Scarce: pool.Stats().MaxOpenConnections > 0}}
		if c.server.Product = product(pool.Driver()); c.server.Product == "MySQL" { // the same drivers serve MariaDB
			err = borrowed.QueryRowContext(ctx, "select version()").Scan(&c.server.Version)
		}
		if err != nil {
			borrowed.Close()
			return nil, err
		}
		return c, nil
	}
}

// product names the server by the package of its driver, which is all that database/sql tells.
func product(d driver.Driver) string {
	t := reflect.TypeOf(d)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, known := range [][2]string{{"sqlite", "SQLite"}, {"jackc/pgx", "PostgreSQL"}, {"lib/pq", "PostgreSQL"}, {"mysql", "MySQL"}, {"hive", "Hive"}} {
		if strings.Contains(t.PkgPath(), known[0]) {
			return known[1]
		}
	}
	return ""
}

func (c *conn) Server() route.Server { return c.server }

type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// runner returns what statements go through, and notes one that changes the session.
func (c *conn) runner(text string) runner {
	start := strings.ToLower(text[:min(len(text), 4)])
	if c.changed = c.changed || start == "set " || start == "use "; c.tx != nil {
		return c.tx
	}
	return c.Conn
}

// explain marks the errors after which a session is of no use. Many drivers end one in order to cancel a statement.
func (c *conn) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	var network net.Error
	lost := errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		ctx.Err() == nil && errors.As(err, &network)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if lost {
		return route.Lost(err)
	}
	return err
}

func (c *conn) Exec(ctx context.Context, text string) (int64, error) {
	result, err := c.runner(text).ExecContext(ctx, text)
	if err != nil {
		return 0, c.explain(ctx, err)
	}
	changed, _ := result.RowsAffected() // not every driver counts
	return changed, nil
}

func (c *conn) Describe(context.Context, string) ([]route.Column, error) {
	return nil, errors.ErrUnsupported
}

func (c *conn) Begin(ctx context.Context) (err error) {
	c.tx, err = c.BeginTx(context.WithoutCancel(ctx), nil)
	return c.explain(ctx, err)
}

func (c *conn) End(ctx context.Context, commit bool) error {
	tx := c.tx
	switch c.tx = nil; {
	case tx == nil:
		return nil
	case commit:
		return c.explain(ctx, tx.Commit())
	}
	return c.explain(ctx, tx.Rollback())
}

// Close gives the connection back, or has the pool drop it if its settings were changed.
func (c *conn) Close() error {
	_ = c.End(context.Background(), false)
	if c.changed {
		_ = c.Raw(func(any) error { return driver.ErrBadConn })
		return nil
	}
	return c.Conn.Close()
}
