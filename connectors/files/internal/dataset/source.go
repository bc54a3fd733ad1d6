package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Source is files as one table. The format's own columns come first, then those that are made from paths.
type Source struct {
	name    string
	files   []*input.File
	format  Format
	options *spec.Options

	mu     sync.Mutex
	known  *knowledge
	saying string // the last remark, which is not repeated
}

// knowledge is what was worked out from the files as they were at one time.
type knowledge struct {
	table  Table
	paths  []pathColumn
	stamps []string
}

// New works out the columns of the files.
func New(ctx context.Context, name string, files []*input.File, format Format, options *spec.Options) (*Source, error) {
	s := &Source{name: name, files: files, format: format, options: options}
	var err error
	s.known, err = s.learn(ctx)
	return s, err
}

func (s *Source) learn(ctx context.Context) (*knowledge, error) {
	known := &knowledge{stamps: make([]string, len(s.files))}
	for i, file := range s.files {
		// A file that has gone matters only to a run that wants it.
		known.stamps[i], _ = file.Stamp()
	}
	var err error
	if known.table, err = s.format(ctx, s.files, s.options); err != nil {
		return nil, err
	}
	own := known.table.Schema()
	if len(own) > types.MaxColumns {
		return nil, TooManyColumns(s.name)
	}
	known.paths, err = pathColumns(s.files, own, s.options)
	return known, err
}

func (s *Source) current() *knowledge {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

func (k *knowledge) schema() types.Schema {
	schema := slices.Clip(k.table.Schema())
	for _, column := range k.paths {
		schema = append(schema, column.Field)
	}
	return schema
}

// Schema returns the columns.
func (s *Source) Schema() types.Schema { return s.current().schema() }

// String returns the path that was asked for.
func (s *Source) String() string { return s.name }

// Statistics returns what the format knows.
func (s *Source) Statistics() driver.Statistics {
	known := s.current()
	statistics := known.table.Statistics()
	if !s.asLearnt(known) {
		return driver.Statistics{Rows: statistics.Rows}
	}
	if statistics.Columns != nil {
		statistics.Columns = append(slices.Clip(statistics.Columns), make([]driver.ColumnStatistics, len(known.paths))...)
	}
	return statistics
}

// asLearnt reports whether the files are unchanged. The planner acts on exact facts before a reading is opened,
// so they are withheld once they may be stale.
func (s *Source) asLearnt(known *knowledge) bool {
	if statistics := known.table.Statistics(); !statistics.Exact && statistics.Columns == nil {
		return false
	}
	for i, file := range s.files {
		if stamp, err := file.Stamp(); err != nil || stamp != known.stamps[i] {
			return false
		}
	}
	return true
}

// SortedBy returns the sorted mark of a single file.
func (s *Source) SortedBy() []plan.FieldOrder {
	known := s.current()
	if sorted, ok := known.table.(interface{ SortedBy() []plan.FieldOrder }); ok && len(s.files) == 1 && s.asLearnt(known) {
		return sorted.SortedBy()
	}
	return nil
}

// Decisions returns what the reader worked out.
func (s *Source) Decisions() []spec.Setting {
	if decided, ok := s.current().table.(Decided); ok {
		return decided.Decisions()
	}
	return nil
}

// Version covers the options, the columns, and each file's path, size and time.
func (s *Source) Version(context.Context) (string, error) {
	options, err := json.Marshal(s.options)
	if err != nil {
		return "", err
	}
	var version strings.Builder
	fmt.Fprintf(&version, "%s\n", options)
	for _, file := range s.files {
		stamp, err := file.Stamp()
		if err != nil {
			return "", err
		}
		if stamp == "" {
			return "", fmt.Errorf("%s is not a file on disk, so there is no telling whether it has changed", file.Path)
		}
		path, err := filepath.Abs(file.Path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&version, "%q %q %s\n", path, file.Path, stamp)
	}
	return version.String(), nil
}

// Open starts a reading.
func (s *Source) Open(ctx context.Context, request driver.Request) (driver.Scanner, error) {
	hints := Hints{conditions: request.Hints, columns: request.Columns}
	known := s.current()
	wanted := prune(len(s.files), known.paths, request)
	known, err := s.refresh(ctx, known, wanted)
	if err != nil {
		return nil, err
	}
	schema := known.schema()
	own := len(schema) - len(known.paths)
	sc := &scanner{ctx: ctx, source: s, wanted: wanted, width: len(request.Fields)}
	inner := Request{Hints: hints, Remarks: &sc.remarks}
	for i, field := range request.Fields {
		switch {
		case field >= len(schema) || i < len(request.Columns) && !request.Columns[i].T.Equal(schema[field].Type):
			return nil, fmt.Errorf("%s: %w since the frame was defined; define it again", s.name, driver.ErrSchemaChanged)
		case field < own:
			inner.Fields, inner.Columns = append(inner.Fields, field), append(inner.Columns, schema[field])
			sc.ownAt = append(sc.ownAt, i)
		default:
			sc.paths, sc.pathAt = append(sc.paths, known.paths[field-own]), append(sc.pathAt, i)
		}
	}
	for _, i := range wanted {
		inner.Files = append(inner.Files, s.files[i])
		sc.totalBytes += s.files[i].Size()
	}
	if sc.reading, err = known.table.Start(inner); err != nil {
		return nil, err
	}
	return sc, nil
}

// refresh looks at the files afresh if a wanted one has changed.
func (s *Source) refresh(ctx context.Context, known *knowledge, wanted []int) (*knowledge, error) {
	for _, i := range wanted {
		stamp, err := s.files[i].Stamp()
		if err != nil {
			return nil, err
		}
		if stamp == known.stamps[i] {
			continue
		}
		fresh, err := s.learn(ctx)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		s.known = fresh
		s.mu.Unlock()
		if !fresh.schema().Equal(known.schema()) {
			return nil, fmt.Errorf("%s was replaced, and %w; define the frame again", s.files[i].Path, driver.ErrSchemaChanged)
		}
		return fresh, nil
	}
	return known, nil
}

// say tells the user what a reading skipped, unless that is what the last one did.
func (s *Source) say(ctx context.Context, remark string) {
	s.mu.Lock()
	fresh := remark != "" && remark != s.saying
	if fresh {
		s.saying = remark
	}
	s.mu.Unlock()
	if fresh {
		driver.Notify(ctx, "%s: %s", s.name, remark)
	}
}

// Confirm reads the files through, so that a column that has to widen does so now.
// It does nothing where the types are certain, or where a second reading is impossible.
func (s *Source) Confirm(ctx context.Context, request driver.Request) error {
	_, inferred := s.current().table.(Decided)
	if !inferred && len(s.files) == 1 || s.options.Schema != nil || slices.ContainsFunc(s.files, (*input.File).IsPipe) {
		return nil
	}
	scanner, err := s.Open(ctx, request)
	if err != nil {
		return err
	}
	defer scanner.Close()
	group, ctx := errgroup.WithContext(ctx)
	for range request.Workers {
		group.Go(func() (err error) {
			for reader := scanner.NewReader(); err == nil; {
				if _, err = reader.Claim(ctx); errors.Is(err, io.EOF) {
					return nil
				} else if err == nil {
					err = reader.Read(ctx, func(*vec.Batch) error { return nil })
				}
			}
			return err
		})
	}
	return group.Wait()
}
