package kernel

import (
	"errors"
	"fmt"
	"go/token"
	"strings"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/magic"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// errParameter marks a mistake on the command line, for which no file is overwritten.
var errParameter = errors.New("parameter")

// parameters are the values to assign once cell has run. Without values, cell is nil.
type parameters struct {
	cell   *ipynb.Cell
	values []parameter
}

type parameter struct{ name, text string }

func parseParameters(n *ipynb.Notebook, pairs []string) (p parameters, err error) {
	if len(pairs) == 0 {
		return p, nil
	}
	for i, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if !found || !token.IsIdentifier(name) {
			// The text is not repeated, as it may be a password.
			return p, fmt.Errorf("parameter %d is not of the form name=value", i+1)
		}
		p.values = append(p.values, parameter{name, text})
	}
	for _, c := range n.Cells {
		if !c.HasTag(ipynb.ParametersTag) || !isRunnable(c) {
			continue
		}
		if p.cell != nil {
			return p, fmt.Errorf("the notebook has more than one cell tagged %q", ipynb.ParametersTag)
		}
		p.cell = c
	}
	if p.cell == nil {
		return p, fmt.Errorf("parameters were given, but the notebook has no code cell tagged %q", ipynb.ParametersTag)
	}
	return p, nil
}

// apply assigns the values, and returns a cell that records them for the reader, without their secrets.
func (p parameters) apply(s *session.Session) (*ipynb.Cell, error) {
	lines := []string{"// Set on the command line."}
	for _, v := range p.values {
		if err := s.SetParameter(v.name, v.text); err != nil {
			return nil, fmt.Errorf("%w %s: %w", errParameter, v.name, err)
		}
		value, _ := s.Lookup(v.name)
		if shown := magic.Conceal(v.name, v.text); shown != v.text {
			lines = append(lines, fmt.Sprintf("// %s = %q", v.name, shown))
		} else {
			lines = append(lines, v.name+" = "+goLiteral(value))
		}
	}
	return &ipynb.Cell{
		Type: ipynb.Code, Source: ipynb.Text(strings.Join(lines, "\n")), Metadata: map[string]any{"tags": []any{ipynb.InjectedTag}},
	}, nil
}

func goLiteral(value any) string {
	if d, ok := value.(time.Duration); ok {
		return fmt.Sprintf("%d // %v", d, d)
	}
	return fmt.Sprintf("%#v", value)
}
