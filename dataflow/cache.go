package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"weak"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/cache"
	"github.com/rowmill/rowmill/dataflow/internal/exec"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// DefaultCacheBytes is how large the cache on disk may grow, unless MaxBytes says otherwise.
const DefaultCacheBytes int64 = 10 << 30

// OnDisk makes Cache also keep the result in the user's cache folder, or in $ROWMILL_CACHE, where it outlives the kernel.
func OnDisk() Option { return Option{name: "OnDisk"} }

// MaxBytes caps the cache on disk. The results that were used longest ago make room.
func MaxBytes(bytes int64) Option { return Option{"MaxBytes", bytes} }

// Cache runs the frame now, and returns one that reads the result from memory, or from a spill file past the budget.
//
// Calling it again reuses a result that is still held, unless a step, a parameter or a source file has changed.
// Database queries, user code, now() and random() count as changed, unless Version vouches for them.
// Options: OnDisk, MaxBytes, Version.
func (f *Frame) Cache(ctx context.Context, options ...Option) *Frame {
	if f.Err() != nil {
		return f
	}
	under, sampled := currentSampling(), f.Sampled()
	result, err := f.cached(ctx, options)
	if err != nil {
		return Failed(err)
	}
	read := func(step plan.Step) plan.Node {
		step.Detail = result.source.String() // the frame keeps this function, and so result, alive
		return plan.NewScan(step, result.source)
	}
	if !sampled {
		return derived(plan.Step{Verb: "Cache"}, nil, func(step plan.Step, _ []plan.Node) (plan.Node, error) { return read(step), nil })
	}
	// The rows of a sample serve only while that sample is in force.
	out := f.step("Cache", "", func(step plan.Step, in plan.Node) (plan.Node, error) {
		if currentSampling() != under {
			return in, nil
		}
		return read(step), nil
	})
	out.sampled = true
	return out
}

// held is a computed result. The frames that read it keep it alive.
type held struct{ source driver.Source }

// results finds a held result by its fingerprint, without keeping it alive.
var results sync.Map

func (f *Frame) cached(ctx context.Context, options []Option) (*held, error) {
	given, err := accept(options, "OnDisk", "MaxBytes", "Version")
	if err != nil {
		return nil, fmt.Errorf("Cache: %w", err)
	}
	roots, err := logical(f)
	if err != nil {
		return nil, err
	}
	fingerprint := func() (string, error) {
		return cache.Fingerprint(ctx, roots[0], valueOr(given, "Version", ""), given.has("OnDisk"))
	}
	key, err := fingerprint()
	if err != nil {
		if given.has("OnDisk") && errors.Is(err, cache.ErrUnpinned) {
			driver.Notify(ctx, "Cache: not kept on disk, since %v; the option Version vouches for it", err)
		}
		return f.compute(ctx) // a source's own error shows best in the run
	}
	folder := cache.Folder{MaxBytes: valueOr(given, "MaxBytes", DefaultCacheBytes)}
	if given.has("OnDisk") {
		if folder.Path, err = cache.DefaultPath(); err != nil {
			return nil, fmt.Errorf("Cache: %w", err)
		}
	}
	slot := folder.Path + key
	if pointer, ok := results.Load(slot); ok {
		if earlier := pointer.(weak.Pointer[held]).Value(); earlier != nil {
			return earlier, nil
		}
	}
	if given.has("OnDisk") {
		source, _, err := exec.Materialize(ctx, plan.NewScan(plan.Step{Verb: "Cache"}, folder.Source(key, roots[0])))
		if err == nil {
			return remember(slot, &held{source}), nil
		} else if !errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
			driver.Notify(ctx, "Cache: computing again, since the copy on disk cannot be read: %v", err)
		}
	}
	result, err := f.compute(ctx)
	if err != nil {
		return nil, err
	}
	if after, _ := fingerprint(); after != key || !result.source.Schema().Equal(plan.Schema(roots[0])) {
		return result, nil // a source changed or widened meanwhile, so the fingerprint is not these rows'
	}
	if given.has("OnDisk") {
		if err := folder.Store(ctx, key, result.source); err != nil {
			driver.Notify(ctx, "Cache: held in memory only: %v", err)
		}
	}
	return remember(slot, result), ctx.Err()
}

func remember(slot string, result *held) *held {
	pointer := weak.Make(result)
	results.Store(slot, pointer)
	runtime.AddCleanup(result, func(slot string) { results.CompareAndDelete(slot, pointer) }, slot)
	return result
}

func (f *Frame) compute(ctx context.Context) (*held, error) {
	result := &held{}
	_, err := execute(ctx, []*Frame{f}, func() bool { return true }, func(roots []plan.Node) (stats *exec.Stats, err error) {
		result.source, stats, err = exec.Materialize(ctx, roots[0])
		return stats, err
	})
	return result, err
}
