// Package stage writes a file beside its destination and puts it in place in one step,
// so that the destination is always either the old file or the whole new one.
package stage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is output that is not yet visible. It is private to its owner, unless it replaces a file that was not.
type File struct {
	file        *os.File
	path        string // as the user gave it
	destination string // with links followed; empty for a device or a pipe, which is written directly
	temporary   string // empty while the file has no name
	replaced    fs.FileInfo
}

// Create starts a file that Commit will put at path. It makes the folders above it.
func Create(path string) (*File, error) {
	f := &File{path: path, destination: path}
	if err := f.open(); err != nil {
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) open() (err error) {
	if info, err := os.Stat(f.path); err == nil {
		// Opening proves that the file may be written, which a rename would not ask.
		if f.file, err = os.OpenFile(f.path, os.O_WRONLY, 0); err != nil || !info.Mode().IsRegular() {
			f.destination = ""
			return err
		}
		f.file.Close()
		f.replaced = info
		if f.destination, err = filepath.EvalSymlinks(f.path); err != nil {
			return err
		}
	}
	folder := filepath.Dir(f.destination)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if f.file = createUnnamed(folder); f.file == nil {
		f.temporary = f.temporaryName()
		f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	return err
}

func (f *File) temporaryName() string {
	return filepath.Join(filepath.Dir(f.destination), ".rowmill-"+rand.Text()+".tmp")
}

// Write appends to the file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.explain(err)
}

// Commit puts the file in place. After a failure, Abort is still to be called.
func (f *File) Commit() error { return f.explain(f.commit()) }

func (f *File) commit() error {
	if f.destination == "" {
		return f.file.Close()
	}
	if f.replaced != nil {
		// The old data goes with the rename, so the new must first be safe from a loss of power.
		if err := f.file.Sync(); err != nil {
			return err
		}
		// Some volumes have no permissions to set.
		_ = f.file.Chmod(f.replaced.Mode().Perm())
	}
	if f.temporary == "" {
		f.temporary = f.temporaryName()
		if err := giveName(f.file, f.temporary); err != nil {
			return err
		}
	}
	if err := f.file.Close(); err != nil {
		return err
	}
	return os.Rename(f.temporary, f.destination)
}

// Abort discards what was written.
func (f *File) Abort() {
	f.file.Close()
	if f.temporary != "" {
		os.Remove(f.temporary)
	}
}

// explain names the destination, where the system's error would name the staging file.
func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("writing %s: %w", f.path, err)
}

// Write replaces the file at path with what fill writes, or leaves it as it was if that fails.
func Write(path string, fill func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Commit()
	}
	if err != nil {
		f.Abort()
	}
	return err
}
