package tabular

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/connectors/files/internal/spec"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
)

const (
	// sampleBytes of each of sampleFiles give the types.
	sampleBytes = 96 << 10
	sampleFiles = 8
	// emptySearchBytes is how far a column without values is followed before it is called text.
	emptySearchBytes = 64 << 20
)

// table is what is known of some text files.
type table struct {
	inspect Inspector
	options *spec.Options
	first   Layout
	names   []string
	rows    int64
	layouts sync.Map // by *input.File
	formats atomic.Pointer[[]cells.Format]

	learning  sync.Mutex
	guesses   []*cells.Guess
	widenings int
}

// Format returns the format of files that an inspector lays out.
func Format(inspect Inspector) dataset.Format {
	return func(ctx context.Context, files []*input.File, options *spec.Options) (dataset.Table, error) {
		t := &table{inspect: inspect, options: options}
		samples, err := t.learnNames(ctx, files)
		if err != nil {
			return nil, err
		}
		if err := t.startGuesses(); err != nil {
			return nil, fmt.Errorf("%s: %w", files[0].Path, err)
		}
		return t, t.learnTypes(ctx, files, samples)
	}
}

// learnNames finds the columns, and returns the files that it looked at.
func (t *table) learnNames(ctx context.Context, files []*input.File) (samples []*input.File, err error) {
	all := files
	for ; len(files) > 0; files = files[1:] {
		if t.first, err = t.layoutOf(ctx, files[0]); t.first != nil || err != nil {
			break
		}
	}
	switch {
	case err != nil:
		return nil, err
	case t.first == nil && t.options.Schema == nil:
		return nil, fmt.Errorf("%s is empty, so its columns are unknown", all[0].Path)
	case t.first == nil:
		t.names = t.options.Schema.Names()
		return nil, nil
	case t.options.Schema != nil:
		t.names = t.options.Schema.Names()
	default:
		t.names = slices.Clone(t.first.Names())
	}
	samples = dataset.Samples(files, t.options, sampleFiles)
	for _, file := range samples {
		layout, err := t.layoutOf(ctx, file)
		if err != nil {
			return nil, err
		}
		if layout != nil && t.options.UnionByName && t.options.Schema == nil {
			t.names = dataset.Union(t.names, layout.Names())
		}
	}
	return samples[:min(len(samples), sampleFiles)], nil
}

func (t *table) layoutOf(ctx context.Context, file *input.File) (Layout, error) {
	if known, ok := t.layouts.Load(file); ok {
		return known.(Layout), nil
	}
	layout, err := t.inspect(ctx, file, t.options, t.first)
	if layout != nil && err == nil {
		t.layouts.Store(file, layout)
	}
	return layout, err
}

func (t *table) startGuesses() error {
	// The columns that options name are found as any name is, so their case need not match.
	options := *t.options
	options.Patterns = maps.Clone(options.Patterns)
	for name, pattern := range t.options.Patterns {
		if at, err := types.Find("column", name, t.names); err == nil {
			options.Patterns[t.names[at]] = pattern
		} else if name != "" {
			return err
		}
	}
	for i, name := range t.names {
		guess, err := cells.NewGuess(name, &options)
		if err != nil {
			return err
		}
		if options.Schema != nil {
			guess.Declare(options.Schema[i].Type)
		}
		t.guesses = append(t.guesses, guess)
	}
	for _, field := range options.Types {
		at, err := types.Find("column", field.Name, t.names)
		if err != nil {
			return err
		}
		t.guesses[at].Declare(field.Type)
	}
	return nil
}

func (t *table) learnTypes(ctx context.Context, files, samples []*input.File) error {
	all := make([]int, len(t.names))
	for i := range all {
		all[i] = i
	}
	sample := &survey{table: t, fields: all, blockBytes: sampleBytes}
	for _, file := range samples {
		sample.budget = 1
		if err := sample.read(ctx, file); err != nil {
			return err
		}
	}
	t.rows = dataset.Scale(sample.rows, sample.stored, files)
	empty := slices.DeleteFunc(all, func(field int) bool { return !t.guesses[field].IsEmpty() })
	search := &survey{table: t, fields: empty, budget: emptySearchBytes, open: (*cells.Guess).IsEmpty}
	if err := search.readAll(ctx, files); err != nil {
		return err
	}
	return t.decide(ctx, files)
}

// decide settles the formats. It reads on for as long as a column can be read in two ways.
func (t *table) decide(ctx context.Context, files []*input.File) error {
	formats, doubts := cells.Decide(t.guesses, t.clues())
	if len(doubts) > 0 {
		search := &survey{table: t, done: func() bool {
			formats, doubts = cells.Decide(t.guesses, t.clues())
			return len(doubts) == 0
		}}
		for _, doubt := range doubts {
			search.fields = append(search.fields, doubt.Column)
		}
		if err := search.readAll(ctx, files); err != nil {
			return err
		}
	}
	if len(doubts) > 0 {
		return fmt.Errorf("%s: %w", files[0].Path, doubts[0])
	}
	t.formats.Store(&formats)
	return nil
}

func (t *table) clues() cells.Clues {
	if t.first == nil {
		return cells.Clues{}
	}
	return t.first.Clues()
}

// widen changes the formats that a reading used, so that they take in the cells that did not fit.
func (t *table) widen(ctx context.Context, r *reading, misfits map[int]cells.Cells) error {
	t.learning.Lock()
	defer t.learning.Unlock()
	if t.formats.Load() != r.formats {
		return nil
	}
	for field, column := range misfits {
		t.guesses[field].AddAll(column)
	}
	// One surprise is common and costs little. After a second, looking at everything is cheaper than a third restart.
	if t.widenings++; t.widenings > 1 {
		search := &survey{table: t, fields: r.Fields, converters: map[int]*cells.Converter{}}
		if err := search.readAll(ctx, r.Files); err != nil {
			return err
		}
	}
	formats, doubts := cells.Decide(t.guesses, t.clues())
	for field := range misfits {
		if old, now := (*r.formats)[field], formats[field]; len(doubts) == 0 &&
			old.Type.Equal(now.Type) && old.Marks == now.Marks && old.Pattern == now.Pattern {
			t.guesses[field].GiveUp()
		}
	}
	return t.decide(ctx, r.Files)
}

func (t *table) Schema() types.Schema {
	if t.options.BadRows == spec.OnlyRejects {
		return rejectSchema
	}
	schema := make(types.Schema, len(t.names))
	for i, format := range *t.formats.Load() {
		schema[i] = types.Field{Name: t.names[i], Type: format.Type}
	}
	return schema
}

func (t *table) Statistics() driver.Statistics { return driver.Statistics{Rows: t.rows} }

func (t *table) Decisions() []spec.Setting {
	var settings []spec.Setting
	if t.first != nil {
		settings = t.first.Settings()
	}
	settings = append(settings, cells.Settings(t.names, *t.formats.Load())...)
	if t.options.Widths == nil {
		settings = append(settings, spec.Setting{Name: "columns", Value: t.Schema().String()})
	}
	return settings
}
