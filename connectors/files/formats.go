package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/delimited"
	"github.com/rowmill/rowmill/connectors/files/internal/excel"
	"github.com/rowmill/rowmill/connectors/files/internal/fixed"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/ipc"
	"github.com/rowmill/rowmill/connectors/files/internal/jsonrecords"
	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/parquet"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// family is a set of formats that take the same options.
type family uint8

const (
	delimitedText family = 1 << iota
	fixedText
	jsonText
	workbook
	parquetFile
	arrowFile

	tabularText = delimitedText | fixedText | workbook
	anyText     = delimitedText | fixedText | jsonText
	anyFormat   = ^family(0)
)

// format is one way of storing a table.
type format struct {
	title  string
	family family
	read   dataset.Format
	write  sinkMaker
}

type sinkMaker func(target output.Target, root plan.Node, options *spec.Options, workers int) (driver.Sink, error)

var (
	csvFormat   = &format{"delimited text", delimitedText, delimited.Format, textWriter(delimited.Encoding)}
	fixedFormat = &format{"fixed-width text", fixedText, fixed.Format, textWriter(fixed.Encoding)}
	jsonFormat  = &format{"JSON", jsonText, jsonrecords.Document, textWriter(jsonrecords.DocumentEncoding)}
	linesFormat = &format{"JSON Lines", jsonText, jsonrecords.Lines, textWriter(jsonrecords.LinesEncoding)}
	arrowFormat = &format{"Arrow", arrowFile, ipc.Format, arrowWriter(false)}
	excelFormat = &format{"a workbook", workbook, excel.Format, excel.NewSink}

	parquetFormat = &format{"Parquet", parquetFile, parquet.Format, parquet.NewSink}
)

// formats holds the formats by their names, which are also their extensions.
var formats = map[string]*format{
	"csv": csvFormat, "tsv": csvFormat, "tab": csvFormat, "psv": csvFormat, "fixed": fixedFormat, "fwf": fixedFormat,
	"json": jsonFormat, "jsonl": linesFormat, "ndjson": linesFormat,
	"arrow": arrowFormat, "feather": arrowFormat, "ipc": arrowFormat,
	"arrows":  {"Arrow", arrowFile, ipc.Format, arrowWriter(true)},
	"parquet": parquetFormat, "pq": parquetFormat, "xlsx": excelFormat, "xlsm": excelFormat,
}

// delimiters holds the names of delimited text that say what it is written with.
var delimiters = map[string]string{"tsv": "\t", "tab": "\t", "psv": "|"}

// textExtensions name no format, and are written as CSV.
var textExtensions = []string{"", "txt", "text", "dat", "data", "out"}

var compressions = map[string]string{"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bzip2"}

// extensionsOf returns the name of a path's format and of its compression, as far as it has them.
func extensionsOf(path string) (name, compression string) {
	last := func() string { return strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".") }
	if compression = compressions[last()]; compression != "" {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return last(), compression
}

// formatOf returns the format that the options or else a path's extension name, or nil.
func formatOf(path string, options *spec.Options) (*format, error) {
	extension, _ := extensionsOf(path)
	if options.Format != "" {
		names := slices.Sorted(maps.Keys(formats))
		at, err := types.Find("format", options.Format, names)
		if err != nil {
			return nil, err
		}
		if named := formats[names[at]]; named != jsonFormat || formats[extension] != linesFormat {
			return named, nil
		}
	}
	if options.Widths != nil {
		return fixedFormat, nil
	}
	if slices.Contains([]string{"xls", "xlsb", "ods"}, extension) {
		return nil, fmt.Errorf("%s: of workbooks, only .xlsx is known; save it as that", path)
	}
	return formats[extension], nil
}

// signatures are the first bytes of the binary formats, which pipes and files without an extension are known by.
var signatures = map[string]string{"PAR1": "parquet", "ARROW1": "arrow", "\xff\xff\xff\xff": "arrows", "PK\x03\x04": "xlsx"}

func formatOfFiles(ctx context.Context, files []*input.File, options *spec.Options) (*format, error) {
	first, err := formatOf(files[0].Path, options)
	if err != nil {
		return nil, err
	}
	for _, file := range files[1:] {
		if other, _ := formatOf(file.Path, options); options.Format == "" && cmp.Or(other, csvFormat).family != cmp.Or(first, csvFormat).family {
			return nil, fmt.Errorf("%s and %s are of different formats; choose among them with a glob", files[0].Path, file.Path)
		}
	}
	if first != nil {
		return first, nil
	}
	h, err := files[0].Open(ctx, input.Peek)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	head := h.Start(64)
	if bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return nil, fmt.Errorf("%s is a SQLite database; connect to it as sqlite:%[1]s", files[0].Path)
	}
	start := head[:min(len(head), 8)]
	for signature, name := range signatures {
		// Text may happen to start with the letters of a signature, but goes on without control characters.
		if bytes.HasPrefix(start, []byte(signature)) && bytes.ContainsAny(start, "\x00\x03\x15\xff") {
			return formats[name], nil
		}
	}
	if options.Encoding == "" && bytes.Contains(head, []byte("\x00\x00\x00")) {
		return nil, fmt.Errorf("%s is neither text nor in a binary format that is known here", files[0].Path)
	}
	return csvFormat, nil
}

func textWriter(describe func(types.Schema, *spec.Options) (output.Text, error)) sinkMaker {
	return func(target output.Target, root plan.Node, options *spec.Options, _ int) (driver.Sink, error) {
		text, err := describe(plan.Schema(root), options)
		if err != nil {
			return nil, err
		}
		// Fixed widths count encoded bytes, so that format does its own encoding.
		if options.Widths == nil {
			if target, err = output.Encoded(target, options.Encoding); err != nil {
				return nil, err
			}
		}
		return text.Sink(output.Buffered(target)), nil
	}
}

func arrowWriter(stream bool) sinkMaker {
	return func(target output.Target, root plan.Node, _ *spec.Options, _ int) (driver.Sink, error) {
		return ipc.NewSink(target, plan.Schema(root), stream)
	}
}
