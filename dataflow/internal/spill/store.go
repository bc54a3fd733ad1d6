package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Chunk is a batch in memory or on disk.
type Chunk struct {
	// Position orders the chunks of a Store.
	Position int64
	// Batch is nil if the rows are on disk.
	Batch  *vec.Batch
	file   *File
	extent Extent
}

// Rows returns the number of rows.
func (c *Chunk) Rows() int {
	if c.Batch != nil {
		return c.Batch.Len
	}
	return c.extent.Rows
}

// Size returns the bytes that the rows take in memory.
func (c *Chunk) Size() int {
	if c.Batch != nil {
		return BatchFootprint(c.Batch)
	}
	return c.extent.Size
}

// Load returns the rows, in the arena if they have to be read.
func (c *Chunk) Load(arena *vec.Arena) (*vec.Batch, error) {
	if c.Batch != nil {
		return c.Batch, nil
	}
	return c.file.Read(c.extent, vec.Alloc[byte](arena, c.extent.Size))
}

// LoadInto returns the rows, in the region if they have to be read.
func (c *Chunk) LoadInto(region *Region) (*vec.Batch, error) {
	if c.Batch != nil {
		return c.Batch, nil
	}
	return c.file.Read(c.extent, Alloc[byte](region, c.extent.Size))
}

// Spill writes a batch to the file.
func (f *File) Spill(batch *vec.Batch, position int64) (Chunk, error) {
	extent, err := f.Write(batch)
	return Chunk{Position: position, file: f, extent: extent}, err
}

// Store keeps rows in order: in memory while its account allows, and from then on in a file.
type Store struct {
	// RowCost, if positive, says that the rows will be worked on all at once, for which they are copied,
	// and each needs that many bytes more.
	RowCost int
	// File takes what does not fit.
	File    *File
	account *Account

	mu      sync.Mutex
	chunks  []Chunk
	regions []*Region
	rows    int64
	spilled bool
}

// NewStore returns an empty store of rows with the given types.
func (a *Account) NewStore(columns []types.Type) *Store {
	return &Store{account: a, File: a.NewFile(columns)}
}

// NewWriter returns a function with which one worker adds batches, each with a position that gives their order.
func (s *Store) NewWriter() func(batch *vec.Batch, position int64) error {
	region := s.account.NewRegion()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.regions = append(s.regions, region)
	return func(batch *vec.Batch, position int64) (err error) {
		s.mu.Lock()
		s.rows += int64(batch.Len)
		s.spilled = s.spilled || s.rows > MaxRows || s.tight()
		spilled := s.spilled
		s.mu.Unlock()
		chunk := Chunk{Position: position}
		if spilled {
			chunk, err = s.File.Spill(batch, position)
		} else {
			chunk.Batch = region.Hold(batch)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.chunks = append(s.chunks, chunk)
		return err
	}
}

func (s *Store) tight() bool {
	if s.RowCost == 0 {
		return s.account.Tight(0)
	}
	return s.account.Tight(s.account.Held()/2 + s.rows*int64(s.RowCost))
}

// MaxRows is the most rows that are held in memory as one table, whose rows are numbered with 32 bits.
const MaxRows = 1 << 30

// Rows returns the number of rows. It and the methods below are for after the writers are done.
func (s *Store) Rows() int64 { return s.rows }

// Spilled reports whether any rows are on disk.
func (s *Store) Spilled() bool { return s.spilled }

// Chunks returns the rows in order.
func (s *Store) Chunks() []Chunk {
	slices.SortFunc(s.chunks, func(a, b Chunk) int { return cmp.Compare(a.Position, b.Position) })
	return s.chunks
}

// Evict moves the rows that are in memory to disk.
func (s *Store) Evict() (err error) {
	for i, chunk := range s.chunks {
		if chunk.Batch != nil {
			if s.chunks[i], err = s.File.Spill(chunk.Batch, chunk.Position); err != nil {
				return err
			}
		}
	}
	s.spilled = true
	s.freeRegions()
	return nil
}

func (s *Store) freeRegions() {
	for _, region := range s.regions {
		region.Free()
	}
}

// Free gives back the memory and the disk.
func (s *Store) Free() {
	s.freeRegions()
	s.File.Close()
	s.chunks = nil
}
