package exec

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// sortedRun is some consecutive rows of the input, sorted, as blocks on disk.
type sortedRun []block

type block struct {
	spill.Chunk
	// fence is the keys of the first row.
	fence []*vec.Vector
}

// externalSort sorts as many rows as fit at a time into runs. It then cuts the whole order into ranges at some of the
// blocks' fences, and sorts each range's blocks in memory. So workers merge in parallel, and need no heap of rows.
type externalSort struct {
	*sorter
	file       *spill.File
	blockBytes int
	// rangeBlocks is the number of blocks that start in one range, and mostRuns how many runs are merged at once.
	rangeBlocks, mostRuns int
}

func (s *sorter) emitExternally(sink sched.Sink) error {
	if err := s.store.Evict(); err != nil {
		return s.blame(err)
	}
	e := &externalSort{sorter: s, file: s.account.NewFile(s.columnTypes)}
	defer e.file.Close()
	pieces := cutToFit(s.store.Chunks(), s.account.Spare(), sortRowCost)
	e.chooseSizes(len(pieces))
	runs := make([]sortedRun, len(pieces))
	for i, piece := range pieces {
		var err error
		if runs[i], err = e.writeRun(func(sink sched.Sink) error { return e.sortPiece(piece, sink) }); err != nil {
			return err
		}
	}
	s.store.Free()
	for len(runs) > e.mostRuns {
		var longer []sortedRun
		for some := range slices.Chunk(runs, e.mostRuns) {
			run, err := e.writeRun(func(sink sched.Sink) error { return e.merge(some, upTo(len(e.columnTypes)), sink) })
			if err != nil {
				return err
			}
			longer = append(longer, run)
		}
		runs = longer
	}
	return e.merge(runs, e.outAt, sink)
}

// cutToFit cuts chunks into pieces that can be loaded, copied and worked on in that many bytes.
func cutToFit(chunks []spill.Chunk, room int64, rowCost int) [][]spill.Chunk {
	var pieces [][]spill.Chunk
	from, bytes, rows := 0, int64(0), 0
	for i := range chunks {
		bytes, rows = bytes+int64(2*chunks[i].Size()+rowCost*chunks[i].Rows()), rows+chunks[i].Rows()
		if bytes >= room && i > from || rows > spill.MaxRows || i == len(chunks)-1 {
			pieces, from, bytes, rows = append(pieces, chunks[from:i+1]), i+1, 0, 0
		}
	}
	return pieces
}

// loadWhole returns stored rows as one batch in region.
func loadWhole(crew sched.Crew, region *spill.Region, columnTypes []types.Type, chunks []spill.Chunk) (*vec.Batch, error) {
	loaded := region.Account().NewRegion()
	defer loaded.Free()
	regions, batches := make([]*spill.Region, crew.Size()), make([]*vec.Batch, len(chunks))
	for i := range regions {
		regions[i] = loaded.NewChild()
	}
	err := crew.For(len(chunks)*vec.BatchRows).Each(len(chunks), func(worker, i int) (err error) {
		batches[i], err = chunks[i].LoadInto(regions[worker])
		return err
	})
	if err != nil {
		return nil, err
	}
	return concatenate(crew, region, columnTypes, batches)
}

// chooseSizes fits a range into a worker's room. Besides its own blocks, a range reads one of each run.
func (e *externalSort) chooseSizes(runs int) {
	const smallest, largest, copies = 16 << 10, 512 << 10, 3
	if e.account.Forced() {
		e.blockBytes, e.rangeBlocks, e.mostRuns = 256, 3, 8
		return
	}
	room := int(min(e.account.Spare()/int64(copies*e.run.pool.Size()), 64<<20))
	e.blockBytes = min(max(room/(5*runs), smallest), largest)
	e.mostRuns = max(room/e.blockBytes/3, 4)
	e.rangeBlocks = max(room/e.blockBytes-min(runs, e.mostRuns), 4)
}

func (e *externalSort) sortPiece(piece []spill.Chunk, sink sched.Sink) error {
	region := e.account.NewRegion()
	defer region.Free()
	whole, err := loadWhole(e.crew(), region, e.columnTypes, piece)
	if err != nil {
		return e.blame(err)
	}
	return e.emitSorted(region, whole, upTo(len(e.columnTypes)), sink)
}

func (e *externalSort) writeRun(rows stream) (sortedRun, error) {
	var mu sync.Mutex
	var run sortedRun
	err := rows(sched.Into(func(*sched.Worker) (sched.Take, error) {
		var arena vec.Arena
		return func(batch *vec.Batch, position int64) error {
			blocks := spill.BatchFootprint(batch)/e.blockBytes + 1
			for from, size := 0, batch.Len/blocks+1; from < batch.Len; from += size {
				arena.Reset()
				part := batch.Slice(&arena, from, min(batch.Len, from+size))
				chunk, err := e.file.Spill(part, position+int64(from))
				if err != nil {
					return e.blame(err)
				}
				fence := keepRow(&arena, pick(nil, part.Columns, e.keyAt), 0)
				mu.Lock()
				run = append(run, block{chunk, fence})
				mu.Unlock()
			}
			return nil
		}, nil
	}))
	slices.SortFunc(run, func(a, b block) int { return cmp.Compare(a.Position, b.Position) })
	return run, err
}

// cut is a place in the merged order: the start of a block of one run. Rows that tie are in the order of their runs.
type cut struct {
	run int
	// started is the number of each run's blocks that start before the cut.
	started []int
}

func (e *externalSort) cuts(runs []sortedRun) []cut {
	type place struct{ run, block int }
	var places []place
	for r, run := range runs {
		for b := range run {
			places = append(places, place{r, b})
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		byKeys := keys.CompareRows(e.orders, runs[a.run][a.block].fence, 0, runs[b.run][b.block].fence, 0)
		return cmp.Or(byKeys, a.run-b.run, a.block-b.block)
	})
	var cuts []cut
	started := make([]int, len(runs))
	for i, p := range places {
		if i%e.rangeBlocks == 0 {
			cuts = append(cuts, cut{p.run, slices.Clone(started)})
		}
		started[p.run]++
	}
	return append(cuts, cut{-1, started})
}

// rowsBefore returns how many rows of the last block of a run that starts before a cut lie before it.
func (e *externalSort) rowsBefore(runs []sortedRun, c cut, run int, batch *vec.Batch) int {
	if c.run < 0 || c.run == run {
		return batch.Len
	}
	fence, rowKeys := runs[c.run][c.started[c.run]].fence, pick(nil, batch.Columns, e.keyAt)
	return sort.Search(batch.Len, func(row int) bool {
		return cmp.Or(keys.CompareRows(e.orders, rowKeys, row, fence, 0), run-c.run) > 0
	})
}

func (e *externalSort) merge(runs []sortedRun, outAt []int, sink sched.Sink) error {
	cuts := e.cuts(runs)
	return e.emitMorsels(sink, len(cuts)-1, func(w *sched.Worker) sched.ReadMorsel {
		var p picker
		region, crew := e.account.NewRegion(), sched.Alone(w.Ctx)
		return func(morsel int, emit sched.Emit) error {
			defer region.Free()
			whole, err := e.loadRange(crew, region, runs, cuts[morsel], cuts[morsel+1])
			if err != nil {
				return e.blame(err)
			}
			rows, err := e.order(crew, region, whole)
			if err != nil {
				return err
			}
			return p.emitRows(&vec.Batch{Len: whole.Len, Columns: pick(nil, whole.Columns, outAt)}, rows, emit)
		}
	})
}

func (e *externalSort) loadRange(crew sched.Crew, region *spill.Region, runs []sortedRun, low, high cut) (*vec.Batch, error) {
	loaded := e.account.NewRegion()
	defer loaded.Free()
	var batches []*vec.Batch
	for r, run := range runs {
		for b := max(low.started[r]-1, 0); b < high.started[r]; b++ {
			batch, err := run[b].LoadInto(loaded)
			if err != nil {
				return nil, err
			}
			from, to := 0, batch.Len
			if b == low.started[r]-1 {
				from = e.rowsBefore(runs, low, r, batch)
			}
			if b == high.started[r]-1 {
				to = e.rowsBefore(runs, high, r, batch)
			}
			if from < to {
				batches = append(batches, batch.Slice(nil, from, to))
			}
		}
	}
	return concatenate(crew, region, e.columnTypes, batches)
}
