// Package files reads and writes tables as delimited text, fixed-width text, Parquet, Arrow, JSON and Excel.
//
// A path may be a file, a folder, a glob in which ** matches any depth, or - for standard input. Files that are
// compressed with gzip, zstd or bzip2 are read as they are. A reader works out what its options leave open,
// and tells driver.Notify what it skipped. Importing the package gives SQL the same readers.
package files

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow"
)

// Read returns the table in a file, or in many, in the format that the extension names.
// An unknown extension means delimited text.
func Read(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return frameOf(open(ctx, path, options))
}

// CSV reads delimited text.
func CSV(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("csv"))...)
}

// Fixed reads fixed-width text. Columns lists each field's name, type and width in bytes, and perhaps a pattern:
// "id int 10, name string 18, born date 10 '%d/%m/%Y'".
func Fixed(ctx context.Context, path, columns string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("fixed"), Columns(columns))...)
}

// Parquet reads Apache Parquet.
func Parquet(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("parquet"))...)
}

// Arrow reads Apache Arrow's file format, also known as Feather, or its stream format.
func Arrow(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("arrow"))...)
}

// JSON reads an array of records, or JSON Lines. Nested objects become columns with names such as a.b.
func JSON(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("json"))...)
}

// Excel reads a sheet of an .xlsx workbook: the first, unless Sheet names another.
func Excel(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, Format("xlsx"))...)
}

// ReadFrom reads from r, in the format that the Format option names or else the extension of name, which also stands
// for r in messages. If r holds more than a few megabytes the frame can be run only once, and r must stay open until then.
func ReadFrom(ctx context.Context, name string, r io.Reader, options ...Option) *dataflow.Frame {
	file, err := input.FromReader(ctx, name, r)
	if err != nil {
		return dataflow.Failed(err)
	}
	return readFiles(ctx, name, []*input.File{file}, options)
}

// ReadBytes reads data in memory as ReadFrom does. Several pieces, such as the pages of a reply, make one table.
func ReadBytes(ctx context.Context, name string, pieces [][]byte, options ...Option) *dataflow.Frame {
	files := []*input.File{input.FromBytes(name, nil)}
	for i, piece := range pieces {
		files = append(files[:i], input.FromBytes(name, piece))
	}
	return readFiles(ctx, name, files, options)
}

// Rejects returns the rows that the same call to Read would leave out under BadRows("skip"),
// with the columns file, line, column, value, reason and record.
func Rejects(ctx context.Context, path string, options ...Option) *dataflow.Frame {
	return Read(ctx, path, with(options, onlyRejects)...)
}

// Layout is what a reader decided about a file, as options that make it certain.
type Layout []Option

// Sniff returns what Read decides about a file.
func Sniff(ctx context.Context, path string, options ...Option) (Layout, error) {
	source, err := open(ctx, path, options)
	if err != nil {
		return nil, err
	}
	var layout Layout
	for _, setting := range source.Decisions() {
		layout = append(layout, Option{setting})
	}
	return layout, nil
}

// String spells the options in Go, ready to paste.
func (l Layout) String() string { return l.spell(spec.Setting.Go, ",\n") }

// SQL spells the options as arguments of read_csv and its like.
func (l Layout) SQL() string { return l.spell(spec.Setting.SQL, ", ") }

func (l Layout) spell(one func(spec.Setting) string, between string) string {
	parts := make([]string, len(l))
	for i, option := range l {
		parts[i] = one(option.setting)
	}
	return strings.Join(parts, between)
}

func with(options []Option, more ...Option) []Option { return slices.Concat(options, more) }

func frameOf(source *dataset.Source, err error) *dataflow.Frame {
	if err != nil {
		return dataflow.Failed(err)
	}
	return dataflow.From(source)
}

func readFiles(ctx context.Context, name string, files []*input.File, options []Option) *dataflow.Frame {
	settled, err := settle(options)
	if err != nil {
		return dataflow.Failed(err)
	}
	return frameOf(newSource(ctx, name, files, options, settled))
}

func open(ctx context.Context, path string, options []Option) (*dataset.Source, error) {
	return openAll(ctx, []string{path}, options)
}

func openAll(ctx context.Context, paths []string, options []Option) (*dataset.Source, error) {
	settled, err := settle(options)
	if err != nil {
		return nil, err
	}
	var files []*input.File
	for _, path := range paths {
		found, err := input.List(ctx, path, settled.Recursive)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	name := strings.Join(paths, ", ")
	if name == input.Stdin {
		name = files[0].Path
	}
	return newSource(ctx, name, files, options, settled)
}

func newSource(ctx context.Context, name string, files []*input.File, given []Option, options *spec.Options) (*dataset.Source, error) {
	format, err := formatOfFiles(ctx, files, options)
	if err != nil {
		return nil, err
	}
	if err := checkOptions(given, format, reading); err != nil {
		return nil, err
	}
	return dataset.New(ctx, name, files, format.read, options)
}
