//go:build !amd64

package cells

import "github.com/rowmill/rowmill/dataflow/vec"

func shortWide[T int32 | int64 | float64](_ []byte, _ []vec.Span, _ []T, missed []uint32) (done int, _ []uint32) {
	return 0, missed
}

func datesWide(_ []byte, _ []vec.Span, _ []int32, missed []uint32) (done int, _ []uint32) {
	return 0, missed
}
