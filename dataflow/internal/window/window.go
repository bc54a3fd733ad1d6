// Package window computes window functions over rows that are already in window order. The rows are cut into jobs
// that are independent of each other and need little memory, however large a partition is.
package window

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Rows is the input, sorted by partition and then by the window's order. Any goroutine may use it.
type Rows interface {
	Len() int64
	// Fetch returns some rows of a column, at least one.
	Fetch(arena *vec.Arena, column int, from, to int64) (*vec.Vector, error)
	// Marks says where partitions and sets of peers start among some rows.
	Marks(arena *vec.Arena, from, to int64) ([]keys.Mark, error)
}

// Call is one window function. The Args of lag and lead are the value and maybe the default, and Param the distance.
type Call struct {
	agg.Call
	Distinct   bool
	Start, End Bound
}

// SeesPeers reports whether the call needs to know which rows tie. Otherwise only partitions need be marked.
func (c Call) SeesPeers() bool {
	return c.Name == "rank" || c.Name == "dense_rank" || isAggregate(c) && c.Start.Range
}

// Bound is one end of a frame.
type Bound struct {
	Kind plan.BoundKind
	// Range measures by values. Then a Preceding or Following bound lies where the column Key reaches this row's
	// value in the column Limit. Otherwise it lies Rows away.
	Range      bool
	Rows       int64
	Key, Limit int
	Order      keys.Order
}

// Window is some calls over some rows.
type Window struct {
	Rows    Rows
	Calls   []Call
	Account *spill.Account
	// BlockRows is the size of a job, unless some call needs whole partitions.
	BlockRows int
	// PositionAt is the column, which Rows need not have, by which calls ask for each row's position, or -1.
	PositionAt int

	blocks []block
	jobs   []int // the first block of each, and then the end
	plans  []*agg.Plan
	// totals has, for each call that can use them, the aggregates of the blocks.
	totals [][]*agg.Set
}

// block is what a job must know of the rows around it.
type block struct {
	// The partition and the peers of the first row start at these rows, and those of the last row end at these.
	partStart, peerStart, partEnd, peerEnd int64
	// denseRank is that of the row before the first.
	denseRank int64
	// opens says that a partition starts in the block.
	opens bool
}

// Prepare surveys the rows, and returns the number of jobs.
func (w *Window) Prepare(crew sched.Crew) (jobs int, err error) {
	if err := w.survey(crew); err != nil {
		return 0, err
	}
	whole := slices.ContainsFunc(w.Calls, w.needsWholePartitions)
	for i, b := range w.blocks {
		if b.opens || !whole {
			w.jobs = append(w.jobs, i)
		}
	}
	w.jobs = append(w.jobs, len(w.blocks))
	w.plans, w.totals = make([]*agg.Plan, len(w.Calls)), make([][]*agg.Set, len(w.Calls))
	for i, call := range w.Calls {
		calls := []agg.Call{call.Call}
		if adds(call) {
			calls = withCount(call.Call)
		}
		if isAggregate(call) {
			if w.plans[i], err = agg.NewPlan(calls); err != nil {
				return 0, err
			}
		}
	}
	return len(w.jobs) - 1, w.totalBlocks(crew)
}

func isAggregate(call Call) bool { return agg.TraitsOf(call.Name).Values > 0 }

// merges reports whether a frame's aggregate can be put together from those of its parts.
func merges(call Call) bool {
	traits := agg.TraitsOf(call.Name)
	return isAggregate(call) && !traits.Collects && call.Name != "mode" && (!call.Distinct || traits.IgnoresRepeats)
}

// narrow reports whether a call's frames reach no further than a block from their row.
func (w *Window) narrow(call Call) bool {
	near := func(b Bound) bool {
		return !b.Range && b.Kind != plan.UnboundedPreceding && b.Kind != plan.UnboundedFollowing && b.Rows <= int64(w.BlockRows)
	}
	return near(call.Start) && near(call.End)
}

// needsWholePartitions reports whether small jobs would each go over the same rows again.
func (w *Window) needsWholePartitions(call Call) bool {
	return isAggregate(call) && !merges(call) && !w.narrow(call)
}

func (w *Window) blockRange(i int) (from, to int64) {
	size := int64(w.BlockRows)
	return int64(i) * size, min(w.Rows.Len(), int64(i+1)*size)
}

// survey finds how each block's partitions and peers go on in its neighbours.
func (w *Window) survey(crew sched.Crew) error {
	type starts struct{ firstPart, lastPart, firstPeer, lastPeer, peersOfLastPart int64 }
	rows, size := w.Rows.Len(), int64(w.BlockRows)
	found := make([]starts, (rows+size-1)/size)
	arenas := make([]vec.Arena, crew.Size())
	err := crew.For(int(rows)).Each(len(found), func(worker, i int) error {
		from, to := w.blockRange(i)
		arenas[worker].Reset()
		marks, err := w.Rows.Marks(&arenas[worker], from, to)
		at := func(index int) int64 {
			if index < 0 {
				return -1
			}
			return from + int64(index)
		}
		raw, tie := spill.View[byte](marks), string(rune(keys.Tie))
		lastPart := bytes.LastIndexByte(raw, byte(keys.NewGroup))
		found[i] = starts{
			firstPart: at(bytes.IndexByte(raw, byte(keys.NewGroup))), lastPart: at(lastPart),
			firstPeer: at(slices.IndexFunc(marks, func(m keys.Mark) bool { return m != keys.Tie })),
			lastPeer:  at(len(bytes.TrimRight(raw, tie)) - 1),
		}
		found[i].peersOfLastPart = int64(bytes.Count(raw[lastPart+1:], []byte{byte(keys.NewValue)}))
		return err
	})
	w.blocks = make([]block, len(found))
	var before block
	for i, f := range found {
		w.blocks[i] = before
		if w.blocks[i].opens = f.lastPart >= 0; w.blocks[i].opens {
			before.partStart, before.denseRank = f.lastPart, 1
		}
		before.peerStart, before.denseRank = max(before.peerStart, f.lastPeer), before.denseRank+f.peersOfLastPart
	}
	partEnd, peerEnd := rows, rows
	for i, f := range slices.Backward(found) {
		w.blocks[i].partEnd, w.blocks[i].peerEnd = partEnd, peerEnd
		if f.firstPart >= 0 {
			partEnd = f.firstPart
		}
		if f.firstPeer >= 0 {
			peerEnd = f.firstPeer
		}
	}
	return err
}

// Free gives back the window's memory.
func (w *Window) Free() {
	for _, totals := range w.totals {
		for _, set := range totals {
			if set != nil {
				set.Free()
			}
		}
	}
}

// Worker does jobs, on one goroutine.
type Worker struct {
	*Window
	crew sched.Crew
	// arena lasts for one job, and passing for one batch of its input.
	arena, passing vec.Arena
	sets           []*agg.Set

	// The job in hand.
	from, to    int64
	first, last block
	marks       []keys.Mark
}

// NewWorker returns a worker that stops early if crew is cancelled.
func (w *Window) NewWorker(crew sched.Crew) *Worker {
	return &Worker{Window: w, crew: crew, sets: make([]*agg.Set, len(w.Calls))}
}

// Free gives back the worker's memory.
func (w *Worker) Free() {
	for _, set := range w.sets {
		if set != nil {
			set.Free()
		}
	}
}

const (
	// jobRowBytes is about the least memory that a job takes for each of its rows.
	jobRowBytes    = 64
	wholePartition = "a partition whose wide frames have a quantile, a mode, a list or distinct values"
)

// Do returns the first row of a job, and each call's results for its rows. They are valid until the next job.
func (w *Worker) Do(job int) (from int64, results *vec.Batch, err error) {
	w.arena.Reset()
	w.first, w.last = w.blocks[w.jobs[job]], w.blocks[w.jobs[job+1]-1]
	w.from, _ = w.blockRange(w.jobs[job])
	_, w.to = w.blockRange(w.jobs[job+1] - 1)
	if err := w.Account.Require((w.to-w.from)*jobRowBytes, wholePartition); err != nil {
		return 0, nil, err
	}
	if w.marks, err = w.Rows.Marks(&w.arena, w.from, w.to); err != nil {
		return 0, nil, err
	}
	results = &vec.Batch{Len: len(w.marks), Columns: make([]*vec.Vector, len(w.Calls))}
	for i, call := range w.Calls {
		switch {
		case isAggregate(call):
			results.Columns[i], err = w.aggregate(i)
		case call.Name == "lag" || call.Name == "lead":
			results.Columns[i], err = w.shift(call)
		default:
			results.Columns[i], err = w.rank(call)
		}
		if err != nil {
			return 0, nil, err
		}
	}
	return w.from, results, nil
}
