package exec

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (s *step) sort(n *plan.Sort) (stream, error) {
	if n.Assert {
		return s.assertSorted(n)
	}
	if len(n.Keys) == 0 || sortedBy(n.Input, n.Keys) {
		if n.Top > 0 {
			return s.limit(&plan.Limit{Input: n.Input, Count: n.Top})
		}
		return s.input(n.Input)
	}
	columns := n.Input.Columns()
	exprs := listOf(columns)
	keyAt := exprs.addAll(sortExprs(n.Keys))
	sorter := s.newSorter(exprTypes(exprs), keyAt, sortOrders(n.Keys), upTo(len(columns)))
	if n.Top > 0 && n.Top <= mostTopRows && !s.account.Forced() {
		return sorter.top(n, exprs)
	}
	if err := s.pour(n.Input, s.computing(exprs, columns, storing(sorter.store))); err != nil {
		return nil, err
	}
	if n.Top > 0 {
		return s.limited(sorter.emit, 0, n.Top), nil
	}
	return sorter.emit, nil
}

// sortedBy reports whether a node's rows are known to be in the order of the keys.
func sortedBy(n plan.Node, wanted []plan.SortKey) bool {
	known := plan.Ordering(n)
	return len(known) >= len(wanted) && slices.EqualFunc(known[:len(wanted)], wanted, func(a, b plan.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && plan.Equal(a.Expr, b.Expr) && !plan.IsVolatile(a.Expr)
	})
}

func sortExprs(sortKeys []plan.SortKey) []plan.Expr {
	exprs := make([]plan.Expr, len(sortKeys))
	for i, key := range sortKeys {
		exprs[i] = key.Expr
	}
	return exprs
}

func sortOrders(sortKeys []plan.SortKey) []keys.Order {
	orders := make([]keys.Order, len(sortKeys))
	for i, key := range sortKeys {
		orders[i] = keys.Order{Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return orders
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// sortRowCost is the bytes that sorting takes for each row.
const sortRowCost = 12

// sorter gives the rows of its store in the stable order of some columns.
type sorter struct {
	*step
	store        *spill.Store
	columnTypes  []types.Type
	keyAt, outAt []int
	orders       []keys.Order
}

func (s *step) newSorter(columnTypes []types.Type, keyAt []int, orders []keys.Order, outAt []int) *sorter {
	store := s.account.NewStore(columnTypes)
	store.RowCost = sortRowCost
	return &sorter{step: s, store: store, columnTypes: columnTypes, keyAt: keyAt, outAt: outAt, orders: orders}
}

func (s *sorter) emit(sink sched.Sink) error {
	defer s.store.Free()
	if s.store.Spilled() {
		return s.emitExternally(sink)
	}
	if s.foundInOrder(s.store, s.keyAt, s.orders) {
		return s.replay(s.store.Chunks(), picking(s.outAt, sink))
	}
	region := s.account.NewRegion()
	defer region.Free()
	whole, err := concatenate(s.crew(), region, s.columnTypes, heldBatches(s.store.Chunks()))
	if err != nil {
		return err
	}
	s.store.Free()
	return s.emitSorted(region, whole, s.outAt, sink)
}

var errOutOfOrder = errors.New("out of order")

// foundInOrder reports whether the rows of a store in memory happen to be sorted. It soon sees that most are not.
func (s *step) foundInOrder(store *spill.Store, keyAt []int, orders []keys.Order) bool {
	chunks, crew := store.Chunks(), s.crew().For(int(store.Rows()))
	if len(chunks) < 2 {
		return false // sorting so few costs little more than looking
	}
	arenas := make([]vec.Arena, crew.Size())
	return nil == crew.Each(len(chunks), func(worker, i int) error {
		arenas[worker].Reset()
		rowKeys := pick(nil, chunks[i].Batch.Columns, keyAt)
		if i > 0 {
			if before := chunks[i-1].Batch; keys.CompareRows(orders, rowKeys, 0, pick(nil, before.Columns, keyAt), before.Len-1) < 0 {
				return errOutOfOrder
			}
		}
		if firstFall(keys.Steps(&arenas[worker], rowKeys, orders)) >= 0 {
			return errOutOfOrder
		}
		return nil
	})
}

// picking returns a sink that passes the columns at the given positions on to next.
func picking(positions []int, next sched.Sink) sched.Sink {
	return sched.Through(next, func(*sched.Worker) (sched.Operator, error) {
		var out vec.Batch
		return func(in *vec.Batch, emit sched.Emit) error {
			out = vec.Batch{Len: in.Len, Columns: pick(out.Columns[:0], in.Columns, positions)}
			return emit(&out)
		}, nil
	})
}

// emitSorted sorts one batch on all workers, and emits some of its columns.
func (s *sorter) emitSorted(region *spill.Region, whole *vec.Batch, outAt []int, sink sched.Sink) error {
	rows, err := s.order(s.crew(), region, whole)
	if err != nil {
		return err
	}
	out, size := &vec.Batch{Len: whole.Len, Columns: pick(nil, whole.Columns, outAt)}, s.run.knobs.morselRows()
	return s.emitMorsels(sink, (len(rows)+size-1)/size, func(*sched.Worker) sched.ReadMorsel {
		var p picker
		return func(morsel int, emit sched.Emit) error {
			return p.emitRows(out, rows[morsel*size:min(len(rows), (morsel+1)*size)], emit)
		}
	})
}

func (s *sorter) order(crew sched.Crew, region *spill.Region, whole *vec.Batch) ([]uint32, error) {
	return keys.Sort(crew, region, pick(nil, whole.Columns, s.keyAt), s.orders)
}

// emitRows emits the given rows of a large batch, a batch at a time.
func (p *picker) emitRows(whole *vec.Batch, rows []uint32, emit sched.Emit) error {
	for rows := range slices.Chunk(rows, vec.BatchRows) {
		p.arena.Reset()
		if err := emit(p.take(whole, rows)); err != nil {
			return err
		}
	}
	return nil
}

// concatenate returns batches as one, whose columns are Flat or Dictionary and do not depend on the batches' regions.
func concatenate(crew sched.Crew, region *spill.Region, columnTypes []types.Type, batches []*vec.Batch) (*vec.Batch, error) {
	whole := &vec.Batch{Columns: make([]*vec.Vector, len(columnTypes))}
	for _, batch := range batches {
		whole.Len += batch.Len
	}
	crew = crew.For(whole.Len)
	regions := []*spill.Region{region}
	for range crew.Size() - 1 {
		regions = append(regions, region.NewChild())
	}
	return whole, crew.Each(len(columnTypes), func(worker, i int) error {
		whole.Columns[i] = regions[worker].Concat(columnTypes[i], spill.Column(batches, i))
		return nil
	})
}
