package script

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Command pipes the rows through a program that reads and writes CSV with a header. ROWMILL_PARTITION and
// ROWMILL_PARTITIONS are in its environment. Options: Outputs, JSONLines, NoHeader.
func Command(_ context.Context, frame *dataflow.Frame, argv []string, options ...Option) *dataflow.Frame {
	missing := errors.New("no program is named")
	if len(argv) > 0 {
		_, missing = exec.LookPath(argv[0])
	}
	return step(frame, "Command", fmt.Sprintf("%q", argv), options, []string{"Outputs", "JSONLines", "NoHeader"},
		func(s stepSettings, input, output types.Schema) (dataflow.MapSpec, error) {
			return dataflow.MapSpec{Output: output, Mapper: &command{argv, s, input, output}, Split: s.wholeParts()}, missing
		})
}

type command struct {
	argv          []string
	settings      stepSettings
	input, output types.Schema
}

// Start sends the program's output to a file, so that it can never block while we are writing to it.
func (c *command) Start(ctx context.Context, part, count int) (plan.Instance, error) {
	program, err := prepare(ctx, []any{c.argv, Env("ROWMILL_PARTITION", part), Env("ROWMILL_PARTITIONS", count)})
	if err != nil {
		return nil, err
	}
	r := &commandRun{command: c, program: program, header: !c.settings.noHeader}
	if r.result, err = os.Create(program.family.Path("output of the command")); err == nil {
		r.stdin, err = program.start(r.result)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type commandRun struct {
	*command
	program *invocation
	stdin   *input
	result  *os.File
	// header says that the header has yet to be written.
	header bool
}

// inline is for the runs within a step, which already has a worker and a progress line.
func inline(ctx context.Context) context.Context {
	return driver.WithSettings(ctx, func(s *driver.Settings) { s.Workers, s.Progress = 1, nil })
}

func (r *commandRun) Map(ctx context.Context, in *vec.Batch, _ func(*vec.Batch) error) error {
	if r.settings.format != "csv" {
		if err := fitsJSON(r.input, in); err != nil {
			return err
		}
	}
	return r.feed(ctx, in.Keep())
}

// fitsJSON refuses the floats that JSON would turn into null.
func fitsJSON(schema types.Schema, batch *vec.Batch) error {
	for i, field := range schema {
		if !field.Type.IsFloat() {
			continue
		}
		v := batch.Columns[i].Flatten(nil)
		for row := range v.Len {
			if x, _ := exactFloat(v, row, "JSON"); !v.IsNull(row) && (math.IsNaN(x) || math.IsInf(x, 0)) {
				return fmt.Errorf("the column %q has the value %v, which JSON cannot hold", field.Name, x)
			}
		}
	}
	return nil
}

// checkNames compares the first record's names with the declared ones. Otherwise a program that writes no header would
// lose a row, and one that writes other keys would give only nulls.
func (r *commandRun) checkNames() error {
	start, want := io.NewSectionReader(r.result, 0, math.MaxInt64), r.output.Names()
	var got []string
	hint := "the option Outputs declares them"
	if r.settings.format != "csv" {
		var record map[string]json.RawMessage
		_ = json.NewDecoder(start).Decode(&record) // the reader reports bad text, with its place
		got = slices.Sorted(maps.Keys(record))
	} else if !r.settings.noHeader {
		got, _ = csv.NewReader(start).Read()
		hint += ", and NoHeader says that there is no header"
	}
	for _, name := range got {
		name = strings.TrimSpace(strings.TrimPrefix(name, "\ufeff"))
		if !slices.ContainsFunc(want, func(w string) bool {
			return strings.EqualFold(strings.TrimSpace(w), name) || strings.HasPrefix(w, name+".")
		}) {
			return fmt.Errorf("the result has the columns %.60q, but %q are expected; %s", got, want, hint)
		}
	}
	return nil
}

// feed ignores a program that stops reading, as head does; its exit code has the last word.
func (r *commandRun) feed(ctx context.Context, batches ...*vec.Batch) error {
	if r.stdin.closed {
		return nil
	}
	options := []files.Option{files.Format(r.settings.format)}
	if r.settings.format == "csv" {
		options, r.header = append(options, files.Header(r.header)), false
	}
	_, err := files.WriteTo(inline(ctx), r.stdin, dataflow.FromTable(&vec.Table{Schema: r.input, Batches: batches}), options...)
	if r.stdin.closed {
		return nil
	}
	return err
}

func (r *commandRun) Finish(ctx context.Context, emit func(*vec.Batch) error) error {
	if err := r.feed(ctx); err != nil {
		return err
	}
	wait := r.program.wait
	r.program.wait = nil
	waited := wait()
	info, err := r.result.Stat()
	if err = cmp.Or(waited, err); err != nil || info.Size() == 0 {
		return err
	}
	if err := r.checkNames(); err != nil {
		return err
	}
	options := []files.Option{files.Format(r.settings.format), files.Schema(r.output)}
	if r.settings.format == "csv" {
		options = append(options, files.Header(!r.settings.noHeader), files.Delimiter(","), files.Skip(0))
	}
	return files.Read(ctx, r.result.Name(), options...).Batches(inline(ctx), emit)
}

func (r *commandRun) Close() error {
	r.program.family.Kill()
	if r.program.wait != nil {
		_ = r.program.wait() // the run has failed already
	}
	r.result.Close()
	return r.program.family.Close()
}
