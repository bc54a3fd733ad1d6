package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// File is something to read: a file on disk, bytes in memory, or a pipe.
type File struct {
	// Path names the file in messages.
	Path      string
	Partition []Key

	size int64
	// held is all of a file in memory, or the start of a pipe.
	held []byte
	// rest is what follows held in a pipe. It is taken by the first full reading.
	rest  io.Reader
	taken atomic.Bool
}

// pipeHeadBytes is how much of a pipe is kept to work out its layout and types.
const pipeHeadBytes = 4 << 20

// FromBytes returns a file in memory.
func FromBytes(name string, data []byte) *File {
	return &File{Path: name, size: int64(len(data)), held: append([]byte{}, data...)}
}

// FromReader returns a file that reads r. If r is long, the file can be read in full only once.
func FromReader(ctx context.Context, name string, r io.Reader) (*File, error) {
	head, err := io.ReadAll(io.LimitReader(&interruptible{ctx: ctx, r: r}, pipeHeadBytes))
	if err != nil {
		return nil, describe(name, err)
	}
	file := &File{Path: name, size: int64(len(head)), held: head}
	if len(head) == pipeHeadBytes {
		file.rest, file.size = r, -1
	}
	return file, nil
}

func fromDevice(ctx context.Context, path string) (*File, error) {
	device, err := os.Open(path)
	if err != nil {
		return nil, describe(path, err)
	}
	file, err := FromReader(ctx, path, device)
	if err != nil || !file.IsPipe() {
		device.Close()
	}
	return file, err
}

// IsPipe reports whether the file can be read in full only once.
func (f *File) IsPipe() bool { return f.rest != nil }

// IsOnDisk reports whether the file is neither in memory nor a pipe.
func (f *File) IsOnDisk() bool { return f.held == nil }

// Size returns the bytes that the file had when it was listed, or -1 for a pipe.
func (f *File) Size() int64 { return f.size }

// Stamp returns text that changes when the file does. It is empty for what is not on disk.
func (f *File) Stamp() (string, error) {
	if !f.IsOnDisk() {
		return "", nil
	}
	info, err := os.Stat(f.Path)
	if err != nil {
		return "", describe(f.Path, err)
	}
	return stamp(info), nil
}

func stamp(info fs.FileInfo) string { return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano()) }

// ErrEndOfHead ends a peek at a pipe, where reading on would use it up.
var ErrEndOfHead = errors.New("the start of the pipe has been read")

// Access says how much of a file is wanted.
type Access bool

// The kinds of access.
const (
	// Peek leaves a pipe as it is, by failing with ErrEndOfHead after its start.
	Peek Access = true
	// Whole reads to the end.
	Whole Access = false
)

// openRaw opens the bytes as they are stored.
func (f *File) openRaw(ctx context.Context, access Access) (*Handle, error) {
	h := &Handle{Path: f.Path}
	switch {
	case f.IsPipe() && access == Peek:
		h.stream = io.MultiReader(bytes.NewReader(f.held), failing{ErrEndOfHead})
	case f.IsPipe() && f.taken.Swap(true):
		return nil, fmt.Errorf("%s can be read only once; use Cache, or save it to a file", f.Path)
	case f.IsPipe():
		h.stream = io.MultiReader(bytes.NewReader(f.held), &interruptible{ctx: ctx, r: f.rest})
	case f.held != nil:
		h.At, h.Size = bytes.NewReader(f.held), f.size
	default:
		file, err := os.Open(f.Path)
		if err != nil {
			return nil, describe(f.Path, err)
		}
		info, err := file.Stat()
		if err != nil {
			file.Close()
			return nil, describe(f.Path, err)
		}
		h.At, h.Size, h.file, h.stamp = file, info.Size(), file, stamp(info)
	}
	return h, nil
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// interruptible stops waiting for a silent pipe when its context ends.
type interruptible struct {
	ctx    context.Context
	r      io.Reader
	buffer []byte
}

func (i *interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	if i.buffer == nil {
		i.buffer = make([]byte, 256<<10)
	}
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = i.r.Read(i.buffer[:min(len(p), len(i.buffer))])
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, i.buffer[:n]), err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}
