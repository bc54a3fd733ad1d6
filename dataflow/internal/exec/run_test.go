package exec_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// counter is a source of the numbers from 0, in batches of 100, that notes how it is read.
type counter struct {
	rows          int // or negative for no end
	opened, given atomic.Int64
	hints         []plan.Expr
	each          func(ctx context.Context, from int) error
}

func (c *counter) Schema() types.Schema { return types.Schema{{Name: "n", Type: types.Int64}} }
func (c *counter) String() string       { return "the counter" }

func (c *counter) Open(_ context.Context, request driver.Request) (driver.Scanner, error) {
	c.opened.Add(1)
	c.hints = request.Hints
	from := 0
	return driver.Stream(func(ctx context.Context, _ *vec.Arena) (*vec.Batch, error) {
		if from == c.rows {
			return nil, io.EOF
		}
		if c.each != nil {
			if err := c.each(ctx, from); err != nil {
				return nil, err
			}
		}
		batch := &vec.Batch{Len: 100, Columns: []*vec.Vector{integers(100, func(i int) int { return from + i })}}
		from += 100
		c.given.Add(100)
		return batch, nil
	}, func() error { return nil }), nil
}

func (c *counter) scan() (*plan.Scan, plan.Column) {
	scan := plan.NewScan(plan.Step{Verb: "Read"}, c)
	return scan, scan.Out[0]
}

func total(in plan.Node, column plan.Column) *plan.Aggregate {
	return &plan.Aggregate{Step: plan.Step{Verb: "Agg"}, Input: in, Calls: []plan.AggCall{aggCall("sum", column)}}
}

func requireError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("the error is %v, and should hold %q", err, part)
		}
	}
}

func TestLimitEndsAnEndlessSource(t *testing.T) {
	for _, s := range settings {
		scan, _ := (&counter{rows: -1}).scan()
		got, _, err := collect(s.context(t.Context()), &plan.Limit{Input: scan, Offset: 250, Count: 2}, &plan.Limit{Input: scan, Count: 1})
		if err != nil || fmt.Sprint(got) != "[[[250] [251]] [[0]]]" {
			t.Fatalf("%+v: got %v, error %v", s, got, err)
		}
	}
}

func TestErrorPastALimitIsNotSeen(t *testing.T) {
	scan, _ := (&counter{rows: -1, each: func(_ context.Context, from int) error {
		if from == 300 {
			return errors.New("bad row")
		}
		return nil
	}}).scan()
	if got, _, err := collect(t.Context(), &plan.Limit{Input: scan, Count: 150}); err != nil || len(got[0]) != 150 {
		t.Fatalf("got %d rows, error %v", len(got[0]), err)
	}
}

func TestSharedNodeFeedsBranchesInOnePass(t *testing.T) {
	source := &counter{rows: 1000}
	scan, n := source.scan()
	joined := &plan.Join{Left: total(scan, n), Right: total(&plan.Filter{Input: scan, Predicate: call("<", n, literal(10))}, n)}
	got, stats, err := collect(setting{Workers: 4, Knobs: exec.Knobs{Spill: true}}.context(t.Context()), joined, total(scan, n))
	if err != nil || fmt.Sprint(got) != "[[[499500 45]] [[499500]]]" {
		t.Fatalf("got %v, error %v", got, err)
	}
	if step := stats.Steps[scan]; source.opened.Load() != 1 || step.RowsOut != 1000 || step.BytesSpilled != 0 {
		t.Errorf("opened %d times, with %+v", source.opened.Load(), step)
	}
	if step := stats.Steps[joined]; step.RowsIn != 2 || step.RowsOut != 1 || !slices.Equal(stats.Rows, []int64{1, 1}) {
		t.Errorf("the join has %+v, and the outputs %v rows", step, stats.Rows)
	}
}

func TestRunErrorNamesTheFirstBadRow(t *testing.T) {
	for _, s := range settings {
		scan, n := (&counter{rows: 5000}).scan()
		even := &plan.Filter{Input: scan, Predicate: call("=", call("%", n, literal(2)), literal(0))}
		overflow := named("big", call("+", n, literal(int64(math.MaxInt64-1234))))
		_, _, err := collect(s.context(t.Context()), &plan.Project{Step: plan.Step{Verb: "Derive"}, Input: even, Items: []plan.Named{overflow}})
		requireError(t, err, "Derive: ", "1236", "(row 1237 of the counter)")
	}
}

func TestSumOverflowsOnlyInTheEnd(t *testing.T) {
	extremes := []int64{math.MaxInt64, math.MaxInt64, math.MinInt64, math.MinInt64, 7}
	for _, s := range settings {
		scan, c := scanOf(vec.Of(types.Int64, extremes), integers(5, func(i int) int { return i / 2 * 10 }))
		if got, _, err := collect(s.context(t.Context()), total(scan, c[0])); err != nil || got[0][0][0] != int64(5) {
			t.Fatalf("got %v, error %v", got, err)
		}
		grouped := total(&plan.Limit{Input: scan, Count: 3}, c[0])
		grouped.Keys = []plan.Named{named("shop", c[1])}
		_, _, err := collect(s.context(t.Context()), grouped)
		requireError(t, err, "Agg: sum(a)", "shop = 0", "18446744073709551614 overflows")
	}
}

func TestAssertSorted(t *testing.T) {
	for _, s := range settings {
		scan, c := scanOf(integers(40, func(i int) int { return i / 2 % 21 }), integers(40, func(i int) int { return i % 21 }))
		assert := func(key plan.Expr) plan.Node {
			return &plan.Sort{Step: plan.Step{Verb: "AssertSorted"}, Input: scan, Keys: []plan.SortKey{{Expr: key}}, Assert: true}
		}
		if got, _, err := collect(s.context(t.Context()), assert(c[0])); err != nil || len(got[0]) != 40 {
			t.Fatalf("got %v, error %v", got, err)
		}
		_, _, err := collect(s.context(t.Context()), assert(c[1]))
		requireError(t, err, "AssertSorted: row 22 is out of order", "b = 0", "b = 20")
	}
}

func TestRowLimits(t *testing.T) {
	left, _ := scanOf(integers(100, func(i int) int { return i }))
	right, _ := scanOf(integers(100, func(i int) int { return i }))
	_, _, err := collect(t.Context(), &plan.Join{Step: plan.Step{Verb: "CrossJoin"}, Left: left, Right: right, MaxRows: 9999})
	requireError(t, err, "CrossJoin: the result has more than 9999 rows")
	_, _, err = collect(t.Context(), &plan.Expand{Input: left, Count: literal(int64(math.MaxInt64)), Index: plan.NewColumn("i", types.Int64), MaxRows: 1e9})
	requireError(t, err, "more than 1000000000 rows")
}

func TestWhatCannotSpillIsRefusedPastTheBudget(t *testing.T) {
	scan, n := (&counter{rows: -1}).scan()
	wide := &plan.Expand{Input: scan, Count: literal(100), Index: plan.NewColumn("i", types.Int64)}
	_, _, err := collect(setting{Workers: 1, Memory: 1 << 20}.context(t.Context()), &plan.Aggregate{Input: wide, Calls: []plan.AggCall{aggCall("list", n)}})
	requireError(t, err, "of one group must be in memory at once", "budget of 1 MB")
}

func TestJoinTellsTheScanItsKeys(t *testing.T) {
	for kind, want := range map[plan.JoinKind]string{plan.Inner: "[n >= 3 n <= 9 n in (9, 3)]", plan.Left: "[]", plan.Anti: "[]"} {
		source := &counter{rows: 100}
		left, n := source.scan()
		right, c := scanOf(vec.Of(types.Int64, []int64{9, 3, 9}))
		if _, _, err := collect(t.Context(), &plan.Join{Kind: kind, Left: left, Right: right, Keys: []plan.JoinKey{{Left: n, Right: c[0]}}}); err != nil {
			t.Fatal(err)
		}
		var hints []string
		for _, hint := range source.hints {
			hints = append(hints, strings.ToLower(plan.Format(hint)))
		}
		if fmt.Sprint(hints) != want {
			t.Errorf("a %s join gave the hints %v, want %s", kind, hints, want)
		}
	}
}

type recordingSink struct {
	drain
	events *[]string
	fail   error
}

func (s recordingSink) Abort() { *s.events = append(*s.events, "abort") }

func (s recordingSink) Commit(context.Context) error {
	*s.events = append(*s.events, "commit")
	return s.fail
}

func TestFailureAbortsEverySinkAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	for name, fault := range map[string]func(cancel func()) error{
		"the schema changed": func(func()) error { return fmt.Errorf("late text: %w", driver.ErrSchemaChanged) },
		"context canceled":   func(cancel func()) error { cancel(); return nil },
		"panic: broken":      func(func()) error { panic("broken") },
	} {
		ctx, cancel := context.WithCancel(driver.WithSettings(t.Context(), func(s *driver.Settings) { s.SpillDir = dir }))
		good, _ := scanOf(integers(10, func(i int) int { return i }))
		bad, n := (&counter{rows: -1, each: func(_ context.Context, from int) error {
			if from < 1000 {
				return nil
			}
			return fault(cancel)
		}}).scan()
		var events []string
		sink := recordingSink{events: &events}
		_, err := exec.Run(setting{Workers: 1, Knobs: exec.Knobs{Spill: true}}.context(ctx), exec.Output{Root: good, Sink: sink},
			exec.Output{Root: &plan.Sort{Input: bad, Keys: []plan.SortKey{{Expr: n}}}, Sink: sink})
		cancel()
		requireError(t, err, name)
		if left, _ := os.ReadDir(dir); len(left) > 0 || fmt.Sprint(events) != "[abort abort]" {
			t.Errorf("%s: left %v, with the events %v", name, left, events)
		}
		if name == "the schema changed" && !errors.Is(err, driver.ErrSchemaChanged) {
			t.Errorf("%v hides its cause", err)
		}
	}
}

func TestFailedCommitAbortsTheRest(t *testing.T) {
	scan, _ := scanOf(integers(10, func(i int) int { return i }))
	var events []string
	_, err := exec.Run(t.Context(), exec.Output{Root: scan, Sink: recordingSink{events: &events, fail: errors.New("refused")}},
		exec.Output{Root: scan, Sink: recordingSink{events: &events}})
	if requireError(t, err, "refused"); fmt.Sprint(events) != "[commit abort abort]" {
		t.Errorf("the events are %v", events)
	}
}

func TestUnusableSpillFolderIsNamed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	ctx := driver.WithSettings(exec.WithKnobs(t.Context(), exec.Knobs{Spill: true}), func(s *driver.Settings) { s.SpillDir = dir })
	scan, n := (&counter{rows: 200}).scan()
	_, _, err := collect(ctx, &plan.Sort{Input: scan, Keys: []plan.SortKey{{Expr: n}}})
	requireError(t, err, "do not fit in memory", dir)
}

func TestProgress(t *testing.T) {
	var reports []driver.Progress
	reported := make(chan struct{}, 1)
	ctx := driver.WithSettings(t.Context(), func(s *driver.Settings) {
		s.Workers, s.Progress = 1, func(p driver.Progress) {
			if reports = append(reports, p); p.Rows == 100 && len(reported) == 0 {
				reported <- struct{}{}
			}
		}
	})
	scan, _ := (&counter{rows: 200, each: func(_ context.Context, from int) error {
		if from == 100 {
			<-reported
		}
		return nil
	}}).scan()
	if _, _, err := collect(ctx, scan); err != nil {
		t.Fatal(err)
	}
	if last := reports[len(reports)-1]; !last.Done || last.Rows != 200 || !slices.ContainsFunc(reports, func(p driver.Progress) bool { return p.Label == "the counter" }) {
		t.Errorf("the reports are %+v", reports)
	}
}

func TestAdaptiveHistogram(t *testing.T) {
	// The example in the appendix of Ben-Haim and Tom-Tov, "A Streaming Parallel Decision Tree Algorithm".
	for _, s := range settings {
		scan, c := scanOf(vec.Of(types.Float64, []float64{23, 19, 10, 16, math.NaN(), 36, 2, 9}))
		got, _, err := collect(s.context(t.Context()), &plan.Aggregate{Input: scan, Calls: []plan.AggCall{aggCall("adaptive_histogram", c[0], literal(5))}})
		if err != nil || fmt.Sprint(got) != "[[[[[2 1] [9.5 2] [17.5 2] [23 1] [36 1]]]]]" {
			t.Fatalf("%+v: got %v, error %v", s, got, err)
		}
	}
}

func TestMaterialize(t *testing.T) {
	for _, s := range settings {
		scan, c := scanOf(labels(100, 5, func(i int) int { return i % 5 }).Flatten(nil), integers(100, func(i int) int { return 100 - i }))
		root := &plan.Sort{Input: scan, Keys: []plan.SortKey{{Expr: c[1]}}}
		source, _, err := exec.Materialize(s.context(t.Context()), root)
		if err != nil {
			t.Fatal(err)
		}
		again := plan.NewScan(plan.Step{}, source)
		got, _, err := collect(t.Context(), again)
		if problem := difference(got[0], model(root), true, 0); problem != "" || err != nil || len(plan.Ordering(again)) != 1 {
			t.Fatalf("%+v: %s, error %v, sorted by %v", s, problem, err, plan.Ordering(again))
		}
		if memory, inMemory := source.(*driver.Memory); inMemory == s.Spill {
			t.Errorf("%+v: the source is a %T", s, source)
		} else if inMemory && (memory.Known[0].Distinct != 5 || memory.Known[1].Bounds != vec.Bounds{Known: true, Min: 1, Max: 100}) {
			t.Errorf("%+v: the statistics are %+v", s, memory.Known)
		}
	}
}
