package keys

import (
	"math/bits"
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/simd"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// rangeRows is the size of the jobs into which passes over whole columns are cut.
const rangeRows = 64 << 10

// Mark says how a sorted row differs from the one before it.
type Mark uint8

// The marks. The first row starts a group.
const (
	Tie Mark = iota
	NewValue
	NewGroup
)

// Sorted is the order of some rows.
type Sorted struct {
	Rows  []uint32
	Marks []Mark
}

// Sort returns the rows in the order of their keys, which are Flat or Dictionary vectors. It is stable.
func Sort(crew sched.Crew, region *spill.Region, columns []*vec.Vector, orders []Order) ([]uint32, error) {
	s := sorter{crew: crew, region: region}
	err := s.sort(columns, orders)
	return s.Rows, err
}

// SortMarking is Sort that also marks where keys change. The first groupKeys keys make the groups.
func SortMarking(crew sched.Crew, region *spill.Region, columns []*vec.Vector, orders []Order, groupKeys int) (Sorted, error) {
	s := sorter{crew: crew, region: region, groupKeys: groupKeys}
	s.Marks = spill.Zeroed[Mark](region, columns[0].Len)
	err := s.sort(columns, orders)
	if len(s.Marks) > 0 {
		s.Marks[0] = NewGroup
	}
	return s.Sorted, err
}

// sorter sorts words that have as much of a row's key as fits above the row's number. Rows whose words tie are
// then given the next part of their keys, and sorted among themselves.
type sorter struct {
	Sorted
	crew      sched.Crew
	region    *spill.Region
	groupKeys int
	digits    []digit
	rowBits   int
	rowMask   uint64
}

// cursor is how far into the digits some rows are known to tie. The offset is in bits, or for text in bytes.
type cursor struct{ digit, offset int }

// round is the part of the digits that one set of words holds.
type round struct {
	from, to cursor
	// textBytes, if positive, says that the round ends in that many bytes of the text at to.
	textBytes int
	// unused is the number of low bits that hold no key.
	unused    int
	groupMask uint64
}

func (s *sorter) sort(columns []*vec.Vector, orders []Order) error {
	rows := columns[0].Len
	s.crew, s.Rows = s.crew.For(rows), spill.Alloc[uint32](s.region, rows)
	s.rowBits = bits.Len(uint(rows))
	s.rowMask = 1<<s.rowBits - 1
	work := s.region.Account().NewRegion()
	defer work.Free()
	for key, v := range columns {
		digits, err := digitsOf(s.crew, work, v, orders[key])
		if err != nil {
			return err
		}
		for _, d := range digits {
			if d.key = key; d.bits > 0 || d.text != nil {
				s.digits = append(s.digits, d)
			}
		}
	}
	if rows > 4*bucketRows && len(s.digits) > 0 {
		return s.sortLarge(work, rows)
	}
	words := spill.Alloc[uint64](work, rows)
	number(words, 0)
	local := s.newBucketSorter()
	defer local.region.Free()
	local.refine(words, 0, cursor{})
	s.writeRows(words, 0)
	return s.crew.Err()
}

func number(words []uint64, from int) {
	for i := range words {
		words[i] = uint64(from + i)
	}
}

func (s *sorter) writeRows(words []uint64, at int) {
	rows, mask := s.Rows[at:at+len(words)], s.rowMask
	for i, word := range words {
		rows[i] = uint32(word & mask)
	}
}

// plan chooses the digits that follow a cursor. Common gives the length of the prefix that the rows' texts share.
func (s *sorter) plan(from cursor, common func(d *digit, offset int) int) round {
	r := round{from: from, to: from, unused: 64}
	for r.to.digit < len(s.digits) && r.unused > s.rowBits && r.textBytes == 0 {
		d, room := &s.digits[r.to.digit], r.unused-s.rowBits
		if d.text == nil {
			taken := min(room, d.bits-r.to.offset)
			if r.unused, r.to.offset = r.unused-taken, r.to.offset+taken; r.to.offset == d.bits {
				r.to = cursor{digit: r.to.digit + 1}
			}
		} else if r.textBytes = min((room-lengthBits)/8, 6); r.textBytes > 0 {
			r.to.offset += common(d, r.to.offset)
			r.unused -= 8*r.textBytes + lengthBits
		} else {
			r.textBytes = 0
			break
		}
		if d.key < s.groupKeys {
			r.groupMask = ^uint64(0) << r.unused
		}
	}
	return r
}

// load puts a round's digits into words that hold only their rows.
func (s *sorter) load(words []uint64, r round) {
	unused := 64
	for at := r.from; at.digit <= r.to.digit && at.digit < len(s.digits); at = (cursor{digit: at.digit + 1}) {
		d := &s.digits[at.digit]
		w := window{rowMask: s.rowMask}
		if d.descending {
			w.flip = ^w.flip
		}
		if d.text != nil {
			if r.textBytes > 0 {
				w.mask, w.shift = 1<<(unused-r.unused)-1, uint(r.unused)
				d.loadText(words, r.to.offset, r.textBytes, w)
			}
			return
		}
		if taken := min(unused-r.unused, d.bits-at.offset); taken > 0 {
			unused -= taken
			w.mask, w.drop, w.shift = 1<<taken-1, uint(d.bits-at.offset-taken), uint(unused)
			d.load(words, w)
		}
	}
}

// after returns the cursor for the rows that tie with word in a round.
func (s *sorter) after(r round, word uint64) cursor {
	if r.textBytes == 0 {
		return r.to
	}
	if s.digits[r.to.digit].descending {
		word = ^word
	}
	if int(word>>r.unused)&(1<<lengthBits-1) > r.textBytes {
		return cursor{r.to.digit, r.to.offset + r.textBytes}
	}
	return cursor{digit: r.to.digit + 1}
}

func (r round) mark(a, b uint64) Mark {
	if (a^b)&r.groupMask != 0 {
		return NewGroup
	}
	return NewValue
}

// bucketSorter sorts one bucket at a time, on one worker.
type bucketSorter struct {
	*sorter
	region *spill.Region
	radix  *radixSorter
	// cached says that the digits are a copy that fits the cache.
	cached bool
	arena  vec.Arena
}

func (s *sorter) newBucketSorter() *bucketSorter {
	return &bucketSorter{sorter: s, region: s.region.Account().NewRegion(), radix: new(radixSorter), cached: len(s.Rows) <= bucketRows}
}

// refine sorts rows that tie up to a cursor. They start at position at of the result.
func (b *bucketSorter) refine(words []uint64, at int, from cursor) {
	if from.digit == len(b.digits) || len(words) < 2 {
		return
	}
	if !b.cached && b.digits[from.digit].text != nil && len(words) > fewWords && b.refineCopy(words, at, from) {
		return
	}
	r := b.plan(from, func(d *digit, offset int) int { return len(d.prefix(nil, words, b.rowMask, offset)) })
	for some := range slices.Chunk(words, warmWords) {
		for i := range some {
			some[i] &= b.rowMask
		}
		for at := from.digit; !b.cached && len(some) > fewWords && at <= min(r.to.digit, len(b.digits)-1); at++ {
			if b.digits[at].text == nil {
				b.digits[at].warm(some, b.rowMask, 0)
			}
		}
		b.load(some, r)
	}
	b.settle(words, at, r)
}

// refineCopy is refine on a copy of what is left of the rows' keys, since text takes many rounds, and each would
// miss the cache again. It declines if the copy would not fit the cache either.
func (b *bucketSorter) refineCopy(words []uint64, at int, from cursor) bool {
	const mostRows, mostBytes = 64 << 10, 4 << 20
	if len(words) > mostRows {
		return false
	}
	b.arena.Reset()
	rows := vec.Alloc[uint32](&b.arena, len(words))
	for i, word := range words {
		rows[i] = uint32(word & b.rowMask)
	}
	local := sorter{crew: b.crew, groupKeys: b.groupKeys, rowBits: bits.Len(uint(len(words)))}
	if local.rowMask = 1<<local.rowBits - 1; b.Marks != nil {
		local.Marks = b.Marks[at:]
	}
	for i, d := range b.digits[from.digit:] {
		if d.ints = d.take(&b.arena, rows); d.text != nil {
			d.text = b.arena.Header(vec.Vector{Type: d.text.Type, Len: len(rows), Data: d.text.Data, Bytes: d.text.Bytes}).Take(&b.arena, rows)
		}
		if i == 0 && !compactText(&b.arena, d.text, d.nulls, from.offset, mostBytes) {
			return false
		}
		local.digits = append(local.digits, d)
	}
	number(words, 0)
	(&bucketSorter{sorter: &local, region: b.region, radix: b.radix, cached: true}).refine(words, 0, cursor{})
	for i, word := range words {
		words[i] = uint64(rows[word&local.rowMask])
	}
	return true
}

// settle sorts words that are loaded with a round, and then those among them that tie.
func (b *bucketSorter) settle(words []uint64, at int, r round) {
	if len(words) > bucketRows && b.crew.Err() != nil {
		return
	}
	b.radix.sort(b.region, words, r.unused)
	last := r.textBytes == 0 && r.to.digit == len(b.digits)
	if last && b.Marks == nil {
		return
	}
	start, warmed, keyMask := 0, 0, ^b.rowMask
	for i := 1; i <= len(words); i++ {
		if i < len(words) && (words[i]^words[start])&keyMask == 0 {
			continue
		}
		if i < len(words) && b.Marks != nil {
			b.Marks[at+i] = r.mark(words[start], words[i])
		}
		if i-start > 1 && !last {
			if !b.cached && i-start <= fewWords && i > warmed && r.from == (cursor{}) {
				warmed = min(len(words), start+warmWords)
				b.warmTies(words[start:warmed], r)
			}
			b.refine(words[start:i], at+start, b.after(r, words[start]))
		}
		start = i
	}
}

// warmWords is how many rows' digits are fetched into the cache at a time.
const warmWords = 512

// warmTies fetches the next digit of the rows that tie with another. Each few would wait for memory on their own.
func (b *bucketSorter) warmTies(words []uint64, r round) {
	var tied [warmWords]uint64
	count, keyMask, before := 0, ^b.rowMask, false
	for i, word := range words[:len(words)-1] {
		ties := (word^words[i+1])&keyMask == 0
		tied[count] = word
		count += int(simd.Bit(ties) | simd.Bit(before))
		before = ties
	}
	b.digits[r.to.digit].warm(tied[:count], b.rowMask, r.to.offset)
}
