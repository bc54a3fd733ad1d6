package window

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// slides reports whether a call can be answered from how often each value occurs in the frame.
func slides(call Call) bool {
	return slices.Contains([]string{"median", "quantile", "approx_quantile", "mode", "count"}, call.Name)
}

// span is all the rows that a job's frames cover, with their distinct values numbered in order.
type span struct {
	from    int64
	columns []*vec.Vector
	// ids has each row's number, or keys.Missing if the row does not count. Examples has a row for each number.
	ids, examples []uint32
}

func (w *Worker) spanOf(call Call, f frames) (s span, err error) {
	s.from = min(slices.Min(f.starts), w.Rows.Len()-1)
	to := max(slices.Max(f.ends), s.from+1)
	if err := w.Account.Require((to-s.from)*jobRowBytes, wholePartition); err != nil {
		return s, err
	}
	if s.columns, err = w.columns(&w.arena, call, s.from, to); err != nil {
		return s, err
	}
	values := make([]*vec.Vector, agg.TraitsOf(call.Name).Values)
	for i := range values {
		if values[i] = s.columns[call.Args[i]]; values[i].Form == vec.Constant {
			values[i] = values[i].Flatten(&w.arena)
		}
	}
	region := w.Account.NewRegion()
	defer region.Free()
	sorted, err := keys.SortMarking(w.crew, region, values, make([]keys.Order, len(values)), 0)
	if err != nil {
		return s, err
	}
	s.ids, s.examples = vec.Alloc[uint32](&w.arena, len(sorted.Rows)), vec.Alloc[uint32](&w.arena, len(sorted.Rows))[:0]
	for i, row := range sorted.Rows {
		if sorted.Marks[i] != keys.Tie {
			s.examples = append(s.examples, row)
		}
		s.ids[row] = uint32(len(s.examples) - 1)
	}
	for row := range s.ids {
		if slices.ContainsFunc(values, func(v *vec.Vector) bool { return v.IsNull(row) }) || call.Filter >= 0 && !isTrue(s.columns[call.Filter], row) {
			s.ids[row] = keys.Missing
		}
	}
	return s, nil
}

func isTrue(v *vec.Vector, row int) bool {
	stored, at := v.Locate(row)
	return !v.IsNull(row) && stored.Bools()[at]
}

// slide visits each frame in turn, having told count of the values that enter it and leave it.
func (s span) slide(f frames, count func(id uint32, change int32), visit func(i int)) {
	change := func(row int64, by int32) {
		if id := s.ids[row-s.from]; id != keys.Missing {
			count(id, by)
		}
	}
	from, to := f.starts[0], f.starts[0]
	for i, start := range f.starts {
		for ; to < f.ends[i]; to++ {
			change(to, 1)
		}
		for ; from > start; from-- {
			change(from-1, 1)
		}
		for ; from < start; from++ {
			change(from, -1)
		}
		for ; to > f.ends[i]; to-- {
			change(to-1, -1)
		}
		visit(i)
	}
}

// valueTree counts values at its leaves. Each node above has the sum of its children, or for a mode the greater.
type valueTree struct {
	nodes []int32
	mode  bool
}

func (t valueTree) set(id uint32, count int32) {
	at := len(t.nodes)/2 + int(id)
	for t.nodes[at] = count; at > 1; at /= 2 {
		if t.nodes[at/2] = t.nodes[at] + t.nodes[at^1]; t.mode {
			t.nodes[at/2] = max(t.nodes[at], t.nodes[at^1])
		}
	}
}

// find returns the id of the nth value, or for a mode of the lowest that is most frequent.
func (t valueTree) find(n int) uint32 {
	at := 1
	for at < len(t.nodes)/2 {
		switch at *= 2; {
		case t.mode && t.nodes[at] < t.nodes[at+1]:
			at++
		case !t.mode && n >= int(t.nodes[at]):
			n -= int(t.nodes[at])
			at++
		}
	}
	return uint32(at - len(t.nodes)/2)
}

// bySliding keeps a count of each value in the frame as it moves.
func (w *Worker) bySliding(call Call, f frames) (*vec.Vector, error) {
	s, err := w.spanOf(call, f)
	if err != nil {
		return nil, err
	}
	arena, rows := &w.arena, len(f.starts)
	zeros := func(n int) []int32 { return spill.View[int32](arena.NoNulls(4 * n)) }
	counts, tree := zeros(len(s.examples)), valueTree{zeros(2 << bits.Len(uint(len(s.examples)))), call.Name == "mode"}
	count := func(id uint32, change int32) {
		if counts[id] += change; call.Distinct {
			tree.set(id, min(counts[id], 1))
		} else {
			tree.set(id, counts[id])
		}
	}
	values, empty := s.columns[call.Args[0]].Take(arena, s.examples).Flatten(arena), arena.NoNulls(rows)
	switch call.Name {
	case "count":
		out := arena.New(types.Int64, rows)
		s.slide(f, count, func(i int) { out.Int64s()[i] = int64(tree.nodes[1]) })
		return out, nil
	case "mode":
		ids := vec.Alloc[uint32](arena, rows)
		s.slide(f, count, func(i int) { ids[i], empty[i] = tree.find(0), tree.nodes[1] == 0 })
		out := values.Take(arena, ids)
		out.Nulls = empty
		return out, nil
	}
	out, ranks := arena.New(types.Float64, rows), keys.FloatRanks(arena, values)
	s.slide(f, count, func(i int) {
		n := int(tree.nodes[1])
		if empty[i] = n == 0; n > 0 {
			at, part := agg.Place(agg.Fraction(call.Param), n)
			out.Float64s()[i] = agg.Interpolate(ranks[tree.find(at)], ranks[tree.find(min(at+1, n-1))], part)
		}
	})
	out.Nulls = empty
	return out, nil
}

// byRepeating gives each frame's rows to a group of its own, and returns those groups. That is no more work than
// the results of list and string_agg take to write. A frame that extends the one before starts from its group.
func (w *Worker) byRepeating(call int, f frames) ([]uint32, error) {
	c, set := w.Calls[call], w.sets[call]
	s, err := w.spanOf(c, f)
	if err != nil {
		return nil, err
	}
	extends := c.Start.Kind == plan.UnboundedPreceding && !agg.TraitsOf(c.Name).Collects
	groups, seenIn := vec.Alloc[uint32](&w.arena, len(f.starts)), make([]int, len(s.examples))
	set.Resize(len(groups))
	var rows []uint32
	round := 0
	for i, start := range f.starts {
		w.passing.Reset()
		groups[i], rows = uint32(i), rows[:0]
		switch grows := i > 0 && start == f.starts[i-1] && f.ends[i] >= f.ends[i-1]; {
		case grows && f.ends[i] == f.ends[i-1]:
			groups[i] = groups[i-1]
			continue
		case grows && extends:
			set.Merge(&w.passing, groups[i:i+1], set, groups[i-1:i])
			start = f.ends[i-1]
		default:
			round++
		}
		for row := start - s.from; row < f.ends[i]-s.from; row++ {
			if id := s.ids[row]; id != keys.Missing && (!c.Distinct || seenIn[id] != round) {
				seenIn[id], rows = round, append(rows, uint32(row))
			}
		}
		if err := w.giveRows(set, groups[i], s.columns, rows); err != nil {
			return nil, err
		}
	}
	return groups, nil
}

func (w *Worker) giveRows(set *agg.Set, group uint32, columns []*vec.Vector, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	groups, chosen := vec.Alloc[uint32](&w.passing, len(rows)), make([]*vec.Vector, len(columns))
	for i := range groups {
		groups[i] = group
	}
	for i, v := range columns {
		if v != nil {
			chosen[i] = v.Take(&w.passing, rows)
		}
	}
	set.Update(&w.passing, groups, chosen)
	return cmp.Or(w.crew.Err(), w.Account.Require(set.Size(), "the lists or the joined texts of a partition"))
}
