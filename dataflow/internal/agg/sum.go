package agg

import (
	"fmt"
	"math/big"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// summer is the state of sum and avg.
type summer interface {
	accumulator
	total(r request) (*vec.Vector, error)
	// approximate returns the totals as floats, which cannot overflow.
	approximate(r request, to []float64)
}

func newSum(c Call, region *spill.Region) accumulator {
	switch c.Type.Kind {
	case types.KindFloat64:
		return &floatSums{region: region}
	case types.KindDecimal:
		return &decimalSums{region: region}
	}
	return &intSums{region: region}
}

func sumResult(r request) (*vec.Vector, error) { return r.state.(summer).total(r) }

func avgResult(r request) (*vec.Vector, error) {
	out := r.arena.New(types.Float64, len(r.groups))
	means := out.Float64s()
	r.state.(summer).approximate(r, means)
	for i, group := range r.groups {
		means[i] /= float64(r.counts[group])
	}
	return out, nil
}

type floatSums struct {
	region *spill.Region
	// term, unless nil, is applied to each value first.
	term func(float64) float64
	sums []float64
}

func (s *floatSums) resize(groups int) { s.sums = resized(s.region, s.sums, groups) }

func (s *floatSums) update(in *input) {
	sums, values := s.sums, in.values[0].Float64s()[:len(in.groups)]
	switch start := uint32(0); {
	case s.term != nil:
		for row, group := range in.groups {
			sums[group] += s.term(values[row])
		}
	case in.runs != nil:
		for _, end := range in.runs {
			sums[in.groups[start]] += addUp(values[start:end])
			start = end
		}
	default:
		for row, group := range in.groups {
			sums[group] += values[row]
		}
	}
}

// addUp keeps four totals, so that each addition need not wait for the one before.
func addUp(values []float64) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
	}
	for _, x := range values {
		a += x
	}
	return a + b + (c + d)
}

func (s *floatSums) merge(to []uint32, other accumulator, from []uint32) {
	ours, theirs := s.sums, other.(*floatSums).sums
	for i, group := range to {
		ours[group] += theirs[from[i]]
	}
}

func (s *floatSums) total(r request) (*vec.Vector, error) {
	out := r.arena.New(types.Float64, len(r.groups))
	s.approximate(r, out.Float64s())
	return out, nil
}

func (s *floatSums) approximate(r request, to []float64) { gather(to, s.sums, r.groups) }

// both is two sums of the same values.
type both [2]*floatSums

func (b both) resize(groups int) {
	b[0].resize(groups)
	b[1].resize(groups)
}

func (b both) update(in *input) {
	b[0].update(in)
	b[1].update(in)
}

func (b both) merge(to []uint32, other accumulator, from []uint32) {
	b[0].merge(to, other.(both)[0], from)
	b[1].merge(to, other.(both)[1], from)
}

// intSums lets totals wrap round and counts the wraps, so that only a final total can overflow, in any order of rows.
type intSums struct {
	region *spill.Region
	sums   []int64
	wraps  []int64 // empty until the first
}

func (s *intSums) resize(groups int) {
	if s.sums = resized(s.region, s.sums, groups); len(s.wraps) > 0 {
		s.wraps = resized(s.region, s.wraps, groups)
	}
}

func (s *intSums) add(group uint32, x int64) {
	sum := s.sums[group] + x
	if (sum^x)&(sum^s.sums[group]) < 0 {
		s.wrap(group, x>>63|1)
	}
	s.sums[group] = sum
}

func (s *intSums) wrap(group uint32, times int64) {
	s.wraps = resized(s.region, s.wraps, len(s.sums))
	s.wraps[group] += times
}

func (s *intSums) update(in *input) {
	v := in.values[0]
	if v.Type.Kind == types.KindInt32 {
		addInts(s, in, v.Int32s())
	} else {
		addInts(s, in, v.Int64s())
	}
}

func addInts[T int32 | int64](s *intSums, in *input, values []T) {
	if start := uint32(0); in.runs != nil {
		for _, end := range in.runs {
			addRun(s, in.groups[start], values[start:end])
			start = end
		}
		return
	}
	for row := addUntilWrap(s.sums, in.groups, values); row < len(values); row++ {
		s.add(in.groups[row], int64(values[row]))
	}
}

// addUntilWrap returns the number of rows that it added. It makes no call, which keeps the loop in registers.
func addUntilWrap[T int32 | int64](sums []int64, groups []uint32, values []T) int {
	values = values[:len(groups)]
	for row, group := range groups {
		x, before := int64(values[row]), sums[group]
		sum := before + x
		if (sum^x)&(sum^before) < 0 {
			return row
		}
		sums[group] = sum
	}
	return len(groups)
}

func addRun[T int32 | int64](s *intSums, group uint32, values []T) {
	const safeBits = 32 // so few that no run can overflow
	var sum int64
	var magnitude uint64
	for _, x := range values {
		sum += int64(x)
		magnitude |= uint64(int64(x) + 1<<(safeBits-1))
	}
	if magnitude>>safeBits == 0 {
		s.add(group, sum)
		return
	}
	for _, x := range values {
		s.add(group, int64(x))
	}
}

func (s *intSums) merge(to []uint32, other accumulator, from []uint32) {
	theirs := other.(*intSums)
	for i, group := range to {
		if len(theirs.wraps) > 0 {
			s.wrap(group, theirs.wraps[from[i]])
		}
		s.add(group, theirs.sums[from[i]])
	}
}

func (s *intSums) total(r request) (*vec.Vector, error) {
	for i := 0; i < len(r.groups) && len(s.wraps) > 0; i++ {
		if group := r.groups[i]; s.wraps[group] != 0 {
			total := new(big.Int).Lsh(big.NewInt(s.wraps[group]), 64)
			problem := "the total %d overflows an int64; cast the values to a decimal or a double"
			return nil, &Error{Group: i, Problem: fmt.Sprintf(problem, total.Add(total, big.NewInt(s.sums[group])))}
		}
	}
	out := r.arena.New(types.Int64, len(r.groups))
	gather(out.Int64s(), s.sums, r.groups)
	return out, nil
}

func (s *intSums) approximate(r request, to []float64) {
	for i, group := range r.groups {
		if to[i] = float64(s.sums[group]); len(s.wraps) > 0 {
			to[i] += float64(s.wraps[group]) * (1 << 64)
		}
	}
}

// decimalSums keeps totals of 192 bits, which no number of rows can overflow.
type decimalSums struct {
	region *spill.Region
	sums   []wideSum
}

type wideSum struct{ low, middle, high uint64 }

func (w *wideSum) add(x wideSum) {
	var carry uint64
	w.low, carry = bits.Add64(w.low, x.low, 0)
	w.middle, carry = bits.Add64(w.middle, x.middle, carry)
	w.high += x.high + carry
}

// split returns the total as digits, and as how many times 2^128 they are off by.
func (w wideSum) split() (digits types.Int128, wraps int64) {
	digits = types.Int128{Lo: w.low, Hi: int64(w.middle)}
	return digits, int64(w.high) - digits.Hi>>63
}

func (s *decimalSums) resize(groups int) { s.sums = resized(s.region, s.sums, groups) }

func (s *decimalSums) update(in *input) {
	for row, x := range in.values[0].Decimals() {
		s.sums[in.groups[row]].add(wideSum{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)})
	}
}

func (s *decimalSums) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		s.sums[group].add(other.(*decimalSums).sums[from[i]])
	}
}

func (s *decimalSums) total(r request) (*vec.Vector, error) {
	out := r.arena.New(r.call.Result, len(r.groups))
	for i, group := range r.groups {
		digits, wraps := s.sums[group].split()
		if wraps != 0 || !convert.FitsDecimal(digits, int(out.Type.Precision)) {
			return nil, &Error{Group: i, Problem: fmt.Sprintf("the total overflows a %s; cast the values to a double", out.Type)}
		}
		out.Decimals()[i] = digits
	}
	return out, nil
}

func (s *decimalSums) approximate(r request, to []float64) {
	scale := int(r.call.Type.Scale)
	unit := convert.DecimalToFloat(convert.Widen(1), scale)
	for i, group := range r.groups {
		digits, wraps := s.sums[group].split()
		to[i] = convert.DecimalToFloat(digits, scale) + float64(wraps)*(1<<128)*unit
	}
}
