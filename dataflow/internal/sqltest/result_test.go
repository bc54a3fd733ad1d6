package sqltest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
)

const null = "∅"

// setting is a way to run a query that must not change its result.
type setting struct {
	name    string
	workers int
	knobs   exec.Knobs
	// unplanned turns the optimiser off, and eager makes it apply every rule that it can.
	unplanned, eager bool
}

var settings = []setting{
	{name: "default"},
	{name: "one worker", workers: 1},
	{name: "eight workers", workers: 8, knobs: exec.Knobs{BatchRows: 7}},
	{name: "tiny batches", workers: 2, knobs: exec.Knobs{BatchRows: 1}},
	{name: "forced spill", workers: 3, knobs: exec.Knobs{Spill: true, BatchRows: 3}},
	{name: "constant hash", knobs: exec.Knobs{ConstantHash: true}},
	{name: "optimiser off", unplanned: true},
	{name: "eager optimiser", eager: true},
}

// forLargeTables leaves out what takes quadratic time, or a file for every few rows.
func (s setting) forLargeTables() setting {
	s.knobs.BatchRows, s.knobs.ConstantHash = s.knobs.BatchRows*200, false
	return s
}

func (s setting) context(ctx context.Context, spillDir string) context.Context {
	if s.unplanned {
		ctx = opt.Off(ctx)
	}
	if s.eager {
		ctx = opt.Eager(ctx)
	}
	return driver.WithSettings(exec.WithKnobs(ctx, s.knobs), func(d *driver.Settings) { d.Workers, d.SpillDir = s.workers, spillDir })
}

// result is a table as text.
type result struct {
	names, types []string
	rows         [][]string
}

func collect(ctx context.Context, f *dataflow.Frame) (result, error) {
	table, err := f.Collect(ctx)
	if err != nil {
		return result{}, err
	}
	r := result{names: table.Schema.Names()}
	for _, field := range table.Schema {
		r.types = append(r.types, field.Type.String())
	}
	for _, batch := range table.Batches {
		for i := range batch.Len {
			row := make([]string, len(batch.Columns))
			for j, column := range batch.Columns {
				if !column.Type.Equal(table.Schema[j].Type) {
					return r, fmt.Errorf("column %s was planned as %s, and came as %s", r.names[j], r.types[j], column.Type)
				}
				if row[j] = null; !column.IsNull(i) {
					row[j] = string(convert.AppendText(nil, column, i))
				}
			}
			r.rows = append(r.rows, row)
		}
	}
	return r, nil
}

func (r result) isFloat(column int) bool {
	name := strings.ToLower(r.types[column])
	return strings.HasPrefix(name, "float") && !strings.HasSuffix(name, "]") || name == "double"
}

// String aligns the columns, and rounds floats so that the order of a sum does not show.
func (r result) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(r.names, "\t"))
	for _, row := range r.rows {
		cells := slices.Clone(row)
		for i, cell := range cells {
			if x, err := strconv.ParseFloat(cell, 64); err == nil && r.isFloat(i) {
				cells[i] = string(convert.AppendFloat(nil, rounded(x), 64))
			} else if cell != strings.TrimSpace(cell) || cell == "" {
				cells[i] = "'" + cell + "'"
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
	return text.String()
}

func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 10, 64), 64)
	return x
}

func (r result) sorted() result {
	r.rows = slices.SortedFunc(slices.Values(r.rows), slices.Compare)
	return r
}

// value is a row in a form that both engines share: floats apart, since they are compared loosely.
type value struct {
	exact  string
	floats []float64
}

func (r result) values(other result) []value {
	values := make([]value, len(r.rows))
	for i, row := range r.rows {
		v := &values[i]
		for j, cell := range row {
			x, err := strconv.ParseFloat(cell, 64)
			switch {
			case err == nil && (r.isFloat(j) || other.isFloat(j)):
				v.floats, cell = append(v.floats, x), "float"
			case strings.HasPrefix(strings.ToLower(r.types[j]), "decimal") && strings.Contains(cell, "."):
				cell = strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
			}
			v.exact += cell + "|"
		}
	}
	return values
}

func compareValues(a, b value) int {
	return cmp.Or(strings.Compare(a.exact, b.exact), slices.CompareFunc(a.floats, b.floats, func(x, y float64) int {
		if gap := math.Abs(x - y); !math.IsInf(gap, 0) && gap <= 1e-9*max(math.Abs(x), math.Abs(y), 1) {
			return 0
		}
		return cmp.Compare(x, y)
	}))
}

// difference says how got differs from want, or returns "".
func difference(got, want result, ordered bool) string {
	if len(got.types) != len(want.types) {
		return fmt.Sprintf("%d columns, and DuckDB has %d", len(got.types), len(want.types))
	}
	ours, theirs := got.values(want), want.values(got)
	if !ordered {
		slices.SortFunc(ours, compareValues)
		slices.SortFunc(theirs, compareValues)
	}
	for i := range min(len(ours), len(theirs)) {
		if compareValues(ours[i], theirs[i]) != 0 {
			return fmt.Sprintf("%d rows, and DuckDB has %d; row %d is\n  %v\nand DuckDB's is\n  %v", len(ours), len(theirs), i+1, ours[i], theirs[i])
		}
	}
	if len(ours) != len(theirs) {
		return fmt.Sprintf("%d rows, and DuckDB has %d", len(ours), len(theirs))
	}
	return ""
}
