package exec

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// mostPrunedRank is the highest Top for which the best standings of each partition are kept.
const mostPrunedRank = 128

// pruning returns a sink that drops the rows which enough earlier ones of their partition have beaten,
// so that few are left to sort.
func (w *windowing) pruning(next sched.Sink) sched.Sink {
	n := w.node
	looksAhead := func(call plan.WindowCall) bool {
		return call.Name != "row_number" && call.Name != "rank" && call.Name != "dense_rank"
	}
	if n.Top <= 0 || n.Top > mostPrunedRank || slices.ContainsFunc(n.Calls, looksAhead) {
		return next
	}
	return sched.Through(next, func(*sched.Worker) (sched.Operator, error) {
		p := &pruner{windowing: w, region: w.account.NewRegion(), dense: n.Calls[0].Name == "dense_rank"}
		if len(n.PartitionBy) > 0 {
			p.table = keys.NewTable(exprTypes(n.PartitionBy), w.keyOptions())
		}
		p.dropsTies = n.Calls[0].Name == "row_number" &&
			(len(n.OrderBy) == 0 || len(n.OrderBy) == 1 && keys.Rankable(n.OrderBy[0].Expr.Type()))
		return p.prune, nil
	})
}

type pruner struct {
	*windowing
	region *spill.Region
	table  *keys.Table
	// best has the Top lowest standings of each partition, the highest first.
	best             []int64
	dense, dropsTies bool
	seen, kept       int
	givenUp          bool
	picker           picker
}

func (p *pruner) prune(in *vec.Batch, emit sched.Emit) error {
	if p.givenUp {
		return emit(in)
	}
	arena, top, parts := &p.picker.arena, int(p.node.Top), len(p.node.PartitionBy)
	arena.Reset()
	var ids []uint32
	groups := 1
	if p.table == nil {
		ids = spill.View[uint32](arena.NoNulls(4 * in.Len))
	} else {
		ids = p.table.Add(arena, pick(nil, in.Columns, p.keyAt[:parts]))
		groups = p.table.Len()
	}
	for p.best = spill.Room(p.region, p.best, groups*top-len(p.best)); len(p.best) < groups*top; {
		p.best = append(p.best, math.MaxInt64)
	}
	key, order := vec.Repeat(types.Int64, int64(0), in.Len), keys.Order{}
	if len(p.keyAt) > parts {
		key, order = in.Columns[p.keyAt[parts]], p.orders[parts]
	}
	rows := p.contenders(arena, ids, standings(arena, key, order))
	p.seen, p.kept = p.seen+in.Len, p.kept+len(rows)
	if p.table != nil && (groups > 4*cachedGroups && 10*p.kept > 9*p.seen || 2*(p.table.Size()+p.region.Size()) > p.account.Spare()) {
		p.givenUp = !p.account.Forced()
	}
	if p.givenUp {
		p.table.Free()
		p.region.Free()
	}
	return p.picker.emitSome(in, rows, emit)
}

// contenders returns the rows that are not yet beaten, and notes their standings.
func (p *pruner) contenders(arena *vec.Arena, ids []uint32, standings []int64) []uint32 {
	top, all := int(p.node.Top), p.best
	rows, count := vec.Alloc[uint32](arena, len(ids)), 0
	for row, standing := range standings[:len(ids)] {
		if rows[count] = uint32(row); standing <= all[int(ids[row])*top] {
			count++
		}
	}
	kept := rows[:0]
	for _, row := range rows[:count] {
		standing, best := standings[row], all[int(ids[row])*top:][:top]
		exact := standing != math.MinInt64 && standing != math.MaxInt64
		if standing > best[0] || standing == best[0] && p.dropsTies && exact {
			continue
		}
		if kept = append(kept, row); p.dense && slices.Contains(best, standing) {
			continue
		}
		at := 0
		for ; at+1 < top && best[at+1] > standing; at++ {
			best[at] = best[at+1]
		}
		best[at] = standing
	}
	return kept
}
