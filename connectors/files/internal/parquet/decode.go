package parquet

import (
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/scan"
	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// decoder reads a leaf's column chunk page by page, straight into vectors.
type decoder struct {
	*leaf
	pages
	importer arrowconv.Importer

	dictionary *vec.Vector
	// entries holds a dictionary of numbers, which unlike one of strings is never handed on.
	entries vec.Arena

	// The page that is being read: its rows that are left, which of them are null, and their values,
	// as codes or else in the plain encoding.
	left       int
	levels     hybrid
	coded      bool
	codes      hybrid
	values     []byte
	transcoded []byte
}

// available returns how many rows can be read at once.
func (d *decoder) available() (int, error) {
	for d.left == 0 {
		h, stored, err := d.next()
		if err == nil {
			err = d.load(h, stored)
		}
		if err != nil {
			return 0, err
		}
	}
	return d.left, nil
}

func (d *decoder) load(h pageHeader, stored []byte) (err error) {
	var levels, data []byte
	switch h.kind {
	case dictionaryPage:
		if d.values, err = d.expand(stored, h.size); err != nil {
			return err
		}
		return d.loadDictionary(h.values)
	case dataPage:
		if data, err = d.expand(stored, h.size); err == nil && d.optional {
			if levels, data, err = cutSized(data); h.levelEncoding != rle {
				return errors.New("a page marks its nulls in an obsolete encoding")
			}
		}
	case dataPageV2:
		n := h.repetitionBytes + h.definitionBytes
		if levels, data = stored[h.repetitionBytes:n], stored[n:]; !h.uncompressed {
			data, err = d.expand(data, h.size-n)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	d.left, d.levels = h.values, hybrid{data: levels, width: 1}
	return d.loadValues(data, h.encoding)
}

// cutSized splits off bytes that have their length before them.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

func (d *decoder) loadValues(data []byte, encoding int) (err error) {
	d.coded, d.values, d.codes = false, data, hybrid{}
	switch isBool := d.stored.Kind == types.KindBool; {
	case len(data) == 0: // every row is null
	case isBool && encoding == plain:
		d.codes = hybrid{width: 1, left: 8 * len(data), packed: data[:len(data)+padding]}
	case isBool:
		d.codes.width = 1
		d.codes.data, _, err = cutSized(data)
	case encoding == plainDictionary || encoding == rleDictionary:
		d.coded, d.codes = d.dictionary != nil, hybrid{data: data[1:], width: int(data[0])}
		d.values = nil
	case encoding != plain:
		d.transcoded, err = toPlain(d.transcoded[:0], data, encoding, d.width, d.left)
		d.values = d.transcoded
	}
	return err
}

func (d *decoder) loadDictionary(n int) error {
	if d.dictionary = nil; n > len(d.values) || d.stored.Kind == types.KindBool {
		return errShortPage
	}
	d.entries.Reset()
	arena := &d.entries
	if d.hasBytes() {
		arena, d.values = nil, slices.Clone(d.values)
	}
	entries := arena.New(d.stored, n)
	if err := d.readPlain(entries, n); err != nil || n == 0 {
		return err
	}
	entries.Bounds, entries.Distinct = boundsOf(entries), d.hasBytes() && isDistinct(entries)
	d.dictionary = entries
	return nil
}

func (l *leaf) hasBytes() bool {
	return l.stored.Kind == types.KindString || l.stored.Kind == types.KindBinary
}

// isDistinct checks a short dictionary, since the format does not promise it.
func isDistinct(entries *vec.Vector) bool {
	const longest = 2048
	if entries.Len > longest {
		return false
	}
	seen := make(map[string]struct{}, entries.Len)
	for _, span := range entries.Spans() {
		seen[entries.Text(span)] = struct{}{}
	}
	return len(seen) == entries.Len
}

func boundsOf(v *vec.Vector) vec.Bounds {
	switch v.Type.Kind {
	case types.KindInt32, types.KindDate:
		return cells.BoundsOf(v.Int32s(), v.Nulls)
	case types.KindInt64, types.KindTime, types.KindTimestamp:
		return cells.BoundsOf(v.Int64s(), v.Nulls)
	}
	return vec.Bounds{}
}

// read returns the next n rows, which are available.
func (d *decoder) read(arena *vec.Arena, n int) (*vec.Vector, error) {
	d.left -= n
	codes := vec.Alloc[uint32](arena, n)
	nulls, present, err := d.readNulls(arena, codes)
	switch {
	case err != nil:
		return nil, err
	case present == 0 || d.t.Kind == types.KindNull:
		return vec.Repeat(d.t, nil, n), nil
	case d.coded || d.stored.Kind == types.KindBool:
		if err := d.codes.read(codes[:present]); err != nil {
			return nil, err
		}
		spread(codes, nulls, present)
	}
	v, err := d.readValues(arena, codes, nulls, present)
	if err != nil || d.lift == nil {
		return v, err
	}
	if v, err = d.lift(v.Flatten(arena), arena, &d.importer); err != nil {
		return nil, err
	}
	v.Nulls, v.Stable = nulls, false
	return v, nil
}

func (d *decoder) readNulls(arena *vec.Arena, levels []uint32) (nulls []bool, present int, err error) {
	if !d.optional {
		return nil, len(levels), nil
	}
	if full, err := d.levels.skipRun(1, len(levels)); full || err != nil {
		return nil, len(levels), err
	}
	if err := d.levels.read(levels); err != nil {
		return nil, 0, err
	}
	nulls = vec.Alloc[bool](arena, len(levels))[:len(levels)]
	for i, level := range levels {
		nulls[i], present = level&1 == 0, present+int(level&1)
	}
	if present == len(levels) {
		nulls = nil
	}
	return nulls, present, nil
}

// spread moves the values at the front to the rows that are not null. A null row gets a copy of a neighbour.
func spread[T any](values []T, nulls []bool, present int) {
	flags := unsafe.Slice((*uint8)(unsafe.Pointer(unsafe.SliceData(nulls))), len(nulls))
	for row := len(flags) - 1; row >= present; row-- {
		values[row] = values[max(present-1, 0)]
		present -= int(flags[row] ^ 1)
	}
}

var errBadCode = errors.New("a page refers to an entry that its dictionary lacks")

func (d *decoder) readValues(arena *vec.Arena, codes []uint32, nulls []bool, present int) (v *vec.Vector, err error) {
	if d.coded && d.hasBytes() {
		if int(largest(codes)) >= d.dictionary.Len {
			return nil, errBadCode
		}
		return arena.Header(vec.Vector{Type: d.stored, Form: vec.Dictionary, Len: len(codes), Nulls: nulls, Codes: codes, Dict: d.dictionary}), nil
	}
	v = arena.New(d.stored, len(codes))
	v.Nulls = nulls
	narrow := vec.Width(d.stored.Kind) == 4
	switch {
	case d.stored.Kind == types.KindBool:
		for i, code := range codes {
			v.Data[i] = byte(code & 1)
		}
	case d.coded && narrow:
		v.Bounds, err = d.dictionary.Bounds, lookUp(vec.Values[uint32](v), vec.Values[uint32](d.dictionary), codes)
	case d.coded:
		v.Bounds, err = d.dictionary.Bounds, lookUp(vec.Values[uint64](v), vec.Values[uint64](d.dictionary), codes)
	default:
		if err = d.readPlain(v, present); narrow {
			spread(vec.Values[uint32](v), nulls, present)
		} else {
			spread(vec.Values[uint64](v), nulls, present)
		}
		// Every null row now repeats a value, so all rows may count.
		v.Nulls = nil
		v.Bounds, v.Nulls = boundsOf(v), nulls
	}
	return v, err
}

func largest(codes []uint32) uint32 {
	var a, b, c, d uint32
	for ; len(codes) >= 4; codes = codes[4:] {
		a, b, c, d = max(a, codes[0]), max(b, codes[1]), max(c, codes[2]), max(d, codes[3])
	}
	for _, code := range codes {
		a = max(a, code)
	}
	return max(a, b, c, d)
}

func lookUp[T any](values, entries []T, codes []uint32) error {
	for ; len(codes) >= 4 && len(values) >= 4; codes, values = codes[4:], values[4:] {
		a, b, c, d := int(codes[0]), int(codes[1]), int(codes[2]), int(codes[3])
		if a >= len(entries) || b >= len(entries) || c >= len(entries) || d >= len(entries) {
			return errBadCode
		}
		values[0], values[1], values[2], values[3] = entries[a], entries[b], entries[c], entries[d]
	}
	for i, code := range codes {
		if int(code) >= len(entries) {
			return errBadCode
		}
		values[i] = entries[code]
	}
	return nil
}

// readPlain takes n values from the page into the front of v. Strings stay where they are.
func (d *decoder) readPlain(v *vec.Vector, n int) error {
	data, used := d.values, n*d.width
	switch {
	case used > len(data):
		return errShortPage
	case !d.hasBytes():
		d.values = data[copy(v.Data, data[:used]):]
		return nil
	}
	spans, lengths := v.Spans()[:n], 0
	for i := 0; i < n && d.width > 0; i++ {
		spans[i] = vec.NewSpan(i*d.width, d.width)
	}
	if d.width == 0 {
		used, lengths = findTexts(spans, data)
	}
	if used > len(data) || lengths > vec.MaxValueLen {
		return errShortPage
	}
	v.Bytes, d.values = data[:used], data[used:]
	// Short lengths are ASCII, so then the strings can be checked with the lengths between them.
	if d.stored.Kind != types.KindString || lengths < utf8.RuneSelf && scan.InvalidUTF8(v.Bytes) < 0 {
		return nil
	}
	if slices.ContainsFunc(spans, func(span vec.Span) bool { return scan.InvalidUTF8(v.At(span)) >= 0 }) {
		return errNotUTF8
	}
	return nil
}

// findTexts fills spans with texts that each follow their length. It returns the bytes used, which are
// more than there are if data is short, and the union of the lengths' bits.
func findTexts(spans []vec.Span, data []byte) (used, lengths int) {
	first := unsafe.Pointer(unsafe.SliceData(data))
	for i := range spans {
		if used+4 > len(data) {
			return used + 4, lengths
		}
		// Each length waits for the one before, so slicing would lengthen every step.
		length := int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(first, used))[:]))
		spans[i], used, lengths = vec.NewSpan(used+4, length), used+4+length, lengths|length
	}
	return used, lengths
}
