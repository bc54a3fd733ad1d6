package files

import (
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/types"
)

// Option changes how a file is read or written. Each has a twin in SQL, whose name is given with it.
// An option that does not apply to the format is an error.
type Option struct{ setting spec.Setting }

// String spells the call that makes the option.
func (o Option) String() string { return o.setting.Go() }

func option(name string, value any) Option { return Option{spec.Setting{Name: name, Value: value}} }

// Format (format) overrides the extension: csv, tsv, fixed, parquet, arrow, arrows (Arrow's stream), json, jsonl or xlsx.
func Format(name string) Option { return option("format", name) }

// Compression (compression) overrides the extension when writing: gzip, zstd, bzip2 or none.
// For Parquet it is that of the pages: snappy, which is the default, zstd, gzip, brotli, lz4 or none.
func Compression(name string) Option { return option("compression", name) }

// Encoding (encoding) names the text's encoding, such as windows-1252, if it is not UTF-8 and has no byte-order mark.
func Encoding(name string) Option { return option("encoding", name) }

// Delimiter (delim) is the one ASCII character between fields, or "none" for a file of one column.
func Delimiter(character string) Option { return option("delim", character) }

// Quote (quote) is the character around fields that hold a delimiter or a line break, or "none".
func Quote(character string) Option { return option("quote", character) }

// Escape (escape) is a backslash where one protects a quote within a field. Otherwise such a quote is doubled.
func Escape(character string) Option { return option("escape", character) }

// LineEnd (line_end) is "\n", "\r\n" or "\r", or "none" for fixed-width records that simply follow each other.
func LineEnd(end string) Option { return option("line_end", end) }

// Header (header) says whether the first row names the columns. Without one they are column1, column2 and so on.
func Header(present bool) Option { return option("header", present) }

// TrimSpace (trim_space) drops the spaces around fields. With a space as the delimiter, any run of them is one.
func TrimSpace(trim bool) Option { return option("trim_space", trim) }

// Skip (skip) is the number of rows above the table, empty ones included. Skip(0) stops the search for titles.
func Skip(rows int) Option { return option("skip", rows) }

// SkipLast (skip_last) is the number of rows below the table, empty ones included.
func SkipLast(rows int) Option { return option("skip_last", rows) }

// Tidy (tidy) skips rows of nothing but delimiters, and notes below the table. It is on unless Columns is given.
func Tidy(tidy bool) Option { return option("tidy", tidy) }

// Columns (columns) declares every column, as in "meter int, kwh double". A value that does not fit is then a bad row.
// For fixed-width text a width follows each type, as Fixed describes.
func Columns(list string) Option { return option("columns", list) }

// Schema is Columns for a schema that a frame or LoadSchema gave.
func Schema(schema types.Schema) Option { return Columns(schema.String()) }

// Types (types) declares some columns by name, as in "zip string, price decimal(9,2)". The rest are worked out.
func Types(list string) Option { return option("types", list) }

// Names (names) names the columns, in order.
func Names(names ...string) Option { return option("names", names) }

// AllText (all_text) leaves every column as text that Types does not declare.
func AllText(all bool) Option { return option("all_text", all) }

// Nulls (nulls) lists the texts that mean null besides an empty field, in place of the usual ones.
// The first is what a writer writes.
func Nulls(texts ...string) Option { return option("nulls", append([]string{}, texts...)) }

// DecimalMark (decimal_mark) is "." or ",". When reading, the other may lie between thousands.
func DecimalMark(mark string) Option { return option("decimal_mark", mark) }

// DayFirst (day_first) settles dates such as 01/02/2024 where the file does not.
func DayFirst(first bool) Option { return option("day_first", first) }

// DateFormat (date_format) is a strftime pattern, such as %d.%m.%Y, for all the dates that it fits.
func DateFormat(pattern string) Option { return option("date_format", pattern) }

// Pattern (patterns=['column', 'pattern', ...]) is the strftime pattern of one column.
func Pattern(column, pattern string) Option { return option("patterns", []string{column, pattern}) }

// BadRows (bad_rows) says what becomes of a row with too many fields, or with a value that is not of its declared type:
// "fail", which is the default, "null" or "skip". Rejects lists the rows that are skipped.
func BadRows(fate string) Option { return option("bad_rows", fate) }

// Strict (strict) checks every declared column, even those that a query does not use.
func Strict(strict bool) Option { return option("strict", strict) }

// FileColumn (file_column) adds a column of that name with each row's path.
func FileColumn(name string) Option { return option("file_column", name) }

// UnionByName (union_by_name) combines files whose columns differ. Those that a file lacks are null.
func UnionByName(union bool) Option { return option("union_by_name", union) }

// Recursive (recursive) also reads the folders within a folder. Those named key=value are always read.
func Recursive(recursive bool) Option { return option("recursive", recursive) }

// Sheet (sheet) names the sheet of a workbook.
func Sheet(name string) Option { return option("sheet", name) }

// Range (range) is the cells of a sheet to read, such as B3:F200, B3:F or B:F.
func Range(cells string) Option { return option("range", cells) }

// Records (records) is the path to the records within a JSON document, such as data.items or results.0.rows.
func Records(path string) Option { return option("records", path) }

// BlockBytes (block_bytes) is how much text a worker reads at once. It changes the speed, never the rows.
func BlockBytes(size int) Option { return option("block_bytes", size) }

// RowGroupRows (row_group_rows) is the most rows in each row group of a Parquet file that is written.
func RowGroupRows(rows int) Option { return option("row_group_rows", rows) }

// onlyRejects turns a reading into that of its bad rows.
var onlyRejects = option("bad_rows", spec.OnlyRejects)
