package dataset

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// scanner deals out the morsels of each file in turn.
type scanner struct {
	ctx     context.Context
	source  *Source
	reading Reading
	remarks Remarks
	// ownAt and pathAt give the places in a batch of the format's columns and of paths.
	width         int
	ownAt, pathAt []int
	paths         []pathColumn
	totalBytes    int64
	replanned     atomic.Bool

	claiming sync.Mutex
	wanted   []int
	current  *openFile
	claimed  int
	err      error

	mu        sync.Mutex
	open      map[*openFile]int // the users of each: workers, and the scanner while it deals the file out
	doneBytes int64
}

type openFile struct {
	Cursor
	index int
}

func (s *scanner) NewReader() driver.Reader {
	return &reader{scanner: s, worker: s.reading.NewWorker(), out: vec.Batch{Columns: make([]*vec.Vector, s.width)}}
}

// use counts a file's users, and closes it after the last.
func (s *scanner) use(file *openFile, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*openFile]int{}
	}
	if s.open[file] += change; s.open[file] == 0 {
		s.doneBytes += s.source.files[file.index].Size()
		delete(s.open, file)
		file.Close()
	}
}

func (s *scanner) Gauge() (bytes int64, share float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes = max(0, s.doneBytes)
	for file := range s.open {
		bytes += file.Stored()
	}
	if s.totalBytes <= 0 {
		return bytes, -1
	}
	return bytes, min(1, float64(bytes)/float64(s.totalBytes))
}

func (s *scanner) Close() error {
	s.mu.Lock()
	for file := range s.open {
		file.Close()
	}
	s.open = nil
	s.mu.Unlock()
	if !s.replanned.Load() {
		s.source.say(s.ctx, s.remarks.String())
	}
	return nil
}

// take gives the worker the next morsel, and returns its file and its number.
func (s *scanner) take(ctx context.Context, worker Worker) (*openFile, int, error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	for s.err == nil {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		if s.current == nil {
			s.err = s.openNext(ctx)
			continue
		}
		switch err := worker.Take(s.current.Cursor); {
		case err == nil:
			s.use(s.current, 1)
			s.claimed++
			return s.current, s.claimed - 1, nil
		case errors.Is(err, io.EOF):
			s.use(s.current, -1)
			s.current = nil
		default:
			s.err = err
		}
	}
	return nil, 0, s.err
}

func (s *scanner) openNext(ctx context.Context) error {
	if len(s.wanted) == 0 {
		return io.EOF
	}
	index := s.wanted[0]
	cursor, err := s.reading.Open(ctx, s.source.files[index])
	if err != nil {
		return s.watch(err)
	}
	s.wanted, s.current = s.wanted[1:], &openFile{cursor, index}
	s.use(s.current, 1)
	return nil
}

func (s *scanner) watch(err error) error {
	if errors.Is(err, driver.ErrSchemaChanged) {
		s.replanned.Store(true)
	}
	return err
}

type reader struct {
	*scanner
	worker Worker
	file   *openFile
	arena  vec.Arena
	out    vec.Batch
}

func (r *reader) Claim(ctx context.Context) (morsel int, err error) {
	if r.file != nil {
		r.use(r.file, -1)
	}
	if r.file, morsel, err = r.take(ctx, r.worker); err != nil {
		return 0, err
	}
	return morsel, r.worker.Load()
}

func (r *reader) Read(ctx context.Context, emit func(*vec.Batch) error) error {
	if len(r.paths) == 0 {
		return r.watch(r.worker.Read(ctx, emit))
	}
	constants := make([]*vec.Vector, len(r.paths))
	for i, column := range r.paths {
		constants[i] = vec.Repeat(column.Type, column.values[r.file.index], 1)
	}
	return r.watch(r.worker.Read(ctx, func(batch *vec.Batch) error {
		r.arena.Reset()
		r.out.Len = batch.Len
		for i, at := range r.ownAt {
			r.out.Columns[at] = batch.Columns[i]
		}
		for i, at := range r.pathAt {
			r.out.Columns[at] = constants[i].Slice(&r.arena, 0, batch.Len)
		}
		return emit(&r.out)
	}))
}

func (r *reader) Locate(row int) string {
	if locator, ok := r.worker.(driver.Locator); ok {
		return locator.Locate(row)
	}
	return r.source.files[r.file.index].Path
}
