package exec

import (
	"fmt"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// rowCap fails a run that makes more rows than the user allows.
type rowCap struct {
	most int64
	made atomic.Int64
}

func (c *rowCap) add(rows int64) error {
	if c.most <= 0 {
		return nil
	}
	if rows <= c.most {
		rows = c.made.Add(rows)
	}
	return c.check(rows)
}

// check fails at once if that many rows are certain to come, and are too many.
func (c *rowCap) check(rows int64) error {
	if c.most > 0 && rows > c.most {
		return fmt.Errorf("the result has more than %d rows; raise the limit on rows if that is meant", c.most)
	}
	return nil
}

func (s *step) expand(n *plan.Expand) (stream, error) {
	count := n.Count
	if count.Type().Kind != types.KindInt64 {
		count = &plan.Cast{X: count, T: types.Int64}
	}
	limit := &rowCap{most: n.MaxRows}
	return s.through(n.Input, func(*sched.Worker) (sched.Operator, error) {
		c, err := s.newComputer([]plan.Expr{count}, n.Input.Columns())
		e := &expander{computer: c, limit: limit}
		return e.expand, err
	})
}

type expander struct {
	*computer
	limit  *rowCap
	picker picker
}

func (e *expander) expand(in *vec.Batch, emit sched.Emit) error {
	computed, err := e.compute(in)
	if err != nil {
		return err
	}
	counts := computed.Columns[0].Flatten(&e.arena)
	total := int64(0)
	for row, count := range counts.Int64s() {
		if count > 0 && !counts.IsNull(row) {
			total += min(count, 1<<62-total)
		}
	}
	if err := e.limit.add(total); err != nil {
		return e.step.blame(err)
	}
	size := int(min(total, vec.BatchRows))
	rows, index := vec.Alloc[uint32](&e.arena, size), vec.Alloc[int64](&e.arena, size)
	made := 0
	for row, count := range counts.Int64s() {
		if counts.IsNull(row) {
			continue
		}
		for copied := range count {
			rows[made], index[made] = uint32(row), copied
			if made++; made == size {
				if err := e.emit(in, rows, index, emit); err != nil {
					return err
				}
				made = 0
			}
		}
	}
	return e.emit(in, rows[:made], index[:made], emit)
}

func (e *expander) emit(in *vec.Batch, rows []uint32, index []int64, emit sched.Emit) error {
	if len(rows) == 0 {
		return nil
	}
	e.picker.arena.Reset()
	out := e.picker.take(in, rows)
	out.Columns = append(out.Columns, e.picker.arena.Header(*vec.Of(types.Int64, index)))
	return sched.TraceRows(emit(out), rows)
}
