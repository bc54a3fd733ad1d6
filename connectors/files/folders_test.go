package files_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
)

func TestManyFiles(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	for name, content := range map[string]string{
		"m/b.csv": "Title here\nY;x\n2,5;007\n", "m/a.csv": "x,y\n1,2\n", "m/empty.csv": "", "m/_SUCCESS": "done", "m/.a.csv.crc": "?",
		"m/deep/er/c.csv": "x,y\n8,9\n", "u/1.csv": "a,b\n1,2\n", "u/2.csv": "c,a\nx,3\n", "mixed/a.csv": "a\n1\n", "mixed/b.json": "[]",
	} {
		put(t, folder, name, content)
	}
	const both = "x string, y float64\n1|2.0\n007|2.5"
	for path, want := range map[string]string{
		"m": both, "m/*.csv": both, "m/*": both, "m/**/*.csv": both + "\n8|9.0", "m/**": both + "\n8|9.0",
		"m/*.tsv": "error: no files match m/*.tsv", "nowhere.csv": "error: nowhere.csv…no such file",
		"u": `error: 2.csv lacks the column "b"…UnionByName`, "mixed": "error: different formats",
	} {
		expect(t, outcome(ctx, files.Read(ctx, path)), want)
	}
	expect(t, outcome(ctx, files.Read(ctx, "m", files.Recursive(true), files.FileColumn("file")).Select("file")),
		filepath.FromSlash("file string\nm/a.csv\nm/b.csv\nm/deep/er/c.csv"))
	expect(t, outcome(ctx, files.Read(ctx, "u", files.UnionByName(true))), "a int64, b int64, c string\n1|2|∅\n3|∅|x")
}

func TestTypedFilesWidenToEachOther(t *testing.T) {
	for _, extension := range []string{".parquet", ".arrow"} {
		folder := t.TempDir()
		write(t, folder+"/k=1/t"+extension, dataflow.FromTable(tableOf(t, "a int32, b string", []any{int32(1), "x"})))
		write(t, folder+"/k=2/t"+extension, dataflow.FromTable(tableOf(t, "b string, a float64", []any{"y", 2.5})))
		expect(t, outcome(ctx, files.Read(ctx, folder)), "a float64, b string, k int64\n1.0|x|1\n2.5|y|2")
		write(t, folder+"/k=3/t"+extension, dataflow.FromTable(tableOf(t, "a string, b string", []any{"z", "z"})))
		expect(t, outcome(ctx, files.Read(ctx, folder)), `error: k=3…the column "a" is string`)
	}
}

func TestPartitionsArePruned(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, "day=2024-01-01/shop=a%2Fb/t.csv", "n\n1\n")
	put(t, folder, "day=2024-01-02/shop=__HIVE_DEFAULT_PARTITION__/t.csv", "n\n2\n")
	put(t, folder, "day=2024-01-03/shop=c/t.csv", "\xff unreadable")
	frame := files.Read(ctx, folder)
	const schema = "n int64, day date, shop string"
	for condition, want := range map[string]string{
		"day < date '2024-01-03'":                    schema + "\n1|2024-01-01|a/b\n2|2024-01-02|∅",
		"shop is null":                               schema + "\n2|2024-01-02|∅",
		"shop in ('a/b', 'z') or day = '2024-01-02'": schema + "\n1|2024-01-01|a/b\n2|2024-01-02|∅",
		"not (shop = 'c') and n > 0":                 schema + "\n1|2024-01-01|a/b",
		"day(day) = 2":                               schema + "\n2|2024-01-02|∅",
		"shop like 'a%'":                             schema + "\n1|2024-01-01|a/b",
		"shop = 'none'":                              schema,
		"shop = 'a/b' or n = 3":                      "error: shop=c",
	} {
		t.Run(condition, func(t *testing.T) { expect(t, outcome(ctx, frame.Filter(condition)), want) })
	}
	left := dataflow.FromTable(tableOf(t, "n int64", []any{int64(1)}, []any{int64(9)}))
	expect(t, outcome(ctx, left.LeftJoin(frame, "left.n = right.n and shop = 'a/b'").Select("n, shop").Sort("n")), "n int64, shop string\n1|a/b\n9|∅")
	expect(t, outcome(ctx, left.LeftJoin(frame, "n").Filter("shop = 'a/b'").Select("n, shop")), "n int64, shop string\n1|a/b")
}

func TestRowGroupsAndColumnsArePruned(t *testing.T) {
	folder := t.TempDir()
	source := files.Read(ctx, put(t, folder, "t.csv", "n,s\n"+lines(300, func(i int) string { return fmt.Sprintf("%d,text %03d", i, i) })))
	path := write(t, folder+"/t.parquet", source, files.RowGroupRows(100), files.Compression("none"))
	put(t, folder, "t.parquet", strings.Replace(contentOf(t, path), "text 150", "text 15O", 1))
	frame := files.Read(ctx, path)
	expect(t, outcome(ctx, frame), `error: t.parquet is damaged…column "s" of row group 2…checksum`)
	expect(t, outcome(ctx, frame.Agg("sum(n) as total")), "total int64\n44850")
	expect(t, outcome(ctx, frame.Filter("n in (99, 200) or s > 'text 298'")), "n int64, s string\n99|text 099\n200|text 200\n299|text 299")
}

func TestPruningNeverChangesTheRows(t *testing.T) {
	table := dataflow.FromTable(randomTable(t, 5, 400, plainColumns))
	stored := files.Read(ctx, write(t, t.TempDir()+"/t.parquet", table, files.RowGroupRows(2)))
	for _, condition := range []string{
		"f > 1", "f <> 0", "not (f < 5)", "f = 0", "r >= 1", "i < 0", "i > 0.5", "n not in (0, -1)", "d >= 0.01", "wide < 0", "s > 'é'", "s = ''",
		"e is null", "e is not null", "b", "not b", "day < timestamp '1970-01-01 12:00:00'", "clock > time '12:00:00'", `zoned < "at"`,
	} {
		expect(t, outcome(ctx, stored.Filter(condition)), spell(collect(t, table.Filter(condition))))
	}
}

func TestParquetKeepsTheSortedMark(t *testing.T) {
	frame := dataflow.FromTable(tableOf(t, "a int64, b string", []any{int64(1), "x"}, []any{int64(2), "y"}))
	folder := t.TempDir()
	stored := files.Read(ctx, write(t, folder+"/t.parquet", frame.Sort("b desc, a")))
	expect(t, fmt.Sprint(plan.FieldOrdering(stored.Plan())), "[{1 true true} {0 false false}]")
	write(t, folder+"/t.parquet", frame.Limit(2).Derive("b || 'z' as b"))
	expect(t, outcome(ctx, stored.Sort("b desc, a")), "a int64, b string\n2|yz\n1|xz")
}

func TestStoredFormatsOfEarlierReleases(t *testing.T) {
	schema, err := files.LoadSchema(ctx, "testdata/schema-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	const columns = "shop enum, at timestamp('Europe/Dublin'), wait interval"
	expect(t, schema.String(), columns)
	frame := files.Read(ctx, "testdata/table-v1.parquet")
	expect(t, outcome(ctx, frame), columns+"\nCork|2024-07-01 09:00:00+01|1 day 02:00:00")
	expect(t, fmt.Sprint(plan.FieldOrdering(frame.Plan())), "[{0 false false}]")
	_, err = files.LoadSchema(ctx, put(t, t.TempDir(), "s.json", `{"version": 2}`))
	expectError(t, err, "version 2")
}

func TestSQL(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, ".", "m/1.txt", "1392 19503 0.14\n")
	put(t, ".", "m/2.txt", "1393 19504 x\n")
	put(t, ".", "f.txt", "  7Ann\n")
	write(t, "t.parquet", files.Read(ctx, "m/1.txt"))
	const meters = `'m/*.txt', delim=' ', header=false, columns='meter int, code int, kwh double'`
	for query, want := range map[string]string{
		"select * from read_csv(" + meters + ", bad_rows='skip')":              "meter int32, code int32, kwh float64\n1392|19503|0.14",
		"select line, value from read_rejects(" + meters + ")":                 "line int64, value string\n1|x",
		"select * from read_fixed('f.txt', columns='id int 3, name string 3')": "id int32, name string\n7|Ann",
		"select column3 from 't.parquet'":                                      "column3 float64\n0.14",
		"select count(*) as n from read_parquet(['t.parquet', 't.parquet'])":   "n int64\n2",
		"select filename from read_csv('f.txt', filename=true, header=false)":  "filename string\nf.txt",
		"select sql from sniff_file('m/1.txt')": "sql string\ndelim=' ', skip=0, header=false, tidy=true, decimal_mark='.', " +
			"columns='column1 int64, column2 int64, column3 float64'",
		"select * from read_csv('f.txt', heder=false)": `error: no option "heder"; the nearest is "header"`,
		"select * from read_csv('f.txt', header='no')": "error: header…true or false",
	} {
		expect(t, outcome(ctx, dataflow.SQL(ctx, query)), want)
	}
}

// longText is more than a pipe's start, and more than WriteTo holds back.
var longText = "i,v\n" + strings.Repeat("1234567,7654321\n", 400000)

func TestStreams(t *testing.T) {
	source := files.ReadBytes(ctx, "t.csv", [][]byte{[]byte(longText)})
	for _, format := range []string{"csv", "jsonl", "arrows", "arrow", "parquet"} {
		var stream bytes.Buffer
		if _, err := files.WriteTo(ctx, &stream, source, files.Format(format)); err != nil {
			t.Fatal(err)
		}
		frame := files.ReadFrom(ctx, "pipe", &stream, files.Format(format))
		expect(t, outcome(ctx, frame.Agg("sum(v) as v")), "v int64\n3061728400000")
	}
	pipe := files.ReadFrom(ctx, "pipe", strings.NewReader(longText+"1,x\n"))
	expect(t, outcome(ctx, pipe), `error: pipe line 400002, column "v"…Types("v string")`)
	expect(t, outcome(ctx, pipe), "error: only once")
}

func TestStandardInput(t *testing.T) {
	stdin, err := os.Open(write(t, t.TempDir()+"/t.parquet", dataflow.FromTable(tableOf(t, "a int64", []any{int64(1)}))))
	if err != nil {
		t.Fatal(err)
	}
	defer func(usual *os.File) { os.Stdin = usual; stdin.Close() }(os.Stdin)
	os.Stdin = stdin
	expect(t, outcome(ctx, files.Read(ctx, "-")), "a int64\n1")
}

func TestWriteToWidensBeforeRowsLeave(t *testing.T) {
	text := longText + "1,x\n"
	var out strings.Builder
	if _, err := files.WriteTo(ctx, io.MultiWriter(&out), files.Read(ctx, put(t, t.TempDir(), "t.csv", text))); err != nil {
		t.Fatal(err)
	}
	expect(t, out.String(), text)
}

func TestVersionFollowsTheFileAndItsOptions(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", "a\n1\n")
	version := func(options ...files.Option) string {
		text, err := files.Read(ctx, path, options...).Plan().(*plan.Scan).Source.(driver.Versioned).Version(ctx)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	first, same, other := version(), version(), version(files.Types("a double"))
	put(t, filepath.Dir(path), "t.csv", "a\n12\n")
	if first != same || first == other || first == version() {
		t.Errorf("the versions are %q, %q, %q and %q", first, same, other, version())
	}
}
