package dataflow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

type valueFamily struct{ name, columns string }

type keyFamily struct {
	name   string
	labels []string
}

// Values is a value family of Unpivot: the output column name takes each of the chosen columns in turn.
func Values(name, columns string) Option { return Option{"Values", valueFamily{name, columns}} }

// Key is the key family of Unpivot: the output column name takes each label in turn.
// With no labels, they are the names of the first value family's columns.
func Key(name string, labels ...string) Option { return Option{"Key", keyFamily{name, labels}} }

// Carry chooses the columns that Unpivot repeats, instead of all that are in no family. With "" it repeats none.
func Carry(columns string) Option { return Option{"Carry", columns} }

// Unpivot turns columns into rows, in order: Unpivot(Key("quarter"), Values("sold", "Q1, Q2")). Output row i takes
// element i of every family. Without Key, a row whose values are all null is left out. Options: Values, Key, Carry.
func (f *Frame) Unpivot(options ...Option) *Frame {
	families := all[valueFamily](options, "Values")
	return f.compose("Unpivot", list(families, func(v valueFamily) string { return v.name }), func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Values", "Key", "Carry")
		keys := all[keyFamily](given, "Key")
		switch {
		case err != nil:
			return nil, err
		case len(families) == 0 || len(keys) > 1:
			return nil, errors.New("it takes at least one Values option, and at most one Key")
		}
		element, carried := scratch(in)("element"), in.Schema()
		var first types.Schema
		var names, items, present []string
		for _, family := range families {
			columns, err := in.choose(family.columns)
			if err != nil {
				return nil, err
			}
			if first == nil {
				first = columns
			}
			if err := family.check(columns, len(first)); err != nil {
				return nil, err
			}
			carried, names = without(carried, columns...), append(names, family.name)
			items = append(items, fmt.Sprintf("choose(%s, %s) as %s", element, quoted(columns), quote(family.name)))
			present = append(present, quote(family.name)+" is not null")
		}
		if selector := valueOr(given, "Carry", "*"); selector == "" {
			carried = nil
		} else if given.has("Carry") {
			if carried, err = in.choose(selector); err != nil {
				return nil, err
			}
		}
		repeated := in.expand(fmt.Sprint(len(first)), element, 0)
		if len(keys) == 0 {
			return repeated.Select(commas(quoted(carried), commas(items...))).Filter(strings.Join(present, " or ")), mustBeNew(carried, names...)
		}
		labels := keys[0].labels
		if len(labels) == 0 {
			labels = first.Names()
		} else if len(labels) != len(first) {
			return nil, fmt.Errorf("the key %q has %d labels for %d columns", keys[0].name, len(labels), len(first))
		}
		key := fmt.Sprintf("choose(%s, %s) as %s", element, list(labels, literal), quote(keys[0].name))
		return repeated.Select(commas(quoted(carried), key, commas(items...))), mustBeNew(carried, append(names, keys[0].name)...)
	})
}

func (v valueFamily) check(columns types.Schema, length int) error {
	if len(columns) != length {
		return fmt.Errorf("the family %q has %d columns, but the first has %d", v.name, len(columns), length)
	}
	_, err := commonType(columns)
	return err
}

func commonType(columns types.Schema) (types.Type, error) {
	common := types.Null
	for _, column := range columns {
		wider, ok := types.Common(common, column.Type)
		if !ok {
			return common, fmt.Errorf("the column %q is %s, which has no common type with %s", column.Name, column.Type, common)
		}
		common = wider
	}
	return common, nil
}

// Outer makes Explode keep a row whose list is empty or null, with a null element.
func Outer() Option { return Option{name: "Outer"} }

// Explode gives one row for each element of a list column, in order. The fields of a struct, or of a list's structs,
// become columns. Option: Outer.
func (f *Frame) Explode(column string, options ...Option) *Frame {
	return f.compose("Explode", column, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Outer")
		if err != nil {
			return nil, err
		}
		target, err := in.column(column)
		if err != nil {
			return nil, err
		}
		if !target.Type.IsNested() {
			return nil, fmt.Errorf("the column %q is %s, not a list or a struct", target.Name, target.Type)
		}
		rows, value, t := in, quote(target.Name), target.Type
		if t.Kind == types.KindList {
			element, count := scratch(in)("element"), "list_length("+value+")"
			if given.has("Outer") {
				count = "greatest(" + count + ", 1)"
			}
			rows, t = in.expand(count, element, 0).Derive(fmt.Sprintf("list_element(%[1]s, %s + 1) as %[1]s", value, element)), t.Elem()
		}
		taken := types.Names{}
		for _, other := range without(in.Schema(), target) {
			taken.Claim(other.Name)
		}
		return rows.Select(list(in.Schema(), func(c types.Field) string {
			if c.Name != target.Name || t.Kind != types.KindStruct {
				return quote(c.Name)
			}
			return list(t.Fields, func(field types.Field) string {
				return fmt.Sprintf("struct_field(%s, %s) as %s", value, literal(field.Name), quote(taken.Claim(field.Name)))
			})
		})), nil
	})
}
