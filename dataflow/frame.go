// Package dataflow is rowmill's table library. A Frame is a lazy, immutable plan: verbs such as Filter, Join and
// GroupBy only describe work, and a call that takes a context runs it, in the database where the data lives as far as
// that gives the same rows, and on every local core for the rest.
//
// Expressions are SQL text. A ? in one stands for the next argument, which is bound as a value and never pasted in.
// A Frame carries its first error through later verbs, so a chain is checked once, by Err or by the call that runs it.
//
// Where a verb takes columns, it accepts a list such as "a, b", or one of *, matching('regex') and of_type(type),
// where the type may also be number.
package dataflow

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// MaxSteps is the longest chain of verbs in one frame. Cache starts a new chain.
const MaxSteps = 2000

// Frame is a table that has a known schema and has not been computed yet. It is safe for concurrent use.
type Frame struct {
	// The recipe is kept so that the plan can be made again when a source's schema changes.
	inputs []*Frame
	build  builder
	steps  int
	// within is the verb that this frame is an inner part of, whose name its nodes take.
	within *plan.Step
	// unsampled exempts the sources beneath from DevelopOn; sampled marks a cache that was filled under it.
	unsampled, sampled bool
	// partitions is what Repartition asked of a Map that comes next.
	partitions *partitioning

	mu    sync.Mutex
	bound binding
	// profile is the latest Profile, to which the next one adds.
	profile *Explanation
}

// builder makes a frame's plan from its inputs' plans. It does no I/O, and may be called again.
type builder func(inputs []plan.Node) (plan.Node, error)

// binding is the outcome of a builder.
type binding struct {
	node  plan.Node
	err   error
	under sampling
}

// From returns a frame that reads a source. Connectors call it.
func From(source driver.Source) *Frame {
	return derived(plan.Step{Verb: "Read"}, nil, func(step plan.Step, _ []plan.Node) (plan.Node, error) {
		if n := len(source.Schema()); n > types.MaxColumns {
			return nil, fmt.Errorf("%s has %d columns, and the limit is %d", source, n, types.MaxColumns)
		}
		step.Detail = source.String()
		return plan.NewScan(step, source), nil
	})
}

// FromTable returns a frame over rows in memory, which must not be changed afterwards.
func FromTable(table *vec.Table) *Frame { return From(&driver.Memory{Table: table}) }

// Failed returns a frame that only carries an error.
func Failed(err error) *Frame { return &Frame{bound: binding{err: err}} }

// Err returns the first error of the steps so far, or nil.
func (f *Frame) Err() error { return f.binding().err }

// Plan returns the plan as the verbs built it, or nil if the frame has an error.
func (f *Frame) Plan() plan.Node { return f.binding().node }

// Schema returns the columns' names and types, or nil if the frame has an error.
func (f *Frame) Schema() types.Schema {
	if node := f.Plan(); node != nil {
		return plan.Schema(node)
	}
	return nil
}

// String describes the frame without running it.
func (f *Frame) String() string {
	if err := f.Err(); err != nil {
		return "Frame(error: " + err.Error() + ")"
	}
	return "Frame(" + f.Schema().String() + ")"
}

// Then returns step(f), so that a sub-flow of your own reads like a verb in a chain.
func (f *Frame) Then(step func(*Frame) *Frame) *Frame {
	if f.Err() != nil {
		return f
	}
	return step(f)
}

var errNoFrame = errors.New("the frame is nil or was never given a source")

func (f *Frame) binding() binding {
	if f == nil {
		return binding{err: errNoFrame}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.bound.node == nil && f.bound.err == nil {
		return binding{err: errNoFrame}
	}
	return f.bound
}

// derived returns the frame that a verb makes of its inputs. An error gets the verb's name.
func derived(step plan.Step, inputs []*Frame, build func(plan.Step, []plan.Node) (plan.Node, error)) *Frame {
	out := &Frame{inputs: inputs}
	nodes := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		bound := input.binding()
		if bound.err != nil {
			return Failed(bound.err)
		}
		nodes[i], out.steps = bound.node, max(out.steps, input.steps+1)
		if input.within != nil {
			out.within, step = input.within, *input.within
		}
	}
	if out.steps > MaxSteps {
		return Failed(fmt.Errorf("%s: the frame has more than %d steps; call Cache along the way", step.Verb, MaxSteps))
	}
	out.build = func(nodes []plan.Node) (plan.Node, error) {
		node, err := build(step, nodes)
		switch {
		case err == nil:
			return node, nil
		case out.within != nil:
			// A place in text that the outer verb wrote would only puzzle the user.
			if placed, ok := errors.AsType[*syntax.Error](err); ok && !strings.Contains(step.Detail, placed.Text) {
				err = placed.Err
			}
			return nil, err
		}
		return nil, fmt.Errorf("%s: %w", step.Verb, err)
	}
	out.bound.under = currentSampling()
	for _, input := range inputs {
		if input.binding().under != out.bound.under {
			out.bound.under = outdated
		}
	}
	out.bound.node, out.bound.err = out.build(nodes)
	return out
}

// step is derived for a verb with one input.
func (f *Frame) step(verb, detail string, build func(plan.Step, plan.Node) (plan.Node, error)) *Frame {
	return derived(plan.Step{Verb: verb, Detail: detail}, []*Frame{f}, func(step plan.Step, in []plan.Node) (plan.Node, error) {
		return build(step, in[0])
	})
}

// composed returns the frame of a verb that is written with other verbs. Its nodes and errors take the outer name.
func composed(verb, detail string, inputs []*Frame, flow func(inputs []*Frame) (*Frame, error)) *Frame {
	return derived(plan.Step{Verb: verb, Detail: detail}, inputs, func(step plan.Step, nodes []plan.Node) (plan.Node, error) {
		inner := make([]*Frame, len(nodes))
		for i, node := range nodes {
			inner[i] = &Frame{within: &step, bound: binding{node: node}}
		}
		out, err := flow(inner)
		if err != nil {
			return nil, err
		}
		return out.Plan(), out.Err()
	})
}

// compose is composed for a verb with one input.
func (f *Frame) compose(verb, detail string, flow func(*Frame) (*Frame, error)) *Frame {
	return composed(verb, detail, []*Frame{f}, func(in []*Frame) (*Frame, error) { return flow(in[0]) })
}
