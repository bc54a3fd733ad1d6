package window

import (
	"sort"

	"github.com/rowmill/rowmill/dataflow/internal/keys"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// frames has, for each row of a job, the first row of its frame and the row after the last. An end is never before
// its start. Both rise from row to row, except where adding months to a timestamp does not keep its order.
type frames struct{ starts, ends []int64 }

func (w *Worker) frames(call Call) (f frames, err error) {
	partStarts, partEnds := w.starts(keys.NewGroup), w.ends(keys.NewGroup)
	if f.starts, err = w.bound(call.Start, 0, partStarts, partEnds); err != nil {
		return f, err
	}
	if f.ends, err = w.bound(call.End, 1, partStarts, partEnds); err != nil {
		return f, err
	}
	if call.End.Kind != plan.UnboundedFollowing && (call.Start.Range || call.Start.Kind > plan.CurrentRow || call.End.Kind < plan.CurrentRow) {
		for i, start := range f.starts {
			f.ends[i] = max(f.ends[i], start)
		}
	}
	return f, nil
}

// bound returns where a bound lies for each row. Past is 1 for an end, which lies past the row that it names.
func (w *Worker) bound(b Bound, past int64, partStarts, partEnds []int64) ([]int64, error) {
	switch {
	case b.Kind == plan.UnboundedPreceding:
		return partStarts, nil
	case b.Kind == plan.UnboundedFollowing:
		return partEnds, nil
	case b.Range && b.Kind != plan.CurrentRow:
		return w.boundByValue(b, int(past), partStarts, partEnds)
	case b.Range && past == 0:
		return w.starts(keys.NewValue), nil
	case b.Range:
		return w.ends(keys.NewValue), nil
	}
	distance := min(b.Rows, w.Rows.Len())
	if b.Kind == plan.Preceding {
		distance = -distance
	}
	bounds, first := vec.Alloc[int64](&w.arena, len(partStarts)), w.from+distance+past
	for i := range bounds {
		bounds[i] = min(max(first+int64(i), partStarts[i]), partEnds[i])
	}
	return bounds, nil
}

// boundByValue finds the first row whose key is not before each row's limit, or with past, is after it.
// A null's limit is null, so its bound is that of its peers.
func (w *Worker) boundByValue(b Bound, past int, partStarts, partEnds []int64) ([]int64, error) {
	limits, err := w.Rows.Fetch(&w.arena, b.Limit, w.from, w.to)
	if err != nil {
		return nil, err
	}
	w.passing.Reset()
	page := pager{rows: w.Rows, arena: &w.passing, column: b.Key}
	before := func(row int64, i int) bool {
		key, at := page.locate(row)
		return page.err == nil && b.Order.Compare(key, at, limits, i) < past
	}
	bounds, at := vec.Alloc[int64](&w.arena, len(partStarts)), int64(0)
	for i := range bounds {
		start, end := partStarts[i], partEnds[i]
		at = max(at, start)
		if i > 0 && partStarts[i-1] == start && b.Order.Compare(limits, i, limits, i-1) < 0 {
			at = start
		}
		// Most bounds move by a row or two. One that moves far, as the job's first may, is searched for.
		const near = 8
		reach := int64(near)
		for stop := min(end, at+near); at < stop && before(at, i); at++ {
			reach--
		}
		if reach == 0 {
			for reach = near; at+reach < end && before(at+reach, i); reach *= 2 {
				at += reach
			}
			at += int64(sort.Search(int(min(reach, end-at)), func(ahead int) bool { return !before(at+int64(ahead), i) }))
		}
		bounds[i] = at
	}
	return bounds, page.err
}

// pager reads single rows of a column, a page at a time.
type pager struct {
	rows   Rows
	arena  *vec.Arena
	column int
	page   *vec.Vector
	first  int64
	err    error
}

func (p *pager) locate(row int64) (*vec.Vector, int) {
	const pageRows = 1024
	if p.err == nil && (p.page == nil || row < p.first || row >= p.first+int64(p.page.Len)) {
		p.arena.Reset()
		p.first = row &^ (pageRows - 1)
		p.page, p.err = p.rows.Fetch(p.arena, p.column, p.first, min(p.first+pageRows, p.rows.Len()))
	}
	return p.page, int(row - p.first)
}
