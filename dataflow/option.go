package dataflow

import (
	"fmt"
	"slices"
	"strings"
)

// Option adjusts a verb. Each verb's comment lists those that it takes, and any other is an error.
type Option struct {
	name  string
	value any
}

// As names the column that a verb adds.
func As(name string) Option { return Option{"As", name} }

// By applies a verb to each group of rows with equal keys, which are a list of expressions.
func By(keys string) Option { return Option{"By", keys} }

// OrderBy gives the order that a verb goes by, written as for Sort.
func OrderBy(keys string) Option { return Option{"OrderBy", keys} }

// AsText asks for text: month and day names from DateParts, or every value as a string from Transpose.
func AsText() Option { return Option{name: "AsText"} }

// MaxRows changes how many rows a cross join or a burst may give, from DefaultMaxRows. Zero lifts the limit.
func MaxRows(rows int64) Option { return Option{"MaxRows", rows} }

// DefaultMaxRows stops a cross join or a burst that was not meant to be so large.
const DefaultMaxRows int64 = 1_000_000_000

// chosen is the options that a verb was given.
type chosen []Option

// accept checks that a verb takes each of the options.
func accept(options []Option, names ...string) (chosen, error) {
	for _, option := range options {
		if !slices.Contains(names, option.name) {
			return nil, fmt.Errorf("the option %s does not apply here; these do: %s", option.name, strings.Join(names, ", "))
		}
	}
	return options, nil
}

func (c chosen) has(name string) bool {
	return slices.ContainsFunc(c, func(option Option) bool { return option.name == name })
}

// oneOf returns which of some alternatives was given, or "" if none was.
func (c chosen) oneOf(names ...string) (string, error) {
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.has(name) })
	if len(given) > 1 {
		return "", fmt.Errorf("the options %s and %s exclude each other", given[0], given[1])
	}
	return strings.Join(given, ""), nil
}

// all returns the value of each option with that name.
func all[T any](c chosen, name string) []T {
	var values []T
	for _, option := range c {
		if option.name == name {
			value, _ := option.value.(T) // a nil value is the zero T
			values = append(values, value)
		}
	}
	return values
}

// valueOr returns the value of the last option with that name, or otherwise.
func valueOr[T any](c chosen, name string, otherwise T) T {
	if values := all[T](c, name); len(values) > 0 {
		return values[len(values)-1]
	}
	return otherwise
}

// splitArgs parts a verb's options from the parameters of its expression.
func splitArgs(args []any) (params []any, options []Option) {
	for _, arg := range args {
		if option, ok := arg.(Option); ok {
			options = append(options, option)
		} else {
			params = append(params, arg)
		}
	}
	return params, options
}
