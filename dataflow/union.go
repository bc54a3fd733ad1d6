package dataflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// ByPosition makes UnionOf match columns by their place instead of their name.
func ByPosition() Option { return Option{name: "ByPosition"} }

// Onto makes UnionOf convert every input to the listed columns, such as "id int64, day date", and drop the others.
func Onto(columns string) Option { return Option{"Onto", columns} }

// Concatenate makes UnionOf give one input after another, even if all are sorted on the same keys.
func Concatenate() Option { return Option{name: "Concatenate"} }

// Union gives the rows of all the frames, duplicates included. Columns are matched by name and their types widened,
// and one that an input lacks is null there. Inputs that are all sorted on the same keys stay sorted.
func (f *Frame) Union(others ...*Frame) *Frame { return UnionOf(append([]*Frame{f}, others...)) }

// UnionOf is Union with options: ByPosition, Onto with Pattern, and Concatenate.
func UnionOf(frames []*Frame, options ...Option) *Frame {
	return composed("Union", "", slices.Clone(frames), func(in []*Frame) (*Frame, error) {
		given, err := accept(options, "ByPosition", "Onto", "Pattern", "Concatenate")
		if err != nil {
			return nil, err
		}
		mapping, err := given.oneOf("ByPosition", "Onto")
		switch {
		case err != nil:
			return nil, err
		case len(in) == 0:
			return nil, errors.New("there is no frame to unite")
		case mapping == "Onto":
			if in, err = allOnto(in, given); err != nil {
				return nil, err
			}
		case given.has("Pattern"):
			return nil, errors.New("the option Pattern needs Onto")
		}
		united := derived(plan.Step{}, in, func(step plan.Step, nodes []plan.Node) (plan.Node, error) {
			return bind.Union(step, nodes, mapping != "ByPosition")
		})
		if keys := sharedOrder(in, mapping == "ByPosition"); keys != "" && !given.has("Concatenate") {
			united = united.Sort(keys)
		}
		return united, nil
	})
}

func allOnto(frames []*Frame, given chosen) ([]*Frame, error) {
	schema, err := types.ParseSchema(valueOr(given, "Onto", ""))
	if err != nil {
		return nil, err
	}
	patterns, err := patternsFor(schema, given)
	if err != nil {
		return nil, err
	}
	converted := make([]*Frame, len(frames))
	for i, f := range frames {
		items := make([]string, len(schema))
		for j, to := range schema {
			value := fmt.Sprintf("cast(null as %s)", to.Type)
			if from, err := f.column(to.Name); err == nil {
				value = conversion(from, to.Type, patterns[j], false)
			} else if slices.ContainsFunc(f.Schema(), func(c types.Field) bool { return strings.EqualFold(c.Name, to.Name) }) {
				return nil, fmt.Errorf("input %d: %w", i+1, err) // ambiguous, not absent
			}
			items[j] = value + " as " + quote(to.Name)
		}
		converted[i] = f.Select(commas(items...))
		if err := converted[i].Err(); err != nil {
			return nil, fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	return converted, nil
}

// sharedOrder returns the leading sort keys that all the frames have, as text for Sort.
func sharedOrder(frames []*Frame, byPosition bool) string {
	var shared []string
	for i, f := range frames {
		var keys []string
		for _, order := range plan.FieldOrdering(f.Plan()) {
			key := quote(f.Schema()[order.Field].Name)
			if byPosition {
				key = fmt.Sprint(order.Field + 1)
			}
			keys = append(keys, key+direction(order))
		}
		if i == 0 {
			shared = keys
		}
		same := 0
		for same < min(len(shared), len(keys)) && shared[same] == keys[same] {
			same++
		}
		shared = shared[:same]
	}
	return commas(shared...)
}

func direction(order plan.FieldOrder) string {
	text := " asc"
	if order.Descending {
		text = " desc"
	}
	if order.NullsFirst {
		return text + " nulls first"
	}
	return text + " nulls last"
}
