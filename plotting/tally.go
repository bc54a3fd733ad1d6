package plotting

import (
	"context"
	"math"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A plain histogram of local rows makes its two passes with the loops in this file. They give what the expressions in
// bins.go give, which a database can run, in one step for each value instead of a dozen.

// isLocal reports whether no database could compute any part of a frame.
func isLocal(f *dataflow.Frame) bool {
	local := f.Err() == nil
	if local {
		plan.Walk(func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok {
				_, remote := scan.Source.(driver.Remote)
				local = local && !remote
			}
		}, f.Plan())
	}
	return local
}

// reducer sums up the batches that one worker sees, whose first column is a float.
type reducer interface {
	add(values []float64, nulls int, batch *vec.Batch)
	rows() [][]any
}

// reduction is the plan.Mapper that gives each worker a reducer, and the plan.Instance that runs it.
type reduction struct {
	output  types.Schema
	start   func() reducer
	state   reducer
	arena   vec.Arena
	present []float64
}

func reduce(f *dataflow.Frame, start func() reducer, output ...types.Field) *dataflow.Frame {
	return f.Map("Histogram", func(types.Schema) (dataflow.MapSpec, error) {
		return dataflow.MapSpec{Output: output, Mapper: &reduction{output: output, start: start}, Split: plan.Split{Workers: true}}, nil
	})
}

func (r *reduction) Start(context.Context, int, int) (plan.Instance, error) {
	return &reduction{output: r.output, state: r.start()}, nil
}

func (r *reduction) Map(_ context.Context, in *vec.Batch, _ func(*vec.Batch) error) error {
	r.arena.Reset()
	x := in.Columns[0].Flatten(&r.arena)
	values := x.Float64s()[:in.Len]
	if x.Nulls != nil {
		r.present = r.present[:0]
		for i, v := range values {
			if !x.Nulls[i] {
				r.present = append(r.present, v)
			}
		}
		values = r.present
	}
	r.state.add(values, in.Len-len(values), in)
	return nil
}

func (r *reduction) Finish(_ context.Context, emit func(*vec.Batch) error) error {
	rows := r.state.rows()
	if len(rows) == 0 {
		return nil
	}
	out := &vec.Batch{Len: len(rows)}
	for i, field := range r.output {
		column := vec.NewBuilder(field.Type)
		for _, row := range rows {
			column.Append(row[i])
		}
		out.Columns = append(out.Columns, column.Finish())
	}
	return emit(out)
}

func (r *reduction) Close() error { return nil }

// localExtent returns one row of the least, the most and the number n of the finite values of x.
func localExtent(values *dataflow.Frame) *dataflow.Frame {
	start := func() reducer { return &extent{least: math.MaxFloat64, most: -math.MaxFloat64} }
	return reduce(values, start, types.Field{Name: "low", Type: types.Float64}, types.Field{Name: "high", Type: types.Float64}, partColumn).
		Agg("min(low) as least, max(high) as most, coalesce(sum(part), 0) as n")
}

var partColumn = types.Field{Name: "part", Type: types.Int64}

type extent struct {
	least, most float64
	n           int64
}

func (e *extent) add(values []float64, _ int, _ *vec.Batch) {
	least, most := e.least, e.most
	e.n += int64(len(values))
	for _, v := range values {
		switch {
		case v >= least && v <= most:
		case isFinite(v):
			least, most = min(least, v), max(most, v)
		default:
			e.n--
		}
	}
	e.least, e.most = least, most
}

func (e *extent) rows() [][]any {
	if e.n == 0 {
		return nil
	}
	return [][]any{{e.least, e.most, e.n}}
}

// localCounts takes rows of x and a ruler's columns, and returns the number n of them in each bin, as ruler.bin has it.
func localCounts(ruled *dataflow.Frame) *dataflow.Frame {
	start := func() reducer { return &tally{far: map[float64]int64{}} }
	return reduce(ruled.Select("x, origin, stride, divisor, per_stride, shift"), start, types.Field{Name: "bin", Type: types.Float64}, partColumn).
		GroupBy("bin").Agg("sum(part) as n")
}

// nearBins is more than twice maxBins, so that the bins around any one value include all that are drawn.
const nearBins = 2048

// tally counts in an array the bins around the first value, and in a map any others.
type tally struct {
	started                                   bool
	origin, stride, divisor, perStride, shift float64
	// first is the bin of near[0], and edges are the lower edges of the near bins.
	first   float64
	edges   [nearBins]float64
	near    [nearBins]int64
	far     map[float64]int64
	missing int64
}

// edge and nearest convert each product, which keeps the compiler from fusing it and so rounding unlike the engine.
func (t *tally) edge(k float64) float64    { return (t.origin + float64(k*t.stride)) / t.divisor }
func (t *tally) nearest(v float64) float64 { return math.Floor(float64(v*t.perStride) + t.shift) }

func (t *tally) start(v float64, batch *vec.Batch) {
	for i, setting := range []*float64{&t.origin, &t.stride, &t.divisor, &t.perStride, &t.shift} {
		*setting, _ = batch.Columns[i+1].Value(0).(float64)
	}
	t.started, t.first = true, t.nearest(v)-nearBins/2
	for i := range t.edges {
		t.edges[i] = t.edge(t.first + float64(i))
	}
}

func (t *tally) add(values []float64, nulls int, batch *vec.Batch) {
	t.missing += int64(nulls)
	for ; len(values) > 0 && !isFinite(values[0]); values = values[1:] {
		t.missing++
	}
	if len(values) > 0 && !t.started {
		t.start(values[0], batch)
	}
	// The guess may be the edge on either side of a value, since comparing with that edge settles the bin.
	perStride, offset := t.perStride, t.shift-t.first
	for _, v := range values {
		guess := v*perStride + offset
		if !(guess >= 1 && guess < nearBins) {
			t.addFar(v)
			continue
		}
		at, below := uint(int(guess))%nearBins, uint(0)
		if v < t.edges[at] {
			below = 1
		}
		t.near[(at-below)%nearBins]++
	}
}

func (t *tally) addFar(v float64) {
	switch k := t.nearest(v); {
	case !isFinite(v):
		t.missing++
	case v < t.edge(k):
		t.far[k-1]++
	default:
		t.far[k]++
	}
}

func (t *tally) rows() [][]any {
	var rows [][]any
	if t.missing > 0 {
		rows = append(rows, []any{nil, t.missing})
	}
	for i, n := range t.near {
		if n > 0 {
			rows = append(rows, []any{t.first + float64(i), n})
		}
	}
	for bin, n := range t.far {
		rows = append(rows, []any{bin, n})
	}
	return rows
}
