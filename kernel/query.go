package kernel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/kernel/internal/display"
)

const (
	// terminalRows is the most rows that a terminal is shown.
	terminalRows = 1000
	// standardInput stands for standard input as a path or as the query.
	standardInput = "-"
)

// QueryOptions name a query's tables and say where its result goes.
type QueryOptions struct {
	// Tables are name=PATH pairs and Databases are name=URL pairs.
	Tables, Databases []string
	// Output is the file to write. Without one, standard output gets a table if it is a terminal, and CSV if not.
	Output string
}

// Query runs one SQL query.
func Query(ctx context.Context, text string, options QueryOptions) error {
	q := &query{tables: dataflow.Tables{}}
	defer q.close()
	bar := terminalBar(os.Stderr)
	defer bar.Clear()
	notice := eachOnce(func(remark string) {
		bar.Clear()
		fmt.Fprintln(os.Stderr, "note:", q.reword(remark))
	})
	err := q.run(driver.WithSettings(ctx, func(s *driver.Settings) { s.Progress, s.Notice = bar.Report, notice }), text, options)
	if err != nil && q.stdinCopy != "" {
		return errors.New(q.reword(err.Error()))
	}
	return err
}

// reword calls the copy of standard input by the name that the user knows.
func (q *query) reword(message string) string {
	if q.stdinCopy == "" {
		return message
	}
	return strings.ReplaceAll(message, q.stdinCopy, "standard input")
}

func (q *query) run(ctx context.Context, text string, options QueryOptions) error {
	frame, err := q.prepare(ctx, text, options)
	if err != nil {
		return err
	}
	switch width, _, notTerminal := term.GetSize(int(os.Stdout.Fd())); {
	case options.Output != "" && options.Output != "-":
		_, err = files.Write(ctx, options.Output, frame)
	case notTerminal != nil:
		// The signal would end the process before it has removed its temporary files.
		signal.Ignore(syscall.SIGPIPE)
		_, err = files.WriteTo(ctx, os.Stdout, frame)
	default:
		err = printTable(ctx, frame, width)
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil // as when head has read enough
	}
	return err
}

// query holds what a query reads.
type query struct {
	tables  dataflow.Tables
	cleanup []func() error
	// stdinUse says what standard input was taken for, and stdinCopy is the file that holds it if that was a table.
	stdinUse, stdinCopy string
}

func (q *query) close() {
	for _, f := range q.cleanup {
		_ = f() // the result is already written, or has failed for a better reason
	}
}

func (q *query) prepare(ctx context.Context, text string, options QueryOptions) (*dataflow.Frame, error) {
	if text == standardInput {
		var read strings.Builder
		if err := q.takeStdin(ctx, &read, "the query"); err != nil {
			return nil, err
		}
		text = strings.TrimPrefix(read.String(), "\ufeff")
	}
	if err := q.name("--table name=PATH", options.Tables, func(path string) (any, error) { return q.openTable(ctx, path) }); err != nil {
		return nil, err
	}
	if err := q.name("--db name=URL", options.Databases, func(url string) (any, error) {
		db := database.Open(ctx, url)
		q.cleanup = append(q.cleanup, db.Close)
		return db, db.Err()
	}); err != nil {
		return nil, err
	}
	if q.tables["stdin"] == nil && regexp.MustCompile(`(?i)\bstdin\b`).MatchString(text) {
		// The word may be a column or part of a string, and then standard input must be left alone.
		if frame := dataflow.SQL(ctx, text, q.tables); frame.Err() == nil || !strings.Contains(strings.ToLower(frame.Err().Error()), `table "stdin"`) {
			return frame, frame.Err()
		}
		stdin, err := q.openTable(ctx, standardInput)
		if err != nil {
			return nil, err
		}
		q.tables["stdin"] = stdin
	}
	frame := dataflow.SQL(ctx, text, q.tables)
	return frame, frame.Err()
}

func (q *query) name(usage string, pairs []string, open func(string) (any, error)) error {
	for _, pair := range pairs {
		name, place, _ := strings.Cut(pair, "=")
		if name == "" || place == "" || strings.ContainsAny(name, `:/\;`) {
			return errors.New("give each a name, as in " + usage) // the pair may hold a password
		}
		if q.tables[name] != nil {
			return fmt.Errorf("the name %s is given twice", name)
		}
		table, err := open(place)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		q.tables[name] = table
	}
	return nil
}

// openTable copies standard input to a file, because a pipe can be read only once: not for a self-join, and not again after a
// late value has widened a column.
func (q *query) openTable(ctx context.Context, path string) (*dataflow.Frame, error) {
	if path == standardInput {
		copied, err := os.CreateTemp("", "stdin-*")
		if err != nil {
			return nil, err
		}
		path, q.stdinCopy = copied.Name(), copied.Name()
		q.cleanup = append(q.cleanup, func() error { return os.Remove(path) })
		if err := errors.Join(q.takeStdin(ctx, copied, "a table"), copied.Close()); err != nil {
			return nil, err
		}
	}
	frame := files.Read(ctx, path)
	return frame, frame.Err()
}

func (q *query) takeStdin(ctx context.Context, w io.Writer, use string) error {
	if q.stdinUse != "" {
		return fmt.Errorf("standard input cannot be both %s and %s", q.stdinUse, use)
	}
	q.stdinUse = use
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(w, os.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func printTable(ctx context.Context, frame *dataflow.Frame, width int) error {
	table, err := frame.Limit(terminalRows + 1).Collect(ctx)
	if err != nil {
		return err
	}
	more := ""
	if table.Len() > terminalRows {
		more = fmt.Sprintf("\nOnly the first %d rows are shown; -o FILE or a pipe gets them all.", terminalRows)
		if table, err = dataflow.FromTable(table).Limit(terminalRows).Collect(ctx); err != nil {
			return err
		}
	}
	_, err = fmt.Println(strings.TrimSuffix(display.TextTable(table, width), "\n") + more)
	return err
}
