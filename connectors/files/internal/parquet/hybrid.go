package parquet

import (
	"encoding/binary"
	"errors"
	"slices"
)

var errShortPage = errors.New("a page ends before its values do")

// hybrid reads Parquet's mixture of repeated and bit-packed runs of small numbers.
type hybrid struct {
	// data has padding after it.
	data  []byte
	width int
	// left is what remains of the current run: copies of value, or else what packed holds from a bit on.
	left   int
	value  uint32
	packed []byte
	bit    int
}

func (h *hybrid) nextRun() error {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header < 2 || header > 1<<32 || h.width > 32 {
		return errShortPage
	}
	h.data, h.left, h.packed, h.bit, h.value = h.data[n:], int(header>>1), nil, 0, 0
	size := (h.width + 7) / 8
	switch {
	case header&1 == 1 && h.width == 0:
		h.left *= 8
	case header&1 == 1:
		size = min(h.left*h.width, len(h.data))
		h.left, h.packed = size*8/h.width, h.data[:size+padding]
	case size <= len(h.data):
		h.value = binary.LittleEndian.Uint32(h.data[:4]) & uint32(uint64(1)<<(8*size)-1)
	}
	if size > len(h.data) || h.left == 0 {
		return errShortPage
	}
	h.data = h.data[size:]
	return nil
}

// skipRun passes over n values if they are all the given one and lie in one run.
func (h *hybrid) skipRun(value uint32, n int) (bool, error) {
	if h.left == 0 {
		if err := h.nextRun(); err != nil {
			return false, err
		}
	}
	if h.packed != nil || h.value != value || h.left < n {
		return false, nil
	}
	h.left -= n
	return true, nil
}

func (h *hybrid) read(out []uint32) error {
	for len(out) > 0 {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return err
			}
		}
		part := out[:min(len(out), h.left)]
		if h.packed != nil {
			unpack(part, h.packed, h.bit, h.width)
			h.bit += len(part) * h.width
		} else {
			for i, value := 0, h.value; i < len(part); i++ {
				part[i] = value
			}
		}
		out, h.left = out[len(part):], h.left-len(part)
	}
	return nil
}

func unpackPortable(out []uint32, packed []byte, bit, width int) {
	mask := uint64(1)<<width - 1
	for i := range out {
		out[i] = uint32(binary.LittleEndian.Uint64(packed[bit>>3:]) >> (bit & 7) & mask)
		bit += width
	}
}

// appendHybrid encodes numbers of that many bits, in stretches that are repeated if they can be and else packed.
func appendHybrid(dst []byte, values []uint32, width int) []byte {
	const stretch = 63 * 8 // the most that a one-byte header can announce
	for len(values) > 0 {
		same := 1
		for same < len(values) && values[same] == values[0] {
			same++
		}
		if same >= 32 || same == len(values) {
			dst, values = appendRun(dst, values[0], same, width), values[same:]
			continue
		}
		n := min(len(values), stretch)
		dst, values = appendPacked(append(dst, byte((n+7)/8<<1|1)), values[:n], width), values[n:]
	}
	return dst
}

func appendRun(dst []byte, value uint32, n, width int) []byte {
	dst = binary.LittleEndian.AppendUint32(binary.AppendUvarint(dst, uint64(n)<<1), value)
	return dst[:len(dst)-4+(width+7)/8]
}

// appendPacked packs the values, followed by zeros up to a multiple of eight.
func appendPacked(dst []byte, values []uint32, width int) []byte {
	at, end := len(dst), len(dst)+(len(values)+7)/8*width
	dst = slices.Grow(dst, end+8-at)[:end+8]
	clear(dst[max(at, end-width):])
	var word uint64
	var used uint
	w := uint(width) & 63
	put := func(value uint64, bits uint) {
		word |= value << (used & 63)
		binary.LittleEndian.PutUint64(dst[at:], word)
		used += bits
		at, word, used = at+int(used>>3), word>>(used&56), used&7
	}
	for ; len(values) >= 4 && width <= 14; values = values[4:] {
		put(uint64(values[0])|uint64(values[1])<<w|(uint64(values[2])|uint64(values[3])<<w)<<(2*w&63), 4*w)
	}
	for _, value := range values {
		put(uint64(value), w)
	}
	return dst[:end]
}
