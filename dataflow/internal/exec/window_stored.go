package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/internal/window"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// emitFromDisk sorts whole rows into the window's order, computes the results there, and if the order of the input
// matters, sorts the rows back by their positions.
func (w *windowing) emitFromDisk(store *spill.Store, sink sched.Sink) error {
	if err := store.Evict(); err != nil {
		return w.blame(err)
	}
	rows, width := &storedRows{windowing: w}, len(w.node.Input.Columns())
	sorted, err := w.sortOnDisk(store, rows)
	defer sorted.Free()
	if err != nil {
		return err
	}
	if w.node.AnyOrder {
		return w.emitComputed(rows, upTo(width), sink)
	}
	outTypes := slices.Insert(typesOf(w.node.Columns()), width, types.Int64)
	back := w.newSorter(outTypes, []int{width}, []keys.Order{{}}, slices.Delete(upTo(len(outTypes)), width, width+1))
	if err := w.emitComputed(rows, append(upTo(width), len(w.exprs)), storing(back.store)); err != nil {
		return err
	}
	sorted.Free()
	return back.emit(sink)
}

// arrivesInOrder reports whether each partition's rows are known to come together, and in the window's order.
func (w *windowing) arrivesInOrder() bool {
	n, known := w.node, plan.Ordering(w.node.Input)
	if !leadsOrdering(n.PartitionBy, known) {
		return false
	}
	return sortedBy(n.Input, slices.Concat(known[:len(n.PartitionBy)], n.OrderBy))
}

// sortOnDisk gives rows the store's in the window's order, with their positions last if those will be needed.
func (w *windowing) sortOnDisk(store *spill.Store, rows *storedRows) (*spill.Store, error) {
	columnTypes := exprTypes(w.exprs)
	if !w.node.AnyOrder {
		columnTypes = append(columnTypes, types.Int64)
	}
	sorter := w.newSorter(columnTypes, w.keyAt, w.orders, upTo(len(columnTypes)))
	sorted := w.account.NewStore(columnTypes)
	err := sorted.Evict()
	if w.node.AnyOrder {
		sorter.store = store
	} else if err == nil {
		err = withPositions(func(sink sched.Sink) error { return w.replay(store.Chunks(), sink) }, len(w.exprs))(storing(sorter.store))
		store.Free()
	}
	if err == nil {
		err = sorter.emit(storing(sorted))
	}
	rows.stored = indexRows(sorted.Chunks())
	return sorted, err
}

// emitComputed emits some columns of the rows, and then the results.
func (w *windowing) emitComputed(rows *storedRows, outAt []int, sink sched.Sink) error {
	all, jobs, err := w.prepare(rows)
	defer all.Free()
	if err != nil {
		return err
	}
	workers := make([]*window.Worker, w.run.pool.Size())
	for i := range workers {
		workers[i] = all.NewWorker(sched.Alone(w.run.ctx))
		defer workers[i].Free()
	}
	return w.emitMorsels(sink, jobs, func(worker *sched.Worker) sched.ReadMorsel {
		var p picker
		var arena vec.Arena
		return func(job int, emit sched.Emit) error {
			from, results, err := workers[worker.Index].Do(job)
			if err != nil {
				return w.blame(err)
			}
			done := 0
			return rows.stored.read(&arena, from, from+int64(results.Len), func(batch *vec.Batch) error {
				p.arena.Reset()
				done += batch.Len
				columns := append(pick(nil, batch.Columns, outAt), p.slice(results, done-batch.Len, done).Columns...)
				return emit(&vec.Batch{Len: batch.Len, Columns: columns})
			})
		}
	})
}

// storedRows is stored rows that are in the window's order.
type storedRows struct {
	*windowing
	stored rowIndex
}

func (d *storedRows) Len() int64 { return d.stored.ends[len(d.stored.ends)-1] }

// fetch returns some rows of some columns, in the arena.
func (d *storedRows) fetch(arena *vec.Arena, columns []int, from, to int64) ([]*vec.Vector, error) {
	parts := make([][]*vec.Vector, len(columns))
	for i := d.stored.chunkOf(from); from < to; i++ {
		batch, err := d.stored.chunks[i].Load(arena)
		if err != nil {
			return nil, err
		}
		start, end := d.stored.ends[i]-int64(batch.Len), min(to, d.stored.ends[i])
		for c, column := range columns {
			parts[c] = append(parts[c], batch.Columns[column].Slice(arena, int(from-start), int(end-start)))
		}
		from = end
	}
	fetched := make([]*vec.Vector, len(columns))
	for c := range fetched {
		fetched[c] = joined(arena, parts[c])
	}
	return fetched, nil
}

// joined returns parts as one vector, which is in the arena if it can be.
func joined(arena *vec.Arena, parts []*vec.Vector) *vec.Vector {
	t, rows := parts[0].Type, 0
	if len(parts) == 1 {
		return parts[0]
	}
	if spill.IsText(t) || t.IsNested() {
		return (*spill.Region)(nil).Concat(t, parts)
	}
	for _, part := range parts {
		rows += part.Len
	}
	whole, at := arena.New(t, rows), 0
	for _, part := range parts {
		if part = part.Flatten(arena); part.Nulls != nil {
			if whole.Nulls == nil {
				whole.Nulls = arena.NoNulls(rows)
			}
			copy(whole.Nulls[at:], part.Nulls)
		}
		copy(whole.Data[at*vec.Width(t.Kind):], part.Data)
		at += part.Len
	}
	return whole
}

func (d *storedRows) Fetch(arena *vec.Arena, column int, from, to int64) (*vec.Vector, error) {
	fetched, err := d.fetch(arena, []int{column}, from, to)
	if err != nil {
		return nil, err
	}
	return fetched[0], nil
}

func (d *storedRows) Marks(arena *vec.Arena, from, to int64) ([]keys.Mark, error) {
	before := max(from-1, 0)
	marks := spill.View[keys.Mark](arena.NoNulls(int(to - before)))
	parts, keyAt := len(d.node.PartitionBy), d.keyAt
	if !slices.ContainsFunc(d.calls, window.Call.SeesPeers) {
		keyAt = keyAt[:parts]
	}
	if len(keyAt) > 0 {
		rowKeys, err := d.fetch(arena, keyAt, before, to)
		if err != nil {
			return marks[from-before:], err
		}
		mark := func(columns []*vec.Vector, mark keys.Mark) {
			for row, step := range keys.Steps(arena, columns, d.orders) {
				if step != 0 {
					marks[row] = mark
				}
			}
		}
		if len(keyAt) > parts {
			mark(rowKeys[parts:], keys.NewValue)
		}
		if parts > 0 {
			mark(rowKeys[:parts], keys.NewGroup)
		}
	}
	marks[0] = keys.NewGroup
	return marks[from-before:], nil
}
