package jsonrecords

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/scan"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	blockBytes  = 256 << 10
	sampleFiles = 8
)

var (
	// Lines reads a record from each line.
	Lines = format('\n')
	// Document reads the records of JSON that is laid out in any way.
	Document = format(separator)
)

type table struct {
	options *spec.Options
	// end is the byte that ends a record.
	end     byte
	rows    int64
	columns atomic.Pointer[members]

	learning sync.Mutex
	seen     members
}

func format(end byte) dataset.Format {
	return func(ctx context.Context, files []*input.File, options *spec.Options) (dataset.Table, error) {
		t := &table{options: options, end: end, rows: -1}
		if options.Records != "" {
			t.end = separator
		}
		for _, field := range options.Schema {
			t.seen.add(field.Name, declaredShape(field.Type))
		}
		if options.Schema != nil {
			t.columns.Store(&t.seen)
			return t, nil
		}
		if len(files) == 1 && files[0].Size() == 0 && files[0].IsOnDisk() {
			return nil, fmt.Errorf("%s is empty, so its columns are unknown", files[0].Path)
		}
		return t, t.survey(ctx, dataset.Samples(files, options, sampleFiles), files, true)
	}
}

func (t *table) open(ctx context.Context, file *input.File, access input.Access, size int) (*input.Blocks, error) {
	h, err := file.OpenText(ctx, access, t.options.Encoding)
	if err != nil {
		return nil, err
	}
	if t.end == separator {
		h.Filter(func(r io.Reader) io.Reader { return newSplitter(r, t.options.Records) })
	}
	cut := func(text []byte) int { return bytes.LastIndexByte(text, t.end) + 1 }
	return input.NewBlocks(h, input.Framing{Line: 1, Newline: '\n', Cut: cut, BlockBytes: size})
}

// each parses the records of a block in turn. Visit is told where each starts.
func (t *table) each(block *input.Block, p *parser, visit func(start int) error) error {
	if at := scan.InvalidUTF8(block.Data); at >= 0 {
		return block.NotUTF8(at)
	}
	start := 0
	for record := range bytes.SplitSeq(block.Data, []byte{t.end}) {
		at := start + len(record) - len(bytes.TrimLeft(record, " \t\r\n"))
		if at < start+len(record) {
			if err := p.parse(record); err != nil {
				return fmt.Errorf("%s line %d: %w", block.Path(), block.LineAt(start+p.at), err)
			}
			if err := visit(at); err != nil {
				return err
			}
		}
		start += len(record) + 1
	}
	return nil
}

// survey learns the columns from some files, or from their first records alone.
func (t *table) survey(ctx context.Context, samples, all []*input.File, startOnly bool) error {
	var rows, stored int64
	for _, file := range samples {
		blocks, err := t.open(ctx, file, input.Peek, blockBytes)
		if err != nil {
			return err
		}
		// What is in memory, such as a reply from the web, costs little to look at in full.
		n, err := t.surveyFile(ctx, blocks, startOnly && file.IsOnDisk())
		rows, stored = rows+n, stored+blocks.Stored()
		if blocks.Close(); err != nil {
			return err
		}
	}
	columns := t.seen.withoutParents()
	columns = columns.clone()
	for _, field := range t.options.Types {
		at, err := types.Find("column", field.Name, columns.names)
		if err != nil {
			return fmt.Errorf("%s: %w", all[0].Path, err)
		}
		columns.shapes[at] = declaredShape(field.Type)
	}
	if startOnly {
		t.rows = dataset.Scale(rows, stored, all)
	}
	t.columns.Store(&columns)
	return nil
}

func (t *table) surveyFile(ctx context.Context, blocks *input.Blocks, startOnly bool) (rows int64, err error) {
	var block input.Block
	var p parser
	var name []byte
	learn := func(int) error {
		rows++
		flatten(p.tape, &name, func(name []byte, at int) bool {
			if p.tape[at].kind != object {
				t.seen.at(name).add(p.tape, at)
			}
			return false
		})
		if len(t.seen.names) > types.MaxColumns {
			return dataset.TooManyColumns(blocks.Path)
		}
		return nil
	}
	for err == nil && (!startOnly || rows == 0) {
		if err = blocks.Take(&block); err == nil {
			err = cmp.Or(block.Load(), ctx.Err())
		}
		if err == nil {
			err = t.each(&block, &p, learn)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, input.ErrEndOfHead) {
		err = nil
	}
	return rows, err
}

func (t *table) Schema() types.Schema          { return t.columns.Load().schema() }
func (t *table) Statistics() driver.Statistics { return driver.Statistics{Rows: t.rows} }

func (t *table) Decisions() []spec.Setting {
	return []spec.Setting{{Name: "columns", Value: t.Schema().String()}}
}

type reading struct {
	dataset.Request
	table   *table
	columns *members
}

func (t *table) Start(request dataset.Request) (dataset.Reading, error) {
	r := &reading{request, t, t.columns.Load()}
	for i, field := range request.Fields {
		if field >= len(r.columns.names) || !r.columns.shapes[field].typeOf().Equal(request.Columns[i].Type) {
			return nil, driver.ErrSchemaChanged
		}
	}
	return r, nil
}

func (r *reading) Open(ctx context.Context, file *input.File) (dataset.Cursor, error) {
	return r.table.open(ctx, file, input.Whole, cmp.Or(r.table.options.BlockBytes, blockBytes))
}

func (r *reading) NewWorker() dataset.Worker {
	w := &worker{reading: r, places: make([]int, len(r.columns.names))}
	for _, column := range r.Columns {
		w.builders = append(w.builders, vec.NewBuilder(column.Type))
	}
	return w
}

type worker struct {
	*reading
	input.Block
	parser   parser
	name     []byte
	builders []*vec.Builder
	// starts has where each row of the batch starts in the block.
	starts []int
	// places has the position on the tape of each column's value, plus one.
	places []int
}

func (w *worker) Take(cursor dataset.Cursor) error { return cursor.(*input.Blocks).Take(&w.Block) }

func (w *worker) Read(ctx context.Context, emit func(*vec.Batch) error) error {
	err := w.table.each(&w.Block, &w.parser, func(start int) error {
		if surprise, declared := w.addRow(); surprise != "" {
			return w.explain(ctx, fmt.Sprintf("%s line %d, %s", w.Path(), w.LineAt(start), surprise), declared)
		}
		if w.starts = append(w.starts, start); len(w.starts) == vec.BatchRows {
			return w.flush(emit)
		}
		return nil
	})
	if err != nil || len(w.starts) == 0 {
		return err
	}
	return w.flush(emit)
}

// addRow appends the parsed record, or says what in it does not fit.
func (w *worker) addRow() (surprise string, declared bool) {
	tape := w.parser.tape
	clear(w.places)
	flatten(tape, &w.name, func(name []byte, at int) bool {
		column, known := w.columns.index[string(name)]
		switch kind := tape[at].kind; {
		case known && (kind != object || w.columns.shapes[column].declared):
			w.places[column] = at + 1
			return true
		case known || kind == object || w.table.options.Schema != nil:
		case kind != null || !slices.ContainsFunc(w.columns.names, func(other string) bool { return isWithin(other, name) }):
			surprise = fmt.Sprintf("column %q: the records before lack it", name)
		}
		return false
	})
	for i := 0; i < len(w.Fields) && surprise == ""; i++ {
		at, s := w.places[w.Fields[i]]-1, w.columns.shapes[w.Fields[i]]
		if at < 0 {
			w.builders[i].AppendNull()
		} else if !s.appendTo(w.builders[i], tape, at) {
			return fmt.Sprintf("column %q: %.80q is not a valid %s", w.Columns[i].Name, tape[at].text, s.typeOf()), s.declared
		}
	}
	return surprise, false
}

func isWithin(column string, parent []byte) bool {
	return len(column) > len(parent) && column[len(parent)] == '.' && column[:len(parent)] == string(parent)
}

// explain returns the error for a record that does not fit, after widening the columns if that is allowed.
func (w *worker) explain(ctx context.Context, surprise string, declared bool) error {
	remedy := spec.Spell("columns", "id int, name string")
	switch t := w.table; {
	case declared:
		return errors.New(surprise)
	case w.Files[0].IsPipe():
		return fmt.Errorf("%s, and a pipe cannot be read again; declare the columns, as in %s", surprise, remedy)
	default:
		t.learning.Lock()
		defer t.learning.Unlock()
		if t.columns.Load() == w.columns {
			if err := t.survey(ctx, w.Files, w.Files, false); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%s, so %w; run again, or declare the columns, as in %s", surprise, driver.ErrSchemaChanged, remedy)
}

func (w *worker) flush(emit func(*vec.Batch) error) error {
	batch := &vec.Batch{Len: len(w.starts)}
	for _, builder := range w.builders {
		batch.Columns = append(batch.Columns, builder.View())
	}
	err := emit(batch)
	for _, builder := range w.builders {
		builder.Reset()
	}
	w.starts = w.starts[:0]
	return err
}

func (w *worker) Locate(row int) string {
	return fmt.Sprintf("%s line %d", w.Path(), w.LineAt(w.starts[row]))
}
