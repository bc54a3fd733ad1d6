package cell

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Word returns the bounds of the identifier that touches an offset, which are equal if there is none.
func Word(text string, offset int) (start, end int) {
	return len(strings.TrimRightFunc(text[:offset], inIdentifier)), offset + len(identifierAt(text[offset:]))
}

// Called returns an offset within the name of the innermost function whose call is still open at the end of text.
func Called(text string) (offset int, ok bool) {
	tokens := scan(text, nil)
	depth := tokens[len(tokens)-1].depth
	for i := len(tokens) - 1; i > 0; i-- {
		if t := tokens[i]; t.depth < depth {
			if t.tok == token.LPAREN && tokens[i-1].tok == token.IDENT {
				return tokens[i-1].offset, true
			}
			depth = t.depth
		}
	}
	return 0, false
}

// ImportPrefix returns where the path starts, if text ends within the quotes of an import.
func ImportPrefix(text string) (offset int, ok bool) {
	tokens := scan(text, nil)
	spans := declarations(tokens)
	if len(spans) == 0 {
		return 0, false
	}
	last := spans[len(spans)-1]
	quote := strings.LastIndexByte(text, '"')
	return quote + 1, last.end == len(text) && strings.HasPrefix(text[last.start:], "import") && strings.Count(text[last.start:], `"`)%2 == 1
}

// Unfinished reports whether text needs more lines, and how many brackets are open.
func Unfinished(text string) (unfinished bool, depth int) {
	tokens := scan(text, func(_ token.Position, message string) {
		unfinished = unfinished || message == "raw string literal not terminated" || message == "comment not terminated"
	})
	n := len(tokens)
	depth = tokens[n-1].depth
	return unfinished || depth > 0 || n > 1 && tokens[n-2].tok != token.SEMICOLON && tokens[n-2].tok.IsOperator(), max(depth, 0)
}

// Parses reports whether text is a cell without a syntax error.
func Parses(text string) bool {
	p, err := split(&cellrt.Source{Text: text})
	if err == nil {
		_, err = parse(token.NewFileSet(), p.source, p.body)
	}
	return err == nil
}

const marker = "_cursor_"

// Candidates lists what the identifier from start to end of an unfinished cell could be, by name.
// The flag says that it follows a dot.
func (n *Notebook) Candidates(text string, start, end int) (list []types.Object, selected bool) {
	before := text[:start] + marker
	tokens := scan(before, nil)
	at := slices.IndexFunc(tokens, func(t lexeme) bool { return t.offset == start && t.text == marker })
	if at < 0 {
		return nil, true // It is in a string or a comment.
	}
	selected = at > 0 && tokens[at-1].tok == token.PERIOD
	for _, guess := range repairs(before, text[end:], tokens[:at+1]) {
		a := n.probe(guess)
		if a == nil {
			continue
		}
		found := a.candidates()
		for _, name := range slices.Sorted(maps.Keys(found)) {
			list = append(list, found[name])
		}
		return list, selected
	}
	return nil, selected
}

// repairs lists ways to make a whole cell of the text before the cursor, the most faithful first.
func repairs(before, after string, tokens []lexeme) []string {
	var closers []string
	for _, t := range tokens {
		switch t.tok {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			closers = slices.Insert(closers, 0, (t.tok - token.LPAREN + token.RPAREN).String())
		case token.RPAREN, token.RBRACK, token.RBRACE:
			closers = closers[min(1, len(closers)):]
		}
	}
	guesses := []string{before + after, before + strings.Join(closers, "")}
	for i := range min(len(closers), 8) + 1 { // The cursor may be in the header of an if or a for.
		guesses = append(guesses, before+strings.Join(closers[:i], "")+" {}"+strings.Join(closers[i:], ""))
	}
	first := len(tokens) - 1
	for first >= 2 && tokens[first-1].tok == token.PERIOD && tokens[first-2].tok == token.IDENT {
		first -= 2
	}
	return append(guesses, before[tokens[first].offset:])
}

// probe checks a cell for the sake of its types, whatever its errors. It returns nil if the cell does not parse.
func (n *Notebook) probe(text string) *attempt {
	pieces, err := split(&cellrt.Source{Text: text})
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel() // Nothing may be downloaded or built.
	p := &plan{notebook: n, cell: pieces, imports: map[string]*Binding{}}
	for _, spec := range pieces.imports {
		_ = p.load(ctx, spec)
	}
	p.restart()
	a, _ := p.attempt()
	return a
}

func (a *attempt) candidates() map[string]types.Object {
	codes := []*Code{a.unit.Body}
	for _, d := range a.unit.Decls {
		codes = append(codes, d.Code)
	}
	for _, code := range codes {
		for node := range ast.Preorder(code.tree) {
			if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == marker {
				return a.members(selector.X)
			}
			if name, ok := node.(*ast.Ident); ok && name.Name == marker {
				return a.visible(name.Pos(), code == a.unit.Body)
			}
		}
	}
	return nil
}

func (a *attempt) members(x ast.Expr) map[string]types.Object {
	found := map[string]types.Object{}
	add := func(object types.Object) {
		if object != nil && (object.Exported() || object.Pkg() == a.notebook.Package) {
			found[object.Name()] = object
		}
	}
	name, _ := x.(*ast.Ident)
	if pkg, ok := a.info.Uses[name].(*types.PkgName); ok {
		for _, member := range pkg.Imported().Scope().Names() {
			add(pkg.Imported().Scope().Lookup(member))
		}
		return found
	}
	t := a.info.TypeOf(x)
	if t == nil {
		return nil
	}
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		add(method.Obj())
	}
	seen := map[*types.Struct]bool{}
	for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
		inner := queue[0].Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if structure, ok := inner.(*types.Struct); ok && !seen[structure] && len(seen) < 100 {
			seen[structure] = true
			for field := range structure.Fields() {
				member, _, _ := types.LookupFieldOrMethod(t, true, a.notebook.Package, field.Name())
				if add(member); field.Embedded() {
					queue = append(queue, field.Type())
				}
			}
		}
	}
	return found
}

func (a *attempt) visible(pos token.Pos, inStatements bool) map[string]types.Object {
	found := map[string]types.Object{}
	for _, name := range types.Universe.Names() {
		found[name] = types.Universe.Lookup(name)
	}
	for name, path := range symbols.Predeclared() { // They are loaded only when they are used.
		found[name] = types.NewPkgName(token.NoPos, a.notebook.Package, name, types.NewPackage(path, name))
	}
	found["ctx"] = a.lookup("ctx").Object
	layers := []map[string]*Binding{a.notebook.names, a.unit.names}
	if !inStatements {
		layers = append(layers, a.variables)
	}
	for _, layer := range layers {
		for name, b := range layer {
			found[name] = b.Object
		}
	}
	locals := slices.Concat(slices.Collect(maps.Values(a.info.Defs)), slices.Collect(maps.Values(a.info.Implicits)))
	locals = slices.DeleteFunc(locals, func(o types.Object) bool {
		return o == nil || o.Parent() == nil || o.Pos() > pos || !o.Parent().Contains(pos)
	})
	slices.SortFunc(locals, func(x, y types.Object) int { return int(x.Pos() - y.Pos()) })
	for _, object := range locals {
		found[object.Name()] = object
	}
	maps.DeleteFunc(found, func(name string, o types.Object) bool { return name == "_" || name == marker || o.Type() == nil })
	return found
}

// Comment returns the lines of comment just above a place, with their slashes.
func Comment(place cellrt.Place) string {
	lines := strings.SplitAfter(place.Source.Text, "\n")
	end := min(place.Line, len(lines)) - 1
	start := end
	for start > 0 && strings.HasPrefix(strings.TrimSpace(lines[start-1]), "//") {
		start--
	}
	return strings.Join(lines[start:end], "")
}

// Doc returns the comment on something that the notebook has declared.
func (n *Notebook) Doc(object types.Object) string {
	for _, b := range n.names {
		for _, d := range b.decls() {
			if d.Kind == Method && d.Info.Defs[d.Name()] == object || d == b.Decl && b.Object == object {
				return strings.TrimPrefix(strings.ReplaceAll("\n"+Comment(d.part.place), "\n// ", "\n"), "\n")
			}
		}
	}
	return ""
}
