package keys

import (
	"math"
	"math/bits"
	"runtime"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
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
func (s *slots) fits(entries int) bool { return len(s.table) > 0 && entries <= len(s.table)/8*5 }

// reserve makes room for that many entries in all.
func (s *slots) reserve(region *spill.Region, entries int) {
	if s.fits(entries) {
		return
	}
	old := s.table
	s.table = spill.Zeroed[slot](region, 1<<bits.Len(uint(max(entries, 8)*8/5+8)))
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

// warm reads the slots of a batch in a loop without branches, so that their cache misses overlap.
func (s *slots) warm(words []uint64) {
	const cached = 32 << 10
	if len(s.table) <= cached {
		return
	}
	table, mask, multiplier, sum := s.table, s.mask(), s.multiplier, uint32(0)
	for _, word := range words {
		sum += table[mix(word, multiplier)&mask].above
	}
	if sum == Missing { // a use of the sum, without which the reads would be dropped
		runtime.Gosched()
	}
}

func (s *slots) release(region *spill.Region) {
	spill.Release(region, s.table)
	s.table = nil
}
