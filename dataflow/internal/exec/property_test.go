package exec_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type setting struct {
	exec.Knobs
	Workers int
	Memory  int64
}

var settings = []setting{
	{Workers: 1},
	{Workers: 8, Knobs: exec.Knobs{BatchRows: 3}},
	{Workers: 3, Knobs: exec.Knobs{BatchRows: 7, Spill: true}},
	{Workers: 2, Knobs: exec.Knobs{BatchRows: 70, ConstantHash: true}},
	{Workers: 1, Knobs: exec.Knobs{BatchRows: 5, ConstantHash: true, Spill: true}},
}

func (s setting) context(ctx context.Context) context.Context {
	return exec.WithKnobs(driver.WithSettings(ctx, func(to *driver.Settings) { to.Workers, to.Memory = s.Workers, s.Memory }), s.Knobs)
}

// collect runs the roots together, and returns the rows of each.
func collect(ctx context.Context, roots ...plan.Node) ([][]row, *exec.Stats, error) {
	rows, outputs := make([][]row, len(roots)), make([]exec.Output, len(roots))
	for i, root := range roots {
		outputs[i] = exec.Output{Root: root, Sink: driver.Each(func(batch *vec.Batch) error {
			rows[i] = append(rows[i], rowsOf(batch)...)
			return nil
		})}
	}
	stats, err := exec.Run(ctx, outputs...)
	return rows, stats, err
}

func near(a, b any) bool {
	x, isFloat := a.(float64)
	y, bothFloats := b.(float64)
	return isFloat && bothFloats && math.Abs(x-y) <= 1e-8*max(1, min(math.Abs(x), math.Abs(y))) || order(a, b) == 0
}

// difference describes the first way in which got is not want. Unless ordered, rows are matched by their first columns.
func difference(got, want []row, ordered bool, identifying int) string {
	if !ordered {
		byStart := func(a, b row) int { return order(a[:identifying], b[:identifying]) }
		got, want = slices.SortedStableFunc(slices.Values(got), byStart), slices.SortedStableFunc(slices.Values(want), byStart)
	}
	for i := range min(len(got), len(want)) {
		if !slices.EqualFunc(got[i], want[i], near) {
			return fmt.Sprintf("row %d is %#v, want %#v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("%d rows, want %d", len(got), len(want))
	}
	return ""
}

// trial is some outputs of one run.
type trial struct {
	roots       []plan.Node
	ordered     bool
	identifying int
}

func (c trial) check(t *testing.T, settings ...setting) {
	t.Helper()
	var want [][]row
	for _, root := range c.roots {
		want = append(want, model(root))
	}
	for _, s := range settings {
		got, _, err := collect(s.context(t.Context()), c.roots...)
		if err != nil {
			t.Fatalf("%+v: %v", s, err)
		}
		for i, root := range c.roots {
			if problem := difference(got[i], want[i], c.ordered, c.identifying); problem != "" {
				t.Fatalf("%+v: %s\nfrom %+v", s, problem, root)
			}
		}
	}
}

// agrees checks generated plans against the model. ROWMILL_TRIALS raises their number.
func agrees(t *testing.T, generate func(g generator) trial) {
	trials, _ := strconv.Atoi(os.Getenv("ROWMILL_TRIALS"))
	for seed := 0; seed < max(trials, 150) && !t.Failed(); seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			generate(generator{rand.New(rand.NewPCG(uint64(seed), 1))}).check(t, settings...)
		})
	}
}

func TestStreamingAgreesWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		shared := g.streaming(g.table(60, g.types(1)...), g.IntN(3))
		c := trial{ordered: true}
		for range 1 + g.IntN(3) {
			c.roots = append(c.roots, g.streaming(shared, g.IntN(4)))
		}
		return c
	})
}

func TestSortAgreesWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		return trial{roots: []plan.Node{g.sort(g.table(300, g.types(4)...))}, ordered: true}
	})
}

func TestAggregateAgreesWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		n := g.aggregate(g.table(300, g.types(4)...)).(*plan.Aggregate)
		return trial{roots: []plan.Node{n}, identifying: len(n.Keys)}
	})
}

func TestJoinAgreesWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		n := g.join(40)
		return trial{roots: []plan.Node{n}, ordered: n.KeepOrder, identifying: len(n.Columns())}
	})
}

func TestWindowAgreesWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		in := numbered(g.table(70, g.types(2)...))
		if g.chance(5) {
			root, ordered := g.topOfEach(in)
			return trial{roots: []plan.Node{root}, ordered: ordered, identifying: len(in.Columns())}
		}
		n := g.window(in)
		return trial{roots: []plan.Node{n}, ordered: !n.AnyOrder, identifying: len(in.Columns())}
	})
}

func TestCachedTablesAgreeWithModel(t *testing.T) {
	agrees(t, func(g generator) trial {
		cached := func(n plan.Node) *plan.Scan {
			source, _, err := exec.Materialize(settings[1].context(t.Context()), n)
			if err != nil {
				t.Fatal(err)
			}
			scan := plan.NewScan(plan.Step{}, source)
			if problem := difference(model(scan), model(n), true, 0); problem != "" {
				t.Fatal(problem)
			}
			return scan
		}
		left, right := cached(g.table(30, types.String, choose(g, anyTypes...))), cached(g.table(9, types.String))
		join := &plan.Join{Kind: choose(g, plan.Inner, plan.Left), Left: left, Right: right, KeepOrder: true}
		join.Keys = []plan.JoinKey{{Left: left.Out[intAt], Right: right.Out[intAt]}}
		return trial{roots: []plan.Node{g.sort(join), g.sort(cached(join))}, ordered: true}
	})
}

// numbered adds a column that tells equal rows apart.
func numbered(in plan.Node) plan.Node {
	return &plan.Window{Input: in, Calls: []plan.WindowCall{{AggCall: aggCall("row_number"), Frame: plan.Frame{Start: plan.Bound{Kind: plan.CurrentRow}, End: plan.Bound{Kind: plan.CurrentRow}}}}}
}
