package output

import (
	"log"
	"os"

	"golang.org/x/sys/windows"
)

// redirect points a standard stream at to, and returns the file that it pointed at before.
func redirect(name string, to *os.File) (before *os.File, restore func() error, err error) {
	variable, handle := &os.Stdout, uint32(windows.STD_OUTPUT_HANDLE)
	if name == Stderr {
		variable, handle = &os.Stderr, windows.STD_ERROR_HANDLE
	}
	point := func(at *os.File) error {
		*variable = at
		log.SetOutput(os.Stderr)
		return windows.SetStdHandle(handle, windows.Handle(at.Fd()))
	}
	before = *variable
	return before, func() error { return point(before) }, point(to)
}
