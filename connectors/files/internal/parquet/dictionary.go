package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	slotBits    = 16
	mostEntries = 1 << (slotBits - 2)
	mostBytes   = 1 << 20
)

// dictionary gives codes to the values of a column chunk, until they prove too many.
type dictionary struct {
	// slots is a hash table of codes plus one. Keys has each entry's bits, or the hash of its text.
	slots [1 << slotBits]uint16
	keys  []uint64
	// page is the entries in the plain encoding, and spans has where texts lie in it.
	page  []byte
	spans []vec.Span
	// ranks takes the place of slots for integers in a narrow range.
	ranks []uint16

	// recoded has, for the entries of a vector's own dictionary, their codes here plus one.
	source  *vec.Vector
	recoded []uint32
}

func (d *dictionary) reset() {
	if len(d.keys) > 0 {
		clear(d.slots[:])
	}
	d.keys, d.page, d.spans, d.source = d.keys[:0], d.page[:0], d.spans[:0], nil
}

func slotOf(key uint64) uint16 {
	return uint16((key ^ key>>32) * 0x9E3779B97F4A7C15 >> (64 - slotBits))
}

// codeNumbers appends the code of each value, or gives false.
func codeNumbers[T uint32 | uint64](d *dictionary, codes []uint32, values []T, width int) ([]uint32, bool) {
	codes = slices.Grow(codes, len(values))[:len(codes)+len(values)]
	out := codes[len(codes)-len(values):][:len(values)]
	keys := d.keys
	for i, value := range values {
		key := uint64(value)
		at := slotOf(key)
		for d.slots[at] != 0 && keys[d.slots[at]-1] != key {
			at++
		}
		if d.slots[at] == 0 {
			if len(keys) == mostEntries {
				return nil, false
			}
			keys = append(keys, key)
			d.keys, d.slots[at] = keys, uint16(len(keys))
			d.page = binary.LittleEndian.AppendUint64(d.page, key)[:len(d.page)+width]
		}
		out[i] = uint32(d.slots[at] - 1)
	}
	return codes, true
}

// codeTexts is codeNumbers for the rows of a string or binary vector that are not null.
func (d *dictionary) codeTexts(codes []uint32, v *vec.Vector) (_ []uint32, ok bool) {
	var code uint32
	if v.Form == vec.Flat {
		for row, span := range v.Spans() {
			if v.Nulls != nil && v.Nulls[row] {
				continue
			}
			if code, ok = d.codeOf(v.At(span)); !ok {
				return nil, false
			}
			codes = append(codes, code)
		}
		return codes, true
	}
	if d.source != v.Dict {
		// Starting afresh costs as much as the dictionary is long.
		if v.Dict.Len > 16*v.Len {
			return d.codeTexts(codes, v.Flatten(nil))
		}
		d.source, d.recoded = v.Dict, append(d.recoded[:0], make([]uint32, v.Dict.Len)...)
	}
	for row, own := range v.Codes {
		if v.Nulls != nil && v.Nulls[row] {
			continue
		}
		if d.recoded[own] == 0 {
			if code, ok = d.codeOf(v.Dict.At(v.Dict.Spans()[own])); !ok {
				return nil, false
			}
			d.recoded[own] = code + 1
		}
		codes = append(codes, d.recoded[own]-1)
	}
	return codes, true
}

func (d *dictionary) text(code int) []byte { return d.page[d.spans[code].Start():d.spans[code].End()] }

func (d *dictionary) codeOf(text []byte) (uint32, bool) {
	key := xxh3.Hash(text)
	at := uint16(key)
	for ; d.slots[at] != 0; at++ {
		if code := int(d.slots[at] - 1); d.keys[code] == key && bytes.Equal(d.text(code), text) {
			return uint32(code), true
		}
	}
	if len(d.keys) == mostEntries || len(d.page)+len(text) > mostBytes {
		return 0, false
	}
	d.page = binary.LittleEndian.AppendUint32(d.page, uint32(len(text)))
	d.keys, d.spans = append(d.keys, key), append(d.spans, vec.NewSpan(len(d.page), len(text)))
	d.page, d.slots[at] = append(d.page, text...), uint16(len(d.keys))
	return uint32(len(d.keys) - 1), true
}
