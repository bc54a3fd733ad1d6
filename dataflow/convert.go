package dataflow

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

type columnPattern struct{ column, pattern string }

// Pattern gives the format of one column's text in a conversion: strftime for dates and times, such as %d.%m.%Y,
// and for numbers what parse_number takes.
func Pattern(column, pattern string) Option { return Option{"Pattern", columnPattern{column, pattern}} }

// OrNull makes a value that cannot be converted null, instead of failing the run.
func OrNull() Option { return Option{name: "OrNull"} }

// Convert changes the types of columns, as CAST does: Convert("zip string, born date"). Options: Pattern, OrNull.
func (f *Frame) Convert(columns string, options ...Option) *Frame {
	return f.compose("Convert", columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Pattern", "OrNull")
		if err != nil {
			return nil, err
		}
		targets, converted, err := in.conversions(columns, given, given.has("OrNull"))
		if err != nil {
			return nil, err
		}
		return in.replace(targets, "", converted), nil
	})
}

// ConvertRejects is Convert, but a row with a bad value goes, unconverted, to rejects. Option: Pattern.
func (f *Frame) ConvertRejects(columns string, options ...Option) (converted, rejects *Frame) {
	side := func(good bool) *Frame {
		return f.compose("ConvertRejects", columns, func(in *Frame) (*Frame, error) {
			given, err := accept(options, "Pattern")
			if err != nil {
				return nil, err
			}
			targets, tried, err := in.conversions(columns, given, true)
			if err != nil {
				return nil, err
			}
			var tests []string
			for _, column := range targets {
				tests = append(tests, fmt.Sprintf("(%s is null or %s is not null)", quote(column.Name), tried(column)))
			}
			fits := strings.Join(tests, " and ")
			if good {
				return in.Filter(fits).replace(targets, "", tried), nil
			}
			return in.Filter("not (" + fits + ")"), nil
		})
	}
	return side(true), side(false)
}

// conversions returns the columns that a list of names and types concerns, and the expression that converts each.
func (f *Frame) conversions(columns string, given chosen, try bool) (types.Schema, func(types.Field) string, error) {
	wanted, err := types.ParseSchema(columns)
	if err != nil {
		return nil, nil, err
	}
	patterns, err := patternsFor(wanted, given)
	if err != nil {
		return nil, nil, err
	}
	targets, expressions := make(types.Schema, len(wanted)), map[string]string{}
	for i, to := range wanted {
		if targets[i], err = f.column(to.Name); err != nil {
			return nil, nil, err
		}
		expressions[targets[i].Name] = conversion(targets[i], to.Type, patterns[i], try)
	}
	return targets, func(column types.Field) string { return expressions[column.Name] }, nil
}

// patternsFor returns the Pattern of each column, or "" where it has none.
func patternsFor(columns types.Schema, given chosen) ([]string, error) {
	patterns := make([]string, len(columns))
	for _, option := range all[columnPattern](given, "Pattern") {
		i, err := columns.Find(option.column)
		if err != nil {
			return nil, fmt.Errorf("in Pattern: %w", err)
		}
		patterns[i] = option.pattern
	}
	return patterns, nil
}

func conversion(from types.Field, to types.Type, pattern string, try bool) string {
	value, prefix := quote(from.Name), ""
	if try {
		prefix = "try_"
	}
	fromText, toText := from.Type.Kind == types.KindString, to.Kind == types.KindString
	if pattern != "" && from.Type.IsInteger() && to.IsTemporal() { // such as 20130131
		value, fromText = "cast("+value+" as string)", true
	}
	switch {
	case pattern == "" || fromText == toText:
	case toText:
		value = fmt.Sprintf("format(%s, %s)", value, literal(pattern))
	case to.IsTemporal():
		value = fmt.Sprintf("%sparse_%s(%s, %s)", prefix, to.Kind, value, literal(pattern))
	case to.Kind == types.KindDecimal:
		value = fmt.Sprintf("%splain_number(%s, %s)", prefix, value, literal(pattern))
	case to.IsInteger():
		value = fmt.Sprintf("%[1]scast(%[1]splain_number(%s, %s) as decimal(38,18))", prefix, value, literal(pattern))
	default:
		value = fmt.Sprintf("%sparse_number(%s, %s)", prefix, value, literal(pattern))
	}
	return fmt.Sprintf("%scast(%s as %s)", prefix, value, to)
}
