package dataflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// MapSpec describes a step that runs code of its own on batches.
type MapSpec struct {
	// Output is the columns of the batches that the mapper emits.
	Output types.Schema
	Mapper plan.Mapper
	// Split says how rows are shared among instances. A Repartition just before the step overrides it.
	Split plan.Split
	// Version, unless empty, promises that the same version gives the same rows, so that they may be cached on disk.
	Version string
}

// Map adds an opaque step named verb. It is what MapRows, MapBatches and the script connectors are built on.
// Describe gets the input's schema and does no I/O; it is called again if that schema changes.
func (f *Frame) Map(verb string, describe func(input types.Schema) (MapSpec, error)) *Frame {
	if f.Err() == nil && f.partitions != nil {
		return f.partitions.mapped(verb, describe)
	}
	return f.step(verb, "", func(step plan.Step, in plan.Node) (plan.Node, error) {
		spec, err := describe(plan.Schema(in))
		if err != nil {
			return nil, err
		}
		return spec.node(step, in)
	})
}

func (spec MapSpec) node(step plan.Step, in plan.Node) (plan.Node, error) {
	node := &plan.Map{Step: step, Input: in, Mapper: spec.Mapper, Split: spec.Split, Version: spec.Version}
	taken := types.Names{}
	for _, field := range spec.Output {
		if taken.Claim(field.Name) != field.Name {
			return nil, fmt.Errorf("the output has two columns named %q", field.Name)
		}
		node.Out = append(node.Out, plan.NewColumn(field.Name, field.Type))
	}
	return node, nil
}

// emitter takes the batches that a mapper gives.
type emitter = func(*vec.Batch) error

// mapper is a plan.Mapper made of a function.
type mapper func(part, count int) (*instance, error)

func (m mapper) Start(_ context.Context, part, count int) (plan.Instance, error) {
	started, err := m(part, count)
	if err != nil {
		return nil, err
	}
	return started, nil
}

// instance is a plan.Instance made of functions, of which finish and end may be nil.
type instance struct {
	each   func(*vec.Batch, emitter) error
	finish func(context.Context, emitter) error
	end    func() error
}

func (i *instance) Map(_ context.Context, in *vec.Batch, emit emitter) error { return i.each(in, emit) }

func (i *instance) Finish(ctx context.Context, emit emitter) error {
	if i.finish == nil {
		return nil
	}
	return i.finish(ctx, emit)
}

func (i *instance) Close() error {
	if i.end == nil {
		return nil
	}
	return i.end()
}

// guarded calls the user's code, and turns a panic into an error.
func guarded(call func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", cause)
		default:
			err = errors.New(fmt.Sprint("panic: ", cause))
		}
	}()
	return call()
}
