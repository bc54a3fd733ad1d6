package exec

import (
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
)

// sharedNode computes a node once for several readers. Each waits until all have come, or until no other branch
// can go on. Those that are there are fed in one pass, and the rows are stored for those that come later.
type sharedNode struct {
	step    *step
	readers int // that have yet to come
	waiting []*sharedReader

	started, done bool
	err           error
	store         *spill.Store
	replays       int // that are under way or waiting
}

type sharedReader struct {
	task *sched.Task
	sink sched.Sink
	err  error
}

func (r *run) share(n plan.Node, readers int) {
	if scan, ok := n.(*plan.Scan); ok {
		if _, free := scan.Source.(*driver.Memory); free {
			return
		}
	}
	if r.shared == nil {
		r.shared = map[plan.Node]*sharedNode{}
	}
	r.shared[n] = &sharedNode{step: r.steps[n], readers: readers}
}

// together runs branches of the plan so that they can meet at shared nodes.
func (r *run) together(branches ...func() error) error {
	if len(r.shared) == 0 {
		for _, branch := range branches {
			if err := branch(); err != nil {
				return err
			}
		}
		return nil
	}
	if r.tasks != nil {
		return r.tasks.All(r.fail, branches...)
	}
	return r.asTask(func() error { return r.together(branches...) })
}

// asTask calls do in a task, which may pause.
func (r *run) asTask(do func() error) (err error) {
	if r.tasks != nil {
		return do()
	}
	r.tasks = new(sched.Tasks)
	r.tasks.Go(do, func(outcome error) { err = outcome })
	r.tasks.Run(r.unblock)
	r.tasks = nil
	return err
}

// unblock starts the highest shared node that is waited for, since it may itself come to read a lower one.
func (r *run) unblock() {
	var highest *sharedNode
	for _, n := range r.shared {
		if !n.started && len(n.waiting) > 0 && (highest == nil || n.step.height > highest.step.height) {
			highest = n
		}
	}
	if highest != nil {
		highest.start()
	}
}

func (n *sharedNode) read(sink sched.Sink) error {
	n.readers--
	if !n.started {
		return n.await(sink)
	}
	n.replays++
	if !n.done {
		_ = n.await(nil) // the outcome is in n.err
	}
	if n.err != nil {
		return n.err
	}
	defer func() {
		if n.replays--; n.replays == 0 && n.readers == 0 {
			n.store.Free()
		}
	}()
	return n.step.replay(n.store.Chunks(), sink)
}

func (n *sharedNode) await(sink sched.Sink) error {
	r := n.step.run
	return r.asTask(func() error {
		reader := &sharedReader{task: r.tasks.Current(), sink: sink}
		if n.waiting = append(n.waiting, reader); n.readers == 0 && !n.started {
			n.start()
		}
		r.tasks.Pause()
		return reader.err
	})
}

func (n *sharedNode) start() {
	r, fed := n.step.run, len(n.waiting)
	n.started = true
	var sinks []sched.Sink
	for _, reader := range n.waiting {
		sinks = append(sinks, reader.sink)
	}
	if n.readers > 0 {
		n.store = n.step.account.NewStore(typesOf(n.step.node.Columns()))
		sinks = append(sinks, storing(n.store))
	}
	tee := sched.NewTee(sinks...)
	r.tasks.Go(func() error {
		rows, err := r.open(n.step.node)
		if err != nil {
			return err
		}
		return rows(tee)
	}, func(err error) {
		if n.done = true; err != nil && !sched.IsStop(err) {
			n.err = err
			r.fail(err)
		}
		for i, reader := range n.waiting {
			if i < fed {
				reader.err = tee.Outcome(i, err)
			}
			r.tasks.Wake(reader.task)
		}
	})
}
