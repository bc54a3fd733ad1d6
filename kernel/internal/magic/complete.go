package magic

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

// maxMatches keeps the list short enough to send and to draw, even for a frame with thousands of columns.
const maxMatches = 500

// place is the part of a cell that a cursor is in.
type place struct {
	call Call
	// start is the offset of the call's body in the cell; onLine says that the cursor is on the magic's own line, which starts
	// there instead.
	start  int
	onLine bool
}

func (sh *Shell) locate(source string, pos int) place {
	start := 0
	for {
		rest := source[start:]
		at := nextMagic(rest, sh.isVariable)
		if pos < start+at || at == len(rest) {
			return place{call: Call{Body: session.Cell{Source: rest[:at]}}, start: start}
		}
		line, body, _ := strings.Cut(rest[at:], "\n")
		call := parseLine(line)
		if pos <= start+at+len(line) {
			return place{call: call, start: start + at, onLine: true}
		}
		start += at + len(line) + 1
		if m, _ := find(call.Name); call.takesCell() && !m.WrapsCell {
			call.Body.Source = body
			return place{call: call, start: start}
		}
	}
}

// Complete lists what fits at the byte offset pos of source.
func (sh *Shell) Complete(ctx context.Context, source string, pos int) session.Completion {
	p := sh.locate(source, pos)
	at := pos - p.start
	found := session.Completion{Start: at, End: at}
	switch m, _ := find(p.call.Name); {
	case p.onLine:
		found = sh.completeLine(p.call, source[p.start:pos])
	case p.call.Name == "":
		found = sh.completeGo(ctx, p.call.Body.Source, at)
	case m.Complete != nil:
		found = m.Complete(ctx, sh, p.call, at)
	}
	found.Start, found.End, found.Matches = found.Start+p.start, found.End+p.start, found.Matches[:min(len(found.Matches), maxMatches)]
	return found
}

// Inspect describes the name at the byte offset pos of source.
func (sh *Shell) Inspect(source string, pos int) (session.Help, bool) {
	p := sh.locate(source, pos)
	body, at := p.call.Body.Source, pos-p.start
	switch {
	case p.onLine:
		m, err := find(p.call.Name)
		return session.Help{Signature: m.synopsis(), Doc: m.Summary}, err == nil
	case p.call.Name == "":
		if literal, inside := stringAt(body, at); inside {
			if help, found := sh.inspectSQL(body[literal.start:], at-literal.start, literal.statement); found {
				return help, true
			}
		}
		return sh.Session.Inspect(body, at)
	case p.call.Name == sqlMagic:
		return sh.inspectSQL(body, at, body)
	}
	return session.Help{}, false
}

// completeLine completes the magic's line as far as it is typed.
func (sh *Shell) completeLine(call Call, typed string) session.Completion {
	word := strings.LastIndexAny(typed, " \t") + 1
	var candidates []session.Match
	switch {
	case call.Name == "%cd" && word > 0, call.Name == "!":
		return completePath(typed, min(max(word, 1), len(typed)))
	case word == 0:
		for _, m := range table() {
			candidates = append(candidates, session.Match{Text: m.Name, Kind: "magic", Signature: m.Usage})
		}
	default:
		candidates = slices.Concat(sh.variablesWhere(isFrame, "frame"), sh.variablesWhere(isConnection, "connection"))
	}
	return narrow(typed, word, candidates)
}

// narrow keeps the candidates that start as typed[start:] does, in any case and whether or not they are quoted.
func narrow(typed string, start int, candidates []session.Match) session.Completion {
	found := session.Completion{Start: start, End: len(typed)}
	prefix, seen := strings.ToLower(typed[start:]), map[string]bool{}
	for _, c := range candidates {
		if !seen[c.Text] && strings.HasPrefix(strings.ToLower(strings.TrimLeft(c.Text, `\"`)), prefix) {
			seen[c.Text] = true
			found.Matches = append(found.Matches, c)
		}
	}
	return found
}

// completePath completes the path that typed[start:] begins.
func completePath(typed string, start int) session.Completion {
	dir, base := filepath.Split(typed[start:])
	entries, _ := os.ReadDir(filepath.Clean(dir))
	var candidates []session.Match
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if base != "" || name[0] != '.' {
			candidates = append(candidates, session.Match{Text: name, Kind: "path"})
		}
	}
	return narrow(typed, len(typed)-len(base), candidates)
}

func (sh *Shell) variablesWhere(wanted func(any) bool, kind string) (matches []session.Match) {
	for _, v := range sh.Session.Variables() {
		if wanted(v.Value) {
			matches = append(matches, session.Match{Text: v.Name, Kind: kind})
		}
	}
	return matches
}
