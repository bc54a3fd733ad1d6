package kernel

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/kernel/internal/magic"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// Export writes into dir a Go module whose program does what the notebook's Go and SQL cells do.
func Export(ctx context.Context, path, dir string) error {
	n, err := readNotebook(path)
	if err != nil {
		return err
	}
	var program magic.Program
	count := 0
	for _, c := range n.Cells {
		if !isRunnable(c) {
			continue
		}
		count++
		if err := program.Add(session.Cell{Name: fmt.Sprintf("[%d]", count), Source: string(c.Source)}); err != nil {
			return err
		}
	}
	return session.Export(ctx, dir, program.Cells)
}
