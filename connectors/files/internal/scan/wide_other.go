//go:build !amd64

package scan

func (x *Indexer) indexWide([]byte, uint32, []uint32) (done, found int) { return 0, 0 }

func validPrefix([]byte) int { return 0 }
