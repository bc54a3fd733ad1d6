package magic

import (
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

func (call Call) takesCell() bool { return strings.HasPrefix(call.Name, "%%") }

// split cuts a cell into magics and stretches of Go, which are Calls with no name.
func split(cell session.Cell, isVariable func(string) bool) []Call {
	var parts []Call
	cell.FirstLine = max(cell.FirstLine, 1)
	for {
		at := nextMagic(cell.Source, isVariable)
		code := cell
		code.Source = cell.Source[:at]
		if strings.TrimSpace(code.Source) != "" {
			parts = append(parts, Call{Body: code})
		}
		if at == len(cell.Source) {
			return parts
		}
		line, rest, _ := strings.Cut(cell.Source[at:], "\n")
		cell.Source, cell.FirstLine = rest, cell.FirstLine+strings.Count(code.Source, "\n")+1
		call := parseLine(line)
		call.Body = cell
		if call.takesCell() {
			return append(parts, call)
		}
		call.Body.Source = ""
		parts = append(parts, call)
	}
}

func parseLine(line string) Call {
	end := strings.IndexFunc(line+" ", unicode.IsSpace)
	if line[0] == '!' {
		end = 1
	}
	return Call{Name: line[:end], Args: strings.TrimSpace(line[end:])}
}

// nextMagic returns the offset of the first % or ! that starts a line where a statement of the cell could start, or else
// the length of the source.
func nextMagic(source string, isVariable func(string) bool) int {
	if !strings.ContainsAny(source, "%!") {
		return len(source)
	}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, 0)
	depth, previous := 0, token.SEMICOLON
	for {
		pos, tok, _ := s.Scan()
		switch tok {
		case token.EOF:
			return len(source)
		case token.REM, token.NOT:
			at := file.Offset(pos)
			if depth == 0 && previous == token.SEMICOLON && startsLine(source, at) && !isNegation(source[at:], isVariable) {
				return at
			}
		}
		depth, previous = depth+nesting(tok), tok
	}
}

// nesting is 1 for an opening bracket and -1 for a closing one.
func nesting(tok token.Token) int {
	switch tok {
	case token.LPAREN, token.LBRACE, token.LBRACK:
		return 1
	case token.RPAREN, token.RBRACE, token.RBRACK:
		return -1
	}
	return 0
}

func startsLine(source string, at int) bool {
	before := strings.TrimRight(source[:at], " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// isNegation tells Go's !done, where done is a variable, from the command !ls.
func isNegation(source string, isVariable func(string) bool) bool {
	line, _, _ := strings.Cut(source, "\n")
	if line[0] != '!' || !isVariable(line[1:1+wordLength(line[1:])]) {
		return false
	}
	_, err := parser.ParseExpr(line)
	return err == nil
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordLength is the length of the identifier that text starts with.
func wordLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, isWordRune)) }

// wordStart is the offset of the identifier that text ends with.
func wordStart(text string) int { return len(strings.TrimRightFunc(text, isWordRune)) }
