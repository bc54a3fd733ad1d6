package spill

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func machineMemory() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return withinCgroups(os.DirFS("/"), int64(info.Totalram)*int64(info.Unit))
}

// withinCgroups lowers total to the limit of the process's control group and of those above it, of either version.
func withinCgroups(root fs.FS, total int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !strings.Contains(fields[1], "memory") {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if fields[1] != "" {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
				total = min(total, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return total
}

// preferHugePages makes fresh memory cheaper to touch, and random access to it faster. It is only advice.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// growMemory extends a mapping by moving its pages rather than their contents. It returns nil if it cannot.
func growMemory(memory []byte, size int) []byte {
	grown, _ := unix.Mremap(memory, size, unix.MREMAP_MAYMOVE)
	return grown
}
