package spill

import "sync"

// DefaultLimit returns the budget where the user set none: half of the machine's or the container's memory.
// The rest is for the notebook's own variables, the garbage collector and other programs.
var DefaultLimit = sync.OnceValue(func() int64 {
	const ifUnknown = 4 << 30
	if total := machineMemory(); total > 0 {
		return total / 2
	}
	return ifUnknown / 2
})
