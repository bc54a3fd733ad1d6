package vec

import "github.com/rowmill/rowmill/dataflow/types"

// BatchRows is the length that producers aim for, so that a batch stays in the cache. Consumers accept any length.
const BatchRows = 4096

// Batch is some rows of a table: one vector for each column. It may have rows but no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// Slice returns rows from up to to, sharing b's memory.
func (b *Batch) Slice(a *Arena, from, to int) *Batch {
	return b.remake(to-from, func(v *Vector) *Vector { return v.Slice(a, from, to) })
}

// Take returns the given rows.
func (b *Batch) Take(a *Arena, rows []uint32) *Batch {
	return b.remake(len(rows), func(v *Vector) *Vector { return v.Take(a, rows) })
}

// Flatten returns the same rows with every column Flat.
func (b *Batch) Flatten(a *Arena) *Batch {
	return b.remake(b.Len, func(v *Vector) *Vector { return v.Flatten(a) })
}

// Keep returns the same rows with every column Stable.
// Columns that share their codes still do.
func (b *Batch) Keep() *Batch {
	var shared, copied [8][]uint32 // the latest codes that were copied
	next := 0
	return b.remake(b.Len, func(v *Vector) *Vector {
		if v.Stable || v.Form != Dictionary || v.Len == 0 {
			return v.Keep()
		}
		for i, codes := range shared {
			if codes != nil && &codes[0] == &v.Codes[0] {
				return v.withCodes(copied[i])
			}
		}
		kept := v.Keep()
		shared[next], copied[next], next = v.Codes, kept.Codes, (next+1)%len(shared)
		return kept
	})
}

func (b *Batch) remake(rows int, change func(*Vector) *Vector) *Batch {
	out := &Batch{Len: rows, Columns: make([]*Vector, len(b.Columns))}
	for i, v := range b.Columns {
		out.Columns[i] = change(v)
	}
	return out
}

// Size returns the bytes that the batch holds on to, apart from dictionaries.
func (b *Batch) Size() int {
	size := 0
	for _, v := range b.Columns {
		size += v.Size()
	}
	return size
}

// Table is rows held in memory, as Stable batches in row order.
type Table struct {
	Schema  types.Schema
	Batches []*Batch
}

// Len returns the number of rows.
func (t *Table) Len() int {
	rows := 0
	for _, b := range t.Batches {
		rows += b.Len
	}
	return rows
}

// Column returns a copy of one whole column, as a Flat vector.
func (t *Table) Column(index int) *Vector {
	b := NewBuilder(t.Schema[index].Type)
	b.Reserve(t.Len())
	for _, batch := range t.Batches {
		b.AppendVector(batch.Columns[index])
	}
	return b.Finish()
}
