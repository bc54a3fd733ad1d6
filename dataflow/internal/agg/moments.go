package agg

import (
	"math"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
)

// moments sums the powers of each value's distance from the first value of its group. Measuring from a value of the
// group, rather than from 0, keeps the digits that matter when the spread is small beside the mean.
type moments struct {
	region *spill.Region
	order  int
	state  []float64
}

// central is one group's state: the origin, and then the sum of each power from 0, the first being the count.
type central []float64

func (m *moments) of(group uint32) central {
	stride := m.order + 2
	return m.state[int(group)*stride:][:stride]
}

func (m *moments) resize(groups int) { m.state = resized(m.region, m.state, groups*(m.order+2)) }

func (m *moments) update(in *input) {
	values := in.values[0].Float64s()[:len(in.groups)]
	if m.order == 2 {
		addSquares(spill.View[[4]float64](m.state), in.groups, values)
		return
	}
	for row, group := range in.groups {
		c := m.of(group)
		if c.n() == 0 {
			c[0] = values[row]
		}
		distance, power := values[row]-c[0], 1.0
		for k := 1; k < len(c); k++ {
			c[k] += power
			power *= distance
		}
	}
}

func addSquares(state [][4]float64, groups []uint32, values []float64) {
	for row, group := range groups {
		c := &state[group]
		if c[1] == 0 {
			c[0] = values[row]
		}
		distance := values[row] - c[0]
		c[1]++
		c[2] += distance
		c[3] += distance * distance
	}
}

func (m *moments) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		switch ours, theirs := m.of(group), other.(*moments).of(from[i]); {
		case theirs.n() == 0:
		case ours.n() == 0:
			copy(ours, theirs)
		default:
			for k := range m.order + 1 {
				ours[k+1] += theirs.shifted(k, theirs[0]-ours[0])
			}
		}
	}
}

func (c central) n() float64 { return c[1] }
func (c central) order() int { return len(c) - 2 }

// shifted returns the sum of the kth powers, had each distance been greater by shift.
func (c central) shifted(k int, shift float64) float64 {
	sum, factor := 0.0, 1.0
	for j := range k + 1 {
		sum += factor * c[1+k-j]
		factor *= shift * float64(k-j) / float64(j+1)
	}
	return sum
}

// sum returns the sum of the kth powers of the distances from the mean.
func (c central) sum(k int) float64 {
	sum := c.shifted(k, -c[2]/c.n())
	if k%2 == 0 && sum < 0 {
		return 0
	}
	return sum
}

func (c central) variance(lost float64) (float64, bool) {
	return c.sum(2) / (c.n() - lost), c.n() > lost
}

func (c central) skewness() (float64, bool) {
	n, squares := c.n(), c.sum(2)
	return math.Sqrt(n*(n-1)) / (n - 2) * (c.sum(3) / n) / math.Pow(squares/n, 1.5), n >= 3 && squares != 0
}

func (c central) kurtosis() (float64, bool) {
	n, squares := c.n(), c.sum(2)
	return (n - 1) / ((n - 2) * (n - 3)) * ((n+1)*n*c.sum(4)/(squares*squares) - 3*(n-1)), n >= 4 && squares != 0
}

// pairs is moments for two columns, up to the second order.
type pairs struct {
	region *spill.Region
	sums   []pairSums
}

type pairSums struct{ n, originX, originY, x, y, xx, yy, xy float64 }

func (p *pairs) resize(groups int) { p.sums = resized(p.region, p.sums, groups) }

func (p *pairs) update(in *input) {
	sums, xs, ys := p.sums, in.values[0].Float64s()[:len(in.groups)], in.values[1].Float64s()[:len(in.groups)]
	for row, group := range in.groups {
		s := &sums[group]
		if s.n == 0 {
			s.originX, s.originY = xs[row], ys[row]
		}
		x, y := xs[row]-s.originX, ys[row]-s.originY
		s.n++
		s.x += x
		s.y += y
		s.xx += x * x
		s.yy += y * y
		s.xy += x * y
	}
}

func (p *pairs) merge(to []uint32, other accumulator, from []uint32) {
	for i, group := range to {
		switch s, t := &p.sums[group], other.(*pairs).sums[from[i]]; {
		case t.n == 0:
		case s.n == 0:
			*s = t
		default:
			x, y := t.originX-s.originX, t.originY-s.originY
			s.n += t.n
			s.x += t.x + t.n*x
			s.y += t.y + t.n*y
			s.xx += t.xx + 2*x*t.x + t.n*x*x
			s.yy += t.yy + 2*y*t.y + t.n*y*y
			s.xy += t.xy + x*t.y + y*t.x + t.n*x*y
		}
	}
}

func (s pairSums) covariance() (float64, bool) { return (s.xy - s.x*s.y/s.n) / (s.n - 1), s.n > 1 }

func (s pairSums) correlation() (float64, bool) {
	xx, yy := s.xx-s.x*s.x/s.n, s.yy-s.y*s.y/s.n
	r := (s.xy - s.x*s.y/s.n) / (math.Sqrt(xx) * math.Sqrt(yy))
	return max(-1, min(1, r)), s.n > 1 && !(xx <= 0) && !(yy <= 0)
}
