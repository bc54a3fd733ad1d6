package cells

import (
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// convertText gives a dictionary while the column has few distinct values, and otherwise spans into the block.
func (c *Converter) convertText() *vec.Vector {
	c.out = vec.Of(c.Type, c.cells.Spans)
	c.out.Bytes, c.out.Stable = c.cells.Bytes, false
	c.markTextNulls()
	return c.dictionary.encode(c.arena, c.out)
}

func (c *Converter) markTextNulls() {
	const na, backslashN, null = 'N' | 'A'<<8, '\\' | 'N'<<8, 'N' | 'U'<<8 | 'L'<<16 | 'L'<<24
	if c.Nulls != nil {
		for row, span := range c.cells.Spans {
			if !c.cells.isQuoted(row) && (span.Len() == 0 || slices.Contains(c.Nulls, c.out.Text(span))) {
				c.setNull(row)
			}
		}
		return
	}
	text := unsafe.Pointer(unsafe.SliceData(c.cells.Bytes))
	for row, span := range c.cells.Spans {
		word, n := load(text, span.Start()), span.Len()
		if n != 0 && byte(word) != 'N' && byte(word) != '\\' || c.cells.isQuoted(row) {
			continue
		}
		if n == 0 {
			c.setNull(row)
		} else if n == 2 && uint16(word) == backslashN || c.BareNA && (n == 2 && uint16(word) == na || n == 4 && uint32(word) == null) {
			c.setNull(row)
			c.remarkNull(c.cells.At(row))
		}
	}
}

const (
	mostEntries  = 1024
	longestEntry = 15
)

// dictionary gives codes to short strings. It gives up for good once they are too many or too long.
type dictionary struct {
	slots   []slot // a hash table that is at most a quarter full
	spans   []vec.Span
	bytes   []byte
	entries *vec.Vector
	rows    int
	gaveUp  bool
}

// key is a string's bytes, with its length plus one in the last.
type key struct{ low, high uint64 }

type slot struct {
	key
	code uint32
}

// keyMasks keeps, of two words, the bytes of a string of each length.
var keyMasks = func() (masks [longestEntry + 1]key) {
	for n := range masks {
		masks[n] = key{1<<(8*n) - 1, 1<<(8*max(0, n-8)) - 1}
	}
	return masks
}()

func (k key) hash() int {
	return int((k.low ^ k.high*0xC2B2AE3D27D4EB4F ^ k.low>>29) * 0x9E3779B97F4A7C15 >> 48)
}

// encode returns the strings in the Dictionary form if it can, and otherwise as they are.
func (d *dictionary) encode(arena *vec.Arena, flat *vec.Vector) *vec.Vector {
	if d.gaveUp || flat.Len == 0 {
		return flat
	}
	if d.slots == nil {
		d.slots = make([]slot, 64)
	}
	text, slots := unsafe.Pointer(unsafe.SliceData(flat.Bytes)), d.slots
	spans := flat.Spans()
	codes := vec.Alloc[uint32](arena, len(spans))[:len(spans)]
	for row, span := range spans {
		n := span.Len()
		mask := &keyMasks[n&longestEntry]
		k := key{load(text, span.Start()) & mask.low, load(text, span.Start()+8)&mask.high | uint64(n+1)<<56}
		if s := &slots[k.hash()&(len(slots)-1)]; s.key == k && n <= longestEntry {
			codes[row] = s.code
			continue
		}
		// No entry is made of a word that means null, which would otherwise be taken for one of the column's values.
		if flat.IsNull(row) {
			codes[row] = 0
			continue
		}
		if codes[row] = d.find(k, flat.At(span)); d.gaveUp {
			return flat
		}
		slots = d.slots
	}
	// Next to no repeats among the first values means that there would soon be too many.
	if d.rows += len(spans); len(d.spans) >= 128 && 32*len(d.spans) > 31*d.rows {
		*d = dictionary{gaveUp: true}
	}
	if len(d.spans) == 0 {
		return flat
	}
	if d.entries == nil || d.entries.Len < len(d.spans) {
		// Earlier vectors share this memory, and see none of what has been appended since.
		d.entries = vec.Of(flat.Type, d.spans)
		d.entries.Bytes, d.entries.Distinct = slices.Clip(d.bytes), true
	}
	return arena.Header(vec.Vector{Type: flat.Type, Form: vec.Dictionary, Len: flat.Len, Nulls: flat.Nulls, Codes: codes, Dict: d.entries})
}

// find returns the code of a string, which it adds if need be.
func (d *dictionary) find(k key, text []byte) uint32 {
	s := d.probe(k)
	switch {
	case len(text) > longestEntry || s.key != k && len(d.spans) == mostEntries:
		*d = dictionary{gaveUp: true}
		return 0
	case s.key == k:
		return s.code
	}
	code := uint32(len(d.spans))
	*s = slot{k, code}
	d.spans, d.bytes = append(d.spans, vec.NewSpan(len(d.bytes), len(text))), append(d.bytes, text...)
	if 4*len(d.spans) > len(d.slots) {
		old := d.slots
		d.slots = make([]slot, 4*len(old))
		for _, s := range old {
			if s.high != 0 {
				*d.probe(s.key) = s
			}
		}
	}
	return code
}

func (d *dictionary) probe(k key) *slot {
	for at := k.hash(); ; at++ {
		if s := &d.slots[at&(len(d.slots)-1)]; s.key == k || s.high == 0 {
			return s
		}
	}
}
