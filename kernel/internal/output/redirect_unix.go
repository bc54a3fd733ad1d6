//go:build unix

package output

import (
	"os"

	"golang.org/x/sys/unix"
)

func duplicate(fd uintptr, name string) (*os.File, error) {
	copied, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), name), nil
}

// redirect points a standard stream at to, and returns the file that it pointed at before.
func redirect(name string, to *os.File) (before *os.File, restore func() error, err error) {
	fd := unix.Stdout
	if name == Stderr {
		fd = unix.Stderr
	}
	if before, err = duplicate(uintptr(fd), name); err != nil {
		return nil, nil, err
	}
	// Writers to descriptors 1 and 2 expect to wait when the pipe is full.
	if err := unix.SetNonblock(int(to.Fd()), false); err != nil {
		return nil, nil, err
	}
	restore = func() error { return unix.Dup2(int(before.Fd()), fd) }
	return before, restore, unix.Dup2(int(to.Fd()), fd)
}
