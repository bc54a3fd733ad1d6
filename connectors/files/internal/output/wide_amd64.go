package output

import (
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// slotBytes is the room of each number: its whole part ends after 16 bytes, and any fraction starts there.
const slotBytes = 24

type lanes [4]uint64

func splat(value uint64) lanes { return lanes{value, value, value, value} }

func splatFloat(value float64) lanes { return splat(math.Float64bits(value)) }

// constants are the assembly's.
type constants struct {
	one, magnitude, twoTo52, mostInteger, lastByte, secondByte, ones, zeros, threes, point lanes
	byTenThousand, tenThousand, byHundred, hundred, byTen, ten                             lanes
	leastFloat, mostFloat, million, hundredMillion, tenFloat, firstEnds, slotStep          lanes
}

var wideConstants = constants{
	one: splat(1), magnitude: splat(1<<63 - 1), twoTo52: splatFloat(1 << 52), mostInteger: splat(1e15 - 1),
	lastByte: splat(1 << 56), secondByte: splat(1 << 8), ones: splat(0x0101010101010101),
	zeros: splat(0x3030303030303030), threes: splat(0x0303030303030303), point: splat(0x3030303030303000 | '.'),
	byTenThousand: splat(0xD1B71759), tenThousand: splat(1e4), byHundred: splat(5243<<32 | 5243), hundred: splat(100<<32 | 100),
	byTen: splat(6554 * 0x0001000100010001), ten: splat(10 * 0x0001000100010001),
	leastFloat: splatFloat(1e-4), mostFloat: splatFloat(1e9), million: splatFloat(1e6), hundredMillion: splatFloat(1e8), tenFloat: splatFloat(10),
	firstEnds: lanes{16, 16 + slotBytes, 16 + 2*slotBytes, 16 + 3*slotBytes}, slotStep: splat(4 * slotBytes),
}

// The assembly puts spans together itself.
var _ [0]struct{} = [1<<28 - 1 - vec.MaxValueLen]struct{}{}

//go:noescape
func spellAVX2(values unsafe.Pointer, n int, floats bool, slots *byte, spans *vec.Span, missed *uint32, k *constants) int

//go:noescape
func copyAVX2(text *byte, limit int, from *vec.Span, n int, special uint32, to *byte, spans *vec.Span, missed *uint32) (misses, size int)

// spellWide spells four numbers at a time into an empty column, and lists as missed those that are long or unusual.
func spellWide[T int64 | float64](c *Column, values []T) (done int) {
	if done = len(values) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	c.Bytes = slices.Grow(c.Bytes, done*slotBytes)[:done*slotBytes]
	c.missed = c.missed[:spellAVX2(unsafe.Pointer(&values[0]), done, T(1)/2 != 0, &c.Bytes[0], &c.Spans[:done][0], &c.missed[:done][0], &wideConstants)]
	return done
}

// copyWide copies strings into an empty column, and lists as missed those that hold one of the special bytes.
func (c *Column) copyWide(v *vec.Vector, special [4]byte) (done int) {
	from := v.Spans()
	if len(from) == 0 || len(v.Bytes) == 0 || !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return 0
	}
	c.Bytes = slices.Grow(c.Bytes, totalLen(from)+slack)
	misses, size := copyAVX2(&v.Bytes[0], len(v.Bytes)-slack, &from[0], len(from), *(*uint32)(unsafe.Pointer(&special)),
		&c.Bytes[:1][0], &c.Spans[:len(from)][0], &c.missed[:len(from)][0])
	c.Bytes, c.missed = c.Bytes[:size], c.missed[:misses]
	return len(from)
}
