package dataflow

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// Filter keeps the rows for which the condition is true: Filter("year = ? and air_time > 0", 2013).
func (f *Frame) Filter(condition string, args ...any) *Frame {
	return f.step("Filter", condition, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Filter(step, in, condition, args)
	})
}

// FilterRejects is Filter with a second output: every other row, including those where the condition is null.
// Run together, both come from one pass.
func (f *Frame) FilterRejects(condition string, args ...any) (kept, rejects *Frame) {
	kept = f.Filter(condition, args...)
	if kept.Err() != nil {
		return kept, kept
	}
	// The verdict is computed once for both, so that they agree even on a condition such as random() < 0.5.
	verdict := scratch(f)("kept")
	judged := f.compose("Filter", condition, func(in *Frame) (*Frame, error) {
		return in.Derive("coalesce(("+condition+"\n), false) as "+verdict, args...), nil
	})
	side := func(test string) *Frame {
		return judged.compose("Filter", condition, func(in *Frame) (*Frame, error) { return in.Filter(test).Drop(verdict), nil })
	}
	return side(verdict), side("not " + verdict)
}

// Condition tests one column. Test is =, <>, <, <=, >, >=, "is null", "is not null", "like", "regex",
// "in" with a slice as its Value, or "between" with a slice of two.
type Condition struct {
	Column, Test string
	Value        any
}

// Conditions is a filter as a list, the way that a form would give it.
type Conditions struct {
	tests []Condition
	joint string
}

// All is true where each condition is.
func All(conditions ...Condition) Conditions { return Conditions{conditions, " and "} }

// Any is true where at least one condition is.
func Any(conditions ...Condition) Conditions { return Conditions{conditions, " or "} }

// FilterBy is FilterRejects for a list of conditions.
func (f *Frame) FilterBy(conditions Conditions) (kept, rejects *Frame) {
	expression, err := conditions.Expression()
	if err != nil {
		failed := Failed(fmt.Errorf("FilterBy: %w", err))
		return failed, failed
	}
	return f.FilterRejects(expression)
}

// Expression returns the same filter as text for Filter.
func (c Conditions) Expression() (string, error) {
	if len(c.tests) == 0 {
		return "", errors.New("the list of conditions is empty")
	}
	parts := make([]string, len(c.tests))
	for i, condition := range c.tests {
		var err error
		if parts[i], err = condition.expression(); err != nil {
			return "", fmt.Errorf("the condition on %q: %w", condition.Column, err)
		}
	}
	return strings.Join(parts, c.joint), nil
}

func (c Condition) expression() (string, error) {
	column, test := quote(c.Column), strings.ToLower(strings.TrimSpace(c.Test))
	values, err := c.literals(test == "in" || test == "between")
	if err != nil {
		return "", err
	}
	switch test {
	case "is null", "is not null":
		return column + " " + test, nil
	case "=", "<>", "!=", "<", "<=", ">", ">=", "like":
		return column + " " + test + " " + values[0], nil
	case "regex":
		return "regexp_like(" + column + ", " + values[0] + ")", nil
	case "in":
		if len(values) == 0 {
			return "false", nil
		}
		return column + " in (" + commas(values...) + ")", nil
	case "between":
		if len(values) != 2 {
			return "", fmt.Errorf("between takes two values, not %d", len(values))
		}
		return column + " between " + values[0] + " and " + values[1], nil
	}
	return "", fmt.Errorf("unknown test %q; use =, <>, <, <=, >, >=, is null, is not null, in, between, like or regex", c.Test)
}

// literals returns the condition's value, or each of its values, as SQL.
func (c Condition) literals(several bool) ([]string, error) {
	values := []any{c.Value}
	if several {
		slice := reflect.ValueOf(c.Value)
		if slice.Kind() != reflect.Slice {
			return nil, fmt.Errorf("%s takes a slice, not %T", c.Test, c.Value)
		}
		values = make([]any, slice.Len())
		for i := range values {
			values[i] = slice.Index(i).Interface()
		}
	}
	texts := make([]string, len(values))
	for i, value := range values {
		constant, err := fn.Literal(value)
		if err != nil {
			return nil, err
		}
		texts[i] = plan.Format(constant)
	}
	return texts, nil
}
