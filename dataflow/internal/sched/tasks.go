package sched

import "iter"

// Tasks runs the branches of a plan as coroutines: one at a time, each until it ends or pauses.
// That lets branches meet at a shared node, which then feeds them all in one pass.
type Tasks struct {
	ready   []*Task
	current *Task
}

// Task is one coroutine.
type Task struct {
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
}

// Go adds a task that calls do, and then done with the outcome.
func (t *Tasks) Go(do func() error, done func(error)) {
	task := &Task{}
	task.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		task.yield = yield
		done(Guard(do))
	})
	t.Wake(task)
}

// Current returns the task that is running.
func (t *Tasks) Current() *Task { return t.current }

// Pause suspends the current task until it is woken.
func (t *Tasks) Pause() { t.current.yield(struct{}{}) }

// Wake lets a paused task go on.
func (t *Tasks) Wake(task *Task) { t.ready = append(t.ready, task) }

// Run runs tasks until none is ready and unblock, which is then called, has made none ready.
func (t *Tasks) Run(unblock func()) {
	for len(t.ready) > 0 {
		t.current, t.ready = t.ready[0], t.ready[1:]
		t.current.resume()
		if len(t.ready) == 0 {
			unblock()
		}
	}
}

// All runs each function as a task, pauses the current one until all have ended, and returns the first error.
// Failed is told of each error at once.
func (t *Tasks) All(failed func(error), all ...func() error) (first error) {
	parent, left := t.current, len(all)
	for _, do := range all {
		t.Go(do, func(err error) {
			if err != nil && first == nil {
				first = err
				failed(err)
			}
			if left--; left == 0 {
				t.Wake(parent)
			}
		})
	}
	t.Pause()
	return first
}
