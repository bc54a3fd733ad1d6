package exec

import (
	"errors"
	"math"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (s *step) limit(n *plan.Limit) (stream, error) {
	if n.Count == 0 {
		return func(sched.Sink) error { return nil }, nil
	}
	rows, err := s.input(n.Input)
	return s.limited(rows, n.Offset, n.Count), err
}

// limited skips offset rows of a stream and gives count, or if that is negative all the rest.
func (s *step) limited(rows stream, offset, count int64) stream {
	end := int64(math.MaxInt64)
	if count > 0 && count < end-offset {
		end = offset + count
	}
	return func(sink sched.Sink) error {
		ordered := s.ordered(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			var p picker
			return func(in *vec.Batch, before int64, emit sched.Emit) error {
				within := func(row int64) int { return int(min(max(row-before, 0), int64(in.Len))) }
				return p.emitSlices(in, within(offset), within(end), in.Len, emit)
			}, nil
		})
		ordered.Enough = end
		if err := rows(ordered); !errors.Is(err, &ordered.Stop) {
			return err
		}
		return nil
	}
}

// ordered returns a sink for a step that needs to know the number of each row.
func (s *step) ordered(next sched.Sink, start func(*sched.Worker) (sched.NumberedOperator, error)) *sched.Ordered {
	return &sched.Ordered{Next: next, Start: start, Account: s.account, Name: "the input of " + s.verb()}
}
