package draw

import "math"

// largest bounds an axis, so that the distance between its ends is finite.
const largest = math.MaxFloat64 / 4

// extent gathers the range of the values on one axis.
type extent struct {
	min, max float64
	log      bool
	// grounded says that bars grow from zero, so that no margin belongs there.
	grounded bool
}

func newExtent(a Axis) extent {
	return extent{min: math.Inf(1), max: math.Inf(-1), log: a.Scale == Log}
}

func (e *extent) add(values ...float64) {
	for _, v := range values {
		if !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || !e.log) {
			e.min, e.max = min(e.min, v), max(e.max, v)
		}
	}
}

func (f *Figure) extents(panels []Panel) (x, y extent) {
	x, y = newExtent(f.X), newExtent(f.Y)
	for _, p := range panels {
		for _, b := range p.Bars {
			x.add(b.Left, b.Right)
			y.add(b.Base, b.Top)
			y.grounded = true
		}
		for _, b := range p.Boxes {
			y.add(b.Low, b.Q1, b.Median, b.Q3, b.High)
		}
		for _, l := range p.Lines {
			for _, point := range l.Points {
				x.add(point.X)
				y.add(point.Low, point.High)
			}
		}
		for _, d := range p.Dots {
			x.add(d.X)
			y.add(d.Y)
		}
	}
	return x, y
}

// ends returns where an axis starts and stops: the data with a margin around it, unless an end is fixed.
func (a Axis) ends(e extent) (from, to float64) {
	if a.Scale == Category {
		return -0.5, float64(max(len(a.Categories), 1)) - 0.5
	}
	if e.min > e.max {
		e.add(0, 1)
	}
	if a.From != nil {
		e.min, e.max = *a.From, max(e.max, *a.From)
	}
	if a.To != nil {
		e.min, e.max = min(e.min, *a.To), *a.To
	}
	from, to = a.widened(e)
	if a.From != nil {
		from = *a.From
	}
	if a.To != nil {
		to = *a.To
	}
	return max(from, -largest), min(to, largest)
}

func (a Axis) widened(e extent) (from, to float64) {
	const share = 0.04
	if a.Scale == Log {
		factor := math.Exp((math.Log(e.max) - math.Log(e.min)) * share)
		if factor < 1+1e-12 {
			factor = 2
		}
		if e.grounded { // the shortest bar needs some height
			return e.min / max(factor, 2), e.max * factor
		}
		return max(e.min/factor, math.SmallestNonzeroFloat64), e.max * factor
	}
	from, to = max(min(e.min, largest/2), -largest), min(max(e.max, -largest/2), largest)
	margin := (to - from) * share
	if margin <= max(math.Abs(to)*1e-15, 1e-300) {
		margin = a.loneMargin(to)
	}
	switch {
	case e.grounded && from == 0:
		return 0, to + margin
	case e.grounded && to == 0:
		return from - margin, 0
	}
	return from - margin, to + margin
}

// loneMargin is the room on either side of an axis's only value.
func (a Axis) loneMargin(value float64) float64 {
	switch {
	case a.Scale == Calendar && a.Whole:
		return 1.5 * day
	case a.Scale == Calendar || a.Scale == Clock:
		return hour
	case a.Whole || math.Abs(value) < 1e-290:
		return max(1.2, math.Abs(value)*1e-9)
	}
	return math.Abs(value) / 10
}
