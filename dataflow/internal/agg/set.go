package agg

import (
	"errors"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Set is the state of a plan's calls for some groups. Any number of goroutines may read it once it no longer changes.
type Set struct {
	plan   *Plan
	region *spill.Region
	groups int
	// filled is the number of groups, from the first, that have had their first row.
	filled int
	// rows counts the rows of each group, if the plan needs that.
	rows  tally
	feeds []feed
}

// feed is the state of the calls that see the same rows.
type feed struct {
	*feedPlan
	states []accumulator
	// own is false for as long as the feed has seen every row, so that the set's tally serves for it.
	own   bool
	tally tally
}

// NewSet returns a set without groups. Each group is given a row in the update or merge that follows its making.
func (p *Plan) NewSet(account *spill.Account) *Set {
	s := &Set{plan: p, region: account.NewRegion(), feeds: make([]feed, len(p.feeds))}
	s.rows = tally{region: s.region, counting: p.counted}
	for i := range s.feeds {
		f := &s.feeds[i]
		f.feedPlan = &p.feeds[i]
		f.own, f.tally = f.filter >= 0, tally{region: s.region, counting: f.counted}
		for _, state := range f.feedPlan.states {
			f.states = append(f.states, state.call.function.start(state.call.Call, s.region))
		}
	}
	return s
}

// NewSparseSet is NewSet where groups may stay without rows.
func (p *Plan) NewSparseSet(account *spill.Account) *Set {
	s := p.NewSet(account)
	for i := range s.feeds {
		s.feeds[i].own = true
	}
	s.rows.counting = false
	return s
}

// Len returns the number of groups.
func (s *Set) Len() int { return s.groups }

// Size returns the bytes that the set holds.
func (s *Set) Size() int64 { return s.region.Size() }

// Free gives back the set's memory and disk, after which it may not be used.
func (s *Set) Free() {
	s.Resize(0)
	s.region.Free()
}

// Resize adds empty groups until there are that many. With 0 it empties the set.
func (s *Set) Resize(groups int) {
	if groups == s.groups {
		return
	}
	s.groups, s.filled = groups, min(s.filled, groups)
	if s.rows.counting {
		s.rows.resize(groups)
	}
	for i := range s.feeds {
		f := &s.feeds[i]
		if f.own {
			f.tally.resize(groups * f.width())
		}
		for _, state := range f.states {
			state.resize(groups * f.width())
		}
	}
}

func (f *feedPlan) width() int { return max(f.slots, 1) }

// separate gives a feed its own tally, before it first misses a row.
func (s *Set) separate(f *feed) {
	if f.own {
		return
	}
	f.own = true
	f.tally.resize(s.groups)
	copy(f.tally.counts, s.rows.counts)
	for group := range f.tally.seen[:min(s.filled, len(f.tally.seen))] {
		f.tally.seen[group] = true
	}
}

// Update adds a batch's rows to their groups, which exist.
func (s *Set) Update(arena *vec.Arena, groups []uint32, columns []*vec.Vector) {
	all := input{arena: arena, groups: groups, runs: runsOf(arena, groups)}
	for i := range s.feeds {
		f, in := &s.feeds[i], all
		rows := f.choose(&in, columns)
		if rows != nil {
			s.separate(f)
		}
		if len(in.groups) == 0 {
			continue
		}
		if f.own {
			f.tally.update(&in)
		}
		f.update(&in, columns, rows)
	}
	if s.rows.counting {
		s.rows.update(&all)
	}
	s.filled = s.groups
}

func (f *feed) update(in *input, columns []*vec.Vector, rows []uint32) {
	if len(f.states) == 0 {
		return
	}
	chosen := func(column int) *vec.Vector {
		if rows == nil {
			return columns[column].Flatten(in.arena)
		}
		values := in.arena.Header(*columns[column])
		values.Nulls = nil
		return values.Take(in.arena, rows).Flatten(in.arena)
	}
	for _, column := range f.args {
		in.values = append(in.values, chosen(column))
	}
	for i, state := range f.states {
		if call := f.feedPlan.states[i].call; call.function.Ranked {
			in.ranks = chosen(call.Args[len(call.Args)-1]).Int64s()
		}
		state.update(in)
	}
}

// choose narrows the input to the feed's rows and returns them, or nil for all.
func (f *feed) choose(in *input, columns []*vec.Vector) []uint32 {
	var kept []bool
	mask := func() []bool {
		if kept == nil {
			kept = vec.Alloc[bool](in.arena, len(in.groups))
			simd.Fill(kept, true)
		}
		return kept
	}
	excludeNulls := func(v *vec.Vector) {
		if nulls := keys.NullMarks(in.arena, v); spill.Any(nulls) {
			simd.AndNot(mask(), mask(), nulls)
		}
	}
	for _, column := range f.args {
		excludeNulls(columns[column])
	}
	if f.filter >= 0 {
		filter := columns[f.filter].Flatten(in.arena)
		if excludeNulls(filter); f.slots == 0 {
			simd.And(mask(), mask(), filter.Bools())
		} else {
			in.groups, in.runs = slotted(in.arena, in.groups, f.slots, filter.Int32s()), nil
		}
	}
	if kept == nil {
		return nil
	}
	rows, all := simd.Select(vec.Alloc[uint32](in.arena, len(kept)+1), kept), in.groups
	in.groups = vec.Alloc[uint32](in.arena, len(rows))
	if gather(in.groups, all, rows); in.runs != nil {
		in.runs = runsOf(in.arena, in.groups)
	}
	return rows
}

func slotted(arena *vec.Arena, groups []uint32, width int, slots []int32) []uint32 {
	out := vec.Alloc[uint32](arena, len(groups))
	for row, slot := range slots[:len(out)] {
		out[row] = groups[row]*uint32(width) + uint32(slot)
	}
	return out
}

// runsOf returns the ends of the runs of equal groups, or nil if they are too short to be worth it.
func runsOf(arena *vec.Arena, groups []uint32) []uint32 {
	const sample, shortest = 64, 12
	if len(groups) < sample {
		return nil
	}
	changes := 0
	for row := 1; row < sample; row++ {
		if groups[row] != groups[row-1] {
			changes++
		}
	}
	if changes > sample/shortest {
		return nil
	}
	ends, current := vec.Alloc[uint32](arena, len(groups))[:0], groups[0]
	for row, group := range groups {
		if group != current {
			ends, current = append(ends, uint32(row)), group
		}
	}
	return append(ends, uint32(len(groups)))
}

// Merge adds other's group from[i] to the group to[i], for each i in turn. Other may be the set itself, unless a
// function Collects. It must last as long as this set does.
func (s *Set) Merge(arena *vec.Arena, to []uint32, other *Set, from []uint32) {
	for i := range s.feeds {
		f, theirs := &s.feeds[i], &other.feeds[i]
		if theirs.own {
			s.separate(f)
		}
		to, from := f.spread(arena, to), f.spread(arena, from)
		if f.own {
			f.tally.merge(to, other.tallyOf(theirs), from)
		}
		for j, state := range f.states {
			state.merge(to, theirs.states[j], from)
		}
	}
	if s.rows.counting {
		s.rows.merge(to, &other.rows, from)
	}
	s.filled = s.groups
}

func (s *Set) tallyOf(f *feed) *tally {
	if f.own {
		return &f.tally
	}
	return &s.rows
}

// spread returns every slot of each group.
func (f *feedPlan) spread(arena *vec.Arena, groups []uint32) []uint32 {
	if f.slots == 0 {
		return groups
	}
	all := vec.Alloc[uint32](arena, len(groups)*f.slots)[:0]
	for _, group := range groups {
		for slot := range uint32(f.slots) {
			all = append(all, group*uint32(f.slots)+slot)
		}
	}
	return all
}

// Results appends each call's results for the given groups to columns. They are valid until the set changes.
// A group that cannot have a result gives an *Error.
func (s *Set) Results(arena *vec.Arena, columns []*vec.Vector, groups []uint32) ([]*vec.Vector, error) {
	for i, call := range s.plan.calls {
		f := &s.feeds[call.feed]
		r := request{arena: arena, call: call.Call, groups: groups, counts: s.tallyOf(f).counts}
		if call.state >= 0 {
			r.state = f.states[call.state]
		}
		if f.slots > 0 {
			r.groups = vec.Alloc[uint32](arena, len(groups))
			for row, group := range groups {
				r.groups[row] = group*uint32(f.slots) + uint32(call.Slot)
			}
		}
		v, err := call.function.result(r)
		if bad, ok := errors.AsType[*Error](err); ok {
			bad.Call = i
		}
		if err != nil {
			return nil, err
		}
		if f.own && r.state != nil {
			f.tally.nullWhereEmpty(arena, v, r.groups)
		}
		columns = append(columns, v)
	}
	return columns, nil
}

// Shed moves the values that quantiles have collected to disk, and reports whether there are any such.
// It is for a set of few groups.
func (s *Set) Shed() (bool, error) {
	shed := false
	for _, f := range s.feeds {
		for _, state := range f.states {
			if q, ok := state.(*quantiles); ok {
				if err := q.shed(); err != nil {
					return false, err
				}
				shed = true
			}
		}
	}
	return shed, nil
}

// resized is how every accumulator sizes a column of state that starts as zero.
func resized[T any](region *spill.Region, state []T, groups int) []T {
	return spill.Extend(region, state[:min(len(state), groups)], groups)
}
