//go:build !amd64

package output

import "github.com/rowmill/rowmill/dataflow/vec"

func spellWide[T int64 | float64](*Column, []T) (done int) { return 0 }

func (c *Column) copyWide(*vec.Vector, [4]byte) (done int) { return 0 }
