package keys

import (
	"bytes"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// runStarts returns the first row of each run of equal keys, or nil if the runs are too short to be worth it.
// Runs tend to be alike, so each is first tried at the length of the one before, which takes one comparison of memory.
func runStarts(arena *vec.Arena, keys []ints, rows int) []uint32 {
	const shortest, trial = 12, 4
	if rows < shortest*trial {
		return nil
	}
	starts, length := vec.Alloc[uint32](arena, rows/shortest+trial)[:0], 1
	for row := 0; row < rows; row += length {
		if len(starts) >= row/shortest+trial {
			return nil
		}
		starts = append(starts, uint32(row))
		if length = min(length, rows-row); !allEqual(keys, row, row+length) {
			length = 1
		}
		for step := 1; row+length < rows; {
			end := min(rows, row+length+step)
			if allEqual(keys, row+length-1, end) {
				length, step = end-row, 2*step
			} else if step /= 2; step == 0 {
				break
			}
		}
	}
	return starts
}

func allEqual(keys []ints, from, to int) bool {
	for _, key := range keys {
		if w := key.width; key.data != nil && !bytes.Equal(key.data[from*w:(to-1)*w], key.data[(from+1)*w:to*w]) {
			return false
		}
	}
	return true
}

// take returns the given rows.
func (s ints) take(arena *vec.Arena, rows []uint32) ints {
	if s.data == nil && s.nulls == nil {
		return s
	}
	if s.data == nil {
		return ints{nulls: spill.View[bool](ints{data: spill.View[byte](s.nulls), width: 1}.take(arena, rows).data)}
	}
	kind := types.Bool
	switch s.width {
	case 4:
		kind = types.Int32
	case 8:
		kind = types.Int64
	}
	taken := arena.Header(vec.Vector{Type: kind, Data: s.data, Nulls: s.nulls}).Take(arena, rows)
	return ints{taken.Data, s.width, taken.Nulls}
}

// spread gives every row the id of its run.
func spread(arena *vec.Arena, runIDs, starts []uint32, rows int) []uint32 {
	const block = 8 // ids are written by whole blocks, and the next run writes over what is too much
	ids := vec.Alloc[uint32](arena, rows+block)
	for run, start := range starts {
		end, id := uint32(rows), runIDs[run]
		if run+1 < len(starts) {
			end = starts[run+1]
		}
		for same := [block]uint32{id, id, id, id, id, id, id, id}; start < end; start += block {
			*(*[block]uint32)(ids[start:]) = same
		}
	}
	return ids[:rows]
}
