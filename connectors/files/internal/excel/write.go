package excel

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/connectors/files/internal/output"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

const sheetPart = "xl/worksheets/sheet1.xml"

// sink streams the rows into a workbook that excelize made empty.
// Its own writer would cut floats to 15 digits, and put the rows in a temporary file.
type sink struct {
	target  output.Target
	archive *zip.Writer
	sheet   *bufio.Writer
	schema  types.Schema
	// letters names each column, and styles has the number formats of dates and times.
	letters []string
	styles  map[types.Kind]int
	rows    int
	line    []byte
}

// NewSink returns a sink that writes one sheet. A value that a cell's number could not hold exactly is written as text.
func NewSink(target output.Target, root plan.Node, options *spec.Options, _ int) (driver.Sink, error) {
	s := &sink{target: target, archive: zip.NewWriter(target), schema: plan.Schema(root), styles: map[types.Kind]int{}}
	if len(s.schema) == 0 || len(s.schema) > excelize.MaxColumns {
		return nil, fmt.Errorf("a sheet holds 1 to %d columns, and the frame has %d", excelize.MaxColumns, len(s.schema))
	}
	if err := s.start(cmp.Or(options.Sheet, "Sheet1")); err != nil {
		return nil, err
	}
	header := &vec.Batch{Len: 1}
	s.line = []byte(`<?xml version="1.0" encoding="UTF-8"?><worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><cols>`)
	for i, field := range s.schema {
		letter, _ := excelize.ColumnNumberToName(i + 1)
		s.letters, header.Columns = append(s.letters, letter), append(header.Columns, vec.Repeat(types.String, field.Name, 1))
		// A column that is too narrow shows a date as #####.
		width := max(12, min(40, len(field.Name)+2), map[types.Kind]int{types.KindTimestamp: 20}[field.Type.Kind])
		s.line = fmt.Appendf(s.line, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	if _, err := s.sheet.Write(append(s.line, "</cols><sheetData>"...)); err != nil || !spec.Or(options.Header, true) {
		return s, err
	}
	return s, s.add(header)
}

// start copies all parts of an empty workbook but its sheet, and opens that.
func (s *sink) start(name string) (err error) {
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(book.GetSheetName(0), name); err != nil {
		return fmt.Errorf("the sheet %q: %w", name, err)
	}
	kinds := []types.Kind{types.KindDate, types.KindTime, types.KindTimestamp}
	for i, format := range []string{"yyyy-mm-dd", "hh:mm:ss", "yyyy-mm-dd hh:mm:ss"} {
		if s.styles[kinds[i]], err = book.NewStyle(&excelize.Style{CustomNumFmt: &format}); err != nil {
			return err
		}
	}
	empty, err := book.WriteToBuffer()
	if err != nil {
		return err
	}
	parts, err := zip.NewReader(strings.NewReader(empty.String()), int64(empty.Len()))
	for i := 0; err == nil && i < len(parts.File); i++ {
		if parts.File[i].Name != sheetPart {
			err = s.archive.Copy(parts.File[i])
		}
	}
	if err != nil {
		return err
	}
	sheet, err := s.archive.Create(sheetPart)
	s.sheet = bufio.NewWriterSize(sheet, 64<<10)
	return err
}

func (s *sink) NewWriter() driver.Writer { return driver.Each(s.add).NewWriter() }
func (s *sink) Abort()                   { s.target.Abort() }

func (s *sink) Commit(context.Context) error {
	_, err := s.sheet.WriteString("</sheetData></worksheet>")
	if err = cmp.Or(err, s.sheet.Flush(), s.archive.Close()); err != nil {
		return err
	}
	return s.target.Commit()
}

func (s *sink) add(batch *vec.Batch) (err error) {
	if s.rows+batch.Len > excelize.TotalRows {
		return fmt.Errorf("a sheet holds %d rows with its header, and the frame has more; write CSV or Parquet, or use Limit", excelize.TotalRows)
	}
	for row := 0; row < batch.Len && err == nil; row++ {
		s.rows++
		number := strconv.Itoa(s.rows)
		s.line = append(s.line[:0], `<row r="`+number+`">`...)
		for i, v := range batch.Columns {
			if v.IsNull(row) {
				continue
			}
			if s.line, err = s.appendCell(append(s.line, `<c r="`+s.letters[i]+number+`"`...), v, row); err != nil {
				return fmt.Errorf("column %q, row %d of the sheet: %w", s.schema[i].Name, s.rows, err)
			}
		}
		_, err = s.sheet.Write(append(s.line, "</row>"...))
	}
	return err
}

// appendCell finishes a cell. It never writes a formula, so text stays text whatever it starts with.
func (s *sink) appendCell(dst []byte, v *vec.Vector, row int) ([]byte, error) {
	value := v.Value(row)
	serial, isSerial := serialOf(v.Type, value)
	switch {
	case v.Type.Kind == types.KindBool:
		return append(dst, map[any]string{false: ` t="b"><v>0</v></c>`, true: ` t="b"><v>1</v></c>`}[value]...), nil
	case isSerial:
		return fmt.Appendf(dst, ` s="%d"><v>%v</v></c>`, s.styles[v.Type.Kind], serial), nil
	case v.Type.IsNumber() && fitsCell(value):
		return append(convert.AppendText(append(dst, "><v>"...), v, row), "</v></c>"...), nil
	}
	text := convert.Text(v.Type, value)
	if v.Type.IsNested() {
		text = string(convert.AppendJSON(nil, v, row))
	}
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return nil, fmt.Errorf("a cell holds %d characters, and the text has more", excelize.TotalCellChars)
	}
	return append(append(append(dst, ` t="inlineStr"><is><t xml:space="preserve">`...), escape(text)...), "</t></is></c>"...), nil
}

// needsEscape matches XML's own marks, the characters that it cannot hold, and what looks like Excel's escape of one.
var needsEscape = regexp.MustCompile(`[&<>\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]|_x[[:xdigit:]]{4}`)

func escape(text string) string {
	return needsEscape.ReplaceAllStringFunc(text, func(found string) string {
		first := []rune(found)[0]
		if strings.ContainsRune("&<>\r", first) {
			return fmt.Sprintf("&#%d;", first)
		}
		return fmt.Sprintf("_x%04X_%s", first, found[len(string(first)):])
	})
}

func fitsCell(number any) bool {
	const mostDigits = 15
	switch number := number.(type) {
	case float32:
		return fitsCell(float64(number))
	case float64:
		return !math.IsNaN(number) && !math.IsInf(number, 0)
	case int64:
		return fitsCell(convert.Widen(number))
	case types.Int128:
		return convert.FitsDecimal(number, mostDigits)
	}
	return true
}

// serialOf returns a date or a time as Excel's count of days, if that can hold it.
func serialOf(t types.Type, value any) (float64, bool) {
	micros, _ := value.(int64)
	if days, isDate := value.(int32); isDate {
		micros = int64(days) * types.MicrosPerDay
	}
	days, _ := convert.SplitTimestamp(micros)
	fits := t.IsTemporal() && t.Zone == "" && micros%1000 == 0 && days >= march1900 && days <= lastDay
	if t.Kind != types.KindTime {
		micros -= int64(epoch1900) * types.MicrosPerDay
	}
	return float64(micros) / float64(types.MicrosPerDay), fits
}

var lastDay = convert.Days(9999, 12, 31)
