package agg

import (
	"fmt"
	"math"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var functions = map[string]function{
	"count": {Traits: one, counted: true, result: countResult},
	"sum":   {Traits: one, state: named("sum"), start: newSum, result: sumResult},
	"avg":   {Traits: one, state: named("sum"), start: newSum, counted: true, result: avgResult},

	"min": extreme("min", -1), "all": extreme("min", -1),
	"max": extreme("max", 1), "any": extreme("max", 1),
	"bit_or": bitwise("bit_or", 0), "bit_and": bitwise("bit_and", -1),
	"first": picking("first", -1), "last": picking("last", 1), "mode": picking("mode", 1),

	"sum_squares": summing("squares", func(x float64) float64 { return x * x }, func(sum, _ float64) (float64, bool) { return sum, true }),
	"geo_avg":     positiveMean("logs", math.Log, math.Exp),
	"harm_avg":    positiveMean("inverses", inverse, inverse),

	"var":        statistic(2, func(m central) (float64, bool) { return m.variance(1) }),
	"var_pop":    statistic(2, func(m central) (float64, bool) { return m.variance(0) }),
	"stddev":     statistic(2, func(m central) (float64, bool) { return root(m.variance(1)) }),
	"stddev_pop": statistic(2, func(m central) (float64, bool) { return root(m.variance(0)) }),
	"skewness":   statistic(3, central.skewness),
	"kurtosis":   statistic(4, central.kurtosis),
	"moment":     statistic(0, func(m central) (float64, bool) { return m.sum(m.order()) / m.n(), true }),
	"covar":      paired(pairSums.covariance),
	"corr":       paired(pairSums.correlation),

	"median":          {Traits: collecting, state: named("values"), start: newQuantiles, counted: true, result: quantileResult},
	"quantile":        {Traits: collecting, state: named("values"), start: newQuantiles, counted: true, result: quantileResult},
	"approx_quantile": {Traits: collectingRanked, state: named("sample"), start: newSamples, result: sampleResult},
	"list":            {Traits: collectingRanked, state: named("items"), start: newItems, result: listResult},
	"string_agg":      {Traits: collectingRanked, state: named("items"), start: newItems, result: joinedResult},
	"adaptive_histogram": {
		Traits: Traits{Values: 1, Serial: true, Collects: true}, start: newHistograms, result: histogramResult,
		state: func(c Call) string { return fmt.Sprint("histogram", c.Param) },
	},
}

var (
	one              = Traits{Values: 1}
	idempotent       = Traits{Values: 1, IgnoresRepeats: true}
	collecting       = Traits{Values: 1, Collects: true}
	collectingRanked = Traits{Values: 1, Collects: true, Ranked: true}
)

func named(name string) func(Call) string { return func(Call) string { return name } }

func inverse(x float64) float64 { return 1 / x }

func root(x float64, ok bool) (float64, bool) { return math.Sqrt(x), ok }

func countResult(r request) (*vec.Vector, error) {
	out := r.arena.New(types.Int64, len(r.groups))
	gather(out.Int64s(), r.counts, r.groups)
	return out, nil
}

func gather[T any](to, from []T, groups []uint32) {
	for i, group := range groups[:len(to)] {
		to[i] = from[group]
	}
}

// floatResult returns a float for each group, or null where value says that there is none.
func floatResult(r request, value func(group uint32) (float64, bool)) (*vec.Vector, error) {
	out := r.arena.New(types.Float64, len(r.groups))
	for i, group := range r.groups {
		x, ok := value(group)
		if out.Float64s()[i] = x; !ok {
			if out.Nulls == nil {
				out.Nulls = r.arena.NoNulls(out.Len)
			}
			out.Nulls[i] = true
		}
	}
	return out, nil
}

// extreme returns min, whose sign is negative, or max.
func extreme(name string, sign int) function {
	return function{
		Traits: idempotent, state: named(name),
		start: func(c Call, region *spill.Region) accumulator {
			if keys.Rankable(c.Type) {
				return newExtremes(region, sign)
			}
			return newPicks(c.Type, region, 0, sign)
		},
		result: func(r request) (*vec.Vector, error) {
			if e, ok := r.state.(*extremes); ok {
				return e.result(r), nil
			}
			return pickResult(r)
		},
	}
}

// picking returns a function that takes the value of the lowest rank, if sign is negative, or else the highest.
func picking(name string, sign int) function {
	return function{
		Traits: Traits{Values: 1, Ranked: true, IgnoresRepeats: name == "first"}, state: named(name), result: pickResult,
		start: func(c Call, region *spill.Region) accumulator { return newPicks(c.Type, region, sign, -1) },
	}
}

func bitwise(name string, flip int64) function {
	return function{
		Traits: idempotent, state: named(name),
		start:  func(_ Call, region *spill.Region) accumulator { return &bitSets{region: region, flip: flip} },
		result: func(r request) (*vec.Vector, error) { return r.state.(*bitSets).result(r), nil },
	}
}

// summing returns a function of the sum of a term for each value, and of their number.
func summing(name string, term func(float64) float64, result func(sum, n float64) (float64, bool)) function {
	return function{
		Traits: one, state: named(name), counted: true,
		start: func(_ Call, region *spill.Region) accumulator { return &floatSums{region: region, term: term} },
		result: func(r request) (*vec.Vector, error) {
			sums := r.state.(*floatSums).sums
			return floatResult(r, func(group uint32) (float64, bool) { return result(sums[group], float64(r.counts[group])) })
		},
	}
}

// positiveMean returns the mean that is taken on another scale, and is null unless every value is positive.
func positiveMean(name string, to, back func(float64) float64) function {
	return function{
		Traits: one, state: named(name), counted: true,
		start: func(_ Call, region *spill.Region) accumulator {
			unfit := func(x float64) float64 {
				if x <= 0 {
					return 1
				}
				return 0
			}
			return both{&floatSums{region: region, term: to}, &floatSums{region: region, term: unfit}}
		},
		result: func(r request) (*vec.Vector, error) {
			sums, unfit := r.state.(both)[0].sums, r.state.(both)[1].sums
			return floatResult(r, func(group uint32) (float64, bool) {
				return back(sums[group] / float64(r.counts[group])), unfit[group] == 0
			})
		},
	}
}

// statistic returns a function of the central moments up to an order. With 0, the call gives the order.
func statistic(order int, result func(central) (float64, bool)) function {
	orderOf := func(c Call) int {
		if order == 0 {
			return int(c.Param.(int64))
		}
		return order
	}
	return function{
		Traits: one,
		state:  func(c Call) string { return fmt.Sprint("moments", orderOf(c)) },
		start:  func(c Call, region *spill.Region) accumulator { return &moments{region: region, order: orderOf(c)} },
		result: func(r request) (*vec.Vector, error) {
			return floatResult(r, func(group uint32) (float64, bool) { return result(r.state.(*moments).of(group)) })
		},
	}
}

func paired(result func(pairSums) (float64, bool)) function {
	return function{
		Traits: Traits{Values: 2}, state: named("pairs"),
		start: func(_ Call, region *spill.Region) accumulator { return &pairs{region: region} },
		result: func(r request) (*vec.Vector, error) {
			return floatResult(r, func(group uint32) (float64, bool) { return result(r.state.(*pairs).sums[group]) })
		},
	}
}
