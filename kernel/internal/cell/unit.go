package cell

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Unit is a checked cell, together with the earlier declarations that it has made out of date.
type Unit struct {
	Package    *types.Package
	Decls      []*Decl
	Body       *Code
	Statements []ast.Stmt
	// Result is the last expression, if the cell shows it. It is not among the Statements.
	Result ast.Expr
	// ResultError says that the last of Result's values is an error that fails the cell.
	ResultError bool
	// Variables are declared by the Statements. Moved are earlier ones, carried over to the Renewed types.
	Variables, Moved []*Binding
	Renewed          []Renewal
	Blank            []string // the paths imported for their side effects
	Notices          []string
	// Recovers says that this cell or an earlier one mentions recover.
	Recovers bool

	notebook *Notebook
	names    map[string]*Binding
	dormant  []*Binding
}

// Renewal pairs two definitions of a type that differ only in their methods.
type Renewal struct{ Old, New *types.Named }

// Lookup returns what a name means when the statements start, or nil.
func (u *Unit) Lookup(name string) *Binding {
	if b := u.names[name]; b != nil {
		return b
	}
	return u.notebook.Lookup(name)
}

// Current returns the newest definition of a function that shares b's slot, or else b.
func (u *Unit) Current(b *Binding) *Binding {
	if now := u.Lookup(b.Name()); b.Kind == Function && now != nil && now.Slot == b.Slot {
		return now
	}
	return b
}

// Needs lists the unit's declarations and then the earlier ones that it uses, directly or not, other than types.
func (u *Unit) Needs() []*Decl {
	list := append([]*Decl(nil), u.Decls...)
	seen := map[*Decl]bool{nil: true}
	for _, d := range list {
		seen[d] = true
	}
	for _, b := range u.follow(u.Decls) {
		if !seen[b.Decl] && b.Kind != Type {
			seen[b.Decl] = true
			list = append(list, b.Decl)
		}
	}
	return list
}

// reach lists the declared names that the cell's own text uses, directly or not.
func (u *Unit) reach() []*Binding {
	var own []*Decl
	for _, d := range u.Decls {
		if d.Source == u.Body.Source {
			own = append(own, d)
		}
	}
	return u.follow(own)
}

// follow lists the declared names that the statements and decls lead to, in an order that depends only on the text.
func (u *Unit) follow(decls []*Decl) []*Binding {
	queue := []*Code{u.Body}
	for _, d := range decls {
		queue = append(queue, d.Code)
	}
	var list []*Binding
	seen := map[*Binding]bool{}
	for i := 0; i < len(queue); i++ {
		code := queue[i]
		for node := range ast.Preorder(code.tree) {
			name, _ := node.(*ast.Ident)
			b := code.Refs[code.Info.Uses[name]]
			if b == nil || b.Decl == nil {
				continue
			}
			if b = u.Current(b); !seen[b] {
				seen[b] = true
				list = append(list, b)
				if b.Kind != Type {
					queue = append(queue, b.Decl.Code)
				}
			}
		}
	}
	return list
}

// setResult decides whether the last expression is shown. A semicolon after it hides it.
func (u *Unit) setResult(last ast.Expr) {
	code := u.Body
	results := Results(code.Info.TypeOf(last))
	call, _ := ast.Unparen(last).(*ast.CallExpr)
	callee := code.Callee(call)
	if len(results) == 0 || callee != nil && onlyCounts(callee) {
		return
	}
	if fromRowmill(callee) && len(results) == 1 && isError(results[0]) {
		return // It is checked like any other statement.
	}
	u.Statements = u.Statements[:len(u.Statements)-1]
	u.Result, u.ResultError = last, len(results) > 1 && isError(results[len(results)-1])
}

// Silent reports whether a semicolon follows the last expression, which asks not to show it.
func (u *Unit) Silent() bool {
	return u.Result != nil && strings.HasPrefix(strings.TrimLeft(u.Body.Text(u.Result.End(), u.Body.tree.FileEnd), " \t"), ";")
}

// EndsInCall reports whether the last expression is a call. A nil error from a call is not worth showing.
func (u *Unit) EndsInCall() bool {
	_, ok := ast.Unparen(u.Result).(*ast.CallExpr)
	return ok
}

// onlyCounts reports whether f is a function like fmt.Println, whose count of bytes nobody wants to see.
func onlyCounts(f *types.Func) bool {
	results := f.Signature().Results()
	return results.Len() == 2 && isError(results.At(1).Type()) && f.Pkg() != nil && !fromRowmill(f) &&
		(f.Pkg().Path() == "fmt" || strings.HasPrefix(f.Name(), "Write") || f.FullName() == "io.Copy")
}

// Results lists the types of an expression's values.
func Results(t types.Type) []types.Type {
	tuple, ok := t.(*types.Tuple)
	if !ok {
		return []types.Type{types.Default(t)}
	}
	var list []types.Type
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func fromRowmill(object types.Object) bool {
	if f, ok := object.(*types.Func); ok && f == nil {
		return false
	}
	return object.Pkg() != nil && symbols.IsRowmill(object.Pkg().Path())
}
