package excel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// sink holds the rows until the commit, so that too many of them are refused before any work is spent on them.
type sink struct {
	target  output.Target
	table   vec.Table
	sheet   string
	header  bool
	rows    int
	formats map[types.Kind]int
}

// NewSink returns a sink that writes one sheet. A value that a cell's number could not hold exactly is written as text.
func NewSink(target output.Target, root plan.Node, options *spec.Options, _ int) (driver.Sink, error) {
	s := &sink{target: target, table: vec.Table{Schema: plan.Schema(root)}, sheet: cmp.Or(options.Sheet, "Sheet1")}
	if s.header = spec.Or(options.Header, true); s.header {
		s.rows++
	}
	if n := len(s.table.Schema); n > excelize.MaxColumns {
		return nil, fmt.Errorf("a sheet holds %d columns, and the frame has %d", excelize.MaxColumns, n)
	}
	return s, nil
}

func (s *sink) Abort() { s.target.Abort() }

func (s *sink) NewWriter() driver.Writer {
	return driver.Each(func(batch *vec.Batch) error {
		if s.rows += batch.Len; s.rows > excelize.TotalRows {
			return fmt.Errorf("a sheet holds %d rows with its header, and the frame has more; write CSV or Parquet, or use Limit", excelize.TotalRows)
		}
		s.table.Batches = append(s.table.Batches, batch)
		return nil
	}).NewWriter()
}

func (s *sink) Commit(ctx context.Context) error {
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(book.GetSheetName(0), s.sheet); err != nil {
		return fmt.Errorf("the sheet %q: %w", s.sheet, err)
	}
	s.formats = map[types.Kind]int{}
	for _, kind := range []types.Kind{types.KindDate, types.KindTime, types.KindTimestamp} {
		format := map[types.Kind]string{types.KindDate: "yyyy-mm-dd", types.KindTime: "hh:mm:ss", types.KindTimestamp: "yyyy-mm-dd hh:mm:ss"}[kind]
		var err error
		if s.formats[kind], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format}); err != nil {
			return err
		}
	}
	stream, err := book.NewStreamWriter(s.sheet)
	if err != nil {
		return err
	}
	if err := s.writeRows(ctx, stream); err != nil {
		return err
	}
	if err := book.Write(s.target); err != nil {
		return err
	}
	return s.target.Commit()
}

func (s *sink) writeRows(ctx context.Context, stream *excelize.StreamWriter) error {
	const timestampWidth = 20 // a column that is too narrow shows a date as #####
	values, line := make([]any, len(s.table.Schema)), 1
	for i, field := range s.table.Schema {
		if values[i] = field.Name; field.Type.IsTemporal() {
			if err := stream.SetColWidth(i+1, i+1, timestampWidth); err != nil {
				return err
			}
		}
	}
	next := func() error {
		line++
		return cmp.Or(stream.SetRow(fmt.Sprint("A", line-1), values), ctx.Err())
	}
	if s.header {
		if err := next(); err != nil {
			return err
		}
	}
	for _, batch := range s.table.Batches {
		for row := range batch.Len {
			for i, v := range batch.Columns {
				var err error
				if values[i], err = s.cell(v, row); err != nil {
					return fmt.Errorf("column %q, row %d of the sheet: %w", s.table.Schema[i].Name, line, err)
				}
			}
			if err := next(); err != nil {
				return err
			}
		}
	}
	return stream.Flush()
}

// cell returns a value for the stream writer, to which a string is always text and never a formula.
func (s *sink) cell(v *vec.Vector, row int) (any, error) {
	value := v.Value(row)
	if exact, ok := s.exactly(v.Type, value); ok {
		return exact, nil
	}
	text := convert.Text(v.Type, value)
	if v.Type.IsNested() {
		text = string(convert.AppendJSON(nil, v, row))
	}
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return nil, fmt.Errorf("a cell holds %d characters, and the text has more", excelize.TotalCellChars)
	}
	return escapeControls(text), nil
}

// escapeControls spells the characters that XML cannot hold in the way that Excel does.
func escapeControls(text string) string {
	isControl := func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' && r != '\r' || r == 0xFFFE || r == 0xFFFF }
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&escaped, "_x%04X_", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// exactly returns a value as a number, a date or a bool, if a cell can hold it as one without change.
func (s *sink) exactly(t types.Type, value any) (any, bool) {
	const mostDigits = 15
	switch value := value.(type) {
	case nil, bool:
		return value, true
	case float32:
		return value, !math.IsNaN(float64(value)) && !math.IsInf(float64(value), 0)
	case float64:
		return value, !math.IsNaN(value) && !math.IsInf(value, 0)
	case types.Int128:
		return convert.DecimalToFloat(value, int(t.Scale)), convert.FitsDecimal(value, mostDigits)
	case int32:
		if t.Kind == types.KindDate {
			return s.serial(t, int64(value)*types.MicrosPerDay)
		}
		return value, true
	case int64:
		if t.IsTemporal() {
			return s.serial(t, value)
		}
		return value, convert.FitsDecimal(convert.Widen(value), mostDigits)
	}
	return nil, false
}

func (s *sink) serial(t types.Type, micros int64) (any, bool) {
	days, _ := convert.SplitTimestamp(micros)
	fits := micros%1000 == 0 && t.Zone == "" && days >= march1900 && days <= convert.Days(9999, 12, 31)
	if t.Kind != types.KindTime {
		micros -= int64(epoch1900) * types.MicrosPerDay
	}
	return excelize.Cell{StyleID: s.formats[t.Kind], Value: float64(micros) / float64(types.MicrosPerDay)}, fits
}
