package spill

import (
	"slices"
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// Region is memory that is charged to an account and freed all at once, at the latest when the run ends.
// Nothing in it may be used after that. It belongs to one goroutine at a time. A nil Region is the heap.
type Region struct {
	account *Account
	size    int64
	kids    []*Region
	blocks  [][]byte
	rest    []byte // of the block that small allocations share
	listed  bool
	dicts   map[*vec.Vector]struct{} // that are charged for
}

// NewRegion returns an empty region.
func (a *Account) NewRegion() *Region { return &Region{account: a} }

// Account returns the account that pays for the region.
func (r *Region) Account() *Account { return r.account }

// NewChild returns a region that can be freed alone, and otherwise counts as a part of r.
func (r *Region) NewChild() *Region {
	r.kids = append(r.kids, r.account.NewRegion())
	return r.kids[len(r.kids)-1]
}

// Size returns the bytes that the region is charged for.
func (r *Region) Size() int64 {
	size := r.size
	for _, kid := range r.kids {
		size += kid.Size()
	}
	return size
}

// Charge counts heap memory that lives as long as the region does.
func (r *Region) Charge(bytes int) {
	if r == nil {
		return
	}
	if !r.listed {
		r.list(true)
	}
	r.size += int64(bytes)
	r.account.charge(int64(bytes))
}

func (r *Region) list(listed bool) {
	budget := r.account.budget
	budget.mu.Lock()
	defer budget.mu.Unlock()
	if budget.regions == nil {
		budget.regions = map[*Region]struct{}{}
	}
	if r.listed = listed; listed {
		budget.regions[r] = struct{}{}
	} else {
		delete(budget.regions, r)
	}
}

// Free gives all the memory back. The region may be used again.
func (r *Region) Free() {
	if r == nil {
		return
	}
	for _, kid := range r.kids {
		kid.Free()
	}
	if !r.listed {
		return
	}
	for _, block := range r.blocks {
		blocks.put(block)
	}
	r.account.charge(-r.size)
	r.list(false)
	r.size, r.blocks, r.rest, r.dicts = 0, r.blocks[:0], nil, nil
}

func (r *Region) alloc(bytes int) (memory []byte, zero bool) {
	const align = 64
	switch {
	case r == nil:
		memory = vec.Alloc[byte](nil, bytes)
		if bytes >= 2*hugePage {
			preferHugePages(memory)
		}
		return memory, true
	case bytes >= minBlock:
		return r.newBlock(bytes)
	case r.size < minBlock:
		r.Charge(bytes)
		return vec.Alloc[byte](nil, bytes), true
	}
	if bytes+align > len(r.rest) {
		size := 2 * minBlock
		if r.size >= 4*hugePage {
			size = hugePage
		}
		r.rest, _ = r.newBlock(size)
	}
	memory, r.rest = r.rest[:bytes:bytes], r.rest[(bytes/align+1)*align:]
	return memory, false
}

func (r *Region) newBlock(bytes int) ([]byte, bool) {
	block, zero := blocks.get(bytes, r.account.budget.limit)
	r.blocks = append(r.blocks, block)
	r.Charge(len(block))
	return block, zero
}

// Alloc returns n values of a type that is free of pointers. They are not zeroed.
func Alloc[T any](r *Region, n int) []T {
	memory, _ := r.alloc(n * sizeOf[T]())
	return View[T](memory)[:n:n]
}

// Zeroed is Alloc for values that start as zero.
func Zeroed[T any](r *Region, n int) []T {
	memory, zero := r.alloc(n * sizeOf[T]())
	values := View[T](memory)[:n:n]
	if !zero {
		clear(values)
	}
	return values
}

// Release frees what one call of Alloc returned ahead of the rest, if it is large.
func Release[T any](r *Region, values []T) {
	if i := r.blockOf(View[byte](values[:cap(values)])); i >= 0 {
		r.Charge(-len(r.blocks[i]))
		blocks.put(r.blocks[i])
		r.blocks = slices.Delete(r.blocks, i, i+1)
	}
}

// blockOf returns the position of the block that memory has to itself, or -1.
func (r *Region) blockOf(memory []byte) int {
	if r == nil || len(memory) < minBlock {
		return -1
	}
	return slices.IndexFunc(r.blocks, func(block []byte) bool { return &block[0] == &memory[0] })
}

// Room returns values with space for that many more. If they have to move, their old memory is released.
func Room[T any](r *Region, values []T, more int) []T {
	if len(values)+more <= cap(values) {
		return values
	}
	size := max(len(values)+more, 2*cap(values))
	if i := r.blockOf(View[byte](values[:cap(values)])); i >= 0 {
		if block := blocks.grow(r.blocks[i], size*sizeOf[T](), r.account.budget.limit); block != nil {
			r.Charge(len(block) - len(r.blocks[i]))
			r.blocks[i] = block
			return View[T](block)[:len(values):size]
		}
	}
	moved := Alloc[T](r, size)[:len(values)]
	copy(moved, values)
	Release(r, values)
	return moved
}

// Extend lengthens values to n with zeros, as Room does.
func Extend[T any](r *Region, values []T, n int) []T {
	had := len(values)
	if n <= had {
		return values
	}
	values = Room(r, values, n-had)[:n]
	clear(values[had:])
	return values
}

// View reinterprets memory that holds no pointers.
// The race detector's pointer check would take an empty view near the end of its memory for an overrun.
//
//go:nocheckptr
func View[To, From any](from []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), len(from)*sizeOf[From]()/sizeOf[To]())
}

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}
