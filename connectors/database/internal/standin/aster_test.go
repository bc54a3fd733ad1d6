package standin_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/internal/standin"
	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/install/testenv"
)

const password = "queen-Bee7"

func TestMain(m *testing.M) {
	standin.BeLoader()
	m.Run()
}

// TestAster runs the dialect on PostgreSQL, behind the double of Aster's driver.
func TestAster(t *testing.T) {
	double := &standin.Driver{Postgres: testenv.PostgreSQL(t).URL()}
	manager, err := double.Manager()
	if err != nil {
		t.Fatal(err)
	}
	odbc.ReplaceSystem(manager)
	db := database.Open(t.Context(), "odbc:DSN=aster;Server=127.0.0.1;Database=beehive;UID=bee;PWD="+password)
	defer db.Close()
	if db.Dialect() != "aster" {
		t.Fatal(db, db.Dialect())
	}
	dbtest.Suite{DB: db, Slow: true, Pipelines: 60}.Run(t)
	t.Run("tables", func(t *testing.T) { tables(t, db, double) })
	t.Run("calls", func(t *testing.T) { calls(t, db) })
	t.Run("loader", func(t *testing.T) { loader(t, db, double.Postgres) })
}

func tables(t *testing.T, db *database.DB, double *standin.Driver) {
	type options = []database.LoadOption
	ctx, rows, staging := t.Context(), dbtest.Numbers(2).Derive("'a' as s"), regexp.MustCompile(`"rowmill_\w+"`)
	stored := db.Load(ctx, "stored", rows)
	for _, c := range []struct {
		from    *dataflow.Frame
		options options
		want    string
	}{
		{rows, nil, `create dimension table t ("id" bigint, "s" varchar) distribute by replication`},
		{rows, options{database.DistributeBy("ID")}, `create fact table t ("id" bigint, "s" varchar) distribute by hash("id")`},
		{rows, options{database.DistributeBy("s"), database.Dimension()}, `create dimension table t ("id" bigint, "s" varchar) distribute by hash("s")`},
		{rows, options{database.PartitionKey("id")}, `create fact table t ("id" bigint, "s" varchar, partition key("id"))`},
		{stored, options{database.DistributeBy("id")}, `create fact table t distribute by hash("id") as select `},
		{stored, options{database.PartitionKey("id")}, `create fact table t (partition key("id")) as select `},
	} {
		double.Sent()
		dbtest.Expect(t, db.Load(ctx, "made", c.from, append(c.options, database.Replace())...).Sort("id"), "0|a", "1|a")
		if sent := staging.ReplaceAllString(strings.Join(double.Sent(), "\n"), "t"); !strings.Contains(sent, c.want) {
			t.Errorf("no statement has %s:\n%s", c.want, sent)
		}
	}
	dbtest.ExpectError(t, db.Load(ctx, "two", rows, database.DistributeBy("id, s")).Err(), "one column")
}

func calls(t *testing.T, db *database.DB) {
	ctx, at := t.Context(), time.Date(2013, 1, 1, 7, 41, 0, 0, time.UTC)
	spans := db.Load(ctx, "spans", dataflow.FromRows("id int64, up timestamp, down timestamp", []any{1, at, at.Add(91 * time.Minute)}))
	input := regexp.MustCompile(`\(select [^\n]*\nfrom "spans" t1\)`)
	for want, call := range map[string]database.Call{
		`BURST( ON spans START_COLUMN('up') END_COLUMN('down') BURST_INTERVAL('3600') )`: database.Burst2014(spans, "up", "down", time.Hour),

		`Burst( ON spans PARTITION BY "id" TimeColumn('up', 'down') TimeInterval(90) ValueColumns('id') Accumulate('id') )`: database.
			Burst7(spans, "up", "down", 90*time.Second, "id").PartitionBy("id").With("Accumulate", "id"),

		`Sessionize( ON spans PARTITION BY "id" ORDER BY "up" TimeColumn('up') TimeOut(1800) ClickLag(0.2) EmitNull('true') )`: database.
			Sessionize(spans, "id", "up", 30*time.Minute).With("ClickLag", 0.2).With("EmitNull", true),

		`nPath( ON spans PARTITION BY "id" ORDER BY "up" desc, "down" Mode(OVERLAPPING) Pattern('A.A?') Symbols(true AS A) Result(count(* OF A) AS n) )`: database.
			NPath(spans, "id", "UP desc, down", "A.A?", "true AS A", "count(* OF A) AS n").WithSQL("Mode", "OVERLAPPING"),

		`lib.f( ON spans AS a PARTITION BY ANY ON spans AS b DIMENSION Text(E'it''s \\') )`: database.
			MapReduce("lib.f", spans).As("a").PartitionBy("any").OnDimension(spans).As("b").With("Text", `it's \`),
	} {
		text, err := db.CallSQL(ctx, call)
		if got := strings.Join(strings.Fields(input.ReplaceAllString(text, "spans")), " "); err != nil || got != "select * from "+want {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
	dbtest.Expect(t, db.Call(ctx, database.Burst2014(spans, "up", "down", time.Hour)).Select("hour(interval_start) as h").Sort("h").MustPush(), "7", "8", "9")
	dbtest.ExpectError(t, db.Call(ctx, database.MapReduce("f(", spans)).Err(), `"f("`)
	dbtest.ExpectError(t, db.Call(ctx, database.MapReduce("f", spans).PartitionBy("idd")).Err(), `"idd"`)
	dbtest.ExpectError(t, db.Call(ctx, database.MapReduce("f", dbtest.Numbers(1))).Err(), "not in the database")
}

func loader(t *testing.T, db *database.DB, url string) {
	folder := standin.InstallLoader(t, url)
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	var notices []string
	ctx := driver.WithSettings(context.Background(), func(s *driver.Settings) { s.Notice = func(text string) { notices = append(notices, text) } })
	good := dataflow.FromRows("id int64, s string", []any{1, ""}, []any{2, nil}, []any{3, "a,\"b\"\n\\é"})
	plain := database.Through(database.NCluster{})
	dbtest.Expect(t, db.Load(ctx, "bulk", good, plain, database.DistributeBy("id")).Sort("id"), dbtest.Rows(t, good)...)
	given := standin.Recorded(t, folder)
	if args := strings.Join(given.Args, " "); !strings.HasPrefix(args, "-h 127.0.0.1 -c --skip-rows 1 --map-file ") || strings.Contains(args, password) {
		t.Error("the arguments are", args)
	}
	if _, err := os.Stat(given.Args[len(given.Args)-1]); err == nil || given.Mode != 0o600 || !strings.Contains(given.Map, `"password":"`+password+`","username":"bee"`) {
		t.Errorf("the map file stays, is not private or lacks the login: %+v", given)
	}

	mixed := dataflow.FromRows("id int64, s string", []any{4, "REJECTED"}, []any{5, "fine"})
	dbtest.ExpectError(t, db.Load(ctx, "bulk", mixed, plain).Err(), "exists")
	dbtest.ExpectError(t, db.Load(ctx, "bulk", mixed, plain, database.Replace()).Err(), "malformed row", "password ***")
	dbtest.ExpectError(t, db.Load(ctx, "bulk", good, database.Through(database.NCluster{Program: "true"}), database.Replace()).Err(), "given 3 rows, and 0 arrived")

	tolerant := database.Through(database.NCluster{ErrorTable: "errors", ErrorLabel: "run 1", ErrorLimit: 9})
	dbtest.Expect(t, db.Load(ctx, "bulk", mixed, tolerant, database.Append()).Select("id").Sort("id"), "1", "2", "3", "5")
	if args := strings.Join(standin.Recorded(t, folder).Args, "|"); !strings.Contains(args, "|--el-enabled|--el-table|errors|--el-label|run 1|--el-limit|9|") {
		t.Error("the arguments are", args)
	}
	if !slices.Equal(notices, []string{"Aster rejected 1 of the 2 rows for bulk"}) {
		t.Error("the notices are", notices)
	}
	if names, err := db.TableNames(ctx); err != nil || strings.Contains(strings.Join(names, " "), "rowmill_") {
		t.Error("the tables are", names, err)
	}
}
