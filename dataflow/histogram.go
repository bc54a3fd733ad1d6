package dataflow

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow/types"
)

// AdaptiveHistogram summarises a number in one pass as at most that many rows of centre and count, sorted by centre.
// While there are too many bins, the two nearest fuse. Null and non-finite values are in no bin: every row has their
// number in the column skipped.
func (f *Frame) AdaptiveHistogram(value string, bins int) *Frame {
	return f.compose("AdaptiveHistogram", fmt.Sprint(value, ", ", bins), func(in *Frame) (*Frame, error) {
		if _, err := in.typeOf(value); err != nil {
			return nil, err
		}
		return in.Select(value+" as x").
			Agg("adaptive_histogram(x, ?) as bin, count(*) - count(*) filter (where is_finite(cast(x as float64))) as skipped", bins).
			Explode("bin"), nil
	})
}

// Extremes gives BinsFromCentres the least and the greatest value of the data, as its outer edges.
func Extremes(low, high float64) Option { return Option{"Extremes", [2]float64{low, high}} }

// BinsFromCentres turns bins that are known by their centres into bars: low, high, count and height, which is the
// count for each unit of width. Inner edges are midpoints, and outer ones are mirrored. Columns names either a centre
// and a count, or one column of Hive's histogram_numeric: a list of x and y, or its JSON text. Option: Extremes.
func (f *Frame) BinsFromCentres(columns string, options ...Option) *Frame {
	return f.compose("BinsFromCentres", columns, func(in *Frame) (*Frame, error) {
		given, err := accept(options, "Extremes")
		if err != nil {
			return nil, err
		}
		pairs, err := centresAndCounts(in.Select(columns))
		if err != nil {
			return nil, err
		}
		var lowest, highest any
		if extremes := all[[2]float64](given, "Extremes"); len(extremes) > 0 {
			lowest, highest = extremes[0][0], extremes[0][1]
		}
		return pairs.Filter("centre is not null").GroupBy("centre").Agg(`sum(n) as "count"`).
			Derive("(lag(centre, 1) over (order by centre) + centre) / 2 as below, (lead(centre, 1) over (order by centre) + centre) / 2 as above").
			Derive("coalesce(below, ?, 2 * centre - above, centre - 0.5) as low, coalesce(above, ?, 2 * centre - below, centre + 0.5) as high", lowest, highest).
			Sort("centre").Select(`low, high, "count", "count" / (high - low) as height`), nil
	})
}

// centresAndCounts returns the columns centre and n.
func centresAndCounts(f *Frame) (*Frame, error) {
	schema := f.Schema()
	switch {
	case f.Err() != nil:
		return f, nil
	case len(schema) == 2 && schema[0].Type.IsNumber() && schema[1].Type.IsNumber():
		return f.Select(fmt.Sprintf("cast(%s as float64) as centre, %s as n", quote(schema[0].Name), quote(schema[1].Name))), nil
	case len(schema) == 1 && schema[0].Type.IsNested():
		return centresAndCounts(f.Explode(schema[0].Name))
	case len(schema) == 1 && schema[0].Type.Kind == types.KindString:
		return f.Select(quote(schema[0].Name)+" as bins").expand("regexp_count(bins, '[{]')", "i", 0).
			Select(`cast(json_get(bins, '$[' || cast(i as string) || '].x') as float64) as centre,
				cast(json_get(bins, '$[' || cast(i as string) || '].y') as float64) as n`), nil
	}
	return nil, fmt.Errorf("it takes a centre and a count, or one column of histogram_numeric, not %s", schema)
}
