package native

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// rewriter copies one piece of source, changing how the notebook's names are reached and adding the guards that let
// the kernel outlive it.
type rewriter struct {
	*generator
	*cell.Code
	file string
	used map[types.Object]bool
	// direct says that functions are called without their slots. Methods and closures can outlive a redefinition,
	// so they go through the slot.
	direct      bool
	before      map[ast.Node]string   // what starts a block
	wrapped     map[ast.Node]string   // the runtime function that an expression is passed through
	asIs        map[ast.Node]bool     // what its parent has dealt with, such as the receives of a select
	temporaries map[*ast.Ident]string // what stands for a name while it is being declared
	cached      map[types.Object]bool
}

func (g *generator) rewriter(code *cell.Code, used map[types.Object]bool) *rewriter {
	return &rewriter{generator: g, Code: code, file: g.fileName(code.Source), used: used,
		before: map[ast.Node]string{}, wrapped: map[ast.Node]string{}, asIs: map[ast.Node]bool{},
		temporaries: map[*ast.Ident]string{}}
}

const poll = "if _current.Stopped() { panic(_rt.Halt()) };"

func (r *rewriter) position(node ast.Node) string {
	return fmt.Sprintf("/*line %s:%d:1*/", r.file, r.Line(node.Pos()))
}

func (r *rewriter) render(node ast.Node) string {
	var text string
	switch node := node.(type) {
	case ast.Expr:
		text = r.expression(node)
	case ast.Stmt:
		text = r.position(node) + r.statement(node)
	case *ast.FuncDecl:
		r.guard(node.Body)
		text = r.splice(node)
	case *ast.ValueSpec:
		r.checkAssigned(cell.Expressions(node.Names), node.Values)
		text = r.splice(node)
	default:
		text = r.splice(node)
	}
	if wrapper, ok := r.wrapped[node]; ok {
		return fmt.Sprintf(wrapper, text)
	}
	return text
}

func (r *rewriter) splice(node ast.Node) string { return r.Splice(node, r.render) }

// guard starts a function with what it needs: a check of the stack if it can recurse, its run if it can loop.
func (r *rewriter) guard(body *ast.BlockStmt) {
	var calls, loops bool
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			calls = calls || !isLeaf(r.Code, node)
		case *ast.RangeStmt:
			_, overFunction := r.Info.TypeOf(node.X).Underlying().(*types.Signature)
			loops, calls = true, calls || overFunction
		case *ast.ForStmt:
			loops = true
		case *ast.BranchStmt:
			loops = loops || node.Tok == token.GOTO
		}
		return true
	})
	if calls {
		r.before[body] += "if _rt.Due() { _rt.Enter() };"
	}
	if loops {
		r.before[body] += "_current := _rt.Current();"
	}
}

// isLeaf reports whether a call cannot lead back to the notebook's code.
func isLeaf(code *cell.Code, call *ast.CallExpr) bool {
	if tv := code.Info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return true
	}
	f := code.Callee(call)
	return f != nil && f.Signature().Recv() == nil && f.Pkg().Path() != "main" && !strings.Contains(f.Pkg().Path(), ".") &&
		!slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			_, basic := types.Unalias(code.Info.TypeOf(arg)).(*types.Basic)
			return !basic
		})
}

func (r *rewriter) checkAssigned(left, right []ast.Expr) {
	for i := range right {
		if len(left) == len(right) && r.Guarded(left[i], right[i]) && !r.asIs[ast.Unparen(right[i])] {
			r.wrapped[right[i]] = "_rt.Checked(%s)"
		}
	}
}

func (r *rewriter) statement(s ast.Stmt) string {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return "{" + r.before[s] + r.splice(s)[1:]
	case *ast.ForStmt:
		r.before[s.Body] = poll
	case *ast.RangeStmt:
		r.before[s.Body] = poll
		if _, ok := r.Info.TypeOf(s.X).Underlying().(*types.Chan); ok {
			r.wrapped[s.X] = "_rt.Range(%s)"
		}
	case *ast.BranchStmt:
		if s.Tok == token.GOTO {
			return "{" + poll + r.splice(s) + "}"
		}
	case *ast.ExprStmt:
		if r.Discarded(s) != nil {
			r.wrapped[s.X] = "_rt.Check(%s)"
		}
	case *ast.AssignStmt:
		r.checkAssigned(s.Lhs, s.Rhs)
		return r.splice(s) + r.writeThrough(s)
	case *ast.IncDecStmt:
		return r.splice(s) + r.writeThrough(s)
	case *ast.IfStmt:
		stores := r.writeThrough(s)
		return r.splice(s) + stores
	case *ast.SendStmt:
		if !r.asIs[s] {
			return fmt.Sprintf("_rt.To(%s).Send(%s)", r.render(s.Chan), r.render(s.Value))
		}
	case *ast.SelectStmt:
		return r.selectStatement(s)
	case *ast.GoStmt:
		return r.goStatement(s)
	case *ast.DeferStmt:
		r.asIs[s.Call] = true
	case *ast.TypeSwitchStmt:
		var cases []ast.Expr
		for _, clause := range s.Body.List {
			cases = append(cases, clause.(*ast.CaseClause).List...)
		}
		for node := range ast.Preorder(s.Assign) {
			if assertion, ok := node.(*ast.TypeAssertExpr); ok {
				r.retype(assertion.X, cases...)
				break
			}
		}
	}
	return r.splice(s)
}

func (r *rewriter) selectStatement(s *ast.SelectStmt) string {
	stop := "case <-_rt.Current().Done(): panic(_rt.Halt());"
	for _, clause := range s.Body.List {
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case nil:
			stop = ""
		case *ast.SendStmt:
			r.asIs[comm] = true
		case *ast.ExprStmt:
			r.asIs[ast.Unparen(comm.X)] = true
		case *ast.AssignStmt:
			r.asIs[ast.Unparen(comm.Rhs[0])] = true
		}
	}
	r.before[s.Body] = stop
	return r.splice(s)
}

func (r *rewriter) goStatement(s *ast.GoStmt) string {
	function := ast.Unparen(s.Call.Fun)
	if r.Info.Types[function].IsBuiltin() {
		return "go _rt.Guard(func() { " + r.render(s.Call) + " })()"
	}
	text := ""
	if f := r.Callee(s.Call); f != nil && f.Signature().TypeParams() != nil {
		for node := range ast.Preorder(function) { // As a value, it needs all its type arguments.
			if name, ok := node.(*ast.Ident); ok && r.Info.Uses[name] == f && text == "" {
				text = r.render(name) + r.types.Arguments(r.Info.Instances[name].TypeArgs)
			}
		}
	} else {
		text = r.render(function)
	}
	return "go " + r.Splice(s.Call, func(child ast.Node) string {
		if child == s.Call.Fun {
			return "_rt.Guard(" + text + ")"
		}
		return r.render(child)
	})
}

// retype prepares x to be asserted to types that the interpreter may have built for itself.
func (r *rewriter) retype(x ast.Expr, targets ...ast.Expr) {
	if !types.Identical(r.Info.TypeOf(x), types.Universe.Lookup("any").Type()) {
		return
	}
	list := ""
	for _, target := range targets {
		switch t := types.Unalias(r.Info.TypeOf(target)).(type) {
		case *types.Basic, *types.Named, *types.Interface:
		default:
			list += ", _rt.TypeFor[" + r.types.Text(t) + "]()"
		}
	}
	if list != "" {
		r.wrapped[x] = "_rt.Retype(%s" + strings.ReplaceAll(list, "%", "%%") + ")"
	}
}

func (r *rewriter) expression(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return r.identifier(e)
	case *ast.SelectorExpr:
		return r.selector(e)
	case *ast.CompositeLit:
		return r.composite(e)
	case *ast.FuncLit:
		defer func(was bool) { r.direct = was }(r.direct)
		r.direct = false
		r.guard(e.Body)
	case *ast.UnaryExpr:
		if e.Op == token.ARROW && !r.asIs[e] {
			if _, commaOK := r.Info.TypeOf(e).(*types.Tuple); commaOK {
				return "_rt.ReceiveOK(" + r.render(e.X) + ")"
			}
			return "_rt.Receive(" + r.render(e.X) + ")"
		}
	case *ast.TypeAssertExpr:
		if e.Type != nil {
			r.retype(e.X, e.Type)
		}
	case *ast.CallExpr:
		if name, _ := ast.Unparen(e.Fun).(*ast.Ident); r.Info.Uses[name] == types.Universe.Lookup("recover") && !r.asIs[e] {
			return "_rt.Recovered(recover())"
		}
		if r.Spawns(e) {
			r.wrapped[e.Args[len(e.Args)-1]] = "_rt.Guard(%s)"
		}
	}
	return r.splice(e)
}

func (r *rewriter) identifier(name *ast.Ident) string {
	if temporary, ok := r.temporaries[name]; ok {
		return temporary
	}
	object := r.Info.Uses[name]
	if object == nil {
		object = r.Info.Defs[name]
	}
	if object == nil || object.Pkg() == nil || name.Name == "_" {
		return name.Name
	}
	if f, ok := object.(*types.Func); ok {
		if f.Signature().Recv() != nil {
			return cell.MethodName(f)
		}
		if standIn, ok := cellrt.StandIns[f.FullName()]; ok {
			return "_rt." + standIn.Name
		}
	}
	if object.Pkg() != r.unit.Package && object.Parent() == object.Pkg().Scope() {
		return r.qualified(object.Pkg().Path(), name.Name)
	}
	b := r.Refs[object]
	switch {
	case b == nil || b.Kind == cell.Alias:
		return name.Name
	case b.Kind == cell.Type:
		if _, embedded := r.Info.Defs[name].(*types.Var); embedded && !r.own[object] && !object.Exported() {
			r.alias(name.Name, object.(*types.TypeName)) // The field takes its name from the type.
			return name.Name
		}
		return r.typeName(object.(*types.TypeName))
	case r.cached[object]:
		return fmt.Sprint("_copy", r.slot(object, b, r.used))
	case b.Kind == cell.Variable || b.Kind == cell.Function && !r.direct && r.Info.Defs[name] == nil:
		return fmt.Sprintf("(**_v%d)", r.slot(object, b, r.used))
	}
	return r.copyName(b)
}

// cellStatement writes one of the cell's own statements, whose variables belong to the notebook.
func (r *rewriter) cellStatement(s ast.Stmt) string {
	names := cell.DeclaredBy(s)
	if names == nil {
		return r.cachingVariables(s)
	}
	var before, after string
	for _, name := range names {
		object := r.Info.ObjectOf(name)
		if name.Name == "_" {
			continue
		}
		n := r.slot(object, r.Refs[object], r.used)
		temporary := fmt.Sprintf("_new%d", len(r.temporaries))
		r.temporaries[name] = temporary
		if r.Info.Defs[name] == nil { // := also assigns to what the cell has declared already.
			before += fmt.Sprintf("%s := **_v%d; ", temporary, n)
			after += fmt.Sprintf("; **_v%d = %s", n, temporary)
		} else {
			after += fmt.Sprintf("; _v%d := _rt.Declare(_slots[%[1]d], &%s); _ = _v%[1]d", n, temporary)
		}
	}
	text := ""
	if decl, ok := s.(*ast.DeclStmt); ok {
		text = r.position(s) + "var " + r.render(decl.Decl.(*ast.GenDecl).Specs[0])
	} else {
		text = r.render(s)
	}
	return before + text + "; _current.Poll()" + after
}
