package files_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
	"github.com/rowmill/rowmill/install/testenv"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	if role := os.Getenv(childRole); role != "" {
		runChild(role)
	}
	// A fuzzing process keeps goroutines of its own.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop"), goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1"))
}

// put writes a file in a folder, and returns its path.
func put(t testing.TB, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func withWorkers(n int) context.Context {
	return driver.WithSettings(ctx, func(s *driver.Settings) { s.Workers = n })
}

// listening returns a context whose notices are added to a text.
func listening() (context.Context, *strings.Builder) {
	var heard strings.Builder
	return driver.WithSettings(ctx, func(s *driver.Settings) { s.Notice = func(line string) { fmt.Fprintln(&heard, line) } }), &heard
}

// spell gives a table's schema and then its rows, one on each line, with | between values and ∅ for null.
func spell(table *vec.Table) string {
	text := []byte(table.Schema.String())
	for _, batch := range table.Batches {
		for row := range batch.Len {
			text = append(text, '\n')
			for i, v := range batch.Columns {
				if i > 0 {
					text = append(text, '|')
				}
				if v.IsNull(row) {
					text = append(text, "∅"...)
				} else {
					text = convert.AppendText(text, v, row)
				}
			}
		}
	}
	return string(text)
}

// outcome is the spelt table, or else the error.
func outcome(ctx context.Context, frame *dataflow.Frame) string {
	table, err := frame.Collect(ctx)
	if err != nil {
		return "error: " + err.Error()
	}
	return spell(table)
}

func collect(t testing.TB, frame *dataflow.Frame) *vec.Table {
	t.Helper()
	table, err := frame.Collect(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// expect compares an outcome with a table, or with an error that holds each of the parts between ellipses.
func expect(t testing.TB, got, want string) {
	t.Helper()
	if parts, isError := strings.CutPrefix(want, "error: "); isError && strings.HasPrefix(got, "error: ") {
		for part := range strings.SplitSeq(parts, "…") {
			if !strings.Contains(got, part) {
				t.Errorf("%s\nlacks %q", got, part)
			}
		}
	} else if got != want {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		at = max(0, at-300)
		t.Errorf("got:\n%.900s\nwant:\n%.900s", got[at:], want[at:])
	}
}

func expectError(t testing.TB, err error, parts string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %s", parts)
	}
	expect(t, "error: "+err.Error(), "error: "+parts)
}

func write(t testing.TB, path string, frame *dataflow.Frame, options ...files.Option) string {
	t.Helper()
	if _, err := files.Write(ctx, path, frame, options...); err != nil {
		t.Fatal(err)
	}
	return path
}

// tableOf makes a table of stored values.
func tableOf(t testing.TB, columns string, rows ...[]any) *vec.Table {
	t.Helper()
	schema, err := types.ParseSchema(columns)
	if err != nil {
		t.Fatal(err)
	}
	batch := &vec.Batch{Len: len(rows)}
	for i, field := range schema {
		builder := vec.NewBuilder(field.Type)
		for _, row := range rows {
			builder.Append(row[i])
		}
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return &vec.Table{Schema: schema, Batches: []*vec.Batch{batch}}
}

// lines joins n lines.
func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// peers runs a command of testdata/other_programs.py, and returns what it printed.
func peers(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Tool(t, "python"), append([]string{"testdata/other_programs.py"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}
