package hive_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/internal/standin"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/install/testenv"
)

// thorough adds the checks that take Hive many minutes, at a second or so for each job.
var thorough = os.Getenv("ROWMILL_PIPELINES") != ""

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *database.DB {
	t.Helper()
	db := database.Open(t.Context(), url)
	must(t, db.Err())
	t.Cleanup(func() { db.Close() })
	return db
}

func run(t *testing.T, db *database.DB, script string) {
	t.Helper()
	_, err := db.Exec(t.Context(), script)
	must(t, err)
}

// serve returns the URL in an environment variable, of a server that is kept between runs, or else starts one.
func serve(t *testing.T, variable string, start func(testenv.T, ...string) testenv.Warehouse) string {
	if url := os.Getenv(variable); url != "" {
		return url
	}
	return start(t).URL()
}

func TestSpark(t *testing.T) {
	t.Parallel()
	url := serve(t, "ROWMILL_SPARK", testenv.Spark)
	db := open(t, url)
	dbtest.Suite{DB: db, Slow: true, Pipelines: 15}.Run(t)
	everyServer(t, url, `{"1":["a"]}`)
	t.Run("collation", func(t *testing.T) {
		run(t, db, "drop table if exists blind; create table blind (s string collate utf8_lcase) using parquet; insert into blind values ('a'), ('A'), ('B')")
		blind := db.Table(t.Context(), "blind")
		dbtest.Expect(t, blind.Filter("s <> 'B' and s in ('a', 'b')").MustPush(), "a")
		dbtest.Expect(t, blind.Distinct("").Sort("s").MustPush(), "A", "B", "a")
	})
	t.Run("cancel", func(t *testing.T) { cancels(t, db) })
}

func TestHive(t *testing.T) {
	t.Parallel()
	url, postgres := serve(t, "ROWMILL_HIVE", testenv.Hive), testenv.PostgreSQL(t)
	unstorable := func(_, text string) bool { return strings.HasPrefix(text, "1969-12-31 23:59:59.") }
	suite := dbtest.Suite{DB: open(t, url), Slow: true, Unfit: unstorable}
	if thorough {
		suite.Run(t)
	} else {
		t.Run("Types", suite.Types)
	}
	everyServer(t, url, `{1:["a"]}`)
	t.Run("unstorable", func(t *testing.T) {
		dbtest.ExpectError(t, suite.DB.Load(t.Context(), "never", dataflow.FromColumns("at", []time.Time{time.UnixMilli(-1).UTC()})).Err(), "before 1970")
	})
	t.Run("odbc", func(t *testing.T) { behindDriver(t, url) })
	t.Run("flights.ipynb", func(t *testing.T) { flightsNotebook(t, url, postgres) })
	t.Run("hive.ipynb", func(t *testing.T) { hiveNotebook(t, url) })
	t.Run("aster.ipynb", func(t *testing.T) { asterNotebook(t, url, postgres) })
}

// everyServer checks what Hive and Spark do alike, but for the text of a map.
func everyServer(t *testing.T, url, mapText string) {
	ctx, db := t.Context(), open(t, url+"?mill.setting=a%20b")
	t.Run("session", func(t *testing.T) {
		if shown := dbtest.Rows(t, db.SQL(ctx, "set mill.setting")); len(shown) != 1 || !strings.HasSuffix(shown[0], "a b") {
			t.Errorf("the setting is %q", shown)
		}
		dbtest.ExpectError(t, database.Open(ctx, strings.Replace(url, "/default", "/absent", 1)).Err(), "absent")
		dbtest.ExpectError(t, db.SQL(ctx, "select * from nowhere").Err(), "nowhere")
	})
	t.Run("own types", func(t *testing.T) {
		own := db.SQL(ctx, "select array(1, 2) as a, named_struct('x', 'y') as s, map(1, array('a')) as m, cast(7 as tinyint) as t")
		dbtest.Expect(t, own, `[1,2]|{"x":"y"}|`+mapText+"|7")
	})
	t.Run("overflow", func(t *testing.T) {
		big := db.Load(ctx, "check_big", dataflow.FromColumns("n", []int64{1 << 62, 1 << 62}), database.Replace())
		for _, overflowing := range []*dataflow.Frame{big.Select("n + n as x"), big.Agg("sum(n) as x")} {
			_, err := overflowing.MustPush().Collect(ctx)
			dbtest.ExpectError(t, err, "overflow")
		}
	})
}

// cancels interrupts a job that has shown progress, and finds that the server has its workers free again.
func cancels(t *testing.T, db *database.DB) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ctx = driver.WithSettings(ctx, func(s *driver.Settings) { s.Progress = func(driver.Progress) { stop() } })
	_, err := db.Exec(ctx, "create table never using parquet as select max(hash(id)) as h from range(1000000000000000)")
	if !errors.Is(err, context.Canceled) || errors.Is(err, route.ErrLost) {
		t.Errorf("got %v", err)
	}
	patient, giveUp := context.WithTimeout(t.Context(), 2*time.Minute)
	defer giveUp()
	_, err = db.SQL(patient, "select max(id) as m from range(9)").Collect(patient)
	must(t, err)
}

// behindDriver works through the double of a vendor's ODBC driver.
func behindDriver(t *testing.T, url string) {
	double := &standin.Driver{Hive: url}
	manager, err := double.Manager()
	must(t, err)
	ctx := t.Context()
	db := database.OpenRoute(ctx, "double", func(ctx context.Context) (route.Conn, error) { return manager.Open(ctx, "DSN=hive", route.Login{}) })
	defer db.Close()
	long := strings.Repeat("abcdéfghi-", 70) + "END"
	table := db.Load(ctx, "check_odbc", dataflow.FromColumns("id", []int64{1, 2}, "body", []string{long, "a?'b;${x}"}), database.Replace())
	if must(t, table.Err()); db.Dialect() != "hive" || !slices.Equal(table.Schema().Names(), []string{"id", "body"}) {
		t.Errorf("the dialect is %s, and the columns are %s", db.Dialect(), table.Schema())
	}
	dbtest.Expect(t, table.Filter("id = 1"), "1|"+long)
	dbtest.Expect(t, db.SQL(ctx, "select * from check_odbc where body = ?", "a?'b;${x}"), "2|a?'b;${x}")
}
