// Package parquet reads and writes Apache Parquet. arrow-go serves the footer, the codecs and the reading of nested
// columns; the pages of other columns go straight to and from vectors.
package parquet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/internal/arrowconv"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const (
	creator  = "rowmill version 1.0.0"
	notesKey = "rowmill"
)

// notes is what a file's metadata says beyond what Parquet's own schema can.
type notes struct {
	Version  int          `json:"version"`
	Columns  types.Schema `json:"columns"`
	SortedBy []sortKey    `json:"sorted_by,omitempty"`
}

type sortKey struct {
	Field      int  `json:"column"`
	Descending bool `json:"descending"`
	NullsFirst bool `json:"nulls_first"`
}

// openFile is a file whose footer has been read.
type openFile struct {
	*input.Handle
	meta  *metadata.FileMetaData
	arrow *pqarrow.FileReader
	// stored is the columns as Parquet has them, and schema as they were before they were written.
	stored, schema types.Schema
	// leaves has nil for a nested column.
	leaves   []*leaf
	sortedBy []plan.FieldOrder
}

func open(ctx context.Context, from *input.File) (*openFile, error) {
	h, err := from.OpenAt(ctx)
	if err != nil {
		return nil, err
	}
	f := &openFile{Handle: h}
	if err = dataset.Guarded(f.readFooter); err != nil {
		err = fmt.Errorf("%s is damaged, or is not a Parquet file: %s", h.Path, err.Error())
	} else if err = dataset.Guarded(f.describe); err != nil {
		err = fmt.Errorf("%s: %w", h.Path, err)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return f, nil
}

func (f *openFile) readFooter() error {
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 64<<10
	reader, err := file.NewParquetReader(io.NewSectionReader(f.At, 0, f.Size), file.WithReadProps(properties))
	if err != nil {
		return err
	}
	f.meta = reader.MetaData()
	var rows int64
	for _, group := range f.meta.RowGroups {
		if rows += group.NumRows; group.NumRows < 0 || len(group.Columns) != f.meta.NumColumns() {
			return errors.New("a row group does not match the schema")
		}
	}
	if rows != f.meta.NumRows && f.meta.NumRows != 0 {
		return errors.New("its row groups do not add up to its number of rows")
	}
	f.meta.NumRows = rows
	f.arrow, err = pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{BatchSize: vec.BatchRows}, memory.DefaultAllocator)
	return err
}

func (f *openFile) describe() (err error) {
	var fields []arrow.Field
	for _, field := range f.arrow.Manifest.Fields {
		fields = append(fields, *field.Field)
	}
	if f.stored, err = arrowconv.Schema(arrow.NewSchema(fields, nil)); err != nil {
		return err
	}
	f.leaves = make([]*leaf, len(fields))
	for i, field := range f.arrow.Manifest.Fields {
		if !f.stored[i].Type.IsNested() {
			f.leaves[i] = newLeaf(field.ColIndex, f.meta.Schema.Column(field.ColIndex), field.Field.Type, f.stored[i].Type)
			f.stored[i].Type = f.leaves[i].t
		}
	}
	f.schema = f.stored
	// Other programs copy the metadata of a file that they read into the one that they write, where it is untrue.
	text := f.meta.KeyValueMetadata().FindValue(notesKey)
	var own notes
	if text == nil || !strings.HasPrefix(f.meta.GetCreatedBy(), "rowmill") || json.Unmarshal([]byte(*text), &own) != nil {
		return nil
	}
	if !slices.Equal(own.Columns.Names(), f.stored.Names()) {
		return errors.New("the file is damaged: its two lists of columns differ")
	}
	f.schema = own.Columns
	for _, key := range own.SortedBy {
		if key.Field < 0 || key.Field >= len(f.schema) {
			break
		}
		f.sortedBy = append(f.sortedBy, plan.FieldOrder(key))
	}
	return nil
}

// rangeOf returns what a row group's statistics say of a column.
func (f *openFile) rangeOf(group *metadata.RowGroupMetaData, column int, t types.Type) (r dataset.Range, known bool) {
	l := f.leaves[column]
	if l == nil {
		return r, false
	}
	chunk, err := group.ColumnChunk(l.index)
	if err != nil {
		return r, false
	}
	statistics, err := chunk.Statistics()
	if statistics == nil || err != nil {
		return r, false
	}
	if statistics.HasNullCount() {
		r.NoNull, r.AllNull = statistics.NullCount() == 0, statistics.NullCount() == group.NumRows()
	}
	// Values that change their type on the way may change their order too.
	if statistics.HasMinMax() && (l.t.Equal(t) || l.t.Zone != "" && t.Zone != "") {
		r.Min, r.Max = l.bound(statistics.EncodeMin()), l.bound(statistics.EncodeMax())
	}
	return r, true
}

// bound decodes a value of the statistics, or gives nil.
func (l *leaf) bound(encoded []byte) any {
	builder := vec.NewBuilder(l.stored)
	switch {
	case l.hasBytes() && (l.width == 0 || l.width == len(encoded)):
		builder.AppendBytes(encoded)
	case len(encoded) == l.width && l.stored.Kind != types.KindBool:
		builder.AppendNull()
	default:
		return nil
	}
	v := builder.Finish()
	if v.Nulls = nil; !l.hasBytes() {
		copy(v.Data, encoded)
	}
	if l.lift != nil {
		var err error
		if v, err = l.lift(v, nil, new(arrowconv.Importer)); err != nil {
			return nil
		}
	}
	return v.Value(0)
}
