package dataflow

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/types"
)

// InZone makes DateParts read the clock of this IANA zone. A timestamp without a zone is taken to be in UTC.
func InZone(zone string) Option { return Option{"InZone", zone} }

// DateParts adds parts of a date, time or timestamp: DateParts("takeoff", "year, day_of_week as weekday"). The parts
// are year, quarter, month, day, day_of_year, day_of_week (Monday is 1), week, iso_year, hour, minute, second,
// millisecond, microsecond, minute_of_day and epoch. Unnamed, a part is <column>_<part>. Options: InZone, AsText.
func (f *Frame) DateParts(column, parts string, options ...Option) *Frame {
	return f.compose("DateParts", column+": "+parts, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "InZone", "AsText")
		if err != nil {
			return nil, err
		}
		source, err := in.column(column)
		if err != nil {
			return nil, err
		}
		moment := quote(source.Name)
		if given.has("InZone") && source.Type.Kind == types.KindTimestamp {
			if source.Type.Zone == "" {
				moment = "at_zone(" + moment + ", 'UTC')"
			}
			moment = "at_zone(" + moment + ", " + literal(valueOr(given, "InZone", "")) + ")"
		}
		items, err := bind.Items(parts)
		working := scratch(in)("moment") // a part may overwrite the source
		var unnamed []string
		derived := list(items, func(item bind.Item) string {
			part, name := strings.ToLower(item.Text), item.Name
			if name == item.Text {
				name = source.Name + "_" + part
				unnamed = append(unnamed, name)
			}
			return datePart(part, working, given.has("AsText")) + " as " + quote(name)
		})
		return in.Derive(moment + " as " + working).Derive(derived).Drop(working), cmp.Or(err, mustBeNew(in.Schema(), unnamed...))
	})
}

func datePart(part, moment string, asText bool) string {
	number := fmt.Sprintf("date_part(%s, %s)", literal(part), moment)
	switch {
	case !asText:
		return number
	case part == "month":
		return "month_name(" + moment + ")"
	case part == "day_of_week":
		return "day_name(" + moment + ")"
	}
	return "cast(" + number + " as string)"
}

// Fractional makes TimeDiff give a float64 that includes the part of a unit. It serves units up to week.
func Fractional() Option { return Option{name: "Fractional"} }

// TimeDiff adds the column name, which counts the completed units from start to end. Each side is an expression, such
// as a column, date '2013-01-01' or now(). The units are microsecond, millisecond, second, minute, hour, day, week,
// month, quarter and year. Option: Fractional.
func (f *Frame) TimeDiff(name, unit, start, end string, args ...any) *Frame {
	return f.compose("TimeDiff", commas(unit, start, end), func(in *Frame) (*Frame, error) {
		params, options := splitArgs(args)
		given, err := accept(options, "Fractional")
		function := "time_diff"
		if given.has("Fractional") {
			function += "_fractional"
		}
		return in.Derive(fmt.Sprintf("%s(%s, %s, %s) as %s", function, literal(unit), start, end, quote(name)), params...), err
	})
}

// FiscalStart makes the years of YearToDate begin in this month, from 1 to 12.
func FiscalStart(month int) Option { return Option{"FiscalStart", month} }

// AtMonth makes YearToDate give just one row for each year and group: the year in which it began,
// and the totals up to the end of this month. A year that has no row in that month gives none.
func AtMonth(month int) Option { return Option{"AtMonth", month} }

// YearToDate adds <column>_YTD for each chosen column: a running sum in the order of date, which restarts every year.
// A null adds nothing, and a row without a date has no total. Options: By, FiscalStart, AtMonth.
func (f *Frame) YearToDate(date, columns string, options ...Option) *Frame {
	return f.compose("YearToDate", date+": "+columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "By", "FiscalStart", "AtMonth")
		if err != nil {
			return nil, err
		}
		first, last := valueOr(given, "FiscalStart", 1), valueOr(given, "AtMonth", 12)
		if min(first, last) < 1 || max(first, last) > 12 {
			return nil, fmt.Errorf("months are numbered from 1 to 12")
		}
		groups, err := in.keys(valueOr(given, "By", ""))
		if err != nil {
			return nil, err
		}
		summed, err := in.chooseNumbers(columns)
		year := fmt.Sprintf("year(%[1]s) - if(month(%[1]s) < %d, 1, 0)", date, first)
		if !given.has("AtMonth") {
			return in.replace(summed, "_YTD", func(c types.Field) string {
				return fmt.Sprintf("if((%s) is null, null, %s)", date, runningSum(c, commas(groups, year), date))
			}), err
		}
		reached := scratch(in)("reached")
		totals := list(summed, func(c types.Field) string {
			return fmt.Sprintf("coalesce(sum(%s), 0) as %s", quote(c.Name), quote(c.Name+"_YTD"))
		})
		years := in.Filter(fmt.Sprintf("(month(%s) + %d) %% 12 <= %d", date, 12-first, (last+12-first)%12)).
			GroupBy(commas(groups, year+` as "year"`)).Agg(fmt.Sprintf("%s, count(*) filter (where month(%s) = %d) as %s", totals, date, last, reached)).
			Filter(reached + " > 0").Drop(reached)
		schema := years.Schema()
		return years.Sort(quoted(schema[:max(0, len(schema)-len(summed))])), err
	})
}

// RunningTotal adds <column>_total for each chosen column: the sum up to and including the row, where a null adds
// nothing. Options: OrderBy, without which input order counts, and By.
func (f *Frame) RunningTotal(columns string, options ...Option) *Frame {
	return f.compose("RunningTotal", columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "By", "OrderBy")
		if err != nil {
			return nil, err
		}
		groups, order, err := in.window(valueOr(given, "By", ""), valueOr(given, "OrderBy", ""))
		if err != nil {
			return nil, err
		}
		summed, err := in.chooseNumbers(columns)
		return in.replace(summed, "_total", func(c types.Field) string { return runningSum(c, groups, order) }), err
	})
}

func runningSum(column types.Field, groups, order string) string {
	return fmt.Sprintf("coalesce(sum(%s) %s, 0)", quote(column.Name), over(groups, order, rowsSoFar))
}
