package spill

import (
	"fmt"
	"math/bits"
	"sync"
	"time"
)

const (
	// minBlock is the least memory that is worth taking from the system rather than from the heap.
	minBlock = 128 << 10
	hugePage = 2 << 20
	// idleTime is how long unused blocks are kept for the next run, since fresh pages are costly.
	idleTime = 3 * time.Second
)

// blocks lends memory that the garbage collector does not see. On the heap, a buffer would count twice towards
// the process's size, and would linger after its use.
var blocks = blockPool{idle: map[int][][]byte{}}

type blockPool struct {
	mu         sync.Mutex
	idle       map[int][][]byte // by size
	idleBytes  int64
	lent, peak int64
	sweeper    *time.Timer
}

// blockSize rounds up to one of few sizes, so that blocks can be reused.
func blockSize(bytes int) int {
	step := max(1<<bits.Len(uint(bytes))>>4, minBlock)
	if bytes > hugePage {
		step = max(step, hugePage)
	}
	return (bytes + step - 1) / step * step
}

// get returns a block, and whether it is known to be zero.
func (p *blockPool) get(bytes int, limit int64) (block []byte, zero bool) {
	size := blockSize(bytes)
	p.mu.Lock()
	if len(p.idle[size]) > 0 {
		defer p.mu.Unlock()
		block = p.pop(size)
		p.lend(size, limit)
		return block, false
	}
	p.lend(size, limit)
	p.mu.Unlock()
	block, err := mapMemory(size)
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lent -= int64(size)
		panic(fmt.Sprintf("the system has no room for %d more bytes; lower the memory budget: %v", size, err))
	}
	if size >= hugePage {
		preferHugePages(block)
	}
	return block, true
}

// grow returns a larger block with the same contents, which replaces the old one, if that is cheaper than a copy.
func (p *blockPool) grow(block []byte, bytes int, limit int64) []byte {
	size := blockSize(bytes)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(block) < 2*hugePage || len(p.idle[size]) > 0 {
		return nil
	}
	grown := growMemory(block, size)
	if grown != nil {
		p.lend(size-len(block), limit)
	}
	return grown
}

// lend counts fresh memory. Idle blocks never take the pool far past the most that was lent at once, nor near limit.
func (p *blockPool) lend(bytes int, limit int64) {
	p.lent += int64(bytes)
	p.peak = max(p.peak, p.lent)
	p.trim(min(p.peak+p.peak/4+(8<<20), limit-limit/4) - p.lent)
}

func (p *blockPool) pop(size int) []byte {
	list := p.idle[size]
	p.idle[size] = list[:len(list)-1]
	p.idleBytes -= int64(size)
	return list[len(list)-1]
}

func (p *blockPool) trim(keep int64) {
	for size := range p.idle {
		for p.idleBytes > keep && len(p.idle[size]) > 0 {
			unmapMemory(p.pop(size))
		}
	}
}

func (p *blockPool) put(block []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[len(block)] = append(p.idle[len(block)], block)
	p.idleBytes += int64(len(block))
	p.lent -= int64(len(block))
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleTime, p.sweep)
	}
	p.sweeper.Reset(idleTime)
}

// Trim gives the memory that is kept for later runs back to the system.
func Trim() { blocks.sweep() }

func (p *blockPool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim(0)
	p.peak = p.lent
}
