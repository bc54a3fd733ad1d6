package spill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const filePrefix = "rowmill-spill-"

// File holds batches on disk. It is created at the first write, and any goroutine may use it.
type File struct {
	account *Account
	columns []types.Type

	mu          sync.Mutex
	disk        disk
	dir         string
	size        int64
	pinned      []*vec.Vector
	pinnedBytes int64
}

type disk interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Extent is where one batch lies in a File.
type Extent struct {
	offset     int64
	Size, Rows int
}

// NewFile returns a file for batches of the given types, which is removed at the latest when the run ends.
func (a *Account) NewFile(columns []types.Type) *File {
	file := &File{account: a, columns: columns}
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.budget.files = append(a.budget.files, file)
	return file
}

// Detach lets the file outlive its run. The caller closes it.
func (f *File) Detach() {
	budget := f.account.budget
	budget.mu.Lock()
	defer budget.mu.Unlock()
	budget.files = slices.DeleteFunc(budget.files, func(other *File) bool { return other == f })
}

// Close removes the file.
func (f *File) Close() {
	if f.disk != nil {
		_ = f.disk.Close() // the contents are no longer wanted
		f.disk, f.size, f.pinned = nil, 0, nil
	}
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Write adds a batch.
func (f *File) Write(batch *vec.Batch) (Extent, error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.out, e.pin = e.out[:0], f.pin
	e.frame(batch)
	offset, err := f.reserve(len(e.out))
	if err == nil {
		_, err = f.disk.WriteAt(e.out, offset)
	}
	if err != nil {
		return Extent{}, f.explain(err)
	}
	f.account.spilled.Add(int64(len(e.out)))
	return Extent{offset: offset, Size: len(e.out), Rows: batch.Len}, nil
}

func (f *File) reserve(bytes int) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.disk == nil {
		if f.dir = f.account.budget.dir; f.dir == "" {
			f.dir = defaultDir()
		}
		file, err := createNameless(f.dir)
		if err != nil {
			return 0, err
		}
		f.disk = file
	}
	f.size += int64(bytes)
	return f.size - int64(bytes), nil
}

func (f *File) explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the file's name means nothing to the user
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return fmt.Errorf("the rows do not fit in memory, and spilling them to %s failed: %w; "+
		"make room there, choose another spill folder or raise the memory budget", f.dir, err)
}

// pin keeps a few dictionaries in memory, so that their columns spill as codes and come back as they were.
func (f *File) pin(dict *vec.Vector) (int, bool) {
	const most = 256
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.Index(f.pinned, dict); i >= 0 {
		return i, true
	}
	size := int64(dict.Size())
	if len(f.pinned) == most || f.pinnedBytes+size > f.account.budget.limit/32 {
		return 0, false
	}
	f.pinned, f.pinnedBytes = append(f.pinned, dict), f.pinnedBytes+size
	return len(f.pinned) - 1, true
}

// Read returns a batch that lives in buffer, which has the extent's Size and comes from an arena or a region.
func (f *File) Read(extent Extent, buffer []byte) (*vec.Batch, error) {
	f.mu.Lock()
	d := decoder{pinned: f.pinned}
	f.mu.Unlock()
	var batch *vec.Batch
	_, err := f.disk.ReadAt(buffer, extent.offset)
	if err == nil {
		batch, err = d.frame(buffer, f.columns)
	}
	if err != nil {
		return nil, fmt.Errorf("reading spilled rows back from %s: %w", f.dir, err)
	}
	return batch, nil
}
