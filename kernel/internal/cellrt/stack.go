package cellrt

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Limits on a goroutine's stack, in bytes. Go ends the process when a stack outgrows 512 MB (128 MB on 32 bits).
// Unwinding is slow in the interpreter, so it gets less.
const (
	compiledStack    = 50 << 20 << (3 * (unsafe.Sizeof(uintptr(0)) / 8))
	interpretedStack = compiledStack / 4
)

// Compiled functions check only when these bits of the stack's address are zero: in one 16 KB part of each megabyte,
// which a growing stack must cross. That keeps the check out of nearly every call.
const sampleBits = 0xFC000

// unmasked holds the bits of sampleBits that are switched off.
var unmasked atomic.Uintptr

var everyCall struct {
	sync.Mutex
	stops int
}

// checkEveryCall makes every call check for a while, so that recursion without a loop notices a stop.
func checkEveryCall() {
	everyCall.Lock()
	defer everyCall.Unlock()
	everyCall.stops++
	unmasked.Store(sampleBits)
	time.AfterFunc(5*time.Second, func() {
		everyCall.Lock()
		defer everyCall.Unlock()
		if everyCall.stops--; everyCall.stops == 0 {
			unmasked.Store(0)
		}
	})
}

// Due reports whether a compiled function should call Enter. It is small enough to be inlined.
func Due() bool {
	var local byte
	return uintptr(unsafe.Pointer(&local))&(sampleBits^unmasked.Load()) == 0
}

// Enter guards the start of a compiled function.
func Enter() { enter(compiledStack) }

// EnterInterpreted guards the start of an interpreted function.
func EnterInterpreted() { enter(interpretedStack) }

func enter(limit uintptr) {
	if stackExceeds(limit) {
		panic(tooDeep)
	}
	// Only a long series of calls is cut short, so that deferred clean-up can still run.
	if r := Current(); r.Stopped() && r.entries.Add(1)%256 == 0 {
		panic(Halt())
	}
}
