package exec_test

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// arguments returns each row's arguments of a call, or nil for a row that its filter drops.
func arguments(columns []plan.Column, in []row, call plan.AggCall) []row {
	args := values(columns, in, call.Args...)
	if call.Filter != nil {
		for i, passed := range values(columns, in, call.Filter) {
			if passed[0] != true {
				args[i] = nil
			}
		}
	}
	return args
}

func modelAggregate(n *plan.Aggregate, in []row) (out []row) {
	rowKeys, groups := values(n.Input.Columns(), in, itemExprs(n.Keys)...), [][]int{count(len(in))}
	if len(n.Keys) > 0 {
		groups = groupsOf(rowKeys)
	}
	out = make([]row, len(groups))
	for g, group := range groups {
		if len(n.Keys) > 0 {
			out[g] = slices.Clone(rowKeys[group[0]])
		}
	}
	for _, call := range n.Calls {
		args := arguments(n.Input.Columns(), in, call)
		for g, group := range groups {
			out[g] = append(out[g], aggregate(call, args, group))
		}
	}
	return out
}

func aggregate(call plan.AggCall, args []row, group []int) any {
	var rows []row
	var xs []any
	for _, i := range group {
		repeated := call.Distinct && slices.ContainsFunc(rows, func(r row) bool { return args[i] != nil && order(r, args[i]) == 0 })
		if args[i] != nil && !slices.ContainsFunc(args[i], func(v any) bool { return v == nil }) && !repeated {
			if rows = append(rows, args[i]); len(args[i]) > 0 {
				xs = append(xs, args[i][0])
			}
		}
	}
	if call.Name == "count" {
		return int64(len(rows))
	}
	if len(rows) == 0 {
		return nil
	}
	switch call.Name {
	case "min", "all":
		return slices.MinFunc(xs, order)
	case "max", "any":
		return slices.MaxFunc(xs, order)
	case "first":
		return xs[0]
	case "last":
		return xs[len(xs)-1]
	case "list":
		return xs
	case "mode":
		return xs[slices.MaxFunc(groupsOf(rows), func(a, b []int) int { return len(a) - len(b) })[0]]
	case "string_agg":
		var texts []string
		for _, x := range xs {
			texts = append(texts, x.(string))
		}
		return strings.Join(texts, rows[0][1].(string))
	}
	if _, isFloat := xs[0].(float64); isFloat {
		return statistic(call.Name, rows)
	}
	return exact(call, xs)
}

func exact(call plan.AggCall, xs []any) any {
	total, or, and := new(big.Int), int64(0), int64(-1)
	for _, x := range xs {
		if n, ok := x.(int64); ok {
			x, or, and = convert.Widen(n), or|n, and&n
		}
		total.Add(total, convert.ToBig(x.(types.Int128)))
	}
	switch call.Name {
	case "bit_or":
		return or
	case "bit_and":
		return and
	case "avg":
		sum, _ := total.Float64()
		return sum / math.Pow10(int(call.Args[0].Type().Scale)) / float64(len(xs))
	}
	if call.Column.T.Kind == types.KindDecimal {
		digits, _ := convert.FromBig(total)
		return digits
	}
	return total.Int64()
}

func statistic(name string, rows []row) any {
	n := float64(len(rows))
	total := func(term func(r row) float64) (sum float64) {
		for _, r := range rows {
			sum += term(r)
		}
		return sum
	}
	of := func(f func(float64) float64) float64 { return total(func(r row) float64 { return f(r[0].(float64)) }) }
	mean := func(i int) float64 { return total(func(r row) float64 { return r[i].(float64) }) / n }
	product := func(i, j int) float64 {
		a, b := mean(i), mean(j)
		return total(func(r row) float64 { return (r[i].(float64) - a) * (r[j].(float64) - b) })
	}
	centre := mean(0)
	moment := func(k float64) float64 { return of(func(x float64) float64 { return math.Pow(x-centre, k) }) / n }
	when := func(ok bool, x float64) any {
		if !ok {
			return nil
		}
		return x
	}
	sorted := slices.SortedFunc(slices.Values(rows), func(a, b row) int { return order(a[0], b[0]) })
	quantile := func(p float64) any {
		at, part := math.Modf(p * (n - 1))
		return sorted[int(at)][0].(float64)*(1-part) + sorted[int(math.Ceil(at+part))][0].(float64)*part
	}
	positive := sorted[0][0].(float64) > 0
	switch name {
	case "sum":
		return centre * n
	case "avg":
		return centre
	case "sum_squares":
		return of(func(x float64) float64 { return x * x })
	case "geo_avg":
		return when(positive, math.Exp(of(math.Log)/n))
	case "harm_avg":
		return when(positive, n/of(func(x float64) float64 { return 1 / x }))
	case "var":
		return when(n > 1, product(0, 0)/(n-1))
	case "stddev_pop":
		return math.Sqrt(moment(2))
	case "moment":
		return moment(float64(rows[0][1].(int64)))
	case "skewness":
		return when(n > 2 && moment(2) > 0, math.Sqrt(n*(n-1))/(n-2)*moment(3)/math.Pow(moment(2), 1.5))
	case "kurtosis":
		return when(n > 3 && moment(2) > 0, ((n+1)*(moment(4)/math.Pow(moment(2), 2)-3)+6)*(n-1)/((n-2)*(n-3)))
	case "covar":
		return when(n > 1, product(0, 1)/(n-1))
	case "corr":
		return when(product(0, 0) > 0 && product(1, 1) > 0, product(0, 1)/math.Sqrt(product(0, 0)*product(1, 1)))
	case "median":
		return quantile(0.5)
	}
	return quantile(rows[0][1].(float64))
}

func modelWindow(n *plan.Window, in []row) []row {
	columns, out := n.Input.Columns(), make([]row, len(in))
	rowKeys := values(columns, in, keyExprs(n.OrderBy)...)
	partitions := groupsOf(values(columns, in, n.PartitionBy...))
	for i := range out {
		out[i] = slices.Clone(in[i])
	}
	for _, call := range n.Calls {
		args := arguments(columns, in, call.AggCall)
		for _, part := range partitions {
			compare := func(a, b int) int { return orderBy(n.OrderBy, rowKeys[a], rowKeys[b]) }
			slices.SortStableFunc(part, compare)
			for at, i := range part {
				// side says whether the row at a place lies before a bound, on it or after it.
				side := func(b plan.Bound, place int) int {
					sign := int64(1 - 2*boolInt(b.Kind == plan.Preceding))
					switch {
					case b.Kind == plan.UnboundedPreceding || b.Kind == plan.UnboundedFollowing:
						return 0
					case !call.Frame.Range && b.Kind == plan.CurrentRow:
						return place - at
					case !call.Frame.Range:
						return place - at - int(sign*b.Offset.Value.(int64))
					case b.Kind == plan.CurrentRow || rowKeys[i][0] == nil:
						return compare(part[place], i)
					}
					sign *= int64(1 - 2*boolInt(n.OrderBy[0].Descending))
					return orderBy(n.OrderBy, rowKeys[part[place]], row{rowKeys[i][0].(int64) + sign*b.Offset.Value.(int64)})
				}
				var frame []int
				for place, other := range part {
					if side(call.Frame.Start, place) >= 0 && side(call.Frame.End, place) <= 0 {
						frame = append(frame, other)
					}
				}
				result, ranked := ranking(call.Name, args, part, at, compare)
				if !ranked {
					result = aggregate(call.AggCall, args, frame)
				}
				out[i] = append(out[i], result)
			}
		}
	}
	return out
}

func ranking(name string, args []row, part []int, at int, compare func(a, b int) int) (result any, ok bool) {
	own := args[part[at]]
	switch name {
	case "row_number":
		return int64(at + 1), true
	case "rank":
		return int64(1 + slices.IndexFunc(part, func(other int) bool { return compare(other, part[at]) == 0 })), true
	case "dense_rank":
		return int64(len(slices.CompactFunc(slices.Clone(part[:at+1]), func(a, b int) bool { return compare(a, b) == 0 }))), true
	case "ntile":
		tiles := make([]int64, len(part))
		for i := range tiles {
			tiles[i] = int64(i)%own[0].(int64) + 1
		}
		slices.Sort(tiles)
		return tiles[at], true
	case "lag", "lead":
		if at += int(own[1].(int64)) * (2*boolInt(name == "lead") - 1); at >= 0 && at < len(part) {
			return args[part[at]][0], true
		}
		return append(slices.Clip(own), nil)[2], true
	}
	return nil, false
}
