package dataflow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// Sort orders the rows by a list of names, expressions or 1-based positions, each with an optional desc and
// nulls first or last: Sort("delay desc, carrier"). Null is the highest value, and ties keep their order.
func (f *Frame) Sort(keys string, args ...any) *Frame {
	return f.step("Sort", keys, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Sort(step, in, keys, args, false)
	})
}

// AssertSorted fails the run at the first row that is out of order, and spares later sorts on these keys.
func (f *Frame) AssertSorted(keys string, args ...any) *Frame {
	return f.step("AssertSorted", keys, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Sort(step, in, keys, args, true)
	})
}

// Limit passes the first rows, and stops reading. After Sort, only that many rows are ever held.
func (f *Frame) Limit(count int64) *Frame {
	return f.slice("Limit", count, plan.Limit{Count: count})
}

// Offset skips the first rows.
func (f *Frame) Offset(count int64) *Frame {
	return f.slice("Offset", count, plan.Limit{Offset: count, Count: -1})
}

func (f *Frame) slice(verb string, count int64, limit plan.Limit) *Frame {
	return f.step(verb, strconv.FormatInt(count, 10), func(step plan.Step, in plan.Node) (plan.Node, error) {
		if count < 0 {
			return nil, fmt.Errorf("the number of rows cannot be negative, as %d is", count)
		}
		return &plan.Limit{Step: step, Input: in, Offset: limit.Offset, Count: limit.Count}, nil
	})
}

// Distinct keeps one row for each value of the keys, or with no keys ("") for each whole row, in no order.
// The survivor is the first under the option OrderBy, and ties go to the earliest row.
func (f *Frame) Distinct(keys string, options ...Option) *Frame {
	return f.compose("Distinct", keys, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "OrderBy")
		if err != nil {
			return nil, err
		}
		keys, order, err := in.window(keys, valueOr(given, "OrderBy", ""))
		if err != nil {
			return nil, err
		}
		if keys == "" {
			count := scratch(in)("copies")
			return in.GroupBy(quoted(in.Schema())).Agg("count(*) as " + count).Drop(count), nil
		}
		place := scratch(in)("place")
		ranked := in.Derive("row_number() " + over(keys, order, "") + " as " + place)
		return ranked.inAnyOrder().Filter(place + " = 1").Drop(place), nil
	})
}

// keys returns keys that are written as for Sort with each position, and *, spelt out, since a window takes a number
// for a constant.
func (f *Frame) keys(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	if strings.TrimSpace(text) == "*" {
		return quoted(f.Schema()), nil
	}
	if err := f.Sort(text).Err(); err != nil {
		return "", err
	}
	orders, _, err := syntax.ParseOrder(text)
	for _, order := range slices.Backward(orders) {
		if number, ok := order.Expr.(*syntax.Number); ok {
			position, _ := strconv.Atoi(number.Text) // Sort has checked it
			text = text[:number.Start] + quote(f.Schema()[position-1].Name) + text[number.End:]
		}
	}
	return text, err
}

// window returns the keys of a window's groups and of its order.
func (f *Frame) window(groups, order string) (_, _ string, err error) {
	if groups, err = f.keys(groups); err == nil {
		order, err = f.keys(order)
	}
	return groups, order, err
}

// inAnyOrder frees the window that the last Derive made from keeping the rows' order.
func (f *Frame) inAnyOrder() *Frame {
	return f.step("", "", func(_ plan.Step, in plan.Node) (plan.Node, error) { return withFreeWindow(in), nil })
}

func withFreeWindow(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return plan.WithInputs(n, withFreeWindow(n.Input))
	case *plan.Window:
		free := *n
		free.AnyOrder = true
		return &free
	}
	return n
}

// Dense makes Rank leave no gap after a tie: 1, 2, 2, 3.
func Dense() Option { return Option{name: "Dense"} }

// Ordinal makes Rank break ties by input order: 1, 2, 3, 4.
func Ordinal() Option { return Option{name: "Ordinal"} }

// Rank adds the column rank, in which 5, 7, 7, 9 become 1, 2, 2, 4. The keys are written as for Sort.
// The result is sorted by the groups, then the keys. Options: By, As, Dense, Ordinal.
func (f *Frame) Rank(keys string, options ...Option) *Frame {
	return f.compose("Rank", keys, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "By", "As", "Dense", "Ordinal")
		if err != nil {
			return nil, err
		}
		groups, keys, err := in.window(valueOr(given, "By", ""), keys)
		if err != nil {
			return nil, err
		} else if keys == "" {
			return nil, errors.New("name the keys to rank by")
		}
		mode, err := given.oneOf("Dense", "Ordinal")
		function := map[string]string{"": "rank", "Dense": "dense_rank", "Ordinal": "row_number"}[mode]
		name := valueOr(given, "As", "rank")
		if err == nil {
			err = mustBeNew(in.Schema(), name)
		}
		return in.Derive(function + "() " + over(groups, keys, "") + " as " + quote(name)).Sort(commas(groups, keys)), err
	})
}
