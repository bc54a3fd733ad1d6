package script

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// R runs code on each partition, which arrives whole as the data frame R; the code leaves its result there.
// partitionID, from 0, and partitionCount are set. There is one partition, unless Parallel is given
// or Repartition comes just before. Options: Outputs, Before, After.
func R(ctx context.Context, frame *dataflow.Frame, code string, options ...Option) *dataflow.Frame {
	s := snippet{language: rLanguage, code: code, variable: "R", prelude: "partitionID <- %d; partitionCount <- %d"}
	return s.addTo(ctx, frame, options)
}

// Python runs code on the rows, which arrive whole as df; the code leaves its result there. partition_id, from 0,
// and partition_count are set. There is one partition, unless Parallel is given or Repartition comes just before.
// Options: Outputs, Using, Before, After.
func Python(ctx context.Context, frame *dataflow.Frame, code string, options ...Option) *dataflow.Frame {
	s := snippet{language: pythonLanguage, code: code, variable: "df", prelude: "partition_id = %d; partition_count = %d"}
	return s.addTo(ctx, frame, options, "Using")
}

// snippet is a step that starts an interpreter for each partition.
type snippet struct {
	language                *language
	code, variable, prelude string
	settings                stepSettings
	input, output           types.Schema
}

func (s snippet) addTo(ctx context.Context, frame *dataflow.Frame, options []Option, takes ...string) *dataflow.Frame {
	_, missing := s.language.find(ctx)
	return step(frame, s.language.name, s.code, options, append(takes, "Outputs", "Before", "After"),
		func(settings stepSettings, input, output types.Schema) (dataflow.MapSpec, error) {
			settled := s
			settled.settings, settled.input, settled.output = settings, input, output
			return dataflow.MapSpec{Output: output, Mapper: &settled, Split: settings.wholeParts()}, errors.Join(missing, checkLibrary(settings.library))
		})
}

func (s *snippet) Start(ctx context.Context, part, count int) (plan.Instance, error) {
	process, err := startProcess(ctx, s.language)
	if err != nil {
		return nil, err
	}
	r := &snippetRun{snippet: s, part: part, count: count, names: s.language.names(append(s.input.Names(), s.output.Names()...)...)}
	if r.request, err = process.newRequest(); err == nil {
		r.sink, err = r.request.addInput(s.variable, s.input, r.names)
	}
	if err != nil {
		return nil, errors.Join(err, process.close())
	}
	r.writer = r.sink.NewWriter()
	return r, nil
}

type snippetRun struct {
	*snippet
	part, count int
	names       map[string]string
	request     *request
	sink        driver.Sink // nil once it is committed
	writer      driver.Writer
}

func (r *snippetRun) Map(ctx context.Context, in *vec.Batch, _ func(*vec.Batch) error) error {
	return r.placed(errors.Join(r.writer.Write(ctx, in), r.writer.Flush(ctx)))
}

func (r *snippetRun) Finish(ctx context.Context, emit func(*vec.Batch) error) error {
	table, err := r.compute(ctx)
	if r.request.alive() {
		err = errors.Join(err, r.aside(ctx, "after", r.settings.after))
	}
	if err != nil {
		return r.placed(err)
	}
	for _, batch := range table.Batches {
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *snippetRun) compute(ctx context.Context) (*vec.Table, error) {
	sink := r.sink
	r.sink = nil
	if err := errors.Join(sink.Commit(ctx), r.aside(ctx, "prelude", fmt.Sprintf(r.prelude, r.part, r.count))); err != nil {
		return nil, err
	}
	if err := r.aside(ctx, "before", r.settings.before); err != nil {
		return nil, err
	}
	_, tables, err := r.request.run(ctx, Cell{Name: "script", Code: r.code, Outputs: []string{r.variable}, Library: r.settings.library})
	if err != nil {
		return nil, err
	}
	original := map[string]string{}
	for name, there := range r.names {
		original[there] = name
	}
	for i, field := range tables[0].Schema {
		if name, known := original[field.Name]; known {
			tables[0].Schema[i].Name = name
		}
	}
	return conform(r.withoutRowNames(tables[0]), r.output)
}

// withoutRowNames drops the first column that the drivers make of the rows' labels, unless it is declared.
func (s *snippet) withoutRowNames(table *vec.Table) *vec.Table {
	const rowNames = "row_names"
	if len(table.Schema) > 0 && table.Schema[0].Name == rowNames && !slices.Contains(s.output.Names(), rowNames) {
		table.Schema = table.Schema[1:]
		for _, batch := range table.Batches {
			batch.Columns = batch.Columns[1:]
		}
	}
	return table
}

// aside runs code that sees no rows.
func (r *snippetRun) aside(ctx context.Context, name, code string) error {
	if code == "" {
		return nil
	}
	request, err := r.request.newRequest()
	if err == nil {
		_, _, err = request.run(ctx, Cell{Name: name, Code: code})
	}
	return err
}

func (r *snippetRun) placed(err error) error {
	if err != nil && r.count > 1 {
		return fmt.Errorf("partition %d: %w", r.part, err)
	}
	return err
}

func (r *snippetRun) Close() error {
	if r.sink != nil {
		r.sink.Abort()
	}
	return r.request.close()
}
