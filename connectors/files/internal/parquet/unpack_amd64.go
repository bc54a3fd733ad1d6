package parquet

import "golang.org/x/sys/cpu"

// widestWide is the most bits that, at any place within a byte, still fit a lane of 32.
const widestWide = 24

// unpackPlan says, for eight values, which bytes of its half of a vector each takes, and how far to shift them.
type unpackPlan struct {
	bytes  [32]byte
	shifts [8]uint32
}

var unpackPlans = func() (plans [widestWide + 1]unpackPlan) {
	for width := range plans {
		for lane := range 8 {
			bit := lane*width - lane/4*(width/2*8)
			plans[width].shifts[lane] = uint32(bit % 8)
			for i := range 4 {
				plans[width].bytes[4*lane+i] = byte(bit/8 + i)
			}
		}
	}
	return plans
}()

//go:noescape
func unpackAVX2(out *uint32, groups int, packed *byte, width int, plan *unpackPlan)

// unpack reads values of that many bits, from a bit on. Packed has padding.
func unpack(out []uint32, packed []byte, bit, width int) {
	if len(out) >= 16 && width <= widestWide && cpu.X86.HasAVX2 {
		head := -(bit / width) & 7
		unpackPortable(out[:head], packed, bit, width)
		out, bit = out[head:], bit+head*width
		groups := len(out) / 8
		unpackAVX2(&out[0], groups, &packed[bit/8:][:groups*width+32][0], width, &unpackPlans[width])
		out, bit = out[8*groups:], bit+8*groups*width
	}
	unpackPortable(out, packed, bit, width)
}
