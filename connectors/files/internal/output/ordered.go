package output

import "fmt"

// Ordered runs jobs side by side, and takes their results in the order in which they were started.
// One goroutine at a time uses it.
type Ordered[T any] struct {
	// Most is how many jobs may run at once.
	Most int
	// Take is given each result.
	Take func(T) error

	running []chan outcome[T]
}

type outcome[T any] struct {
	result T
	err    error
}

// Start runs a job, after waiting for the oldest if there are too many.
func (o *Ordered[T]) Start(job func() (T, error)) error {
	if err := o.drain(max(o.Most, 1) - 1); err != nil {
		return err
	}
	done := make(chan outcome[T], 1)
	o.running = append(o.running, done)
	go func() {
		var out outcome[T]
		defer func() {
			if cause := recover(); cause != nil {
				out.err = fmt.Errorf("encoding failed: %v", cause)
			}
			done <- out
		}()
		out.result, out.err = job()
	}()
	return nil
}

// Finish takes the results that remain.
func (o *Ordered[T]) Finish() error { return o.drain(0) }

// Abandon waits for the jobs that run, and drops their results.
func (o *Ordered[T]) Abandon() {
	for _, done := range o.running {
		<-done
	}
	o.running = nil
}

func (o *Ordered[T]) drain(keep int) error {
	for len(o.running) > keep {
		out := <-o.running[0]
		o.running = o.running[1:]
		if out.err == nil {
			out.err = o.Take(out.result)
		}
		if out.err != nil {
			return out.err
		}
	}
	return nil
}
