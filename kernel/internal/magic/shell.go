package magic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/nb"
)

// Shell is the state of one notebook. It is used by one goroutine at a time.
type Shell struct {
	// Session holds the variables, which magics read with Lookup and set with Define.
	Session *session.Session
	kept    map[string]io.Closer
	// previousDir is where "%cd -" goes.
	previousDir string
}

// NewShell returns an empty notebook.
func NewShell(options session.Options) *Shell {
	return &Shell{Session: session.New(options), kept: map[string]io.Closer{}}
}

// Keep returns what is kept under key, calling create the first time. It is closed when the notebook ends.
func (sh *Shell) Keep(key string, create func() io.Closer) io.Closer {
	if sh.kept[key] == nil {
		sh.kept[key] = create()
	}
	return sh.kept[key]
}

// Close ends the session and closes what magics have kept.
func (sh *Shell) Close() error {
	var err error
	for _, closer := range sh.kept {
		err = errors.Join(err, closer.Close())
	}
	return errors.Join(err, sh.Session.Close())
}

// Execute runs a cell and returns its last value. Values that come before a magic's line are shown on the way.
func (sh *Shell) Execute(ctx context.Context, cell session.Cell) (result session.Result, err error) {
	for _, p := range split(cell, sh.isVariable) {
		if result.HasValue {
			if err := nb.Show(ctx, result.Value); err != nil {
				return session.Result{}, err
			}
		}
		if p.Name == "" {
			result, err = sh.Session.Execute(ctx, p.Body)
		} else {
			result, err = sh.runMagic(ctx, p)
		}
		if err != nil {
			return session.Result{}, err
		}
	}
	return result, nil
}

func (sh *Shell) isVariable(name string) bool {
	_, found := sh.Session.Lookup(name)
	return found
}

func (sh *Shell) runMagic(ctx context.Context, call Call) (session.Result, error) {
	m, err := find(call.Name)
	if err != nil {
		return session.Result{}, call.fail(fmt.Errorf("%w (%%help lists the magics)", err))
	}
	result, err := m.Run(ctx, sh, call)
	if err != nil {
		return session.Result{}, call.fail(err)
	}
	return result, nil
}

// fail places an error at the magic's line, unless it has a place already.
func (call Call) fail(err error) error {
	if placed := new(session.Error); errors.As(err, &placed) {
		return err
	}
	return &session.Error{
		Kind: session.Failed, Message: err.Error(), Cause: err, Cell: call.Body.Name, Line: call.Body.FirstLine - 1,
		SourceLine: call.Name,
	}
}

// IsComplete says whether a console should run its input. A blank line ends a %% cell.
func (sh *Shell) IsComplete(source string) (status session.Completeness, indent string) {
	parts := split(session.Cell{Source: source}, sh.isVariable)
	if len(parts) == 0 {
		return session.Complete, ""
	}
	switch last := parts[len(parts)-1]; {
	case last.Name == "":
		return sh.Session.IsComplete(last.Body.Source)
	case last.takesCell() && (strings.TrimSpace(last.Body.Source) == "" || !strings.HasSuffix(strings.TrimRight(source, " \t"), "\n")):
		return session.Incomplete, ""
	}
	return session.Complete, ""
}
