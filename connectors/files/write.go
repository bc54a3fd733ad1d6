package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/stage"
)

// Write runs a frame into a file, in the format and compression that its extensions name, and returns the number
// of rows. The file appears only once it is whole: after a failure, one that was there before is as it was.
func Write(ctx context.Context, path string, frame *dataflow.Frame, options ...Option) (rows int64, err error) {
	return frame.Into(ctx, Output(path, frame, options...).Open)
}

// Output is Write for dataflow.RunAll, which writes several frames in one run.
func Output(path string, frame *dataflow.Frame, options ...Option) dataflow.Output {
	return dataflow.Output{Frame: frame, Stored: true, Open: func(ctx context.Context, root plan.Node) (driver.Sink, error) {
		return openSink(ctx, path, root, options, func() (output.Target, error) { return stage.Create(input.ExpandHome(path)) })
	}}
}

// WriteTo runs a frame into w, as CSV unless the Format option names another format, and returns the number of rows.
func WriteTo(ctx context.Context, w io.Writer, frame *dataflow.Frame, options ...Option) (rows int64, err error) {
	var last *output.Held
	counts, err := dataflow.RunAll(ctx, dataflow.Output{Frame: frame, Open: func(ctx context.Context, root plan.Node) (driver.Sink, error) {
		if last != nil && last.Released() {
			return nil, errors.New("the columns of a source changed after rows had been written; run again")
		}
		last = output.Hold(w, func() error { return confirmTypes(ctx, root) })
		return openSink(ctx, "", root, options, func() (output.Target, error) { return last, nil })
	}})
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

// confirmTypes reads ahead in the plan's text files, since a run cannot restart once its rows have left.
func confirmTypes(ctx context.Context, root plan.Node) (err error) {
	plan.Walk(func(node plan.Node) {
		if scan, ok := node.(*plan.Scan); ok && err == nil && scan.Limit <= 0 {
			if source, ok := scan.Source.(*dataset.Source); ok {
				err = source.Confirm(ctx, driver.Request{Fields: scan.Fields, Columns: scan.Out, Hints: scan.Hints, Workers: workers(ctx)})
			}
		}
	}, root)
	return err
}

func workers(ctx context.Context) int {
	return cmp.Or(driver.SettingsOf(ctx).Workers, runtime.GOMAXPROCS(0))
}

func openSink(ctx context.Context, path string, root plan.Node, given []Option, create func() (output.Target, error)) (driver.Sink, error) {
	format, options, compression, err := settleWriting(path, given)
	if err != nil {
		return nil, err
	}
	target, err := create()
	if err != nil {
		return nil, err
	}
	var sink driver.Sink
	if target, err = output.Compressed(target, compression, workers(ctx)); err == nil {
		sink, err = format.write(target, root, options, workers(ctx))
	}
	if err != nil {
		target.Abort()
	}
	return sink, err
}

// settleWriting returns the format, its options, and the compression of the file as a whole.
func settleWriting(path string, given []Option) (*format, *spec.Options, string, error) {
	options, err := settle(given)
	if err != nil {
		return nil, nil, "", err
	}
	format, err := formatOf(path, options)
	if err != nil {
		return nil, nil, "", err
	}
	extension, compression := extensionsOf(path)
	// Text under a name such as shop.db would mislead, and might replace a file of quite another kind.
	if format == nil && !slices.Contains(textExtensions, extension) {
		return nil, nil, "", fmt.Errorf("%s: no format that can be written has the extension .%s; use one such as .csv, .parquet or .xlsx, "+
			"or name the format with files.Format (a database is filled by its Load)", path, extension)
	}
	format = cmp.Or(format, csvFormat)
	options.Delimiter = cmp.Or(options.Delimiter, delimiters[cmp.Or(options.Format, extension)])
	if format.family != parquetFile { // which compresses its pages instead
		compression = cmp.Or(options.Compression, compression)
	}
	return format, options, compression, checkOptions(given, format, writing)
}
