package window

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/agg"
	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// adds reports whether a call is a plain sum or mean of machine numbers, by far the commonest over frames.
func adds(call Call) bool {
	return (call.Name == "sum" || call.Name == "avg") && !call.Distinct && call.Filter < 0 && call.Type.Kind != types.KindDecimal
}

// withCount returns a call, and then the count of its values.
func withCount(call agg.Call) []agg.Call {
	count := call
	count.Name, count.Result = "count", types.Int64
	return []agg.Call{call, count}
}

// head is the first frame of a job, which stands in for its rows where they reach far back.
type head struct {
	result *vec.Vector
	count  int64
}

// byAdding is byMerging with the merges done on the spot. It returns nil for frames or values that it cannot take.
func (w *Worker) byAdding(call int, f frames) (*vec.Vector, error) {
	if !slices.IsSorted(f.starts) || !slices.IsSorted(f.ends) {
		return nil, nil
	}
	c, from, to, reach := w.Calls[call], f.starts[0], f.ends[len(f.ends)-1], 2*int64(w.BlockRows)
	var first head
	if to-from > reach {
		moved, _ := slices.BinarySearch(f.starts, from+1)
		if from = f.ends[0]; to-from > reach || moved < len(f.starts) && f.starts[moved] < from {
			return nil, nil
		}
		groups, err := w.byMerging(call, frames{f.starts[:1], f.ends[:1]})
		if err != nil {
			return nil, err
		}
		results, err := w.sets[call].Results(&w.arena, nil, groups)
		if w.sets[call].Resize(0); err != nil {
			return nil, err
		}
		first = head{results[0], results[1].Int64s()[0]}
	}
	if from == to {
		return nil, nil
	}
	v, err := w.Rows.Fetch(&w.arena, c.Args[0], from, to)
	if err != nil {
		return nil, err
	}
	return addFrames(&w.arena, c, f, from, first, v.Flatten(&w.arena)), nil
}

// addFrames works on terms, of which the first is the head and the others are the rows of v, which starts at from.
func addFrames(arena *vec.Arena, call Call, f frames, from int64, first head, v *vec.Vector) *vec.Vector {
	out := arena.New(call.Result, len(f.starts))
	if v.Type.IsInteger() {
		terms, small := integerTerms(arena, call, first, v)
		if !small {
			return nil
		}
		if slideSums(arena, out.Int64s(), terms, f, from); call.Name == "avg" {
			for i, sum := range out.Int64s() {
				out.Float64s()[i] = float64(sum)
			}
		}
	} else {
		terms := termsOf(arena, v.Float64s(), v.Nulls)
		if first.count > 0 {
			if terms[0] = first.result.Float64s()[0]; call.Name == "avg" {
				terms[0] *= float64(first.count)
			}
		}
		slideSums(arena, out.Float64s(), terms, f, from)
	}
	counts := frameCounts(arena, f, from, first.count, v)
	if call.Name == "avg" {
		means := out.Float64s()[:len(counts)]
		for i, count := range counts {
			means[i] /= float64(count)
		}
	}
	if slices.Contains(counts, 0) {
		out.Nulls = vec.Alloc[bool](arena, len(counts))
		for i, count := range counts {
			out.Nulls[i] = count == 0
		}
	}
	return out
}

func termsOf[T int64 | float64](arena *vec.Arena, values []T, nulls []bool) []T {
	terms := vec.Alloc[T](arena, len(values)+1)
	terms[0] = 0
	copy(terms[1:], values)
	for row, null := range nulls {
		if null {
			terms[row+1] = 0
		}
	}
	return terms
}

// integerTerms also reports whether the terms are exact, and so small that no sum of them overflows.
func integerTerms(arena *vec.Arena, call Call, first head, v *vec.Vector) (terms []int64, small bool) {
	const most = 1 << 62
	terms, limit := termsOf(arena, keys.Ranks(arena, v), v.Nulls), most/int64(v.Len+1)
	small = slices.Min(terms) > -limit && slices.Max(terms) < limit
	if first.count > 0 {
		if call.Name == "avg" {
			return nil, false
		}
		terms[0] = first.result.Int64s()[0]
	}
	return terms, small && terms[0] > -most && terms[0] < most
}

// slideSums adds up each frame as a suffix of the terms before a pivot, and a prefix of those after.
func slideSums[T int64 | float64](arena *vec.Arena, sums, terms []T, f frames, from int64) {
	suffixes, ends := vec.Alloc[T](arena, len(terms)+1), f.ends[:len(sums)]
	var pivot, next int64
	var prefix T
	for i, start := range f.starts[:len(sums)] {
		start, end := max(start-from+1, 0), ends[i]-from+1
		if start >= pivot {
			var suffix T
			suffixes[end] = 0
			for at := end - 1; at >= start; at-- {
				suffix += terms[at]
				suffixes[at] = suffix
			}
			pivot, next, prefix = end, end, 0
		}
		for ; next < end; next++ {
			prefix += terms[next]
		}
		sums[i] = suffixes[start] + prefix
	}
}

// frameCounts returns the number of values in each frame.
func frameCounts(arena *vec.Arena, f frames, from, inHead int64, v *vec.Vector) []int64 {
	counts := vec.Alloc[int64](arena, len(f.starts))
	if v.Nulls == nil && f.starts[0] == from {
		for i, end := range f.ends[:len(counts)] {
			counts[i] = end - f.starts[i]
		}
		return counts
	}
	before := vec.Alloc[int64](arena, v.Len+2)
	before[0], before[1] = 0, inHead
	for row := range v.Len {
		if before[row+2] = before[row+1]; v.Nulls == nil || !v.Nulls[row] {
			before[row+2]++
		}
	}
	for i, end := range f.ends[:len(counts)] {
		counts[i] = before[end-from+1] - before[max(f.starts[i]-from+1, 0)]
	}
	return counts
}
