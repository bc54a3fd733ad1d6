package window

import (
	"fmt"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// starts returns for each row the latest row, up to itself, whose mark is at least level.
func (w *Worker) starts(level keys.Mark) []int64 {
	starts, start := vec.Alloc[int64](&w.arena, len(w.marks)), w.first.peerStart
	if level == keys.NewGroup {
		start = w.first.partStart
	}
	from := w.from
	for i, mark := range w.marks[:len(starts)] {
		if mark >= level {
			start = from + int64(i)
		}
		starts[i] = start
	}
	return starts
}

// ends returns for each row the next row whose mark is at least level.
func (w *Worker) ends(level keys.Mark) []int64 {
	ends, end := vec.Alloc[int64](&w.arena, len(w.marks)), w.last.peerEnd
	if level == keys.NewGroup {
		end = w.last.partEnd
	}
	marks, from := w.marks[:len(ends)], w.from
	for i := len(marks) - 1; i >= 0; i-- {
		if ends[i] = end; marks[i] >= level {
			end = from + int64(i)
		}
	}
	return ends
}

func (w *Worker) rank(call Call) (*vec.Vector, error) {
	ranks, from := w.starts(keys.NewGroup), w.from
	switch call.Name {
	case "row_number":
		for i, start := range ranks {
			ranks[i] = from + int64(i) - start + 1
		}
	case "rank":
		for i, peer := range w.starts(keys.NewValue) {
			ranks[i] = peer - ranks[i] + 1
		}
	case "dense_rank":
		rank := w.first.denseRank
		for i, mark := range w.marks {
			if rank += int64(mark); mark == keys.NewGroup {
				rank = 1
			}
			ranks[i] = rank
		}
	case "ntile":
		for i, end := range w.ends(keys.NewGroup) {
			ranks[i] = tile(from+int64(i)-ranks[i], end-ranks[i], call.Param.(int64))
		}
	default:
		return nil, fmt.Errorf("%s is not a window function", call.Name)
	}
	return w.arena.Header(*vec.Of(types.Int64, ranks)), nil
}

// tile returns the tile of a row, from 1. The first tiles each take one of the rows that are left over.
func tile(row, rows, tiles int64) int64 {
	size, longer := rows/tiles, rows%tiles
	if row < longer*(size+1) {
		return row/(size+1) + 1
	}
	return (row-longer)/size + 1
}

// shift computes lag and lead.
func (w *Worker) shift(call Call) (*vec.Vector, error) {
	distance, arena := min(call.Param.(int64), w.Rows.Len()), &w.arena
	outside := vec.Alloc[bool](arena, len(w.marks))
	if call.Name == "lag" {
		distance = -distance
		for i, start := range w.starts(keys.NewGroup) {
			outside[i] = w.from+int64(i)+distance < start
		}
	} else {
		for i, end := range w.ends(keys.NewGroup) {
			outside[i] = w.from+int64(i)+distance >= end
		}
	}
	from := min(max(w.from+distance, 0), w.Rows.Len()-1)
	values, err := w.Rows.Fetch(arena, call.Args[0], from, max(from+1, min(w.to+distance, w.Rows.Len())))
	if err != nil {
		return nil, err
	}
	rows, first := vec.Alloc[uint32](arena, len(outside)), w.from+distance-from
	for i := range rows {
		rows[i] = uint32(min(max(first+int64(i), 0), int64(values.Len-1)))
	}
	if len(call.Args) > 1 {
		return w.withDefaults(call, values, rows, outside)
	}
	out := values.Take(arena, rows)
	if out.Form == vec.Constant {
		out = out.Flatten(arena)
	}
	for i, null := range out.Nulls {
		outside[i] = outside[i] || null
	}
	out.Nulls = outside
	return out, nil
}

// withDefaults takes the given rows of values, but the row's own default where it looks outside its partition.
func (w *Worker) withDefaults(call Call, values *vec.Vector, rows []uint32, outside []bool) (*vec.Vector, error) {
	defaults, err := w.Rows.Fetch(&w.arena, call.Args[1], w.from, w.to)
	if err != nil {
		return nil, err
	}
	for i, isOutside := range outside {
		if isOutside {
			rows[i] = uint32(values.Len + i)
		}
	}
	return (*spill.Region)(nil).Concat(call.Result, []*vec.Vector{values, defaults}).Take(&w.arena, rows), nil
}
