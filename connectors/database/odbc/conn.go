package odbc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/database/route"
)

const loginSeconds = 30

type conn struct {
	*Manager
	handle Handle
	quirks
	server route.Server
	// getData holds the bits of InfoGetDataAbility.
	getData uint32
	// another opens a second connection like this one.
	another func(context.Context) (route.Conn, error)
}

// Open connects with a connection string, or the bare name of a data source.
func (m *Manager) Open(ctx context.Context, text string, login route.Login) (route.Conn, error) {
	if !strings.Contains(text, "=") {
		text = "DSN=" + text
	}
	type outcome struct {
		conn threadConn
		err  error
	}
	// Nothing cancels a login, so one that outlasts ctx is left to end by itself.
	done := make(chan outcome)
	go func() {
		c := threadConn{thread: newThread()}
		var err error
		if c.conn, err = on(c.thread, func() (*conn, error) { return m.connect(text, login) }); err != nil {
			close(c.thread)
		}
		select {
		case done <- outcome{c, err}:
		case <-ctx.Done():
			if err == nil {
				c.Close()
			}
		}
	}()
	select {
	case opened := <-done:
		if opened.err != nil {
			return nil, opened.err
		}
		return opened.conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// driverOf returns the name of the driver that a connection string asks for.
func (m *Manager) driverOf(text string) string {
	settings := settingsOf(text)
	if settings["driver"] == "" {
		for _, source := range m.Sources() {
			if strings.EqualFold(source.Name, settings["dsn"]) {
				return source.Driver
			}
		}
	}
	return settings["driver"]
}

func (m *Manager) connect(text string, login route.Login) (*conn, error) {
	c := &conn{Manager: m, quirks: quirksOf(m.driverOf(text))}
	if err := c.login(complete(text, login, c.quirks)); err != nil {
		return nil, err
	}
	if loaded := quirksOf(c.info(InfoDriverName)); c.names == nil && loaded.names != nil { // it was installed under another name
		c.Close()
		c.quirks = loaded
		if err := c.login(complete(text, login, loaded)); err != nil {
			return nil, err
		}
	}
	c.another = func(ctx context.Context) (route.Conn, error) { return m.Open(ctx, text, login) }
	c.server = route.Server{
		Product: c.info(InfoProduct), Version: c.info(InfoProductVersion), Quote: strings.TrimSpace(c.info(InfoQuote)), Generic: true,
	}
	c.calls.GetInfoW(c.handle, InfoGetDataAbility, unsafe.Pointer(&c.getData), 4, nil)
	return c, nil
}

func (c *conn) login(text string) error {
	if len(text) > math.MaxInt16 || strings.Contains(text, "\x00") {
		return errors.New("the connection string is too long, or holds a NUL byte")
	}
	if !c.calls.AllocHandle(HandleConn, c.env, &c.handle).ok() {
		return c.diagnose(HandleEnv, c.env, false)
	}
	const noPrompt = 0
	var result Return
	if c.narrowCalls {
		result = c.calls.DriverConnect(c.handle, 0, unsafe.StringData(text+"\x00"), int16(len(text)), nil, 0, nil, noPrompt)
	} else {
		c.calls.SetConnectAttrW(c.handle, AttrLoginTimeout, loginSeconds, 0)
		wide := toWide(text)
		result = c.calls.DriverConnectW(c.handle, 0, &wide[0], int16(len(wide)-1), nil, 0, nil, noPrompt)
	}
	if result.ok() {
		return nil
	}
	failure := c.diagnose(HandleConn, c.handle, c.narrowCalls)
	c.calls.FreeHandle(HandleConn, c.handle)
	if failure.has("IM002") || strings.Contains(failure.Error(), "Can't open lib") {
		return fmt.Errorf("%w; %s", failure, c.offer())
	}
	return failure
}

// offer says what could have been named instead of a source or driver that does not exist.
func (m *Manager) offer() string {
	var sources []string
	for _, source := range m.Sources() {
		sources = append(sources, source.Name)
	}
	return fmt.Sprintf("the data sources are %q, and the drivers are %q", sources, m.Drivers())
}

func (c *conn) info(kind uint16) string {
	text := make([]uint16, 256)
	var length int16
	c.calls.GetInfoW(c.handle, kind, unsafe.Pointer(&text[0]), int16(2*len(text)), &length)
	return fromWide(text)
}

// failure returns the error of the latest call on a handle, marked if the session has ended.
func (c *conn) failure(kind int16, handle Handle) error {
	failure := c.diagnose(kind, handle, c.narrowCalls)
	var dead uint32
	c.calls.GetConnectAttrW(c.handle, AttrConnectionDead, unsafe.Pointer(&dead), 4, nil)
	if dead == 1 || failure.has("08") || failure.has("57P0") {
		return route.Lost(failure)
	}
	return failure
}

func (c *conn) check(result Return) error {
	if result.ok() {
		return nil
	}
	return c.failure(HandleConn, c.handle)
}

func (c *conn) Exec(ctx context.Context, sql string) (changed int64, err error) {
	s, err := c.run(ctx, sql)
	if err != nil {
		return 0, err
	}
	defer s.free()
	// A driver may report the failure of a later part only when it gets there.
	for more := true; more && err == nil; more, err = s.moreResults(ctx) {
		var count int
		var columns int16
		if c.calls.NumResultCols(s.handle, &columns); columns == 0 && c.calls.RowCount(s.handle, &count).ok() {
			changed += int64(max(count, 0))
		}
		for columns > 0 && err == nil { // a query does its work as its rows are fetched
			var result Return
			if result, err = s.fetch(ctx); result == NoData {
				break
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return changed, err
}

func (c *conn) Query(ctx context.Context, sql string) (*rows, error) {
	s, err := c.run(ctx, sql)
	if err != nil {
		return nil, err
	}
	return newRows(s)
}

func (c *conn) Describe(ctx context.Context, sql string) ([]route.Column, error) {
	s, err := c.newStatement()
	if err != nil {
		return nil, err
	}
	defer s.free()
	if err := s.send(ctx, sql, c.calls.Prepare, c.calls.PrepareW); err != nil {
		return nil, err
	}
	described, err := s.describe()
	if err == nil && len(described) == 0 { // some drivers know the columns only once the query has run
		err = errors.ErrUnsupported
	}
	return columnsOf(described), err
}

func (c *conn) Begin() error {
	return c.check(c.calls.SetConnectAttrW(c.handle, AttrAutocommit, 0, 0))
}

func (c *conn) End(commit bool) error {
	completion := int16(rollback)
	if commit {
		completion = 0
	}
	if err := c.check(c.calls.EndTran(HandleConn, c.handle, completion)); err != nil {
		return err
	}
	return c.check(c.calls.SetConnectAttrW(c.handle, AttrAutocommit, 1, 0))
}

const rollback = 1

func (c *conn) Close() error {
	c.calls.EndTran(HandleConn, c.handle, rollback) // a driver refuses to disconnect within a transaction
	c.calls.Disconnect(c.handle)
	c.calls.FreeHandle(HandleConn, c.handle)
	return nil
}
