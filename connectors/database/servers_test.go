package database_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/install/testenv"
)

const pipelines = 150

func open(t testing.TB, url string, options ...database.OpenOption) *database.DB {
	t.Helper()
	return opened(t, database.Open(t.Context(), url, options...))
}

func opened(t testing.TB, db *database.DB) *database.DB {
	t.Helper()
	if err := db.Err(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func exec(t testing.TB, db *database.DB, script string, args ...any) {
	t.Helper()
	if _, err := db.Exec(t.Context(), script, args...); err != nil {
		t.Fatal(err)
	}
}

func borrow(t *testing.T, driver, address string) *database.DB {
	pool, err := sql.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.Close() })
	pool.SetMaxOpenConns(1)
	return opened(t, database.FromSQL(t.Context(), pool))
}

func holdsNUL(_, text string) bool { return strings.Contains(text, "\x00") }

func TestSQLite(t *testing.T) {
	const endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
	t.Run("embedded", func(t *testing.T) {
		db := open(t, "sqlite:"+filepath.Join(t.TempDir(), "a b?.db"))
		dbtest.Suite{DB: db, Pipelines: pipelines}.Run(t)
		everyServer(t, db, endless)
		looseTypes(t, db)
	})
	t.Run("odbc", func(t *testing.T) {
		db := open(t, testenv.SQLiteODBC(t))
		dbtest.Suite{DB: db, Pipelines: pipelines, Unfit: holdsNUL}.Run(t)
		everyServer(t, db, endless)
		looseTypes(t, db)
	})
	t.Run("sql.DB", func(t *testing.T) {
		dbtest.Suite{DB: borrow(t, "sqlite", ":memory:"), Pipelines: pipelines / 5, Slow: true, Unfit: holdsNUL}.Run(t)
	})
}

func TestPostgreSQL(t *testing.T) {
	server := testenv.PostgreSQL(t)
	for _, way := range []struct{ name, url string }{{"native", server.URL()}, {"odbc", server.ODBC()}} {
		t.Run(way.name, func(t *testing.T) {
			db := open(t, way.url)
			dbtest.Suite{DB: db, Pipelines: pipelines, Slow: way.name == "odbc"}.Run(t)
			everyServer(t, db, "select 1 as one from pg_sleep(600)")
			t.Run("cancel a fetch", func(t *testing.T) { cancelFetch(t, db) })
			t.Run("own types", func(t *testing.T) { postgresTypes(t, db) })
			t.Run("session", func(t *testing.T) { postgresSession(t, open(t, way.url)) })
			t.Run("secrets", func(t *testing.T) { secrets(t, way.url, server.Password) })
			t.Run("killed", func(t *testing.T) {
				killed(t, db, server.Server, "select generate_series(1, 1000000000) as id")
			})
		})
	}
	t.Run("sql.DB", func(t *testing.T) {
		dbtest.Suite{DB: borrow(t, "pgx", server.URL()), Pipelines: pipelines / 5, Slow: true}.Run(t)
	})
	t.Run("ansi", func(t *testing.T) { cautious(t, open(t, server.ODBC(), database.Dialect("ansi"))) })
	t.Run("pushdown", func(t *testing.T) { pushdown(t, server) })
}

func TestMariaDB(t *testing.T) {
	server := testenv.MariaDB(t)
	db := open(t, server.ODBC())
	infinite := func(_, text string) bool { return strings.HasSuffix(text, "inf") }
	dbtest.Suite{DB: db, Pipelines: pipelines, Unfit: infinite}.Run(t)
	everyServer(t, db, "select sleep(600) as one")
	t.Run("own types", func(t *testing.T) {
		exec(t, db, `create table own (i int unsigned, b bigint unsigned, t tinyint unsigned, e enum('z', 'a'), l varchar(3) character set latin1, y year);
			insert into own values (4294967295, 18446744073709551615, 255, 'z', 'éß€', 2021), (0, 0, 0, 'a', 'A', null)`)
		own := db.Table(t.Context(), "own")
		dbtest.Expect(t, own.Sort("e").MustPush(), "0|0|0|a|A|∅", "4294967295|18446744073709551615|255|z|éß€|2021")
		dbtest.Expect(t, own.Filter("l <> '😀' and i = 0").Select("i - 1, t - 1").MustPush(), "-1|-1")
		dbtest.Expect(t, db.SQL(t.Context(), "select i, b from own order by i desc"), "4294967295|18446744073709551615", "0|0")
	})
	t.Run("a subquery tells case apart", func(t *testing.T) {
		letters := db.Load(t.Context(), "letters", dataflow.FromColumns("s", []string{"A", "a", "e", "é"}, "n", []int64{1, 1, 1, 1}))
		lower := letters.Filter("s in ('a', 'é')").Select("s as other, n + 1 as above")
		dbtest.Expect(t, letters.AntiJoin(lower, "s = other and n < above").Sort("s").MustPush(), "A|1", "e|1")
	})
	t.Run("several results", func(t *testing.T) {
		exec(t, db, "create procedure both_() begin select 1 as a; if true then select 'x' as b, 2 as c; end if; end; do 1 + 1")
		results, err := db.Results(t.Context(), "call both_()")
		if err != nil || len(results) != 2 {
			t.Fatal(results, err)
		}
		dbtest.Expect(t, results[0], "1")
		dbtest.Expect(t, results[1], "x|2")
	})
	t.Run("killed", func(t *testing.T) { killed(t, db, server.Server, "") })
}

// everyServer checks what needs the server's own SQL. Endless is a query that does not finish.
func everyServer(t *testing.T, db *database.DB, endless string) {
	t.Run("field reports", func(t *testing.T) { fieldReports(t, db) })
	t.Run("own SQL", func(t *testing.T) { ownSQL(t, db) })
	t.Run("cancel", func(t *testing.T) {
		for _, run := range []func(context.Context) error{
			func(ctx context.Context) error { _, err := db.Exec(ctx, endless); return err },
			func(ctx context.Context) error { _, err := db.SQL(ctx, endless).Collect(ctx); return err },
			func(ctx context.Context) error { return db.Load(ctx, "never", db.SQL(ctx, endless)).Err() },
		} {
			ctx, stop := context.WithTimeout(t.Context(), 200*time.Millisecond)
			if err := run(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			stop()
			dbtest.Expect(t, db.SQL(t.Context(), "select 1 as one"), "1")
		}
	})
}

// killed stops the server during a fetch of the long query, unless that is empty, and during a load.
func killed(t *testing.T, db *database.DB, server *testenv.Server, long string) {
	ctx := t.Context()
	old := dbtest.Numbers(2).Derive("id as mark")
	dbtest.Expect(t, db.Load(ctx, "survivor", old, database.Replace()).Sort("id"), "0|0", "1|1")
	expectLoss := func(err error) {
		t.Helper()
		if dbtest.ExpectError(t, err, "connection was lost", "reconnect"); !errors.Is(err, route.ErrLost) {
			t.Errorf("%v is not route.ErrLost", err)
		}
		server.Start()
		dbtest.Expect(t, db.Table(ctx, "survivor").Sort("id"), "0|0", "1|1")
	}
	if long != "" {
		expectLoss(db.SQL(ctx, long).Batches(ctx, func(*vec.Batch) error { server.Stop(); return nil }))
	}
	for _, mode := range []database.LoadOption{database.Replace(), database.Append()} {
		rows := dbtest.Midway(dbtest.Numbers(150_000), 100_000, func() error { server.Stop(); return nil })
		expectLoss(db.Load(ctx, "survivor", rows, mode).Err())
	}
	server.Stop()
	_, err := db.Exec(ctx, "insert into survivor values (9, 9)")
	expectLoss(err)
}
