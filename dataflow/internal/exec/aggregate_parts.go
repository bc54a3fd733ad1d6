package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// fanOut returns the number of parts into which rows are split at a level.
func (a *aggregation) fanOut(level int) int {
	switch {
	case a.account.Forced():
		return 3
	case level == 0:
		return 128
	}
	return 16
}

func (a *aggregation) partitions() *spill.Partitions {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.parts == nil {
		a.parts = a.account.NewPartitions(a.columnTypes, a.fanOut(0))
	}
	return a.parts
}

// groupPart is all that is known of some keys: groups that were frozen, and rows that came after.
type groupPart struct {
	frozen [][]uint32 // ids, for each of the frozen tables
	chunks []spill.Chunk
}

func (a *aggregation) finishByParts(frozen []*groups, sink sched.Sink) error {
	parts := a.partitions()
	defer parts.Free()
	region := a.account.NewRegion()
	defer region.Free()
	if err := a.flushAll(parts); err != nil {
		return a.blame(err)
	}
	split := make([][][]uint32, len(frozen))
	for i, g := range frozen {
		split[i] = [][]uint32{spill.Alloc[uint32](region, g.set.Len()), spill.Alloc[uint32](region, g.set.Len())}
	}
	err := a.crew().Each(len(frozen), func(_, i int) error {
		split[i] = a.splitGroups(frozen[i], nil, split[i][0], split[i][1], 0)
		return nil
	})
	if err != nil {
		return err
	}
	room := min(a.account.Spare()/int64(a.run.pool.Size()), 8*mostStates)
	finishers := make([]*partFinisher, a.run.pool.Size())
	defer func() {
		for _, f := range finishers {
			if f != nil {
				f.groups.free()
			}
		}
	}()
	return a.emitMorsels(sink, parts.Len(), func(w *sched.Worker) sched.ReadMorsel {
		f := &partFinisher{aggregation: a, worker: w, frozen: frozen, groups: a.newGroups(), room: room}
		finishers[w.Index] = f
		return func(part int, emit sched.Emit) error { return f.finishPart(partOf(parts, split, part), 0, emit) }
	})
}

func partOf(parts *spill.Partitions, split [][][]uint32, part int) groupPart {
	p := groupPart{chunks: parts.Part(part)}
	for _, byPart := range split {
		p.frozen = append(p.frozen, byPart[part])
	}
	return p
}

// splitGroups returns the ids, or if nil all of g's, that fall in each part. It works in places and fills sorted.
func (a *aggregation) splitGroups(g *groups, ids, places, sorted []uint32, level int) [][]uint32 {
	var arena vec.Arena
	hasher := keys.NewHasher(a.keyOptions(), level)
	some := func(from int) []uint32 {
		arena.Reset()
		to := min(len(places), from+vec.BatchRows)
		if ids == nil {
			return keys.Sequence(&arena, from, to)
		}
		return ids[from:to]
	}
	for from := 0; from < len(places); from += vec.BatchRows {
		batch := some(from)
		copy(places[from:], hasher.Parts(&arena, g.keysOf(&arena, batch), len(batch), a.fanOut(level)))
	}
	ends := make([]uint32, a.fanOut(level))
	spill.Places(places, ends)
	for from := 0; from < len(places); from += vec.BatchRows {
		for i, id := range some(from) {
			sorted[places[from+i]] = id
		}
	}
	byPart, start := make([][]uint32, len(ends)), uint32(0)
	for part, end := range ends {
		byPart[part], start = sorted[start:end], end
	}
	return byPart
}

// partFinisher groups one part at a time, on one worker.
type partFinisher struct {
	*aggregation
	worker *sched.Worker
	frozen []*groups
	groups *groups
	room   int64
	arena  vec.Arena
}

func (f *partFinisher) finishPart(part groupPart, level int, emit sched.Emit) error {
	g := f.groups
	g.table.Reset()
	g.set.Resize(0)
	for i, ids := range part.frozen {
		g.absorb(&f.arena, f.frozen[i], ids)
	}
	// Past some levels, the keys that are left have equal hashes.
	splittable := level < 6 && (level < 1 || !f.account.Forced())
	for i := range part.chunks {
		f.arena.Reset()
		batch, err := part.chunks[i].Load(&f.arena)
		if err == nil {
			err = f.worker.Ctx.Err()
		}
		if err != nil {
			return f.blame(err)
		}
		if g.add(&f.arena, batch); g.size() <= f.room {
			continue
		}
		count := g.set.Len()
		if count <= fewGroups {
			if _, err := g.set.Shed(); err != nil {
				return f.blame(err)
			}
		}
		if splittable && count > 1 && (count > fewGroups || g.set.Size() > f.room) {
			return f.splitPart(part, level+1, emit)
		}
		if err := f.account.Require(g.size(), oneGroup); err != nil {
			return f.blame(err)
		}
	}
	return f.emitGroups(&f.arena, g, 0, g.set.Len(), emit)
}

// splitPart finishes a part that is too large as several smaller ones.
func (f *partFinisher) splitPart(part groupPart, level int, emit sched.Emit) error {
	f.groups.free()
	f.groups = f.newGroups()
	parts := f.account.NewPartitions(f.columnTypes, f.fanOut(level))
	defer parts.Free()
	parts.OnDisk = true
	hasher, writer, position := keys.NewHasher(f.keyOptions(), level), parts.NewWriter(), int64(0)
	err := eachChunk(part.chunks, &f.arena, func(batch *vec.Batch) error {
		if err := f.worker.Ctx.Err(); err != nil {
			return err
		}
		position++
		return writer.Write(batch, hasher.Parts(&f.arena, pick(nil, batch.Columns, f.keyAt), batch.Len, parts.Len()), position)
	})
	if err == nil {
		err = writer.Flush()
	}
	if err != nil {
		return f.blame(err)
	}
	split := make([][][]uint32, len(f.frozen))
	for i, ids := range part.frozen {
		split[i] = f.splitGroups(f.frozen[i], ids, slices.Clone(ids), slices.Clone(ids), level)
	}
	for i := range parts.Len() {
		if err := f.finishPart(partOf(parts, split, i), level, emit); err != nil {
			return err
		}
	}
	return nil
}
