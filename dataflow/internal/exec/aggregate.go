package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// aggregation groups rows in a table for each worker, and merges those at the end. Once the tables outgrow the cache
// to little gain, or outgrow the budget, they are frozen. The remaining rows are then partitioned by key,
// and each partition is grouped alone, together with its share of the frozen groups.
type aggregation struct {
	*step
	node *plan.Aggregate
	callBinder
	// columnTypes are those of the computed columns.
	columnTypes []types.Type
	keyAt       []int
	keyTypes    []types.Type
	plan        *agg.Plan
	selectors   []*selector
	selectedAt  []int // the column that each selector reads
	width       int   // the most slots that a group has

	expectedRows func() int64

	frozen atomic.Bool
	parts  *spill.Partitions
	mu     sync.Mutex
	lanes  []*groupLane
}

func (s *step) aggregate(n *plan.Aggregate) (stream, error) {
	if slices.ContainsFunc(n.Calls, needsDistinctValues) {
		return s.lowerTo(lowerDistinct(n))
	}
	a, err := s.newAggregation(n)
	if err != nil {
		return nil, err
	}
	serial := slices.ContainsFunc(n.Calls, func(call plan.AggCall) bool { return agg.TraitsOf(call.Name).Serial })
	switch {
	case serial:
		err = a.takeSerially()
	case sortedByKeys(n):
		return a.streamSorted()
	default:
		err = s.pour(n.Input, sched.Into(func(*sched.Worker) (sched.Take, error) {
			lane, err := a.newLane()
			return lane.take, err
		}))
	}
	return a.finish, err
}

func (s *step) newAggregation(n *plan.Aggregate) (a *aggregation, err error) {
	a = &aggregation{step: s, node: n, width: 1, callBinder: callBinder{positionAt: -1}}
	a.expectedRows = sync.OnceValue(func() int64 { return opt.EstimateRows(n.Input) })
	keyExprs := namedExprs(n.Keys)
	a.keyAt, a.keyTypes = a.exprs.addAll(keyExprs), exprTypes(keyExprs)
	var calls []agg.Call
	calls, a.selectors = a.bindAll(n.Calls, s.keyOptions())
	a.columnTypes = exprTypes(a.exprs)
	for _, selector := range a.selectors {
		a.width = max(a.width, selector.table.Len())
		a.selectedAt = append(a.selectedAt, a.exprs.add(selector.expr))
	}
	a.plan, err = agg.NewPlan(calls)
	return a, s.blame(err)
}

func (a *aggregation) takeSerially() error {
	lane, err := a.newLane()
	if err != nil {
		return err
	}
	ordered := a.ordered(discard, func(*sched.Worker) (sched.NumberedOperator, error) {
		return func(in *vec.Batch, before int64, _ sched.Emit) error { return lane.take(in, before) }, nil
	})
	ordered.Serial = true
	return a.pour(a.node.Input, ordered)
}

var discard = sched.Into(func(*sched.Worker) (sched.Take, error) {
	return func(*vec.Batch, int64) error { return nil }, nil
})

// groups is some keys and the state of the aggregates for each.
type groups struct {
	table *keys.Table // nil without keys
	set   *agg.Set
	keyAt []int
	keys  []*vec.Vector
	zeros []uint32
}

func (a *aggregation) newGroups() *groups {
	if len(a.keyAt) == 0 {
		g := &groups{set: a.plan.NewSparseSet(a.account)}
		g.set.Resize(1)
		return g
	}
	return &groups{table: keys.NewTable(a.keyTypes, a.keyOptions()), set: a.plan.NewSet(a.account), keyAt: a.keyAt}
}

func (g *groups) size() int64 {
	if g.table == nil {
		return g.set.Size()
	}
	return g.set.Size() + g.table.Size()
}

func (g *groups) free() {
	if g.set.Free(); g.table != nil {
		g.table.Free()
	}
}

func (g *groups) ids(arena *vec.Arena, keys []*vec.Vector, rows int) []uint32 {
	if g.table == nil {
		g.zeros = spill.Extend(nil, g.zeros, rows)
		return g.zeros[:rows]
	}
	ids := g.table.Add(arena, keys)
	g.set.Resize(g.table.Len())
	return ids
}

func (g *groups) keysOf(arena *vec.Arena, ids []uint32) []*vec.Vector {
	if g.table == nil {
		return nil
	}
	return g.table.Keys(arena, ids)
}

// add takes computed rows.
func (g *groups) add(arena *vec.Arena, batch *vec.Batch) {
	g.keys = pick(g.keys[:0], batch.Columns, g.keyAt)
	g.set.Update(arena, g.ids(arena, g.keys, batch.Len), batch.Columns)
}

// absorb merges in some groups of another.
func (g *groups) absorb(arena *vec.Arena, other *groups, ids []uint32) {
	for ids := range slices.Chunk(ids, vec.BatchRows) {
		arena.Reset()
		g.set.Merge(arena, g.ids(arena, other.keysOf(arena, ids), len(ids)), other.set, ids)
	}
}

// groupLane is one worker's share of an aggregation.
type groupLane struct {
	*aggregation
	computer *computer
	finders  []*keys.Finder
	computed vec.Batch
	groups   *groups
	rows     int
	hasher   *keys.Hasher
	writer   *spill.PartitionWriter
}

func (a *aggregation) newLane() (*groupLane, error) {
	c, err := a.newComputer(a.exprs.computable(), a.node.Input.Columns())
	lane := &groupLane{aggregation: a, computer: c, groups: a.newGroups()}
	for _, selector := range a.selectors {
		lane.finders = append(lane.finders, selector.table.NewFinder())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lanes = append(a.lanes, lane)
	return lane, err
}

// prepare computes the keys and arguments.
func (l *groupLane) prepare(in *vec.Batch, position int64) (*vec.Batch, error) {
	out, err := l.computer.compute(in)
	if err != nil {
		return nil, err
	}
	columns, arena := append(l.computed.Columns[:0], out.Columns...), &l.computer.arena
	if l.positionAt >= 0 {
		columns[l.positionAt] = positions(arena, position, in.Len)
	}
	for i, selector := range l.selectors {
		columns[selector.at] = slotsOf(arena, l.finders[i], columns[l.selectedAt[i]])
	}
	l.computed = vec.Batch{Len: in.Len, Columns: columns[:len(l.columnTypes)]}
	return &l.computed, nil
}

func (l *groupLane) take(in *vec.Batch, position int64) error {
	batch, err := l.prepare(in, position)
	if err != nil {
		return err
	}
	return l.blame(l.keep(batch, position))
}

// keep adds computed rows to the lane's groups, or once those are frozen to the partitions.
func (l *groupLane) keep(batch *vec.Batch, position int64) error {
	arena := &l.computer.arena
	if !l.frozen.Load() {
		l.groups.add(arena, batch)
		l.rows += batch.Len
		return l.review()
	}
	if l.writer == nil {
		l.hasher, l.writer = keys.NewHasher(l.keyOptions(), 0), l.partitions().NewWriter()
	}
	parts := l.hasher.Parts(arena, pick(nil, batch.Columns, l.keyAt), batch.Len, l.fanOut(0))
	return l.writer.Write(batch, parts, position)
}

const (
	// cachedGroups is about as many groups as a hash table can have and stay within the caches.
	cachedGroups = 192 << 10
	// fewGroups is the number below which partitioning is no help.
	fewGroups = 1 << 10
	// mostStates bounds a table's groups times their slots, which are numbered with 32 bits, whatever the budget.
	mostStates = 1 << 28
	oneGroup   = "the list or the joined text of one group"
)

// review freezes the groups if adding to them no longer pays or fits.
func (l *groupLane) review() error {
	g, count := l.groups, l.groups.set.Len()
	if count > cachedGroups && 5*count > 3*l.rows {
		// An array that each key will be found in several times is still the better way.
		if possible := g.table.Possible(); possible == 0 || l.expectedRows() < 3*possible {
			l.frozen.Store(true)
		}
	}
	if count*l.width > mostStates {
		l.frozen.Store(true)
	}
	if !l.account.Tight(l.account.Held() / 4) {
		return nil
	}
	if count <= fewGroups && (g.table == nil || !l.account.Forced()) {
		if g.size() < l.account.Allowance()/int64(2*l.run.pool.Size()) {
			return nil
		}
		shed, err := g.set.Shed()
		if err != nil || shed && g.size() < l.account.Allowance()/2 {
			return err
		}
		if g.table == nil {
			return l.account.Require(l.account.Held(), oneGroup)
		}
	}
	l.frozen.Store(true)
	return nil
}

// finish emits the groups, once all rows are taken.
func (a *aggregation) finish(sink sched.Sink) error {
	all := make([]*groups, len(a.lanes))
	total := 0
	for i, lane := range a.lanes {
		all[i] = lane.groups
		total += lane.groups.set.Len()
		defer lane.groups.free()
	}
	if len(all) == 0 {
		all = append(all, a.newGroups())
	}
	slices.SortStableFunc(all, func(a, b *groups) int { return b.set.Len() - a.set.Len() })
	// Merging on one worker costs about a third as much for each group as partitioning does.
	rest := total - all[0].set.Len()
	slow := rest > cachedGroups && rest*a.run.pool.Size() > 3*total || total*a.width > mostStates
	if a.parts != nil || slow || rest > fewGroups && a.account.Tight(0) {
		return a.finishByParts(all, sink)
	}
	err := a.crew().Each(1, func(int, int) error { return a.mergeIntoFirst(all) })
	if err != nil {
		return err
	}
	count, size := all[0].set.Len(), a.run.knobs.morselRows()
	if a.rowsIn.Load() > int64(4*size) { // few groups may yet be much work
		size = max(1, min(size, count/(4*a.run.pool.Size())))
	}
	return a.emitMorsels(sink, (count+size-1)/size, func(*sched.Worker) sched.ReadMorsel {
		var arena vec.Arena
		return func(morsel int, emit sched.Emit) error {
			return a.emitGroups(&arena, all[0], morsel*size, min(count, (morsel+1)*size), emit)
		}
	})
}

func (a *aggregation) mergeIntoFirst(all []*groups) error {
	var arena, idArena vec.Arena
	for _, other := range all[1:] {
		for from := 0; from < other.set.Len() && a.run.ctx.Err() == nil; from += vec.BatchRows {
			idArena.Reset()
			all[0].absorb(&arena, other, keys.Sequence(&idArena, from, min(other.set.Len(), from+vec.BatchRows)))
		}
	}
	return a.run.ctx.Err()
}

func (a *aggregation) emitGroups(arena *vec.Arena, g *groups, from, to int, emit sched.Emit) error {
	for ; from < to; from += vec.BatchRows {
		arena.Reset()
		ids := keys.Sequence(arena, from, min(to, from+vec.BatchRows))
		if err := a.emitResults(arena, g.keysOf(arena, ids), g.set, ids, emit); err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregation) emitResults(arena *vec.Arena, groupKeys []*vec.Vector, set *agg.Set, ids []uint32, emit sched.Emit) error {
	columns, err := set.Results(arena, groupKeys, ids)
	if err != nil {
		return a.blameCall(err, a.node.Calls, a.node.Keys, groupKeys)
	}
	return emit(&vec.Batch{Len: len(ids), Columns: columns})
}
