package database_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/install/testenv"
)

// fieldReports runs cases that users of other tools have reported.
func fieldReports(t *testing.T, db *database.DB) {
	text, err := os.ReadFile("testdata/field-reports.json")
	var reports []struct {
		Name  string
		Files map[string]string `json:"input_files"`
	}
	if err != nil || json.Unmarshal(text, &reports) != nil {
		t.Fatal("cannot read the reports: ", err)
	}
	ctx, files := t.Context(), map[string]map[string]string{}
	exec(t, db, "drop table if exists loans; drop table if exists memos")
	for _, report := range reports {
		files[report.Name] = report.Files
		exec(t, db, report.Files["setup.sql"])
	}

	var fees []*dataflow.Frame
	for _, condition := range []string{"id < 3", "id > 9", "id = 3"} {
		fee := db.SQL(ctx, "SELECT fee FROM loans WHERE "+condition)
		if fees = append(fees, fee); fee.Schema().String() != "fee float64" {
			t.Errorf("with %s: %s", condition, fee)
		}
	}
	dbtest.Expect(t, dataflow.UnionOf(fees, dataflow.Concatenate()), "∅", "∅", "2.5")

	memo := strings.Repeat("abcdefghi-", 70) + "END"
	dbtest.Expect(t, db.Table(ctx, "memos"), memo)
	if db.Dialect() == "postgresql" { // its ODBC driver calls this column 255 wide
		dbtest.Expect(t, db.SQL(ctx, "select cast(body as varchar) from memos"), memo)
	}

	label, err := db.Run(ctx, files["colon_taken_for_parameter"]["query.sql"], map[string]any{})
	if err != nil {
		t.Fatal(err)
	}
	dbtest.Expect(t, label, "gate :open; 50% full?")
}

func ownSQL(t *testing.T, db *database.DB) {
	ctx := t.Context()
	exec(t, db, "drop table if exists t1; create table t1 (id integer, day date, note varchar(9))")
	day := time.Date(2021, 3, 14, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	changed, err := db.Exec(ctx, "insert into t1 values (?, ?, ?), (2, null, :note); insert into t1 values (3, null, ';')", 1, day, "é😀", map[string]any{"note": nil})
	if changed != 3 || err != nil {
		t.Fatal(changed, err)
	}
	sorted := db.SQL(ctx, "select id, day, note from t1 order by id desc -- newest first")
	dbtest.Expect(t, sorted, "3|∅|;", "2|∅|∅", "1|2021-03-14|é😀")
	dbtest.Expect(t, sorted.Filter("id < 3").Select("id").Limit(1), "2")
	dbtest.Expect(t, sorted.Agg("sum(id)").MustPush(), "6")
	dbtest.Expect(t, db.SQL(ctx, "select a.id, b.id from t1 a, t1 b where a.id = b.id + 2").Select("id_right, id"), "1|3")
	dbtest.Expect(t, db.SQL(ctx, "select count(*) as n from t1 where id in ? and id not in ?", []int{1, 3}, []int{}), "2")
	dbtest.Expect(t, db.Table(ctx, "t1").Sort("id").Limit(2).Filter("id > 1").Select("id").MustPush(), "2")
	dbtest.Expect(t, dataflow.SQL(ctx, "select max(id) from conn.t1", dataflow.Tables{"conn": db}), "3")

	dbtest.ExpectError(t, db.SQL(ctx, "select nope from t1").Err(), "nope")
	dbtest.ExpectError(t, db.SQL(ctx, "select ?, ?", 1).Err(), "2 ? marks", "1 arguments")
	_, err = db.Exec(ctx, "delete from t1 where id = 3;\n\nselec 1; delete from t1")
	dbtest.ExpectError(t, err, "line 3", "selec")
	if none, err := db.Run(ctx, "delete from t1 where id = 2"); none != nil || err != nil {
		t.Error(none, err)
	}
	if db.Dialect() != "sqlite" || strings.HasPrefix(db.String(), "sqlite:") { // its ODBC driver drops such rows
		inserted := db.SQL(ctx, "insert into t1 (id) values (7) returning id")
		dbtest.Expect(t, inserted.Union(inserted), "7", "7")
		dbtest.Expect(t, db.Table(ctx, "t1").Select("id").Sort("id"), "1", "7")
	}

	stale := db.Table(ctx, "t1").Select("id").Sort("id")
	db.Load(ctx, "t1", dataflow.FromColumns("id", []string{"9", "10"}), database.Replace())
	dbtest.Expect(t, stale, "10", "9")
}

// looseTypes checks SQLite's columns, which may hold any value.
func looseTypes(t *testing.T, db *database.DB) {
	ctx := t.Context()
	exec(t, db, `create table mixed (n integer, anything, late, at datetime, name text collate nocase);
		with recursive i(v) as (select 1 union all select v + 1 from i where v < 1500)
			insert into mixed select v, v, v, '2021-01-01 10:00:00', 'a' from i;
		insert into mixed values ('x', 'y', 2.5, '2021-01-01T09:00:00Z', 'A')`)
	mixed := func() *dataflow.Frame { return db.Table(ctx, "mixed") }
	_, err := mixed().Agg("sum(n)").Collect(ctx)
	dbtest.ExpectError(t, err, `column "n" holds "x"`)
	dbtest.Expect(t, mixed().Agg("max(anything)"), "y")
	dbtest.Expect(t, mixed().Agg("sum(late)"), "1.1257525e+06")
	dbtest.Expect(t, mixed().Select("late").Local().Filter("late < 3").Sort("late"), "1", "2", "2.5")
	dbtest.Expect(t, mixed().Agg("min(at)"), "2021-01-01 09:00:00")
	dbtest.Expect(t, mixed().GroupBy("name").Agg("count(*)").Sort("name").MustPush(), "A|1", "a|1500")
	dbtest.Expect(t, db.SQL(ctx, "select 5000000000 + 1 as big, 0.1 + 0.2 as small").Select("big + 1, small"), "5000000002|0.30000000000000004")
	dbtest.ExpectError(t, db.Load(ctx, "nans", dbtest.Numbers(1).Derive("cast('nan' as float64) as x")).Err(), `"x"`, "NaN")
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("ROWMILL_PROFILES", filepath.Join(dir, "none.toml"))
	if err := os.WriteFile(filepath.Join(dir, "a.csv"), []byte(strings.Repeat("a,b\n", 99)), 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		"warehouse":                             `no profile "warehouse"`,
		"oracle://u:hunter2@host":               "a URL starts with",
		"postgres://u:hunter2/x#@host:port":     "%23",
		"sqlite:":                               "name a file",
		"sqlite:" + filepath.Join(dir, "a.csv"): "not a database",
		"sqlite:" + filepath.Join(dir, "a/b"):   "a/b",
		"odbc:DSN=nowhere;PWD={hunter2;}}}":     "the data sources are",
	} {
		db := database.Open(t.Context(), url)
		dbtest.ExpectError(t, db.Table(t.Context(), "t").Err(), filepath.FromSlash(want))
		if said := fmt.Sprintf("%v %v", db, db.Err()); strings.Contains(said, "hunter2") {
			t.Errorf("the password shows in %s", said)
		}
	}
	dbtest.ExpectError(t, database.Open(t.Context(), "sqlite::memory:", database.Dialect("sqlit")).Err(), `nearest is "sqlite"`)
}

func TestADataSourceName(t *testing.T) {
	dir := t.TempDir()
	source := fmt.Sprintf("[mill source]\nDriver = %s\nDatabase = %s\n", testenv.ODBCDriver(t, "libsqlite3odbc.so"), filepath.Join(dir, "a.db"))
	if err := os.WriteFile(filepath.Join(dir, "odbc.ini"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ODBCINI", filepath.Join(dir, "odbc.ini"))
	open(t, "odbc:DSN=mill source").Load(t.Context(), "t", dataflow.FromColumns("big", []int64{5_000_000_000}, "text", []string{"日本語"}))
	dbtest.Expect(t, open(t, "odbc:mill source").Table(t.Context(), "t"), "5000000000|日本語")
}

func TestEachMemoryDatabaseIsPrivate(t *testing.T) {
	one, two := open(t, "sqlite::memory:"), open(t, "sqlite::memory:")
	dbtest.Expect(t, one.Load(t.Context(), "temp.t", dbtest.Numbers(3), database.DistributeBy("id")).Agg("count(*)"), "3")
	dbtest.Expect(t, one.Tables(t.Context()), "temp|t|table")
	dbtest.Expect(t, two.Tables(t.Context()))
	one.Close()
	dbtest.ExpectError(t, one.Table(t.Context(), "t").Err(), "closed")
}

func TestANewDatabaseFileIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.db")
	open(t, "sqlite:"+path)
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}

func TestADatabaseServesManyGoroutines(t *testing.T) {
	db := open(t, "sqlite::memory:")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			table := db.Load(t.Context(), fmt.Sprint("t", i), dbtest.Numbers(10_000))
			if rows, err := table.Local().Filter("id >= 10").Count(t.Context()); rows != 9990 || err != nil {
				t.Error(rows, err)
			}
		})
	}
	group.Wait()
}
