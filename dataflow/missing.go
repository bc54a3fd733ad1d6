package dataflow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// MissingRule says what FillMissing does with the nulls of some columns.
type MissingRule struct {
	columns, action string
	value           any
}

// Fill is the rule to fill the chosen columns by one of these actions: "min", "max", "mean", "median" and "mode", of the
// whole input; "previous", "next" and "interpolate", in row order, which leave unreachable ends null;
// "drop", which drops the row; and "leave".
func Fill(columns, action string) MissingRule {
	return MissingRule{columns: columns, action: strings.ToLower(action)}
}

// FillWith is the rule to fill the chosen columns with a value, such as a statistic that you already have.
func FillWith(columns string, value any) MissingRule { return MissingRule{columns, "constant", value} }

// statistics are the actions that fill with an aggregate, and its name.
var statistics = map[string]string{"min": "min", "max": "max", "mean": "avg", "median": "median", "mode": "mode"}

// FillMissing treats nulls by the rules, keeping the rows' order. A rule that names a column beats one that chooses
// it by type or pattern, and otherwise the later rule wins. Mean, median and interpolate make integers float64.
func (f *Frame) FillMissing(rules ...MissingRule) *Frame {
	return f.compose("FillMissing", "", func(in *Frame) (*Frame, error) {
		repair, err := newRepair(in, rules)
		if err != nil {
			return nil, err
		}
		return repair.rows.Filter(repair.kept).Select(list(in.Schema(), func(c types.Field) string {
			return repair.filled(c) + " as " + quote(c.Name)
		})), nil
	})
}

// MissingReport gives one row that says what FillMissing does with these rules:
// rows_dropped, and <column>_filled for each column that is filled.
func (f *Frame) MissingReport(rules ...MissingRule) *Frame {
	return f.compose("MissingReport", "", func(in *Frame) (*Frame, error) {
		repair, err := newRepair(in, rules)
		if err != nil {
			return nil, err
		}
		counts := []string{"count(*) filter (where not (" + repair.kept + ")) as rows_dropped"}
		for _, c := range in.Schema() {
			if fill, ok := repair.fills[c.Name]; ok {
				counts = append(counts, fmt.Sprintf("count(%s) filter (where %s is null and %s) as %s",
					fill, quote(c.Name), repair.kept, quote(c.Name+"_filled")))
			}
		}
		return repair.rows.Agg(commas(counts...)), nil
	})
}

// repair is the input with a working column for each column's fill, and the condition of the rows that stay.
type repair struct {
	rows  *Frame
	fills map[string]string
	kept  string
}

func (r *repair) filled(c types.Field) string {
	if fill, ok := r.fills[c.Name]; ok {
		return "coalesce(" + quote(c.Name) + ", " + fill + ")"
	}
	return quote(c.Name)
}

func newRepair(in *Frame, rules []MissingRule) (*repair, error) {
	byColumn, err := rulesByColumn(in, rules)
	if err != nil {
		return nil, err
	}
	name, r := scratch(in), &repair{rows: in, fills: map[string]string{}, kept: "true"}
	position := name("position")
	var aggregates, derived []string
	var constants []any
	for _, c := range in.Schema() {
		rule, column, fill := byColumn[c.Name], quote(c.Name), name(c.Name)
		if slices.Contains([]string{"mean", "median", "interpolate"}, rule.action) && !c.Type.IsNumber() {
			return nil, fmt.Errorf("the action %s needs numbers, but the column %q is %s", rule.action, c.Name, c.Type)
		}
		switch rule.action {
		case "", "leave":
			continue
		case "drop":
			r.kept += " and " + column + " is not null"
			continue
		case "constant":
			derived, constants = append(derived, "coalesce("+column+", "+parameterFor(c.Type, rule.value)+") as "+fill), append(constants, rule.value)
		case "previous":
			derived = append(derived, previous(column)+" as "+fill)
		case "next":
			derived = append(derived, next(column)+" as "+fill)
		case "interpolate":
			known := fmt.Sprintf("if(%s is null, null, %s)", column, position)
			derived = append(derived, fmt.Sprintf("%[1]s + (%[2]s - %[1]s) * ((%[3]s - %[4]s) / (%[5]s - %[4]s)) as %[6]s",
				previous(column), next(column), position, previous(known), next(known), fill))
		default:
			aggregates = append(aggregates, statistics[rule.action]+"("+column+") as "+fill)
		}
		r.fills[c.Name] = fill
	}
	if len(derived) > 0 {
		r.rows = r.rows.numbered(position).Derive(commas(derived...), constants...)
	}
	if len(aggregates) > 0 {
		r.rows = r.rows.beside(in.Agg(commas(aggregates...)))
	}
	return r, nil
}

// parameterFor spares a column of numbers from being widened by a value that it can hold.
func parameterFor(t types.Type, value any) string {
	_, isText := value.(string)
	if _, err := convert.Store(t, value); err == nil && t.IsNumber() && !isText {
		return "cast(? as " + t.String() + ")"
	}
	return "?"
}

func previous(value string) string { return "last(" + value + ") " + over("", "", rowsSoFar) }
func next(value string) string     { return "first(" + value + ") " + over("", "", rowsToEnd) }

func rulesByColumn(in *Frame, rules []MissingRule) (map[string]MissingRule, error) {
	if len(rules) == 0 {
		return nil, errors.New("it takes at least one rule, from Fill or FillWith")
	}
	actions := append(slices.Sorted(maps.Keys(statistics)), "previous", "next", "interpolate", "drop", "leave", "constant")
	general, named := map[string]MissingRule{}, map[string]MissingRule{}
	for _, rule := range rules {
		if _, err := types.Find("action", rule.action, actions); err != nil {
			return nil, err
		}
		columns, err := in.chooseAny(rule.columns)
		if err != nil {
			return nil, err
		}
		rank := named
		if strings.TrimSpace(rule.columns) == "*" || selectorCall.MatchString(rule.columns) {
			rank = general
		}
		for _, column := range columns {
			rank[column.Name] = rule
		}
	}
	maps.Copy(general, named)
	return general, nil
}
