package exec

import (
	"fmt"
	"slices"
	"strings"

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
	region := s.account.NewRegion()
	defer region.Free()
	whole, err := concatenate(s.crew(), region, s.columnTypes, heldBatches(s.store.Chunks()))
	if err != nil {
		return err
	}
	s.store.Free()
	return s.emitSorted(region, whole, s.outAt, sink)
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

func (s *step) assertSorted(n *plan.Sort) (stream, error) {
	rows, err := s.input(n.Input)
	if err != nil || len(n.Keys) == 0 {
		return rows, err
	}
	check := &orderCheck{step: s, node: n, orders: sortOrders(n.Keys)}
	return func(sink sched.Sink) error {
		ordered := s.ordered(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			c, err := s.newComputer(sortExprs(n.Keys), n.Input.Columns())
			return func(in *vec.Batch, before int64, emit sched.Emit) error {
				computed, err := c.compute(in)
				if err == nil {
					err = check.check(&c.arena, computed, before)
				}
				if err != nil {
					return err
				}
				return emit(in)
			}, err
		})
		ordered.Serial = true
		return rows(ordered)
	}, nil
}

// orderCheck sees the keys of every batch, in order.
type orderCheck struct {
	step   *step
	node   *plan.Sort
	orders []keys.Order
	last   []*vec.Vector
}

func (c *orderCheck) check(arena *vec.Arena, batch *vec.Batch, before int64) error {
	if c.last != nil && keys.CompareRows(c.orders, batch.Columns, 0, c.last, 0) < 0 {
		return c.failure(before, batch.Columns, 0, c.last, 0)
	}
	if row := slices.Index(keys.Steps(arena, batch.Columns, c.orders), -1); row >= 0 {
		return c.failure(before+int64(row), batch.Columns, row, batch.Columns, row-1)
	}
	c.last = keepRow(arena, batch.Columns, batch.Len-1)
	return nil
}

// keepRow returns a Stable copy of one row.
func keepRow(arena *vec.Arena, columns []*vec.Vector, row int) []*vec.Vector {
	kept := make([]*vec.Vector, len(columns))
	for i, v := range columns {
		kept[i] = v.Slice(arena, row, row+1).Flatten(arena).Keep()
	}
	return kept
}

func (c *orderCheck) failure(before int64, late []*vec.Vector, i int, early []*vec.Vector, j int) error {
	show := func(columns []*vec.Vector, row int) string {
		parts := make([]string, len(columns))
		for k, v := range columns {
			parts[k] = plan.Format(c.node.Keys[k].Expr) + " = " + showValue(v, row)
		}
		return strings.Join(parts, ", ")
	}
	return c.step.blame(fmt.Errorf("row %d is out of order: it has %s, and the row before has %s", before+1, show(late, i), show(early, j)))
}
