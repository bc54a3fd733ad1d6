//go:build unix

package main

import (
	"fmt"
	"syscall"
	"time"
)

// startCPUClock returns a function that spells the processor time used since, as a share of one core.
func startCPUClock() func() string {
	used := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	start, before := time.Now(), used()
	return func() string { return fmt.Sprintf("%.0f%%", 100*float64(used()-before)/float64(time.Since(start))) }
}
