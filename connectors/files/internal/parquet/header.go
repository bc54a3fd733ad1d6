package parquet

import (
	"encoding/binary"
	"errors"
)

// The kinds of page, and the encodings, by their numbers in parquet.thrift.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3

	plain            = 0
	plainDictionary  = 2
	rle              = 3
	deltaPacked      = 5
	deltaLengthBytes = 6
	deltaBytes       = 7
	rleDictionary    = 8
	byteStreamSplit  = 9
)

// pageHeader is what matters of Parquet's PageHeader. arrow-go hides its own, and neither writes nor checks checksums.
type pageHeader struct {
	kind, size, storedSize int
	checksum               uint32
	hasChecksum            bool
	values, encoding       int
	// levelEncoding is that of a first-version page. A second-version page stores its levels apart, uncompressed.
	levelEncoding                    int
	definitionBytes, repetitionBytes int
	uncompressed                     bool
}

// The types of Thrift's compact protocol.
const (
	thriftTrue, thriftFalse, thriftByte, thriftI16, thriftI32, thriftI64 = 1, 2, 3, 4, 5, 6
	thriftDouble, thriftBinary, thriftList, thriftSet, thriftStruct      = 7, 8, 9, 10, 12
)

var errHeader = errors.New("a page header cannot be read")

// thriftReader reads the compact protocol. It sets failed instead of going past the end.
type thriftReader struct {
	data   []byte
	failed bool
}

func (r *thriftReader) take(n uint64) []byte {
	if n > uint64(len(r.data)) {
		r.data, r.failed = nil, true
		return []byte{0}
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *thriftReader) unsigned() uint64 {
	value, n := binary.Uvarint(r.data)
	if n <= 0 {
		n = len(r.data) + 1
	}
	r.take(uint64(n))
	return value
}

func (r *thriftReader) signed() int64 {
	value := r.unsigned()
	return int64(value>>1) ^ -int64(value&1)
}

// fields reads a struct. It passes on each number and flag, with the id of its field and of the one around it.
func (r *thriftReader) fields(outer int64, depth int, number func(outer, id, value int64)) {
	for id := int64(0); !r.failed; {
		head := r.take(1)[0]
		if head == 0 {
			return
		}
		if id += int64(head >> 4); head>>4 == 0 {
			id = r.signed()
		}
		switch kind := head & 15; kind {
		case thriftTrue, thriftFalse:
			number(outer, id, int64(thriftFalse-kind))
		case thriftI16, thriftI32, thriftI64:
			number(outer, id, r.signed())
		case thriftStruct:
			if depth == 0 {
				r.fields(id, 1, number)
				break
			}
			fallthrough
		default:
			r.skip(kind, depth)
		}
	}
}

func (r *thriftReader) skip(kind byte, depth int) {
	const deepest = 16
	switch {
	case depth > deepest:
		r.failed = true
	case kind <= thriftByte:
		r.take(1)
	case kind <= thriftI64:
		r.unsigned()
	case kind == thriftDouble:
		r.take(8)
	case kind == thriftBinary:
		r.take(r.unsigned())
	case kind == thriftStruct:
		r.fields(0, depth+1, func(_, _, _ int64) {})
	case kind == thriftList || kind == thriftSet:
		head := r.take(1)[0]
		n := uint64(head >> 4)
		if n == 15 {
			n = r.unsigned()
		}
		for ; n > 0 && !r.failed; n-- {
			r.skip(head&15, depth+1)
		}
	default:
		r.failed = true
	}
}

// parseHeader returns a page's header and its length in bytes.
func parseHeader(data []byte) (h pageHeader, length int, err error) {
	const page, data1, dictionary, data2 = 0, 5, 7, 8
	r := thriftReader{data: data}
	negative := false
	r.fields(page, 0, func(outer, id, value int64) {
		var into *int
		switch [2]int64{outer, id} {
		case [2]int64{page, 1}:
			into = &h.kind
		case [2]int64{page, 2}:
			into = &h.size
		case [2]int64{page, 3}:
			into = &h.storedSize
		case [2]int64{page, 4}:
			h.checksum, h.hasChecksum = uint32(value), true
		case [2]int64{data1, 1}, [2]int64{dictionary, 1}, [2]int64{data2, 1}:
			into = &h.values
		case [2]int64{data1, 2}, [2]int64{dictionary, 2}, [2]int64{data2, 4}:
			into = &h.encoding
		case [2]int64{data1, 3}:
			into = &h.levelEncoding
		case [2]int64{data2, 5}:
			into = &h.definitionBytes
		case [2]int64{data2, 6}:
			into = &h.repetitionBytes
		case [2]int64{data2, 7}:
			h.uncompressed = value == 0
		}
		if into != nil {
			*into, negative = int(value), negative || value < 0 || value > 1<<31
		}
	})
	if r.failed || negative || h.definitionBytes+h.repetitionBytes > min(h.size, h.storedSize) {
		return h, 0, errHeader
	}
	return h, len(data) - len(r.data), nil
}

// appendTo appends the header of a dictionary page or a first-version data page.
func (h *pageHeader) appendTo(dst []byte) []byte {
	numbers := func(values ...int) {
		for _, value := range values {
			dst = binary.AppendVarint(append(dst, 1<<4|thriftI32), int64(int32(value)))
		}
	}
	numbers(h.kind, h.size, h.storedSize, int(h.checksum))
	if h.kind == dictionaryPage {
		dst = append(dst, 3<<4|thriftStruct)
		numbers(h.values, h.encoding)
	} else {
		dst = append(dst, 1<<4|thriftStruct)
		numbers(h.values, h.encoding, rle, rle)
	}
	return append(dst, 0, 0)
}
