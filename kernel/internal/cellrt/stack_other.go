//go:build !amd64 && !arm64

package cellrt

import (
	"runtime"
	"sync/atomic"
)

var stackChecks atomic.Uint32

// stackExceeds counts frames, taking each as 512 bytes. That is slow, so it is done only now and then.
func stackExceeds(limit uintptr) bool {
	var caller [1]uintptr
	return stackChecks.Add(1)%1024 == 0 && runtime.Callers(int(limit/512), caller[:]) > 0
}
