package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/internal/window"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// emitFromMemory computes the results in the window's order and puts each in the place of its row.
// So the input's own columns are never moved.
func (w *windowing) emitFromMemory(store *spill.Store, sink sched.Sink) error {
	region := w.account.NewRegion()
	defer region.Free()
	chunks := indexRows(store.Chunks())
	results, err := w.computeInMemory(region, heldBatches(chunks.chunks), int(store.Rows()))
	if err != nil {
		return err
	}
	width, size := len(w.node.Input.Columns()), max(1, w.run.knobs.morselRows()*len(chunks.chunks)/results.Len)
	return w.emitMorsels(sink, (len(chunks.chunks)+size-1)/size, func(*sched.Worker) sched.ReadMorsel {
		var p picker
		var out vec.Batch
		return func(morsel int, emit sched.Emit) error {
			for i := morsel * size; i < min(len(chunks.chunks), (morsel+1)*size); i++ {
				p.arena.Reset()
				batch, end := chunks.chunks[i].Batch, int(chunks.ends[i])
				out.Len, out.Columns = batch.Len, append(out.Columns[:0], batch.Columns[:width]...)
				out.Columns = append(out.Columns, p.slice(results, end-batch.Len, end).Columns...)
				if err := emit(&out); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// memoryRows is whole columns, and the order in which the window sees their rows.
type memoryRows struct {
	columns []*vec.Vector
	sorted  keys.Sorted
}

func (m *memoryRows) Len() int64 { return int64(len(m.sorted.Rows)) }

func (m *memoryRows) Fetch(arena *vec.Arena, column int, from, to int64) (*vec.Vector, error) {
	return m.columns[column].Take(arena, m.sorted.Rows[from:to]), nil
}

func (m *memoryRows) Marks(_ *vec.Arena, from, to int64) ([]keys.Mark, error) {
	return m.sorted.Marks[from:to], nil
}

func (w *windowing) orderInMemory(region *spill.Region, batches []*vec.Batch, count int) (*memoryRows, error) {
	var needed []int
	var neededTypes []types.Type
	for i, e := range w.exprs {
		if i != w.positionAt && (slices.Contains(w.read, i) || slices.Contains(w.keyAt, i)) {
			needed, neededTypes = append(needed, i), append(neededTypes, e.Type())
		}
	}
	narrow := make([]*vec.Batch, len(batches))
	for i, batch := range batches {
		narrow[i] = &vec.Batch{Len: batch.Len, Columns: pick(nil, batch.Columns, needed)}
	}
	whole, err := concatenate(w.crew(), region, neededTypes, narrow)
	if err != nil {
		return nil, err
	}
	rows := &memoryRows{columns: make([]*vec.Vector, len(w.exprs))}
	for i, at := range needed {
		rows.columns[at] = whole.Columns[i]
	}
	if len(w.keyAt) > 0 {
		rows.sorted, err = keys.SortMarking(w.crew(), region, pick(nil, rows.columns, w.keyAt), w.orders, len(w.node.PartitionBy))
		return rows, err
	}
	rows.sorted = keys.Sorted{Rows: spill.Alloc[uint32](region, count), Marks: spill.Zeroed[keys.Mark](region, count)}
	for row := range rows.sorted.Rows {
		rows.sorted.Rows[row] = uint32(row)
	}
	rows.sorted.Marks[0] = keys.NewGroup
	return rows, nil
}

// computeInMemory returns each call's results, in input order.
func (w *windowing) computeInMemory(region *spill.Region, batches []*vec.Batch, count int) (*vec.Batch, error) {
	work := w.account.NewRegion()
	defer work.Free()
	rows, err := w.orderInMemory(work, batches, count)
	if err != nil {
		return nil, err
	}
	all, jobs, err := w.prepare(rows)
	defer all.Free()
	if err != nil {
		return nil, err
	}
	// Results of a fixed width go straight to their places. Others are held until their sizes are known.
	results, held := &vec.Batch{Len: count, Columns: make([]*vec.Vector, len(w.calls))}, make([][]*vec.Vector, len(w.calls))
	for i, call := range w.calls {
		if t := call.Result; spill.IsText(t) || t.IsNested() {
			held[i] = make([]*vec.Vector, jobs)
		} else {
			results.Columns[i] = &vec.Vector{Type: t, Len: count, Data: spill.Alloc[byte](region, count*vec.Width(t.Kind))}
			results.Columns[i].Nulls = spill.Zeroed[bool](region, count)
		}
	}
	crew := w.crew().For(count)
	workers, regions := make([]*window.Worker, crew.Size()), make([]*spill.Region, crew.Size())
	for i := range workers {
		workers[i], regions[i] = all.NewWorker(sched.Alone(w.run.ctx)), work.NewChild()
		defer workers[i].Free()
	}
	err = crew.Each(jobs, func(worker, job int) error {
		from, done, err := workers[worker].Do(job)
		if err != nil {
			return w.blame(err)
		}
		for i, v := range done.Columns {
			if held[i] != nil {
				held[i][job] = regions[worker].Concat(v.Type, done.Columns[i:i+1])
			} else {
				spill.Place(results.Columns[i], v.Flatten(nil), rows.sorted.Rows[from:])
			}
		}
		return nil
	})
	for i := 0; i < len(held) && err == nil; i++ {
		if held[i] != nil {
			results.Columns[i] = region.Scatter(w.calls[i].Result, held[i], rows.sorted.Rows)
		} else if !spill.Any(results.Columns[i].Nulls) {
			results.Columns[i].Nulls = nil
		}
	}
	return results, err
}
