package kernel

import (
	"context"
	"os"
	"strconv"

	"golang.org/x/sys/windows"
)

// watchLauncher calls gone if the Jupyter that started the kernel dies without shutting it down.
func watchLauncher(ctx context.Context, gone func()) {
	// On Windows the variable holds an inherited handle, not an id.
	handle, err := strconv.ParseUint(os.Getenv("JPY_PARENT_PID"), 10, 64)
	for err == nil && ctx.Err() == nil {
		var event uint32
		if event, err = windows.WaitForSingleObject(windows.Handle(handle), 1000); event == windows.WAIT_OBJECT_0 {
			gone()
			return
		}
	}
}
