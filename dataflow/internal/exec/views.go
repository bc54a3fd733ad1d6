package exec

import (
	"slices"
	"sync"

	"github.com/rowmill/rowmill/dataflow/internal/spill"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A view is a Dictionary whose entries are a column's own rows, and whose codes are the rows that were chosen.
// Columns that are only passed on share one list of codes instead of each being copied. Views are made only where
// reading through them later costs no more than the copy would: of rows that rise, or of a column that fits the cache.

// noteUses finds, for each column, the height of the highest step that computes with it.
func (r *run) noteUses() map[plan.ColumnID]int {
	var nodes []plan.Node
	plan.Walk(func(n plan.Node) { nodes = append(nodes, n) }, r.roots...)
	uses := map[plan.ColumnID]int{}
	use := func(e plan.Expr, height int) {
		plan.EachColumn(e, func(column plan.Column) { uses[column.ID] = max(uses[column.ID], height) })
	}
	for _, node := range slices.Backward(nodes) {
		switch height := r.steps[node].height; n := node.(type) {
		case *plan.Project:
			for _, item := range n.Items {
				if _, passes := item.Expr.(plan.Column); passes {
					use(item.Expr, uses[item.Column.ID])
				} else {
					use(item.Expr, height)
				}
			}
		case *plan.Union:
			for _, from := range n.From {
				for i, column := range from.Columns() {
					use(column, uses[n.Out[i].ID])
				}
			}
		default:
			for _, e := range plan.Exprs(n) {
				use(e, height)
			}
		}
	}
	return uses
}

// passedOn reports for each column whether no later step computes with it.
func (s *step) passedOn(columns []plan.Column) []bool {
	if s.run.uses == nil {
		s.run.uses = s.run.noteUses()
	}
	passed := make([]bool, len(columns))
	for i, column := range columns {
		passed[i] = s.owner == nil && s.run.uses[column.ID] <= s.height
	}
	return passed
}

// worthViews reports whether a batch of that many rows is large enough for views to pay.
func (s *step) worthViews(rows int) bool { return 4*rows >= s.run.knobs.batchRows() }

// takeViews is take for rows that rise, with views for the columns that are passed on. It holds on to at most
// twice the rows that it gives.
func (p *picker) takeViews(in *vec.Batch, rows []uint32, passedOn []bool) *vec.Batch {
	p.out.Len, p.out.Columns = len(rows), p.out.Columns[:0]
	for i, v := range in.Columns {
		if i < len(passedOn) && passedOn[i] && v.Stable && v.Form == vec.Flat && 2*len(rows) >= v.Len {
			p.out.Columns = append(p.out.Columns, viewOf(&p.arena, entriesOf(v), v.Nulls, rows))
		} else {
			p.out.Columns = append(p.out.Columns, v.Take(&p.arena, rows))
		}
	}
	return &p.out
}

// entriesOf returns a Stable, Flat vector as a dictionary.
func entriesOf(v *vec.Vector) *vec.Vector {
	if v.Nulls == nil {
		return v
	}
	entries := *v
	entries.Nulls, entries.Distinct, entries.Bounds = nil, false, vec.Bounds{}
	return &entries
}

func viewOf(arena *vec.Arena, entries *vec.Vector, nulls []bool, rows []uint32) *vec.Vector {
	view := arena.Header(vec.Vector{Type: entries.Type, Form: vec.Dictionary, Len: len(rows), Codes: rows, Dict: entries, Bounds: entries.Bounds})
	if nulls != nil {
		view.Nulls = vec.Alloc[bool](arena, len(rows))
		for i, row := range rows {
			view.Nulls[i] = nulls[row]
		}
	}
	return view
}

// dictionaries returns, when first called, the entries for views of the columns of a small batch, or nil where
// a copy is better. Strings have views in any case, so that later steps work once for each of the batch's rows.
func dictionaries(batch *vec.Batch, passedOn []bool) func() []*vec.Vector {
	const mostRows, mostBytes = 64 << 10, 4 << 20
	return sync.OnceValue(func() []*vec.Vector {
		all := make([]*vec.Vector, len(passedOn))
		for i := 0; i < len(all) && batch.Len <= mostRows; i++ {
			v := batch.Columns[i]
			if text := spill.IsText(v.Type); passedOn[i] && !v.Type.IsNested() || text && v.Form == vec.Flat {
				if !text || spill.TextSize(v) <= mostBytes {
					all[i] = entriesOf(v.Flatten(new(vec.Arena)).Keep())
				}
			}
		}
		return all
	})
}
