// Package sqlite is the route to the embedded SQLite. It calls the engine directly, since database/sql would
// allocate for every value.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"modernc.org/libc"
	_ "modernc.org/sqlite" // its init adapts the engine to the platform
	lib "modernc.org/sqlite/lib"

	"github.com/rowmill/rowmill/connectors/database/route"
)

// Memory is the path of a private database that lasts as long as its connection. It spills to a temporary file.
const Memory = ":memory:"

const (
	pointerSize = int(unsafe.Sizeof(uintptr(0)))
	// stepsPerCheck is how often a running statement looks whether it has been cancelled.
	stepsPerCheck = 20_000
	busyMillis    = 10_000
)

// conn is the one connection to a database. Statements may be open side by side, and take turns.
type conn struct {
	turn chan struct{}
	tls  *libc.TLS
	db   uintptr
	// cancelled points to an int32 that stops the running statement. Unlike an interrupt, it leaves the others alone.
	cancelled uintptr
	path      string
}

// Open opens the database in a file, which it creates, private to the user, if there is none.
func Open(ctx context.Context, path string) (route.Conn, error) {
	c := &conn{turn: make(chan struct{}, 1)}
	if path != Memory {
		var err error
		if c.path, err = ensureFile(path); err != nil {
			return nil, err
		}
	}
	name, err := libc.CString(c.path)
	if err != nil {
		return nil, err
	}
	c.tls = libc.NewTLS()
	c.cancelled = libc.Xcalloc(c.tls, 1, 8)
	out := c.tls.Alloc(pointerSize)
	code := lib.Xsqlite3_open_v2(c.tls, name, out, lib.SQLITE_OPEN_READWRITE|lib.SQLITE_OPEN_CREATE|lib.SQLITE_OPEN_NOMUTEX, 0)
	c.db = libc.AtomicLoadPUintptr(out)
	c.tls.Free(pointerSize)
	libc.Xfree(c.tls, name)
	if err = c.check(code); err == nil {
		lib.Xsqlite3_busy_timeout(c.tls, c.db, busyMillis)
		lib.Xsqlite3_progress_handler(c.tls, c.db, stepsPerCheck, progressHandler(), c.cancelled)
		_, err = c.Exec(ctx, "pragma page_size = 16384; pragma cache_size = -65536; select count(*) from sqlite_master")
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func ensureFile(path string) (string, error) {
	if path == "" {
		return "", errors.New("name a file, as in sqlite:sales.db, or use sqlite::memory: for a temporary database")
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		file.Close()
	}
	return filepath.Abs(path)
}

func isCancelled(_ *libc.TLS, flag uintptr) int32 { return libc.AtomicLoadPInt32(flag) }

// progressHandler returns isCancelled in the form in which the translated C code holds a function.
func progressHandler() uintptr {
	handler := isCancelled
	return *(*uintptr)(unsafe.Pointer(&handler))
}

func (c *conn) Server() route.Server {
	return route.Server{Product: "SQLite", Version: lib.SQLITE_VERSION, Embedded: true}
}

// Stamp relies on the files, which other programs may write too.
func (c *conn) Stamp() string {
	var stamp strings.Builder
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(c.path + suffix); err == nil && c.path != "" {
			fmt.Fprint(&stamp, info.Size(), info.ModTime().UnixNano(), " ")
		}
	}
	return stamp.String()
}

// do runs work alone on the connection, and stops its statement when ctx ends.
func (c *conn) do(ctx context.Context, work func() error) error {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-c.turn }()
	if c.tls == nil {
		return errors.New("the database is closed")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	flagged := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		libc.AtomicStorePInt32(c.cancelled, 1)
		close(flagged)
	})
	err := work()
	if !stop() {
		<-flagged
		libc.AtomicStorePInt32(c.cancelled, 0)
		if err != nil {
			return ctx.Err()
		}
	}
	return err
}

func (c *conn) check(code int32) error {
	if code == lib.SQLITE_OK || code == lib.SQLITE_ROW || code == lib.SQLITE_DONE {
		return nil
	}
	return errors.New(libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db)))
}

// prepare compiles the first statement of sql, and returns the text after it. A comment alone gives the statement 0.
func (c *conn) prepare(sql string) (stmt uintptr, rest string, err error) {
	if strings.Contains(sql, "\x00") {
		return 0, "", errors.New("the statement holds a NUL byte")
	}
	text, err := libc.CString(sql)
	if err != nil {
		return 0, "", err
	}
	defer libc.Xfree(c.tls, text)
	out := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	tail := out + uintptr(pointerSize)
	if err := c.check(lib.Xsqlite3_prepare_v2(c.tls, c.db, text, -1, out, tail)); err != nil {
		return 0, "", err
	}
	return libc.AtomicLoadPUintptr(out), sql[libc.AtomicLoadPUintptr(tail)-text:], nil
}

// prepareFilled is prepare for a statement that will be given no parameters, which SQLite would take for nulls.
func (c *conn) prepareFilled(sql string) (stmt uintptr, rest string, err error) {
	stmt, rest, err = c.prepare(sql)
	if err == nil && lib.Xsqlite3_bind_parameter_count(c.tls, stmt) > 0 {
		lib.Xsqlite3_finalize(c.tls, stmt)
		return 0, "", errors.New("the statement has a parameter that was given no value")
	}
	return stmt, rest, err
}

func (c *conn) Exec(ctx context.Context, sql string) (changed int64, err error) {
	err = c.do(ctx, func() error {
		before := lib.Xsqlite3_total_changes64(c.tls, c.db)
		for sql != "" {
			stmt, rest, err := c.prepareFilled(sql)
			if err != nil || stmt == 0 {
				return err
			}
			code := int32(lib.SQLITE_ROW)
			for code == lib.SQLITE_ROW {
				code = lib.Xsqlite3_step(c.tls, stmt)
			}
			err = c.check(code)
			if lib.Xsqlite3_finalize(c.tls, stmt); err != nil {
				return err
			}
			if sql = rest; lib.Xsqlite3_total_changes64(c.tls, c.db) != before {
				changed = lib.Xsqlite3_changes64(c.tls, c.db)
			}
		}
		return nil
	})
	return changed, err
}

func (c *conn) Begin(ctx context.Context) error {
	_, err := c.Exec(ctx, "begin immediate")
	return err
}

func (c *conn) End(ctx context.Context, commit bool) (err error) {
	if commit {
		_, err = c.Exec(ctx, "commit")
		return err
	}
	open := false // a cancelled write has rolled back already
	if err = c.do(ctx, func() error { open = lib.Xsqlite3_get_autocommit(c.tls, c.db) == 0; return nil }); open {
		_, err = c.Exec(ctx, "rollback")
	}
	return err
}

func (c *conn) Close() error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.tls == nil {
		return nil
	}
	for stmt := lib.Xsqlite3_next_stmt(c.tls, c.db, 0); stmt != 0; stmt = lib.Xsqlite3_next_stmt(c.tls, c.db, stmt) {
		lib.Xsqlite3_reset(c.tls, stmt) // releases its locks; virtual tables own some of these, so none is finalised
	}
	lib.Xsqlite3_close_v2(c.tls, c.db)
	libc.Xfree(c.tls, c.cancelled)
	c.tls.Close()
	c.tls = nil
	return nil
}

// finalize frees statements, unless the connection has gone.
func (c *conn) finalize(stmts ...uintptr) {
	_ = c.do(context.Background(), func() error {
		for _, stmt := range stmts {
			lib.Xsqlite3_finalize(c.tls, stmt)
		}
		return nil
	})
}
