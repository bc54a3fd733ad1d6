package cell

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// attempt is one check of a cell with a fixed set of declarations. It has three passes, because the statements need
// the signatures of functions, whose bodies need the types of the variables that the statements declare.
type attempt struct {
	*plan
	fset      *token.FileSet
	info      *types.Info
	unit      *Unit
	variables map[string]*Binding // declared by the statements
	bindings  map[types.Object]*Binding
	problems  map[*Code]Problems
}

func (p *plan) attempt() (*attempt, error) {
	a := &attempt{
		plan: p, fset: token.NewFileSet(),
		info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Defs:       map[*ast.Ident]types.Object{},
			Uses:       map[*ast.Ident]types.Object{},
			Implicits:  map[ast.Node]types.Object{},
			Instances:  map[*ast.Ident]types.Instance{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
		unit:      &Unit{Package: p.notebook.Package, Blank: p.blank, notebook: p.notebook, names: map[string]*Binding{}},
		variables: map[string]*Binding{},
		bindings:  map[types.Object]*Binding{},
		problems:  map[*Code]Problems{},
	}
	for name, b := range p.imports {
		a.unit.names[name] = b
	}
	if err := a.parse(); err != nil {
		return nil, err
	}
	a.checkSignatures()
	a.moveVariables()
	a.checkStatements()
	a.checkBodies()
	a.resolve(a.unit.Body)
	for _, d := range a.unit.Decls {
		a.resolve(d.Code)
	}
	return a, nil
}

// lookup returns what a name means when the statements start.
func (a *attempt) lookup(name string) *Binding { return a.unit.Lookup(name) }

// latest returns what a name means when the statements have run.
func (a *attempt) latest(name string) *Binding {
	if b := a.variables[name]; b != nil {
		return b
	}
	return a.lookup(name)
}

func (a *attempt) parse() error {
	parts := a.parts()
	for _, part := range parts {
		code, err := parse(a.fset, part.source, part.text)
		if err != nil {
			return err
		}
		code.Info = a.info
		d := &Decl{Code: code, Kind: part.kind, Node: code.tree.Decls[0], part: part}
		if part.kind == Method && !definesType(parts, part.receiver) {
			return Problems{{part.place, "cannot define a method on " + part.receiver + ", which is not a type that a cell has defined"}}
		}
		if part.kind == Type || part.kind == Alias {
			a.shield(d.Node.(*ast.GenDecl).Specs[0].(*ast.TypeSpec))
		}
		if part.kind == Constant && !slices.Contains(a.cell.parts, part) {
			// The other constants of an earlier group may have been redefined since.
			for _, name := range d.declared() {
				if old := a.notebook.names[name.Name]; old == nil || old.Decl == nil || old.Decl.part != part || a.declares(name.Name, false) {
					name.Name = "_"
				}
			}
		}
		a.unit.Decls = append(a.unit.Decls, d)
	}
	body, err := parse(a.fset, a.cell.source, a.cell.body)
	body.Info, a.unit.Body = a.info, body
	return err
}

// shield hides the name in "type T Earlier" from go/types' search for cycles, which expects to have seen the
// declaration of every type in the package. The parentheses are not in the text, so Splice skips them.
func (a *attempt) shield(spec *ast.TypeSpec) {
	if name, ok := spec.Type.(*ast.Ident); ok && !a.redo[name.Name] {
		spec.Type = &ast.ParenExpr{Lparen: name.Pos(), X: name, Rparen: name.End() - 1}
	}
}

// declared returns the identifiers of the notebook's names that d declares.
func (d *Decl) declared() []*ast.Ident {
	var names []*ast.Ident
	switch d.Kind {
	case Method:
	case Constant:
		for _, spec := range d.Node.(*ast.GenDecl).Specs {
			names = append(names, spec.(*ast.ValueSpec).Names...)
		}
	default:
		names = append(names, d.Name())
	}
	return names
}

// pass checks declarations in a scope that holds what their identifiers mean, and returns the errors.
func (a *attempt) pass(info *types.Info, meaning func(string) *Binding, decls ...ast.Decl) (list []types.Error) {
	if len(decls) == 0 {
		return nil
	}
	defer func() {
		if p := recover(); p != nil {
			list = append(list, types.Error{Msg: fmt.Sprint("the type checker failed on this cell: ", p)})
		}
	}()
	// One package for the notebook's life keeps unexported fields accessible; emptying it keeps memory flat.
	pkg := a.notebook.Package
	*pkg.Scope() = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "notebook")
	var insert func(node ast.Node) bool
	insert = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(node.X, insert)
			return false
		case *ast.Ident:
			if b := meaning(node.Name); b != nil {
				pkg.Scope().Insert(b.Object)
				a.bindings[b.Object] = b
			}
		}
		return true
	}
	for _, decl := range decls {
		ast.Inspect(decl, insert)
	}
	config := &types.Config{Error: func(err error) {
		e, _ := errors.AsType[types.Error](err)
		list = append(list, e)
	}}
	file := &ast.File{Name: ast.NewIdent("main"), Decls: decls}
	_ = types.NewChecker(config, a.fset, pkg, info).Files([]*ast.File{file})
	return list
}

// endless is a body that suits any signature.
var endless = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}}

// outside returns the meanings of names as the declarations see them, to which their own names are new.
func (a *attempt) outside() func(string) *Binding {
	own := map[string]bool{}
	for _, d := range a.unit.Decls {
		for _, name := range d.declared() {
			own[name.Name] = true
		}
	}
	return func(name string) *Binding {
		if own[name] {
			return nil
		}
		return a.lookup(name)
	}
}

func (a *attempt) checkSignatures() {
	var decls []ast.Decl
	for _, d := range a.unit.Decls {
		if f, ok := d.Node.(*ast.FuncDecl); ok {
			decls = append(decls, &ast.FuncDecl{Recv: f.Recv, Name: f.Name, Type: f.Type, Body: endless})
		} else {
			decls = append(decls, d.Node)
		}
	}
	a.report(a.pass(a.info, a.outside(), decls...))

	for _, d := range a.unit.Decls {
		for _, name := range d.declared() {
			object := a.info.Defs[name]
			if object == nil || object.Type() == nil || name.Name == "_" || object.Parent() == nil {
				continue
			}
			b := &Binding{Kind: d.Kind, Object: object, Decl: d}
			if d.Kind == Function {
				b.Slot = new(cellrt.Slot)
				if old := a.notebook.names[name.Name]; old != nil && old.Kind == Function && types.Identical(old.Object.Type(), object.Type()) {
					b.Slot = old.Slot
				}
			}
			a.unit.names[name.Name], a.bindings[object] = b, b
		}
	}
	for _, d := range a.unit.Decls {
		if d.Kind != Method {
			continue
		}
		if owner := a.unit.names[d.part.receiver]; owner != nil && owner.Kind == Type {
			owner.Methods = append(owner.Methods, d)
		}
	}
}

func (a *attempt) checkBodies() {
	var decls []ast.Decl
	for _, d := range a.unit.Decls {
		if f, ok := d.Node.(*ast.FuncDecl); ok && a.problems[d.Code] == nil {
			blank := &ast.Ident{NamePos: f.Name.Pos(), Name: "_"}
			decls = append(decls, &ast.FuncDecl{Recv: f.Recv, Name: blank, Type: f.Type, Body: f.Body})
		}
	}
	// A variable hides neither a function or type of the same name nor, if that fails, a package or a builtin.
	meaning := func(hideOthers bool) func(string) *Binding {
		return func(name string) *Binding {
			before := a.lookup(name)
			other := before != nil && before.Kind == Package || before == nil && types.Universe.Lookup(name) != nil
			if other && !hideOthers || before != nil && before.Decl != nil && a.unit.names[name] == before {
				return before
			}
			return a.latest(name)
		}
	}
	errs := a.pass(a.info, meaning(true), decls...)
	if len(errs) > 0 && len(a.pass(a.info, meaning(false), decls...)) == 0 {
		return
	}
	a.report(errs)
}

// resolve fills in the code's Refs.
func (a *attempt) resolve(code *Code) {
	code.Refs = map[types.Object]*Binding{}
	for node := range ast.Preorder(code.tree) {
		if name, ok := node.(*ast.Ident); ok {
			for _, object := range []types.Object{a.info.Defs[name], a.info.Uses[name]} {
				if b := a.bindings[object]; b != nil {
					code.Refs[object] = b
				}
			}
		}
	}
}

func (a *attempt) report(errs []types.Error) {
	for _, err := range errs {
		if !strings.HasPrefix(err.Msg, "\t") { // Such lines continue the error before.
			a.complain(err.Pos, err.Msg+a.hint(err.Msg))
		}
	}
}

func (a *attempt) hint(message string) string {
	if name, ok := strings.CutPrefix(message, "undefined: "); ok {
		for _, importPath := range symbols.Paths() {
			if path.Base(importPath) == name && symbols.Linked(importPath) {
				return fmt.Sprintf(" (to use the package, add: import %q)", importPath)
			}
		}
	}
	for _, b := range a.bindings {
		if b.Kind == Variable && strings.Contains(message, " "+b.Name()+" ") {
			if stale := a.superseded(b.Object.Type()); stale != nil {
				return fmt.Sprintf(" (%s was made with an earlier definition of %s; declare it again)", b.Name(), stale.Name())
			}
		}
	}
	return ""
}

func (a *attempt) complain(pos token.Pos, message string) {
	code := a.unit.Body
	for _, d := range a.unit.Decls {
		if d.contains(pos) {
			code = d.Code
		}
	}
	if !code.contains(pos) {
		pos = code.tree.FileEnd
	}
	a.problems[code] = append(a.problems[code], Problem{code.Place(pos), message})
}

func (a *attempt) sortedProblems() Problems {
	var all Problems
	for _, problems := range a.problems {
		all = append(all, problems...)
	}
	minor := func(p Problem) int { return strings.Count(p.Message, "declared and not used") }
	slices.SortStableFunc(all, func(x, y Problem) int {
		return cmp.Or(minor(x)-minor(y), x.Place.Line-y.Place.Line, x.Place.Column-y.Place.Column)
	})
	return all[:min(len(all), 10)]
}
