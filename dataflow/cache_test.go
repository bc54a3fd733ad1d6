package dataflow_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// file stands in for a file: it has a version, counts its readings, and may widen when it is read.
type file struct {
	rows, widened atomic.Pointer[vec.Table]
	name          string
	reads         atomic.Int64
}

func newFile(t *testing.T, values any) *file {
	f := &file{name: t.TempDir()}
	f.rows.Store(tableOf(t, values))
	return f
}

func tableOf(t *testing.T, values any) *vec.Table {
	table, err := dataflow.FromColumns("x", values).Collect(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func (f *file) Schema() types.Schema { return f.rows.Load().Schema }
func (f *file) String() string       { return "the file" }

func (f *file) Version(context.Context) (string, error) {
	return f.name + text(dataflow.FromTable(f.rows.Load())), nil
}

func (f *file) Open(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	f.reads.Add(1)
	if wider := f.widened.Swap(nil); wider != nil {
		f.rows.Store(wider)
		return nil, fmt.Errorf("x widened: %w", driver.ErrSchemaChanged)
	}
	return (&driver.Memory{Table: f.rows.Load()}).Open(ctx, request)
}

func (f *file) wantReads(t *testing.T, want int64) {
	t.Helper()
	if got := f.reads.Load(); got != want {
		t.Errorf("the file was read %d times, want %d", got, want)
	}
}

func TestARunRestartsWhenASourceWidens(t *testing.T) {
	source := newFile(t, []int{1, 2})
	source.widened.Store(tableOf(t, []float64{1, 2.5}))
	total := dataflow.From(source).Across("*", "col * 2").Agg("sum(x) as total")
	wantRows(t, total, "total ; 7.0")
	if got := total.Schema().String(); got != "total float64" {
		t.Errorf("the schema is still %s", got)
	}
	source.widened.Store(tableOf(t, []string{"1", "two"}))
	wantError(t, runError(total), "Across", "string", "x widened")
}

func TestOutputsThatRunTogetherReadOnce(t *testing.T) {
	source := newFile(t, []int{1, 2, 3})
	kept, rejects := dataflow.From(source).FilterRejects("x > 1")
	tables, err := dataflow.CollectAll(ctx, kept, rejects.Limit(1), kept.Attach("max(x)"))
	if err != nil || tables[0].Len() != 2 || tables[1].Len() != 1 || tables[2].Len() != 2 {
		t.Fatal(tables, err)
	}
	source.wantReads(t, 1)
}

func TestCacheIsReusedUntilSomethingChanges(t *testing.T) {
	source := newFile(t, []int{1, 2})
	cached := func(factor int) *dataflow.Frame {
		return dataflow.From(source).Agg("sum(x * ?) as s", factor).Cache(ctx)
	}
	first := cached(1)
	wantRows(t, cached(1), "s ; 3")
	source.wantReads(t, 1)
	wantRows(t, cached(2), "s ; 6")
	source.rows.Store(tableOf(t, []int{5}))
	wantRows(t, cached(1), "s ; 5")
	source.wantReads(t, 3)
	wantRows(t, first, "s ; 3")

	volatile := dataflow.From(source).Derive("random() as r")
	if a, b := volatile.Cache(ctx), volatile.Cache(ctx); text(a) == text(b) {
		t.Error("random() was taken to be unchanged")
	}
	if a, b := volatile.Cache(ctx, dataflow.Version("1")), volatile.Cache(ctx, dataflow.Version("1")); text(a) != text(b) {
		t.Error("a pinned result was computed again")
	}
}

// forget frees the results in memory, as a restart of the kernel does.
func forget() {
	runtime.GC()
	runtime.GC()
}

func cacheFiles(t *testing.T) []string {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("ROWMILL_CACHE"), "frames", "*"))
	return files
}

func TestCacheOnDiskOutlivesMemoryAndSurvivesDamage(t *testing.T) {
	t.Setenv("ROWMILL_CACHE", t.TempDir())
	source := newFile(t, []int{2, 1})
	check := func(reads int64) {
		t.Helper()
		forget()
		wantRows(t, dataflow.From(source).Sort("x").Cache(ctx, dataflow.OnDisk()), "x ; 1 ; 2")
		source.wantReads(t, reads)
	}
	check(1)
	check(1)
	path := cacheFiles(t)[0]
	whole, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	for i := range whole {
		flipped := append([]byte{}, whole...)
		flipped[i] ^= 0x10
		for j, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			check(int64(2 + 2*i + j))
		}
	}
}

func TestCacheOnDiskIsCappedAndShared(t *testing.T) {
	t.Setenv("ROWMILL_CACHE", t.TempDir())
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			frame := dataflow.FromColumns("x", make([]int64, 1000)).Derive("x + ? as x", i%8)
			wantRows(t, frame.Cache(ctx, dataflow.OnDisk(), dataflow.MaxBytes(20_000)).Agg("sum(x) as s"), fmt.Sprint("s ; ", i%8*1000))
		})
	}
	group.Wait()
	var size int64
	for _, path := range cacheFiles(t) {
		info, _ := os.Stat(path)
		size += info.Size()
	}
	if size == 0 || size > 20_000 {
		t.Errorf("the cache holds %d bytes", size)
	}
}

func TestACacheThatCannotBeWrittenStillGivesTheRows(t *testing.T) {
	t.Setenv("ROWMILL_CACHE", t.TempDir())
	var notices []string
	listening := driver.WithSettings(ctx, func(s *driver.Settings) { s.Notice = func(n string) { notices = append(notices, n) } })
	wantRows(t, scores.Limit(1).Cache(listening, dataflow.OnDisk(), dataflow.MaxBytes(10)), "x ; 7")
	if len(cacheFiles(t)) > 0 || len(notices) != 1 || !strings.Contains(notices[0], "in memory only") {
		t.Errorf("files %v, notices %q", cacheFiles(t), notices)
	}
}

func TestAFrameThatIsDroppedIsFreed(t *testing.T) {
	cached := dataflow.From(newFile(t, make([]int64, 1000))).Cache(ctx)
	table, _ := cached.Collect(ctx)
	data := weak.Make(&table.Batches[0].Columns[0].Data[0])
	for deadline := time.Now().Add(time.Minute); data.Value() != nil; forget() {
		if time.Now().After(deadline) {
			t.Fatal("the rows are still held")
		}
	}
}

func TestDevelopOnASample(t *testing.T) {
	t.Cleanup(dataflow.DevelopOnAll)
	big, small := dataflow.From(newFile(t, []int{1, 2, 3, 4})), dataflow.From(newFile(t, []int{4, 3, 2, 1})).Unsampled()
	joined := big.Join(small, "x").Agg("sum(x) as s")
	if err := dataflow.DevelopOnRows(2); err != nil {
		t.Fatal(err)
	}
	cached, turned := joined.Cache(ctx), big.Index("i").Transpose(ctx, "i")
	pivoted := big.GroupBy("").Pivot(ctx, "x", "count(*)")
	wantRows(t, cached, "s ; 3")
	if !cached.Sampled() || !joined.Sampled() || small.Sampled() {
		t.Error("the wrong frames are labelled as sampled")
	}
	_, err := cached.Into(ctx, nil)
	wantError(t, err, "only a sample")

	dataflow.DevelopOnAll()
	wantRows(t, cached.Derive("s + 1 as s"), "s ; 11")
	wantRows(t, joined.Cache(ctx), "s ; 10")
	wantError(t, runError(turned), "Transpose", "run the step again")
	wantError(t, runError(pivoted), "Pivot", "run the step again")
}

func TestProfileCountsRows(t *testing.T) {
	frame := scores.Cache(ctx).Filter("x > 6")
	frame.Profile(ctx)
	steps := frame.Profile(ctx).Table().Select("verb, rows_in, rows_out, cache_hit, runs, cumulative >= busy as adds_up")
	wantRows(t, steps, "verb | rows_in | rows_out | cache_hit | runs | adds_up ; Cache | 0 | 4 | true | 2 | true ; Filter | 4 | 3 | false | 2 | true")
	if plan := scores.Sample(0.5).Explain().String(); !strings.Contains(plan, "random_at(") {
		t.Errorf("the plan does not show the seed:\n%s", plan)
	}
}
