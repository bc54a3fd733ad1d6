package keys

import (
	"math/bits"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	// bucketRows is the least size of the buckets that a large sort is cut into, to be sorted within the cache.
	bucketRows = 8 << 10
	// mostBuckets keeps the places that are being written to within the cache too.
	mostBuckets = 512
	// binBits is how many leading bits decide a row's bucket. Many bins make even buckets of skewed keys.
	binBits = 16
)

// sortLarge deals the rows into buckets by their leading bits, and then sorts each bucket alone.
func (s *sorter) sortLarge(work *spill.Region, rows int) error {
	scratch := make([]uint64, vec.BatchRows*s.crew.Size())
	eachBatch := func(worker, from, to int, do func(words []uint64)) {
		for ; from < to && s.crew.Err() == nil; from += vec.BatchRows {
			words := scratch[worker*vec.BatchRows:][:min(vec.BatchRows, to-from)]
			number(words, from)
			do(words)
		}
	}
	r := s.plan(cursor{}, func(d *digit, offset int) int {
		var common []byte
		eachBatch(0, 0, rows, func(words []uint64) { common = d.prefix(common, words, s.rowMask, offset) })
		return len(common)
	})
	// Each share is contiguous, and has its own places in every bucket, which keeps the sort stable.
	shares := s.crew.Size()
	eachShare := func(do func(share int, words []uint64)) error {
		return s.crew.Each(shares, func(worker, share int) error {
			eachBatch(worker, rows*share/shares, rows*(share+1)/shares, func(words []uint64) {
				s.load(words, r)
				do(share, words)
			})
			return s.crew.Err()
		})
	}
	counts := spill.Zeroed[[1 << binBits]uint32](work, shares)
	err := eachShare(func(share int, words []uint64) {
		bins := &counts[share]
		for _, word := range words {
			bins[word>>(64-binBits)]++
		}
	})
	if err != nil {
		return err
	}
	d := s.deal(counts, rows, r)
	dealt := spill.Alloc[uint64](work, rows)
	err = eachShare(func(share int, words []uint64) {
		places, bucketOf := &d.places[share], &d.bucketOf
		for _, word := range words {
			bucket := bucketOf[word>>(64-binBits)] % (2 * mostBuckets)
			dealt[places[bucket]] = word
			places[bucket]++
		}
	})
	if err != nil {
		return err
	}
	return s.sortBuckets(dealt, d.starts, r)
}

// dealing says where the rows of each bin go.
type dealing struct {
	bucketOf [1 << binBits]uint16
	starts   []int // of each bucket, and then the end
	places   [][2 * mostBuckets]uint32
}

func (s *sorter) deal(counts [][1 << binBits]uint32, rows int, r round) *dealing {
	d := &dealing{starts: []int{0}, places: make([][2 * mostBuckets]uint32, len(counts))}
	size, at, previous := max(bucketRows, rows/mostBuckets+1), 0, 0
	for bin := range 1 << binBits {
		inBin := 0
		for share := range counts {
			inBin += int(counts[share][bin])
		}
		if inBin == 0 {
			continue
		}
		if at-d.starts[len(d.starts)-1] >= size {
			if d.starts = append(d.starts, at); s.Marks != nil {
				s.Marks[at] = r.mark(uint64(previous)<<(64-binBits), uint64(bin)<<(64-binBits))
			}
		}
		bucket := len(d.starts) - 1
		d.bucketOf[bin], at, previous = uint16(bucket), at+inBin, bin
		for share := range counts {
			d.places[share][bucket] += counts[share][bin]
		}
	}
	for bucket, start := range d.starts {
		for share := range counts {
			d.places[share][bucket], start = uint32(start), start+int(d.places[share][bucket])
		}
	}
	d.starts = append(d.starts, rows)
	return d
}

func (s *sorter) sortBuckets(dealt []uint64, starts []int, r round) error {
	sorters := make([]*bucketSorter, s.crew.Size())
	for i := range sorters {
		sorters[i] = s.newBucketSorter()
		defer sorters[i].region.Free()
	}
	return s.crew.Each(len(starts)-1, func(worker, bucket int) error {
		words := dealt[starts[bucket]:starts[bucket+1]]
		sorters[worker].settle(words, starts[bucket], r)
		s.writeRows(words, starts[bucket])
		return s.crew.Err()
	})
}

// radixSorter sorts words whose low bits already rise.
type radixSorter struct {
	spare  []uint64
	counts [][]uint32 // for each depth
}

// fewWords is the size up to which insertion is the faster sort.
const fewWords = 24

// sort orders words by all but their unused low bits, stably.
func (r *radixSorter) sort(region *spill.Region, words []uint64, unused int) {
	if len(words) <= fewWords {
		insertionSort(words)
		return
	}
	r.spare = spill.Room(region, r.spare[:0], len(words))
	r.split(words, r.spare[:len(words)], uint(unused), 0)
}

// split deals words into about as many bins as there are words, and then puts right what is left.
func (r *radixSorter) split(words, spare []uint64, unused uint, depth int) {
	const mostBits, mostUncachedBits = 15, 10
	low, high := words[0], words[0]
	for _, word := range words {
		low, high = min(low, word), max(high, word)
	}
	low = low >> unused << unused
	keyBits := uint(bits.Len64((high - low) >> unused))
	if keyBits == 0 {
		return
	}
	taken := min(keyBits, uint(bits.Len(uint(len(words)))), mostBits)
	if len(words) > 4<<mostBits {
		taken = min(taken, mostUncachedBits)
	}
	shift := (unused + keyBits - taken) & 63
	if depth == len(r.counts) {
		r.counts = append(r.counts, nil)
	}
	r.counts[depth] = spill.Extend(nil, r.counts[depth][:0], int((high-low)>>shift)+1)
	ends := r.counts[depth]
	for _, word := range words {
		ends[(word-low)>>shift]++
	}
	start, largest := uint32(0), uint32(0)
	for bin, count := range ends {
		ends[bin], start, largest = start, start+count, max(largest, count)
	}
	for _, word := range words {
		end := &ends[(word-low)>>shift]
		spare[*end] = word
		*end++
	}
	if taken == keyBits {
		copy(words, spare)
		return
	}
	if start = 0; largest > fewWords {
		for _, end := range ends {
			if end-start > fewWords {
				r.split(spare[start:end], words[start:end], unused, depth+1)
			}
			start = end
		}
	}
	insertInto(words, spare)
}

// insertInto sorts nearly sorted words into to. The commonest slip, by one place, is mended without a branch.
func insertInto(to, from []uint64) {
	to = to[:len(from)]
	highest := from[0]
	for i := 1; i < len(from); i++ {
		word := min(highest, from[i])
		highest = max(highest, from[i])
		at := i - 1
		for ; at > 0 && to[at-1] > word; at-- {
			to[at] = to[at-1]
		}
		to[at] = word
	}
	to[len(to)-1] = highest
}

func insertionSort(words []uint64) {
	if len(words) > 1 {
		insertInto(words, words)
	}
}
