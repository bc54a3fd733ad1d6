package agg

import (
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// mostSampled bounds a group's sample. One that has been thinned holds about half as many at least, so the standard
// error of a rank is at most 0.2%, a fifth of what is promised.
const mostSampled = 128 << 10

// samples keeps a uniform sample of each group. A row's position decides its level, each level being half as likely
// as the one below, and a sample is all rows from some level up. So it does not depend on how rows met workers.
type samples struct {
	region  *spill.Region
	groups  []sample
	charged int
}

type sample struct {
	floor  uint8
	ranks  []int64
	levels []uint8
}

func newSamples(_ Call, region *spill.Region) accumulator { return &samples{region: region} }

func (s *samples) resize(groups int) {
	const sampleSize = 56
	if groups == 0 {
		s.charge(-s.charged)
		s.groups = nil
	}
	s.charge((groups - len(s.groups)) * sampleSize)
	s.groups = append(s.groups, make([]sample, groups-len(s.groups))...)
}

func (s *samples) charge(bytes int) {
	s.charged += bytes
	s.region.Charge(bytes)
}

func levelOf(position int64) uint8 {
	x := uint64(position+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return uint8(bits.LeadingZeros64(x))
}

// add returns the bytes by which the sample grew.
func (s *sample) add(rank int64, level uint8) int {
	before := cap(s.ranks)
	s.ranks, s.levels = append(s.ranks, rank), append(s.levels, level)
	for len(s.ranks) > mostSampled {
		s.thin(s.floor + 1)
	}
	return 9 * (cap(s.ranks) - before)
}

func (s *sample) thin(floor uint8) {
	kept := 0
	for i, level := range s.levels {
		if level >= floor {
			s.ranks[kept], s.levels[kept] = s.ranks[i], level
			kept++
		}
	}
	s.floor, s.ranks, s.levels = floor, s.ranks[:kept], s.levels[:kept]
}

func (s *samples) update(in *input) {
	grown := 0
	for row, x := range in.values[0].Float64s() {
		if group, level := &s.groups[in.groups[row]], levelOf(in.ranks[row]); level >= group.floor {
			grown += group.add(keys.FloatRank(x), level)
		}
	}
	s.charge(grown)
}

func (s *samples) merge(to []uint32, other accumulator, from []uint32) {
	grown := 0
	for i, group := range to {
		ours, theirs := &s.groups[group], &other.(*samples).groups[from[i]]
		ours.thin(max(ours.floor, theirs.floor))
		for j, level := range theirs.levels {
			if level >= ours.floor {
				grown += ours.add(theirs.ranks[j], level)
			}
		}
	}
	s.charge(grown)
}

func sampleResult(r request) (*vec.Vector, error) {
	var ranks []int64
	return floatResult(r, func(group uint32) (float64, bool) {
		if ranks = append(ranks[:0], r.state.(*samples).groups[group].ranks...); len(ranks) == 0 {
			return 0, false
		}
		position, part := Place(Fraction(r.call.Param), len(ranks))
		return quantileOf(ranks, position, part), true
	})
}
