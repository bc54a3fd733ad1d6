package tabular

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var rejectSchema = types.Schema{
	{Name: "file", Type: types.String}, {Name: "line", Type: types.Int64}, {Name: "column", Type: types.String},
	{Name: "value", Type: types.String}, {Name: "reason", Type: types.String}, {Name: "record", Type: types.String},
}

// judge deals with the bad rows of the worker's batch, and returns what is to be emitted.
func (w *worker) judge(grid Grid, flaws []Flaw) (*vec.Batch, error) {
	fate := w.table.options.BadRows
	if len(flaws) == 0 && fate != spec.OnlyRejects {
		return &w.out, nil
	}
	slices.SortStableFunc(flaws, func(a, b Flaw) int { return cmp.Compare(a.Row, b.Row) })
	flaws = slices.CompactFunc(flaws, func(a, b Flaw) bool { return a.Row == b.Row })
	switch fate {
	case spec.Fail:
		return nil, fmt.Errorf("%s; to read on, add %s", w.explain(grid, flaws[0]), spec.Spell("bad_rows", "skip"))
	case spec.FillNull:
		w.Remarks.Count("put nulls in %d bad row(s)", len(flaws))
		return &w.out, nil
	case spec.OnlyRejects:
		return w.rejects(grid, flaws), nil
	}
	w.Remarks.Count("left out %d bad row(s)", len(flaws))
	good := vec.Alloc[uint32](&w.arena, grid.Len())[:0]
	for row := range grid.Len() {
		if len(flaws) > 0 && flaws[0].Row == row {
			flaws = flaws[1:]
		} else {
			good = append(good, uint32(row))
		}
	}
	w.kept = good
	return w.out.Take(&w.arena, good), nil
}

func (w *worker) explain(grid Grid, flaw Flaw) string {
	line, text := grid.Record(flaw.Row)
	if flaw.Column == "" {
		return fmt.Sprintf("%s line %d: %s: %.80q", w.Path(), line, flaw.Reason, text)
	}
	return fmt.Sprintf("%s line %d, column %q: %.80q %s", w.Path(), line, flaw.Column, flaw.Value, flaw.Reason)
}

// outgrew returns the error that follows the widening of a column. Only a pipe cannot be read again.
func (w *worker) outgrew(grid Grid, flaw Flaw) error {
	wider := (*w.table.formats.Load())[slices.Index(w.table.names, flaw.Column)].Type
	remedy := spec.Spell("types", types.Schema{{Name: flaw.Column, Type: wider}}.String())
	if w.Files[0].IsPipe() {
		return fmt.Errorf("%s, as the values before it were, and a pipe cannot be read again; add %s", w.explain(grid, flaw), remedy)
	}
	return fmt.Errorf("%s, so %w; run again, or add %s", w.explain(grid, flaw), driver.ErrSchemaChanged, remedy)
}

func (w *worker) rejects(grid Grid, flaws []Flaw) *vec.Batch {
	builders := make([]*vec.Builder, len(w.Fields))
	for i, column := range w.Columns {
		builders[i] = vec.NewBuilder(column.Type)
	}
	for _, flaw := range flaws {
		line, text := grid.Record(flaw.Row)
		row := []any{w.Path(), line, nil, nil, flaw.Reason, string(text)}
		if flaw.Column != "" {
			row[2], row[3], row[4] = flaw.Column, flaw.Value, "the value "+flaw.Reason
		}
		for i, field := range w.Fields {
			builders[i].Append(row[field])
		}
	}
	batch := &vec.Batch{Len: len(flaws)}
	for _, builder := range builders {
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return batch
}
