package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// sortedByKeys reports whether the rows of each group are known to be next to each other.
func sortedByKeys(n *plan.Aggregate) bool {
	return len(n.Keys) > 0 && leadsOrdering(namedExprs(n.Keys), plan.Ordering(n.Input))
}

// leadsOrdering reports whether an ordering starts with exactly the given expressions, in any order.
func leadsOrdering(exprs []plan.Expr, ordering []plan.SortKey) bool {
	if len(ordering) < len(exprs) || slices.ContainsFunc(exprs, plan.IsVolatile) {
		return false
	}
	leading := sortExprs(ordering[:len(exprs)])
	within := func(some, all []plan.Expr) bool {
		return !slices.ContainsFunc(some, func(e plan.Expr) bool {
			return !slices.ContainsFunc(all, func(other plan.Expr) bool { return plan.Equal(e, other) })
		})
	}
	return within(exprs, leading) && within(leading, exprs)
}

// streamSorted emits the groups that begin and end within a batch at once.
// Only the two at the batch's ends, which may go on in others, are kept until the end.
func (a *aggregation) streamSorted() (stream, error) {
	rows, err := a.input(a.node.Input)
	inner := func(sink sched.Sink) error {
		return rows(sched.Positioned(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			lane, err := a.newLane()
			l := &sortedLane{groupLane: lane, inner: a.plan.NewSet(a.account), orders: make([]keys.Order, len(a.keyAt))}
			return l.take, err
		}))
	}
	return a.inTurn(inner, a.finish), err
}

type sortedLane struct {
	*groupLane
	inner  *agg.Set
	orders []keys.Order
	picker picker
}

func (l *sortedLane) take(in *vec.Batch, position int64, emit sched.Emit) error {
	batch, err := l.prepare(in, position)
	if err != nil {
		return err
	}
	arena := &l.computer.arena
	groupKeys := pick(nil, batch.Columns, l.keyAt)
	starts, ids := vec.Alloc[uint32](arena, in.Len)[:0], vec.Alloc[uint32](arena, in.Len)
	for row, step := range keys.Steps(arena, groupKeys, l.orders) {
		if step != 0 {
			starts = append(starts, uint32(row))
		}
		ids[row] = uint32(len(starts) - 1)
	}
	if len(starts) < 2 {
		return l.blame(l.keep(batch, position))
	}
	l.picker.arena.Reset()
	from, to := int(starts[0]), int(starts[len(starts)-1])
	for _, end := range [][2]int{{0, from}, {to, in.Len}} {
		if err := l.keep(l.picker.slice(batch, end[0], end[1]), position+int64(end[0])); err != nil {
			return l.blame(err)
		}
	}
	starts = starts[:len(starts)-1]
	l.inner.Resize(0)
	l.inner.Resize(len(starts))
	l.inner.Update(arena, ids[from:to], l.picker.slice(batch, from, to).Columns)
	for i, key := range groupKeys {
		groupKeys[i] = key.Take(arena, starts)
	}
	return sched.TraceRows(l.emitResults(arena, groupKeys, l.inner, keys.Sequence(arena, 0, len(starts)), emit), starts)
}
