package exec

import (
	"context"
	"fmt"
	"runtime"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Materialize computes root and keeps its rows: as a *driver.Memory laid out for speed if the budget allows,
// else in a spill file. Either is freed when the source is no longer referenced.
func Materialize(ctx context.Context, root plan.Node) (driver.Source, *Stats, error) {
	r := newRun(ctx, []plan.Node{root})
	s := &r.outputStep
	store := s.account.NewStore(typesOf(root.Columns()))
	var source driver.Source
	stats, err := r.complete(func() (err error) {
		if err := s.pour(root, storing(store)); err != nil {
			return err
		}
		if store.Spilled() {
			source, err = keepOnDisk(store, root)
		} else {
			source, err = s.keepInMemory(store, root)
		}
		return err
	})
	if stats.PeakMemory > 16<<20 {
		spill.Trim() // or the process would seem to hold the table twice
	}
	if stats.Rows = []int64{store.Rows()}; err != nil {
		return nil, stats, err
	}
	return source, stats, nil
}

func (s *step) keepInMemory(store *spill.Store, root plan.Node) (driver.Source, error) {
	table := &vec.Table{Schema: plan.Schema(root)}
	memory := &driver.Memory{Table: table, Sorted: plan.FieldOrdering(root)}
	if store.Rows() == 0 {
		return memory, nil
	}
	batches := heldBatches(store.Chunks())
	whole := &vec.Batch{Len: int(store.Rows()), Columns: make([]*vec.Vector, len(table.Schema))}
	memory.Known = make([]driver.ColumnStatistics, len(table.Schema))
	err := s.crew().For(whole.Len).Each(len(whole.Columns), func(_, i int) error {
		t, parts := table.Schema[i].Type, spill.Column(batches, i)
		column := s.asDictionary(t, parts, whole.Len)
		if column == nil {
			column = (*spill.Region)(nil).Concat(t, parts).Flatten(nil)
			column.Bounds = keys.Bounds(column)
			column.MarkLasting()
		} else {
			memory.Known[i].Distinct = int64(column.Dict.Len)
		}
		whole.Columns[i], memory.Known[i].Bounds = column, column.Bounds
		return nil
	})
	if err != nil {
		return nil, err
	}
	table.Batches = []*vec.Batch{whole}
	spill.Retain(table, int64(spill.BatchFootprint(whole)))
	return memory, nil
}

func heldBatches(chunks []spill.Chunk) []*vec.Batch {
	batches := make([]*vec.Batch, len(chunks))
	for i, chunk := range chunks {
		batches[i] = chunk.Batch
	}
	return batches
}

// asDictionary returns a string column with one Distinct dictionary, or nil if too few values repeat.
func (s *step) asDictionary(t types.Type, parts []*vec.Vector, rows int) *vec.Vector {
	const mostEntries = 1 << 20
	if !spill.IsText(t) {
		return nil
	}
	region := s.account.NewRegion()
	defer region.Free()
	interner := keys.NewInterner(t, region, s.keyOptions())
	coded := make([]*vec.Vector, len(parts))
	var arena vec.Arena
	for i, part := range parts {
		arena.Reset()
		codes := vec.Vector{Type: types.Int32, Len: part.Len, Nulls: keys.NullMarks(&arena, part)}
		codes.Data = spill.View[byte](interner.Intern(&arena, part))
		coded[i] = region.Concat(types.Int32, []*vec.Vector{&codes})
		if !t.Enum && interner.Len() > min(rows/2, mostEntries) {
			return nil
		}
	}
	if interner.Len() == 0 {
		return nil
	}
	column := (*spill.Region)(nil).Concat(types.Int32, coded)
	column.Type, column.Form, column.Codes, column.Data = t, vec.Dictionary, vec.Values[uint32](column), nil
	if column.Dict = interner.Values().Keep(); !column.Dict.Distinct {
		column.Dict.Distinct = true
	}
	return column
}

// spilledTable is a source over rows in a spill file.
type spilledTable struct {
	schema types.Schema
	sorted []plan.FieldOrder
	chunks []spill.Chunk
	rows   int64
}

func keepOnDisk(store *spill.Store, root plan.Node) (driver.Source, error) {
	if err := store.Evict(); err != nil {
		return nil, err
	}
	table := &spilledTable{plan.Schema(root), plan.FieldOrdering(root), store.Chunks(), store.Rows()}
	store.File.Detach()
	runtime.AddCleanup(table, (*spill.File).Close, store.File)
	return table, nil
}

func (t *spilledTable) Schema() types.Schema        { return t.schema }
func (t *spilledTable) String() string              { return fmt.Sprintf("%d rows spilled to disk", t.rows) }
func (t *spilledTable) SortedBy() []plan.FieldOrder { return t.sorted }

func (t *spilledTable) Statistics() driver.Statistics {
	return driver.Statistics{Rows: t.rows, Exact: true}
}

func (t *spilledTable) Open(_ context.Context, request driver.Request) (driver.Scanner, error) {
	morsels := cutMorsels(t.chunks, Knobs{}.morselRows())
	return spilledScanner{t, sched.Morsels(len(morsels), func(*sched.Worker) sched.ReadMorsel {
		var arena vec.Arena
		var out vec.Batch
		return func(morsel int, emit sched.Emit) error {
			return eachChunk(morsels[morsel], &arena, func(batch *vec.Batch) error {
				out = vec.Batch{Len: batch.Len, Columns: pick(out.Columns[:0], batch.Columns, request.Fields)}
				return emit(&out)
			})
		}
	})}, nil
}

type spilledScanner struct {
	table   *spilledTable
	morsels sched.Source
}

func (s spilledScanner) NewReader() driver.Reader { return s.morsels.Reader(nil) }

func (s spilledScanner) Close() error {
	runtime.KeepAlive(s.table)
	return nil
}
