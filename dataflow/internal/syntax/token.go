package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word
	quotedName
	stringLiteral
	number
	mark
)

type token struct {
	Span
	kind tokenKind
	// key is a word in lower case or a mark, and is empty for the other kinds, so that they never match a keyword.
	key string
}

// marks lists the longer ones first. Some are known only so that they can be refused by name.
var marks = []string{"->>", "<=>", "::", "<=", ">=", "<>", "!=", "==", "||", "//", "**", "->", "=>", ":=", "<<", ">>", "&&", "!~"}

const singleMarks = "(),.;+-*/%=<>[]{}:?^~&|!@#$"

// scan cuts the text into tokens, the last of which is endOfText.
func (p *parser) scan() {
	text := p.text
	p.tokens = make([]token, 0, min(len(text)/3+2, 1024))
	for at := p.skipBlank(0); at < len(text) && p.err == nil; {
		t := token{Span: Span{Start: at}}
		switch c := text[at]; {
		case c == '\'':
			t.kind, t.End = stringLiteral, p.scanQuoted(at)
		case c == '"' || c == '`':
			t.kind, t.End = quotedName, p.scanQuoted(at)
		case isDigit(c) || c == '.' && at+1 < len(text) && isDigit(text[at+1]):
			t.kind, t.End = number, p.scanNumber(at)
		case strings.IndexByte(singleMarks, c) >= 0:
			t.kind, t.key = mark, markAt(text[at:])
			t.End = at + len(t.key)
		default:
			t.kind, t.End = word, endOfWord(text, at)
			if t.End == at {
				r, _ := utf8.DecodeRuneInString(text[at:])
				p.failAt(at, "unexpected character %q", r)
			}
			t.key = strings.ToLower(text[at:t.End])
		}
		p.tokens = append(p.tokens, t)
		at = p.skipBlank(t.End)
	}
	if p.err != nil {
		p.tokens = p.tokens[:0]
	}
	end := len(strings.TrimRightFunc(text, unicode.IsSpace))
	p.tokens = append(p.tokens, token{Span: Span{end, end}})
	p.next = 0
}

func markAt(text string) string {
	if len(text) > 1 && strings.IndexByte(":=<>|/*&~", text[1]) >= 0 {
		for _, m := range marks {
			if strings.HasPrefix(text, m) {
				return m
			}
		}
	}
	return text[:1]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func endOfWord(text string, at int) int {
	for i, r := range text[at:] {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) {
			return at + i
		}
	}
	return len(text)
}

// skipBlank returns where the first token at or after at starts.
func (p *parser) skipBlank(at int) int {
	for at < len(p.text) {
		rest := p.text[at:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case unicode.IsSpace(r) || r == '\uFEFF':
			at += size
		case strings.HasPrefix(rest, "--"):
			end := strings.IndexAny(rest, "\r\n")
			if end < 0 {
				return len(p.text)
			}
			at += end
		case strings.HasPrefix(rest, "/*"):
			at = p.skipComment(at)
		default:
			return at
		}
	}
	return at
}

// skipComment passes a block comment, which may hold others.
func (p *parser) skipComment(start int) int {
	depth := 0
	for at := start; at+1 < len(p.text); at++ {
		switch p.text[at : at+2] {
		case "/*":
			depth, at = depth+1, at+1
		case "*/":
			if depth, at = depth-1, at+1; depth == 0 {
				return at + 1
			}
		}
	}
	p.failAt(start, "the comment is never closed")
	return len(p.text)
}

func (p *parser) scanQuoted(start int) int {
	quote := p.text[start]
	for at := start + 1; at < len(p.text); at++ {
		if p.text[at] != quote {
			continue
		}
		if at++; at == len(p.text) || p.text[at] != quote {
			return at
		}
	}
	p.failAt(start, "the quote %c is never closed", quote)
	return len(p.text)
}

func (p *parser) scanNumber(at int) int {
	text := p.text
	digits := func(from int) int {
		for from < len(text) && isDigit(text[from]) {
			from++
		}
		return from
	}
	if at = digits(at); at < len(text) && text[at] == '.' {
		at = digits(at + 1)
	}
	if at+1 < len(text) && text[at]|0x20 == 'e' {
		exponent := at + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if end := digits(exponent); end > exponent {
			at = end
		}
	}
	if endOfWord(text, at) > at {
		p.failAt(at, "a number cannot run into a word; put a name that starts with a digit in double quotes")
	}
	return at
}

// value returns the name or the string that a token spells.
func (p *parser) value(t *token) string {
	text := p.text[t.Start:t.End]
	if t.kind != quotedName && t.kind != stringLiteral {
		return text
	}
	quote, inner := text[:1], text[1:len(text)-1]
	if !strings.Contains(inner, quote) {
		return inner
	}
	return strings.ReplaceAll(inner, quote+quote, quote)
}
