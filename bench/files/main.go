// Files times the reading and writing of files beside DuckDB and Polars, on generated data that is in the page cache.
//
// A read is a query that sums up every column, so each field is converted. A write starts from a table in memory.
// The peers are told the types and the layout, and rowmill works them out.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
)

var (
	scale     = flag.Float64("scale", 1, "size of the delimited and Parquet files; at 1 each is about 120 MB")
	fixedRows = flag.Int("fixed-rows", 100_000, "rows of the fixed-width file; the full workload has 10000000, or 15 GB")
	twin      = flag.Bool("twin", true, "also measure the fixed-width file's CSV twin, which takes as much disk again")
	runs      = flag.Int("runs", 5, "runs of each case, of which the quickest counts")
	only      = flag.String("only", "", "a regular expression that chooses cases by name")
	alone     = flag.Bool("alone", false, "leave the peers out")
	peers     = flag.String("peers", "DuckDB,Polars", "the peers to time")
	profile   = flag.String("profile", "", "write a CPU profile to this file")
)

// job is one case, in the form that file_peers.py also takes.
type job struct {
	Name string `json:"name"`
	// Action is csv, fixed or parquet to read the input, or else the extension of the file to write from it.
	Action    string `json:"action"`
	Input     string `json:"input"`
	Delimiter string `json:"delimiter"`
	Columns   string `json:"columns"`
	// Used is how many columns, from the first, the query sums up.
	Used int `json:"used"`

	shape shape
	text  string // the generated file, which Input is or is made from
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	folder, err := harness.DataDir("files")
	if err != nil {
		return err
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	jobs := slices.DeleteFunc(allJobs(folder), func(j job) bool { return !chosen.MatchString(j.Name) })
	for _, j := range jobs {
		if err := j.shape.generate(j.text, j.shape.rows); err != nil {
			return err
		}
	}
	if _, err := peer("prepare", jobs); err != nil {
		return err
	}
	rows, err := measureAll(ctx, jobs)
	if err != nil || *alone {
		return err
	}
	engines := strings.Split(*peers, ",")
	for _, engine := range engines {
		measures, err := peer(strings.ToLower(engine), jobs)
		if err != nil {
			return err
		}
		for i := range rows {
			rows[i].Peers = append(rows[i].Peers, measures[rows[i].Name])
		}
	}
	if err := harness.Print(os.Stdout, engines, rows); err != nil {
		return err
	}
	if at := slices.IndexFunc(jobs, func(j job) bool { return j.Action == "fixed" }); at >= 0 {
		return reportFixed(ctx, jobs[at])
	}
	return nil
}

func newJob(folder, name, action string, s shape) job {
	text := filepath.Join(folder, fmt.Sprintf("%s-%d.txt", s.name, s.rows))
	return job{name, action, text, string(s.delimiter), s.columns(action == "fixed"), len(s.fields), s, text}
}

func allJobs(folder string) (jobs []job) {
	scaled := func(s shape) shape {
		s.rows = int(float64(s.rows) * *scale)
		return s
	}
	for _, s := range textShapes {
		jobs = append(jobs, newJob(folder, "CSV read, "+s.name, "csv", scaled(s)))
	}
	for _, s := range []shape{scaled(narrow), scaled(mixed)} {
		jobs = append(jobs, newJob(folder, "CSV write, "+s.name, ".csv", s), newJob(folder, "Parquet write, "+s.name, ".parquet", s))
		for _, writer := range []string{"DuckDB", "Polars"} {
			j := newJob(folder, fmt.Sprintf("Parquet read, %s, as %s writes it", s.name, writer), "parquet", s)
			j.Input += "." + strings.ToLower(writer) + ".parquet"
			jobs = append(jobs, j)
		}
	}
	for _, used := range []int{2, 152} {
		j := newJob(folder, fmt.Sprintf("Fixed width, %d fields", used), "fixed", shape{"fixed", 0, *fixedRows, cycle(152)})
		j.Used = used
		jobs = append(jobs, j)
	}
	return jobs
}

func peer(engine string, jobs []job) (map[string]harness.Measure, error) {
	text, err := json.Marshal(jobs)
	if err != nil {
		return nil, err
	}
	return harness.Gather(harness.Python("files/file_peers.py", engine, strconv.Itoa(*runs), string(text)))
}

func measureAll(ctx context.Context, jobs []job) (rows []harness.Row, err error) {
	if *profile != "" {
		out, err := os.Create(*profile)
		if err != nil {
			return nil, err
		}
		defer out.Close()
		if err := pprof.StartCPUProfile(out); err != nil {
			return nil, err
		}
		defer pprof.StopCPUProfile()
	}
	for _, j := range jobs {
		debug.FreeOSMemory()
		pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("case", j.Name)))
		measure, err := j.measure(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j.Name, err)
		}
		log.Printf("%s: %s", j.Name, harness.Duration(measure.Seconds))
		rows = append(rows, harness.Row{Name: j.Name, Rowmill: measure})
	}
	return rows, nil
}

func (j job) read(ctx context.Context) *dataflow.Frame {
	if j.Action == "fixed" {
		return files.Fixed(ctx, j.Input, j.Columns)
	}
	return files.Read(ctx, j.Input)
}

func (j job) measure(ctx context.Context) (measure harness.Measure, err error) {
	var answer []float64
	if !strings.HasPrefix(j.Action, ".") {
		measure, err = harness.Best(*runs, func() (err error) {
			answer, err = j.sumUp(ctx, j.read(ctx))
			return err
		})
		measure.Answer = answer
		return measure, err
	}
	table, path := j.read(ctx).Cache(ctx), j.Input+".out"+j.Action
	defer os.Remove(path)
	for i := range *runs {
		os.Remove(path)
		one, err := harness.Best(1, func() error {
			_, err := files.Write(ctx, path, table)
			return err
		})
		if err != nil {
			return one, err
		}
		if i == 0 || one.Seconds < measure.Seconds {
			measure = one
		}
	}
	measure.Answer, err = j.sumUp(ctx, files.Read(ctx, path))
	return measure, err
}

// sumUp gives the number of rows, and a figure for each column in use.
func (j job) sumUp(ctx context.Context, frame *dataflow.Frame) ([]float64, error) {
	figures := []string{"count(*) as n"}
	for _, f := range j.shape.fields[:j.Used] {
		figure := map[string]string{"string": "count(%s)", "date": "year(max(%s))"}[f.kind]
		if figure == "" {
			figure = "sum(%s)"
		}
		figures = append(figures, fmt.Sprintf(figure+" as of_%[1]s", f.name))
	}
	table, err := frame.Agg(strings.Join(figures, ", ")).Collect(ctx)
	if err != nil {
		return nil, err
	}
	answer := make([]float64, len(figures))
	for i := range answer {
		answer[i], _ = convert.ParseFloat(convert.AppendText(nil, table.Column(i), 0))
	}
	return answer, nil
}
