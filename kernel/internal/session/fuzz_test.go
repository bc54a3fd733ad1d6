package session

import (
	"errors"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/kernel/internal/interp"
)

// FuzzFrontEnd takes pairs of cells through everything short of running them.
func FuzzFrontEnd(f *testing.F) {
	for _, s := range samples(f) {
		last := len(s.Cells) - 1
		f.Add(strings.Join(s.Cells[:last], "\n"), s.Cells[last], len(s.Name))
	}
	shared := New(Options{NoToolchain: true}).catalog
	f.Fuzz(func(t *testing.T, first, second string, pos int) {
		n := interpreted(t)
		n.catalog = shared
		for _, source := range []string{first, second, first} {
			n.IsComplete(source)
			n.Complete(source, pos)
			n.Inspect(source, pos)
			unit, err := n.notebook.Check(t.Context(), n.cell(source).source())
			if err != nil {
				if e := rejection(t.Context(), err); e.Line < 1 || e.Message == "" || strings.Contains(e.Message, "checker failed") {
					t.Errorf("an error has no place or no message: %#v", e)
				}
				continue
			}
			unit.DeservesCompiling()
			_, err = interp.Prepare(unit, &n.types)
			if need, ok := errors.AsType[*interp.Unsupported](err); ok && strings.Contains(need.Construct, "rejects") {
				t.Error(need)
			}
			n.notebook.Commit(unit)
			for _, b := range unit.Variables {
				n.notebook.Bind(b)
			}
		}
	})
}
