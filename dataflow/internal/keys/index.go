package keys

import (
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Index fills an empty table with whole columns, for finders only. It returns the id of each row's key, in region,
// or nil if that is the row's own number. Ids are below the number of rows, and may have gaps.
func (t *Table) Index(crew sched.Crew, region *spill.Region, columns []*vec.Vector) ([]uint32, error) {
	all := &vec.Batch{Len: columns[0].Len, Columns: columns}
	if t.expect(columns) && t.layout.words == 1 && all.Len > rangeRows && !t.options.ConstantHash {
		return t.indexInShares(crew, region, all)
	}
	var ids []uint32
	var arena vec.Arena
	err := crew.For(0).Each((all.Len+vec.BatchRows-1)/vec.BatchRows, func(_, batch int) error {
		arena.Reset()
		from := batch * vec.BatchRows
		added := t.Add(&arena, all.Slice(&arena, from, min(all.Len, from+vec.BatchRows)).Columns)
		if ids == nil && t.count < from+len(added) {
			ids = ownNumbers(region, all.Len)
		}
		if ids != nil {
			copy(ids[from:], added)
		}
		return nil
	})
	return ids, err
}

func ownNumbers(region *spill.Region, rows int) []uint32 {
	ids := spill.Alloc[uint32](region, rows)
	for row := range ids {
		ids[row] = uint32(row)
	}
	return ids
}

// expect lays an empty table out for the given keys, and reports whether that needs no change while they are added.
func (t *Table) expect(columns []*vec.Vector) (final bool) {
	t.expected, final = columns[0].Len, true
	ranges := make([]vec.Bounds, len(t.ints))
	for i, c := range t.columns {
		switch v := columns[i]; {
		case c.interner != nil && c.interner.adopt(v):
			ranges[c.first] = vec.Bounds{Known: true, Max: int64(v.Dict.Len - 1)}
		case c.interner != nil:
			ranges[c.first], final = vec.Bounds{Known: true, Max: int64(max(v.Len-1, 0))}, false
		case v.Bounds.Known && uint64(v.Bounds.Max-v.Bounds.Min) <= 2*uint64(v.Len):
			ranges[c.first] = v.Bounds
		default:
			ranges[c.first] = Bounds(v)
		}
		if !ranges[c.first].Known {
			return false
		}
		if columns[i].Nulls != nil {
			ranges[c.nullField()] = vec.Bounds{Known: true, Max: 1}
		}
	}
	t.relayOut(ranges, 0)
	return final
}

// indexInShares gives each worker a share of the array or the slots, to which only it writes. All read every key,
// which costs far less than the cache miss of entering one. A key's id is its first row.
func (t *Table) indexInShares(crew sched.Crew, region *spill.Region, all *vec.Batch) ([]uint32, error) {
	const mostShares = 4
	shares := make([]share, min(crew.Size(), mostShares))
	places := max(len(t.direct), len(t.slots.table))
	repeats := sync.OnceValue(func() []uint32 { return ownNumbers(region, all.Len) })
	err := crew.Each(len(shares), func(_, i int) error {
		s := &shares[i]
		*s = share{Table: t, from: uint64(places * i / len(shares)), to: uint64(places * (i + 1) / len(shares)), repeats: repeats}
		s.own.ints = make([]ints, len(t.ints))
		var arena vec.Arena
		for from := 0; from < all.Len && crew.Err() == nil; from += vec.BatchRows {
			arena.Reset()
			s.enter(&arena, all.Slice(&arena, from, min(all.Len, from+vec.BatchRows)), uint32(from))
		}
		return crew.Err()
	})
	for i := range shares {
		for _, left := range shares[i].leftOver {
			entry := t.slots.seek(left.word)
			entry.word = left.word
			shares[i].settle(&entry.above, left.above-1)
		}
	}
	if t.count = all.Len; slices.ContainsFunc(shares, func(s share) bool { return s.ids != nil }) {
		return repeats(), err
	}
	return nil, err
}

type share struct {
	*Table
	from, to uint64
	own      scratch
	repeats  func() []uint32
	ids      []uint32 // nil until a key repeats
	// leftOver are the rows whose search for a slot ran past the share's end.
	leftOver []slot
}

// settle makes a row the first of its key, given the key's entry, unless there is one.
func (s *share) settle(above *uint32, row uint32) {
	if *above == 0 {
		*above = row + 1
		return
	}
	if s.ids == nil {
		s.ids = s.repeats()
	}
	s.ids[row] = *above - 1
}

func (s *share) enter(arena *vec.Arena, batch *vec.Batch, first uint32) {
	for i, c := range s.columns {
		c.split(arena, s.own.ints, batch.Columns[i], nil)
	}
	s.own.pack(arena, s.layout, batch.Len)
	words, places := s.own.packed[0], s.own.packed[0]
	if s.direct == nil {
		places = vec.Alloc[uint64](arena, len(words))
		for row, word := range words {
			places[row] = mix(word, s.slots.multiplier) & s.slots.mask()
		}
	}
	rows, count, from, size := vec.Alloc[uint32](arena, len(places)), 0, s.from, s.to-s.from
	for row, place := range places {
		if rows[count] = uint32(row); place-from < size {
			count++
		}
	}
	// A first pass only reads, so that the cache misses overlap.
	rows, seen := rows[:count], vec.Alloc[uint32](arena, count)
	if direct := s.direct; direct != nil {
		for i, row := range rows {
			seen[i] = direct[places[row]]
		}
		for _, row := range rows {
			s.settle(&direct[places[row]], first+row)
		}
		return
	}
	table := s.slots.table[:s.to]
	for i, row := range rows {
		seen[i] = table[places[row]].above
	}
	for _, row := range rows {
		at, word := places[row], words[row]
		for ; at < s.to && table[at].above != 0 && table[at].word != word; at++ {
		}
		if at == s.to {
			s.leftOver = append(s.leftOver, slot{word, first + row + 1})
			continue
		}
		table[at].word = word
		s.settle(&table[at].above, first+row)
	}
}
