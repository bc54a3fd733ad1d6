package agg

import (
	"github.com/rowmill/rowmill/dataflow/internal/spill"
)

// lists keeps a growing list of words for each group, as a chain of blocks that are carved from shared pages.
// A block starts with its size and the address of the block before it. Address 0 is never used.
type lists struct {
	// region holds the pages, and home the tails.
	region, home *spill.Region
	pages        [][]int64
	used         int // words of the last page
	tails        []tail
}

// tail is the last block of a list: where it starts, where its next word goes and where it ends.
type tail struct{ start, next, end int }

const (
	pageBits    = 18
	blockHeader = 2
)

func newLists(home *spill.Region) lists {
	return lists{region: home.NewChild(), home: home}
}

func (l *lists) resize(groups int) {
	if l.tails = resized(l.home, l.tails, groups); groups == 0 {
		l.empty()
	}
}

// empty drops the words of every list.
func (l *lists) empty() {
	clear(l.tails)
	l.region.Free()
	l.pages = nil
}

func (l *lists) at(address int) []int64 { return l.pages[address>>pageBits][address&(1<<pageBits-1):] }

func (l *lists) push(group uint32, word int64) {
	t := &l.tails[group]
	if t.next == t.end {
		l.grow(t)
	}
	l.at(t.next)[0] = word
	t.next++
}

// pushEach adds each word to its own group.
func (l *lists) pushEach(groups []uint32, words []int64) {
	for row := 0; row < len(groups); row++ {
		if row += pushWhileRoom(l.pages, l.tails, groups[row:], words[row:]); row < len(groups) {
			l.push(groups[row], words[row])
		}
	}
}

// pushWhileRoom returns the number of words that it added. It makes no call, which keeps the loop in registers.
func pushWhileRoom(pages [][]int64, tails []tail, groups []uint32, words []int64) int {
	words = words[:len(groups)]
	for row, group := range groups {
		t := &tails[group]
		if t.next == t.end {
			return row
		}
		pages[t.next>>pageBits][t.next&(1<<pageBits-1)] = words[row]
		t.next++
	}
	return len(groups)
}

func (l *lists) pushAll(group uint32, words []int64) {
	for t := &l.tails[group]; len(words) > 0; {
		if t.next == t.end {
			l.grow(t)
		}
		copied := copy(l.at(t.next)[:t.end-t.next], words)
		t.next, words = t.next+copied, words[copied:]
	}
}

// grow starts a block that is twice the last, up to a size that wastes little where groups are many.
func (l *lists) grow(t *tail) {
	const least, many, most = 4, 128, 4096
	size := min(max(2*(t.end-t.start), least), max(many, min(most, (1<<pageBits)/len(l.tails)))) &^ 1
	if len(l.pages) == 0 || l.used+size > len(l.pages[len(l.pages)-1]) {
		l.pages, l.used = append(l.pages, spill.Alloc[int64](l.region, max(size+2, 1<<min(8+2*len(l.pages), pageBits)))), 2
	}
	start := (len(l.pages)-1)<<pageBits + l.used
	block := l.at(start)
	block[0], block[1] = int64(size), int64(t.start)
	l.used += size
	*t = tail{start, start + blockHeader, start + size}
}

// each calls visit with the blocks of a list, the latest first. Each holds an even number of words if all pushes do.
func (l *lists) each(group uint32, visit func(words []int64)) {
	t := l.tails[group]
	for start := t.start; start != 0; {
		block := l.at(start)
		size := int(block[0])
		if start == t.start {
			size = t.next - start
		}
		visit(block[blockHeader:size])
		start = int(block[1])
	}
}
