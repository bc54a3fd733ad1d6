// Package hive is the route to HiveServer2, which Apache Hive and Spark's Thrift server both speak. It needs no driver.
//
// Statements run asynchronously, so that their progress is shown and an interrupt stops them on the server.
// Results are fetched column by column.
package hive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/types"
)

// graceTime is how long a server has to answer once the caller has stopped waiting. Then the link is cut.
const graceTime = 15 * time.Second

type conn struct {
	*address
	link    *link
	session *hiveserver.TSessionHandle
	server  route.Server
	// lost is why the link can carry no more calls, or nil.
	lost error
}

// Open starts a session at a hive:// URL. The login, where it is not empty, overrides the URL's.
func Open(ctx context.Context, url string, login route.Login) (route.Conn, error) {
	a, err := parseAddress(url, login)
	if err != nil {
		return nil, err
	}
	c := &conn{address: a}
	if c.link, err = a.dial(ctx); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, c.link.cut)
	if err = c.start(ctx); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		if c.lost != nil && ctx.Err() == nil { // there was no session to lose
			err = c.lost
		}
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *conn) start(ctx context.Context) error {
	request := &hiveserver.TOpenSessionReq{
		ClientProtocol: hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10, Username: &c.User, Configuration: map[string]string{},
	}
	for name, value := range c.settings {
		request.Configuration["set:hiveconf:"+name] = value
	}
	if c.database != "" {
		request.Configuration["use:database"] = c.database
	}
	opened, err := call(ctx, c, c.link.OpenSession, request)
	if err != nil {
		return err
	}
	if c.session = opened.SessionHandle; opened.ServerProtocolVersion < hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6 {
		return errors.New("the server is older than Hive 0.13, and cannot send columns")
	}
	for kind, text := range map[hiveserver.TGetInfoType]*string{
		hiveserver.TGetInfoType_CLI_DBMS_NAME: &c.server.Product, hiveserver.TGetInfoType_CLI_DBMS_VER: &c.server.Version,
	} {
		info, err := call(ctx, c, c.link.GetInfo, &hiveserver.TGetInfoReq{SessionHandle: c.session, InfoType: kind})
		if err != nil {
			return err
		}
		if info.InfoValue != nil {
			*text = info.InfoValue.GetStringValue()
		}
	}
	return nil
}

type answer interface{ GetStatus() *hiveserver.TStatus }

// call makes one call, and turns a failure of the link or a refusal of the server into an error.
func call[Request any, Answer answer](ctx context.Context, c *conn, method func(context.Context, Request) (Answer, error), request Request) (a Answer, err error) {
	if c.lost != nil {
		return a, route.Lost(c.lost)
	}
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-answered:
		case <-time.After(graceTime):
			c.link.cut()
		}
	})()
	if a, err = method(context.WithoutCancel(ctx), request); err != nil {
		if c.lost = errors.New(err.Error()); ctx.Err() != nil { // an io.EOF within must not pass for the end of the rows
			c.lost = ctx.Err()
		}
		return a, route.Lost(c.lost)
	}
	status := a.GetStatus()
	switch message := status.GetErrorMessage(); {
	case status.StatusCode < hiveserver.TStatusCode_ERROR_STATUS:
		return a, nil
	case status.StatusCode == hiveserver.TStatusCode_INVALID_HANDLE_STATUS || strings.HasPrefix(message, "Invalid SessionHandle"):
		c.lost = errors.New("the server has ended the session")
		return a, route.Lost(c.lost)
	default:
		return a, serverError(message, status.GetSqlState(), status.InfoMessages...)
	}
}

func (c *conn) Server() route.Server { return c.server }

func (c *conn) Describe(context.Context, string) ([]route.Column, error) {
	return nil, errors.ErrUnsupported
}

func (c *conn) run(ctx context.Context, sql string) (*operation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	started, err := call(ctx, c, c.link.ExecuteStatement, &hiveserver.TExecuteStatementReq{SessionHandle: c.session, Statement: sql, RunAsync: true})
	if err != nil {
		return nil, err
	}
	return c.await(ctx, started.OperationHandle)
}

func (c *conn) Exec(ctx context.Context, sql string) (int64, error) {
	op, err := c.run(ctx, sql)
	if err != nil {
		return 0, err
	}
	for more := op.hasRows; more && err == nil; { // a query may do its work only as its rows are fetched
		var block block
		block, err = op.fetch(ctx, mostRows)
		more = block.rows > 0
	}
	return op.changed, errors.Join(err, op.Close())
}

func (c *conn) Query(ctx context.Context, sql string) (route.Rows, error) {
	op, err := c.run(ctx, sql)
	if err != nil {
		return nil, err
	}
	return op.rows(ctx)
}

// Tables asks the server's catalogue.
func (c *conn) Tables(ctx context.Context) (tables []route.Table, err error) {
	all := hiveserver.TPatternOrIdentifier("%")
	started, err := call(ctx, c, c.link.GetTables, &hiveserver.TGetTablesReq{SessionHandle: c.session, SchemaName: &all, TableName: &all})
	if err != nil {
		return nil, err
	}
	rows, err := (&operation{conn: c, handle: started.OperationHandle, hasRows: true}).rows(ctx)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	want := make(types.Schema, len(rows.Columns()))
	if len(want) < 4 {
		return nil, fmt.Errorf("the server's catalogue has only %d columns", len(want))
	}
	for i := range want {
		want[i].Type = types.String
	}
	for {
		batch, err := rows.Next(ctx, want, nil)
		if errors.Is(err, io.EOF) {
			return tables, nil
		} else if err != nil {
			return nil, err
		}
		for row := range batch.Len {
			text := func(column int) string { text, _ := batch.Columns[column].Value(row).(string); return text }
			table := route.Table{Schema: text(1), Name: text(2), Kind: "table"}
			if strings.Contains(text(3), "VIEW") {
				table.Kind = "view"
			}
			tables = append(tables, table)
		}
	}
}

// ended is the context of a call that tidies up, which gets only the grace time.
func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func (c *conn) Close() (err error) {
	defer c.link.cut()
	if c.session != nil && c.lost == nil {
		_, err = call(ended(), c, c.link.CloseSession, &hiveserver.TCloseSessionReq{SessionHandle: c.session})
	}
	return err
}
