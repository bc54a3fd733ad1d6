package exec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// These inputs are large enough for the paths that small ones never take, in memory and under a real budget.
var roomyAndTight = []setting{{Workers: 3}, {Workers: 2, Memory: 2 << 20}}

func scanOf(columns ...*vec.Vector) (*plan.Scan, []plan.Column) {
	table := &vec.Table{Batches: []*vec.Batch{{Len: columns[0].Len, Columns: columns}}}
	for i, v := range columns {
		table.Schema = append(table.Schema, types.Field{Name: string(rune('a' + i)), Type: v.Type})
	}
	scan := plan.NewScan(plan.Step{Verb: "Read"}, &driver.Memory{Table: table})
	return scan, scan.Out
}

func integers(rows int, next func(i int) int) *vec.Vector {
	return generated(types.Int64, rows, func(i int) int64 { return int64(next(i)) })
}

func mixed(random *rand.Rand, t types.Type, rows, distinct int) *vec.Vector {
	builder := vec.NewBuilder(t)
	for range rows {
		if random.IntN(50) == 0 {
			builder.AppendNull()
		} else {
			builder.Append(value(t, random.IntN(1+random.IntN(distinct))))
		}
	}
	return builder.Finish()
}

func requireSpill(t *testing.T, root plan.Node) {
	t.Helper()
	_, stats, err := collect(roomyAndTight[1].context(t.Context()), root)
	if err != nil || stats.Steps[root].BytesSpilled == 0 {
		t.Fatalf("spilled %d bytes, with the error %v", stats.Steps[root].BytesSpilled, err)
	}
}

func TestLargeSort(t *testing.T) {
	const rows = 36_000
	g := generator{rand.New(rand.NewPCG(1, 1))}
	scan, c := scanOf(mixed(g.Rand, types.Float64, rows, rows), mixed(g.Rand, types.String, rows, 3000),
		mixed(g.Rand, types.Int32, rows, 40), mixed(g.Rand, types.Decimal(30, 2), rows, 500), integers(rows, func(i int) int { return i }),
		generated(types.Float64, rows, func(int) float64 { return float64(g.IntN(9000)-3000) / 100 }),
		generated(types.Float64, rows, func(i int) float64 { return float64(g.IntN(50))/10 + float64(i/(rows-1))/1e4 }),
		integers(rows, func(int) int { return (g.IntN(9000) - 3000) * 6000 }),
		integers(rows, func(i int) int { return g.IntN(50)*48 + 16*(i/(rows-1)) }))
	for _, by := range [][]plan.Expr{{c[0]}, {c[5]}, {c[6], c[5]}, {c[8], c[7]}, {c[1], c[0]}, {c[2], c[1]}, {c[3]}} {
		root := &plan.Sort{Input: scan, Keys: g.sortKeys(by...)}
		top := &plan.Sort{Input: scan, Keys: root.Keys, Top: choose[int64](g, 10, 9000)}
		trial{roots: []plan.Node{root, top}, ordered: true}.check(t, roomyAndTight...)
	}
	requireSpill(t, &plan.Sort{Input: scan, Keys: g.sortKeys(c[0])})
}

func TestLargeGrouping(t *testing.T) {
	const rows, distinct = 900_000, 700_001
	for name, spread := range map[string]int{"dense": 1, "sparse": 1_000_003} {
		scan, c := scanOf(integers(rows, func(i int) int { return i * 7919 % distinct * spread }), integers(rows, func(i int) int { return i }))
		root := &plan.Aggregate{Input: scan, Keys: []plan.Named{named("key", c[0])}, Calls: []plan.AggCall{aggCall("count"), aggCall("sum", c[1]), aggCall("first", c[1])}}
		for _, s := range roomyAndTight {
			got, _, err := collect(s.context(t.Context()), root)
			if err != nil || len(got[0]) != distinct {
				t.Fatalf("%s, %+v: %d groups, error %v", name, s, len(got[0]), err)
			}
			seen := make([]bool, distinct)
			for _, r := range got[0] {
				first := r[3].(int64) // the key comes again after every distinct rows
				times := (rows-1-first)/distinct + 1
				want := row{first * 7919 % distinct * int64(spread), times, times*first + (times-1)*distinct, first}
				if first >= distinct || seen[first] || !slices.Equal(r, want) {
					t.Fatalf("%s, %+v: got %v, want %v once", name, s, r, want)
				}
				seen[first] = true
			}
		}
	}
}

func TestLargeQuantiles(t *testing.T) {
	const rows = 1_200_000
	random := rand.New(rand.NewPCG(2, 2))
	for name, next := range map[string]func(int) float64{
		"normal": func(int) float64 { return random.NormFloat64() },
		"narrow": func(int) float64 { return 1e9 + float64(random.IntN(1000)) },
		"halves": func(i int) float64 { return float64(i % 2) },
	} {
		v := generated(types.Float64, rows, next)
		sorted := slices.Sorted(slices.Values(v.Float64s()))
		scan, c := scanOf(v)
		root := &plan.Aggregate{Input: scan, Calls: []plan.AggCall{
			aggCall("median", c[0]), aggCall("quantile", c[0], literal(1.0)), aggCall("approx_quantile", c[0], literal(0.9)),
		}}
		var approximations []any
		for _, s := range roomyAndTight {
			got, stats, err := collect(s.context(t.Context()), root)
			if err != nil {
				t.Fatal(err)
			}
			r := got[0][0]
			if r[0] != (sorted[rows/2-1]+sorted[rows/2])/2 && !near(r[0], (sorted[rows/2-1]+sorted[rows/2])/2) || r[1] != sorted[rows-1] {
				t.Errorf("%s, %+v: median and maximum are %v", name, s, r[:2])
			}
			if x := r[2].(float64); x < sorted[rows*89/100] || x > sorted[rows*91/100] {
				t.Errorf("%s, %+v: the rank of %v is off by more than 1%%", name, s, x)
			}
			if approximations = append(approximations, r[2]); s.Memory > 0 && stats.Steps[root].BytesSpilled == 0 {
				t.Errorf("%s: nothing was spilled", name)
			}
		}
		if approximations[0] != approximations[1] {
			t.Errorf("%s: the approximation depends on the workers: %v", name, approximations)
		}
	}
}

func TestLargeJoin(t *testing.T) {
	const rows = 300_000
	for name, spread := range map[string]int{"dense": 1, "sparse": 1_000_003} {
		// Left row i has the key i. Right row j has the key 2j, but every tenth has 0.
		rightKey := func(j int) int { return 2 * j * min(j%10, 1) }
		left, l := scanOf(integers(rows, func(i int) int { return i * spread }))
		right, r := scanOf(integers(rows, func(j int) int { return rightKey(j) * spread }), integers(rows, func(j int) int { return j }))
		var want []row
		for j := 0; j < rows; j += 10 {
			want = append(want, row{int64(0), int64(0), int64(j)})
		}
		for i := 1; i < rows; i++ {
			if key := int64(i * spread); rightKey(i/2) == i {
				want = append(want, row{key, key, int64(i / 2)})
			} else {
				want = append(want, row{key, nil, nil})
			}
		}
		for _, merge := range []bool{false, true} {
			root := &plan.Join{Kind: plan.Left, Left: left, Right: right, Keys: []plan.JoinKey{{Left: l[0], Right: r[0]}}, KeepOrder: !merge, Merge: merge}
			for _, s := range roomyAndTight {
				got, _, err := collect(s.context(t.Context()), root)
				if problem := difference(got[0], want, !merge, 3); problem != "" || err != nil {
					t.Fatalf("%s, merge %v, %+v: %s, error %v", name, merge, s, problem, err)
				}
			}
		}
	}
}

func TestLargeWindow(t *testing.T) {
	const rows, parts = 120_000, 3
	order := rand.New(rand.NewPCG(3, 3)).Perm(rows)
	scan, c := scanOf(integers(rows, func(i int) int { return order[i] % parts }), integers(rows, func(i int) int { return order[i] / parts }))
	over := func(c plan.AggCall, byValue bool, start, end plan.Bound) plan.WindowCall {
		return plan.WindowCall{AggCall: c, Frame: plan.Frame{Range: byValue, Start: start, End: end}}
	}
	here, back := plan.Bound{Kind: plan.CurrentRow}, plan.Bound{Kind: plan.Preceding, Offset: literal(20_000)}
	root := &plan.Window{Input: scan, PartitionBy: []plan.Expr{c[0]}, OrderBy: []plan.SortKey{{Expr: c[1]}}, Calls: []plan.WindowCall{
		over(aggCall("rank"), false, here, here), over(aggCall("sum", c[1]), false, plan.Bound{}, here),
		over(aggCall("min", c[1]), true, back, here), over(aggCall("median", c[1]), false, plan.Bound{}, here),
		over(aggCall("count"), false, here, plan.Bound{Kind: plan.UnboundedFollowing}),
	}}
	var want []row
	for _, n := range order {
		x := int64(n / parts)
		want = append(want, row{int64(n % parts), x, x + 1, x * (x + 1) / 2, max(x-20_000, 0), float64(x) / 2, rows/parts - x})
	}
	for _, s := range roomyAndTight {
		got, _, err := collect(s.context(t.Context()), root)
		if problem := difference(got[0], want, true, 0); problem != "" || err != nil {
			t.Fatalf("%+v: %s, error %v", s, problem, err)
		}
	}
	requireSpill(t, root)
}

func TestLargeWindowOverText(t *testing.T) {
	const rows = 40_000
	random := rand.New(rand.NewPCG(4, 4))
	scan, c := scanOf(mixed(random, types.String, rows, 900), mixed(random, types.String, rows, 30))
	here := plan.Bound{Kind: plan.CurrentRow}
	trial{ordered: true, roots: []plan.Node{&plan.Window{
		Input: scan, PartitionBy: []plan.Expr{c[0]}, OrderBy: []plan.SortKey{{Expr: c[1], Descending: true}},
		Calls: []plan.WindowCall{{AggCall: aggCall("dense_rank"), Frame: plan.Frame{Start: here, End: here}}},
	}}}.check(t, roomyAndTight...)
}

func TestVarianceOfValuesFarFromZero(t *testing.T) {
	scan, c := scanOf(generated(types.Float64, 300_000, func(i int) float64 { return 1e15 + float64(i%3) }))
	got, _, err := collect(roomyAndTight[0].context(t.Context()), &plan.Aggregate{Input: scan, Calls: []plan.AggCall{aggCall("var_pop", c[0])}})
	if err != nil || math.Abs(got[0][0][0].(float64)-2.0/3) > 1e-12 {
		t.Fatalf("got %v, error %v", got, err)
	}
}
