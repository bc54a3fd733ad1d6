package exec

import (
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// union opens each input only when its turn comes, so that it may never be needed and has the memory to itself.
// But where inputs may share a node, they are opened together, which lets one pass feed them all.
func (s *step) union(n *plan.Union) (stream, error) {
	inputs := make([]stream, len(n.From))
	var openers []func() error
	for i, from := range n.From {
		inputs[i] = func(sink sched.Sink) error { return s.pour(from, sink) }
		if len(s.run.shared) > 0 {
			openers = append(openers, func() (err error) {
				inputs[i], err = s.input(from)
				return err
			})
		}
	}
	if len(openers) > 0 {
		if err := s.run.together(openers...); err != nil {
			return nil, err
		}
	}
	return s.inTurn(inputs...), nil
}

// inTurn returns the rows of each stream, one after another.
func (s *step) inTurn(streams ...stream) stream {
	return func(sink sched.Sink) error {
		sequence := s.run.pool.Sequence(sink)
		for _, rows := range streams {
			if err := rows(sequence.Next()); err != nil {
				return err
			}
		}
		return nil
	}
}
