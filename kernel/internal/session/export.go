package session

import (
	"context"
	"errors"
)

// Export writes into dir a Go module whose program runs the cells in order. It prints each cell's last value,
// unless that is a Frame, which it prints as a table, or a chart, which it saves as cell-N.svg.
func Export(ctx context.Context, dir string, cells []Cell) error { return errors.ErrUnsupported }
