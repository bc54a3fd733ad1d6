package keys

import "github.com/rowmill/rowmill/dataflow/vec"

// Finder looks keys up in a table that no longer changes. Each goroutine has its own.
type Finder struct {
	table       *Table
	translators []translator
	scratch
}

// NewFinder returns a finder of the table's keys.
func (t *Table) NewFinder() *Finder {
	return &Finder{table: t, translators: make([]translator, len(t.columns)), scratch: scratch{ints: make([]ints, len(t.ints))}}
}

// Find returns the id of each row's key, or Missing.
func (f *Finder) Find(arena *vec.Arena, columns []*vec.Vector) []uint32 {
	t, rows := f.table, columns[0].Len
	ids := vec.Alloc[uint32](arena, rows)
	if t.count == 0 {
		fill(ids, Missing)
		return ids
	}
	for i, c := range t.columns {
		c.split(arena, f.ints, columns[i], &f.translators[i])
	}
	inRange := f.pack(arena, t.layout, rows)
	switch {
	case t.direct != nil:
		findDirect(ids, f.packed[0], t.direct)
	case t.layout.words == 1:
		t.slots.find(ids, f.packed[0])
	default:
		t.lookUpWide(ids, t.wideHashes(arena, f.packed), f.packed, false)
	}
	if !inRange {
		for i, field := range t.layout.fields {
			f.ints[i].dropOutside(ids, field)
		}
	}
	return ids
}

func findDirect(ids []uint32, packed []uint64, direct []uint32) {
	mask := uint64(len(direct) - 1)
	for row, word := range packed[:len(ids)] {
		ids[row] = direct[word&mask] - 1
	}
}

func (s *slots) find(ids []uint32, packed []uint64) {
	s.warm(packed)
	table, mask, multiplier := s.table, s.mask(), s.multiplier
	for row, word := range packed[:len(ids)] {
		at := mix(word, multiplier) & mask
		for table[at].word != word && table[at].above != 0 {
			at = (at + 1) & mask
		}
		ids[row] = table[at].above - 1
	}
}
