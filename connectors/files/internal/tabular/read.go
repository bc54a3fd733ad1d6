package tabular

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// A block fits a core's own cache beside what is made from it, unless that would leave too few rows for a batch.
const (
	usualBlockBytes = 256 << 10
	mostBlockBytes  = 4 << 20
	fewestBlockRows = 256
)

// reading is one run, with the formats that were known at its start.
type reading struct {
	dataset.Request
	table   *table
	formats *[]cells.Format
	// converted are the columns to convert: those that were asked for, then any that are only checked.
	converted []int
}

func (t *table) Start(request dataset.Request) (dataset.Reading, error) {
	r := &reading{Request: request, table: t, formats: t.formats.Load()}
	if t.options.BadRows != spec.OnlyRejects {
		r.converted = slices.Clone(request.Fields)
		for i, field := range request.Fields {
			if !(*r.formats)[field].Type.Equal(request.Columns[i].Type) {
				return nil, driver.ErrSchemaChanged
			}
			if oddity := (*r.formats)[field].Oddity; oddity != "" {
				r.Remarks.Column(fmt.Sprintf("kept values as text because of %.20q", oddity), t.names[field])
			}
		}
	}
	// Which rows are left out must not depend on which columns are in use.
	if t.options.Strict || t.options.BadRows >= spec.Skip {
		for field, format := range *r.formats {
			if format.Declared && !slices.Contains(r.converted, field) {
				r.converted = append(r.converted, field)
			}
		}
	}
	return r, nil
}

// cursor is a file that is being read. Without a layout it is empty.
type cursor struct {
	*input.Blocks
	layout    Layout
	positions []int
}

func (r *reading) Open(ctx context.Context, file *input.File) (dataset.Cursor, error) {
	layout, err := r.table.layoutOf(ctx, file)
	if err != nil {
		return nil, err
	}
	if layout == nil {
		r.Remarks.Count("skipped %d empty file(s)", 1)
		return &cursor{Blocks: input.NoBlocks()}, nil
	}
	c := &cursor{layout: layout}
	if c.positions, err = dataset.Match(r.table.names, layout.Names(), file.Path, r.table.options); err != nil {
		return nil, err
	}
	size := r.table.options.BlockBytes
	if size == 0 {
		size = min(max(usualBlockBytes, fewestBlockRows*layout.RowBytes()), mostBlockBytes)
	}
	c.Blocks, err = layout.Open(ctx, input.Whole, size, r.Remarks)
	return c, err
}

func (r *reading) NewWorker() dataset.Worker {
	w := &worker{reading: r, values: make([]*vec.Vector, len(r.converted))}
	for _, field := range r.converted {
		converter := cells.NewConverter((*r.formats)[field])
		converter.Remark = func(remark string) { r.Remarks.Column(remark, r.table.names[field]) }
		w.converters = append(w.converters, converter)
	}
	return w
}

type worker struct {
	*reading
	input.Block
	cursor     *cursor
	scratch    any
	arena      vec.Arena
	converters []*cells.Converter
	values     []*vec.Vector
	out        vec.Batch
	// grid is what is being emitted, and kept its rows that are, unless all are.
	grid Grid
	kept []uint32
}

func (w *worker) Take(c dataset.Cursor) error {
	w.cursor = c.(*cursor)
	return w.cursor.Take(&w.Block)
}

func (w *worker) Read(ctx context.Context, emit func(*vec.Batch) error) error {
	return w.cursor.layout.Split(&w.Block, &w.scratch, w.Remarks, func(grid Grid) error {
		flaws, err := w.convert(ctx, grid)
		if err != nil {
			return err
		}
		w.out = vec.Batch{Len: grid.Len(), Columns: w.values[:min(len(w.Fields), len(w.values))]}
		w.grid, w.kept = grid, nil
		batch, err := w.judge(grid, flaws)
		if err != nil || batch.Len == 0 {
			return err
		}
		return emit(batch)
	})
}

// convert fills in the values of a grid, and returns its bad rows.
func (w *worker) convert(ctx context.Context, grid Grid) ([]Flaw, error) {
	w.arena.Reset()
	flaws := slices.Clip(grid.Flaws())
	var surprise *Flaw
	var outgrown map[int]cells.Cells
	for i, field := range w.converted {
		converter, position := w.converters[i], w.cursor.positions[field]
		if position < 0 {
			w.values[i] = vec.Repeat(converter.Type, nil, grid.Len())
			continue
		}
		column, err := grid.Column(&w.arena, position)
		if err != nil {
			return nil, err
		}
		var misfits []int
		w.values[i], misfits = converter.Convert(&w.arena, column)
		for _, row := range misfits {
			flaw := Flaw{row, w.table.names[field], string(column.At(row)), "is not a valid " + describe(converter.Format)}
			if converter.Declared {
				flaws = append(flaws, flaw)
				continue
			}
			if outgrown == nil {
				outgrown, surprise = map[int]cells.Cells{}, &flaw
			}
			outgrown[field] = column
			break
		}
	}
	if outgrown == nil {
		return flaws, nil
	}
	if err := w.table.widen(ctx, w.reading, outgrown); err != nil {
		return nil, err
	}
	return nil, w.outgrew(grid, *surprise)
}

func describe(format cells.Format) string {
	if format.Pattern != "" {
		return fmt.Sprintf("%s of the form %s", format.Type, format.Pattern)
	}
	return format.Type.String()
}

func (w *worker) Locate(row int) string {
	if w.table.options.BadRows == spec.OnlyRejects {
		return ""
	}
	if w.kept != nil {
		row = int(w.kept[row])
	}
	line, _ := w.grid.Record(row)
	return fmt.Sprintf("%s line %d", w.Path(), line)
}
