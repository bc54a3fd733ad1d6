package keys

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Table numbers distinct keys from 0, in order of first appearance. It packs each key into as few words as the
// ranges seen so far allow, and looks those up in an array while that is small enough, else in a hash table.
type Table struct {
	// Lookups, if set before the first key, is about how many rows will be looked up. Many justify a sparse array.
	Lookups int64

	options Options
	region  *spill.Region
	columns []column
	layout  layout
	laidOut bool
	// settled says that the last batch had no new key.
	settled bool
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

// Possible returns the number of keys that the ranges seen so far allow, or 0 if they are too many for an array.
func (t *Table) Possible() int64 {
	const mostBits = 24
	if t.layout.bits > mostBits || t.options.ConstantHash {
		return 0
	}
	for _, c := range t.columns {
		if c.interner != nil && c.interner.native == nil && c.interner.Len() > t.count/2 {
			return 0
		}
	}
	return 1 << t.layout.bits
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
	t.count, t.settled = 0, false
}

// Add returns the id of each row's key, and adds the keys that are new. There is at least one row.
func (t *Table) Add(arena *vec.Arena, columns []*vec.Vector) []uint32 {
	rows := columns[0].Len
	for i, c := range t.columns {
		c.split(arena, t.ints, columns[i], nil)
	}
	starts := runStarts(arena, t.ints, rows)
	if starts == nil {
		return t.addInts(arena, rows)
	}
	for i := range t.ints {
		t.ints[i] = t.ints[i].take(arena, starts)
	}
	return spread(arena, t.addInts(arena, len(starts)), starts, rows)
}

func (t *Table) addInts(arena *vec.Arena, rows int) []uint32 {
	ids := vec.Alloc[uint32](arena, rows)
	if t.settled && t.findAllDirect(ids, t.ints) {
		return ids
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
	switch {
	case t.direct != nil:
		t.addDirect(arena, ids, t.packed[0])
	case t.layout.words == 1:
		t.addWords(arena, ids, t.packed[0])
	default:
		t.lookUpWide(arena, ids, t.packed, true)
	}
	t.settled, t.count = t.count == len(t.words[0]), len(t.words[0])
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
		t.words[i] = spill.Alloc[uint64](t.region, t.count+coming)[:t.count]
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
	const slotsPerKey, mostForLookups, mostBits = 32, 8 << 20, 30
	keys := max(t.count+coming, t.expected)
	spill.Release(t.region, t.direct)
	t.direct = nil
	t.slots.release(t.region)
	size := int64(1) << min(t.layout.bits, mostBits)
	affordable := size <= 8*int64(keys) || size <= max(slotsPerKey*int64(keys), min(t.Lookups/2, mostForLookups)) && !t.options.Account.Tight(4*size)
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
		t.slots.guess(&arena, vec.Alloc[uint32](&arena, len(words)), words) // for its effect on the cache
		for i, word := range words {
			t.slots.add(word, uint32(from+i))
		}
	}
}

func (t *Table) addDirect(arena *vec.Arena, ids []uint32, packed []uint64) {
	if findDirect(ids, packed, t.direct) {
		return
	}
	direct, words := t.direct, t.words[0]
	for _, row := range missingRows(arena, ids) {
		word := packed[row]
		if direct[word] == 0 {
			words = append(words, word)
			direct[word] = uint32(len(words))
		}
		ids[row] = direct[word] - 1
	}
	t.words[0] = words
}

func (t *Table) addWords(arena *vec.Arena, ids []uint32, packed []uint64) {
	words := t.words[0]
	for _, row := range t.slots.guess(arena, ids, packed) {
		entry := t.slots.seek(packed[row])
		if entry.above == 0 {
			words = append(words, packed[row])
			*entry = slot{packed[row], uint32(len(words))}
		}
		ids[row] = entry.above - 1
	}
	t.words[0] = words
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

func (t *Table) lookUpWide(arena *vec.Arena, ids []uint32, packed [][]uint64, insert bool) {
	hashes := t.wideHashes(arena, packed)
	t.slots.find(arena, ids, hashes)
	for i, words := range packed {
		known := t.words[i]
		for row, id := range ids {
			if id != Missing && known[id] != words[row] {
				ids[row] = Missing
			}
		}
	}
	table, mask, multiplier := t.slots.table, t.slots.mask(), t.slots.multiplier
	for _, row := range missingRows(arena, ids) {
		hash := hashes[row]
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

func (t *Table) holds(id uint32, packed [][]uint64, row uint32) bool {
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
