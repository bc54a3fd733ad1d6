package cell

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols/api"
)

// MaxSource is the size of the largest cell, in bytes.
const MaxSource = 4 << 20

// Code is a piece of a cell, parsed as a Go file and checked.
type Code struct {
	Source *cellrt.Source
	Info   *types.Info
	// Refs holds the notebook's names that the code declares or uses.
	Refs map[types.Object]*Binding

	text string
	file *token.File
	tree *ast.File
}

// Place turns a position in the code into one in the cell.
func (c *Code) Place(pos token.Pos) cellrt.Place {
	p := c.file.Position(pos)
	return cellrt.Place{Source: c.Source, Line: min(p.Line, strings.Count(c.Source.Text, "\n")+1), Column: p.Column}
}

// Line is the line of Place, and cheap.
func (c *Code) Line(pos token.Pos) int { return c.file.Position(pos).Line }

// Text returns the source between two positions.
func (c *Code) Text(from, to token.Pos) string { return c.text[c.file.Offset(from):c.file.Offset(to)] }

func (c *Code) contains(pos token.Pos) bool {
	return int(pos) >= c.file.Base() && int(pos) <= c.file.Base()+c.file.Size()
}

const header = "package main;"

// parse reads text, in which line directives point into the source.
func parse(fset *token.FileSet, source *cellrt.Source, text string) (*Code, error) {
	text = header + text
	tree, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	code := &Code{Source: source, text: text, file: fset.File(tree.FileStart), tree: tree}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		first := slices.MinFunc(list, func(a, b *scanner.Error) int { return a.Pos.Offset - b.Pos.Offset })
		return code, Problems{{code.Place(code.file.Pos(first.Pos.Offset)), first.Msg}}
	}
	return code, err
}

// Kind is the sort of thing that a name stands for.
type Kind int

// The kinds of name. Method is the kind of a declaration only.
const (
	Package Kind = iota
	Variable
	Constant
	Alias
	Type
	Function
	Generic // a generic function
	Method
)

// part is the text of one declaration. It is parsed afresh whenever it is checked.
type part struct {
	source   *cellrt.Source
	text     string // for the parser
	plain    string // as it was typed
	kind     Kind
	names    []string
	receiver string
	place    cellrt.Place
}

// importSpec is one import. Its name is empty unless the cell gives one.
type importSpec struct {
	name, path string
	place      cellrt.Place
}

// pieces is a cell taken apart.
type pieces struct {
	source   *cellrt.Source
	imports  []importSpec
	parts    []*part
	body     string // a function that holds the statements
	calls    int    // how many statements at the end call init and main
	lines    []int  // the offset of each line
	initials []string
	main     string
}

// excerpt returns a range of the cell with a directive that keeps its position.
func (p *pieces) excerpt(from, to int) string {
	place := p.place(from)
	return fmt.Sprintf("/*line :%d:%d*/%s", place.Line, place.Column, p.source.Text[from:to])
}

func (p *pieces) place(offset int) cellrt.Place {
	line := sort.SearchInts(p.lines, offset+1)
	return cellrt.Place{Source: p.source, Line: line, Column: offset - p.lines[line-1] + 1}
}

func (p *pieces) problem(offset int, message string) error {
	return Problems{{p.place(offset), message}}
}

var embedDirective = regexp.MustCompile(`(?m)^\s*//go:embed .*\n\s*var `)

// split takes a cell apart. After a syntax error in a declaration it returns the other pieces too.
func split(source *cellrt.Source) (*pieces, error) {
	text := source.Text
	p := &pieces{source: source, lines: []int{0}}
	if len(text) > MaxSource {
		return p, p.problem(0, fmt.Sprintf("the cell is larger than %d MB; read the data from a file", MaxSource>>20))
	}
	for i := range len(text) {
		if text[i] == '\n' {
			p.lines = append(p.lines, i+1)
		}
	}
	var problems []error
	tokens := scan(text, func(pos token.Position, message string) { problems = append(problems, p.problem(pos.Offset, message)) })
	problems = append(problems, p.checkNesting(tokens))
	if at := embedDirective.FindStringIndex(text); at != nil {
		problems = append(problems, p.problem(at[0], "a cell cannot embed files; use os.ReadFile"))
	}

	var body strings.Builder
	end := 0
	for _, s := range declarations(tokens) {
		body.WriteString(p.excerpt(end, s.start))
		end = s.end
		problems = append(problems, p.add(s))
	}
	body.WriteString(p.excerpt(end, len(text)))
	if p.main != "" {
		p.initials = append(p.initials, p.main)
	}
	p.calls = len(p.initials)
	p.body = "func _() {" + body.String() + "\n" + strings.Join(p.initials, "\n") + "}"
	for _, err := range problems {
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

const maxNesting = 200

func (p *pieces) checkNesting(tokens []lexeme) error {
	var open []lexeme
	for _, t := range tokens {
		switch t.tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			if open = append(open, t); len(open) > maxNesting {
				return p.problem(t.offset, fmt.Sprintf("brackets nest more than %d deep", maxNesting))
			}
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if len(open) == 0 {
				return p.problem(t.offset, fmt.Sprintf("unexpected %s", t.tok))
			}
			if last := open[len(open)-1]; t.tok-token.RPAREN != last.tok-token.LPAREN {
				return p.problem(t.offset, fmt.Sprintf("unexpected %s: the %s on line %d is still open",
					t.tok, last.tok, p.place(last.offset).Line+p.source.LineOffset))
			}
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return p.problem(last.offset, fmt.Sprintf("this %s is never closed", last.tok))
	}
	return nil
}

// add records the declaration in a span.
func (p *pieces) add(s span) error {
	plain := p.source.Text[s.start:s.end]
	if strings.HasPrefix(plain, "package") {
		if _, err := parser.ParseFile(token.NewFileSet(), "", plain, 0); err != nil {
			return p.problem(s.start, "expected a name after package")
		}
		return nil
	}
	text := p.excerpt(s.start, s.end)
	code, err := parse(token.NewFileSet(), p.source, text)
	if err != nil {
		return err
	}
	offset := func(pos token.Pos) int { return code.file.Offset(pos) - len(code.text) + s.end }
	addPart := func(kind Kind, keyword string, node ast.Node, names ...*ast.Ident) *part {
		from, to := offset(node.Pos()), offset(node.End())
		added := &part{source: p.source, kind: kind, text: keyword + p.excerpt(from, to),
			plain: keyword + p.source.Text[from:to], place: p.place(from)}
		for _, name := range names {
			added.names = append(added.names, name.Name)
		}
		p.parts = append(p.parts, added)
		return added
	}

	switch decl := code.tree.Decls[0].(type) {
	case *ast.FuncDecl:
		name := decl.Name.Name
		switch {
		case decl.Body == nil:
			return p.problem(s.start, "missing function body")
		case decl.Recv != nil:
			addPart(Method, "", decl, decl.Name).receiver = api.Receiver(decl)
		case name == "main" || name == "init":
			if decl.Type.TypeParams != nil || decl.Type.Params.NumFields()+decl.Type.Results.NumFields() > 0 {
				return p.problem(s.start, "func "+name+" must have no arguments and no return values")
			}
			// They run once, as statements, and keep their variables to themselves.
			call := p.excerpt(s.start, s.start) + "func() " + p.excerpt(offset(decl.Body.Pos()), offset(decl.End())) + "()"
			if name == "init" {
				p.initials = append(p.initials, call)
			} else if p.main != "" {
				return p.problem(s.start, "main redeclared in this cell")
			} else {
				p.main = call
			}
		case decl.Type.TypeParams != nil:
			addPart(Generic, "", decl, decl.Name)
		default:
			addPart(Function, "", decl, decl.Name)
		}
	case *ast.GenDecl:
		var constants []*ast.Ident
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.ImportSpec:
				added := importSpec{place: p.place(offset(spec.Pos()))}
				added.path, _ = strconv.Unquote(spec.Path.Value)
				if spec.Name != nil {
					added.name = spec.Name.Name
				}
				p.imports = append(p.imports, added)
			case *ast.ValueSpec:
				constants = append(constants, spec.Names...)
			case *ast.TypeSpec:
				if spec.Assign.IsValid() {
					addPart(Alias, "type ", spec, spec.Name)
				} else {
					addPart(Type, "type ", spec, spec.Name)
				}
			}
		}
		if len(constants) > 0 {
			addPart(Constant, "", decl, constants...)
		}
	}
	return nil
}

// Problem is one reason why a cell does not compile.
type Problem struct {
	Place   cellrt.Place
	Message string
}

// Problems is the error for a cell that does not compile.
type Problems []Problem

func (p Problems) Error() string { return p[0].Message }
