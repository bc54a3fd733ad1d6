// Package database reads and writes databases: any ODBC source, PostgreSQL, Hive, embedded SQLite and any *sql.DB.
//
// A table or a query is a lazy dataflow.Frame. The verbs applied to it run in the database as far as the server gives
// exactly the rows that the local engine would, and Explain shows the SQL and says why the rest is local.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/connectors/database/hive"
	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/database/postgres"
	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/connectors/database/sqlite"
	"github.com/rowmill/rowmill/connectors/database/stdsql"
)

// DB is a database. It connects again when a connection is lost, and is safe for concurrent use.
// Like a Frame it carries its error: if Open failed, so does every call.
type DB struct {
	err     error
	label   string
	secrets []string
	// url and login are kept for a loader that logs in by itself.
	url     string
	login   route.Login
	dialect *dialect.Dialect
	server  route.Server
	pool    *pool
	// changes counts the statements and loads that may have changed tables.
	changes atomic.Int64
}

// OpenOption changes how a database is opened.
type OpenOption func(*profiles.Profile)

// Dialect overrides the dialect that is detected from the server. The names are those of dialect.All.
func Dialect(name string) OpenOption { return func(p *profiles.Profile) { p.Dialect = name } }

// Session gives statements, such as SET, that every connection runs before it is used.
func Session(statements ...string) OpenOption {
	return func(p *profiles.Profile) { p.Session = append(p.Session, statements...) }
}

// Open connects to a database. The url is one of
//
//	odbc:DSN=name;…   any ODBC connection string
//	hive://user@host:port/database
//	postgres://user@host:port/database
//	sqlite:PATH       or sqlite::memory: for a private database that ends with the DB
//
// or else the name of a profile.
func Open(ctx context.Context, url string, options ...OpenOption) *DB {
	profile, login, err := resolve(ctx, strings.TrimSpace(url))
	if err != nil {
		return &DB{err: fmt.Errorf("database.Open: %w", err)}
	}
	db := &DB{label: profile.Name, url: profile.URL, login: login, secrets: append(profiles.SecretsIn(profile.URL), login.Password)}
	return db.connect(ctx, profile, options, func(ctx context.Context) (route.Conn, error) { return dial(ctx, profile.URL, login) })
}

// FromSQL returns a DB that works through a pool of database/sql, with any driver. It borrows connections only while it
// uses them, and Close leaves the pool open.
func FromSQL(ctx context.Context, pool *sql.DB, options ...OpenOption) *DB {
	if pool == nil {
		return &DB{err: errors.New("database.FromSQL: the *sql.DB is nil")}
	}
	return OpenRoute(ctx, fmt.Sprintf("sql.DB(%T)", pool.Driver()), stdsql.Dialer(pool), options...)
}

// OpenRoute is Open for a route of your own. Dial is called for each connection, and label names the database in messages.
func OpenRoute(ctx context.Context, label string, dial func(context.Context) (route.Conn, error), options ...OpenOption) *DB {
	return (&DB{label: label}).connect(ctx, profiles.Profile{}, options, dial)
}

// Redact returns a connection URL with its passwords masked.
func Redact(url string) string { return profiles.Redact(url) }

func resolve(ctx context.Context, url string) (profile profiles.Profile, login route.Login, err error) {
	if strings.ContainsAny(url, ":=@") {
		return profiles.Profile{Name: labelOf(url), URL: url}, login, nil
	}
	if profile, err = profiles.Find(url); err != nil {
		return profile, login, fmt.Errorf("%w; %s", err, urlForms)
	}
	if login.User = profile.User; profile.Password != nil {
		login.Password, err = profile.Password.Fetch(ctx, "password for "+profile.Name)
	}
	return profile, login, err
}

// labelOf returns a short name for a database, without secrets or settings.
func labelOf(url string) string {
	if text, isODBC := strings.CutPrefix(url, "odbc:"); isODBC && odbc.Summary(text) != "" {
		return "odbc:" + odbc.Summary(text)
	}
	label := Redact(url)
	if strings.Contains(label, "://") {
		label, _, _ = strings.Cut(strings.Replace(label, ":"+profiles.Mask+"@", "@", 1), "?")
	}
	return label
}

const urlForms = "a URL starts with odbc:, hive://, postgres:// or sqlite: and its address"

func dial(ctx context.Context, url string, login route.Login) (route.Conn, error) {
	switch scheme, rest, _ := strings.Cut(url, ":"); strings.ToLower(scheme) {
	case "sqlite":
		return sqlite.Open(ctx, rest)
	case "odbc":
		manager, err := odbc.System()
		if err != nil {
			return nil, err
		}
		return manager.Open(ctx, rest, login)
	case "hive":
		return hive.Open(ctx, "hive:"+rest, login)
	case "postgres", "postgresql":
		return postgres.Open(ctx, "postgres:"+rest, login)
	}
	return nil, errors.New(urlForms)
}

func (db *DB) connect(ctx context.Context, profile profiles.Profile, options []OpenOption, dial func(context.Context) (route.Conn, error)) *DB {
	for _, option := range options {
		option(&profile)
	}
	if err := db.start(ctx, profile, dial); err != nil {
		return &DB{label: db.label, err: profiles.HideIn(fmt.Errorf("cannot open %s: %w", db.label, err), db.secrets...)}
	}
	runtime.AddCleanup(db, func(p *pool) { go p.close() }, db.pool) // a cell that is run again drops its old DB
	return db
}

// start makes the first connection, and learns the dialect from it.
func (db *DB) start(ctx context.Context, profile profiles.Profile, dial func(context.Context) (route.Conn, error)) (err error) {
	if profile.Dialect != "" {
		if db.dialect, err = dialect.Named(profile.Dialect); err != nil {
			return err
		}
	}
	conn, err := dial(ctx)
	if err != nil {
		return err
	}
	if db.server = conn.Server(); db.dialect == nil {
		db.dialect = dialect.Detect(db.server.Product, db.server.Version)
	}
	if db.dialect == dialect.ANSI {
		db.dialect = db.dialect.Derive(func(d *dialect.Dialect) {
			d.Quote = cmp.Or(db.server.Quote, d.Quote)
			if namer, ok := conn.(route.TypeNamer); ok {
				names, _ := namer.TypeNames(ctx) // the standard names remain for a driver that cannot say
				d.Types.Add(names)
			}
		})
	}
	db.pool = newPool(dial, conn, db.dialect.OneSession, append(db.dialect.Session, profile.Session...))
	err = db.pool.use(ctx, func(s *session) error {
		for _, variant := range db.dialect.Variants {
			// A server that does not understand the question gets the cautious variant.
			if found, err := s.texts(ctx, variant.When); errors.Is(err, route.ErrLost) || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			} else if err != nil || len(found) > 0 {
				db.dialect = db.dialect.Derive(variant.Change)
			}
		}
		return nil
	})
	if err != nil {
		db.pool.close()
	}
	return err
}

// Err returns why the database could not be opened, or nil.
func (db *DB) Err() error {
	if db == nil || db.pool == nil && db.err == nil {
		return errors.New("the database is nil or was never opened")
	}
	return db.err
}

// String names the database. It holds no secret.
func (db *DB) String() string {
	if err := db.Err(); err != nil {
		return "DB(error: " + err.Error() + ")"
	}
	return db.label
}

// GoString is String for the verb %#v, which would otherwise print the secrets.
func (db *DB) GoString() string { return db.String() }

// Dialect returns the name of the dialect in use, or "" if the database could not be opened.
func (db *DB) Dialect() string {
	if db.Err() != nil {
		return ""
	}
	return db.dialect.Name
}

// Close ends the connections. A DB that is no longer referred to is closed in time without it.
func (db *DB) Close() error {
	if db.Err() == nil {
		db.pool.close()
	}
	return nil
}

// changed notes that a session may have changed tables.
func (db *DB) changed(by *session) {
	if db.changes.Add(1); db.dialect.CachesTables {
		db.pool.outdate(by)
	}
}

// fail names the database in an error, and hides its secrets.
func (db *DB) fail(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, route.ErrLost) {
		err = fmt.Errorf("%w; nothing was tried again, and the next call will reconnect", err)
	}
	return fmt.Errorf("%s: %w", db.label, profiles.HideIn(err, db.secrets...))
}
