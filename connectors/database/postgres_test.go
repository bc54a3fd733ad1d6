package database_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/postgres"
	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/install/testenv"
	"github.com/rowmill/rowmill/plotting"
)

func postgresTypes(t *testing.T, db *database.DB) {
	ctx := t.Context()
	exec(t, db, `drop table if exists own, amounts; drop type if exists mood; create type mood as enum ('sad', 'glad');
		create table own (s smallint, c char(3), m mood, u uuid, j jsonb, a int[], v varchar(3), at timestamp);
		insert into own values (32767, 'a', 'sad', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}', '{1,2}', '😀😀😀', 'infinity'),
			(1, 'abc', 'glad', null, null, null, null, null);
		create table amounts as select cast(i as numeric) as amount from generate_series(1, 1500) i;
		insert into amounts values (12345678901234567.891)`)
	own := db.Table(ctx, "own")
	dbtest.Expect(t, own.Drop("at").Sort("m").MustPush(), "1|abc|glad|∅|∅|∅|∅", `32767|a  |sad|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"a": 1}|{1,2}|😀😀😀`)
	dbtest.Expect(t, own.Filter("c = 'a' or m = 'other' or u = 'x' or j = 'x' or a = 'x'").Select("s").MustPush())
	_, err := own.Collect(ctx)
	dbtest.ExpectError(t, err, `column "at"`, "infinity")
	dbtest.Expect(t, db.Table(ctx, "amounts").Agg("sum(amount)").MustPush(), "12345678902360317.891")
	dbtest.Expect(t, db.Load(ctx, "own", db.Table(ctx, "amounts").Filter("amount > 1500"), database.Replace()), "12345678901234567.891")
	dbtest.Expect(t, db.SQL(ctx, "delete from amounts where amount > 1500 returning amount"), "12345678901234567.891")
}

// postgresSession checks that settings, temporary tables and transactions hold for every later call.
func postgresSession(t *testing.T, db *database.DB) {
	ctx := t.Context()
	exec(t, db, "drop schema if exists other cascade; create schema other; set search_path = other; set time zone 'Asia/Tokyo'")
	table := db.Load(ctx, "numbers", dbtest.Numbers(50_000))
	twice := func(table *dataflow.Frame) *dataflow.Frame { // reading while writing takes a second connection
		return db.Load(ctx, "twice", table.Local().Derive("id * 2 as id"), database.Replace()).Agg("max(id)")
	}
	dbtest.Expect(t, twice(table), "99998")
	dbtest.Expect(t, db.SQL(ctx, "select timestamptz '2021-01-01 09:00' as at").Select("to_micros(at)"), "1609459200000000")
	dbtest.Expect(t, db.SQL(ctx, "select timestamptz '2021-01-01 09:00' as at").Local().Select("to_micros(at)"), "1609459200000000")

	exec(t, db, "create temporary table numbers as select cast(7 as bigint) as id")
	dbtest.Expect(t, twice(table), "14")
	dbtest.Expect(t, table.Local().Join(table.Filter("id > 0").Local(), "id"), "7")
	exec(t, db, "begin; delete from numbers")
	dbtest.Expect(t, table)
	dbtest.ExpectError(t, db.Load(ctx, "x", table).Err(), "commit or roll back")
	exec(t, db, "rollback")
	dbtest.Expect(t, table, "7")
}

// cancelFetch interrupts a query that stalls after its first rows.
func cancelFetch(t *testing.T, db *database.DB) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stalling := db.SQL(ctx, "select i, pg_sleep(case when i > 20000 then 600 else 0 end) is null as slept from generate_series(1, 30000) i")
	err := stalling.Batches(ctx, func(*vec.Batch) error {
		time.AfterFunc(300*time.Millisecond, stop)
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	dbtest.Expect(t, db.SQL(t.Context(), "select 1 as one"), "1")
}

// secrets checks profiles, and that the password shows nowhere.
func secrets(t *testing.T, url, password string) {
	dir := t.TempDir()
	bare := strings.NewReplacer(":"+password, "", ";PWD="+password, "").Replace(url)
	file := fmt.Sprintf("[profiles.asked]\nurl = %q\npassword = { env = 'MILL_UNSET', prompt = true }\nsession = [\"set work_mem = '7MB'\"]\n", bare)
	if err := os.WriteFile(filepath.Join(dir, "profiles.toml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ROWMILL_PROFILES", filepath.Join(dir, "profiles.toml"))
	ctx := profiles.WithPrompter(t.Context(), func(context.Context, string) (string, error) { return password, nil })
	asked := opened(t, database.Open(ctx, "asked"))
	dbtest.Expect(t, asked.SQL(ctx, "show work_mem"), "7MB")

	db, wrong := open(t, url), database.Open(ctx, strings.Replace(url, password, password+"x", 1))
	dbtest.ExpectError(t, wrong.Err(), "password authentication failed")
	_, echoed := asked.Exec(ctx, "select cast(? as integer)", password)
	dbtest.ExpectError(t, echoed, "***")
	frame := db.SQL(ctx, "select 1 as one").Filter("one > 0")
	if shown := fmt.Sprintf("%v %+v %#[2]v %v %v %v", wrong, db, echoed, frame, frame.Explain()); strings.Contains(shown, password) {
		t.Errorf("the password shows in %s", shown)
	}
}

// cautious checks the dialect for unknown servers, and with it the arrays of bound parameters.
func cautious(t *testing.T, db *database.DB) {
	ctx := t.Context()
	exec(t, db, "drop table if exists check_load, check_random0, check_random1")
	suite := dbtest.Suite{DB: db, Pipelines: pipelines / 3}
	t.Run("Pipelines", suite.RandomPipelines)
	t.Run("Loads", suite.Loads)
	dbtest.ExpectError(t, db.Load(ctx, "check_load", dbtest.Numbers(1), database.Replace()).Err(), "drop it first")
	dbtest.Expect(t, db.Tables(ctx).Filter("name = 'check_load'"), "public|check_load|table")
}

// spy is a connection that notes its queries.
type spy struct {
	route.Conn
	queries *[]string
}

func (s spy) Query(ctx context.Context, sql string) (route.Rows, error) {
	*s.queries = append(*s.queries, sql)
	return s.Conn.Query(ctx, sql)
}

func pushdown(t *testing.T, server testenv.Postgres) {
	ctx := t.Context()
	var queries []string
	db := opened(t, database.OpenRoute(ctx, "warehouse", func(ctx context.Context) (route.Conn, error) {
		conn, err := postgres.Open(ctx, server.URL(), route.Login{})
		return spy{conn, &queries}, err
	}))
	sent := func(parts ...string) {
		t.Helper()
		for _, part := range parts {
			if last := queries[len(queries)-1]; !strings.Contains(last, part) {
				t.Errorf("%q is not in\n%s", part, last)
			}
		}
	}
	big := db.Load(ctx, "big", dbtest.Numbers(20_000).Derive("'n' || cast(id as string) as name"), database.Replace())

	partly := big.Filter("regexp_like(name, '9$') and id < 20").Select("id").Sort("id")
	dbtest.Expect(t, partly, "9", "19")
	sent(`"id" < 20`)
	if explained := partly.Explain().String(); !strings.Contains(explained, `"id" < 20`) || !strings.Contains(explained, "no exact equivalent of regexp_like") {
		t.Error(explained)
	}

	small := open(t, "sqlite::memory:").Load(ctx, "small", dataflow.FromColumns("name", []string{"n5", "n77"}))
	dbtest.Expect(t, small.Join(big, "name").Sort("id"), "n5|5", "n77|77")
	sent(" in (", "'n77'")

	dbtest.Expect(t, big.Select("regexp_like(name, '^n') as named").Limit(1), "true")
	sent("limit 1")

	queries = nil
	dbtest.Expect(t, db.Load(ctx, "odd", big.Filter("id % 2 = 1"), database.Replace()).Agg("count(*)"), "10000")
	if all := strings.Join(queries, "\n"); strings.Contains(all, "% 2") {
		t.Errorf("the rows were fetched:\n%s", all)
	}

	trips := db.Load(ctx, "trips", dataflow.FromRows("up timestamp, minutes int64", []any{"2013-01-01 10:40:00", 90}), database.Replace())
	hours := trips.Derive("up + interval '1 minute' * minutes as down").Burst("up", "down", time.Hour).
		GroupBy("date(burst_start) as day, hour(burst_start) as hour").Agg("sum(burst_duration)").Sort("hour")
	dbtest.Expect(t, hours.MustPush(), "2013-01-01|10|1200", "2013-01-01|11|3600", "2013-01-01|12|600")

	fetchesRows := func(sql string) bool { return !strings.Contains(sql, "count(") && !strings.Contains(sql, "1 = 0") }
	for statistic, chart := range map[string]func(*dataflow.Frame) *dataflow.Frame{
		"percentile_cont": func(f *dataflow.Frame) *dataflow.Frame {
			return plotting.Box(f.Derive("id % 3 as g"), "id").By("g").Data()
		},
		"group by": func(f *dataflow.Frame) *dataflow.Frame { return plotting.Histogram(f, "id").Data() },
	} {
		queries = nil
		got := dbtest.Rows(t, chart(big))
		if all := strings.Join(queries, "\n"); !strings.Contains(all, statistic) || slices.ContainsFunc(queries, fetchesRows) {
			t.Errorf("a chart fetched rows:\n%s", all)
		}
		dbtest.Expect(t, chart(big.Local()), got...)
	}

	_, err := db.SQL(ctx, "select generate_series(1, 10000001) as id").Filter("sin(id) > 2").Count(ctx)
	dbtest.ExpectError(t, err, "Filter(sin(id) > 2)", "10 million rows", "Local()")
}
