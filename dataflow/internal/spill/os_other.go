//go:build unix && !linux && !darwin

package spill

func machineMemory() int64 { return 0 }

func preferHugePages([]byte) {}

func growMemory([]byte, int) []byte { return nil }
