package magic

import (
	"context"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

func sqlMagics() []Magic { return nil }

func columnsOf(any) []session.Match { return nil }

// Complete lists what fits at the byte offset pos of source.
func (sh *Shell) Complete(_ context.Context, source string, pos int) session.Completion {
	return sh.Session.Complete(source, pos)
}

// Inspect describes the name at the byte offset pos of source.
func (sh *Shell) Inspect(source string, pos int) (session.Help, bool) {
	return sh.Session.Inspect(source, pos)
}
