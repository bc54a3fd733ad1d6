package exec

import (
	"slices"

	"github.com/rowmill/rowmill/dataflow/internal/sched"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// storing returns a sink that fills a store.
func storing(store *spill.Store) sched.Sink {
	return sched.Into(func(*sched.Worker) (sched.Take, error) { return store.NewWriter(), nil })
}

// replay pushes stored rows into sink.
func (s *step) replay(chunks []spill.Chunk, sink sched.Sink) error {
	morsels := cutMorsels(chunks, s.run.knobs.morselRows())
	return s.emitMorsels(sink, len(morsels), func(*sched.Worker) sched.ReadMorsel {
		var arena vec.Arena
		return func(morsel int, emit sched.Emit) error { return eachChunk(morsels[morsel], &arena, emit) }
	})
}

// cutMorsels cuts chunks into runs of about that many rows.
func cutMorsels(chunks []spill.Chunk, size int) [][]spill.Chunk {
	var morsels [][]spill.Chunk
	from, rows := 0, 0
	for i := range chunks {
		if rows += chunks[i].Rows(); rows >= size || i == len(chunks)-1 {
			morsels, from, rows = append(morsels, chunks[from:i+1]), i+1, 0
		}
	}
	return morsels
}

func eachChunk(chunks []spill.Chunk, arena *vec.Arena, emit sched.Emit) error {
	for i := range chunks {
		arena.Reset()
		batch, err := chunks[i].Load(arena)
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rowIndex finds stored rows by their number.
type rowIndex struct {
	chunks []spill.Chunk
	ends   []int64
}

func indexRows(chunks []spill.Chunk) rowIndex {
	index, rows := rowIndex{chunks: chunks}, int64(0)
	for i := range chunks {
		rows += int64(chunks[i].Rows())
		index.ends = append(index.ends, rows)
	}
	return index
}

func (x rowIndex) chunkOf(row int64) int {
	chunk, _ := slices.BinarySearch(x.ends, row+1)
	return chunk
}

// read emits the rows from up to to.
func (x rowIndex) read(arena *vec.Arena, from, to int64, emit sched.Emit) error {
	var p picker
	for i := x.chunkOf(from); from < to; i++ {
		arena.Reset()
		batch, err := x.chunks[i].Load(arena)
		if err != nil {
			return err
		}
		start := x.ends[i] - int64(batch.Len)
		if err := p.emitSlices(batch, int(from-start), int(min(to, x.ends[i])-start), vec.BatchRows, emit); err != nil {
			return err
		}
		from = x.ends[i]
	}
	return nil
}

func (s *step) flushAll(parts *spill.Partitions) error {
	writers := parts.Writers()
	return s.crew().Each(len(writers), func(_, i int) error { return writers[i].Flush() })
}
