package syntax

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// parser keeps its first error and from then on sees only the end of the text, so its methods return no errors.
type parser struct {
	text       string
	tokens     []token
	next       int
	depth      int
	parameters int
	err        error
}

// Parsed tells of a text beyond its tree.
type Parsed struct {
	Text string
	// Parameters counts the ? marks.
	Parameters int
}

func parse[T any](text string, read func(*parser) T) (T, Parsed, error) {
	var none T
	if len(text) > MaxText {
		return none, Parsed{}, fmt.Errorf("the text has %d bytes, and the limit is %d; pass long values as parameters", len(text), MaxText)
	}
	if !utf8.ValidString(text) {
		return none, Parsed{}, errors.New("the text is not valid UTF-8")
	}
	p := &parser{text: text}
	p.scan()
	tree := read(p)
	if p.peek().kind != endOfText {
		p.unexpected("")
	}
	if p.err != nil {
		return none, Parsed{}, p.err
	}
	return tree, Parsed{Text: text, Parameters: p.parameters}, nil
}

// ParseExpr parses one expression.
func ParseExpr(text string) (Expr, Parsed, error) { return parse(text, (*parser).expr) }

// ParseExprs parses one or more expressions with commas between them.
func ParseExprs(text string) ([]Expr, Parsed, error) { return parse(text, (*parser).exprs) }

// ParseItems parses a list of `expr AS name`, which may be empty.
func ParseItems(text string) ([]Item, Parsed, error) {
	return parse(text, func(p *parser) []Item {
		if p.peek().kind == endOfText {
			return nil
		}
		return p.items(false)
	})
}

// ParseOrder parses the keys of an ORDER BY.
func ParseOrder(text string) ([]Order, Parsed, error) { return parse(text, (*parser).orders) }

// ParseNames parses a list of bare or quoted names, which may be empty.
func ParseNames(text string) ([]string, error) {
	names, _, err := parse(text, func(p *parser) []string {
		if p.peek().kind == endOfText {
			return nil
		}
		return list(p, p.name)
	})
	return names, err
}

// ParseStatement parses one query, which may end with a semicolon.
func ParseStatement(text string) (Statement, Parsed, error) { return parse(text, (*parser).statement) }

func (p *parser) failAt(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{Text: p.text, Offset: offset, Err: fmt.Errorf(format, args...)}
	}
	p.next = len(p.tokens) - 1
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.peek().Start, format, args...) }

// unexpected fails at the next token. Wanted, unless empty, says what should have stood there.
func (p *parser) unexpected(wanted string) {
	t := p.peek()
	found := fmt.Sprintf("%.40q", p.text[t.Start:t.End])
	if t.kind == endOfText {
		found = "the end"
	}
	switch refusal, known := unsupported[t.key]; {
	case known:
		p.fail("%s", refusal)
	case wanted == "":
		p.fail("unexpected %s", found)
	default:
		p.fail("expected %s, found %s", wanted, found)
	}
}

func (p *parser) peek() *token { return &p.tokens[p.next] }

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) take() *token {
	t := p.peek()
	if t.kind != endOfText {
		p.next++
	}
	return t
}

// sees reports whether the given keywords and marks come next.
func (p *parser) sees(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	return true
}

// accept consumes the given keywords and marks if they all come next.
func (p *parser) accept(keys ...string) bool {
	if !p.sees(keys...) {
		return false
	}
	p.next += len(keys)
	return true
}

func (p *parser) expect(key string) {
	if !p.accept(key) {
		p.unexpected(`"` + key + `"`)
	}
}

// since returns the span from start to the last token that was consumed.
func (p *parser) since(start int) Span {
	return Span{start, max(start, p.tokens[max(p.next-1, 0)].End)}
}

// descend counts one more level. The caller restores p.depth.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxDepth {
		p.fail("the text is nested more than %d deep", MaxDepth)
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func isName(t *token) bool { return t.kind == word || t.kind == quotedName }

// name reads a name where any word is one.
func (p *parser) name() string {
	if !isName(p.peek()) {
		p.unexpected("a name")
	}
	return p.value(p.take())
}

func (p *parser) columnName() *Name {
	span := p.peek().Span
	return &Name{Span: span, Parts: []string{p.name()}}
}

// list reads one or more things with commas between them.
func list[T any](p *parser, read func() T) []T {
	all := []T{read()}
	for p.accept(",") {
		all = append(all, read())
	}
	return all
}

func parenthesised[T any](p *parser, read func() T) []T {
	p.expect("(")
	all := list(p, read)
	p.expect(")")
	return all
}
