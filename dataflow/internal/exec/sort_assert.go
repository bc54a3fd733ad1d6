package exec

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (s *step) assertSorted(n *plan.Sort) (stream, error) {
	rows, err := s.input(n.Input)
	if err != nil || len(n.Keys) == 0 {
		return rows, err
	}
	check := &orderCheck{step: s, node: n, orders: sortOrders(n.Keys)}
	return func(sink sched.Sink) error {
		ordered := s.ordered(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			c, err := s.newComputer(sortExprs(n.Keys), n.Input.Columns())
			return func(in *vec.Batch, before int64, emit sched.Emit) error {
				computed, err := c.compute(in)
				if err == nil {
					err = check.check(&c.arena, computed, before)
				}
				if err != nil {
					return err
				}
				return emit(in)
			}, err
		})
		ordered.Serial = true
		return rows(ordered)
	}, nil
}

// orderCheck sees the keys of every batch, in order.
type orderCheck struct {
	step   *step
	node   *plan.Sort
	orders []keys.Order
	last   []*vec.Vector
}

func (c *orderCheck) check(arena *vec.Arena, batch *vec.Batch, before int64) error {
	if c.last != nil && keys.CompareRows(c.orders, batch.Columns, 0, c.last, 0) < 0 {
		return c.failure(before, batch.Columns, 0, c.last, 0)
	}
	if row := firstFall(keys.Steps(arena, batch.Columns, c.orders)); row >= 0 {
		return c.failure(before+int64(row), batch.Columns, row, batch.Columns, row-1)
	}
	c.last = keepRow(arena, batch.Columns, batch.Len-1)
	return nil
}

// firstFall returns the first row that comes before the one above it, or -1.
func firstFall(steps []int8) int { return bytes.IndexByte(spill.View[byte](steps), 0xff) }

// keepRow returns a Stable copy of one row.
func keepRow(arena *vec.Arena, columns []*vec.Vector, row int) []*vec.Vector {
	kept := make([]*vec.Vector, len(columns))
	for i, v := range columns {
		kept[i] = v.Slice(arena, row, row+1).Flatten(arena).Keep()
	}
	return kept
}

func (c *orderCheck) failure(before int64, late []*vec.Vector, i int, early []*vec.Vector, j int) error {
	show := func(columns []*vec.Vector, row int) string {
		parts := make([]string, len(columns))
		for k, v := range columns {
			parts[k] = plan.Format(c.node.Keys[k].Expr) + " = " + showValue(v, row)
		}
		return strings.Join(parts, ", ")
	}
	return c.step.blame(fmt.Errorf("row %d is out of order: it has %s, and the row before has %s", before+1, show(late, i), show(early, j)))
}
