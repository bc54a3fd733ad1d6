package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Hints are conditions that every wanted row meets.
type Hints struct {
	conditions []plan.Expr
	columns    []plan.Column
}

// Range is what is known of a column in some part of the data.
type Range struct {
	// Min and Max, unless nil, enclose the values other than null and NaN. They have the Go type that stores the column.
	Min, Max        any
	NoNull, AllNull bool
}

// Allow reports whether a part whose columns lie in the given ranges may hold a wanted row.
func (h Hints) Allow(rangeOf func(column string) (Range, bool)) bool {
	judge := judge{h.columns, rangeOf}
	return !slices.ContainsFunc(h.conditions, func(condition plan.Expr) bool { return !judge.mayBe(true, condition) })
}

type judge struct {
	columns []plan.Column
	rangeOf func(string) (Range, bool)
}

var (
	negated  = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
	mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
)

// mayBe reports whether a condition may have the given outcome for some row.
func (j judge) mayBe(outcome bool, condition plan.Expr) bool {
	call, isCall := condition.(*plan.Call)
	if !isCall {
		return j.mayCompare("=", condition, &plan.Literal{Value: outcome, T: types.Bool})
	}
	switch call.Name {
	case "not":
		return j.mayBe(!outcome, call.Args[0])
	case "and", "or":
		return fold(call.Args, outcome == (call.Name == "or"), func(arg plan.Expr) bool { return j.mayBe(outcome, arg) })
	case "in":
		operator := map[bool]string{true: "=", false: "<>"}[outcome]
		return fold(call.Args[1:], outcome, func(item plan.Expr) bool { return j.mayCompare(operator, call.Args[0], item) })
	case "is_null":
		r := j.rangeOfExpr(call.Args[0])
		return outcome && !r.NoNull || !outcome && !r.AllNull
	}
	operator := call.Name
	if negated[operator] == "" {
		return true
	}
	if !outcome {
		operator = negated[operator]
	}
	return j.mayCompare(operator, call.Args[0], call.Args[1]) && j.mayCompare(mirrored[operator], call.Args[1], call.Args[0])
}

// fold reports whether any of the items passes the test or, if one is not enough, whether all do.
func fold(items []plan.Expr, oneIsEnough bool, test func(plan.Expr) bool) bool {
	return slices.ContainsFunc(items, func(item plan.Expr) bool { return test(item) == oneIsEnough }) == oneIsEnough
}

func (j judge) mayCompare(operator string, x, constant plan.Expr) bool {
	r := j.rangeOfExpr(x)
	literal, isLiteral := constant.(*plan.Literal)
	if r.AllNull || isLiteral && literal.Value == nil {
		return false
	}
	if !isLiteral || !x.Type().Equal(literal.T) {
		return true
	}
	low, lowKnown := compare(r.Min, literal.Value)
	high, highKnown := compare(r.Max, literal.Value)
	// NaN lies above every number, and a range says nothing of it.
	mayBeNaN := x.Type().IsFloat()
	switch {
	case !lowKnown || !highKnown:
		return true
	case operator == "=":
		return low <= 0 && high >= 0
	case operator == "<":
		return low < 0
	case operator == "<=":
		return low <= 0
	case operator == ">":
		return high > 0 || mayBeNaN
	case operator == ">=":
		return high >= 0 || mayBeNaN
	}
	return low != 0 || high != 0 || mayBeNaN
}

func (j judge) rangeOfExpr(e plan.Expr) Range {
	switch e := e.(type) {
	case plan.Column:
		if at := plan.Position(j.columns, e.ID); at >= 0 {
			r, _ := j.rangeOf(j.columns[at].Name)
			return r
		}
	case *plan.Cast:
		r := j.rangeOfExpr(e.X)
		r.Min, r.Max = widen(r.Min, e.X.Type(), e.T), widen(r.Max, e.X.Type(), e.T)
		r.NoNull = r.NoNull && !e.Try
		return r
	}
	return Range{}
}

// widen casts a bound where the cast keeps order, and otherwise gives nil.
func widen(value any, from, to types.Type) any {
	switch v := value.(type) {
	case int32:
		if from.Kind == types.KindDate && to.Equal(types.Timestamp) && v > -1e8 && v < 1e8 {
			return int64(v) * types.MicrosPerDay
		}
		return widen(int64(v), from, to)
	case int64:
		if from.IsInteger() && to.Kind == types.KindInt64 {
			return v
		}
		if from.IsInteger() && to.Kind == types.KindFloat64 {
			return float64(v)
		}
	}
	return nil
}

func compare(a, b any) (order int, known bool) {
	switch a := a.(type) {
	case bool:
		rank := map[any]int{true: 1}
		return rank[a] - rank[b], true
	case int32:
		return cmp.Compare(a, b.(int32)), true
	case int64:
		return cmp.Compare(a, b.(int64)), true
	case float32:
		return compare(float64(a), float64(b.(float32)))
	case float64:
		return cmp.Compare(a, b.(float64)), !math.IsNaN(a) && !math.IsNaN(b.(float64))
	case string:
		return strings.Compare(a, b.(string)), true
	case types.Int128:
		return cmp.Or(cmp.Compare(a.Hi, b.(types.Int128).Hi), cmp.Compare(a.Lo, b.(types.Int128).Lo)), true
	}
	return 0, false
}
