package cells

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// What the assembly makes of the digits.
const (
	asInt64 = iota
	asInt32
	asFloat64
)

type lanes [4]uint64

func splat(value uint64) lanes { return lanes{value, value, value, value} }

// constants are the assembly's, each in all four lanes.
type constants struct {
	lengthMask, one, eight, fifteen, wordBits, lowByte, minus       lanes
	zeros, points, nines, highBits, ones, twoBytes, zeroDigit       lanes
	tens, hundreds, tenThousand, hundredMillion, mostInt32, twoTo52 lanes
	powers                                                          [8]uint32
}

var wideConstants = constants{
	lengthMask: splat(vec.MaxValueLen), one: splat(1), eight: splat(8), fifteen: splat(15),
	wordBits: splat(64), lowByte: splat(0xFF), minus: splat('-'),
	zeros: splat(zeros), points: splat(0x0101010101010101 * ('.' ^ '0')), nines: splat(0x0909090909090909),
	highBits: splat(highBits), ones: splat(0x0101010101010101), twoBytes: splat(0xF0FF), zeroDigit: splat(0x3030),
	tens: splat(0x010A010A010A010A), hundreds: splat(0x0001006400010064), tenThousand: splat(1e4), hundredMillion: splat(1e8),
	mostInt32: splat(1<<31 - 1), twoTo52: splat(0x4330000000000000), powers: [8]uint32{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7},
}

// The assembly takes spans apart itself.
var _ [0]struct{} = [1<<28 - 1 - vec.MaxValueLen]struct{}{}

//go:noescape
func numbersAVX2(text *byte, spans *vec.Span, n int, values unsafe.Pointer, missed *uint32, as int, k *constants) int

// shortWide is the short way for four numbers at a time. Missed has room for every row.
func shortWide[T int32 | int64 | float64](text []byte, spans []vec.Span, values []T, missed []uint32) (done int, _ []uint32) {
	if done = len(spans) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0, missed
	}
	as := asInt64
	switch any(&values[done-1]).(type) {
	case *int32:
		as = asInt32
	case *float64:
		as = asFloat64
	}
	return done, missed[:numbersAVX2(&text[0], &spans[0], done, unsafe.Pointer(&values[0]), &missed[:done][0], as, &wideConstants)]
}
