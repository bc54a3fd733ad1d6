//go:build unix

package kernel

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// watchLauncher calls gone if the Jupyter that started the kernel dies without shutting it down.
func watchLauncher(ctx context.Context, gone func()) {
	pid, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID"))
	if err != nil || pid <= 1 {
		return
	}
	// A dead parent keeps its id until it is waited for, but its children are adopted at once.
	dead := func() bool { return os.Getppid() != pid }
	if dead() {
		dead = func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
	}
	if dead() {
		return // it is out of sight, as from a container
	}
	for !dead() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	gone()
}
