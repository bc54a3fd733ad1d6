package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// padding is the capacity that follows a page's bytes, so that whole words can be loaded.
const padding = 64

// pages walks through the pages of a column chunk.
type pages struct {
	from        io.ReaderAt
	offset, end int64
	codec       compress.Codec
	snappy      bool
	mostSize    int
	// ahead is the part of buffer that has been read from the file and not yet used.
	ahead, buffer, plain []byte
}

func (p *pages) reset(from io.ReaderAt, fileSize int64, chunk *metadata.ColumnChunkMetaData) (err error) {
	start := chunk.DataPageOffset()
	if dictionary := chunk.DictionaryPageOffset(); dictionary > 0 && (dictionary < start || start == 0) {
		start = dictionary
	}
	if start < 0 || start > fileSize {
		return errors.New("a column lies outside the file")
	}
	// Old writers left the dictionary's header out of the chunk's sizes.
	const unstated = 100
	p.from, p.offset, p.ahead = from, start, nil
	p.end = min(fileSize, start+max(0, min(fileSize, chunk.TotalCompressedSize()))+unstated)
	p.mostSize, p.codec = int(min(chunk.TotalUncompressedSize(), 1<<31))+unstated, nil
	p.snappy = chunk.Compression() == compress.Codecs.Snappy
	if chunk.Compression() != compress.Codecs.Uncompressed {
		p.codec, err = compress.GetCodec(chunk.Compression())
	}
	return err
}

// fill reads until n bytes are ahead, or the chunk ends.
func (p *pages) fill(n int) error {
	const leastRead, nextHeader = 32 << 10, 256
	if len(p.ahead) >= n {
		return nil
	}
	more := int(min(int64(max(n+nextHeader-len(p.ahead), leastRead)), p.end-p.offset))
	have := len(p.ahead)
	if cap(p.buffer) < have+more+padding {
		p.buffer = make([]byte, (have+more)*9/8+padding)
	}
	copy(p.buffer, p.ahead)
	p.ahead = p.buffer[:have+more]
	p.offset += int64(more)
	if read, err := p.from.ReadAt(p.ahead[have:], p.offset-int64(more)); read < more {
		return fmt.Errorf("reading a page: %s", err.Error())
	}
	return nil
}

// next returns the next page as it is stored, having checked its checksum if it has one.
func (p *pages) next() (h pageHeader, stored []byte, err error) {
	length := 0
	for want := 1; length == 0; want = 4 * len(p.ahead) {
		if err := p.fill(want); err != nil {
			return h, nil, err
		}
		if h, length, err = parseHeader(p.ahead); err != nil && p.offset == p.end {
			return h, nil, err
		}
	}
	if err := p.fill(length + h.storedSize); err != nil {
		return h, nil, err
	}
	if len(p.ahead) < length+h.storedSize || h.size > p.mostSize {
		return h, nil, errors.New("a page is larger than its column")
	}
	stored, p.ahead = p.ahead[length:][:h.storedSize], p.ahead[length+h.storedSize:]
	if h.hasChecksum && crc32.ChecksumIEEE(stored) != h.checksum {
		return h, nil, errors.New("a page does not match its checksum")
	}
	return h, stored, nil
}

// expand decompresses to size bytes, which are valid until the next page is.
func (p *pages) expand(stored []byte, size int) (data []byte, err error) {
	if data = stored; p.codec != nil && size > 0 {
		p.plain = slices.Grow(p.plain[:0], size+padding)
		if p.snappy && expandSnappy(p.plain[:size], stored) {
			return p.plain[:size], nil
		}
		if data, err = compress.Decode(p.codec, p.plain[:size], stored); err != nil {
			return nil, err
		}
	}
	if len(data) != size && size > 0 {
		return nil, errors.New("a page does not have its stated size")
	}
	return slices.Grow(data[:size], padding), nil
}

// hadoopLZ4 reads the codec that Parquet calls LZ4: blocks with their sizes before them, or else one bare block.
type hadoopLZ4 struct{ compress.Codec }

func init() {
	if _, err := compress.GetCodec(compress.Codecs.Lz4); err == nil {
		return
	}
	if raw, err := compress.GetCodec(compress.Codecs.Lz4Raw); err == nil {
		compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{raw})
	}
}

func (c hadoopLZ4) Decode(dst, src []byte) []byte {
	data, _ := c.DecodeWithError(dst, src)
	return data
}

func (c hadoopLZ4) DecodeWithError(dst, src []byte) ([]byte, error) {
	done, rest := 0, src
	for len(rest) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(rest)), int(binary.BigEndian.Uint32(rest[4:]))
		if size > len(dst)-done || stored > len(rest)-8 {
			break
		}
		if block, err := compress.Decode(c.Codec, dst[done:done+size], rest[8:8+stored]); err != nil || len(block) != size {
			break
		}
		if done, rest = done+size, rest[8+stored:]; len(rest) == 0 {
			return dst[:done], nil
		}
	}
	return compress.Decode(c.Codec, dst, src)
}
