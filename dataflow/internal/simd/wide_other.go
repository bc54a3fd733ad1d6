//go:build !amd64

package simd

// Each Wide function does the start of a job with vector instructions, and says how many values it has done.

func combineWide(_, _, _ []byte, _, _, _ uint64) int                  { return 0 }
func countWide([]byte) (count, done int)                              { return 0, 0 }
func selectWide([]uint32, []byte) (count, done int)                   { return 0, 0 }
func addMaskWide([]uint32, []byte) int                                { return 0 }
func blendWide(_ []uint64, _ []byte, _, _ []uint64) int               { return 0 }
func within32Wide(_ []bool, _ []int32, _, _ int32, _ bool) int        { return 0 }
func within64Wide(_ []bool, _ []int64, _, _ int64, _ bool) int        { return 0 }
func withinFloatWide(_ []bool, _ []float64, _, _ float64, _ bool) int { return 0 }
func less64Wide(_ []bool, _, _ []int64, _ bool) int                   { return 0 }
func lessFloatWide(_ []bool, _, _ []float64, _ bool) int              { return 0 }
func floatsWide(_ FloatOp, _, _, _ []float64) int                     { return 0 }
func add64Wide(_, _, _ []int64) (done int, wrapped int64)             { return 0, 0 }
func subtract64Wide(_, _, _ []int64) (done int, wrapped int64)        { return 0, 0 }
func multiplySmallWide(_, _, _ []int64) (done int, large int64)       { return 0, 0 }
func widen32Wide([]int64, []int32) int                                { return 0 }
func toFloatWide([]float64, []int64) int                              { return 0 }

func indexWide(_ []byte, start, _ int, _ []byte) (at int, settled bool) { return start, false }
