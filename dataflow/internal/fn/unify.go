package fn

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Literal returns a Go value as a constant, by the rules of convert.FromGo.
// A float64 is exact beside a decimal, as if it had been written out.
func Literal(value any) (*plan.Literal, error) {
	t, stored, err := convert.FromGo(value)
	if err != nil {
		return nil, err
	}
	l := &plan.Literal{Value: stored, T: t}
	switch x := stored.(type) {
	case float64:
		l.Digits = string(convert.AppendFloat(nil, x, 64))
	case types.Int128:
		if small, ok := convert.Narrow(x); ok && t.Equal(types.Decimal(20, 0)) {
			return intLiteral(small), nil
		}
	}
	return l, nil
}

// Unify converts expressions to their common type. A number with a point is exact beside a decimal,
// and a string literal beside a date, a time or an interval is read as one.
func Unify(exprs ...plan.Expr) ([]plan.Expr, error) {
	exprs = slices.Clone(exprs)
	if err := adaptLiterals(exprs); err != nil {
		return nil, err
	}
	common, widest := types.Null, 0
	for i, e := range exprs {
		t, ok := types.Common(common, e.Type())
		if !ok {
			return nil, fmt.Errorf("%s, and they have no common type; cast one of them", describe(exprs[widest], e))
		}
		if t.Kind != common.Kind {
			widest = i
		}
		common = t
	}
	for i, e := range exprs {
		exprs[i] = coerce(e, common)
	}
	return exprs, nil
}

// adaptLiterals gives literals the types that their neighbours call for.
func adaptLiterals(exprs []plan.Expr) (err error) {
	exact, temporal := false, types.Null
	for _, e := range exprs {
		t := e.Type()
		exact = exact || t.Kind == types.KindDecimal
		if (t.IsTemporal() || t.Kind == types.KindInterval) && t.Kind > temporal.Kind {
			temporal = t
		}
	}
	for i, e := range exprs {
		if text, ok := literalOf[string](e); ok && temporal.Kind != types.KindNull {
			if exprs[i], err = parseTemporal(text, temporal); err != nil {
				return err
			}
		} else if exact {
			exprs[i] = exactLiteral(e)
		}
	}
	return nil
}

// exactLiteral returns a number literal as the narrowest decimal that holds it, and anything else as it is.
func exactLiteral(e plan.Expr) plan.Expr {
	l, ok := e.(*plan.Literal)
	if !ok || !l.T.IsInteger() && l.Digits == "" || l.Value == nil {
		return e
	}
	text := l.Digits
	if l.T.IsInteger() {
		text = convert.Text(l.T, l.Value)
	}
	if number, ok := convert.ParseAnyDecimal([]byte(text)); ok {
		return &plan.Literal{Value: number.Digits, T: number.Type()}
	}
	return e
}

// parseTemporal reads a string literal as the type of what it stands beside. A time of day is never dropped.
func parseTemporal(text string, like types.Type) (plan.Expr, error) {
	trimmed := bytes.TrimSpace([]byte(text))
	if value, ok := convert.ParseText(like, trimmed); ok {
		return &plan.Literal{Value: value, T: like}, nil
	}
	if micros, _, ok := convert.ParseTimestamp(trimmed); ok && like.Kind == types.KindDate {
		return &plan.Literal{Value: micros, T: types.Timestamp}, nil
	}
	return nil, fmt.Errorf("%.60q is %s", text, notA(like))
}

// notA says how text of a type is written.
func notA(t types.Type) string {
	samples := map[types.Kind]string{
		types.KindDate: "2013-01-31", types.KindTime: "05:30:00", types.KindTimestamp: "2013-01-31 05:30:00",
		types.KindInterval: "2 days 3 hours", types.KindBool: "true or false",
	}
	if sample := samples[t.Kind]; sample != "" {
		return fmt.Sprintf("not a valid %s, such as %s", t.Kind, sample)
	}
	return "not a valid " + t.String()
}

// unifyCompared is Unify for a comparison. A literal takes the type of the first operand if that holds it exactly,
// which leaves a column bare for statistics and indexes.
func unifyCompared(exprs []plan.Expr) ([]plan.Expr, error) {
	exprs = slices.Clone(exprs)
	anchor := slices.IndexFunc(exprs, func(e plan.Expr) bool { return !isLiteral(e) })
	if err := adaptLiterals(exprs); err != nil {
		return nil, err
	}
	if anchor < 0 {
		return Unify(exprs...)
	}
	t := exprs[anchor].Type()
	for i, e := range exprs {
		from := e.Type()
		narrows := from.IsNumber() && t.IsNumber() && !t.IsFloat() || t.Kind == types.KindDate && from.Equal(types.Timestamp)
		if !isLiteral(e) || from.Equal(t) || !narrows {
			continue
		}
		// From 2^53 on, several integers equal one float.
		if x, ok := literalOf[float64](e); ok && !(x > -1<<53 && x < 1<<53) {
			continue
		}
		if narrow := coerce(e, t); isLiteral(narrow) && plan.Equal(coerce(narrow, from), e) {
			exprs[i] = narrow
		}
	}
	return Unify(exprs...)
}

// Case returns the first result whose condition is true, or else otherwise, which may be nil for null.
func Case(branches []plan.Branch, otherwise plan.Expr) (plan.Expr, error) {
	if otherwise == nil {
		otherwise = nullOf(types.Null)
	}
	results := make([]plan.Expr, 0, len(branches)+1)
	for _, b := range branches {
		if kind := kindOf(b.When); kind != types.KindBool && kind != types.KindNull {
			return nil, fmt.Errorf("a condition must be a bool, but %s", describe(b.When))
		}
		results = append(results, b.Then)
	}
	results, err := Unify(append(results, otherwise)...)
	if err != nil {
		return nil, err
	}
	c := &plan.Case{Else: results[len(branches)], T: plainType(results[0])}
	for i, b := range branches {
		c.Branches = append(c.Branches, plan.Branch{When: coerce(b.When, types.Bool), Then: results[i]})
	}
	return c, nil
}

// plainType returns the type of a value that is computed from e: an enum gives a string.
func plainType(e plan.Expr) types.Type {
	t := e.Type()
	t.Enum = false
	return t
}

// coerce is Cast for a pair of types that is known to be allowed.
func coerce(x plan.Expr, to types.Type) plan.Expr {
	if x.Type().Equal(to) {
		return x
	}
	return newCast(x, to, false)
}

func newCast(x plan.Expr, to types.Type, try bool) plan.Expr {
	l, ok := x.(*plan.Literal)
	if !ok {
		return &plan.Cast{X: x, T: to, Try: try}
	}
	if l.Digits != "" && to.Kind == types.KindDecimal && !strings.ContainsAny(l.Digits, "nN") {
		x = exactLiteral(x)
	}
	return fold(&plan.Cast{X: x, T: to, Try: try})
}

// fold computes calls and casts of literals. It returns e itself if e holds anything else, or fails.
func fold(e plan.Expr) plan.Expr {
	if call, ok := e.(*plan.Call); ok && call.Volatile || isLiteral(e) {
		return e
	}
	operands := slices.Clone(plan.Operands(e))
	for i := range operands {
		if operands[i] = fold(operands[i]); !isLiteral(operands[i]) {
			return e
		}
	}
	k, err := Bind(plan.WithOperands(e, operands), time.Time{})
	if err != nil {
		return e
	}
	args := make([]*vec.Vector, len(k.Operands))
	for i, operand := range k.Operands {
		l, ok := fold(operand).(*plan.Literal)
		if !ok {
			return e
		}
		args[i] = vec.Repeat(l.T, l.Value, 1)
	}
	result, failure := k.Run(nil, 1, args)
	if failure != nil {
		return e
	}
	return &plan.Literal{Value: result.Value(0), T: e.Type()}
}
