package exec

import (
	"sort"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// mergeJoin sorts both inputs by key and stores the right one. Each left batch then walks alongside the few right
// chunks whose keys overlap its own, so no more than those need be in memory.
type mergeJoin struct {
	*joiner
	orders []keys.Order
	stored rowIndex
	// lasts are the keys of each chunk's last row.
	lasts   [][]*vec.Vector
	matched []atomic.Uint64
}

func (j *joiner) byMerge() (stream, error) {
	left, right := &plan.Sort{Step: j.node.Step, Input: j.node.Left}, &plan.Sort{Step: j.node.Step, Input: j.node.Right}
	var leftKeys, rightKeys []plan.Expr
	for _, key := range j.node.Keys {
		leftKeys, rightKeys = append(leftKeys, key.Left), append(rightKeys, key.Right)
	}
	j.left.sortBy(left, leftKeys)
	j.right.sortBy(right, rightKeys)
	j.run.register(j.step, left, right)
	store := j.account.NewStore(exprTypes(j.right.exprs))
	rows, err := j.openInputs(store)
	if err != nil {
		return nil, err
	}
	m := &mergeJoin{joiner: j, orders: make([]keys.Order, len(j.node.Keys)), stored: indexRows(store.Chunks())}
	var arena vec.Arena
	err = eachChunk(m.stored.chunks, &arena, func(batch *vec.Batch) error {
		m.lasts = append(m.lasts, keepRow(&arena, j.right.keysOf(batch), batch.Len-1))
		return j.run.ctx.Err()
	})
	if j.keepsRight() {
		m.matched = spill.Zeroed[atomic.Uint64](j.account.NewRegion(), int(store.Rows()/64+1))
	}
	return func(sink sched.Sink) error {
		defer store.Free()
		return j.inTurn(func(sink sched.Sink) error { return rows(sched.Through(sink, m.start)) }, m.unmatched)(sink)
	}, j.blame(err)
}

// sortBy makes the input the sort, by the keys. Those that may differ from one time to the next are computed first.
func (in *joinInput) sortBy(sorted *plan.Sort, keyExprs []plan.Expr) {
	for i, key := range keyExprs {
		if plan.IsVolatile(key) {
			var computed []plan.Expr
			sorted.Input, computed = withColumns(sorted.Step, sorted.Input, keyExprs[i:i+1])
			key, in.exprs[in.keyAt[i]] = computed[0], computed[0]
		}
		sorted.Keys = append(sorted.Keys, plan.SortKey{Expr: key})
	}
	in.node = sorted
}

func (m *mergeJoin) load(arena *vec.Arena, chunk int) (*rightSide, error) {
	arena.Reset()
	batch, err := m.stored.chunks[chunk].Load(arena)
	if err != nil {
		return nil, m.blame(err)
	}
	return &rightSide{Batch: batch, matched: m.matched, firstRow: m.stored.ends[chunk] - int64(batch.Len)}, nil
}

func (m *mergeJoin) start(*sched.Worker) (sched.Operator, error) {
	p, err := m.newProber(len(m.left.columns))
	var arena vec.Arena
	return func(in *vec.Batch, emit sched.Emit) error {
		p.arena.Reset()
		leftKeys, hits := m.left.keysOf(in), p.arena.NoNulls(in.Len)
		ids := vec.Alloc[uint32](&p.arena, in.Len)
		// The next chunk to matter is the first that reaches the first left row that the ones before have not passed.
		for chunk, row := 0, 0; row < in.Len; chunk++ {
			chunk += sort.Search(len(m.lasts)-chunk, func(i int) bool {
				return keys.CompareRows(m.orders, m.lasts[chunk+i], 0, leftKeys, row) >= 0
			})
			if chunk == len(m.lasts) {
				break
			}
			side, err := m.load(&arena, chunk)
			if err != nil {
				return err
			}
			row = m.walk(&arena, leftKeys, row, side, ids)
			if err := p.match(in, side, p.dropNullKeys(ids, leftKeys), hits, false, emit); err != nil {
				return err
			}
		}
		missFrom(ids, 0)
		return p.match(in, &rightSide{Batch: &vec.Batch{}}, ids, hits, true, emit)
	}, err
}

func missFrom(ids []uint32, row int) {
	for ; row < len(ids); row++ {
		ids[row] = keys.Missing
	}
}

// walk groups the side's rows by key, and finds the group of each left row from the given one on.
// It returns the first left row that may have a partner in a later chunk.
func (m *mergeJoin) walk(arena *vec.Arena, leftKeys []*vec.Vector, row int, side *rightSide, ids []uint32) int {
	rightKeys := m.right.keysOf(side.Batch)
	side.starts = vec.Alloc[uint32](arena, side.Len+1)[:0]
	for at, step := range keys.Steps(arena, rightKeys, m.orders) {
		if at == 0 || step != 0 {
			side.starts = append(side.starts, uint32(at))
		}
	}
	groups, next := len(side.starts), len(ids)
	missFrom(ids, 0)
	for group := 0; row < len(ids) && group < groups; {
		order := keys.CompareRows(m.orders, leftKeys, row, rightKeys, int(side.starts[group]))
		if order >= 0 && group == groups-1 {
			next = min(next, row)
		}
		if order > 0 {
			group++
			continue
		}
		if order == 0 {
			ids[row] = uint32(group)
		}
		row++
	}
	side.starts = append(side.starts, uint32(side.Len))
	return next
}

func (m *mergeJoin) unmatched(sink sched.Sink) error {
	if !m.keepsRight() {
		return nil
	}
	return m.emitMorsels(sink, len(m.lasts), func(*sched.Worker) sched.ReadMorsel {
		var arena vec.Arena
		var p picker
		return func(chunk int, emit sched.Emit) error {
			side, err := m.load(&arena, chunk)
			if err != nil {
				return err
			}
			return m.emitUnmatched(&p, side, 0, side.Len, emit)
		}
	})
}
