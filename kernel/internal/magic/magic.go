// Package magic runs a notebook's cells: Go goes to the session, and lines such as %%sql or %who to their magics.
//
// To add a magic, write a function that returns a Magic and list it in table.
package magic

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// Magic is a command that is not Go.
type Magic struct {
	// Name starts with %% if the magic takes the rest of the cell, and with % if it takes one line. A line that starts
	// with ! goes to the magic named "!".
	Name string
	// Usage gives the arguments and Summary the meaning, for %help.
	Usage, Summary string
	// Run does the work. What it writes to os.Stdout and os.Stderr, or passes to nb.Show, appears in the cell.
	Run func(ctx context.Context, sh *Shell, call Call) (session.Result, error)

	// WrapsCell says that the body is an ordinary cell, to be completed and inspected as such.
	WrapsCell bool
	// Complete, if set, lists what fits at the byte offset pos of the body.
	Complete func(ctx context.Context, sh *Shell, call Call, pos int) session.Completion
	// Export, if set, adds Go that does the same to a program.
	Export func(p *Program, call Call) error
}

// Call is one use of a magic.
type Call struct {
	Name string
	// Args is the rest of the magic's line, trimmed.
	Args string
	// Body is the rest of the cell for a %% magic. Its Name is the cell's, and it starts on the line after the magic.
	Body session.Cell
}

// table lists the magics in the order of %help.
func table() []Magic {
	return slices.Concat(
		sqlMagics(),
		languageMagics(),
		basicMagics(),
	)
}

func find(name string) (Magic, error) {
	magics := table()
	i, err := types.Find("magic", name, names(magics))
	if err != nil {
		return Magic{}, err
	}
	return magics[i], nil
}

func names(magics []Magic) []string {
	list := make([]string, len(magics))
	for i, m := range magics {
		list[i] = m.Name
	}
	return list
}
