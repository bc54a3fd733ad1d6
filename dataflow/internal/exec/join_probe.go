package exec

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// prober pairs left rows with right ones, on one worker.
type prober struct {
	*joiner
	// leftWidth is the number of left columns that are output.
	leftWidth int
	// arena lasts for one left batch, and the picker's for one batch of pairs.
	arena  vec.Arena
	picker picker

	residual                    *eval.Filter
	residualLeft, residualRight []int
}

func (j *joiner) newProber(leftWidth int) (p *prober, err error) {
	p = &prober{joiner: j, leftWidth: leftWidth}
	if j.node.Residual == nil {
		return p, nil
	}
	left, right := readBy(j.node.Residual, j.left.columns), readBy(j.node.Residual, j.right.columns)
	for _, column := range left {
		p.residualLeft = append(p.residualLeft, plan.Position(j.left.columns, column.ID))
	}
	for _, column := range right {
		p.residualRight = append(p.residualRight, plan.Position(j.right.columns, column.ID))
	}
	p.residual, err = eval.CompileFilter(j.node.Residual, slices.Concat(left, right), j.run.eval)
	return p, j.blame(err)
}

// finder returns a function that gives the id of each left row's key in a side, or keys.Missing.
func (p *prober) finder(side *rightSide) func(left *vec.Batch) []uint32 {
	if side.table == nil {
		return func(left *vec.Batch) []uint32 {
			ids := vec.Alloc[uint32](&p.arena, left.Len)
			if clear(ids); side.Len == 0 {
				missFrom(ids, 0)
			}
			return ids
		}
	}
	finder := side.table.NewFinder()
	return func(left *vec.Batch) []uint32 {
		leftKeys := p.left.keysOf(left)
		return p.dropNullKeys(finder.Find(&p.arena, leftKeys), leftKeys)
	}
}

func (p *prober) dropNullKeys(ids []uint32, leftKeys []*vec.Vector) []uint32 {
	for i, v := range leftKeys {
		if !p.node.Keys[i].NullsMatch {
			for row, null := range keys.NullMarks(&p.arena, v) {
				if null {
					ids[row] = keys.Missing
				}
			}
		}
	}
	return ids
}

// match emits what a left batch gives with one side, given its keys' ids there. Where a batch meets several sides,
// hits remembers which of its rows have had a partner, and last says that no side is left.
func (p *prober) match(left *vec.Batch, side *rightSide, ids []uint32, hits []bool, last bool, emit sched.Emit) error {
	pads := last && !p.filters && p.keepsLeft()
	if hits == nil && p.residual == nil && side.starts == nil && !p.filters {
		return p.matchUnique(left, side, ids, pads, emit)
	}
	if hits == nil {
		hits = p.arena.NoNulls(left.Len)
	}
	m := pairing{prober: p, batch: left, side: side, hits: hits, pads: pads, emit: emit}
	if p.filters && p.residual == nil {
		simd.Or(hits, hits, found(&p.arena, ids))
	} else if err := m.pairAll(ids); err != nil {
		return err
	}
	if !p.filters || !last {
		return nil
	}
	if p.node.Kind == plan.Anti {
		simd.Not(hits, hits)
	}
	rows := simd.Select(vec.Alloc[uint32](&p.arena, left.Len), hits)
	p.picker.arena.Reset()
	return p.emitPairs(left, rows, len(rows) == left.Len, side, nil, emit)
}

// matchUnique is match where no left row can have two partners.
func (p *prober) matchUnique(left *vec.Batch, side *rightSide, ids []uint32, pads bool, emit sched.Emit) error {
	p.picker.arena.Reset()
	marks := found(&p.arena, ids)
	if pads || simd.Count(marks) == len(ids) {
		side.mark(ids)
		return p.emitPairs(left, nil, true, side, ids, emit)
	}
	rows := simd.Select(vec.Alloc[uint32](&p.arena, len(ids)), marks)
	for i, row := range rows {
		ids[i] = ids[row]
	}
	side.mark(ids[:len(rows)])
	return p.emitPairs(left, rows, false, side, ids[:len(rows)], emit)
}

// found marks the ids that are not Missing.
func found(arena *vec.Arena, ids []uint32) []bool {
	marks := vec.Alloc[bool](arena, len(ids))
	simd.Within32(marks, spill.View[int32](ids), 0, math.MaxInt32, false)
	return marks
}

func (side *rightSide) mark(rows []uint32) {
	if side.matched == nil {
		return
	}
	for _, row := range rows {
		if bit := side.firstRow + int64(row); row != keys.Missing && side.matched[bit/64].Load()>>(bit%64)&1 == 0 {
			side.matched[bit/64].Or(1 << (bit % 64))
		}
	}
}

// emitPairs emits the given left rows, or all, each beside a right row or, for keys.Missing, beside nulls.
func (p *prober) emitPairs(left *vec.Batch, leftRows []uint32, all bool, side *rightSide, rightRows []uint32, emit sched.Emit) error {
	if !all && len(leftRows) == 0 {
		return nil
	}
	out := &vec.Batch{Len: left.Len, Columns: left.Columns[:p.leftWidth]}
	switch {
	case all:
		out = p.picker.slice(out, 0, left.Len)
	case p.worthViews(len(leftRows)):
		out = p.picker.takeViews(out, leftRows, p.left.passedOn)
	default:
		out = p.picker.take(out, leftRows)
	}
	if err := p.limit.add(int64(out.Len)); err != nil {
		return p.blame(err)
	}
	if !p.filters {
		out.Columns = p.appendRight(out.Columns, side, rightRows)
	}
	if all {
		return emit(out)
	}
	return sched.TraceRows(emit(out), leftRows)
}

func (p *prober) appendRight(to []*vec.Vector, side *rightSide, rows []uint32) []*vec.Vector {
	if side.Len == 0 {
		return appendNulls(to, p.right.columns, len(rows))
	}
	arena := &p.picker.arena
	var absent []bool
	if p.keepsLeft() && slices.Contains(rows, keys.Missing) {
		absent = found(arena, rows)
		simd.Not(absent, absent)
		for i, row := range rows {
			rows[i] = row &^ uint32(int32(row)>>31)
		}
	}
	var entries []*vec.Vector
	if side.dictionaries != nil && p.worthViews(len(rows)) {
		entries = side.dictionaries()
	}
	for i, v := range side.Columns[:len(p.right.columns)] {
		switch {
		case side.Len == 1 && absent == nil:
			v = arena.Header(*v.Flatten(arena))
			v.Form, v.Len, v.Distinct = vec.Constant, len(rows), false
		case entries != nil && entries[i] != nil:
			v = viewOf(arena, entries[i], v.Nulls, rows)
		default:
			v = v.Take(arena, rows)
		}
		if v.Nulls == nil {
			v.Nulls = absent
		} else if absent != nil {
			simd.Or(v.Nulls, v.Nulls, absent)
		}
		to = append(to, v)
	}
	return to
}

// pairing is the work of pairing one left batch with one side, a batch of pairs at a time.
type pairing struct {
	*prober
	batch *vec.Batch
	side  *rightSide
	hits  []bool
	// pads says that left rows without a partner are emitted too, in their place; padded is the first not yet seen to.
	pads   bool
	padded uint32
	emit   sched.Emit
}

func (m *pairing) pairAll(ids []uint32) error {
	side, size := m.side, min(vec.BatchRows, len(ids)*max(m.side.Len, 1))
	if len(m.node.Keys) == 0 && m.residual == nil {
		if err := m.limit.check(int64(len(ids)) * int64(side.Len)); err != nil {
			return m.blame(err)
		}
	}
	lefts, rights, pairs := vec.Alloc[uint32](&m.arena, size), vec.Alloc[uint32](&m.arena, size), 0
	rows := simd.Select(vec.Alloc[uint32](&m.arena, len(ids)), found(&m.arena, ids))
	// The places are read in a loop of their own, so that their cache misses overlap.
	places := vec.Alloc[[2]uint32](&m.arena, len(rows))
	for i, row := range rows {
		if id := ids[row]; side.starts != nil {
			places[i] = [2]uint32(side.starts[id:])
		} else {
			places[i] = [2]uint32{id, id + 1}
		}
	}
	for i, row := range rows {
		for from, to := places[i][0], places[i][1]; from < to && (!m.filters || !m.hits[row]); from++ {
			lefts[pairs], rights[pairs] = row, from
			if pairs++; pairs == size {
				if err := m.flush(lefts, rights, row); err != nil {
					return err
				}
				pairs = 0
			}
		}
	}
	return m.flush(lefts[:pairs], rights[:pairs], uint32(len(ids)))
}

// flush takes pairs of a left row and a right place. The left rows before done have no more to come.
func (m *pairing) flush(lefts, rights []uint32, done uint32) (err error) {
	if err := m.run.ctx.Err(); err != nil {
		return err
	}
	m.picker.arena.Reset()
	if rows := m.side.rows; rows != nil {
		for i, place := range rights {
			rights[i] = rows[place]
		}
	}
	if m.residual != nil && len(lefts) > 0 {
		if lefts, rights, err = m.applyResidual(lefts, rights); err != nil {
			return err
		}
	}
	if m.filters || m.keepsLeft() {
		for _, row := range lefts {
			m.hits[row] = true
		}
	}
	if m.filters {
		return nil
	}
	m.side.mark(rights)
	if m.pads {
		lefts, rights = m.pad(lefts, rights, done)
	}
	return m.emitPairs(m.batch, lefts, false, m.side, rights, m.emit)
}

func (m *pairing) applyResidual(lefts, rights []uint32) (_, _ []uint32, err error) {
	arena, pairs := &m.picker.arena, vec.Batch{Len: len(lefts)}
	for _, i := range m.residualLeft {
		pairs.Columns = append(pairs.Columns, m.batch.Columns[i].Take(arena, lefts))
	}
	for _, i := range m.residualRight {
		pairs.Columns = append(pairs.Columns, m.side.Columns[i].Take(arena, rights))
	}
	passed, err := m.residual.Select(arena, &pairs)
	if err != nil {
		return nil, nil, sched.TraceRows(m.blame(err), lefts)
	}
	for i, pair := range passed {
		lefts[i], rights[i] = lefts[pair], rights[pair]
	}
	return lefts[:len(passed)], rights[:len(passed)], nil
}

// pad puts the left rows that have no partner among the pairs.
func (m *pairing) pad(lefts, rights []uint32, done uint32) (allLefts, allRights []uint32) {
	most := len(lefts) + int(done-m.padded)
	allLefts, allRights = vec.Alloc[uint32](&m.picker.arena, most)[:0], vec.Alloc[uint32](&m.picker.arena, most)[:0]
	padUpTo := func(row uint32) {
		for ; m.padded < row; m.padded++ {
			if !m.hits[m.padded] {
				allLefts, allRights = append(allLefts, m.padded), append(allRights, keys.Missing)
			}
		}
	}
	for i, row := range lefts {
		padUpTo(row)
		allLefts, allRights = append(allLefts, row), append(allRights, rights[i])
	}
	padUpTo(done)
	return allLefts, allRights
}
