// Package spill keeps a run within its memory budget. It counts what operators hold, lends them large buffers
// outside the garbage collector's heap, and moves rows to private files when they do not fit.
package spill

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// inUse is the bytes held by all runs and cached frames of the process, which share the budget.
var inUse atomic.Int64

// Budget is one run's view of the memory and the disk. Close returns all that the run took.
type Budget struct {
	limit   int64
	dir     string
	force   bool
	workers int
	gauge

	mu      sync.Mutex
	regions map[*Region]struct{}
	files   []*File
}

type gauge struct{ held, peak atomic.Int64 }

func (g *gauge) add(bytes int64) {
	held := g.held.Add(bytes)
	for peak := g.peak.Load(); held > peak && !g.peak.CompareAndSwap(peak, held); peak = g.peak.Load() {
	}
}

// Held returns the bytes that are held now.
func (g *gauge) Held() int64 { return g.held.Load() }

// Peak returns the most bytes that were held at once.
func (g *gauge) Peak() int64 { return g.peak.Load() }

// NewBudget returns the budget that the settings give. With force, which is for tests, everything that can spill does.
func NewBudget(settings driver.Settings, force bool) *Budget {
	if settings.Memory <= 0 {
		settings.Memory = DefaultLimit()
	}
	return &Budget{limit: settings.Memory, dir: settings.SpillDir, workers: settings.Workers, force: force}
}

// Close frees every region and removes every file. No worker is running.
func (b *Budget) Close() {
	for region := range b.regions {
		region.Free()
	}
	for _, file := range b.files {
		file.Close()
	}
}

// Account is what one step holds of a budget. Any goroutine may use it.
type Account struct {
	budget *Budget
	gauge
	spilled atomic.Int64
}

// NewAccount returns an empty account.
func (b *Budget) NewAccount() *Account { return &Account{budget: b} }

func (a *Account) charge(bytes int64) {
	a.add(bytes)
	a.budget.add(bytes)
	inUse.Add(bytes)
}

// Spilled returns the bytes that the step has written to disk.
func (a *Account) Spilled() int64 { return a.spilled.Load() }

// Forced reports whether a test wants everything spilled.
func (a *Account) Forced() bool { return a.budget.force }

// Allowance returns the bytes that the step may gather: half of what others leave. The rest is for working on
// what was gathered, and for the steps that follow. A floor lets every step make progress.
func (a *Account) Allowance() int64 {
	return a.halfOfRest(inUse.Load() - a.Held())
}

// Spare returns the bytes that the step may take for working on what it has gathered.
func (a *Account) Spare() int64 { return a.halfOfRest(inUse.Load()) }

func (a *Account) halfOfRest(taken int64) int64 {
	if a.budget.force {
		return 0
	}
	return max((a.budget.limit-taken)/2, a.budget.limit/16, 256<<10)
}

// Tight reports whether the step should spill rather than hold that many more bytes.
func (a *Account) Tight(more int64) bool { return a.Held()+more >= a.Allowance() }

// Buffer returns the bytes that one worker may hold in passing.
func (a *Account) Buffer() int64 {
	return min(max(a.budget.limit/int64(max(64, 16*a.budget.workers)), 64<<10), 16<<20)
}

// Retain counts heap memory that outlives its run against every budget, until owner is garbage.
func Retain[T any](owner *T, bytes int64) {
	inUse.Add(bytes)
	runtime.AddCleanup(owner, func(bytes int64) { inUse.Add(-bytes) }, bytes)
}

// Require fails if something that cannot spill needs more than the whole budget, since a Go process does not survive
// running out of memory. What names it. Small needs pass, whatever the budget.
func (a *Account) Require(bytes int64, what string) error {
	if bytes > max(a.budget.limit, 64<<20) {
		return fmt.Errorf("%s must be in memory at once, and the budget of %d MB is too small for that", what, a.budget.limit>>20)
	}
	return nil
}
