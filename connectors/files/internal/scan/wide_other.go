//go:build !amd64

package scan

import "github.com/rowmill/rowmill/dataflow/vec"

func (x *Indexer) indexWide([]byte, uint32, []uint32) (done, found int) { return 0, 0 }

func validPrefix([]byte) int { return 0 }

// StripQuotes gives false, as it needs wide instructions.
func StripQuotes([]byte, []vec.Span, []bool, []uint32, byte) (others []uint32, ok bool) {
	return nil, false
}
