package agg

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// tally knows how many rows each group has, or unless counting, only whether it has any.
type tally struct {
	region   *spill.Region
	counting bool
	counts   []int64
	seen     []bool
}

func (t *tally) resize(groups int) {
	if t.counting {
		t.counts = resized(t.region, t.counts, groups)
	} else {
		t.seen = resized(t.region, t.seen, groups)
	}
}

func (t *tally) update(in *input) {
	counts, seen := t.counts, t.seen
	switch start := uint32(0); {
	case in.runs != nil:
		for _, end := range in.runs {
			if t.counting {
				counts[in.groups[start]] += int64(end - start)
			} else {
				seen[in.groups[start]] = true
			}
			start = end
		}
	case t.counting:
		for _, group := range in.groups {
			counts[group]++
		}
	default:
		for _, group := range in.groups {
			seen[group] = true
		}
	}
}

// has reports whether a group has rows. A tally that keeps nothing stands for one where all do.
func (t *tally) has(group uint32) bool {
	if t.counting {
		return t.counts[group] > 0
	}
	return t.seen == nil || t.seen[group]
}

func (t *tally) merge(to []uint32, other *tally, from []uint32) {
	for i, group := range to {
		if t.counting {
			t.counts[group] += other.counts[from[i]]
		} else if other.has(from[i]) {
			t.seen[group] = true
		}
	}
}

func (t *tally) nullWhereEmpty(arena *vec.Arena, v *vec.Vector, groups []uint32) {
	for i, group := range groups {
		if !t.has(group) {
			if v.Nulls == nil {
				v.Nulls = arena.NoNulls(len(groups))
			}
			v.Nulls[i] = true
		}
	}
}
