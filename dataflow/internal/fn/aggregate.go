package fn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Limits on the constant arguments of aggregates.
const (
	maxMoment = 16
	maxBins   = 100_000
)

func init() {
	statistic := func(name, aliases, params, doc, example, result string) *function {
		return &function{name: name, aliases: aliases, params: params, doc: doc, example: example, result: result, returns: types.Float64}
	}
	picking := func(name, aliases, doc, result string) *function {
		return &function{name: name, aliases: aliases, params: "x any", doc: doc, example: name + "(x)", result: result, resolve: likeFirst}
	}
	checked := func(f *function, resolve func(*plan.Call) (plan.Expr, error)) *function {
		f.resolve = resolve
		return f
	}
	register(Aggregates,
		&function{name: "count", params: "x any?", doc: "The values that are not null; count(*) counts rows.", example: "count(*)", result: "4", returns: types.Int64},
		&function{
			name: "count_if", aliases: "countif", params: "condition bool", doc: "The rows for which the condition is true.",
			example: "count_if(x > 1)", result: "3", resolve: resolveCountIf,
		},
		&function{
			name: "sum", params: "x any", doc: "The total. That of integers is an int64, and fails if it overflows; that of decimals is exact.",
			example: "sum(x)", result: "12", resolve: resolveSum,
		},
		&function{name: "avg", aliases: "mean", params: "x any", doc: "The mean, as a float64.", example: "avg(x)", result: "3.0", resolve: resolveSum},
		picking("min", "", "The lowest value.", "1"),
		picking("max", "", "The highest value.", "7"),
		statistic("stddev", "stddev_samp", "x float", "The standard deviation of a sample: divides by n−1.", "round(stddev(x), 4)", "2.708"),
		statistic("stddev_pop", "", "x float", "The standard deviation of a population: divides by n.", "round(stddev_pop(x), 4)", "2.3452"),
		statistic("var", "var_samp variance", "x float", "The variance of a sample.", "round(var(x), 4)", "7.3333"),
		statistic("var_pop", "", "x float", "The variance of a population.", "round(var_pop(x), 4)", "5.5"),
		statistic("median", "", "x float", "The middle value, or the mean of the two in the middle.", "median(x)", "2.0"),
		checked(statistic("quantile", "quantile_cont", "x float, p fraction",
			"The exact quantile, interpolated at position p(n−1).", "quantile(x, 0.75)", "3.25"), checkFraction),
		checked(statistic("approx_quantile", "", "x float, p fraction",
			"A quantile in bounded memory, whose rank is off by at most 1%.", "approx_quantile(x, 0.5)", "2.0"), checkFraction),
		picking("mode", "", "The most frequent value; of several, the lowest.", "2"),
		statistic("sum_squares", "", "x float", "The total of the squares.", "sum_squares(x)", "58.0"),
		statistic("geo_avg", "geomean geometric_mean", "x float", "The geometric mean; null unless every value is positive.", "round(geo_avg(x), 4)", "2.3003"),
		statistic("harm_avg", "", "x float", "The harmonic mean; null unless every value is positive.", "round(harm_avg(x), 4)", "1.8667"),
		checked(statistic("moment", "", "x float, k count", "The central moment of order k, divided by n.", "round(moment(x, 3), 4)", "13.5"),
			checkCount(1, 1, maxMoment)),
		statistic("skewness", "", "x float", "The skewness of a sample; null for fewer than 3 values.", "round(skewness(x), 4)", "1.8128"),
		statistic("kurtosis", "", "x float", "The excess kurtosis of a sample; null for fewer than 4 values.", "round(kurtosis(x), 4)", "3.4835"),
		statistic("covar", "covar_samp", "x float, y float", "The covariance of a sample, over complete pairs.", "round(covar(x, 3 * x), 4)", "22.0"),
		statistic("corr", "", "x float, y float", "Pearson's correlation, over complete pairs.", "round(corr(x, -x), 4)", "-1.0"),
		picking("first", "any_value", "The first value that is not null, in input order.", "1"),
		picking("last", "", "The last value that is not null, in input order.", "7"),
		&function{name: "bit_or", params: "x int", doc: "The bits that are set in some value.", example: "bit_or(x)", result: "7", returns: types.Int64},
		&function{name: "bit_and", params: "x int", doc: "The bits that are set in every value.", example: "bit_and(x)", result: "0", returns: types.Int64},
		&function{name: "any", aliases: "bool_or", params: "x bool", doc: "Whether some value is true.", example: "bool_or(x > 5)", result: "true", returns: types.Bool},
		&function{name: "all", aliases: "bool_and", params: "x bool", doc: "Whether every value is true.", example: "bool_and(x > 5)", result: "false", returns: types.Bool},
		&function{
			name: "string_agg", aliases: "group_concat listagg", params: "x any, separator word?",
			doc: "The values as text, in input order, with the separator or a comma between them.", example: "string_agg(x, '-')", result: "1-2-2-7",
			resolve: func(call *plan.Call) (plan.Expr, error) {
				return typed(call, types.String, coerce(call.Args[0], types.String), append(call.Args, textLiteral(","))[1])
			},
		},
		&function{
			name: "list", aliases: "array_agg", params: "x any", doc: "The values that are not null, in input order.", example: "list(x)", result: "[1, 2, 2, 7]",
			resolve: func(call *plan.Call) (plan.Expr, error) { return listOf(call, call.Args[0].Type()) },
		},
		&function{
			name: "adaptive_histogram", params: "x float, bins count", doc: "At most that many bins, each a centre and a count, placed where the values lie.",
			example: "adaptive_histogram(x, 2)[2]", result: "{'centre': 7.0, 'count': 1}", resolve: checkCount(1, 1, maxBins),
			returns: types.List(types.Struct(types.Field{Name: "centre", Type: types.Float64}, types.Field{Name: "count", Type: types.Int64})),
		},
	)
	ranking := func(name, doc, result string) *function {
		return &function{name: name, doc: doc, example: name + "() over (order by x)", result: result, returns: types.Int64}
	}
	offset := func(name, doc, result string) *function {
		return &function{name: name, params: "x any, k count?, default any?", doc: doc, example: name + "(x) over (order by x)", result: result, resolve: resolveOffset}
	}
	register(Windows,
		ranking("row_number", "The row's position, from 1. Ties follow input order.", "1, 2, 3, 4"),
		ranking("rank", "The position of the first row that ties with this one.", "1, 2, 2, 4"),
		ranking("dense_rank", "The rank without gaps.", "1, 2, 2, 3"),
		&function{
			name: "ntile", params: "n count", doc: "Which of n groups of nearly equal size the row is in.",
			example: "ntile(3) over (order by x)", result: "1, 1, 2, 3", returns: types.Int64, resolve: checkCount(0, 1, 1<<62),
		},
		offset("lag", "The value k rows earlier, by default 1.", "NULL, 1, 2, 2"),
		offset("lead", "The value k rows later, by default 1.", "2, 2, 7, NULL"),
	)
}

// IsAggregate reports whether name is an aggregate.
func IsAggregate(name string) bool { return inFamily(name, Aggregates) }

// IsWindow reports whether name is a function that works only with OVER, such as rank or lag.
func IsWindow(name string) bool { return inFamily(name, Windows) }

func inFamily(name string, family Family) bool {
	f := byName[strings.ToLower(name)]
	return f != nil && f.family == family
}

// ResolveAggregate returns an aggregate's canonical name, converted arguments and type; count(*) has no arguments.
//
// The argument of sum and avg is an int64, a float64 or a decimal, and that of the other statistics a float64.
// Constant parameters are literals that are not null. string_agg always has its separator.
func ResolveAggregate(name string, args []plan.Expr) (plan.AggCall, error) {
	if IsWindow(name) {
		return plan.AggCall{}, fmt.Errorf("%s is a window function and needs OVER", name)
	}
	return ResolveWindow(name, args)
}

// ResolveWindow is ResolveAggregate for a call with OVER. lag and lead always have their offset, which is not negative,
// and may have a default of the value's type.
func ResolveWindow(name string, args []plan.Expr) (plan.AggCall, error) {
	f, err := find(name)
	if err != nil {
		return plan.AggCall{}, err
	}
	if f.family != Aggregates && f.family != Windows {
		return plan.AggCall{}, fmt.Errorf("%s is neither an aggregate nor a window function", name)
	}
	resolved, err := f.call(args)
	if err != nil {
		return plan.AggCall{}, err
	}
	call := resolved.(*plan.Call)
	return plan.AggCall{Name: call.Name, Args: call.Args, Column: plan.Column{T: call.T}}, nil
}

func resolveCountIf(call *plan.Call) (plan.Expr, error) {
	counted, err := Resolve("nullif", call.Args[0], &plan.Literal{Value: false, T: types.Bool})
	call.Name = "count"
	call.T, call.Args[0] = types.Int64, counted
	return call, err
}

func resolveSum(call *plan.Call) (plan.Expr, error) {
	t := call.Args[0].Type()
	switch {
	case t.IsInteger(), t.Kind == types.KindBool, t.Kind == types.KindNull:
		t = types.Int64
	case t.IsFloat():
		t = types.Float64
	case t.Kind != types.KindDecimal:
		return nil, fmt.Errorf("x must be a number, but %s", describe(call.Args[0]))
	}
	call.Args[0] = coerce(call.Args[0], t)
	switch {
	case call.Name == "avg":
		t = types.Float64
	case t.Kind == types.KindDecimal:
		t.Precision = types.MaxPrecision
	}
	return typed(call, t)
}

func checkFraction(call *plan.Call) (plan.Expr, error) {
	if p, _ := literalOf[float64](call.Args[1]); !(p >= 0 && p <= 1) {
		return nil, fmt.Errorf("p must be from 0 to 1, not %v", p)
	}
	return call, nil
}

// checkCount resolves a call whose argument at a position is a constant from least to most.
func checkCount(position int, least, most int64) func(*plan.Call) (plan.Expr, error) {
	return func(call *plan.Call) (plan.Expr, error) {
		switch n, _ := literalOf[int64](call.Args[position]); {
		case n < least:
			return nil, fmt.Errorf("%s must be at least %d, not %d", byName[call.Name].parsed[position].name, least, n)
		case n > most:
			return nil, fmt.Errorf("%s must be at most %d, not %d", byName[call.Name].parsed[position].name, most, n)
		}
		return call, nil
	}
}

func resolveOffset(call *plan.Call) (plan.Expr, error) {
	if len(call.Args) == 1 {
		call.Args = append(call.Args, intLiteral(1))
	}
	if k, _ := literalOf[int64](call.Args[1]); k < 0 {
		call.Name = map[string]string{"lag": "lead", "lead": "lag"}[call.Name]
		call.Args[1] = intLiteral(-max(k, -1<<62))
	}
	if len(call.Args) == 3 {
		both, err := Unify(call.Args[0], call.Args[2])
		if err != nil {
			return nil, err
		}
		call.Args[0], call.Args[2] = both[0], both[1]
	}
	return typed(call, plainType(call.Args[0]))
}

// listOf types a call that gives a list.
func listOf(call *plan.Call, elem types.Type) (plan.Expr, error) {
	if nesting(elem) >= types.MaxNesting {
		return nil, errTooDeep
	}
	return typed(call, types.List(elem))
}

var errTooDeep = errors.New("lists and structs are nested too deeply")

func nesting(t types.Type) int {
	depth := 0
	for _, field := range t.Fields {
		depth = max(depth, 1+nesting(field.Type))
	}
	return depth
}
