package dataflow

import (
	"context"
	"fmt"
	"sync"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// MaxPartitions is the most partitions, or chunks by count, of one step.
const MaxPartitions = 10_000

// ByRange makes Repartition give each partition a range of the keys, which are written as for Sort.
func ByRange(keys string) Option { return Option{"ByRange", keys} }

// Repartition deals the rows out to that many partitions: in turn, by a hash of the option By, or by the option ByRange.
// Equal keys share a partition. The rows are unchanged and have no order. A script or Go step that comes next
// runs once for each partition; the other verbs are parallel without it.
func (f *Frame) Repartition(count int, options ...Option) *Frame {
	dealt := f.compose("Repartition", fmt.Sprint(count), func(in *Frame) (*Frame, error) {
		given, err := accept(options, "By", "ByRange")
		if err != nil {
			return nil, err
		}
		if count < 1 || count > MaxPartitions {
			return nil, fmt.Errorf("the number of partitions must be from 1 to %d, not %d", MaxPartitions, count)
		}
		mode, err := given.oneOf("By", "ByRange")
		if err != nil {
			return nil, err
		}
		keys, err := in.keys(valueOr(given, mode, ""))
		part := map[string]string{
			"":        "(row_number() over () - 1) % ?",
			"By":      "hash(" + keys + ") % ?",
			"ByRange": "(rank() " + over("", keys, "") + " - 1) * ? // count(*) over ()",
		}[mode]
		return in.Derive(part+" as "+scratch(in)("partition"), count), err
	})
	partitions := &partitioning{dealt, count}
	out := partitions.mapped("Repartition", func(input types.Schema) (MapSpec, error) {
		return MapSpec{Output: input, Version: "1", Mapper: mapper(func(int, int) (*instance, error) {
			return &instance{each: func(in *vec.Batch, emit emitter) error { return emit(in) }}, nil
		})}, nil
	})
	out.partitions = partitions
	return out
}

// partitioning is a frame whose last column says which of count partitions each row belongs to.
type partitioning struct {
	dealt *Frame
	count int
}

func (p *partitioning) mapped(verb string, describe func(types.Schema) (MapSpec, error)) *Frame {
	return p.dealt.step(verb, "", func(step plan.Step, in plan.Node) (plan.Node, error) {
		last := len(in.Columns()) - 1
		spec, err := describe(plan.Schema(in)[:last])
		if err != nil {
			return nil, err
		}
		spec.Split = plan.Split{Parts: p.count, PartOf: in.Columns()[last]}
		spec.Mapper = lastColumnHidden{spec.Mapper}
		return spec.node(step, in)
	})
}

type lastColumnHidden struct{ plan.Mapper }

func (m lastColumnHidden) Start(ctx context.Context, part, count int) (plan.Instance, error) {
	inner, err := m.Mapper.Start(ctx, part, count)
	if err != nil {
		return nil, err
	}
	return &instance{finish: inner.Finish, end: inner.Close, each: func(in *vec.Batch, emit emitter) error {
		return inner.Map(ctx, &vec.Batch{Len: in.Len, Columns: in.Columns[:len(in.Columns)-1]}, emit)
	}}, nil
}

// Chunks cuts the rows into that many contiguous chunks whose sizes differ by at most 1, runs flow on several
// at once, and gives the results in order. Every result must have the same columns.
func (f *Frame) Chunks(count int, flow func(*Frame) *Frame) *Frame {
	if count < 1 || count > MaxPartitions {
		return Failed(fmt.Errorf("Chunks: the number of chunks must be from 1 to %d, not %d", MaxPartitions, count))
	}
	return f.chunked("Chunks", plan.Split{Parts: count}, flow)
}

// ChunksOf is Chunks for chunks of that many rows.
func (f *Frame) ChunksOf(rows int64, flow func(*Frame) *Frame) *Frame {
	if rows < 1 {
		return Failed(fmt.Errorf("ChunksOf: the number of rows must be positive, not %d", rows))
	}
	return f.chunked("ChunksOf", plan.Split{PartRows: rows}, flow)
}

func (f *Frame) chunked(verb string, split plan.Split, flow func(*Frame) *Frame) *Frame {
	var planning sync.Mutex // flow need not be safe for concurrent use
	planFor := func(chunk *vec.Table) *Frame {
		planning.Lock()
		defer planning.Unlock()
		return flow(FromTable(chunk))
	}
	return f.Map(verb, func(input types.Schema) (MapSpec, error) {
		model := planFor(&vec.Table{Schema: input})
		output := model.Schema()
		return MapSpec{Output: output, Split: split, Mapper: mapper(func(part, _ int) (*instance, error) {
			chunk := &vec.Table{Schema: input}
			gather := func(in *vec.Batch, _ emitter) error {
				chunk.Batches = append(chunk.Batches, in.Keep())
				return nil
			}
			return &instance{each: gather, finish: func(ctx context.Context, emit emitter) error {
				result := planFor(chunk)
				if result.Err() == nil && !result.Schema().Equal(output) {
					return fmt.Errorf("chunk %d has the columns %s, not %s", part+1, result.Schema(), output)
				}
				return result.Batches(driver.WithSettings(ctx, func(s *driver.Settings) { s.Workers, s.Progress = 1, nil }), emit)
			}}, nil
		})}, model.Err()
	})
}
