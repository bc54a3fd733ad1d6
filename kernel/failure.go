package kernel

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// Why a cell's context is cancelled.
var (
	errInterrupted = errors.New("interrupted")
	errSuperseded  = errors.New("a newer run has taken its place")
)

const (
	red   = "\x1b[31m"
	faint = "\x1b[2m"
	reset = "\x1b[0m"
)

// describeFailure turns an error into what Jupyter shows: the message, and the line of the cell with a mark under the place.
func describeFailure(ctx context.Context, err error) output.Event {
	e := session.Error{Kind: session.Failed, Message: err.Error()}
	if placed := new(session.Error); errors.As(err, &placed) {
		e = *placed
	}
	if ctx.Err() != nil && (e.Kind == session.Interrupted || errors.Is(err, ctx.Err())) {
		e.Kind, e.Message = session.Interrupted, context.Cause(ctx).Error()
	}
	lines := []string{red + string(e.Kind) + reset + ": " + e.Message}
	if e.Line > 0 {
		gutter := fmt.Sprintf("cell %s, line %d | ", e.Cell, e.Line)
		lines = append(lines, faint+gutter+reset+expandTabs(e.SourceLine))
		if e.Column > 0 && e.Column <= len(e.SourceLine)+1 {
			indent := len([]rune(gutter + expandTabs(e.SourceLine[:e.Column-1])))
			lines = append(lines, strings.Repeat(" ", indent)+red+"^"+reset)
		}
	}
	return output.Event{Kind: output.Error, Name: string(e.Kind), Text: e.Message, Traceback: append(lines, e.Traceback...)}
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }
