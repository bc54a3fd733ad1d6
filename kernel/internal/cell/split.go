package cell

import (
	"go/scanner"
	"go/token"
)

// lexeme is a token with its byte offset and its nesting depth. A bracket has the depth of its surroundings.
type lexeme struct {
	tok           token.Token
	text          string
	offset, depth int
}

// scan returns the tokens of text, without comments, ending with EOF. It passes errors to report, which may be nil.
func scan(text string, report scanner.ErrorHandler) []lexeme {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), report, 0)
	var list []lexeme
	for depth := 0; ; {
		pos, tok, literal := s.Scan()
		if tok == token.RPAREN || tok == token.RBRACK || tok == token.RBRACE {
			depth--
		}
		list = append(list, lexeme{tok, literal, file.Offset(pos), depth})
		switch tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.EOF:
			return list
		}
	}
}

// span is a range of bytes in a cell.
type span struct{ start, end int }

// declarations finds the package clause, imports, constants, types and functions among a cell's statements.
func declarations(tokens []lexeme) []span {
	var spans []span
	for len(tokens) > 1 {
		n := 0
		for tokens[n].tok != token.EOF && (tokens[n].tok != token.SEMICOLON || tokens[n].depth != 0) {
			n++
		}
		if startsDeclaration(tokens[:n]) {
			spans = append(spans, span{tokens[0].offset, tokens[n].offset})
		}
		tokens = tokens[n+1:]
	}
	return spans
}

func startsDeclaration(statement []lexeme) bool {
	if len(statement) == 0 {
		return false
	}
	switch statement[0].tok {
	case token.PACKAGE, token.IMPORT, token.CONST, token.TYPE:
		return true
	case token.FUNC:
		// Only a declaration has a name, after the receiver if there is one, that is followed by parameters.
		var outer []token.Token
		for _, t := range statement[1:] {
			if t.depth == 0 && len(outer) < 4 {
				outer = append(outer, t.tok)
			}
		}
		return len(outer) > 0 && outer[0] == token.IDENT ||
			len(outer) == 4 && outer[2] == token.IDENT && outer[3] == token.LPAREN
	}
	return false
}
