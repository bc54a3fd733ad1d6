package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Partitions shares rows among parts, each of which is later worked on alone.
// They are in memory while the account allows, and otherwise in a file.
type Partitions struct {
	// Ordered keeps each part's rows in order of position, at the price of smaller chunks.
	Ordered bool
	// OnDisk keeps no rows in memory.
	OnDisk bool

	account *Account
	file    *File

	mu      sync.Mutex
	parts   [][]Chunk
	writers []*PartitionWriter
}

// NewPartitions returns count empty parts for rows with the given types.
func (a *Account) NewPartitions(columns []types.Type, count int) *Partitions {
	return &Partitions{account: a, file: a.NewFile(columns), parts: make([][]Chunk, count)}
}

// Len returns the number of parts.
func (p *Partitions) Len() int { return len(p.parts) }

// Part returns the rows of one part, once the writers are flushed.
func (p *Partitions) Part(i int) []Chunk {
	slices.SortFunc(p.parts[i], func(a, b Chunk) int { return cmp.Compare(a.Position, b.Position) })
	return p.parts[i]
}

// Writers returns the writers that have been made.
func (p *Partitions) Writers() []*PartitionWriter { return p.writers }

// Free gives back the memory and the disk.
func (p *Partitions) Free() {
	for _, w := range p.writers {
		w.kept.Free()
		w.passing.Free()
	}
	p.file.Close()
}

// PartitionWriter is one worker's way into Partitions. It gathers a pile of rows before it shares them out,
// so that each part gets a chunk of useful size.
type PartitionWriter struct {
	all           *Partitions
	kept, passing *Region

	pile        []*vec.Batch
	parts       []uint32
	first, next int64 // positions
}

// NewWriter returns a writer for one worker.
func (p *Partitions) NewWriter() *PartitionWriter {
	w := &PartitionWriter{all: p, kept: p.account.NewRegion(), passing: p.account.NewRegion()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writers = append(p.writers, w)
	return w
}

// Write adds a batch, given the part of each row and the position of the first.
func (w *PartitionWriter) Write(batch *vec.Batch, parts []uint32, position int64) error {
	const pileRows = 128 << 10
	if w.all.Ordered && position != w.next {
		if err := w.Flush(); err != nil {
			return err
		}
	}
	if len(w.pile) == 0 {
		w.first = position
	}
	w.pile, w.next = append(w.pile, w.passing.Hold(batch)), position+int64(batch.Len)
	w.parts = append(w.parts, parts...)
	if len(w.parts) >= pileRows || w.passing.Size() >= w.all.account.Buffer() {
		return w.Flush()
	}
	return nil
}

// Flush shares out the rows that are waiting.
func (w *PartitionWriter) Flush() error {
	if len(w.pile) == 0 {
		return nil
	}
	defer w.passing.Free()
	region, toDisk := w.kept, w.all.OnDisk || w.all.account.Tight(w.passing.Size())
	if toDisk {
		region = w.passing
	}
	ends := make([]uint32, len(w.all.parts))
	Places(w.parts, ends)
	sorted := &vec.Batch{Len: len(w.parts), Columns: make([]*vec.Vector, len(w.all.file.columns))}
	for i, t := range w.all.file.columns {
		sorted.Columns[i] = region.Scatter(t, Column(w.pile, i), w.parts)
	}
	w.pile, w.parts = w.pile[:0], w.parts[:0]
	from := 0
	for part, end := range ends {
		if int(end) == from {
			continue
		}
		chunk, err := Chunk{Position: w.first, Batch: sorted.Slice(nil, from, int(end))}, error(nil)
		if toDisk {
			if chunk, err = w.all.file.Spill(chunk.Batch, w.first); err != nil {
				return err
			}
		}
		w.all.mu.Lock()
		w.all.parts[part] = append(w.all.parts[part], chunk)
		w.all.mu.Unlock()
		from = int(end)
	}
	return nil
}

// Places replaces each row's part by its place in a stable order by part.
// It fills ends, which has a zero for each part, with where they end.
func Places(parts, ends []uint32) {
	for _, part := range parts {
		ends[part]++
	}
	start := uint32(0)
	for part, rows := range ends {
		ends[part], start = start, start+rows
	}
	for row, part := range parts {
		parts[row] = ends[part]
		ends[part]++
	}
}

// Column returns one column of each batch.
func Column(batches []*vec.Batch, index int) []*vec.Vector {
	parts := make([]*vec.Vector, len(batches))
	for i, batch := range batches {
		parts[i] = batch.Columns[index]
	}
	return parts
}
