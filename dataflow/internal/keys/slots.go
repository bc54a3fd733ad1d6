package keys

import (
	"math"
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Missing is the id of a key that is not there.
const Missing = math.MaxUint32

// slots is an open-addressed hash table from a word to an id. Where words are only hashes, several slots may hold one.
type slots struct {
	table      []slot
	multiplier uint64
}

type slot struct {
	word  uint64
	above uint32 // the id plus 1, or 0 in an empty slot
}

func (s *slots) mask() uint64 { return uint64(len(s.table) - 1) }

// fits reports whether the table has room for that many entries in all.
func (s *slots) fits(entries int) bool { return slotsFor(entries) <= len(s.table) }

// slotsFor keeps a table that is small enough for the cache sparse, so that most keys are in their first slot.
func slotsFor(entries int) int {
	const sparseSlots = 32 << 10
	return 1 << bits.Len(uint(max(entries*8/5, min(3*entries, sparseSlots-1), min(16*entries, sparseSlots/16-1), 8)))
}

// reserve makes room for that many entries in all.
func (s *slots) reserve(region *spill.Region, entries int) {
	if s.fits(entries) {
		return
	}
	old := s.table
	s.table = spill.Zeroed[slot](region, slotsFor(entries))
	for _, entry := range old {
		if entry.above != 0 {
			s.add(entry.word, entry.above-1)
		}
	}
	spill.Release(region, old)
}

// add enters a key that is known to be new.
func (s *slots) add(word uint64, id uint32) {
	mask := s.mask()
	at := mix(word, s.multiplier) & mask
	for s.table[at].above != 0 {
		at = (at + 1) & mask
	}
	s.table[at] = slot{word, id + 1}
}

// guess looks each word up in its first slot only, and returns the rows for which that was not enough.
// It has no branch to mispredict, so its cache misses overlap, and leave the slots at hand for the rows that remain.
func (s *slots) guess(arena *vec.Arena, ids []uint32, words []uint64) (remaining []uint32) {
	table, mask, multiplier := s.table, s.mask(), s.multiplier
	for row, word := range words[:len(ids)] {
		entry := &table[mix(word, multiplier)&mask]
		above := entry.above
		if entry.word != word {
			above = 0
		}
		ids[row] = above - 1
	}
	return missingRows(arena, ids)
}

func missingRows(arena *vec.Arena, ids []uint32) []uint32 {
	rows, count := vec.Alloc[uint32](arena, len(ids)), 0
	for row, id := range ids {
		rows[count] = uint32(row)
		count += int(id >> 31) // only Missing has the top bit
	}
	return rows[:count]
}

// seek returns the slot that has a word, or else the empty one where it belongs.
func (s *slots) seek(word uint64) *slot {
	mask := s.mask()
	at := mix(word, s.multiplier) & mask
	for s.table[at].above != 0 && s.table[at].word != word {
		at = (at + 1) & mask
	}
	return &s.table[at]
}

// find gives each row the id in the first slot that has its word, or Missing.
// Unlike guess, it is done with a row whose first slot is empty.
func (s *slots) find(arena *vec.Arena, ids []uint32, words []uint64) {
	table, mask, multiplier := s.table, s.mask(), s.multiplier
	for row, word := range words[:len(ids)] {
		entry := &table[mix(word, multiplier)&mask]
		ids[row] = (entry.above - 1) | uint32(simd.Bit(entry.word != word))<<31
	}
	rows, count := vec.Alloc[uint32](arena, len(ids)), 0
	for row, id := range ids {
		rows[count] = uint32(row)
		count += int(id & (id + 1) >> 31) // the top bit, but not Missing
	}
	for _, row := range rows[:count] {
		ids[row] = s.seek(words[row]).above - 1
	}
}

func (s *slots) release(region *spill.Region) {
	spill.Release(region, s.table)
	s.table = nil
}
