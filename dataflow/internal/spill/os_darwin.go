package spill

import "golang.org/x/sys/unix"

func machineMemory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total)
}

func preferHugePages([]byte) {}

func growMemory([]byte, int) []byte { return nil }
