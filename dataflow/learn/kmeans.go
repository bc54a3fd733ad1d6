package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const clustersKind = "rowmill k-means"

// Clusters is a fitted k-means model. Clusters are numbered from 0, the largest first.
type Clusters struct {
	Features []string `json:"features"`
	// Mean and Spread scale each feature to the z-score that distances are measured in.
	Mean   []float64 `json:"mean"`
	Spread []float64 `json:"spread"`
	// Centres has the scaled features of each cluster's prototype.
	Centres [][]float64 `json:"centres"`
	Sizes   []int64     `json:"sizes"`
	// Inertia is the sum of squared distances from the rows to their prototypes, after scaling.
	Inertia float64 `json:"inertia"`
	// Rounds is the number of Lloyd iterations that were run.
	Rounds int   `json:"rounds"`
	Seed   int64 `json:"seed"`
}

// KMeansOption adjusts KMeans.
type KMeansOption func(*kmeansSettings)

type kmeansSettings struct {
	seed              int64
	starts, rounds    int
	alreadyComparable bool
}

// Seed sets the random state. The same rows, in any order, then give the same clusters.
func Seed(state int64) KMeansOption { return func(s *kmeansSettings) { s.seed = state } }

// Starts runs k-means from that many random starts instead of one, and keeps the result with the least inertia.
func Starts(count int) KMeansOption { return func(s *kmeansSettings) { s.starts = count } }

// MaxRounds stops after that many iterations instead of 100.
func MaxRounds(count int) KMeansOption { return func(s *kmeansSettings) { s.rounds = count } }

// Unscaled measures distances in the features' own units, for features that are normalised already.
func Unscaled() KMeansOption { return func(s *kmeansSettings) { s.alreadyComparable = true } }

// KMeans finds k clusters of the rows by their features, which are chosen as for Frame.Columns and scaled to z-scores.
// It runs Lloyd's iterations from a k-means++ start. Rows with a null feature take no part.
func KMeans(ctx context.Context, frame *dataflow.Frame, features string, k int, options ...KMeansOption) (*Clusters, error) {
	settings := kmeansSettings{seed: int64(rand.Int32()), starts: 1, rounds: 100}
	for _, option := range options {
		option(&settings)
	}
	clusters, err := fitClusters(ctx, frame.Columns(features), k, settings)
	if err != nil {
		return nil, fmt.Errorf("KMeans: %w", err)
	}
	return clusters, nil
}

func fitClusters(ctx context.Context, features *dataflow.Frame, k int, settings kmeansSettings) (*Clusters, error) {
	if min(k, settings.starts, settings.rounds) < 1 {
		return nil, errors.New("k, Starts and MaxRounds must be at least 1")
	}
	c := &Clusters{Features: features.Schema().Names(), Seed: settings.seed}
	points, err := c.gather(ctx, features, settings.alreadyComparable)
	if err != nil {
		return nil, err
	}
	if distinct := len(slices.CompactFunc(slices.Clone(points), slices.Equal)); distinct < k {
		return nil, fmt.Errorf("k is %d, but there are only %d distinct rows without a null", k, distinct)
	}
	random := rand.New(rand.NewPCG(uint64(settings.seed), 0))
	var best *partition
	for range settings.starts {
		p := &partition{points: points, centres: spreadOut(points, k, random)}
		if err := p.settle(ctx, settings.rounds); err != nil {
			return nil, err
		}
		if best == nil || p.inertia < best.inertia {
			best = p
		}
	}
	c.Centres, c.Sizes = best.largestFirst()
	c.Inertia, c.Rounds = best.inertia, best.rounds
	return c, nil
}

// gather returns the complete rows, scaled, and sorted so that the frame's order has no say in the result.
func (c *Clusters) gather(ctx context.Context, features *dataflow.Frame, unscaled bool) ([][]float64, error) {
	if err := needNumbers(features.Schema()); err != nil {
		return nil, err
	}
	var complete, keys []string
	for _, name := range c.Features {
		complete, keys = append(complete, types.Quote(name)+" is not null"), append(keys, types.Quote(name))
	}
	table, err := features.Across("*", "cast(col as float64)").Filter(strings.Join(complete, " and ")).Sort(strings.Join(keys, ", ")).Collect(ctx)
	if err != nil {
		return nil, err
	}
	points := slices.Collect(slices.Chunk(make([]float64, table.Len()*len(c.Features)), len(c.Features)))
	for j, name := range c.Features {
		values := table.Column(j).Float64s()
		if i := slices.IndexFunc(values, notFinite); i >= 0 {
			return nil, fmt.Errorf("the feature %q holds %v", name, values[i])
		}
		mean, spread := 0.0, 1.0
		if !unscaled && len(values) > 0 && slices.Min(values) < slices.Max(values) {
			mean, spread = stat.MeanStdDev(values, nil)
		}
		c.Mean, c.Spread = append(c.Mean, mean), append(c.Spread, spread)
		for i, value := range values {
			points[i][j] = (value - mean) / spread
		}
	}
	return points, nil
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func needNumbers(columns types.Schema) error {
	for _, column := range columns {
		if !column.Type.IsNumber() {
			return fmt.Errorf("the column %q is %s, not a number", column.Name, column.Type)
		}
	}
	return nil
}

// Label adds the column cluster: the nearest prototype's number, or null where a feature is null or not finite.
func (c *Clusters) Label(frame *dataflow.Frame) *dataflow.Frame {
	scaled, working := make([]string, len(c.Features)), make([]string, len(c.Features))
	var args []any
	for j, name := range c.Features {
		working[j] = types.Quote("#scaled " + name)
		scaled[j] = fmt.Sprintf("(cast(%s as float64) - ?) / ? as %s", types.Quote(name), working[j])
		args = append(args, c.Mean[j], c.Spread[j])
	}
	return frame.Derive(strings.Join(scaled, ", "), args...).
		MapBatches("cluster int64", c.labelBatch, dataflow.Parallel(), dataflow.Version(fmt.Sprint(c.Centres))).
		Drop(strings.Join(working, ", "))
}

// labelBatch reads the scaled features from the batch's last columns.
func (c *Clusters) labelBatch(in *vec.Batch, out []*vec.Builder) error {
	features, point := in.Columns[len(in.Columns)-len(c.Features):], make([]float64, len(c.Features))
	for row := range in.Len {
		for j, feature := range features {
			if point[j] = feature.Float64s()[row]; feature.IsNull(row) {
				point[j] = math.NaN()
			}
		}
		if slices.ContainsFunc(point, notFinite) {
			out[0].AppendNull()
			continue
		}
		cluster, _ := nearest(point, c.Centres)
		out[0].AppendInt64(int64(cluster))
	}
	return nil
}

// Prototypes gives a row for each cluster: cluster, size, and the mean of each feature in its own units.
func (c *Clusters) Prototypes() *dataflow.Frame {
	numbers := make([]int64, len(c.Centres))
	for i := range numbers {
		numbers[i] = int64(i)
	}
	columns, taken := []any{"cluster", numbers, "size", c.Sizes}, types.Names{"cluster": true, "size": true}
	for j, name := range c.Features {
		values := make([]float64, len(c.Centres))
		for i, centre := range c.Centres {
			values[i] = c.Mean[j] + centre[j]*c.Spread[j]
		}
		columns = append(columns, taken.Claim(name), values)
	}
	return dataflow.FromColumns(columns...)
}

// String sums up the model.
func (c *Clusters) String() string {
	return fmt.Sprintf("k-means: %d clusters on %d features, inertia %.6g after %d rounds", len(c.Centres), len(c.Features), c.Inertia, c.Rounds)
}

// Save writes the model as JSON.
func (c *Clusters) Save(ctx context.Context, path string) error {
	return save(ctx, path, clustersKind, c)
}

// LoadClusters reads what Clusters.Save wrote.
func LoadClusters(ctx context.Context, path string) (*Clusters, error) {
	c := &Clusters{}
	if err := load(ctx, path, clustersKind, c); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Clusters) check() error {
	short := func(values []float64) bool { return len(values) != len(c.Features) }
	if len(c.Features) == 0 || len(c.Centres) == 0 || len(c.Sizes) != len(c.Centres) ||
		short(c.Mean) || short(c.Spread) || slices.ContainsFunc(c.Centres, short) {
		return errors.New("its features, centres and sizes do not fit each other")
	}
	return nil
}
