package dataflow_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
)

func ExampleSQL() {
	show(dataflow.SQL(ctx, "SELECT town, sum(sold) FROM sales JOIN shops USING (shop) WHERE quarter IN ? AND sold >= :least GROUP BY town",
		dataflow.Tables{"sales": sales, "shops": shops}, dataflow.Params{"least": 4}, []string{"Q1", "Q2"}))
	// Output:
	// town | sum_sold
	// Cork | 9
}

// warehouse is a connection that has one table under every name.
type warehouse struct {
	table *file
	asked []string
}

func (w *warehouse) TableSource(_ context.Context, name ...string) (driver.Source, error) {
	w.asked = append(w.asked, strings.Join(name, "."))
	return w.table, nil
}

func TestSQLJoinsFramesConnectionsAndTableFunctions(t *testing.T) {
	var given string
	driver.RegisterTableFunction("read_numbers", func(_ context.Context, args []any, options map[string]any) (driver.Source, error) {
		given = fmt.Sprint(args, options)
		return newFile(t, []int{7, 9, 1}), nil
	})
	db := &warehouse{table: newFile(t, []int{9, 5})}
	tables := dataflow.Tables{"scores": scores, "db": db, "n": 3}
	wantRows(t, dataflow.SQL(ctx, `select db.sales.Orders.x from SCORES join db.sales.Orders using (x)
		join read_numbers(?, ['a', 'b'], Header = false, skip := 1 + 1) using (x)`, tables, "it's"), "x ; 9")
	if got := fmt.Sprint(given, db.asked); got != "[it's [a b]] map[header:false skip:2][sales.Orders]" {
		t.Errorf("the connectors were given %s", got)
	}
	wantError(t, dataflow.SQL(ctx, "from db", tables).Err(), "db is a connection")
	wantError(t, dataflow.SQL(ctx, "from scores.x", tables).Err(), "scores is a frame")
	wantError(t, dataflow.SQL(ctx, "from n", tables).Err(), "neither a frame nor a connection")
	wantError(t, dataflow.SQL(ctx, "from sales.csv", tables).Err(), "single quotes")
	wantError(t, dataflow.SQL(ctx, "from t", dataflow.Tables{"t": scores.Select("y")}).Err(), `no column "y"`)
}

func TestSQLBindsAgainWhenASourceWidens(t *testing.T) {
	db := &warehouse{table: newFile(t, []int{1, 2})}
	db.table.widened.Store(tableOf(t, []float64{1, 2.5}))
	wantRows(t, dataflow.SQL(ctx, "select sum(x) from db.t", dataflow.Tables{"db": db}), "sum_x ; 3.5")
	db.table.widened.Store(tableOf(t, []string{"1", "two"}))
	wantRows(t, dataflow.SQL(ctx, "pivot db.t on x", dataflow.Tables{"db": db}), "1 | two ; 1 | 1")
	if len(db.asked) != 2 {
		t.Errorf("two queries looked their table up %d times", len(db.asked))
	}
}

func TestANamedQueryIsComputedOnce(t *testing.T) {
	source := newFile(t, []int{1, 2, 3})
	wantRows(t, dataflow.SQL(ctx, "with w as (select x, random() as r from f) select count(*) from w a join w b using (x, r) where a.x > 1",
		dataflow.Tables{"f": dataflow.From(source)}), "count ; 2")
	source.wantReads(t, 1)
}

func TestOnlyExplainAnalyzeRuns(t *testing.T) {
	source := newFile(t, []int{1, 2, 3})
	tables := dataflow.Tables{"f": dataflow.From(source)}
	wantRows(t, dataflow.SQL(ctx, "describe select x / 2 as half from f", tables), "column_name | column_type ; half | float64")
	if got := text(dataflow.SQL(ctx, "explain from f where x > 1", tables)); !strings.Contains(got, "x > 1") {
		t.Errorf("the plan is %s", got)
	}
	source.wantReads(t, 0)
	if got := text(dataflow.SQL(ctx, "explain analyze from f where x > 1", tables)); !strings.Contains(got, "[2 rows") {
		t.Errorf("the profile is %s", got)
	}
}
