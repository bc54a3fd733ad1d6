package hive_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/internal/standin"
	"github.com/rowmill/rowmill/connectors/database/odbc"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/install/testenv"
	"github.com/rowmill/rowmill/kernel"
)

// job is a run of a notebook. It has a process of its own, which is this test's program, so that doubles can be put in.
type job struct {
	Path       string
	Parameters []string
	// Double, unless nil, replaces the ODBC driver manager, and Loader is the folder of the double of ncluster_loader.
	Double *standin.Driver
	Loader string
}

const jobVariable = "ROWMILL_TEST_NOTEBOOK"

func TestMain(m *testing.M) {
	standin.BeLoader()
	if os.Getenv(jobVariable) == "" {
		m.Run()
	} else if err := work(os.Getenv(jobVariable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func work(encoded string) error {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		return err
	}
	if j.Double != nil {
		manager, err := j.Double.Manager()
		if err != nil {
			return err
		}
		odbc.ReplaceSystem(manager)
	}
	return kernel.Run(context.Background(), j.Path, kernel.RunOptions{Output: j.Path, Parameters: j.Parameters})
}

// runNotebook runs a copy of an example, and returns the frame that an expression gives after its last cell.
// With ROWMILL_KEEP set to a folder, the executed notebook is kept there.
func runNotebook(t *testing.T, j job, expression string) *dataflow.Frame {
	t.Helper()
	folder, name := t.TempDir(), j.Path
	j.Path = filepath.Join(folder, name)
	must(t, os.CopyFS(folder, os.DirFS(filepath.Join(testenv.Root(), "notebooks"))))
	var notebook map[string]any
	text, err := os.ReadFile(j.Path)
	must(t, errors.Join(err, json.Unmarshal(text, &notebook)))
	notebook["cells"] = append(notebook["cells"].([]any), map[string]any{"cell_type": "code", "source": `files.Write(ctx, "result.parquet", ` + expression + ")"})
	text, err = json.Marshal(notebook)
	must(t, errors.Join(err, os.WriteFile(j.Path, text, 0o600)))
	text, err = json.Marshal(j)
	self, selfErr := os.Executable()
	must(t, errors.Join(err, selfErr))
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), jobVariable+"="+string(text), "TMPDIR="+t.TempDir())
	if j.Loader != "" {
		cmd.Env = append(cmd.Env, "PATH="+j.Loader+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out[max(len(out)-4000, 0):])
	}
	if keep := os.Getenv("ROWMILL_KEEP"); keep != "" {
		text, err = os.ReadFile(j.Path)
		must(t, errors.Join(err, os.WriteFile(filepath.Join(keep, name), text, 0o600)))
	}
	return files.Read(t.Context(), filepath.Join(folder, "result.parquet"))
}

func allFlights(t *testing.T) *dataflow.Frame {
	return files.CSV(t.Context(), filepath.Join(testenv.Root(), "notebooks", "data", "flights.csv.gz"))
}

func flightsNotebook(t *testing.T, url string, postgres testenv.Postgres) {
	want := dbtest.Rows(t, runNotebook(t, job{Path: "flights.ipynb"}, "inAir"))
	dbtest.Expect(t, runNotebook(t, job{Path: "flights.ipynb", Parameters: []string{"first=" + url, "second=" + postgres.ODBC()}}, "inAir"), want...)
}

func hiveNotebook(t *testing.T, url string) {
	got := runNotebook(t, job{Path: "hive.ipynb", Parameters: []string{"url=" + url}},
		`february.Agg("sum(flights) as n").CrossJoin(longest.Agg("sum(flights) as longest")).CrossJoin(pruned)`)
	quarter := allFlights(t).Filter("month <= 3")
	longest := quarter.Join(quarter.GroupBy("origin").Agg("quantile(air_time, 0.9) as cut_off"), "origin").Filter("air_time > cut_off").Agg("count(*) as longest")
	dbtest.Expect(t, got.Select("n, longest"), dbtest.Rows(t, quarter.Filter("month = 2").Agg("count(*)").CrossJoin(longest))...)
	dbtest.Expect(t, got.Select("partitions"), `[{"partitionName":"default@rowmill_by_month@month=2"}]`)
}

func asterNotebook(t *testing.T, url string, postgres testenv.Postgres) {
	double := &standin.Driver{Hive: url, Postgres: postgres.URL()}
	got := runNotebook(t, job{Path: "aster.ipynb", Double: double, Loader: standin.InstallLoader(t, postgres.URL())}, `inAir.Sort("day, hour_utc")`)
	want := allFlights(t).Filter("month = 1 and day <= 7 and air_time > 0").
		Derive("make_date(year, month, day) + interval '1 minute' * (dep_time // 100 * 60 + dep_time % 100 + 300) as up, up + interval '1 minute' * air_time as down").
		Burst("up", "down", time.Hour).GroupBy("date(burst_start) as date, hour(burst_start) as utc").Agg("count(*)").Sort("date, utc")
	dbtest.Expect(t, got, dbtest.Rows(t, want)...)
}
