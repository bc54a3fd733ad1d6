package dataflow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Parallel lets a Go step run on every worker at once, each with a state of its own. Rows keep their order.
func Parallel() Option { return Option{name: "Parallel"} }

// Version promises that what is beneath gives the same rows for as long as the version is the same.
// It lets Cache keep on disk the result of a Go function, a database query, now() or random().
func Version(version string) Option { return Option{"Version", version} }

// RowStep is the code of MapRowsWith for one partition. Before and After may be nil; After also runs on failure.
type RowStep struct {
	Before func() error
	Row    func(*Row) error
	After  func() error
}

// MapRows calls a Go function for each row, in order, to set the declared outputs: MapRows("net float64", …).
// The input's columns pass through, unless an output has the same name. Options: Parallel, Version.
func (f *Frame) MapRows(outputs string, each func(*Row) error, options ...Option) *Frame {
	return f.mapRows("MapRows", outputs, func(int, int) RowStep { return RowStep{Row: each} }, options)
}

// MapRowsWith is MapRows for code with a state. Start is called once for each of the count partitions.
func (f *Frame) MapRowsWith(outputs string, start func(partition, count int) RowStep, options ...Option) *Frame {
	return f.mapRows("MapRowsWith", outputs, start, options)
}

func (f *Frame) mapRows(verb, outputs string, start func(int, int) RowStep, options []Option) *Frame {
	return f.mapGo(verb, outputs, options, func(input, added types.Schema, part, count int) (*adder, error) {
		var step RowStep
		err := guarded(func() error {
			if step = start(part, count); step.Row == nil {
				return errors.New("there is no function for the rows")
			}
			return callIfSet(step.Before)
		})
		after := func() error { return guarded(func() error { return callIfSet(step.After) }) }
		if err != nil {
			return nil, errors.Join(err, after())
		}
		mapper := &rowMapper{each: step.Row, row: Row{inputs: lookup{schema: input}, outputs: lookup{schema: added}}}
		if count > 1 {
			mapper.where = fmt.Sprintf(" of partition %d", part)
		}
		return &adder{add: mapper.add, end: after}, nil
	})
}

func callIfSet(call func() error) error {
	if call == nil {
		return nil
	}
	return call()
}

// rowMapper computes the outputs of a batch a row at a time.
type rowMapper struct {
	each  func(*Row) error
	row   Row
	arena vec.Arena
	seen  int64
	where string
}

func (m *rowMapper) add(in *vec.Batch) ([]*vec.Vector, error) {
	m.arena.Reset()
	row, outputs := &m.row, m.row.outputs.schema
	row.batch, row.results, row.boxed = in, make([]*vec.Vector, len(outputs)), make([]any, len(outputs))
	builders := make([]*vec.Builder, len(outputs))
	for i, output := range outputs {
		if kind := output.Type.Kind; kind != types.KindInt64 && kind != types.KindFloat64 {
			builders[i] = vec.NewBuilder(output.Type)
			continue
		}
		row.results[i] = m.arena.New(output.Type, in.Len)
		row.results[i].Nulls = vec.Repeat(types.Bool, true, in.Len).Flatten(&m.arena).Bools()
	}
	err := guarded(func() error {
		for row.index = 0; row.index < in.Len; row.index++ {
			m.seen++
			if err := m.each(row); err != nil || row.err != nil {
				return err
			}
			for i, value := range row.boxed {
				if builders[i] != nil {
					builders[i].Append(value)
				} else if value != nil {
					row.results[i].Nulls[row.index] = !setDirectly(row.results[i], row.index, value)
				}
				row.boxed[i] = nil
			}
		}
		return nil
	})
	if row.err != nil {
		err = row.err // a failed getter gave the function a zero, so this is the cause of whatever followed
	}
	if err != nil {
		return nil, fmt.Errorf("row %d%s: %w", m.seen, m.where, err)
	}
	for i, builder := range builders {
		if builder != nil {
			row.results[i] = builder.Finish()
		}
	}
	return row.results, nil
}

// MapBatches is MapRows for a function of whole batches, which is the fastest way to run Go in a flow.
// It gets Flat columns in the frame's order, which it must not change. It fills out, whose columns are the
// declared outputs, empty, with one value for each row. Options: Parallel, Version.
func (f *Frame) MapBatches(outputs string, each func(in *vec.Batch, out []*vec.Builder) error, options ...Option) *Frame {
	return f.mapGo("MapBatches", outputs, options, func(_, added types.Schema, _, _ int) (*adder, error) {
		builders, results := make([]*vec.Builder, len(added)), make([]*vec.Vector, len(added))
		for i, output := range added {
			builders[i] = vec.NewBuilder(output.Type)
		}
		return &adder{add: func(in *vec.Batch) ([]*vec.Vector, error) {
			for _, builder := range builders {
				builder.Reset()
			}
			if err := guarded(func() error { return each(in, builders) }); err != nil {
				return nil, err
			}
			for i, builder := range builders {
				if builder.Len() != in.Len {
					return nil, fmt.Errorf("the output %q got %d values for %d rows", added[i].Name, builder.Len(), in.Len)
				}
				results[i] = builder.View()
			}
			return results, nil
		}}, nil
	})
}

// adder computes more columns for a Flat batch.
type adder struct {
	add func(*vec.Batch) ([]*vec.Vector, error)
	end func() error
}

// mapGo is what the Go steps share: the declared outputs are put beside, or in the place of, the input's columns.
func (f *Frame) mapGo(verb, outputs string, options []Option, start func(input, added types.Schema, part, count int) (*adder, error)) *Frame {
	return f.Map(verb, func(input types.Schema) (MapSpec, error) {
		given, err := accept(options, "Parallel", "Version")
		if err != nil {
			return MapSpec{}, err
		}
		added, err := types.ParseSchema(outputs)
		output, places := input.With(added)
		spec := MapSpec{Output: output, Split: plan.Split{Workers: given.has("Parallel")}, Version: valueOr(given, "Version", "")}
		spec.Mapper = mapper(func(part, count int) (*instance, error) {
			adder, err := start(input, added, part, count)
			if err != nil {
				return nil, err
			}
			var arena vec.Arena
			return &instance{end: adder.end, each: func(in *vec.Batch, emit emitter) error {
				arena.Reset()
				results, err := adder.add(in.Flatten(&arena))
				if err != nil {
					return err
				}
				columns := slices.Grow(slices.Clone(in.Columns), len(added))[:len(output)]
				for i, place := range places {
					columns[place] = results[i]
				}
				return emit(&vec.Batch{Len: in.Len, Columns: columns})
			}}, nil
		})
		return spec, err
	})
}
