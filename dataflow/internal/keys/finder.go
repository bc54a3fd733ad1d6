package keys

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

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
	if key, first := f.ints[0], t.layout.fields[0]; t.direct != nil && len(f.ints) == 2 && key.width >= 4 && key.nulls == nil {
		if direct := t.direct[:first.mask()+1]; key.width == 4 {
			findOne(ids, direct, spill.View[int32](key.data), first.base)
		} else {
			findOne(ids, direct, spill.View[int64](key.data), first.base)
		}
		return ids
	}
	inRange := f.pack(arena, t.layout, rows)
	switch {
	case t.direct != nil:
		findDirect(ids, f.packed[0], t.direct)
	case t.layout.words == 1:
		t.slots.find(arena, ids, f.packed[0])
	default:
		t.lookUpWide(arena, ids, f.packed, false)
	}
	if !inRange {
		for i, field := range t.layout.fields {
			f.ints[i].dropOutside(ids, field)
		}
	}
	return ids
}
