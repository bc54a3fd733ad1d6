package opt

import (
	"math"
	"slices"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Guesses for what no statistic tells.
const (
	unknownRows     = 1e6
	equalShare      = 0.1
	otherShare      = 0.33
	copiesPerExpand = 4
	maxRows         = 1e18
)

// EstimateRows guesses the number of n's rows from the statistics of its sources.
func EstimateRows(n plan.Node) int64 { return int64(math.Round(estimator{}.rows(n))) }

// estimator remembers the rows of the nodes that it has been asked about.
type estimator map[plan.Node]float64

func (e estimator) rows(n plan.Node) float64 {
	rows, known := e[n]
	if !known {
		rows = min(e.count(n), maxRows)
		e[n] = rows
	}
	return rows
}

func statistics(scan *plan.Scan) driver.Statistics {
	if measured, ok := scan.Source.(driver.Measured); ok {
		return measured.Statistics()
	}
	return driver.Statistics{Rows: -1}
}

func (e estimator) count(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		if rows := statistics(n).Rows; rows >= 0 {
			return float64(rows)
		}
		return unknownRows
	case *plan.Filter:
		return e.rows(n.Input) * e.share(n.Input, n.Predicate)
	case *plan.Aggregate:
		groups := 1.0
		for _, key := range n.Keys[:min(len(n.Keys), maxCompared)] {
			groups = min(groups*e.spread(n.Input, key.Expr).values, e.rows(n.Input))
		}
		return groups
	case *plan.Join:
		return e.joined(n)
	case *plan.Sort:
		if n.Top > 0 {
			return min(e.rows(n.Input), float64(n.Top))
		}
	case *plan.Limit:
		rest := max(e.rows(n.Input)-float64(n.Offset), 0)
		if n.Count >= 0 {
			return min(rest, float64(n.Count))
		}
		return rest
	case *plan.Expand:
		return e.rows(n.Input) * copiesPerExpand
	}
	total := 0.0
	for _, input := range n.Inputs() {
		total += e.rows(input)
	}
	return total
}

func (e estimator) joined(join *plan.Join) float64 {
	left, right := e.rows(join.Left), e.rows(join.Right)
	var keys keyDomain
	for _, key := range join.Keys[:min(len(join.Keys), maxCompared)] {
		keys.add(e.spread(join.Left, key.Left), e.spread(join.Right, key.Right))
	}
	pairs := left * right / keys.size()
	if join.Residual != nil {
		pairs *= otherShare
	}
	switch join.Kind {
	case plan.Left:
		return max(pairs, left)
	case plan.Right:
		return max(pairs, right)
	case plan.Full:
		return max(pairs, left, right)
	case plan.Semi:
		return min(pairs, left)
	case plan.Anti:
		return left / 2
	}
	return pairs
}

// spread is what is known of the distinct values of an expression, before any filter.
type spread struct {
	// values is their number if measured, and otherwise the most that there can be.
	values   float64
	measured bool
	// rows is the size of the table that they come from.
	rows float64
	// low and high enclose them, unless both are 0.
	low, high float64
}

// keyDomain estimates how many different keys two sides draw on. Unmeasured keys are taken to be unique on one side.
type keyDomain struct {
	product, largest, smallerTable float64
}

func (d *keyDomain) add(left, right spread) {
	values := min(left.values, right.values)
	if left.measured && right.measured {
		values = max(left.values, right.values)
	}
	d.product = max(d.product, 1) * max(values, 1)
	d.largest, d.smallerTable = max(d.largest, values), max(d.smallerTable, min(left.rows, right.rows))
}

func (d *keyDomain) size() float64 { return max(min(d.product, max(d.largest, d.smallerTable)), 1) }

// spread traces an expression over n's columns to its source.
func (e estimator) spread(n plan.Node, x plan.Expr) spread {
	if cast, ok := x.(*plan.Cast); ok && cast.T.IsInteger() && cast.X.Type().IsInteger() {
		x = cast.X
	}
	column, ok := x.(plan.Column)
	if !ok {
		return e.computedSpread(n, x)
	}
	defined := func(input plan.Node, items []plan.Named) (spread, bool) {
		for i := range items {
			if items[i].Column.ID == column.ID {
				return e.spread(input, items[i].Expr), true
			}
		}
		return spread{}, false
	}
	switch n := n.(type) {
	case *plan.Scan:
		return e.scannedSpread(n, column)
	case *plan.Project:
		if s, ok := defined(n.Input, n.Items); ok {
			return s
		}
	case *plan.Aggregate:
		if s, ok := defined(n.Input, n.Keys); ok {
			return s
		}
	case *plan.Join:
		if plan.Position(n.Right.Columns(), column.ID) >= 0 {
			return e.spread(n.Right, x)
		}
		return e.spread(n.Left, x)
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window, *plan.Expand, *plan.Placement:
		return e.spread(n.Inputs()[0], x)
	}
	return spread{values: e.rows(n), rows: e.rows(n)}
}

func (e estimator) computedSpread(n plan.Node, x plan.Expr) spread {
	s := spread{values: e.rows(n), rows: e.rows(n)}
	if isLiteral(x) {
		s.values, s.measured = 1, true
	} else if x.Type().Kind == types.KindBool {
		s.values, s.measured = 2, true
	}
	return s
}

func (e estimator) scannedSpread(scan *plan.Scan, column plan.Column) spread {
	s := spread{values: e.rows(scan), rows: e.rows(scan)}
	known, position := statistics(scan).Columns, plan.Position(scan.Out, column.ID)
	if position < 0 || scan.Fields[position] >= len(known) {
		return s
	}
	of := known[scan.Fields[position]]
	if of.Bounds.Known {
		s.low, s.high = float64(of.Bounds.Min), float64(of.Bounds.Max)
		s.values = min(s.values, s.high-s.low+1)
	}
	if of.Distinct > 0 {
		s.values, s.measured = min(s.values, float64(of.Distinct)), true
	}
	return s
}

// share guesses the part of n's rows for which a condition is true.
func (e estimator) share(n plan.Node, condition plan.Expr) float64 {
	call, ok := condition.(*plan.Call)
	if !ok {
		return otherShare
	}
	switch call.Name {
	case "and":
		return e.shareOfAll(n, call.Args[:min(len(call.Args), maxCompared)])
	case "or":
		none := 1.0
		for _, arg := range call.Args[:min(len(call.Args), maxCompared)] {
			none *= 1 - e.share(n, arg)
		}
		return 1 - none
	case "not":
		return max(1-e.share(n, call.Args[0]), equalShare)
	case "is_null", "like", "ilike":
		return equalShare
	case "<>":
		return 1 - equalShare
	}
	if _, ok := comparesWithConstants(call); ok {
		return e.spread(n, call.Args[0]).share(call)
	}
	return otherShare
}

// shareOfAll guesses the part of n's rows that pass all the conditions.
func (e estimator) shareOfAll(n plan.Node, conditions []plan.Expr) float64 {
	shares := make([]float64, len(conditions))
	for i, condition := range conditions {
		shares[i] = e.share(n, condition)
		for j, earlier := range conditions[:i] {
			// The two ends of a range cut off different rows.
			if both := shares[i] + shares[j] - 1; both > 0 && encloses(earlier, condition) {
				shares[i], shares[j] = both, 1
			}
		}
	}
	// Conditions are seldom independent, so each further one counts for less.
	slices.Sort(shares)
	share, weight := 1.0, 1.0
	for _, own := range shares {
		share, weight = share*math.Pow(own, weight), weight*0.8
	}
	return share
}

var boundSide = map[string]int{"<": 1, "<=": 1, ">": -1, ">=": -1}

// encloses reports whether two conditions bound one value from both sides.
func encloses(a, b plan.Expr) bool {
	one, isTest := comparesWithConstants(a)
	other, isTestToo := comparesWithConstants(b)
	return isTest && isTestToo && boundSide[one.Name]*boundSide[other.Name] < 0 && plan.Equal(one.Args[0], other.Args[0])
}

// share guesses the part of the values that pass a comparison with constants.
func (s spread) share(test *plan.Call) float64 {
	if test.Name == "=" || test.Name == "in" {
		each := equalShare
		if s.measured || s.low < s.high {
			each = 1 / max(s.values, 1)
		}
		return min(each*float64(len(test.Args)-1), 1)
	}
	var limit float64
	switch value := test.Args[1].(*plan.Literal).Value.(type) {
	case int64:
		limit = float64(value)
	case int32:
		limit = float64(value)
	default:
		return otherShare
	}
	if s.low >= s.high {
		return otherShare
	}
	below := min(max((limit-s.low)/(s.high-s.low), 0.001), 0.999)
	if test.Name == ">" || test.Name == ">=" {
		return 1 - below
	}
	return below
}
