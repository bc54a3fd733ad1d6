package spill

import (
	"testing"
	"testing/fstest"
)

func TestContainerLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		1000: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n"},
		500:  {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "700\n", "sys/fs/cgroup/a/memory.max": "500\n"},
		300:  {"proc/self/cgroup": "3:cpu:/x\n2:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "300\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := withinCgroups(root, 1000); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
