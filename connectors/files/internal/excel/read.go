// Package excel reads and writes .xlsx workbooks.
package excel

import (
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/delimited"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/connectors/files/internal/tabular"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Format reads a sheet. The sheet is spelt out as delimited text, with a line for each row and quotes around text,
// so that titles, headers, notes and types are worked out just as they are there.
func Format(ctx context.Context, files []*input.File, options *spec.Options) (dataset.Table, error) {
	asText := *options
	asText.Delimiter, asText.Quote, asText.Escape = ",", `"`, `"`
	asText.TrimSpace, asText.QuotedIsText = new(false), true
	return tabular.Format(inspect)(ctx, files, &asText)
}

func inspect(ctx context.Context, file *input.File, options *spec.Options, first tabular.Layout) (tabular.Layout, error) {
	h, err := file.OpenAt(ctx)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	var text []byte
	var choice string
	err = dataset.Guarded(func() (err error) {
		text, choice, err = spell(ctx, io.NewSectionReader(h.At, 0, h.Size), options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if leader, ok := first.(layout); ok {
		first = leader.Layout
	}
	inner, err := delimited.Inspect(ctx, input.FromBytes(file.Path, text), options, first)
	if inner == nil || err != nil {
		return nil, err
	}
	return layout{inner, choice}, nil
}

// layout is that of a sheet's text.
type layout struct {
	tabular.Layout
	// choice says which of several sheets was read, if the user did not.
	choice string
}

func (l layout) Open(ctx context.Context, access input.Access, blockBytes int, remarks *dataset.Remarks) (*input.Blocks, error) {
	if l.choice != "" {
		remarks.Count(l.choice, 1)
	}
	return l.Layout.Open(ctx, access, blockBytes, remarks)
}

// Settings leaves out those that only describe the text.
func (l layout) Settings() []spec.Setting {
	return slices.DeleteFunc(l.Layout.Settings(), func(s spec.Setting) bool { return s.Name == "delim" })
}

// sheet is one sheet of an open workbook.
type sheet struct {
	book *excelize.File
	name string
	// epoch is the day that serial numbers count from.
	epoch int32
	looks map[int]look
}

// spell returns a workbook's sheet as text, and a remark if it had to choose one.
func spell(ctx context.Context, from io.Reader, options *spec.Options) (text []byte, choice string, err error) {
	area, err := parseRange(options.Range)
	if err != nil {
		return nil, "", err
	}
	// With the two limits equal, no part of the workbook is put in a temporary file.
	book, err := excelize.OpenReader(from, excelize.Options{
		RawCellValue: true, UnzipSizeLimit: spec.MaxWorkbookBytes, UnzipXMLSizeLimit: spec.MaxWorkbookBytes,
	})
	if err != nil {
		return nil, "", fmt.Errorf("it is damaged, is not an .xlsx workbook, or unpacks past the limit of %d MB: %s", spec.MaxWorkbookBytes>>20, err.Error())
	}
	defer book.Close()
	s := &sheet{book: book, epoch: epoch1900, looks: map[int]look{}}
	if s.name, err = chooseSheet(book, options.Sheet); err != nil {
		return nil, "", err
	}
	if names := book.GetSheetList(); options.Sheet == "" && len(names) > 1 {
		choice = fmt.Sprintf("read the sheet %q of %q", s.name, names)
	}
	if properties, err := book.GetWorkbookProps(); err == nil && spec.Or(properties.Date1904, false) {
		s.epoch = convert.Days(1904, 1, 1)
	}
	text, err = s.spell(ctx, area)
	return text, choice, err
}

func (s *sheet) spell(ctx context.Context, area area) ([]byte, error) {
	rows, err := s.book.GetRows(s.name)
	if err != nil {
		return nil, err
	}
	if area, err = area.fit(rows); err != nil {
		return nil, err
	}
	var text []byte
	for row := area.top; row <= area.bottom && err == nil; row++ {
		for column := area.left; column <= area.right && err == nil; column++ {
			if values := rows[row-1]; column <= len(values) && values[column-1] != "" {
				text, err = s.appendCell(text, column, row, values[column-1])
			}
			text = append(text, ',')
		}
		if text[len(text)-1] = '\n'; len(text) > spec.MaxWorkbookBytes {
			return nil, errTooLarge
		}
		if err == nil {
			err = ctx.Err()
		}
	}
	return text, err
}

var errTooLarge = fmt.Errorf("the sheet expands past the limit of %d MB; read a part with %s",
	spec.MaxWorkbookBytes>>20, spec.Spell("range", "A1:Z1000"))

func chooseSheet(book *excelize.File, name string) (string, error) {
	names := book.GetSheetList()
	for i := 0; name == "" && i < len(names); i++ {
		if visible, _ := book.GetSheetVisible(names[i]); visible {
			return names[i], nil
		}
	}
	at, err := types.Find("sheet", name, names)
	if err != nil {
		return "", fmt.Errorf("%w, of %q", err, names)
	}
	return names[at], nil
}

func (s *sheet) appendCell(dst []byte, column, row int, value string) ([]byte, error) {
	cell, err := excelize.CoordinatesToCellName(column, row)
	if err != nil {
		return nil, err
	}
	number, isNumber := convert.ParseFloat([]byte(value))
	kind := excelize.CellTypeSharedString
	// Most text can be told from its value alone, which saves a search of the sheet.
	if isNumber || value[0] == '#' || cells.LookOf([]byte(value)) == cells.Value {
		if kind, err = s.book.GetCellType(s.name, cell); err != nil {
			return nil, err
		}
	}
	switch {
	case kind == excelize.CellTypeBool:
		return strconv.AppendBool(dst, number != 0), nil
	case kind == excelize.CellTypeError:
		return append(dst, "#N/A"...), nil
	case kind == excelize.CellTypeDate:
		return append(dst, strings.TrimSuffix(value, "Z")...), nil
	case isNumber && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber):
		look, err := s.lookOf(cell)
		return s.appendNumber(dst, number, look), err
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(value, `"`, `""`)...), '"'), nil
}

// look is what a cell's number format makes of its number.
type look struct {
	date, clock bool
	// digits is how many a code is padded to with zeros.
	digits int
}

// builtInFormats holds the dates and times among the number formats of ECMA-376, part 1, 18.8.30.
var builtInFormats = map[int]string{
	14: "d", 15: "d", 16: "d", 17: "d", 18: "h", 19: "h", 20: "h", 21: "h", 22: "d h", 45: "s", 46: "h", 47: "s",
	27: "d", 28: "d", 29: "d", 30: "d", 31: "d", 32: "h", 33: "h", 36: "d", 50: "d", 51: "d", 54: "d", 57: "d", 58: "d",
}

// ornaments are the parts of a number format that show no part of the number.
var ornaments = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm`)

func (s *sheet) lookOf(cell string) (look, error) {
	id, err := s.book.GetCellStyle(s.name, cell)
	if known, ok := s.looks[id]; ok || err != nil {
		return known, err
	}
	var l look
	if style, err := s.book.GetStyle(id); err == nil {
		format := ornaments.ReplaceAllString(strings.ToLower(spec.Or(style.CustomNumFmt, builtInFormats[style.NumFmt])), "")
		l.clock = strings.ContainsAny(format, "hs")
		l.date = strings.ContainsAny(format, "dy") || !l.clock && strings.Contains(format, "m")
		if strings.Trim(format, "0") == "" {
			l.digits = len(format)
		}
	}
	s.looks[id] = l
	return l, nil
}

// epoch1900 is right from March 1900 on. Before that, Excel's count includes a 29 February that never was.
var epoch1900, march1900 = convert.Days(1899, 12, 30), convert.Days(1900, 3, 1)

func (s *sheet) appendNumber(dst []byte, number float64, l look) []byte {
	const lastSerial, millisPerDay = 2958466, 86_400_000
	switch isWhole := number == math.Trunc(number) && math.Abs(number) <= 1<<53; {
	case (l.date || l.clock && number < 1) && number >= 0 && number < lastSerial:
	case isWhole:
		return fmt.Appendf(dst, "%0*d", l.digits, int64(number))
	default:
		return convert.AppendFloat(dst, number, 64)
	}
	// A serial number is good to about a microsecond, so what lies below the millisecond is rounding.
	days, clock := convert.SplitTimestamp(int64(math.Round(number*millisPerDay)) * 1000)
	if days += s.epoch; days < march1900-1 {
		days++
	}
	switch {
	case !l.date:
		return convert.AppendTime(dst, clock)
	case !l.clock && clock == 0:
		return convert.AppendDate(dst, days)
	}
	return convert.AppendTimestamp(dst, int64(days)*types.MicrosPerDay+clock)
}
