package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// This file holds the ways in which a cell departs from plain Go, for the interpreter and the compiler to share.

// Callee returns the declared function or method that a call names, or nil.
func (c *Code) Callee(call *ast.CallExpr) *types.Func {
	if call == nil {
		return nil
	}
	f, _ := typeutil.Callee(c.Info, call).(*types.Func)
	return f
}

// CanBreak reports whether t is a rowmill type that carries its error, as a Frame does.
func CanBreak(t types.Type) bool {
	if t == nil {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, false, nil, "Err")
	f, ok := method.(*types.Func)
	return ok && fromRowmill(f) && f.Signature().Params().Len() == 0 && f.Signature().Results().Len() == 1 &&
		isError(f.Signature().Results().At(0).Type())
}

// Discarded lists the results of a statement's call that must not hold an error: broken values, and the errors of
// rowmill's functions.
func (c *Code) Discarded(s *ast.ExprStmt) []int {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok {
		return nil
	}
	var list []int
	for i, t := range Results(c.Info.TypeOf(call)) {
		if CanBreak(t) || isError(t) && fromRowmill(c.Callee(call)) {
			list = append(list, i)
		}
	}
	return list
}

// Guarded reports whether assigning right to left must fail if the value is broken. That holds for the notebook's
// variables; a local one may be tested with its Err method.
func (c *Code) Guarded(left, right ast.Expr) bool {
	name, _ := ast.Unparen(left).(*ast.Ident)
	return name != nil && c.Refs[c.Info.ObjectOf(name)] != nil && CanBreak(c.Info.TypeOf(right))
}

var spawners = []string{
	"(*sync.WaitGroup).Go", "time.AfterFunc", "context.AfterFunc",
	"(*golang.org/x/sync/errgroup.Group).Go", "(*golang.org/x/sync/errgroup.Group).TryGo",
}

// Spawns reports whether a call runs its last argument as a goroutine, whose panic must then be contained.
func (c *Code) Spawns(call *ast.CallExpr) bool {
	f := c.Callee(call)
	return f != nil && slices.Contains(spawners, f.FullName()) && len(call.Args) == f.Signature().Params().Len()
}

// Exported returns the name under which other compiled cells, each a package of its own, reach an unexported one.
func Exported(name string) string {
	if token.IsExported(name) {
		return name
	}
	return "X_" + name
}

// MethodName returns the name that a method has in compiled code.
func MethodName(method *types.Func) string {
	if method.Pkg() == nil || method.Pkg().Path() != "main" || method.Name() == "_" {
		return method.Name()
	}
	return Exported(method.Name())
}
