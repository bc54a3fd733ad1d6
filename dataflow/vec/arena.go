package vec

import (
	"unsafe"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Arena lends memory that is reused from one batch to the next, so that a running pipeline makes no garbage.
// It belongs to one goroutine. The zero value is ready to use, and a nil Arena allocates Stable vectors on the heap.
type Arena struct {
	block   []uint64
	used    int // words of block that are lent
	lent    int // words lent since Reset, from earlier blocks too
	headers []*Vector
	made    int
}

// Reset takes back all that was lent.
func (a *Arena) Reset() {
	if a.lent > len(a.block) {
		a.block = make([]uint64, a.lent+a.lent/4)
	}
	a.used, a.lent, a.made = 0, 0, 0
}

// Alloc returns n values of a type that is free of pointers. They are not zeroed.
func Alloc[T any](a *Arena, n int) []T {
	var zero T
	words := (n*int(unsafe.Sizeof(zero)) + 7) / 8
	if a == nil {
		return view[T](make([]uint64, words))[:n]
	}
	if a.used+words > len(a.block) || a.block == nil {
		a.block, a.used = make([]uint64, max(words, a.lent)), 0
	}
	memory := a.block[a.used : a.used+words]
	a.used += words
	a.lent += words
	return view[T](memory)[:n:n]
}

// Header returns a copy of v that shares its memory, for the caller to adjust.
func (a *Arena) Header(v Vector) *Vector {
	if a == nil {
		header := new(Vector)
		*header = v
		return header
	}
	if a.made == len(a.headers) {
		a.headers = append(a.headers, new(Vector))
	}
	header := a.headers[a.made]
	a.made++
	*header = v
	header.Stable = false
	return header
}

// New returns a Flat vector without nulls. The caller sets every value, since they are not zeroed,
// and Bytes or Children where the type has them.
func (a *Arena) New(t types.Type, rows int) *Vector {
	return a.Header(Vector{Type: t, Stable: true, Len: rows, Data: Alloc[byte](a, rows*Width(t.Kind))})
}

// NoNulls returns a null mask that is false for every row.
func (a *Arena) NoNulls(rows int) []bool {
	nulls := Alloc[bool](a, rows)
	clear(nulls)
	return nulls
}
