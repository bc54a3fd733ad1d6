package files_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/install/testenv"
)

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(contentOf(t, path)), into); err != nil {
		t.Fatal(err)
	}
}

func sharedFiles(t *testing.T, folder, pattern string, atLeast int) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data", folder), pattern))
	if err != nil || len(paths) < atLeast {
		t.Fatalf("found %d files in %s: %v", len(paths), folder, err)
	}
	return paths
}

func TestCSVSpectrum(t *testing.T) {
	for _, path := range sharedFiles(t, "csv-spectrum/csvs", "*.csv", 11) {
		var want []map[string]string
		readJSON(t, testenv.Shared(t, "data/csv-spectrum/json", strings.TrimSuffix(filepath.Base(path), "csv")+"json"), &want)
		for _, allText := range []bool{false, true} {
			table := collect(t, files.CSV(ctx, path, files.AllText(allText)))
			got := make([]map[string]string, table.Len())
			for row := range got {
				got[row] = map[string]string{}
				for i, field := range table.Schema {
					value := table.Column(i).Value(row)
					if got[row][field.Name] = convert.Text(field.Type, value); value == nil && !allText {
						got[row][field.Name] = ""
					}
				}
			}
			expect(t, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
		}
	}
}

func TestMessyFiles(t *testing.T) {
	var shapes map[string]struct {
		Encoding string
		Rows     int    `json:"data_rows"`
		Fields   []int  `json:"fields"`
		Column   int    `json:"check_column_0based"`
		Count    int    `json:"check_numeric_count"`
		Sum      string `json:"check_sum"`
	}
	readJSON(t, testenv.Shared(t, "cases", "messy-shapes.json"), &shapes)
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			path := testenv.Shared(t, "data", "messy", name)
			var options []files.Option
			if shape.Encoding == "cp1252" {
				expectError(t, files.Read(ctx, path).Err(), "line…Encoding")
				options = opts(files.Encoding("cp1252"))
			}
			table := collect(t, files.Read(ctx, path, options...))
			column, count, sum := table.Column(shape.Column), 0, 0.0
			if !column.Type.IsNumber() {
				t.Fatalf("the columns are %s", table.Schema)
			}
			for row := range column.Len {
				if value, err := strconv.ParseFloat(string(convert.AppendText(nil, column, row)), 64); err == nil {
					count, sum = count+1, sum+value
				}
			}
			wantSum, _ := strconv.ParseFloat(shape.Sum, 64)
			if table.Len() != shape.Rows || len(table.Schema) != shape.Fields[len(shape.Fields)-1] || count != shape.Count || math.Abs(sum-wantSum) > 1e-3 {
				t.Errorf("got %d rows of %s, and %d numbers that sum to %f; want %+v", table.Len(), table.Schema, count, sum, shape)
			}
			layout, err := files.Sniff(ctx, path, options...)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, outcome(ctx, files.Read(ctx, path, layout...)), spell(table))
		})
	}
}

func TestCensusFixedWidth(t *testing.T) {
	fields := collect(t, files.Read(ctx, testenv.Shared(t, "data/messy/census_geo_fixed.schema.csv")))
	var columns []string
	for row := range fields.Len() {
		columns = append(columns, fmt.Sprintf(`"%s %d" string %d`, fields.Column(0).Value(row), row, fields.Column(2).Value(row)))
	}
	path := testenv.Shared(t, "data/messy/census_geo_fixed.txt")
	table := collect(t, files.Fixed(ctx, path, strings.Join(columns, ", ")))
	records := strings.Split(strings.TrimSuffix(contentOf(t, path), "\n"), "\n")
	if table.Len() != len(records) {
		t.Fatalf("got %d rows of %d", table.Len(), len(records))
	}
	for i := range table.Schema {
		start, length, column := fields.Column(1).Int64s()[i], fields.Column(2).Int64s()[i], table.Column(i)
		for row, record := range records {
			got, _ := column.Value(row).(string)
			expect(t, got, strings.TrimSpace(record[start:start+length]))
		}
	}
}

// The expected figures are DuckDB's.
func TestRealTables(t *testing.T) {
	flights := files.CSV(ctx, filepath.Join(testenv.Root(), "notebooks/data/flights.csv.gz"))
	expect(t, outcome(ctx, flights.Agg("count(*) as n, count(tailnum) as tails, count(air_time) as timed, sum(air_time) as air, max(time_hour) as latest")),
		"n int64, tails int64, timed int64, air int64, latest timestamp\n336776|334264|327346|49326610|2013-12-31 23:00:00")
	airports := files.Read(ctx, testenv.Shared(t, "data/openflights/airports.dat"))
	expect(t, outcome(ctx, airports.Agg("count(*) as n, count(column5) as iata, sum(column9) as feet, min(column10) as zone")),
		"n int64, iata int64, feet int64, zone float64\n7698|6072|7820193|-12.0")
}

func TestParquetTesting(t *testing.T) {
	folder := t.TempDir()
	var converted []string
	for _, path := range sharedFiles(t, "parquet-testing", "*.parquet", 25) {
		if filepath.Base(path) == "int96_from_spark.parquet" {
			column := collect(t, files.Read(ctx, path)).Column(0)
			var got []any
			for row := range column.Len {
				got = append(got, column.Value(row))
			}
			expect(t, fmt.Sprint(got), "[1704141296123456 1704070800000000 253402225200000000 1735599600000000 <nil> 9089380393200000000]")
			continue
		}
		for _, extension := range []string{".arrow", ".parquet"} {
			converted = append(converted, path, write(t, filepath.Join(folder, filepath.Base(path)+extension), files.Read(ctx, path)))
		}
	}
	expect(t, peers(t, append([]string{"same"}, converted...)...), fmt.Sprint(len(converted)/2, " pairs agree"))
}

// TestFilesOfOtherPrograms reads every type in every encoding, as pyarrow, DuckDB and Polars write them.
func TestFilesOfOtherPrograms(t *testing.T) {
	folder := t.TempDir()
	var pairs []string
	for name := range strings.SplitSeq(peers(t, "write", folder), "\n") {
		path := filepath.Join(folder, name)
		pairs = append(pairs, path, write(t, path+".copy.arrow", files.Read(ctx, path)))
	}
	expect(t, peers(t, append([]string{"same"}, pairs...)...), fmt.Sprint(len(pairs)/2, " pairs agree"))
}

func TestOtherProgramsReadOurFiles(t *testing.T) {
	folder := t.TempDir()
	frame := dataflow.FromTable(randomTable(t, 1, 20000, plainColumns+", "+nestedColumns))
	write(t, folder+"/t.arrow", frame)
	for _, compression := range []string{"snappy", "zstd", "gzip", "brotli", "lz4", "none"} {
		write(t, folder+"/"+compression+".parquet", frame, files.Compression(compression), files.RowGroupRows(9000))
	}
	for _, name := range []string{"t.arrows", "t.csv", "t.csv.gz", "t.csv.zst", "t.csv.bz2", "t.jsonl", "t.json"} {
		write(t, folder+"/"+name, frame)
	}
	expect(t, peers(t, "read", folder), "all agree")
}

func TestWorkbooks(t *testing.T) {
	folder := t.TempDir()
	path := testenv.Shared(t, "data/messy/ne_1033.xlsx")
	expect(t, peers(t, "sheet", path, write(t, folder+"/ne.arrow", files.Read(ctx, path))), "the sheet agrees")

	peers(t, "workbook", folder)
	const want = "code string, n int64, x float64, day date, at timestamp, clock time, ok bool\n" +
		"007|1|1.234|2024-01-31|2024-01-31 05:30:00|17:45:10|true\n12|∅|∅|1999-12-31|2024-02-01 00:00:00|00:00:00|false"
	for _, name := range []string{"/1900.xlsx", "/1904.xlsx"} {
		expect(t, outcome(ctx, files.Read(ctx, folder+name, files.Sheet("data"))), want)
	}
	expect(t, outcome(ctx, files.Excel(ctx, folder+"/1900.xlsx", files.Sheet("Data"), files.Range("C3:D4"))), "n int64, x float64\n1|1.234")
	layout, err := files.Sniff(ctx, folder+"/1900.xlsx", files.Sheet("Data"))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, outcome(ctx, files.Read(ctx, folder+"/1900.xlsx", append(layout, files.Sheet("Data"))...)), want)
	expect(t, outcome(ctx, files.Excel(ctx, folder+"/1900.xlsx", files.Sheet("Date"))), `error: no sheet "Date"…Cover`)

	table := tableOf(t, "formula string, id int64, day date", []any{"=1+1", int64(1) << 60, int32(19753)}, []any{"a\x01<&\r\n_x0041_ ", int64(5), nil})
	write(t, folder+"/out.xlsx", dataflow.FromTable(table))
	expect(t, peers(t, "cells", folder+"/out.xlsx"), "s '=1+1'\ns '1152921504606846976'\nd datetime.datetime(2024, 1, 31, 0, 0)")
	expect(t, outcome(ctx, files.Read(ctx, folder+"/out.xlsx", files.Schema(table.Schema))), spell(table))

	long := files.Read(ctx, put(t, folder, "long.csv", "n\n"+strings.Repeat("1\n", 1<<20)))
	_, err = files.Write(ctx, folder+"/long.xlsx", long)
	expectError(t, err, "a sheet holds 1048576 rows")
}
