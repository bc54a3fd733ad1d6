package plotting

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/plotting/internal/draw"
)

const (
	maxBins = 1000
	// outsideBins is the bin of values that are off the axis.
	outsideBins = -1_000_000
)

// binning is how a histogram is cut. At most one field is set, and the zero value chooses round edges.
type binning struct {
	count int
	width float64
	edges []float64
}

// Bins cuts a histogram into that many bins of one width, from the least value to the greatest.
func (c *Chart) Bins(count int) *Chart {
	if count < 1 || count > maxBins {
		return c.withBinning("Bins", binning{}, fmt.Errorf("a histogram has 1 to %d bins, not %d", maxBins, count))
	}
	return c.withBinning("Bins", binning{count: count}, nil)
}

// BinWidth cuts a histogram at the multiples of a width, which for dates and times is in seconds.
func (c *Chart) BinWidth(width float64) *Chart {
	if !isFinite(width) || width <= 0 {
		return c.withBinning("BinWidth", binning{}, fmt.Errorf("a bin's width must be above zero, not %g", width))
	}
	return c.withBinning("BinWidth", binning{width: width}, nil)
}

// Edges cuts a histogram at these ascending values. Values outside them are counted in a note.
func (c *Chart) Edges(edges ...float64) *Chart {
	var err error
	if len(edges) < 2 || len(edges) > maxBins+1 {
		err = fmt.Errorf("a histogram has 2 to %d edges, not %d", maxBins+1, len(edges))
	}
	for i, edge := range edges {
		if !isFinite(edge) || i > 0 && edge <= edges[i-1] {
			err = fmt.Errorf("edges must be finite and ascend, but edge %d is %g", i+1, edge)
			break
		}
	}
	return c.withBinning("Edges", binning{edges: slices.Clone(edges)}, err)
}

func (c *Chart) withBinning(option string, b binning, err error) *Chart {
	return c.option(option, func(c *Chart) { c.binning = b }).with(func(*Chart) error { return err })
}

// cut returns the number n of each key's rows in each bin, where a null bin is for a missing x,
// and the bins that are drawn, as bin, low and high.
func (b binning) cut(f *dataflow.Frame, k keys, x column, axis draw.Axis) (counts, bins *dataflow.Frame, err error) {
	plain := b.edges == nil && len(k) == 0 && axis.Scale != draw.Log && axis.From == nil && axis.To == nil && isLocal(f)
	value, t := x.drawable(axisOptions{log: axis.Scale == draw.Log}), x.t
	if plain {
		value = x.sql
	}
	values := f.Select(k.selected(x.position(value) + " as x"))
	switch {
	case b.edges != nil && t.IsTemporal():
		return nil, nil, errors.New("edges are numbers; for dates and times use Bins or BinWidth")
	case b.edges != nil && axis.Scale == draw.Log && b.edges[0] <= 0:
		return nil, nil, fmt.Errorf("a logarithmic axis has no place for the edge %g", b.edges[0])
	case b.width > 0 && axis.Scale == draw.Log:
		return nil, nil, errors.New("bins on a logarithmic axis have no one width; use Bins or Edges")
	case b.edges != nil:
		last := len(b.edges) - 1
		bin := fmt.Sprintf("case when x < %s or x > %s then -1 when x is not null then %s end",
			float(b.edges[0]), float(b.edges[last]), search(b.edges, 0, last))
		bins = dataflow.FromColumns("bin", sequence(last), "low", b.edges[:last], "high", b.edges[1:])
		return values.GroupBy(k.named(bin + " as bin")).Agg("count(*) as n"), bins, nil
	}
	counts, bins = b.cutEvenly(values, k, t, axis, plain)
	return counts, bins, nil
}

// search returns the bin of an x that is known to lie between two of the edges, by halving.
func search(edges []float64, from, to int) string {
	if to-from == 1 {
		return strconv.Itoa(from)
	}
	middle := (from + to) / 2
	return fmt.Sprintf("case when x < %s then %s else %s end", float(edges[middle]), search(edges, from, middle), search(edges, middle, to))
}

func sequence(n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return numbers
}

// ruler writes the arithmetic of evenly spaced edges, over the columns origin, stride and divisor.
// Edge k is (origin + k × stride) / divisor: a width of 0.1 is a stride of 1 over 10, so its third edge is exactly 0.3.
type ruler struct{ log bool }

func (r ruler) edge(k string) string {
	edge := "(origin + " + k + " * stride) / divisor"
	if r.log {
		return "pow(10, " + edge + ")"
	}
	return edge
}

// bin finds the nearest edge and then compares with it, so that rounding cannot put a value on its wrong side.
func (r ruler) bin(x string) string {
	nearest := "floor(" + axisOptions{log: r.log}.spacing(x) + " * per_stride + shift)"
	return fmt.Sprintf("%[1]s - cast(%[2]s < %[3]s as int32)", nearest, x, r.edge(nearest))
}

// cutEvenly is cut for rows of keys and a float x. Plain says that the local loops can count them.
func (b binning) cutEvenly(values *dataflow.Frame, k keys, t types.Type, axis draw.Axis, plain bool) (counts, bins *dataflow.Frame) {
	const conversion = "divisor / stride as per_stride, 0.5 - origin / stride as shift"
	r, options := ruler{axis.Scale == draw.Log}, axisOptions{log: axis.Scale == draw.Log}
	grid := values.Filter(within(axis, "x")).Agg("min(x) as least, max(x) as most, count(x) as n")
	if plain {
		grid = localExtent(values)
	}
	grid = grid.Derive(options.spacing("least") + " as from_at, " + options.spacing("most") + " as to_at").
		Derive(b.spacing(t, r.log)).Derive(conversion)
	var ruled *dataflow.Frame
	if b.width > 0 { // the edges do not depend on the data, which is then read only once
		ruled = values.Derive(b.spacing(t, r.log)).Derive(conversion)
	} else {
		ruled = keys{}.attach(values, grid, "origin, stride, divisor, per_stride, shift")
	}
	bin := r.bin("x")
	if b.count > 0 && (axis.From != nil || axis.To != nil) {
		bin = fmt.Sprintf("case when %s then %s else %d end", within(axis, "x"), bin, outsideBins)
	}
	if plain {
		counts = localCounts(ruled)
	} else {
		counts = ruled.GroupBy(k.named(bin + " as bin")).Agg("count(*) as n")
	}
	numbers := dataflow.FromColumns("i", sequence(maxBins))
	if b.count == 0 {
		grid = grid.Derive(r.bin("least")+" as first_bin, "+r.bin("most")+" as last_bin").
			Derive("case when last_bin - first_bin >= ? then error(?) else last_bin end as last_bin",
				maxBins, fmt.Sprintf("the histogram would have more than %d bins; choose a greater BinWidth", maxBins))
		bins = numbers.CrossJoin(grid).Derive("first_bin + i as bin").Filter("bin <= last_bin").
			Select("bin, " + r.edge("bin") + " as low, " + r.edge("(bin + 1)") + " as high")
		return counts, bins
	}
	// The outer edges are the extremes themselves, whatever rounding makes of them, and the last bin includes its own.
	clamped := fmt.Sprintf("case when raw > %d then greatest(least(raw, %d), 0) else raw end as bin", outsideBins, b.count-1)
	counts = counts.Rename("bin as raw").GroupBy(k.named(clamped)).Agg("sum(n) as n")
	bins = numbers.Limit(int64(b.count)).CrossJoin(grid.Filter("n > 0")).Select(fmt.Sprintf(
		`cast(i as float64) as bin, case when i = 0 and least < most then least else %s end as low,
		case when i = %d and least < most then most else %s end as high`, r.edge("i"), b.count-1, r.edge("(i + 1)")))
	return counts, bins
}

// spacing derives origin, stride and divisor from the range from_at to to_at of n values.
func (b binning) spacing(t types.Type, log bool) string {
	switch {
	case b.width > 0:
		_, decimals, _ := strings.Cut(strconv.FormatFloat(b.width, 'f', -1, 64), ".")
		stride, divisor := b.width, 1.0
		if len(decimals) <= 15 {
			divisor = math.Pow10(len(decimals))
			stride = math.Round(b.width * divisor)
		}
		return fmt.Sprintf("0e0 as origin, %s as stride, %s as divisor", float(stride), float(divisor))
	case b.count > 0: // a lone value gets a range of 1 around it
		return fmt.Sprintf(`case when from_at < to_at then 0 else greatest(0.5, abs(to_at) * 1e-9) end as pad,
			from_at - pad as origin, ((to_at + pad) / 2 - origin / 2) / %d * 2 as stride, 1e0 as divisor`, b.count)
	}
	// The number of bins follows the Rice rule, and the width is the nearest round one.
	least := "1e-300"
	if t.IsInteger() && !log {
		least = "1"
	}
	rough := fmt.Sprintf(`least(greatest(2 * pow(n, 1 / 3), 5), 60) as wanted, greatest(abs(from_at), abs(to_at)) as reach,
		greatest(case when from_at < to_at then to_at / wanted - from_at / wanted when reach > 0 then least(reach / 10, 1) else 1 end,
			reach * 1e-13, %s) as rough, 0e0 as origin, `, least)
	if t.IsTemporal() {
		return rough + roundDuration(t) + " as stride, 1e0 as divisor"
	}
	return rough + `floor(log10(rough)) as digits, rough / pow(10, digits) as leading_digit,
		case when leading_digit < 1.5 then 1 when leading_digit < 3.2 then 2 when leading_digit < 7.1 then 5 else 10 end
			* pow(10, greatest(digits, 0)) as stride, pow(10, greatest(-digits, 0)) as divisor`
}

// roundDuration returns a round number of seconds near rough.
func roundDuration(t types.Type) string {
	const minute, hour, day = 60, 3600, 86400
	text := "case"
	for _, seconds := range []int{1, 5, 15, minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, day, 2 * day, 7 * day} {
		if seconds >= day || t.Kind != types.KindDate {
			text += fmt.Sprintf(" when rough <= %d * 1.5 then %d", seconds, seconds)
		}
	}
	return text + fmt.Sprintf(" else round(rough / %[1]d) * %[1]d end", 7*day)
}
