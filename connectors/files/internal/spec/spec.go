// Package spec holds the options of reading and writing files, and the limits, for every format to consult.
package spec

import "github.com/rowmill/rowmill/dataflow/types"

// The limits on input. Each is far above real use, and keeps a damaged file from taking all memory.
const (
	// MaxRecordBytes is the longest record of a text file, and so the longest field.
	MaxRecordBytes = 128 << 20
	// MaxWorkbookBytes is the most that a workbook may unpack to.
	MaxWorkbookBytes = 1 << 30
	// MaxHeldBytes is the most that is held in memory for a format that cannot be streamed from a pipe.
	MaxHeldBytes = 2 << 30
)

// None is the value of Delimiter, Quote or LineEnd that says that there is none.
const None = "none"

// BadRows says what becomes of a row that cannot be read.
type BadRows uint8

// The fates of a bad row.
const (
	Fail BadRows = iota
	// FillNull makes bad values null.
	FillNull
	// Skip leaves the row out.
	Skip
	// OnlyRejects gives a description of each bad row instead of the good rows.
	OnlyRejects
)

// Options are what the user set. A zero value leaves the choice to the reader or writer.
type Options struct {
	Format, Compression, Encoding string

	Delimiter, Quote, Escape, LineEnd string
	Header, TrimSpace, Tidy           *bool
	Skip, SkipLast                    *int

	// Schema declares every column, and Widths their sizes in a fixed-width file.
	Schema types.Schema
	Widths []int
	// Types declares some columns, by name.
	Types types.Schema
	Names []string
	// AllText makes every column text that is not declared.
	AllText bool
	// QuotedIsText says that a column whose values are all quoted does not hold numbers, as in a sheet.
	QuotedIsText bool

	// Nulls, unless nil, replaces the usual spellings of null.
	Nulls       []string
	DecimalMark string
	DayFirst    *bool
	// Patterns holds strftime patterns by column name. That of the name "" applies wherever it fits.
	Patterns map[string]string

	BadRows BadRows
	Strict  bool

	FileColumn             string
	UnionByName, Recursive bool

	Sheet, Range string
	// Records is the dotted path to the records of a JSON document.
	Records string

	// BlockBytes is how much of a text file a worker takes at once, and GroupRows the rows of a Parquet row group.
	BlockBytes, GroupRows int
}

// Or returns the value of an option that is set, and otherwise the fallback.
func Or[T any](option *T, fallback T) T {
	if option != nil {
		return *option
	}
	return fallback
}

// Setting is one option by its name in SQL, with its value. Readers report their decisions as settings.
type Setting struct {
	Name  string
	Value any
}
