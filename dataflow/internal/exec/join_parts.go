package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// partJoin joins inputs whose right one does not fit in memory. Both are partitioned by key, and each pair of parts
// is joined alone. A right part that is still too large, as one key's rows may be, is taken a piece at a time.
type partJoin struct {
	*joiner
	// leftTypes are those of the left rows. To keep their order, their positions follow the columns that are output.
	leftTypes []types.Type
	leftWidth int
	out       *sched.Sequence
}

func (j *joiner) byParts(left stream, right *spill.Store, sink sched.Sink) error {
	if err := right.Evict(); err != nil {
		return j.blame(err)
	}
	p := &partJoin{joiner: j, leftTypes: exprTypes(j.left.exprs), leftWidth: len(j.left.columns)}
	if !j.node.KeepOrder {
		p.out = j.run.pool.Sequence(sink)
		return p.split(left, right.Chunks(), right.Free, 0)
	}
	at := p.leftWidth
	p.leftTypes, p.leftWidth = slices.Insert(p.leftTypes, at, types.Int64), at+1
	for i, keyAt := range j.left.keyAt {
		if keyAt >= at {
			j.left.keyAt[i]++
		}
	}
	outTypes := slices.Insert(typesOf(j.node.Columns()), at, types.Int64)
	sorter := j.newSorter(outTypes, []int{at}, []keys.Order{{}}, slices.Delete(upTo(len(outTypes)), at, at+1))
	p.out = j.run.pool.Sequence(storing(sorter.store))
	if err := p.split(withPositions(left, at), right.Chunks(), right.Free, 0); err != nil {
		return err
	}
	return sorter.emit(sink)
}

// withPositions inserts a column of each row's position.
func withPositions(rows stream, at int) stream {
	return func(sink sched.Sink) error {
		return rows(sched.Positioned(sink, func(*sched.Worker) (sched.NumberedOperator, error) {
			var p picker
			return func(in *vec.Batch, position int64, emit sched.Emit) error {
				p.arena.Reset()
				out := p.slice(in, 0, in.Len)
				out.Columns = slices.Insert(out.Columns, at, positions(&p.arena, position, in.Len))
				return emit(out)
			}, nil
		}))
	}
}

func (p *partJoin) pieces(right []spill.Chunk) [][]spill.Chunk {
	return cutToFit(right, p.account.Spare(), joinRowCost)
}

// split partitions both inputs and joins the parts. FreeRight is called once the right rows are no longer needed.
func (p *partJoin) split(left stream, right []spill.Chunk, freeRight func(), level int) error {
	const mostParts, mostLevels = 256, 3
	count := min(len(p.pieces(right))*5/4+1, mostParts)
	if len(p.node.Keys) == 0 {
		count = 1
	} else if p.account.Forced() {
		count = 3
	}
	replayRight := func(sink sched.Sink) error { return p.replay(right, sink) }
	rights, err := p.partition(replayRight, exprTypes(p.right.exprs), p.right.keyAt, count, level, p.node.KeepOrder)
	defer rights.Free()
	if err != nil {
		return err
	}
	whole := rowsOf(right)
	freeRight()
	lefts, err := p.partition(left, p.leftTypes, p.left.keyAt, count, level, false)
	defer lefts.Free()
	for i := 0; i < count && err == nil; i++ {
		left, right := lefts.Part(i), rights.Part(i)
		if len(p.pieces(right)) > 3 && rowsOf(right) < whole/2 && level < mostLevels {
			err = p.split(func(sink sched.Sink) error { return p.replay(left, sink) }, right, func() {}, level+1)
		} else {
			err = p.joinPart(left, right)
		}
	}
	return err
}

func rowsOf(chunks []spill.Chunk) (rows int64) {
	for i := range chunks {
		rows += int64(chunks[i].Rows())
	}
	return rows
}

func (p *partJoin) partition(rows stream, columnTypes []types.Type, keyAt []int, count, level int, ordered bool) (*spill.Partitions, error) {
	parts := p.account.NewPartitions(columnTypes, count)
	parts.OnDisk, parts.Ordered = true, ordered
	err := rows(sched.Into(func(*sched.Worker) (sched.Take, error) {
		var arena vec.Arena
		hasher, writer := keys.NewHasher(p.keyOptions(), level), parts.NewWriter()
		return func(batch *vec.Batch, position int64) error {
			arena.Reset()
			return p.blame(writer.Write(batch, hasher.Parts(&arena, pick(nil, batch.Columns, keyAt), batch.Len, count), position))
		}, nil
	}))
	if err != nil {
		return parts, err
	}
	return parts, p.blame(p.flushAll(parts))
}

func (p *partJoin) joinPart(left, right []spill.Chunk) error {
	pieces := p.pieces(right)
	if len(left) == 0 && !p.keepsRight() || len(right) == 0 && !p.keepsLeft() {
		return nil
	}
	if len(pieces) == 0 {
		pieces = append(pieces, nil)
	}
	region := p.account.NewRegion()
	defer region.Free()
	var hits []bool
	if len(pieces) > 1 && p.node.Kind != plan.Inner && p.node.Kind != plan.Right {
		hits = spill.Zeroed[bool](region, int(rowsOf(left)))
	}
	for i, piece := range pieces {
		if err := p.joinPiece(indexRows(left), piece, hits, i == len(pieces)-1); err != nil {
			return err
		}
	}
	return nil
}

func (p *partJoin) joinPiece(left rowIndex, piece []spill.Chunk, hits []bool, last bool) error {
	region := p.account.NewRegion()
	defer region.Free()
	side, err := p.build(region, piece)
	if err != nil {
		return err
	}
	defer side.free()
	err = p.emitMorsels(p.out.Next(), len(left.chunks), func(*sched.Worker) sched.ReadMorsel {
		prober, failure := p.newProber(p.leftWidth)
		find := prober.finder(side)
		var arena vec.Arena
		var slicer picker
		return func(i int, emit sched.Emit) error {
			if failure != nil {
				return failure
			}
			return eachChunk(left.chunks[i:i+1], &arena, func(chunk *vec.Batch) error {
				row := left.ends[i] - int64(chunk.Len)
				return slicer.emitSlices(chunk, 0, chunk.Len, vec.BatchRows, func(batch *vec.Batch) error {
					var ownHits []bool
					if row += int64(batch.Len); hits != nil {
						ownHits = hits[row-int64(batch.Len) : row]
					}
					prober.arena.Reset()
					return sched.EndTrace(prober.match(batch, side, find(batch), ownHits, last, emit), 0, "")
				})
			})
		}
	})
	if err != nil {
		return err
	}
	return p.unmatchedOf(side)(p.out.Next())
}
