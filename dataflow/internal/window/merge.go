package window

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func (w *Worker) aggregate(call int) (*vec.Vector, error) {
	f, err := w.frames(w.Calls[call])
	if err != nil {
		return nil, err
	}
	if w.sets[call] == nil {
		w.sets[call] = w.plans[call].NewSparseSet(w.Account)
	}
	set := w.sets[call]
	set.Resize(0)
	if adds(w.Calls[call]) {
		if sums, err := w.byAdding(call, f); sums != nil || err != nil {
			return sums, err
		}
	}
	var groups []uint32
	switch c := w.Calls[call]; {
	case merges(c):
		groups, err = w.byMerging(call, f)
	case slides(c):
		return w.bySliding(c, f)
	default:
		groups, err = w.byRepeating(call, f)
	}
	if err != nil {
		return nil, err
	}
	results, err := set.Results(&w.arena, nil, groups)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// columns returns what a call reads of some rows, each column in its place.
func (w *Window) columns(arena *vec.Arena, call Call, from, to int64) (columns []*vec.Vector, err error) {
	read := append(slices.Clip(call.Args), call.Filter)
	columns = make([]*vec.Vector, slices.Max(read)+1)
	for _, column := range read {
		switch {
		case column < 0:
		case column == w.PositionAt:
			columns[column] = arena.New(types.Int64, int(to-from))
			for i := range to - from {
				columns[column].Int64s()[i] = from + i
			}
		default:
			if columns[column], err = w.Rows.Fetch(arena, column, from, to); err != nil {
				return nil, err
			}
		}
	}
	return columns, nil
}

// totalBlocks aggregates the blocks that lie within one partition, so that a wide frame need not read their rows.
func (w *Window) totalBlocks(crew sched.Crew) error {
	var wide []int
	for i, call := range w.Calls {
		if merges(call) && !w.narrow(call) {
			wide, w.totals[i] = append(wide, i), make([]*agg.Set, len(w.blocks))
		}
	}
	arenas := make([]vec.Arena, crew.Size())
	return crew.For(int(w.Rows.Len())).Each(min(len(wide), 1)*len(w.blocks), func(worker, block int) error {
		if w.blocks[block].opens {
			return nil
		}
		for _, call := range wide {
			arena := &arenas[worker]
			arena.Reset()
			from, to := w.blockRange(block)
			columns, err := w.columns(arena, w.Calls[call], from, to)
			if err != nil {
				return err
			}
			set := w.plans[call].NewSparseSet(w.Account)
			set.Resize(1)
			set.Update(arena, spill.View[uint32](arena.NoNulls(4*int(to-from))), columns)
			w.totals[call][block] = set
		}
		return nil
	})
}

// byMerging cuts the rows into segments at every bound, aggregates each, and merges those into frames.
// It never takes a value away, so floats stay accurate. It returns the group that holds each frame.
func (w *Worker) byMerging(call int, f frames) ([]uint32, error) {
	cuts, firsts, lasts := segments(&w.arena, f)
	m := merger{next: uint32(len(cuts))}
	m.to, m.from = vec.Alloc[uint32](&w.arena, 6*len(cuts))[:0], vec.Alloc[uint32](&w.arena, 6*len(cuts))[:0]
	groups := m.frames(&w.arena, firsts, lasts)
	set := w.sets[call]
	set.Resize(int(m.next))
	if err := w.fillSegments(call, cuts); err != nil {
		return nil, err
	}
	set.Merge(&w.arena, m.to, set, m.from)
	return groups, nil
}

// segments returns the distinct bounds in order, and the place among them of each frame's start and end.
func segments(arena *vec.Arena, f frames) (cuts []int64, firsts, lasts []uint32) {
	rows := len(f.starts)
	cuts, firsts, lasts = vec.Alloc[int64](arena, 2*rows), vec.Alloc[uint32](arena, rows), vec.Alloc[uint32](arena, rows)
	if !slices.IsSorted(f.starts) || !slices.IsSorted(f.ends) {
		copy(cuts[copy(cuts, f.starts):], f.ends)
		slices.Sort(cuts)
		cuts = slices.Compact(cuts)
		for i := range rows {
			first, _ := slices.BinarySearch(cuts, f.starts[i])
			last, _ := slices.BinarySearch(cuts, f.ends[i])
			firsts[i], lasts[i] = uint32(first), uint32(last)
		}
		return cuts, firsts, lasts
	}
	cuts[0] = f.starts[0]
	at := uint32(0)
	cutAt := func(bound int64) uint32 {
		if bound != cuts[at] {
			at++
			cuts[at] = bound
		}
		return at
	}
	started := 0
	for i, end := range f.ends {
		for ; started < rows && f.starts[started] <= end; started++ {
			firsts[started] = cutAt(f.starts[started])
		}
		lasts[i] = cutAt(end)
	}
	return cuts[:at+1], firsts, lasts
}

// fillSegments gives the rows between each cut and the next to the group of the first one's number.
func (w *Worker) fillSegments(call int, cuts []int64) error {
	set, size, segment := w.sets[call], int64(w.BlockRows), uint32(0)
	for from, end := cuts[0], cuts[len(cuts)-1]; from < end; {
		for cuts[segment+1] <= from {
			segment++
		}
		w.passing.Reset()
		block := from / size
		to := min(end, (block+1)*size)
		if totals := w.totals[call]; totals != nil && totals[block] != nil && to-from == size && cuts[segment+1] >= to {
			set.Merge(&w.passing, []uint32{segment}, totals[block], []uint32{0})
			from = to
			continue
		}
		columns, err := w.columns(&w.passing, w.Calls[call], from, to)
		if err != nil {
			return err
		}
		groups := vec.Alloc[uint32](&w.passing, int(to-from))
		for i := range groups {
			if cuts[segment+1] == from+int64(i) {
				segment++
			}
			groups[i] = segment
		}
		set.Update(&w.passing, groups, columns)
		from = to
	}
	return w.crew.Err()
}

// merger lists the merges that make each frame from segments, a few for each. A frame that does not just extend the
// one before is a suffix of the segments before a pivot, and a prefix of those after. The pivot moves on
// when frames have left it behind.
type merger struct {
	to, from []uint32
	next     uint32 // the first group that is not in use
}

// combine returns a new group that holds group a, and then the segments from up to to.
func (m *merger) combine(a, from, to uint32) uint32 {
	group := m.next
	m.next++
	m.to, m.from = append(m.to, group), append(m.from, a)
	for ; from < to; from++ {
		m.to, m.from = append(m.to, group), append(m.from, from)
	}
	return group
}

func (m *merger) frames(arena *vec.Arena, firsts, lasts []uint32) []uint32 {
	groups, suffixes := vec.Alloc[uint32](arena, len(firsts)), vec.Alloc[uint32](arena, int(m.next))
	empty := m.next - 1 // the last cut starts no segment
	var lowest, pivot, prefixEnd, prefix uint32
	for i, first := range firsts {
		last := lasts[i]
		switch {
		case first == last:
			groups[i] = empty
		case i > 0 && first == firsts[i-1] && last == lasts[i-1]:
			groups[i] = groups[i-1]
		case i > 0 && first == firsts[i-1] && last > lasts[i-1]:
			groups[i] = m.combine(groups[i-1], lasts[i-1], last)
		case first < lowest || first >= pivot || last < prefixEnd:
			lowest, pivot, prefixEnd, prefix = first, last, last, empty
			suffixes[last-1] = last - 1
			for segment := last - 1; segment > first; segment-- {
				suffixes[segment-1] = m.combine(suffixes[segment], segment-1, segment)
			}
			groups[i] = suffixes[first]
		default:
			if last > prefixEnd {
				prefix, prefixEnd = m.combine(prefix, prefixEnd, last), last
			}
			groups[i] = m.combine(suffixes[first], prefix, prefix+1)
		}
	}
	return groups
}
