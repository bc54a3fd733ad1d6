package agg

import (
	"bytes"
	"cmp"
	"math"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// extremes is min or max of a Rankable type. Ranks are flipped so that the best is the highest, and none is below 0.
type extremes struct {
	region *spill.Region
	flip   uint64
	best   []uint64
}

func newExtremes(region *spill.Region, sign int) *extremes {
	if sign < 0 {
		return &extremes{region: region, flip: math.MaxInt64}
	}
	return &extremes{region: region, flip: 1 << 63}
}

func (e *extremes) resize(groups int) { e.best = resized(e.region, e.best, groups) }

func (e *extremes) update(in *input) {
	best, flip, ranks := e.best, e.flip, keys.Ranks(in.arena, in.values[0])[:len(in.groups)]
	if start := uint32(0); in.runs != nil {
		for _, end := range in.runs {
			group := in.groups[start]
			best[group], start = highest(best[group], ranks[start:end], flip), end
		}
		return
	}
	for row, group := range in.groups {
		best[group] = max(best[group], uint64(ranks[row])^flip)
	}
}

func highest(best uint64, ranks []int64, flip uint64) uint64 {
	for _, rank := range ranks {
		best = max(best, uint64(rank)^flip)
	}
	return best
}

func (e *extremes) merge(to []uint32, other accumulator, from []uint32) {
	ours, theirs := e.best, other.(*extremes).best
	for i, group := range to {
		ours[group] = max(ours[group], theirs[from[i]])
	}
}

func (e *extremes) result(r request) *vec.Vector {
	ranks := vec.Alloc[int64](r.arena, len(r.groups))
	for i, group := range r.groups {
		ranks[i] = int64(e.best[group] ^ e.flip)
	}
	return keys.Unrank(r.arena, r.call.Result, ranks)
}

// bitSets is bit_or, or with every bit flipped, bit_and.
type bitSets struct {
	region *spill.Region
	flip   int64
	sets   []int64
}

func (b *bitSets) resize(groups int) { b.sets = resized(b.region, b.sets, groups) }

func (b *bitSets) update(in *input) {
	sets, flip, values := b.sets, b.flip, in.values[0].Int64s()[:len(in.groups)]
	if start := uint32(0); in.runs != nil {
		for _, end := range in.runs {
			set := int64(0)
			for _, x := range values[start:end] {
				set |= x ^ flip
			}
			sets[in.groups[start]] |= set
			start = end
		}
		return
	}
	for row, group := range in.groups {
		sets[group] |= values[row] ^ flip
	}
}

func (b *bitSets) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		b.sets[group] |= other.(*bitSets).sets[from[i]]
	}
}

func (b *bitSets) result(r request) *vec.Vector {
	out := r.arena.New(types.Int64, len(r.groups))
	for i, group := range r.groups {
		out.Int64s()[i] = b.sets[group] ^ b.flip
	}
	return out
}

// heapValues is a builder whose size is charged to a region.
type heapValues struct {
	*vec.Builder
	region  *spill.Region
	charged int
}

func (h *heapValues) appendRows(arena *vec.Arena, v *vec.Vector, rows []uint32) {
	if rows != nil {
		v = v.Take(arena, rows)
	}
	h.AppendVector(v)
	h.region.Charge(h.Size() - h.charged)
	h.charged = h.Size()
}

// picks keeps one value of any type for each group: that of the best rank, and among those the best value.
type picks struct {
	region              *spill.Region
	rankSign, valueSign int
	picked              []pick
	// values has a null first, which is the value of an empty group. Those that were beaten stay until it is compacted.
	values  heapValues
	scratch vec.Arena
}

type pick struct {
	rank int64
	// at is a row of values, or with the incoming bit, of the vector that is being taken in.
	at uint32
}

const incoming = 1 << 31

func newPicks(t types.Type, region *spill.Region, rankSign, valueSign int) *picks {
	p := &picks{region: region, rankSign: rankSign, valueSign: valueSign, values: heapValues{vec.NewBuilder(t), region, 0}}
	p.values.AppendNull()
	return p
}

func (p *picks) resize(groups int) {
	if p.picked = resized(p.region, p.picked, groups); groups == 0 {
		p.values.Reset()
		p.values.AppendNull()
	}
}

// offer makes a candidate the group's pick if it is better, and reports whether the old pick was a kept value.
func (p *picks) offer(group uint32, candidate pick, kept, offered *vec.Vector) bool {
	current := &p.picked[group]
	if current.at != 0 {
		better := p.rankSign * cmp.Compare(candidate.rank, current.rank)
		if better == 0 {
			a, i := candidate.locate(kept, offered)
			b, j := current.locate(kept, offered)
			better = p.valueSign * keys.CompareValues(a, i, b, j)
		}
		if better <= 0 {
			return false
		}
	}
	wasKept := current.at&incoming == 0
	*current = candidate
	return wasKept
}

func (p pick) locate(kept, offered *vec.Vector) (*vec.Vector, int) {
	if p.at&incoming != 0 {
		return offered, int(p.at &^ incoming)
	}
	return kept, int(p.at)
}

func (p *picks) update(in *input) {
	kept, changed := p.values.View(), vec.Alloc[uint32](in.arena, len(in.groups))[:0]
	text := p.rankSign == 0 && spill.IsText(kept.Type)
	offered, keptSpans := in.values[0], kept.Spans()
	for row, group := range in.groups {
		// Most values lose to the one that is kept, which for text is seen here at less cost.
		if at := p.picked[group].at; text && at != 0 && at&incoming == 0 &&
			p.valueSign*bytes.Compare(offered.At(offered.Spans()[row]), kept.At(keptSpans[at])) <= 0 {
			continue
		}
		candidate := pick{at: uint32(row) | incoming}
		if p.rankSign != 0 {
			candidate.rank = in.ranks[row]
		}
		if p.offer(group, candidate, kept, in.values[0]) {
			changed = append(changed, group)
		}
	}
	p.keep(changed, in.values[0])
}

func (p *picks) merge(to []uint32, other accumulator, from []uint32) {
	theirs := other.(*picks)
	kept, offered := p.values.View(), theirs.values.View()
	var changed []uint32
	for i, group := range to {
		switch candidate := theirs.picked[from[i]]; {
		case candidate.at == 0:
		case theirs == p:
			p.offer(group, candidate, kept, nil)
		case p.offer(group, pick{candidate.rank, candidate.at | incoming}, kept, offered):
			changed = append(changed, group)
		}
	}
	p.keep(changed, offered)
}

// keep copies the incoming picks of the groups, and drops beaten values once they are the most.
func (p *picks) keep(groups []uint32, offered *vec.Vector) {
	if len(groups) == 0 {
		return
	}
	p.scratch.Reset()
	rows := vec.Alloc[uint32](&p.scratch, len(groups))
	for i, group := range groups {
		rows[i], p.picked[group].at = p.picked[group].at&^incoming, uint32(p.values.Len()+i)
	}
	p.values.appendRows(&p.scratch, offered, rows)
	if p.values.Len() < 2*len(p.picked)+64 {
		return
	}
	rows = append(make([]uint32, 0, len(p.picked)+1), 0)
	for group, pick := range p.picked {
		if pick.at != 0 {
			p.picked[group].at, rows = uint32(len(rows)), append(rows, pick.at)
		}
	}
	p.values.appendRows(&p.scratch, p.values.Finish(), rows)
}

func pickResult(r request) (*vec.Vector, error) {
	p, rows := r.state.(*picks), vec.Alloc[uint32](r.arena, len(r.groups))
	for i, group := range r.groups {
		rows[i] = p.picked[group].at
	}
	return p.values.View().Take(r.arena, rows), nil
}
