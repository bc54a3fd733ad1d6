package main

import (
	"context"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// timeRowmill reports each case, timed from the query's text to its whole result in memory.
func timeRowmill(s suite) error {
	ctx := driver.WithSettings(context.Background(), func(settings *driver.Settings) {
		settings.Workers, settings.Memory = *workers, s.Memory
	})
	frames, named := tables{}, dataflow.Tables{}
	for _, name := range s.Tables {
		frames[name] = files.Read(ctx, name+".parquet").Cache(ctx)
		named[name] = frames[name]
	}
	stop, err := startProfile()
	if err != nil {
		return err
	}
	defer stop()
	for _, c := range s.Cases {
		var result *vec.Table
		measure, err := harness.Best(s.Runs, func() (err error) {
			result = nil
			if s.Route == viaVerbs || c.SQL == "" {
				result, err = c.verbs(ctx, frames).Collect(ctx)
			} else {
				result, err = dataflow.SQL(ctx, c.SQL, named).Collect(ctx)
			}
			return err
		})
		if err == nil && !*alone {
			measure.Answer, err = digest(ctx, dataflow.FromTable(result), c.Ordered)
		}
		if err == nil {
			result = nil
			err = harness.Report(c.Name, measure)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

func startProfile() (stop func(), err error) {
	if *profile == "" {
		return func() {}, nil
	}
	file, err := os.Create(*profile)
	if err != nil {
		return nil, err
	}
	return pprof.StopCPUProfile, pprof.StartCPUProfile(file)
}

// digest is the twin of digest.py: the number of rows, each column's sum, the sum of the first column times the last,
// and for an ordered result one column weighted by position.
func digest(ctx context.Context, result *dataflow.Frame, ordered string) ([]float64, error) {
	var numbers []string
	sums := []string{"1.0"}
	for i, column := range result.Schema() {
		numbers = append(numbers, fmt.Sprintf("%s as n%d", asNumber(column), i))
		sums = append(sums, fmt.Sprintf("n%d", i))
	}
	sums = append(sums, "n0 * "+sums[len(sums)-1])
	if i, err := result.Schema().Find(ordered); err == nil {
		numbers, sums = append(numbers, "row_number() over () % 997 as place"), append(sums, fmt.Sprintf("n%d * place", i))
	}
	for i, term := range sums {
		sums[i] = fmt.Sprintf("coalesce(sum(%s), 0.0) as s%d", term, i)
	}
	totals, err := result.Select(strings.Join(numbers, ", ")).Agg(strings.Join(sums, ", ")).Collect(ctx)
	if err != nil {
		return nil, err
	}
	answer := make([]float64, len(sums))
	for i := range answer {
		answer[i] = totals.Column(i).Float64s()[0]
	}
	return answer, nil
}

func asNumber(column types.Field) string {
	name := types.Quote(column.Name)
	switch column.Type.Kind {
	case types.KindString:
		return fmt.Sprintf("cast(length(%[1]s) + coalesce(try_cast(right(%[1]s, 1) as int64), 0) as float64)", name)
	case types.KindDate, types.KindTimestamp:
		return "to_micros(" + name + ") / 1000000"
	}
	return fmt.Sprintf("if(is_nan(%[1]s), null, %[1]s)", "cast("+name+" as float64)")
}
