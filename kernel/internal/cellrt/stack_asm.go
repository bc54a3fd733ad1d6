//go:build amd64 || arm64

package cellrt

import "unsafe"

// stackTop returns the address from which the goroutine's stack grows down.
func stackTop() uintptr

func stackExceeds(limit uintptr) bool {
	var local byte
	top := stackTop()
	return top-uintptr(unsafe.Pointer(&local)) > limit && top == stackTop() // The stack may move at any call.
}
