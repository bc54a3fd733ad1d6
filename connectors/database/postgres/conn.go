// Package postgres is the native route to PostgreSQL: results come in the binary format, and loads go through COPY.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/rowmill/rowmill/connectors/database/route"
)

const (
	connectTime = 30 * time.Second
	// cancelTime is how long the server has to act on a cancel request, before the connection is given up.
	cancelTime = 10 * time.Second
)

type conn struct{ pg *pgconn.PgConn }

// Open connects to a postgres:// URL. The usual PG variables and password file fill in what it leaves out.
func Open(ctx context.Context, url string, login route.Login) (route.Conn, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil { // its text quotes the URL, in parts that masking may not recognise
		return nil, errors.New("the URL or a file that it names cannot be read; it has the form postgres://user@host:port/database?sslmode=…, " +
			"with any @, /, ?, # or % in a password written as %40, %2F, %3F, %23 or %25")
	}
	if login.User != "" {
		config.User = login.User
	}
	if login.Password != "" {
		config.Password = login.Password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTime
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "rowmill"
	}
	config.BuildContextWatcherHandler = func(pg *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: pg, DeadlineDelay: cancelTime}
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &conn{pg: pg}, nil
}

func (c *conn) Server() route.Server {
	return route.Server{Product: "PostgreSQL", Version: c.pg.ParameterStatus("server_version")}
}

// explain gives an error all that the server said, and marks it if the session has ended.
func (c *conn) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if said := new(pgconn.PgError); ctx.Err() != nil {
		err = ctx.Err()
	} else if errors.As(err, &said) {
		for _, more := range []string{said.Detail, said.Hint, said.Where} {
			if more != "" {
				err = fmt.Errorf("%w; %s", err, strings.TrimSuffix(more, "."))
			}
		}
	}
	if c.pg.IsClosed() {
		return route.Lost(err)
	}
	return err
}

func (c *conn) Exec(ctx context.Context, sql string) (changed int64, err error) {
	results := c.pg.Exec(ctx, sql)
	for results.NextResult() {
		if tag, err := results.ResultReader().Close(); err == nil {
			changed += tag.RowsAffected()
		}
	}
	return changed, c.explain(ctx, results.Close())
}

func (c *conn) Describe(ctx context.Context, sql string) ([]route.Column, error) {
	statement, err := c.pg.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return describe(statement.Fields), nil
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTime)
	defer cancel()
	return c.pg.Close(ctx)
}
