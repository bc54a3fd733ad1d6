package native

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/rowmill/rowmill/kernel/internal/cell"
)

// cachingVariables writes a statement of the cell. If it is a loop that nothing else can observe, it works on local
// copies of the notebook's variables, which the compiler can keep in registers. Each change is also stored in the
// variable itself, so nothing is lost when the loop is stopped or panics.
func (r *rewriter) cachingVariables(s ast.Stmt) string {
	switch s.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
	default:
		return r.render(s)
	}
	if !r.isolated(r.Code, s, map[*cell.Decl]bool{}) {
		return r.render(s)
	}
	r.cached = map[types.Object]bool{}
	defer func() { r.cached = nil }()
	text := "{"
	for _, object := range r.cacheable(s) {
		r.cached[object] = true
		text += fmt.Sprintf("_home%d := *_v%[1]d; _copy%[1]d := *_home%[1]d; _ = _copy%[1]d;", r.slot(object, r.Refs[object], r.used))
	}
	return text + r.render(s) + "}"
}

// writeThrough stores the copies that a statement assigns. An if statement takes over the stores at the end of its
// branches, since one inside would keep the compiler from using a conditional move.
func (r *rewriter) writeThrough(s ast.Stmt) string {
	if r.cached == nil || s == nil || r.asIs[s] {
		return ""
	}
	r.asIs[s] = true
	var assigned []ast.Expr
	switch s := s.(type) {
	case *ast.AssignStmt:
		assigned = s.Lhs
	case *ast.IncDecStmt:
		assigned = []ast.Expr{s.X}
	case *ast.IfStmt:
		return r.writeThrough(s.Body) + r.writeThrough(s.Else)
	case *ast.BlockStmt:
		if len(s.List) > 0 {
			return r.writeThrough(s.List[len(s.List)-1])
		}
	}
	text := ""
	for _, e := range assigned {
		if name, ok := ast.Unparen(e).(*ast.Ident); ok && r.cached[r.Info.Uses[name]] {
			text += fmt.Sprintf("; *_home%d = _copy%[1]d", r.numbers[r.Info.Uses[name]])
		}
	}
	return text
}

// cacheable lists the notebook's plain variables in a loop, but not those assigned in the header of a statement,
// where there is no room to store them.
func (r *rewriter) cacheable(loop ast.Stmt) []types.Object {
	var list, inHeaders []types.Object
	ast.PreorderStack(loop, nil, func(node ast.Node, stack []ast.Node) bool {
		var assigned []ast.Expr
		switch node := node.(type) {
		case *ast.Ident:
			object := r.Info.Uses[node]
			if b := r.Refs[object]; b != nil && b.Kind == cell.Variable && !slices.Contains(list, object) {
				switch types.Unalias(object.Type()).(type) {
				case *types.Basic, *types.Slice, *types.Map:
					list = append(list, object)
				}
			}
		case *ast.AssignStmt:
			assigned = node.Lhs
		case *ast.IncDecStmt:
			assigned = []ast.Expr{node.X}
		case *ast.RangeStmt:
			assigned = []ast.Expr{node.Key, node.Value}
		}
		if _, isRange := node.(*ast.RangeStmt); assigned != nil && !isRange {
			switch stack[len(stack)-1].(type) {
			case *ast.BlockStmt, *ast.CaseClause:
				return true
			}
		}
		for _, e := range assigned {
			if name, ok := ast.Unparen(e).(*ast.Ident); ok {
				inHeaders = append(inHeaders, r.Info.Uses[name])
			}
		}
		return true
	})
	return slices.DeleteFunc(list, func(object types.Object) bool { return slices.Contains(inHeaders, object) })
}

// isolated reports whether root changes the notebook's variables only by naming them: it has no pointers to follow,
// no channels, no closures, and calls only functions that are isolated too and name no variable of the notebook.
func (r *rewriter) isolated(code *cell.Code, root ast.Node, seen map[*cell.Decl]bool) bool {
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.FuncLit, *ast.StarExpr, *ast.GoStmt, *ast.DeferStmt, *ast.SendStmt, *ast.SelectStmt:
			return false
		case *ast.UnaryExpr:
			if node.Op == token.AND || node.Op == token.ARROW {
				return false
			}
		case *ast.RangeStmt:
			switch code.Info.TypeOf(node.X).Underlying().(type) {
			case *types.Basic, *types.Slice, *types.Array, *types.Map:
			default:
				return false
			}
		case *ast.Ident:
			if b := code.Refs[code.Info.Uses[node]]; b != nil && b.Kind == cell.Variable && code != r.Code {
				return false
			}
		case *ast.CallExpr:
			if isLeaf(code, node) {
				continue
			}
			b := code.Refs[code.Callee(node)]
			if b == nil || b.Kind != cell.Function {
				return false
			}
			if d := r.unit.Current(b).Decl; !seen[d] {
				if seen[d] = true; !r.isolated(d.Code, d.Node, seen) {
					return false
				}
			}
		}
	}
	return true
}
