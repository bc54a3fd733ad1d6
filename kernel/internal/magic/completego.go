package magic

import (
	"context"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

// literal is a Go string that a cursor is in.
type literal struct {
	// start is the offset of the first byte after the quote.
	start int
	// statement is the text of the statement so far; receiver and method are the x and f of the nearest open call x.f(.
	statement        string
	receiver, method string
}

// stringAt finds the string, closed or not, that holds the byte offset pos.
func stringAt(source string, pos int) (found literal, inside bool) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, pos)
	unterminated := -1
	s.Init(file, []byte(source[:pos]), func(at token.Position, message string) {
		if strings.HasSuffix(message, "string literal not terminated") {
			unterminated = at.Offset
		}
	}, 0)
	var recent [3]string // the tokens before this one
	calls := []literal{{}}
	statement := 0
	for {
		p, tok, text := s.Scan()
		at := file.Offset(p)
		switch tok {
		case token.EOF:
			return literal{}, false
		case token.SEMICOLON:
			statement = at
		case token.LPAREN:
			calls = append(calls, literal{receiver: recent[0], method: recent[2]})
		case token.RPAREN:
			calls = calls[:max(len(calls)-1, 1)]
		case token.STRING:
			if at == unterminated && (text[0] == '`' || !strings.Contains(source[at:pos], "\n")) {
				found = calls[len(calls)-1]
				found.start, found.statement = at+1, source[statement:pos]
				return found, true
			}
		}
		recent = [3]string{recent[1], recent[2], text}
	}
}

// completeGo leaves Go to the session, and completes the paths, tables and expressions in its strings.
func (sh *Shell) completeGo(ctx context.Context, source string, pos int) session.Completion {
	l, inside := stringAt(source, pos)
	if !inside || strings.HasPrefix(strings.TrimSpace(l.statement), "import") {
		return sh.Session.Complete(source, pos)
	}
	typed := source[:pos]
	receiver, _ := sh.Session.Lookup(l.receiver)
	var found session.Completion
	switch {
	case receiver == nil && (l.receiver == "files" || l.receiver == "os"), l.method == "Save":
		return completePath(typed, l.start)
	case receiver == nil && l.receiver == "fmt":
		return session.Completion{Start: pos, End: pos}
	case isConnection(receiver):
		return narrow(typed, l.start+nameStart(typed[l.start:]), tablesOf(ctx, receiver))
	case l.method == "SQL":
		found = sh.completeQuery(ctx, typed[l.start:], source[l.start:])
	default:
		found = sh.completeExpression(typed[l.start:], l.statement)
	}
	found.Start, found.End = found.Start+l.start, found.End+l.start
	if source[l.start-1] == '"' {
		for i, m := range found.Matches {
			found.Matches[i].Text = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(m.Text)
		}
	}
	return found
}
