package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// toPlain rewrites a page of at most that many values, in one of the rarer encodings, as the plain one has it.
// Width is the bytes of one value, or 0 if their lengths vary.
func toPlain(dst, data []byte, encoding, width, most int) ([]byte, error) {
	switch {
	case encoding == byteStreamSplit && width > 0:
		n := len(data) / width
		dst = slices.Grow(dst, n*width)[:n*width]
		for part := range width {
			for i, b := range data[part*n:][:n] {
				dst[i*width+part] = b
			}
		}
		return dst, nil
	case encoding == deltaPacked && (width == 4 || width == 8):
		values, _, err := readDeltas(data, most)
		for _, value := range values {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(value))[:len(dst)+width]
		}
		return dst, err
	case encoding == deltaLengthBytes || encoding == deltaBytes:
		return appendDeltaBytes(dst, data, encoding == deltaBytes, width, most)
	}
	return nil, fmt.Errorf("a page has the unknown encoding %d", encoding)
}

func appendDeltaBytes(dst, data []byte, prefixed bool, width, most int) (_ []byte, err error) {
	var prefixes []int64
	if prefixed {
		if prefixes, data, err = readDeltas(data, most); err != nil {
			return nil, err
		}
	}
	lengths, data, err := readDeltas(data, most)
	if err != nil || prefixed && len(prefixes) != len(lengths) {
		return nil, errShortPage
	}
	var previous []byte
	for i := range lengths {
		length, prefix := int(uint32(lengths[i])), 0
		if prefixed {
			prefix = int(uint32(prefixes[i]))
		}
		if length > len(data) || prefix > len(previous) || len(dst) > 1<<31 {
			return nil, errShortPage
		}
		if width == 0 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(prefix+length))
		}
		dst, data = append(append(dst, previous[:prefix]...), data[:length]...), data[length:]
		previous = dst[len(dst)-prefix-length:]
	}
	return dst, nil
}

// readDeltas decodes DELTA_BINARY_PACKED, and returns what follows. Data has padding.
func readDeltas(data []byte, most int) (values []int64, rest []byte, err error) {
	r := thriftReader{data: data}
	perBlock, miniblocks, count, last := r.unsigned(), r.unsigned(), r.unsigned(), r.signed()
	if r.failed || count > uint64(min(most, vec.MaxValueLen)) || miniblocks == 0 || perBlock > 1<<24 || perBlock < miniblocks {
		return nil, nil, errShortPage
	}
	perMiniblock := int(perBlock / miniblocks)
	for values = append(make([]int64, 0, min(count, 1<<20)+1), last); len(values) < int(count); {
		least := r.signed()
		for _, width := range r.take(miniblocks) {
			n := min(perMiniblock, int(count)-len(values))
			if n == 0 {
				break
			}
			packed := r.take(uint64(min(perMiniblock*int(width)/8, len(r.data))))
			if r.failed || width > 64 || len(packed)*8 < n*int(width) {
				return nil, nil, errShortPage
			}
			packed = packed[:len(packed)+16]
			for bit, mask := 0, uint64(1)<<width-1; n > 0; n, bit = n-1, bit+int(width) {
				word := binary.LittleEndian.Uint64(packed[bit>>3:])>>(bit&7) | uint64(packed[bit>>3+8])<<(64-bit&7)
				last += least + int64(word&mask)
				values = append(values, last)
			}
		}
	}
	return values[:count], r.data, nil
}
