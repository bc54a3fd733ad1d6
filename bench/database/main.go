// Command database times fetching from and loading into a PostgreSQL of its own, beside Python's clients.
//
//	go run ./bench/database [-rows 1000000] [-runs 3] [-only fetch,load,memory]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/install/testenv"
)

var (
	rows = flag.Int("rows", 1_000_000, "rows in the table")
	runs = flag.Int("runs", 3, "runs of each case, of which the quickest counts")
	only = flag.String("only", "fetch,load,memory", "which parts to run")
	one  = flag.String("case", "", "run this one case against $BENCH_URL, in a process of its own")
)

// settings are what rowmill gives psqlODBC by default. The peers get the same.
const settings = ";UseDeclareFetch=1;Fetch=16384;BoolsAsChar=0;LFConversion=0;Protocol=7.4-1"

const generate = `select cast(i as bigint) as id, cast(i %% 1000 as integer) as shop,
	case when i %% 10 > 0 then cast(i %% 99991 as double precision) / 7 end as weight, cast(i %% 100000 / 100.0 as numeric(12,2)) as price,
	cast('city ' || i %% 500 as varchar(20)) as city, cast(md5(cast(i as text)) as varchar(40)) as note,
	timestamp '2020-01-01' + i * interval '1 second' as sold, i %% 3 = 0 as paid from generate_series(1, %d) i`

// summary is the answer that every client must give.
const summary = "count(*), sum(id), sum(shop), sum(weight), sum(price), sum(length(city) + length(note)), sum(second(sold)), count(*) filter (where paid)"

func main() {
	flag.Parse()
	log.SetFlags(0)
	run := compare
	if *one != "" {
		run = measure
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context) error {
	return testenv.Standalone(func(t testenv.T) {
		server := testenv.PostgreSQL(t)
		native, odbc := server.URL(), server.ODBC()+settings
		db := database.Open(ctx, native)
		defer db.Close()
		_, err := db.Exec(ctx, fmt.Sprintf("create table sales as "+generate+"; vacuum analyze sales; create view tenfold as select sales.* from sales, generate_series(1, 10)", *rows))
		if err != nil {
			t.Fatal(err)
		}
		// Each client has a process of its own, so that its peak memory is its own. The password stays out of the arguments.
		gather := func(cmd *exec.Cmd, name, url string) harness.Measure {
			cmd.Env = append(cmd.Environ(), "BENCH_URL="+url)
			measures, err := harness.Gather(cmd)
			if err != nil {
				t.Fatal(err)
			}
			return measures[name]
		}
		ours := func(name, url string) harness.Measure {
			return gather(exec.Command(os.Args[0], "-case", name, "-runs", strconv.Itoa(*runs)), name, url)
		}
		row := func(title string, rowmill harness.Measure, peer, url string) harness.Row {
			theirs := gather(harness.Python("database/peers.py", peer, strconv.Itoa(*runs)), peer, strings.TrimPrefix(url, "odbc:"))
			return harness.Row{Name: title, Rowmill: rowmill, Peers: []harness.Measure{theirs}}
		}
		var table []harness.Row
		if strings.Contains(*only, "fetch") {
			fetched := ours("fetch", odbc)
			table = append(table, row("ODBC fetch, pyodbc", fetched, "pyodbc", odbc), row("ODBC fetch, arrow-odbc", fetched, "arrow-odbc", odbc),
				row("Native fetch, connectorx", ours("fetch", native), "connectorx", native))
		}
		if strings.Contains(*only, "load") {
			table = append(table, row("ODBC load, pyodbc fast_executemany", ours("load", odbc), "executemany", odbc))
			fmt.Printf("Native load: %s\n\n", harness.Duration(ours("load", native).Seconds))
		}
		if len(table) > 0 {
			if err := harness.Print(os.Stdout, []string{"peer"}, table); err != nil {
				t.Fatal(err)
			}
		}
		if strings.Contains(*only, "memory") {
			fmt.Printf("\n| Streaming, peak MB | %d rows | %d rows |\n|---|--:|--:|\n", *rows, 10**rows)
			fmt.Printf("| ODBC | %.0f | %.0f |\n", ours("sales", odbc).PeakMB, ours("tenfold", odbc).PeakMB)
			fmt.Printf("| Native | %.0f | %.0f |\n", ours("sales", native).PeakMB, ours("tenfold", native).PeakMB)
		}
	})
}

// measure times one case: fetch, load, or the name of a table to stream.
func measure(ctx context.Context) error {
	db := database.Open(ctx, os.Getenv("BENCH_URL"))
	var result *dataflow.Frame
	fetch := func() error {
		result = nil
		table, err := db.SQL(ctx, "select * from sales").Collect(ctx)
		if err == nil {
			result = dataflow.FromTable(table)
		}
		return err
	}
	run, count := fetch, *runs
	switch *one {
	case "fetch":
	case "load":
		if err := fetch(); err != nil {
			return err
		}
		rows := result
		run = func() error { result = db.Load(ctx, "copy", rows, database.Replace()); return result.Err() }
	default:
		run, count = func() error { return db.Table(ctx, *one).Batches(ctx, func(*vec.Batch) error { return nil }) }, 1
	}
	measured, err := harness.Best(count, run)
	if err != nil {
		return err
	}
	if result != nil {
		answer, err := result.Agg(summary).Across("*", "cast(col as float64)").Collect(ctx)
		if err != nil {
			return err
		}
		for i := range answer.Schema {
			measured.Answer = append(measured.Answer, answer.Column(i).Float64s()[0])
		}
	}
	return harness.Report(*one, measured)
}
