package session

import (
	"context"
	"errors"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/standalone"
)

// Export writes a Go module whose program runs the cells in order, showing each one's last value with nb.Show.
// The directory must be new or empty. Nothing is run.
func Export(ctx context.Context, dir string, cells []Cell) (err error) {
	s := New(Options{})
	defer func() { err = errors.Join(err, s.Close()) }()
	units := make([]*cell.Unit, len(cells))
	for i, c := range cells {
		if units[i], err = s.notebook.Check(ctx, c.source()); err != nil {
			return rejection(ctx, err)
		}
		s.notebook.Commit(units[i])
		for _, b := range units[i].Variables {
			s.notebook.Bind(b)
		}
	}
	source, err := standalone.Program(units, s.notebook.Context)
	if err != nil {
		return rejection(ctx, err)
	}
	return standalone.WriteModule(dir, source, s.compiler.ModuleFiles())
}
