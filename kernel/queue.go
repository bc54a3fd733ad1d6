package kernel

import (
	"context"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/kernel/internal/wire"
)

// queue holds the work that waits for the running cell. Requests go before tasks, so that several changes to a widget
// cause one redraw.
type queue struct {
	wake chan struct{}

	mu       sync.Mutex
	requests []*wire.Message
	tasks    []*task
}

func newQueue() *queue { return &queue{wake: make(chan struct{}, 1)} }

func (q *queue) addRequest(m *wire.Message) { q.add(func() { q.requests = append(q.requests, m) }) }

func (q *queue) addTask(t *task) { q.add(func() { q.tasks = append(q.tasks, t) }) }

func (q *queue) add(change func()) {
	q.mu.Lock()
	change()
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// next waits for a request or a task. It returns neither when ctx has ended.
func (q *queue) next(ctx context.Context) (*wire.Message, *task) {
	for ctx.Err() == nil {
		if request, task := q.take(); request != nil || task != nil {
			return request, task
		}
		select {
		case <-q.wake:
		case <-ctx.Done():
		}
	}
	return nil, nil
}

func (q *queue) take() (request *wire.Message, t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case len(q.requests) > 0:
		request, q.requests[0], q.requests = q.requests[0], nil, q.requests[1:]
	case len(q.tasks) > 0:
		t, q.tasks[0], q.tasks = q.tasks[0], nil, q.tasks[1:]
	}
	return request, t
}

// takeCells removes and returns the waiting requests to run a cell.
func (q *queue) takeCells() (cells []*wire.Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests = slices.DeleteFunc(q.requests, func(m *wire.Message) bool {
		isCell := m.Header.Type == "execute_request"
		if isCell {
			cells = append(cells, m)
		}
		return isCell
	})
	return cells
}
