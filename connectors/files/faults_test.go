package files_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var everyFormat = []string{"t.csv", "t.csv.gz", "t.jsonl", "t.parquet", "t.arrow", "t.xlsx"}

// expectOnly checks that a folder holds one file, with that content.
func expectOnly(t *testing.T, path, content string) {
	t.Helper()
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
	expect(t, contentOf(t, path), content)
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	bad := files.ReadBytes(ctx, "in.csv", [][]byte{[]byte(lateFile("7", "x"))}, files.Types("v int"))
	for _, name := range everyFormat {
		path := put(t, t.TempDir(), name, "old")
		_, err := files.Write(ctx, path, bad)
		expectError(t, err, "line 60002")
		expectOnly(t, path, "old")
	}
}

// cancelling ends a context once some of a pipe has been read.
type cancelling struct {
	io.Reader
	left   int
	cancel func()
}

func (c *cancelling) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.left -= n; c.left < 0 {
		c.cancel()
	}
	return n, err
}

func TestAnInterruptedWriteLeavesTheOldFile(t *testing.T) {
	for _, name := range everyFormat {
		run, cancel := context.WithCancel(ctx)
		path := put(t, t.TempDir(), name, "old")
		_, err := files.Write(run, path, files.ReadFrom(ctx, "pipe", &cancelling{strings.NewReader(longText), 5 << 20, cancel}))
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		expectOnly(t, path, "old")
	}
}

func TestAFileCanReplaceItsOwnInput(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", lateFile("7", "7.5"))
	write(t, path, files.Read(ctx, path).Filter("i >= 59999"))
	expectOnly(t, path, "i,v\n59999,7.0\n60000,7.5\n")
}

func TestAFileThatChangesOrVanishes(t *testing.T) {
	for _, name := range everyFormat {
		path := filepath.Join(t.TempDir(), name)
		frame := files.Read(ctx, write(t, path, dataflow.FromTable(tableOf(t, "a int64, b string", []any{int64(1), "x"}))))
		sum := frame.Agg("sum(a) as a, count(*) as n")
		write(t, path, dataflow.FromTable(tableOf(t, "b string, a float64", []any{"y", 2.5}, []any{"z", 1.0})))
		expect(t, outcome(ctx, frame.Agg("count(*) as n")), "n int64\n2")
		expect(t, outcome(ctx, sum), "a float64, n int64\n3.5|2")
		write(t, path, dataflow.FromTable(tableOf(t, "c string", []any{"y"})))
		expect(t, outcome(ctx, sum), `error: no column "a"`)
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		expect(t, outcome(ctx, frame), "error: "+name)
	}
}

func TestAFileThatChangesWhileItIsRead(t *testing.T) {
	path := put(t, t.TempDir(), "t.csv", longText)
	err := files.Read(ctx, path).Batches(withWorkers(1), func(*vec.Batch) error { return os.Truncate(path, int64(len(longText)-16)) })
	expectError(t, err, "changed while it was being read")
}

func TestACutFileIsAnError(t *testing.T) {
	frame := dataflow.FromTable(randomTable(t, 9, 3000, "n int64, f float64"))
	for _, name := range []string{"t.csv.gz", "t.csv.zst", "t.csv.bz2", "t.json", "t.parquet", "t.arrow", "t.arrows", "t.xlsx"} {
		folder := t.TempDir()
		whole := contentOf(t, write(t, filepath.Join(folder, name), frame))
		for _, keep := range []int{len(whole) / 2, len(whole) - 12} {
			expect(t, outcome(ctx, files.Read(ctx, put(t, folder, name, whole[:keep]))), "error: "+name)
		}
	}
}

func TestDamagedParquetPagesNeverGiveOtherRows(t *testing.T) {
	table := randomTable(t, 11, 30, "n int64, e enum, b bool, items list(int64)")
	var whole bytes.Buffer
	if _, err := files.WriteTo(ctx, &whole, dataflow.FromTable(table), files.Format("parquet")); err != nil {
		t.Fatal(err)
	}
	footer := bytes.Index(whole.Bytes(), []byte("schema"))
	for at := range whole.Len() {
		damaged := bytes.Clone(whole.Bytes())
		damaged[at] ^= 1 << (at % 8)
		got := outcome(ctx, files.ReadBytes(ctx, "t.parquet", [][]byte{damaged}))
		// Only the pages have checksums, so all that can be asked of a damaged footer is that it does no harm.
		if at < footer && !strings.Contains(got, "t.parquet") {
			expect(t, got, spell(table))
		}
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	n := copy(p, e)
	for n < len(p) {
		n += copy(p[n:], p[:n])
	}
	return n, nil
}

func TestLimits(t *testing.T) {
	unclosed := io.MultiReader(strings.NewReader(lateFile("x", `"`)), endless("more\n"))
	expect(t, outcome(ctx, files.ReadFrom(ctx, "t.csv", unclosed)), "error: line 60002…limit of 128 MB")
	wide := strings.Repeat("a,", 100001) + "a\n"
	expectError(t, files.ReadBytes(ctx, "t.csv", [][]byte{[]byte(wide)}).Err(), "limit of 100000")
	keys := lines(100001, func(i int) string { return fmt.Sprintf(`{"k%d": 1}`, i) })
	expectError(t, files.ReadBytes(ctx, "t.jsonl", [][]byte{[]byte(keys)}).Err(), "limit of 100000")

	var book bytes.Buffer
	archive := zip.NewWriter(&book)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 3 << 30}); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	expectError(t, files.ReadBytes(ctx, "t.xlsx", [][]byte{book.Bytes()}).Err(), "limit of 1024 MB…exceeds")
}

func TestALongFieldIsRead(t *testing.T) {
	field := strings.Repeat("a \"b\"\n", 1<<20)
	path := put(t, t.TempDir(), "t.csv", "n,s\n1,\""+strings.ReplaceAll(field, `"`, `""`)+"\"\n2,x\n")
	expect(t, outcome(ctx, files.Read(ctx, path)), "n int64, s string\n1|"+field+"\n2|x")
}

func TestFilesOfOtherKindsAreLeftAlone(t *testing.T) {
	const database = "SQLite format 3\x00\x10\x00\x99"
	path := put(t, t.TempDir(), "shop.db", database)
	_, err := files.Write(ctx, path, dataflow.FromTable(tableOf(t, "a int64")))
	expectError(t, err, "the extension .db")
	expectOnly(t, path, database)
	expectError(t, files.Read(ctx, path).Err(), "is a SQLite database")
	expectError(t, files.Read(ctx, put(t, t.TempDir(), "a.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")).Err(), "neither text nor")
}
