package exec

import (
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/opt"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// joinRowCost is the bytes that a hash table takes for each row, at most.
const joinRowCost = 48

// joiner holds the right input, and streams the left one past it.
type joiner struct {
	*step
	node        *plan.Join
	left, right joinInput
	// filters says that no right column is output.
	filters bool
	limit   rowCap
	// leftRows estimates the rows that will be looked up in each table.
	leftRows int64
}

// joinInput is what is computed of one input: the columns that are passed on, then any keys that are not among them.
type joinInput struct {
	node     plan.Node
	columns  []plan.Column
	exprs    exprList
	keyAt    []int
	passedOn []bool
}

func (in *joinInput) keysOf(batch *vec.Batch) []*vec.Vector {
	return pick(nil, batch.Columns, in.keyAt)
}

func (s *step) newJoiner(n *plan.Join) *joiner {
	j := &joiner{step: s, node: n, filters: n.Kind == plan.Semi || n.Kind == plan.Anti, limit: rowCap{most: n.MaxRows}}
	j.left, j.right = joinInput{node: n.Left, columns: n.Left.Columns()}, joinInput{node: n.Right, columns: n.Right.Columns()}
	if j.filters {
		j.right.columns = readBy(n.Residual, j.right.columns)
	}
	j.left.exprs, j.right.exprs = listOf(j.left.columns), listOf(j.right.columns)
	j.left.passedOn, j.right.passedOn = s.passedOn(j.left.columns), s.passedOn(j.right.columns)
	for _, key := range n.Keys {
		j.left.keyAt = append(j.left.keyAt, j.left.exprs.add(key.Left))
		j.right.keyAt = append(j.right.keyAt, j.right.exprs.add(key.Right))
	}
	return j
}

// readBy returns those of the columns that e, which may be nil, reads.
func readBy(e plan.Expr, columns []plan.Column) []plan.Column {
	read := map[plan.ColumnID]bool{}
	plan.EachColumn(e, func(column plan.Column) { read[column.ID] = true })
	return slices.DeleteFunc(slices.Clone(columns), func(column plan.Column) bool { return !read[column.ID] })
}

// computed returns an input's stream of computed columns.
func (j *joiner) computed(in *joinInput) (stream, error) {
	rows, err := j.input(in.node)
	return func(sink sched.Sink) error { return rows(j.computing(in.exprs, in.node.Columns(), sink)) }, err
}

func (s *step) join(n *plan.Join) (stream, error) {
	j := s.newJoiner(n)
	if n.Merge && !n.KeepOrder && len(n.Keys) > 0 {
		return j.byMerge()
	}
	store := s.account.NewStore(exprTypes(j.right.exprs))
	store.RowCost = joinRowCost
	left, err := j.openInputs(store)
	if err != nil {
		return nil, err
	}
	return func(sink sched.Sink) error {
		defer store.Free()
		switch {
		case store.Rows() == 0 && !j.keepsLeft():
			return nil
		case store.Spilled():
			return j.byParts(left, store, sink)
		}
		region := s.account.NewRegion()
		defer region.Free()
		j.leftRows = opt.EstimateRows(n.Left)
		side, err := j.build(region, store.Chunks())
		if err != nil {
			return err
		}
		defer side.free()
		store.Free()
		j.passHints(side)
		return s.inTurn(j.probing(left, side), j.unmatchedOf(side))(sink)
	}, nil
}

// openInputs stores the right input and returns the left. That is opened only when it is read, unless the two may
// share a node, which can then feed both at once.
func (j *joiner) openInputs(store *spill.Store) (left stream, err error) {
	openLeft := func() (err error) {
		left, err = j.computed(&j.left)
		return err
	}
	storeRight := func() error {
		rows, err := j.computed(&j.right)
		if err != nil {
			return err
		}
		return rows(storing(store))
	}
	if len(j.run.shared) > 0 {
		err = j.run.together(storeRight, openLeft)
		return left, err
	}
	return func(sink sched.Sink) error {
		if err := openLeft(); err != nil {
			return err
		}
		return left(sink)
	}, storeRight()
}

// keepsLeft reports whether a left row without a partner is output.
func (j *joiner) keepsLeft() bool {
	return j.node.Kind == plan.Left || j.node.Kind == plan.Full || j.node.Kind == plan.Anti
}

func (j *joiner) keepsRight() bool { return j.node.Kind == plan.Right || j.node.Kind == plan.Full }

// rightSide is right rows in memory, grouped by key.
type rightSide struct {
	*vec.Batch
	table *keys.Table // nil without keys, and in a merge
	// starts gives the place of each key's rows, and then the end. It is nil if a key's id is its one row.
	starts []uint32
	// rows, unless nil, is the row at each place.
	rows []uint32
	// matched has a bit for each row that has a partner, from the bit firstRow on. It is nil if that is not needed.
	matched  []atomic.Uint64
	firstRow int64
	// dictionaries, unless nil, gives the entries for views of the columns.
	dictionaries func() []*vec.Vector
}

func (side *rightSide) free() {
	if side.table != nil {
		side.table.Free()
	}
}

func (j *joiner) build(region *spill.Region, chunks []spill.Chunk) (*rightSide, error) {
	whole, err := loadWhole(j.crew(), region, exprTypes(j.right.exprs), chunks)
	if err != nil {
		return nil, j.blame(err)
	}
	side := &rightSide{Batch: whole, dictionaries: dictionaries(whole, j.right.passedOn)}
	if j.keepsRight() {
		side.matched = spill.Zeroed[atomic.Uint64](region, whole.Len/64+1)
	}
	if len(j.node.Keys) == 0 {
		if whole.Len > 1 {
			side.starts = []uint32{0, uint32(whole.Len)}
		}
		return side, nil
	}
	return side, j.index(region, side)
}

// index fills the side's table, and groups its rows by key.
func (j *joiner) index(region *spill.Region, side *rightSide) error {
	keyTypes := make([]types.Type, len(j.node.Keys))
	for i, key := range j.node.Keys {
		keyTypes[i] = key.Right.Type()
	}
	side.table = keys.NewTable(keyTypes, j.keyOptions())
	side.table.Lookups = j.leftRows
	ids, err := side.table.Index(j.crew(), region, j.right.keysOf(side.Batch))
	defer spill.Release(region, ids)
	if ids == nil || err != nil || j.filters && j.node.Residual == nil {
		return err
	}
	side.starts, side.rows = spill.Zeroed[uint32](region, side.table.Len()+1), spill.Alloc[uint32](region, side.Len)
	spill.Places(ids, side.starts[1:])
	for row, place := range ids {
		side.rows[place] = uint32(row)
	}
	return nil
}

func (j *joiner) probing(left stream, side *rightSide) stream {
	return func(sink sched.Sink) error {
		return left(sched.Through(sink, func(*sched.Worker) (sched.Operator, error) {
			p, err := j.newProber(len(j.left.columns))
			find := p.finder(side)
			return func(in *vec.Batch, emit sched.Emit) error {
				p.arena.Reset()
				return p.match(in, side, find(in), nil, true, emit)
			}, err
		}))
	}
}

// unmatchedOf gives the side's rows that found no partner, if the join keeps them.
func (j *joiner) unmatchedOf(side *rightSide) stream {
	return func(sink sched.Sink) error {
		if !j.keepsRight() {
			return nil
		}
		size := j.run.knobs.morselRows()
		return j.emitMorsels(sink, (side.Len+size-1)/size, func(*sched.Worker) sched.ReadMorsel {
			var p picker
			return func(morsel int, emit sched.Emit) error {
				return j.emitUnmatched(&p, side, morsel*size, min(side.Len, (morsel+1)*size), emit)
			}
		})
	}
}

func (j *joiner) emitUnmatched(p *picker, side *rightSide, from, to int, emit sched.Emit) error {
	var rows []uint32
	for row := from; row < to; row++ {
		if bit := side.firstRow + int64(row); side.matched[bit/64].Load()>>(bit%64)&1 == 0 {
			rows = append(rows, uint32(row))
		}
	}
	if err := j.limit.add(int64(len(rows))); err != nil {
		return j.blame(err)
	}
	return p.emitRows(&vec.Batch{Len: side.Len, Columns: side.Columns[:len(j.right.columns)]}, rows, func(right *vec.Batch) error {
		return emit(&vec.Batch{Len: right.Len, Columns: append(appendNulls(nil, j.left.columns, right.Len), right.Columns...)})
	})
}

func appendNulls(to []*vec.Vector, columns []plan.Column, rows int) []*vec.Vector {
	for _, column := range columns {
		to = append(to, vec.Repeat(column.T, nil, rows))
	}
	return to
}
