package learn

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// partition is points that are being assigned to centres.
type partition struct {
	points, centres [][]float64
	labels          []int
	distances       []float64 // squared, from each point to its centre
	inertia         float64
	rounds          int
}

func squaredDistance(a, b []float64) float64 {
	var sum float64
	for i, x := range a[:len(b)] {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
}

func nearest(point []float64, centres [][]float64) (cluster int, squared float64) {
	squared = math.Inf(1)
	for i, centre := range centres {
		if d := squaredDistance(point, centre); d < squared {
			cluster, squared = i, d
		}
	}
	return cluster, squared
}

// spreadOut picks k starting centres by greedy k-means++: each is the best of a few points that are drawn in
// proportion to their squared distance from the centres so far.
func spreadOut(points [][]float64, k int, random *rand.Rand) [][]float64 {
	var centres [][]float64
	gaps, running := slices.Repeat([]float64{math.Inf(1)}, len(points)), make([]float64, len(points))
	for chosen := random.IntN(len(points)); ; {
		if centres = append(centres, slices.Clone(points[chosen])); len(centres) == k {
			return centres
		}
		for i, point := range points {
			gaps[i] = min(gaps[i], squaredDistance(point, points[chosen]))
		}
		floats.CumSum(running, gaps)
		least := math.Inf(1)
		for range 2 + int(math.Log(float64(k))) {
			lot := random.Float64() * running[len(running)-1]
			candidate := sort.Search(len(running)-1, func(i int) bool { return running[i] > lot })
			var left float64
			for i, point := range points {
				left += min(gaps[i], squaredDistance(point, points[candidate]))
			}
			if left < least {
				chosen, least = candidate, left
			}
		}
	}
}

// settle moves the centres to their points' means until no label changes, or for at most that many rounds.
func (p *partition) settle(ctx context.Context, rounds int) error {
	workers := cmp.Or(driver.SettingsOf(ctx).Workers, runtime.GOMAXPROCS(0))
	p.labels, p.distances = make([]int, len(p.points)), make([]float64, len(p.points))
	p.assign(workers)
	for before := []int(nil); p.rounds < rounds && !slices.Equal(before, p.labels); p.rounds++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.fillEmpty()
		p.moveCentres()
		before = append(before[:0], p.labels...)
		p.assign(workers)
	}
	p.inertia = floats.Sum(p.distances)
	return nil
}

func (p *partition) assign(workers int) {
	var group sync.WaitGroup
	for w := range workers {
		group.Go(func() {
			for i := len(p.points) * w / workers; i < len(p.points)*(w+1)/workers; i++ {
				p.labels[i], p.distances[i] = nearest(p.points[i], p.centres)
			}
		})
	}
	group.Wait()
}

func (p *partition) sizes() []int64 {
	sizes := make([]int64, len(p.centres))
	for _, label := range p.labels {
		sizes[label]++
	}
	return sizes
}

// fillEmpty gives each empty cluster the point that is farthest from its centre, of those that are not alone.
func (p *partition) fillEmpty() {
	sizes := p.sizes()
	for cluster := range sizes {
		if sizes[cluster] > 0 {
			continue
		}
		farthest := -1
		for i, label := range p.labels {
			if sizes[label] > 1 && (farthest < 0 || p.distances[i] > p.distances[farthest]) {
				farthest = i
			}
		}
		sizes[p.labels[farthest]]--
		p.labels[farthest], sizes[cluster] = cluster, 1
	}
}

func (p *partition) moveCentres() {
	for _, centre := range p.centres {
		clear(centre)
	}
	for i, point := range p.points {
		floats.Add(p.centres[p.labels[i]], point)
	}
	for cluster, size := range p.sizes() {
		floats.Scale(1/float64(size), p.centres[cluster])
	}
}

func (p *partition) largestFirst() (centres [][]float64, sizes []int64) {
	all, order := p.sizes(), make([]int, len(p.centres))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[b], all[a]) })
	for _, cluster := range order {
		centres, sizes = append(centres, p.centres[cluster]), append(sizes, all[cluster])
	}
	return centres, sizes
}
