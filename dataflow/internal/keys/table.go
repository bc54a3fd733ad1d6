package keys

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Table numbers distinct keys from 0, in order of first appearance. It packs each key into as few words as the
// ranges seen so far allow, and looks those up in an array while that is small enough, else in a hash table.
type Table struct {
	options Options
	region  *spill.Region
	columns []column
	layout  layout
	laidOut bool
	// expected is how many keys there may come to be.
	expected int

	// words holds the packed keys: a column for each word, with a row for each id.
	words  [][]uint64
	count  int
	direct []uint32 // the id plus 1, by packed key; nil while slots are used
	slots  slots

	scratch
}

// scratch is the memory for packing one batch.
type scratch struct {
	ints   []ints
	packed [][]uint64
}

// NewTable returns an empty table for keys of the given types, of which there is at least one.
func NewTable(keyTypes []types.Type, options Options) *Table {
	t := &Table{options: options, region: options.Account.NewRegion()}
	t.slots.multiplier = options.multiplier(tableMultiplier)
	fields := 0
	for _, keyType := range keyTypes {
		c := column{t: keyType, first: fields}
		if spill.IsText(keyType) || isCompound(keyType) {
			c.interner = NewInterner(keyType, t.region, options)
		}
		t.columns, fields = append(t.columns, c), c.nullField()+1
	}
	t.layout.fields, t.ints = make([]field, fields), make([]ints, fields)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Size returns the bytes that the table holds.
func (t *Table) Size() int64 { return t.region.Size() }

// Free gives back the table's memory, after which it may not be used.
func (t *Table) Free() { t.region.Free() }

// Compact reports whether so few keys are possible that they are found in an array, or will be if many more come.
func (t *Table) Compact() bool {
	const mostBits = 24
	for _, c := range t.columns {
		if c.interner != nil && c.interner.native == nil && c.interner.Len() > t.count/2 {
			return false
		}
	}
	return t.layout.bits <= mostBits && !t.options.ConstantHash
}

// Reset empties the table, and keeps its memory and what it has learnt of the ranges.
func (t *Table) Reset() {
	if t.direct != nil {
		for _, word := range t.words[0] {
			t.direct[word] = 0
		}
	}
	clear(t.slots.table)
	for i := range t.words {
		t.words[i] = t.words[i][:0]
	}
	for _, c := range t.columns {
		if c.interner != nil {
			c.interner.reset()
		}
	}
	t.count = 0
}

// Expect prepares an empty table for the given keys, so that it need not grow while they are added.
func (t *Table) Expect(columns []*vec.Vector) {
	ranges := make([]vec.Bounds, len(t.ints))
	for i, c := range t.columns {
		v := columns[i]
		switch {
		case c.interner != nil && v.Form == vec.Dictionary:
			ranges[c.first] = vec.Bounds{Known: true, Max: int64(v.Dict.Len - 1)}
		case c.interner != nil:
			ranges[c.first] = vec.Bounds{Known: true, Max: int64(max(v.Len-1, 0))}
		default:
			ranges[c.first] = Bounds(v)
		}
		if !ranges[c.first].Known {
			t.expected = v.Len
			return
		}
		if v.Nulls != nil {
			ranges[c.nullField()] = vec.Bounds{Known: true, Max: 1}
		}
	}
	t.expected = columns[0].Len
	t.relayOut(ranges, 0)
}

// Add returns the id of each row's key, and adds the keys that are new. There is at least one row.
func (t *Table) Add(arena *vec.Arena, columns []*vec.Vector) []uint32 {
	rows := columns[0].Len
	for i, c := range t.columns {
		c.split(arena, t.ints, columns[i], nil)
	}
	if !t.laidOut || !t.pack(arena, t.layout, rows) {
		ranges := make([]vec.Bounds, len(t.ints))
		for i, source := range t.ints {
			ranges[i] = source.bounds()
		}
		t.relayOut(ranges, rows)
		t.pack(arena, t.layout, rows)
	}
	if t.direct == nil && !t.slots.fits(t.count+rows) {
		t.index(rows)
	}
	for i := range t.words {
		t.words[i] = spill.Room(t.region, t.words[i], rows)
	}
	ids := vec.Alloc[uint32](arena, rows)
	switch {
	case t.direct != nil:
		t.addDirect(ids, t.packed[0])
	case t.layout.words == 1:
		t.addWords(ids, t.packed[0])
	default:
		t.lookUpWide(ids, t.wideHashes(arena, t.packed), t.packed, true)
	}
	t.count = len(t.words[0])
	return ids
}

func (s *scratch) pack(arena *vec.Arena, l layout, rows int) bool {
	s.packed = s.packed[:0]
	for range l.words {
		s.packed = append(s.packed, vec.Alloc[uint64](arena, rows))
	}
	return l.pack(s.packed, s.ints)
}

// relayOut widens the layout, and packs the keys that are already there anew.
func (t *Table) relayOut(ranges []vec.Bounds, coming int) {
	old, oldWords := t.layout, t.words
	t.layout, t.laidOut = old.widened(ranges, !t.laidOut), true
	t.words = make([][]uint64, t.layout.words)
	for i := range t.words {
		t.words[i] = spill.Alloc[uint64](t.region, max(t.count+coming, t.expected))[:t.count]
	}
	var arena vec.Arena
	sources := make([]ints, len(t.ints))
	for from := 0; from < t.count; from += vec.BatchRows {
		arena.Reset()
		to := min(t.count, from+vec.BatchRows)
		part := sliceAll(oldWords, from, to)
		for _, c := range t.columns {
			nulls := c.nulls(&arena, old, part)
			sources[c.nullField()] = ints{data: spill.View[byte](nulls), width: 1}
			for i := c.first; i < c.nullField(); i++ {
				sources[i] = ints{spill.View[byte](unpacked[int64](&arena, old, part, i)), 8, nulls}
			}
		}
		t.layout.pack(sliceAll(t.words, from, to), sources)
	}
	for _, words := range oldWords {
		spill.Release(t.region, words)
	}
	t.index(coming)
}

func sliceAll(words [][]uint64, from, to int) [][]uint64 {
	parts := make([][]uint64, len(words))
	for i := range words {
		parts[i] = words[i][from:to]
	}
	return parts
}

// index builds the array or the hash table, with room for that many more keys.
func (t *Table) index(coming int) {
	const slotsPerKey, mostBits = 32, 30
	keys := max(t.count+coming, t.expected)
	spill.Release(t.region, t.direct)
	t.direct = nil
	t.slots.release(t.region)
	size := int64(1) << min(t.layout.bits, mostBits)
	affordable := size <= 8*int64(keys) || size <= slotsPerKey*int64(keys) && !t.options.Account.Tight(4*size)
	if t.layout.words == 1 && t.layout.bits < mostBits && affordable && !t.options.ConstantHash {
		t.direct = spill.Zeroed[uint32](t.region, int(size))
		for id, word := range t.words[0] {
			t.direct[word] = uint32(id + 1)
		}
		return
	}
	t.slots.reserve(t.region, keys)
	var arena vec.Arena
	for from := 0; from < t.count; from += vec.BatchRows {
		arena.Reset()
		words := t.wideHashes(&arena, sliceAll(t.words, from, min(t.count, from+vec.BatchRows)))
		t.slots.warm(words)
		for i, word := range words {
			t.slots.add(word, uint32(from+i))
		}
	}
}

func (t *Table) addDirect(ids []uint32, packed []uint64) {
	direct, words := t.direct, t.words[0]
	count := len(words)
	words = words[:cap(words)]
	for row, word := range packed[:len(ids)] {
		above := direct[word]
		if above == 0 {
			words[count] = word
			count++
			above = uint32(count)
			direct[word] = above
		}
		ids[row] = above - 1
	}
	t.words[0] = words[:count]
}

func (t *Table) addWords(ids []uint32, packed []uint64) {
	t.slots.warm(packed)
	table, mask, multiplier, words := t.slots.table, t.slots.mask(), t.slots.multiplier, t.words[0]
	count := len(words)
	words = words[:cap(words)]
	for row, word := range packed[:len(ids)] {
		at := mix(word, multiplier) & mask
		entry := &table[at]
		for entry.above != 0 && entry.word != word {
			at = (at + 1) & mask
			entry = &table[at]
		}
		if entry.above == 0 {
			words[count] = word
			count++
			*entry = slot{word, uint32(count)}
		}
		ids[row] = entry.above - 1
	}
	t.words[0] = words[:count]
}

// wideHashes returns one word for each key: the key itself if it has only one.
func (t *Table) wideHashes(arena *vec.Arena, packed [][]uint64) []uint64 {
	hashes := packed[0]
	for _, words := range packed[1:] {
		next := vec.Alloc[uint64](arena, len(hashes))
		for row, hash := range hashes {
			next[row] = mix(hash, t.options.multiplier(textMultiplier)) ^ words[row]
		}
		hashes = next
	}
	return hashes
}

func (t *Table) lookUpWide(ids []uint32, hashes []uint64, packed [][]uint64, insert bool) {
	t.slots.warm(hashes)
	table, mask, multiplier := t.slots.table, t.slots.mask(), t.slots.multiplier
	for row, hash := range hashes {
		at := mix(hash, multiplier) & mask
		for table[at].above != 0 && (table[at].word != hash || !t.holds(table[at].above-1, packed, row)) {
			at = (at + 1) & mask
		}
		if table[at].above == 0 && insert {
			for i, words := range packed {
				t.words[i] = append(t.words[i], words[row])
			}
			table[at] = slot{hash, uint32(len(t.words[0]))}
		}
		ids[row] = table[at].above - 1
	}
}

func (t *Table) holds(id uint32, packed [][]uint64, row int) bool {
	for i, words := range packed {
		if t.words[i][id] != words[row] {
			return false
		}
	}
	return true
}

// Keys returns the keys with the given ids, of which there is at least one. They are valid until the table changes.
func (t *Table) Keys(arena *vec.Arena, ids []uint32) []*vec.Vector {
	words := make([][]uint64, len(t.words))
	for i, all := range t.words {
		chosen := vec.Alloc[uint64](arena, len(ids))
		for row, id := range ids {
			chosen[row] = all[id]
		}
		words[i] = chosen
	}
	columns := make([]*vec.Vector, len(t.columns))
	for i, c := range t.columns {
		columns[i] = c.join(arena, t.layout, words)
	}
	return columns
}
