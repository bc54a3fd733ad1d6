package sched

import (
	"sync"
	"sync/atomic"
)

// Turns lets morsels pass one at a time, in order. The zero value gives the turn to morsel 0.
type Turns struct {
	current atomic.Int64

	mu      sync.Mutex
	waiting map[int]chan struct{}
	left    map[int]func() error
}

// Has reports whether it is the morsel's turn.
func (t *Turns) Has(morsel int) bool { return int(t.current.Load()) == morsel }

// Wait blocks until it is the morsel's turn.
func (t *Turns) Wait(w *Worker, morsel int) error {
	t.mu.Lock()
	if t.Has(morsel) {
		t.mu.Unlock()
		return nil
	}
	if t.waiting == nil {
		t.waiting = map[int]chan struct{}{}
	}
	ready := make(chan struct{})
	t.waiting[morsel] = ready
	t.mu.Unlock()
	return w.await(ready)
}

// Leave has job done in the morsel's turn by whichever worker gets there, so that this one need not wait.
// It declines if the turn has come, or if most jobs are left already.
func (t *Turns) Leave(morsel, most int, job func() error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Has(morsel) || len(t.left) >= most {
		return false
	}
	if t.left == nil {
		t.left = map[int]func() error{}
	}
	t.left[morsel] = job
	return true
}

// Pass ends the current turn, and does the jobs that were left for those that follow.
func (t *Turns) Pass() error {
	for {
		t.mu.Lock()
		next := int(t.current.Add(1))
		job, ready := t.left[next], t.waiting[next]
		delete(t.left, next)
		delete(t.waiting, next)
		t.mu.Unlock()
		if ready != nil {
			close(ready)
		}
		if job == nil {
			return nil
		}
		if err := job(); err != nil {
			return err
		}
	}
}
