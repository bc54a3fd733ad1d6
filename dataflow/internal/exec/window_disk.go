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
	rows, width := &diskRows{windowing: w, columnTypes: exprTypes(w.exprs)}, len(w.node.Input.Columns())
	if w.arrivesInOrder() {
		rows.stored = indexRows(store.Chunks())
		return w.emitComputed(rows, upTo(width), sink)
	}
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
func (w *windowing) sortOnDisk(store *spill.Store, rows *diskRows) (*spill.Store, error) {
	if !w.node.AnyOrder {
		rows.columnTypes = append(rows.columnTypes, types.Int64)
	}
	sorter := w.newSorter(rows.columnTypes, w.keyAt, w.orders, upTo(len(rows.columnTypes)))
	sorted := w.account.NewStore(rows.columnTypes)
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
func (w *windowing) emitComputed(rows *diskRows, outAt []int, sink sched.Sink) error {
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
		return func(job int, emit sched.Emit) error {
			from, results, err := workers[worker.Index].Do(job)
			if err != nil {
				return w.blame(err)
			}
			done := 0
			return rows.stored.read(from, from+int64(results.Len), func(batch *vec.Batch) error {
				p.arena.Reset()
				done += batch.Len
				columns := append(pick(nil, batch.Columns, outAt), p.slice(results, done-batch.Len, done).Columns...)
				return emit(&vec.Batch{Len: batch.Len, Columns: columns})
			})
		}
	})
}

// diskRows is stored rows that are in the window's order.
type diskRows struct {
	*windowing
	columnTypes []types.Type
	stored      rowIndex
}

func (d *diskRows) Len() int64 { return d.stored.ends[len(d.stored.ends)-1] }

func (d *diskRows) fetch(columns []int, from, to int64) ([]*vec.Vector, error) {
	builders := make([]*vec.Builder, len(columns))
	for i, column := range columns {
		builders[i] = vec.NewBuilder(d.columnTypes[column])
		builders[i].Reserve(int(to - from))
	}
	err := d.stored.read(from, to, func(batch *vec.Batch) error {
		for i, column := range columns {
			builders[i].AppendVector(batch.Columns[column])
		}
		return nil
	})
	fetched := make([]*vec.Vector, len(columns))
	for i, builder := range builders {
		fetched[i] = builder.View()
	}
	return fetched, err
}

func (d *diskRows) Fetch(_ *vec.Arena, column int, from, to int64) (*vec.Vector, error) {
	fetched, err := d.fetch([]int{column}, from, to)
	return fetched[0], err
}

func (d *diskRows) Marks(arena *vec.Arena, from, to int64) ([]keys.Mark, error) {
	before := max(from-1, 0)
	marks := spill.View[keys.Mark](arena.NoNulls(int(to - before)))
	if len(d.keyAt) > 0 {
		rowKeys, err := d.fetch(d.keyAt, before, to)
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
		mark(rowKeys, keys.NewValue)
		if parts := len(d.node.PartitionBy); parts > 0 {
			mark(rowKeys[:parts], keys.NewGroup)
		}
	}
	marks[0] = keys.NewGroup
	return marks[from-before:], nil
}
