package tabular

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rowmill/rowmill/connectors/files/internal/cells"
	"github.com/rowmill/rowmill/connectors/files/internal/dataset"
	"github.com/rowmill/rowmill/connectors/files/internal/input"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// survey reads files to show their values to the guesses of some columns.
type survey struct {
	table      *table
	fields     []int
	blockBytes int
	// budget, if positive, ends the survey after about that many bytes of records.
	budget int
	// open says whether a column is still of interest, and done whether the whole survey is over. Both may be nil.
	open func(*cells.Guess) bool
	done func() bool
	// converters, unless nil, pass quickly over the values that fit, so that only the others are looked at closely.
	converters map[int]*cells.Converter

	rows, stored int64
	block        input.Block
	scratch      any
	arena        vec.Arena
}

func (s *survey) readAll(ctx context.Context, files []*input.File) error {
	for _, file := range files {
		if s.budget < 0 || len(s.fields) == 0 {
			break
		}
		if err := s.read(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) read(ctx context.Context, file *input.File) error {
	t := s.table
	layout, err := t.layoutOf(ctx, file)
	if layout == nil || err != nil {
		return err
	}
	positions, err := dataset.Match(t.names, layout.Names(), file.Path, t.options)
	if err != nil {
		return err
	}
	blocks, err := layout.Open(ctx, input.Peek, max(s.blockBytes, sampleBytes), nil)
	if err != nil {
		return err
	}
	defer func() {
		s.stored += blocks.Stored()
		blocks.Close()
	}()
	for s.budget >= 0 && len(s.fields) > 0 {
		if err := blocks.Take(&s.block); errors.Is(err, io.EOF) || errors.Is(err, input.ErrEndOfHead) {
			return nil
		} else if err != nil {
			return err
		}
		if err := errors.Join(s.block.Load(), ctx.Err()); err != nil {
			return err
		}
		if err := layout.Split(&s.block, &s.scratch, nil, func(grid Grid) error { return s.look(grid, positions) }); err != nil {
			return err
		}
		s.advance()
	}
	return nil
}

func (s *survey) advance() {
	if s.budget > 0 && len(s.block.Data) > 0 {
		if s.budget -= len(s.block.Data); s.budget == 0 {
			s.budget = -1
		}
	}
	if s.open != nil {
		s.fields = slices.DeleteFunc(s.fields, func(field int) bool { return !s.open(s.table.guesses[field]) })
	}
	if s.done != nil && s.done() {
		s.fields = nil
	}
}

func (s *survey) look(grid Grid, positions []int) error {
	s.rows += int64(grid.Len())
	for _, field := range s.fields {
		if positions[field] < 0 {
			continue
		}
		s.arena.Reset()
		column, err := grid.Column(&s.arena, positions[field])
		if err != nil {
			return err
		}
		if s.converters == nil {
			s.table.guesses[field].AddAll(column)
			continue
		}
		if s.converters[field] == nil {
			formats, _ := cells.Decide(s.table.guesses, s.table.clues())
			s.converters[field] = cells.NewConverter(formats[field])
		}
		if _, misfits := s.converters[field].Convert(&s.arena, column); len(misfits) > 0 && !s.converters[field].Declared {
			s.table.guesses[field].AddAll(column)
			delete(s.converters, field)
		}
	}
	return nil
}
