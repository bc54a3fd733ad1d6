// Package child starts programs that cannot outlive this process, and whose own children end with them.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// Family is a private folder, and a program with all that it starts.
type Family struct {
	folder string
	bond   *bond
	end    sync.Once
}

// New returns a family with no program yet. The caller ends it.
func New() (*Family, error) {
	folder, err := os.MkdirTemp("", "rowmill-script-")
	if err != nil {
		return nil, err
	}
	f := &Family{folder: folder}
	if f.bond, err = newBond(folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return f, nil
}

// Path returns a path in the private folder.
func (f *Family) Path(name string) string { return filepath.Join(f.folder, name) }

// Start starts the program.
func (f *Family) Start(cmd *exec.Cmd) error {
	cmd.WaitDelay = time.Second // for something in the background that keeps the program's output open
	return f.bond.start(cmd)
}

// Kill ends every process, and leaves the folder. It may be called from any goroutine.
func (f *Family) Kill() { f.end.Do(f.bond.kill) }

// Wait waits for the program, and kills the family if ctx ends first. A failure gets the end of stderr.
func (f *Family) Wait(ctx context.Context, cmd *exec.Cmd, stderr *Tail) error {
	defer context.AfterFunc(ctx, f.Kill)()
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("%s: %w%s", filepath.Base(cmd.Path), err, stderr.Suffix())
	}
	return nil
}

// Close ends every process and removes the folder.
func (f *Family) Close() error {
	f.Kill()
	return os.RemoveAll(f.folder)
}
