package dataflow

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow/types"
)

// MinMax makes Normalize map each column's extremes onto low and high.
func MinMax(low, high float64) Option { return Option{"MinMax", [2]float64{low, high}} }

// DecimalScaling makes Normalize divide by the least power of ten that brings every magnitude below 1.
func DecimalScaling() Option { return Option{name: "DecimalScaling"} }

// Normalize adds <column>_norm for each chosen column: its z-score over the whole input, or 0 if there is no spread.
// Options: MinMax, DecimalScaling.
func (f *Frame) Normalize(columns string, options ...Option) *Frame {
	return f.compose("Normalize", columns, func(in *Frame) (*Frame, error) {
		return in.NormalizeWith(columns, in.Scaling(columns, options...)), nil
	})
}

// Scaling gives the statistics of Normalize as one row, to use on other data or to invert. For each column it has
// <column>_centre, _spread and _base, such that the scaled value is base + (x - centre) / spread.
func (f *Frame) Scaling(columns string, options ...Option) *Frame {
	return f.compose("Scaling", columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "MinMax", "DecimalScaling")
		if err != nil {
			return nil, err
		}
		method, err := given.oneOf("MinMax", "DecimalScaling")
		if err != nil {
			return nil, err
		}
		onto := valueOr(given, "MinMax", [2]float64{0, 1})
		if !(onto[0] < onto[1]) {
			return nil, fmt.Errorf("in MinMax, %v must be below %v", onto[0], onto[1])
		}
		scaled, err := in.chooseNumbers(columns)
		return in.Agg(list(scaled, func(c types.Field) string {
			x := "cast(" + quote(c.Name) + " as float64)"
			centre, spread := "avg("+x+")", "if(min("+x+") < max("+x+"), stddev("+x+"), 0)"
			switch method {
			case "MinMax":
				centre, spread = "min("+x+")", fmt.Sprintf("(max(%[1]s) - min(%[1]s)) / :width", x)
			case "DecimalScaling":
				// The logarithm of a value just under a power of ten may round up to it.
				digits := fmt.Sprintf("greatest(floor(log10(max(abs(%s)))), 0)", x)
				centre, spread = "0.0", fmt.Sprintf("pow(10, %[1]s + if(max(abs(%s)) >= pow(10, %[1]s), 1, 0))", digits, x)
			}
			return fmt.Sprintf("%s as %s, %s as %s, :base as %s",
				centre, quote(c.Name+"_centre"), spread, quote(c.Name+"_spread"), quote(c.Name+"_base"))
		}), map[string]any{"base": onto[0], "width": onto[1] - onto[0]}), err
	})
}

// NormalizeWith is Normalize with statistics from Scaling, such as those of the training data.
func (f *Frame) NormalizeWith(columns string, scaling *Frame) *Frame {
	return f.rescale("NormalizeWith", columns, scaling, "", "_norm", "%[4]s + if(%[3]s = 0, %[1]s * 0, (%[1]s - %[2]s) / %[3]s)")
}

// Denormalize undoes NormalizeWith: it computes each listed column from its <column>_norm.
func (f *Frame) Denormalize(columns string, scaling *Frame) *Frame {
	return f.rescale("Denormalize", columns, scaling, "_norm", "", "%[2]s + (%[1]s - %[4]s) * %[3]s")
}

// rescale computes <column><to> from <column><from>, by a formula of the value, centre, spread and base.
func (f *Frame) rescale(verb, columns string, scaling *Frame, from, to, formula string) *Frame {
	return composed(verb, columns, []*Frame{f, scaling}, func(in []*Frame) (*Frame, error) {
		targets, err := in[0].withoutSuffix(from).chooseNumbers(columns)
		if err != nil {
			return nil, err
		}
		name := scratch(in...)
		var statistics, working, items []string
		for _, c := range targets {
			if err := mustBeNew(in[0].Schema(), c.Name+to); err != nil && to != "" {
				return nil, err
			}
			operands := []any{"cast(" + quote(c.Name+from) + " as float64)"}
			for _, part := range []string{"_centre", "_spread", "_base"} {
				held := name(c.Name + part)
				// An aggregate makes sure of one row, so that the input's rows are never multiplied.
				statistics = append(statistics, fmt.Sprintf("if(count(*) = 1, min(%s), error('the scaling must be one row')) as %s", quote(c.Name+part), held))
				working, operands = append(working, held), append(operands, held)
			}
			items = append(items, fmt.Sprintf(formula, operands...)+" as "+quote(c.Name+to))
		}
		return in[0].beside(in[1].Agg(commas(statistics...))).Derive(commas(items...)).Drop(commas(working...)), nil
	})
}

// withoutSuffix gives the columns whose names end in suffix, named without it.
func (f *Frame) withoutSuffix(suffix string) *Frame {
	return f.compose("", "", func(in *Frame) (*Frame, error) {
		columns, err := in.choose("matching('" + suffix + "$')")
		return in.Select(quoted(columns)).RenameMatching(suffix+"$", ""), err
	})
}
