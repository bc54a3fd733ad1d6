package agg

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// quantiles collects the ranks of each group's values. A merge copies nothing: it notes where the others lie.
type quantiles struct {
	lists
	// borrowed leads from each group, by position plus 1, into loans.
	borrowed []int32
	loans    []loan
	file     *spill.File
	onDisk   map[uint32][]spill.Chunk
}

type loan struct {
	lender *quantiles
	group  uint32
	next   int32
}

func newQuantiles(_ Call, region *spill.Region) accumulator {
	return &quantiles{lists: newLists(region)}
}

func (q *quantiles) resize(groups int) {
	q.lists.resize(groups)
	if q.borrowed = resized(q.home, q.borrowed, groups); groups == 0 {
		if q.loans, q.onDisk = q.loans[:0], nil; q.file != nil {
			q.file.Close()
		}
	}
}

func (q *quantiles) update(in *input) {
	ranks := keys.FloatRanks(in.arena, in.values[0])[:len(in.groups)]
	if start := uint32(0); in.runs != nil {
		for _, end := range in.runs {
			q.pushAll(in.groups[start], ranks[start:end])
			start = end
		}
		return
	}
	q.pushEach(in.groups, ranks)
}

func (q *quantiles) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		q.loans = append(q.loans, loan{other.(*quantiles), from[i], q.borrowed[group]})
		q.borrowed[group] = int32(len(q.loans))
	}
}

// shed moves the values to disk.
func (q *quantiles) shed() error {
	const chunkRows = 16 * vec.BatchRows
	if q.onDisk == nil {
		q.onDisk = map[uint32][]spill.Chunk{}
	}
	if q.file == nil {
		q.file = q.home.Account().NewFile([]types.Type{types.Int64})
	}
	var pending []int64
	var err error
	for group := range uint32(len(q.tails)) {
		flush := func() {
			if len(pending) > 0 && err == nil {
				var chunk spill.Chunk
				chunk, err = q.file.Spill(&vec.Batch{Len: len(pending), Columns: []*vec.Vector{vec.Of(types.Int64, pending)}}, 0)
				q.onDisk[group] = append(q.onDisk[group], chunk)
			}
			pending = pending[:0]
		}
		q.each(group, func(ranks []int64) {
			if pending = append(pending, ranks...); len(pending) >= chunkRows {
				flush()
			}
		})
		flush()
	}
	q.empty()
	return err
}

// scan calls visit with all of a group's values, wherever they are.
func (q *quantiles) scan(group uint32, buffer *vec.Arena, visit func(ranks []int64)) error {
	q.each(group, visit)
	for _, chunk := range q.onDisk[group] {
		buffer.Reset()
		batch, err := chunk.Load(buffer)
		if err != nil {
			return err
		}
		visit(batch.Columns[0].Int64s())
	}
	for at := q.borrowed[group]; at != 0; at = q.loans[at-1].next {
		if err := q.loans[at-1].lender.scan(q.loans[at-1].group, buffer, visit); err != nil {
			return err
		}
	}
	return nil
}

// Fraction returns the position of a quantile, given the call's constant, which the median lacks.
func Fraction(param any) float64 {
	if p, ok := param.(float64); ok {
		return p
	}
	return 0.5
}

// Place returns the position of a quantile among n sorted values, and how far it lies towards the next.
func Place(fraction float64, n int) (int, float64) {
	position, part := math.Modf(fraction * float64(n-1))
	return int(position), part
}

// Interpolate returns the value that lies part of the way between those of two ranks.
func Interpolate(lowRank, highRank int64, part float64) float64 {
	low, high := keys.RankedFloat(lowRank), keys.RankedFloat(highRank)
	switch {
	case part == 0 || lowRank == highRank:
		return low
	case math.IsInf(high-low, 0):
		return low*(1-part) + high*part
	}
	return low + (high-low)*part
}

func quantileResult(r request) (*vec.Vector, error) {
	f := quantileFinder{quantiles: r.state.(*quantiles), fraction: Fraction(r.call.Param)}
	var failure error
	out, _ := floatResult(r, func(group uint32) (x float64, ok bool) {
		if failure == nil {
			x, failure = f.find(group, r.counts[group])
		}
		return x, true
	})
	return out, failure
}

type quantileFinder struct {
	*quantiles
	fraction   float64
	candidates []int64
	counts     []int64
	buffer     vec.Arena
}

// mostCandidates is the number of values that are copied to be selected from. Of more, only a range is.
const mostCandidates = 128 << 10

func (f *quantileFinder) find(group uint32, n int64) (float64, error) {
	if n == 0 {
		return 0, nil
	}
	position, part := Place(f.fraction, int(n))
	if n <= mostCandidates {
		f.candidates = f.candidates[:0]
		err := f.scan(group, &f.buffer, func(ranks []int64) { f.candidates = append(f.candidates, ranks...) })
		if err != nil {
			return 0, err
		}
		return quantileOf(f.candidates, position, part), nil
	}
	low, high, position, err := f.narrow(group, position)
	if err != nil {
		return 0, err
	}
	return f.findWithin(group, low, high, position, part)
}

// narrow returns a range of ranks that holds the value at a position, and few others unless they are all equal.
// It also returns the value's position within the range.
func (f *quantileFinder) narrow(group uint32, position int) (low, high int64, within int, err error) {
	const binBits = 16
	low, high = math.MinInt64, math.MaxInt64
	for inside := int64(math.MaxInt64); inside > 4*mostCandidates && low < high; {
		width := uint64(high - low)
		shift := uint(max(bits.Len64(width)-binBits, 0)) & 63
		f.counts = spill.Extend(nil, f.counts[:0], 1<<binBits)
		counts := (*[1 << binBits]int64)(f.counts)
		if err := f.scan(group, &f.buffer, func(ranks []int64) { countBins(counts, ranks, low, width, shift) }); err != nil {
			return 0, 0, 0, err
		}
		bin := 0
		for ; int64(position) >= counts[bin]; bin++ {
			position -= int(counts[bin])
		}
		low += int64(bin) << shift
		high, inside = low+(1<<shift-1), counts[bin]
	}
	return low, high, position, nil
}

func countBins(counts *[1 << 16]int64, ranks []int64, low int64, width uint64, shift uint) {
	for _, rank := range ranks {
		if distance := uint64(rank - low); distance <= width {
			counts[uint16(distance>>(shift&63))]++
		}
	}
}

func (f *quantileFinder) findWithin(group uint32, low, high int64, position int, part float64) (float64, error) {
	f.candidates = f.candidates[:0]
	inside, width, gap := 0, uint64(high-low), uint64(math.MaxUint64)
	err := f.scan(group, &f.buffer, func(ranks []int64) {
		nearest := gap
		for _, rank := range ranks {
			nearest = min(nearest, uint64(rank-high-1)) // those not above high wrap round to more
			if uint64(rank-low) <= width {
				if inside++; width > 0 {
					f.candidates = append(f.candidates, rank)
				}
			}
		}
		gap = nearest
	})
	switch above := high + 1 + int64(gap); {
	case err != nil:
		return 0, err
	case width > 0:
		if above > high {
			f.candidates = append(f.candidates, above)
		}
		return quantileOf(f.candidates, position, part), nil
	case position+1 < inside:
		return keys.RankedFloat(low), nil
	default:
		return Interpolate(low, above, part), nil
	}
}

// quantileOf interpolates at a position among ranks, which it reorders.
func quantileOf(ranks []int64, position int, part float64) float64 {
	selectNth(ranks, position)
	if part == 0 {
		return keys.RankedFloat(ranks[position])
	}
	return Interpolate(ranks[position], slices.Min(ranks[position+1:]), part)
}

// selectNth puts the nth lowest value in its place, with none higher before it and none lower after.
func selectNth(values []int64, n int) {
	for tries := 2 * bits.Len(uint(len(values))); len(values) > 12 && tries > 0; tries-- {
		a, b, c := values[len(values)/4], values[len(values)/2], values[len(values)/4*3]
		pivot := max(min(a, b), min(max(a, b), c))
		lower := partitionBelow(values, pivot)
		if n < lower {
			values = values[:lower]
			continue
		}
		if lower < len(values)/8 { // many may equal the pivot, which is below the highest int64 as every rank is
			if lower += partitionBelow(values[lower:], pivot+1); n < lower {
				return
			}
		}
		values, n = values[lower:], n-lower
	}
	slices.Sort(values)
}

// partitionBelow moves the values below the pivot to the front, without a branch, and returns their number.
func partitionBelow(values []int64, pivot int64) int {
	lower := 0
	for i, value := range values {
		values[i] = values[lower]
		values[lower] = value
		below := 0
		if value < pivot {
			below = 1
		}
		lower += below
	}
	return lower
}
