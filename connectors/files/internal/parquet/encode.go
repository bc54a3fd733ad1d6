package parquet

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/s2"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A page ends after about this many values or bytes, so that it is read within the cache.
const (
	pageValues = 32 << 10
	pageBytes  = 1 << 20
)

// chunk describes one encoded column of a row group. Offsets count from the group's start.
type chunk struct {
	start, dataStart, end int
	values, size          int64
	encoding, pages       int
	statistics            metadata.EncodedStatistics
}

// encoder turns a row group into bytes. It is reused for the sake of its buffers.
type encoder struct {
	compression compress.Compression
	out         []byte
	chunks      []chunk
	rows        int

	dictionary dictionary
	extremes   extremes
	// codes has those of a whole chunk, if it has a dictionary.
	codes, levels []uint32
	page, packed  []byte
	dense         vec.Arena
}

func (e *encoder) encodeGroup(batches []*vec.Batch, columns *schema.Schema) error {
	e.out, e.chunks, e.rows = e.out[:0], e.chunks[:0], 0
	for _, batch := range batches {
		e.rows += batch.Len
	}
	e.codes = slices.Grow(e.codes[:0], e.rows)
	for field := range batches[0].Columns {
		var leaves [][]run
		for _, batch := range batches {
			leaf := 0
			shred(batch.Columns[field], func(r run) {
				if leaf == len(leaves) {
					leaves = append(leaves, nil)
				}
				leaves[leaf] = append(leaves[leaf], r)
				leaf++
			})
		}
		for _, runs := range leaves {
			if err := e.encodeChunk(runs, columns.Column(len(e.chunks))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r run) entries() int {
	if r.definitions != nil {
		return len(r.definitions)
	}
	return r.values.Len
}

func (r run) present() int {
	n := r.values.Len
	for _, null := range r.values.Nulls {
		if null {
			n--
		}
	}
	return n
}

func (e *encoder) encodeChunk(runs []run, column *schema.Column) error {
	c := chunk{start: len(e.out), encoding: plain}
	e.extremes = extremes{}
	if e.code(runs) {
		c.encoding = rleDictionary
		if err := e.appendPage(&c, pageHeader{kind: dictionaryPage, values: len(e.dictionary.keys)}, e.dictionary.page); err != nil {
			return err
		}
	}
	c.dataStart = len(e.out)
	codes, nulls := e.codes, 0
	for len(runs) > 0 {
		n, entries, present := 0, 0, 0
		for size := 0; n < len(runs) && entries < pageValues && size < pageBytes; n++ {
			entries, present = entries+runs[n].entries(), present+runs[n].present()
			if c.encoding == plain {
				size += len(runs[n].values.Data) + min(len(runs[n].values.Bytes), pageBytes/4)
			}
		}
		e.startPage(runs[:n], column, entries, present)
		if c.encoding == rleDictionary {
			width := max(1, bits.Len(uint(len(e.dictionary.keys)-1)))
			e.page, codes = appendHybrid(append(e.page, byte(width)), codes[:present], width), codes[present:]
		} else {
			e.appendPlain(runs[:n])
		}
		if err := e.appendPage(&c, pageHeader{kind: dataPage, values: entries, encoding: c.encoding}, e.page); err != nil {
			return err
		}
		runs, nulls, c.values, c.pages = runs[n:], nulls+entries-present, c.values+int64(entries), c.pages+1
	}
	c.end, c.statistics = len(e.out), e.extremes.statistics(int64(nulls))
	e.chunks = append(e.chunks, c)
	return nil
}

func isText(t types.Type) bool { return t.Kind == types.KindString || t.Kind == types.KindBinary }

// code fills the dictionary and the codes, unless the values are too varied for that to pay.
func (e *encoder) code(runs []run) bool {
	d, t := &e.dictionary, runs[0].values.Type
	d.reset()
	switch low, size, narrow := narrowRange(runs); {
	case narrow && vec.Width(t.Kind) == 4:
		e.codes = codeByRank[int32](e, runs, low, size)
	case narrow:
		e.codes = codeByRank[int64](e, runs, low, size)
	case !e.codeByHash(runs):
		return false
	}
	if len(e.codes) == 0 || 2*len(d.keys) > len(e.codes) {
		return false
	}
	if !isText(t) {
		e.extremes.addNumbers(t, d.page)
	}
	for code := range d.spans {
		e.extremes.addText(d.text(code))
	}
	return true
}

func (e *encoder) codeByHash(runs []run) bool {
	d, t, codes := &e.dictionary, runs[0].values.Type, e.codes[:0]
	for _, r := range runs {
		var ok bool
		switch width := vec.Width(t.Kind); {
		case isText(t):
			codes, ok = d.codeTexts(codes, r.values)
		case width == 4:
			codes, ok = codeNumbers(d, codes, vec.Values[uint32](e.withoutNulls(r.values)), width)
		case width == 8:
			codes, ok = codeNumbers(d, codes, vec.Values[uint64](e.withoutNulls(r.values)), width)
		default:
			return false
		}
		// Hardly a repeat among the first thousands means that the dictionary would overflow.
		if !ok || len(codes) >= vec.BatchRows && 100*len(d.keys) > 95*len(codes) {
			return false
		}
		e.codes = codes
	}
	return true
}

// withoutNulls returns the fixed-width values that are not null. They are valid until the next call.
func (e *encoder) withoutNulls(v *vec.Vector) *vec.Vector {
	if v.Nulls == nil {
		return v
	}
	e.dense.Reset()
	rows, n := vec.Alloc[uint32](&e.dense, v.Len), 0
	for row, null := range v.Nulls {
		if rows[n] = uint32(row); !null {
			n++
		}
	}
	values := *v
	values.Nulls = nil
	return values.Take(&e.dense, rows[:n])
}

// startPage begins a data page with its repetition and definition levels.
func (e *encoder) startPage(runs []run, column *schema.Column, entries, present int) {
	e.page = e.page[:0]
	appendLevels := func(most int16, of func(run) []uint32) {
		e.levels = e.levels[:0]
		for _, r := range runs {
			e.levels = append(e.levels, of(r)...)
		}
		start := len(e.page)
		e.page = appendHybrid(append(e.page, 0, 0, 0, 0), e.levels, bits.Len16(uint16(most)))
		binary.LittleEndian.PutUint32(e.page[start:], uint32(len(e.page)-start-4))
	}
	if most := column.MaxRepetitionLevel(); most > 0 {
		appendLevels(most, func(r run) []uint32 { return r.repetitions })
	}
	switch most := column.MaxDefinitionLevel(); {
	case most > 1:
		appendLevels(most, func(r run) []uint32 { return r.definitions })
	case present == entries:
		e.page = appendRun(append(e.page, 0, 0, 0, 0), 1, entries, 1)
		binary.LittleEndian.PutUint32(e.page, uint32(len(e.page)-4))
	default:
		appendLevels(most, func(r run) []uint32 {
			e.dense.Reset()
			levels := vec.Alloc[uint32](&e.dense, r.values.Len)
			for row := range levels {
				levels[row] = 1
			}
			for row, null := range vec.Of(types.Bool, r.values.Nulls).Data {
				levels[row] = uint32(null ^ 1)
			}
			return levels
		})
	}
}

func (e *encoder) appendPlain(runs []run) {
	e.levels = e.levels[:0]
	for _, r := range runs {
		switch v := r.values; {
		case isText(v.Type):
			e.dense.Reset()
			e.appendTexts(v.Flatten(&e.dense))
		case v.Type.Kind == types.KindBool:
			for _, value := range e.withoutNulls(v).Data {
				e.levels = append(e.levels, uint32(value))
			}
		default:
			data := e.withoutNulls(v).Data
			e.extremes.addNumbers(v.Type, data)
			e.page = append(roomFor(e.page, len(data)), data...)
		}
	}
	e.page = appendPacked(e.page, e.levels, 1)
}

func (e *encoder) appendTexts(v *vec.Vector) {
	const short = 32 // texts up to this long move as one block
	spans, size := v.Spans(), short
	for row, span := range spans {
		if v.Nulls == nil || !v.Nulls[row] {
			size += 4 + span.Len()
		}
	}
	at := len(e.page)
	page := roomFor(e.page, size)[:at+size]
	low, high := e.extremes.prefixes()
	for row, span := range spans {
		if v.Nulls != nil && v.Nulls[row] {
			continue
		}
		start, n := span.Start(), span.Len()
		binary.LittleEndian.PutUint32(page[at:], uint32(n))
		to := page[at+4:]
		if n <= short && start+short <= len(v.Bytes) {
			from := v.Bytes[start:]
			*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(from), [16]byte(from[16:])
		} else {
			copy(to, v.At(span))
		}
		if prefix := prefixOf(to, n); prefix <= low || prefix >= high {
			e.extremes.addText(v.At(span))
			low, high = e.extremes.prefixes()
		}
		at += 4 + n
	}
	e.page = page[:at]
}

// roomFor makes room for n more bytes. It doubles, as append grows large slices by little and fresh memory is costly.
func roomFor(buffer []byte, n int) []byte {
	if len(buffer)+n <= cap(buffer) {
		return buffer
	}
	return append(make([]byte, 0, 2*(len(buffer)+n)), buffer...)
}

func (e *encoder) appendPage(c *chunk, h pageHeader, data []byte) error {
	if len(data) > math.MaxInt32/2 {
		return errors.New("a few thousand rows of one column take over 1 GB, which is too much for a page of Parquet")
	}
	stored := data
	switch e.compression {
	case compress.Codecs.Uncompressed:
	case compress.Codecs.Snappy:
		// arrow-go's own choice is a slower mode of the same library.
		e.packed = roomFor(e.packed[:0], s2.MaxEncodedLen(len(data)))
		stored = s2.EncodeSnappy(e.packed[:cap(e.packed)], data)
	default:
		codec, err := compress.GetCodec(e.compression)
		if err != nil {
			return err
		}
		e.packed = roomFor(e.packed[:0], int(codec.CompressBound(int64(len(data)))))
		stored = codec.EncodeLevel(e.packed, data, compress.DefaultCompressionLevel)
	}
	h.size, h.storedSize, h.checksum = len(data), len(stored), crc32.ChecksumIEEE(stored)
	start := len(e.out)
	e.out = h.appendTo(e.out)
	c.size += int64(len(e.out) - start + len(data))
	e.out = append(roomFor(e.out, len(stored)), stored...)
	return nil
}
