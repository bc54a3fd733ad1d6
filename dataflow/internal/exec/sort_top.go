package exec

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// mostTopRows is the most rows that workers keep as the best so far. More are found by sorting everything.
const mostTopRows = 128 << 10

// top has each worker keep the best rows that it has seen, and sorts only those. Their positions settle ties.
func (s *sorter) top(n *plan.Sort, exprs exprList) (stream, error) {
	positionAt := exprs.reserve(types.Int64)
	final := s.newSorter(exprTypes(exprs), append(slices.Clip(s.keyAt), positionAt), append(slices.Clip(s.orders), keys.Order{}), s.outAt)
	lanes := make([]*topLane, s.run.pool.Size())
	err := s.pour(n.Input, sched.Into(func(w *sched.Worker) (sched.Take, error) {
		c, err := s.newComputer(exprs[:positionAt], n.Input.Columns())
		lane := &topLane{sorter: s, final: final, worker: w, computer: c, most: int(n.Top), region: s.account.NewRegion()}
		lane.worst, lanes[w.Index] = math.MaxInt64, lane
		return lane.take, err
	}))
	for i, lane := range lanes {
		if lane != nil && err == nil {
			err = lane.handOver(int64(i) << 32)
		}
	}
	return s.limited(final.emit, 0, n.Top), err
}

type topLane struct {
	*sorter
	final    *sorter
	worker   *sched.Worker
	computer *computer
	picker   picker
	most     int

	region *spill.Region
	held   []*vec.Batch
	rows   int
	// worst is the highest standing that can still be among the best.
	worst int64
	// write, unless nil, takes the candidates, as the best rows have turned out too large to hold.
	write sched.Take
}

// standings returns for each row a number that never falls along the order, so a row with a lower one comes first.
// Only the lowest and the highest number can stand for a null.
func standings(arena *vec.Arena, v *vec.Vector, order keys.Order) []int64 {
	v = v.Flatten(arena)
	ranks := keys.Ranks(arena, v)
	if !order.Descending && v.Nulls == nil {
		return ranks
	}
	out, flip, null := vec.Alloc[int64](arena, v.Len)[:len(ranks)], int64(0), int64(math.MaxInt64)
	if order.Descending {
		flip = -1
	}
	if order.NullsFirst {
		null = math.MinInt64
	}
	for row, rank := range ranks {
		out[row] = rank ^ flip
	}
	for row, isNull := range v.Nulls {
		if isNull {
			out[row] = null
		}
	}
	return out
}

func (l *topLane) take(in *vec.Batch, position int64) error {
	batch, err := l.computer.compute(in)
	if err != nil {
		return err
	}
	arena := &l.computer.arena
	rows := l.contenders(arena, batch.Columns[l.keyAt[0]])
	if len(rows) == 0 {
		return nil
	}
	l.picker.arena.Reset()
	chosen := l.picker.take(batch, rows)
	chosen.Columns = append(chosen.Columns, positions(arena, position, in.Len).Take(arena, rows))
	if l.write != nil {
		return l.write(chosen, position)
	}
	l.held = append(l.held, l.region.Hold(chosen))
	if l.rows += len(rows); l.rows >= 2*l.most+vec.BatchRows/2 {
		if err := l.cut(); err != nil {
			return err
		}
	}
	if l.account.Tight(l.account.Held()) {
		return l.handOver(position)
	}
	return nil
}

// contenders returns the rows whose first key can still be among the best, and maybe a few others.
func (l *topLane) contenders(arena *vec.Arena, key *vec.Vector) []uint32 {
	marks, worst, descending := vec.Alloc[bool](arena, key.Len), l.worst, l.orders[0].Descending
	rank := worst
	if descending {
		rank = ^worst
	}
	bound := keys.RankedFloat(rank)
	finite := rank != math.MinInt64 && math.Abs(bound) <= math.MaxFloat64
	switch plain := finite && key.Form == vec.Flat && key.Nulls == nil && key.Type.Kind == types.KindFloat64; {
	case plain && descending:
		simd.WithinFloat(marks, key.Float64s(), math.Inf(-1), math.Nextafter(bound, math.Inf(-1)), true)
	case plain:
		simd.WithinFloat(marks, key.Float64s(), math.Inf(-1), bound, false)
	default:
		simd.Within64(marks, standings(arena, key, l.orders[0]), math.MinInt64, worst, false)
	}
	return simd.Select(vec.Alloc[uint32](arena, key.Len), marks)
}

// cut keeps only the best rows.
func (l *topLane) cut() error {
	work, crew := l.account.NewRegion(), sched.Alone(l.worker.Ctx)
	defer work.Free()
	whole, err := concatenate(crew, work, l.final.columnTypes, l.held)
	if err != nil {
		return err
	}
	rows, err := l.order(crew, work, whole)
	if err != nil {
		return err
	}
	l.region.Free()
	l.picker.arena.Reset()
	best := l.region.Hold(l.picker.take(whole, rows[:l.most]))
	l.held, l.rows = append(l.held[:0], best), l.most
	last := best.Columns[l.keyAt[0]].Slice(nil, l.most-1, l.most)
	l.worst = standings(nil, last, l.orders[0])[0]
	if len(l.keyAt) == 1 && keys.Rankable(last.Type) && l.worst != math.MinInt64 && l.worst != math.MaxInt64 {
		l.worst-- // a later row that ties is behind
	}
	return nil
}

// handOver gives the held rows to the final sort.
func (l *topLane) handOver(position int64) error {
	defer l.region.Free()
	l.write = l.final.store.NewWriter()
	for _, batch := range l.held {
		if err := l.write(batch, position); err != nil {
			return l.blame(err)
		}
	}
	l.held = nil
	return nil
}
