package script

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// session is an Interpreter that runs as a child, which it starts when it is first needed and again after a crash.
type session struct {
	language *language
	process  *process
	sent     sent
}

func (s *session) Run(ctx context.Context, cell Cell) (Result, error) {
	if err := s.revive(ctx); err != nil {
		return Result{}, err
	}
	r, err := s.process.newRequest()
	if err != nil {
		return Result{}, err
	}
	defer r.discard()
	for _, variable := range slices.Sorted(maps.Keys(cell.Inputs)) {
		if err := s.send(ctx, r, variable, cell.Inputs[variable]); err != nil {
			return Result{}, fmt.Errorf("passing %s to %s: %w", variable, s.language.name, err)
		}
	}
	result, tables, err := r.run(ctx, cell)
	result.Frames = map[string]*dataflow.Frame{}
	for i, table := range tables {
		result.Frames[cell.Outputs[i]] = cell.frameOf(s.sent.restore(table))
	}
	return result, err
}

func (s *session) revive(ctx context.Context) (err error) {
	if s.process != nil && s.process.alive() {
		return nil
	}
	if s.process != nil {
		fmt.Fprintf(os.Stderr, "%s has started again. Its variables and imports are gone.\n", s.language.name)
	}
	if err := s.Close(); err != nil {
		return err
	}
	s.process, err = startProcess(ctx, s.language)
	s.sent = sent{}
	return err
}

func (s *session) send(ctx context.Context, r *request, variable string, frame *dataflow.Frame) error {
	earlier := len(r.inputs)
	_, err := dataflow.RunAll(ctx, dataflow.Output{Frame: frame, Open: func(_ context.Context, root plan.Node) (driver.Sink, error) {
		r.inputs = r.inputs[:earlier] // the run may be starting again
		schema := plan.Schema(root)
		names := s.language.names(schema.Names()...)
		if s.language.naming != nil {
			for _, field := range schema {
				s.sent[names[field.Name]] = field
			}
		}
		return r.addInput(variable, schema, names)
	}})
	return err
}

func (s *session) Close() error {
	if s.process == nil {
		return nil
	}
	ended := s.process
	s.process = nil
	return ended.close()
}
