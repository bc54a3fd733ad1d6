package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (a *attempt) checkStatements() {
	u := a.unit
	function := u.Body.tree.Decls[0].(*ast.FuncDecl)
	for _, s := range function.Body.List {
		switch s := s.(type) {
		case *ast.EmptyStmt:
		case *ast.DeclStmt:
			group := s.Decl.(*ast.GenDecl)
			for _, spec := range group.Specs {
				one := &ast.GenDecl{TokPos: spec.Pos(), Tok: group.Tok, Specs: []ast.Spec{spec}}
				u.Statements = append(u.Statements, &ast.DeclStmt{Decl: one})
			}
		default:
			u.Statements = append(u.Statements, s)
		}
	}
	a.orderVariables()

	checked := slices.Clone(u.Statements)
	last := a.lastExpression()
	if _, isCall := ast.Unparen(last).(*ast.CallExpr); last != nil && !isCall {
		blank := &ast.Ident{NamePos: last.Pos(), Name: "_"}
		checked[len(checked)-1] = &ast.AssignStmt{Lhs: []ast.Expr{blank}, Tok: token.ASSIGN, Rhs: []ast.Expr{last}}
	}
	body := &ast.BlockStmt{Lbrace: function.Body.Lbrace, List: checked, Rbrace: function.Body.Rbrace}
	errs := a.pass(a.info, a.lookup, &ast.FuncDecl{Name: function.Name, Type: function.Type, Body: body})

	declared := map[token.Pos]bool{}
	for _, s := range u.Statements {
		for _, name := range DeclaredBy(s) {
			if object, ok := a.info.Defs[name].(*types.Var); ok && name.Name != "_" && object.Type() != nil {
				b := a.notebook.redeclare(a.lookup(name.Name), name.Name, object.Type())
				a.variables[name.Name], a.bindings[object] = b, b
				u.Variables = append(u.Variables, b)
				declared[name.Pos()] = true
			}
		}
	}
	a.report(slices.DeleteFunc(errs, func(err types.Error) bool {
		return declared[err.Pos] && strings.HasPrefix(err.Msg, "declared and not used") ||
			last != nil && err.Pos == last.Pos() && strings.HasSuffix(err.Msg, "is not used")
	}))
	if last != nil && len(a.problems) == 0 {
		u.setResult(last)
	}
}

// DeclaredBy returns the names on the left of a := statement or in a var declaration.
func DeclaredBy(s ast.Stmt) []*ast.Ident {
	var names []*ast.Ident
	switch s := s.(type) {
	case *ast.LabeledStmt:
		return DeclaredBy(s.Stmt)
	case *ast.AssignStmt:
		for _, left := range s.Lhs {
			if name, ok := left.(*ast.Ident); ok && s.Tok == token.DEFINE {
				names = append(names, name)
			}
		}
	case *ast.DeclStmt:
		if decl := s.Decl.(*ast.GenDecl); decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				names = append(names, spec.(*ast.ValueSpec).Names...)
			}
		}
	}
	return names
}

// Expressions returns the identifiers as expressions.
func Expressions(names []*ast.Ident) []ast.Expr {
	list := make([]ast.Expr, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}

func (a *attempt) lastExpression() ast.Expr {
	if n := len(a.unit.Statements); n > 0 && a.cell.calls == 0 {
		if s, ok := a.unit.Statements[n-1].(*ast.ExprStmt); ok {
			return s.X
		}
	}
	return nil
}

// orderVariables puts the variables of a cell that holds only declarations, like a Go file, in the order in which Go
// initialises a package: each after those that it needs.
func (a *attempt) orderVariables() {
	statements := a.unit.Statements[:len(a.unit.Statements)-a.cell.calls]
	if len(statements) < 2 {
		return
	}
	var decls []ast.Decl
	own := map[string]bool{}
	for _, s := range statements {
		decl, ok := s.(*ast.DeclStmt)
		if !ok {
			return
		}
		decls = append(decls, decl.Decl)
		for _, name := range DeclaredBy(s) {
			own[name.Name] = true
		}
	}
	for _, d := range a.unit.Decls {
		decls = append(decls, d.Node)
	}
	outside := a.outside()
	meaning := func(name string) *Binding {
		if own[name] {
			return nil
		}
		return outside(name)
	}
	info := &types.Info{}
	if len(a.pass(info, meaning, decls...)) > 0 {
		return // It is not a package: perhaps a variable is made from its own earlier value.
	}
	rank := map[token.Pos]int{}
	for i, initializer := range info.InitOrder {
		rank[initializer.Lhs[0].Pos()] = i + 1
	}
	slices.SortStableFunc(statements, func(x, y ast.Stmt) int { return rank[x.Pos()] - rank[y.Pos()] })
}
