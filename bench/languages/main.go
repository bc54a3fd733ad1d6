// Command languages times a frame's round trip to each other language, and Python's beside pyarrow alone.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/install/testenv"
)

const runs = 3

func main() {
	rows := flag.Int64("rows", 10_000_000, "the rows of the frame; the slower languages get a tenth")
	flag.Parse()
	if err := run(context.Background(), *rows); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rows int64) error {
	if err := os.Setenv("ROWMILL_PYTHON", testenv.Cache("venv", "bin", "python")); err != nil {
		return err
	}
	frame := dataflow.SQL(ctx, `select id, cast(id % 1000 as int32) as shop, if(id % 10 = 0, null, random_at(1, id)) as score,
		cast(id % 9999 / 100 as decimal(12,2)) as price, 'c' || cast(id % 40 as string) as country, cast(hash(id) % 100000000 as string) as code,
		timestamp '2020-01-01 00:00:00' + interval '1 second' * id as seen, id % 3 = 0 as paid from range(?) t(id)`, rows).Cache(ctx)
	if err := besidePyArrow(ctx, frame, rows); err != nil {
		return err
	}
	tenth := frame.Limit(rows / 10)
	fmt.Println("\n| Step | Rows a second |\n|---|--:|")
	for _, step := range []struct {
		name  string
		frame *dataflow.Frame
	}{
		{"Go, for each row", tenth.MapRows("twice int64", func(r *dataflow.Row) error { r.Set("twice", 2*r.Int("id")); return nil })},
		{"JavaScript, for each row", script.JavaScript(tenth, "twice int64", "twice = 2 * id")},
		{"Python with pandas, start included", script.Python(ctx, tenth, "")},
		{"R, start included", script.R(ctx, tenth, "")},
		{"`cat`, as CSV", script.Command(ctx, tenth, []string{"cat"})},
	} {
		measure, err := harness.Best(runs, func() error {
			_, err := step.frame.Collect(ctx)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2g million |\n", step.name, float64(rows/10)/measure.Seconds/1e6)
	}
	return nil
}

func besidePyArrow(ctx context.Context, frame *dataflow.Frame, rows int64) error {
	python := script.NewPython()
	defer python.Close()
	var back *dataflow.Frame
	ours, err := harness.Best(runs, func() error {
		back = nil
		result, err := python.Run(ctx, script.Cell{Inputs: map[string]*dataflow.Frame{"f": frame}, Outputs: []string{"f"}, Library: "pyarrow"})
		back = result.Frames["f"]
		return err
	})
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "rowmill-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	stream := filepath.Join(folder, "frame.arrows")
	if _, err := files.Write(ctx, stream, frame, files.Format("arrows")); err != nil {
		return err
	}
	theirs, err := harness.Gather(harness.Python("languages/pyarrow_alone.py", stream, fmt.Sprint(runs)))
	if err == nil {
		err = back.Agg("sum(id) + count(score) as n").ToSlice(ctx, "n", &ours.Answer)
	}
	if err != nil {
		return err
	}
	name := fmt.Sprint(rows, " rows to Python and back")
	return harness.Print(os.Stdout, []string{"pyarrow writing and reading"}, []harness.Row{{Name: name, Rowmill: ours, Peers: []harness.Measure{theirs["trip"]}}})
}
