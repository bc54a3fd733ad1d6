//go:build !unix

package main

// startCPUClock returns a function that says that processor time is not measured on this system.
func startCPUClock() func() string { return func() string { return "-" } }
