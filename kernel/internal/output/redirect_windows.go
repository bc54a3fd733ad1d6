package output

import (
	"log"
	"os"

	"golang.org/x/sys/windows"
)

func duplicate(handle uintptr, name string) (*os.File, error) {
	var copied windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Handle(handle), self, &copied, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), name), nil
}

// redirect points a standard stream at to, and returns the file that it pointed at before.
func redirect(name string, to *os.File) (before *os.File, restore func() error, err error) {
	before, stream := os.Stdout, uint32(windows.STD_OUTPUT_HANDLE)
	if name == Stderr {
		before, stream = os.Stderr, windows.STD_ERROR_HANDLE
	}
	point := func(at *os.File) error {
		if name == Stderr {
			log.SetOutput(at)
		}
		return windows.SetStdHandle(stream, windows.Handle(at.Fd()))
	}
	return before, func() error { return point(before) }, point(to)
}
