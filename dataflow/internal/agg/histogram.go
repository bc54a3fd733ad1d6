package agg

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// histograms is the streaming histogram of Ben-Haim and Tom-Tov: each value enters as a bin,
// and while there are too many, the two nearest fuse. Values that are not finite are left out.
type histograms struct {
	region  *spill.Region
	most    int
	groups  []histogram
	charged int
}

// histogram is bins in order of their centres.
type histogram struct {
	centres []float64
	counts  []int64
}

func newHistograms(c Call, region *spill.Region) accumulator {
	return &histograms{region: region, most: int(c.Param.(int64))}
}

func (h *histograms) resize(groups int) {
	const histogramSize = 48
	if groups == 0 {
		h.charge(-h.charged)
		h.groups = nil
	}
	h.charge((groups - len(h.groups)) * histogramSize)
	h.groups = append(h.groups, make([]histogram, groups-len(h.groups))...)
}

func (h *histograms) charge(bytes int) {
	if bytes != 0 {
		h.charged += bytes
		h.region.Charge(bytes)
	}
}

func (h *histograms) insert(g *histogram, centre float64, count int64) {
	at, found := slices.BinarySearch(g.centres, centre)
	if found {
		g.counts[at] += count
		return
	}
	before := cap(g.centres)
	g.centres, g.counts = slices.Insert(g.centres, at, centre), slices.Insert(g.counts, at, count)
	h.charge(16 * (cap(g.centres) - before))
}

// trim fuses the nearest bins, of several pairs the leftmost, until there are few enough.
func (h *histograms) trim(g *histogram) {
	for len(g.centres) > h.most {
		at, nearest := 1, math.Inf(1)
		for i := 1; i < len(g.centres); i++ {
			if gap := g.centres[i] - g.centres[i-1]; gap < nearest {
				at, nearest = i, gap
			}
		}
		low, high, count := g.centres[at-1], g.centres[at], g.counts[at-1]+g.counts[at]
		share := float64(g.counts[at]) / float64(count)
		g.centres[at-1], g.counts[at-1] = max(low, min(high, low*(1-share)+high*share)), count
		g.centres, g.counts = slices.Delete(g.centres, at, at+1), slices.Delete(g.counts, at, at+1)
	}
}

func (h *histograms) update(in *input) {
	for row, x := range in.values[0].Float64s() {
		if g := &h.groups[in.groups[row]]; !math.IsNaN(x) && !math.IsInf(x, 0) {
			h.insert(g, x, 1)
			h.trim(g)
		}
	}
}

func (h *histograms) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		theirs := other.(*histograms).groups[from[i]]
		for bin, centre := range theirs.centres {
			h.insert(&h.groups[group], centre, theirs.counts[bin])
		}
		h.trim(&h.groups[group])
	}
}

func histogramResult(r request) (*vec.Vector, error) {
	out, bin := r.arena.New(r.call.Result, len(r.groups)), r.call.Result.Elem()
	var all histogram
	for i, group := range r.groups {
		g := r.state.(*histograms).groups[group]
		out.Spans()[i] = vec.NewSpan(len(all.centres), len(g.centres))
		all.centres, all.counts = append(all.centres, g.centres...), append(all.counts, g.counts...)
	}
	bins := r.arena.New(bin, len(all.centres))
	bins.Children = []*vec.Vector{vec.Of(bin.Fields[0].Type, all.centres), vec.Of(bin.Fields[1].Type, all.counts)}
	out.Children = []*vec.Vector{bins}
	return out, nil
}
