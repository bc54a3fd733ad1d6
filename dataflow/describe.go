package dataflow

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow/types"
)

// describeBins is the length of the distribution that Describe gives.
const describeBins = 16

// Describe gives one row for each column: its type, count, nulls, distinct, min and max, and for numbers mean, stddev,
// q1, median, q3 and distribution, a list of the counts in equal bins from the least to the greatest finite value.
func (f *Frame) Describe() *Frame {
	return f.compose("Describe", "", func(in *Frame) (*Frame, error) {
		name, schema := scratch(in), in.Schema()
		var summary, binned, extremes []string
		families := map[string][]string{}
		add := func(to *[]string, statistic, expression string) string {
			held := name(fmt.Sprint(statistic, len(families[statistic])))
			*to, families[statistic] = append(*to, expression+" as "+held), append(families[statistic], held)
			return held
		}
		for _, c := range schema {
			for _, statistic := range described(c) {
				add(&summary, statistic[0], statistic[1])
			}
			if !c.Type.IsNumber() {
				add(&summary, "distribution", "cast(null as list(int64))")
				continue
			}
			x := fmt.Sprintf("if(is_finite(%[1]s), %[1]s, null)", "cast("+quote(c.Name)+" as float64)")
			low, high := add(&extremes, "low", "min("+x+")"), add(&extremes, "high", "max("+x+")")
			// Halved, so that the distance between extreme values cannot overflow.
			bin := add(&binned, "bin", fmt.Sprintf("if(%[1]s is null, null, cast(least(floor(coalesce((%[1]s / 2 - %[2]s / 2) / (%[3]s / 2 - %[2]s / 2), 0) * %[4]d), %[4]d - 1) as int64))",
				x, low, high, describeBins))
			counts := make([]string, describeBins)
			for i := range counts {
				counts[i] = fmt.Sprintf("count(*) filter (where %s = %d)", bin, i)
			}
			add(&summary, "distribution", "list_value("+commas(counts...)+")")
		}
		if len(binned) > 0 {
			in = in.Attach(commas(extremes...)).Derive(commas(binned...))
		}
		options := []Option{Carry(""), Key("column", schema.Names()...)}
		for _, statistic := range described(types.Field{}) {
			options = append(options, Values(statistic[0], commas(families[statistic[0]]...)))
		}
		return in.Agg(commas(summary...)).Unpivot(append(options, Values("distribution", commas(families["distribution"]...)))...), nil
	})
}

// described returns the name and the aggregate of each statistic of a column, which has one type for all columns.
func described(c types.Field) [][2]string {
	x := quote(c.Name)
	extreme := func(function string) string {
		if c.Type.IsNested() {
			return "cast(null as string)"
		}
		return "cast(" + function + "(" + x + ") as string)"
	}
	number := func(call string) string {
		if !c.Type.IsNumber() {
			return "cast(null as float64)"
		}
		return fmt.Sprintf(call, "cast("+x+" as float64)")
	}
	return [][2]string{
		{"type", literal(c.Type.String())},
		{"count", "count(" + x + ")"},
		{"nulls", "count(*) - count(" + x + ")"},
		{"distinct", "count(distinct " + x + ")"},
		{"mean", number("avg(%s)")},
		{"stddev", number("stddev(%s)")},
		{"min", extreme("min")},
		{"q1", number("quantile(%s, 0.25)")},
		{"median", number("quantile(%s, 0.5)")},
		{"q3", number("quantile(%s, 0.75)")},
		{"max", extreme("max")},
	}
}
