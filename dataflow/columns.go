package dataflow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Select gives exactly the listed columns or expressions, in that order: "origin, distance / 60 as hours".
func (f *Frame) Select(items string, args ...any) *Frame {
	return f.step("Select", items, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Select(step, in, items, args)
	})
}

// Derive adds columns from a list of "expression as name". An item may use those before it, and window functions.
// A name that exists is overwritten in place.
func (f *Frame) Derive(items string, args ...any) *Frame {
	return f.step("Derive", items, func(step plan.Step, in plan.Node) (plan.Node, error) {
		return bind.Derive(step, in, items, args)
	})
}

// DeriveOnly is Derive, but keeps only the derived columns.
func (f *Frame) DeriveOnly(items string, args ...any) *Frame {
	return f.compose("DeriveOnly", items, func(in *Frame) (*Frame, error) {
		parsed, err := bind.Items(items)
		var names []string
		for _, item := range parsed {
			if !slices.Contains(names, item.Name) {
				names = append(names, item.Name)
			}
		}
		return in.Derive(items, args...).Select(list(names, quote)), err
	})
}

// Columns keeps the chosen columns, such as "matching('^kwh_')" or "of_type(number)".
func (f *Frame) Columns(columns string) *Frame {
	return f.compose("Columns", columns, func(in *Frame) (*Frame, error) {
		kept, err := in.choose(columns)
		return in.Select(quoted(kept)), err
	})
}

// Drop removes the chosen columns.
func (f *Frame) Drop(columns string) *Frame {
	return f.compose("Drop", columns, func(in *Frame) (*Frame, error) {
		dropped, err := in.choose(columns)
		kept := without(in.Schema(), dropped...)
		if err == nil && len(kept) == 0 {
			err = fmt.Errorf("dropping %s leaves no column", columns)
		}
		return in.Select(quoted(kept)), err
	})
}

// Rename takes a list of "old as new". All happen at once, so "a as b, b as a" swaps.
func (f *Frame) Rename(pairs string) *Frame {
	return f.compose("Rename", pairs, func(in *Frame) (*Frame, error) {
		items, err := bind.Items(pairs)
		if err != nil {
			return nil, err
		}
		renames := map[string]string{}
		for _, item := range items {
			old, err := in.choose(item.Text)
			if err != nil {
				return nil, err
			}
			if _, twice := renames[old[0].Name]; twice || len(old) > 1 {
				return nil, fmt.Errorf("%s must be one column that is renamed once", item.Text)
			}
			renames[old[0].Name] = item.Name
		}
		return in.renamed(func(name string) string {
			if renamed, ok := renames[name]; ok {
				return renamed
			}
			return name
		})
	})
}

// RenameMatching replaces each match of a regular expression in the columns' names; $1 stands for a group.
func (f *Frame) RenameMatching(pattern, replacement string) *Frame {
	return f.compose("RenameMatching", pattern, func(in *Frame) (*Frame, error) {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		return in.renamed(func(name string) string { return compiled.ReplaceAllString(name, replacement) })
	})
}

func (f *Frame) renamed(rename func(string) string) (*Frame, error) {
	var items []string
	from := map[string]string{}
	for _, column := range f.Schema() {
		name := rename(column.Name)
		if other, clash := from[name]; clash {
			return nil, fmt.Errorf("both %q and %q would be named %q", other, column.Name, name)
		}
		from[name] = column.Name
		items = append(items, quote(column.Name)+" as "+quote(name))
	}
	return f.Select(strings.Join(items, ", ")), nil
}

// Index adds a column that numbers the rows from 1.
func (f *Frame) Index(name string) *Frame {
	return f.compose("Index", name, func(in *Frame) (*Frame, error) {
		return in.numbered(quote(name)), mustBeNew(in.Schema(), name)
	})
}

func (f *Frame) numbered(quotedName string) *Frame {
	return f.Derive("row_number() over () as " + quotedName)
}

// Suffix makes Across add columns, named with this ending, instead of overwriting.
func Suffix(ending string) Option { return Option{"Suffix", ending} }

// Across applies one expression to each chosen column, in which col stands for that column:
// Across("of_type(float64)", "round(col, 1)"). Every other name means the column as it was. Option: Suffix.
func (f *Frame) Across(columns, expression string, args ...any) *Frame {
	return f.compose("Across", expression, func(in *Frame) (*Frame, error) {
		params, options := splitArgs(args)
		given, err := accept(options, "Suffix")
		if err != nil {
			return nil, err
		}
		targets, err := in.choose(columns)
		if err != nil {
			return nil, err
		}
		var repeated []any
		for range targets {
			repeated = append(repeated, params...)
		}
		return in.replace(targets, valueOr(given, "Suffix", ""), func(column types.Field) string {
			return standingFor(expression, quote(column.Name))
		}, repeated...), nil
	})
}

// sqlToken matches what must be passed over whole when looking for a word: quoted text, comments and other words.
var sqlToken = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|--.*|(?s:/\\*.*?\\*/)|[:.]?[\\pL\\pN_]+")

func standingFor(expression, column string) string {
	return sqlToken.ReplaceAllStringFunc(expression, func(token string) string {
		if strings.EqualFold(token, "col") {
			return column
		}
		return token
	})
}

// replace computes a new value for each target, all from the input as it is, and stores it in place or under a suffix.
func (f *Frame) replace(targets types.Schema, suffix string, value func(types.Field) string, args ...any) *Frame {
	name, schema := scratch(f), f.Schema()
	var computed, stored, working []string
	for _, column := range targets {
		if suffix != "" {
			if err := mustBeNew(schema, column.Name+suffix); err != nil {
				return Failed(err)
			}
		}
		temporary := name(column.Name)
		working = append(working, temporary)
		computed = append(computed, "("+value(column)+"\n) as "+temporary)
		stored = append(stored, temporary+" as "+quote(column.Name+suffix))
	}
	return f.Derive(commas(computed...), args...).Derive(commas(stored...)).Drop(commas(working...))
}
