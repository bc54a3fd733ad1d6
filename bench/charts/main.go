// Command charts times a box plot and a histogram of many rows, from columns in memory to a finished SVG,
// beside matplotlib.
package main

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/plotting"
)

func main() {
	rows := flag.Int("rows", 10_000_000, "the number of rows")
	runs := flag.Int("runs", 3, "the runs of each case, of which the quickest counts")
	flag.Parse()
	if err := compare(context.Background(), *rows, *runs); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, rows, runs int) error {
	dir, err := os.MkdirTemp("", "rowmill-charts-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	frame, err := generate(dir, rows)
	if err != nil {
		return err
	}
	frame = frame.Cache(ctx)
	peer, err := harness.Gather(harness.Python("charts/peer_matplotlib.py", dir, fmt.Sprint(runs)))
	if err != nil {
		return err
	}
	boxAnswer := []string{"q1", "median", "q3", "whisker_low", "whisker_high"}
	var table []harness.Row
	for _, c := range []struct {
		name   string
		chart  *plotting.Chart
		answer []string
	}{
		{"one box", plotting.Box(frame, "minutes"), boxAnswer},
		{"24 boxes", plotting.Box(frame, "minutes").By("hour"), boxAnswer},
		{"histogram", plotting.Histogram(frame, "minutes").Bins(50), []string{"count"}},
	} {
		measure, err := harness.Best(runs, func() error {
			_, err := c.chart.MIMEBundle(ctx)
			return err
		})
		if err != nil {
			return err
		}
		for _, column := range c.answer {
			var values []float64
			if err := c.chart.Data().ToSlice(ctx, column, &values); err != nil {
				return err
			}
			measure.Answer = append(measure.Answer, values...)
		}
		table = append(table, harness.Row{Name: c.name, Rowmill: measure, Peers: []harness.Measure{peer[c.name]}})
	}
	return harness.Print(os.Stdout, []string{"matplotlib"}, table)
}

// generate makes skewed durations at each hour of the day, and writes both columns where the peer reads them.
func generate(dir string, rows int) (*dataflow.Frame, error) {
	random := rand.New(rand.NewPCG(1, 2))
	hours, minutes := make([]int64, rows), make([]float64, rows)
	for i := range rows {
		hours[i] = random.Int64N(24)
		minutes[i] = math.Exp(4.5 + float64(hours[i])/60 + 0.35*random.NormFloat64())
	}
	for name, values := range map[string]any{"hour": hours, "minutes": minutes} {
		raw, err := binary.Append(nil, binary.LittleEndian, values)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, name), raw, 0o600); err != nil {
			return nil, err
		}
	}
	return dataflow.FromColumns("hour", hours, "minutes", minutes), nil
}
