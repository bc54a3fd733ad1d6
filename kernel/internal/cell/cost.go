package cell

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill"
)

// manySteps is about how many turns of a loop the interpreter makes in the time that a build takes.
const manySteps = 100_000

// DeservesCompiling reports whether a cell that could be interpreted should be compiled for speed: it hands a function
// of its own to the engine, or it looks like a long computation. A wrong guess costs only time.
func (u *Unit) DeservesCompiling() bool {
	e := estimate{unit: u, size: 10, active: map[*Decl]bool{}, depths: map[*Decl]int{}}
	depth := 0
	for _, s := range u.Statements {
		depth = max(depth, e.depth(u.Body, s))
	}
	if u.Result != nil {
		depth = max(depth, e.depth(u.Body, u.Result))
	}
	if e.feedsEngine {
		return true
	}
	// A first build of rowmill's own packages can take minutes, which only the engine's steps justify.
	return !e.usesRowmill && (math.Pow(e.size, float64(depth)) >= manySteps || e.recurses && e.size >= 20)
}

// estimate guesses a cell's work as size to the power of the depth to which its loops nest.
type estimate struct {
	unit                               *Unit
	size                               float64 // the largest number or collection in sight
	recurses, feedsEngine, usesRowmill bool
	active                             map[*Decl]bool
	depths                             map[*Decl]int
}

func (e *estimate) depth(code *Code, root ast.Node) int {
	deepest := 0
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		depth := 0
		switch node := node.(type) {
		case *ast.CallExpr:
			e.feedsEngine = e.feedsEngine || feedsEngine(code, node)
		case *ast.FuncLit:
			e.feedsEngine = e.feedsEngine || isStep(code.Info.TypeOf(node))
		case *ast.Ident:
			depth = e.name(code, node)
		}
		if expr, ok := node.(ast.Expr); ok && !isData(code, stack) {
			if tv := code.Info.Types[expr]; tv.Value != nil {
				if n, ok := constant.Int64Val(constant.ToInt(tv.Value)); ok && tv.Type == types.Typ[types.Int] {
					e.size = max(e.size, float64(n))
				}
			}
		}
		if depth > 0 || isLoop(node) {
			for _, outer := range append(stack, node) {
				if isLoop(outer) {
					depth++
				}
			}
		}
		deepest = max(deepest, depth)
		return true
	})
	return deepest
}

// isData reports whether a number is in a literal or an argument for a library, and so unlikely to count turns.
func isData(code *Code, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case ast.Stmt:
			return false
		case *ast.CompositeLit:
			return true
		case *ast.CallExpr:
			if f := code.Callee(outer); f != nil {
				return code.Refs[f] == nil
			}
		}
	}
	return false
}

func isLoop(node ast.Node) bool {
	switch node.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	}
	return false
}

// name notes what an identifier stands for, and returns the depth of loops in it if it is a function.
func (e *estimate) name(code *Code, name *ast.Ident) int {
	object := code.Info.Uses[name]
	if object == nil {
		return 0
	}
	e.usesRowmill = e.usesRowmill || fromRowmill(object)
	b := code.Refs[object]
	switch {
	case b == nil:
	case b.Kind == Variable:
		if v := b.Slot.Value(); v.Kind() == reflect.Int {
			e.size = max(e.size, float64(v.Int()))
		} else if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
			e.size = max(e.size, float64(v.Len()))
		}
	case b.Kind == Function:
		d := e.unit.Current(b).Decl
		e.recurses = e.recurses || e.active[d]
		if _, seen := e.depths[d]; !seen {
			e.active[d], e.depths[d] = true, 0
			e.depths[d] = e.depth(d.Code, d.Node)
			e.active[d] = false
		}
		return e.depths[d]
	}
	return 0
}

func inEngine(pkg *types.Package) bool {
	return pkg != nil && slices.Contains([]string{"/dataflow", "/dataflow/vec", "/connectors/script"}, pkg.Path()[min(len(pkg.Path()), len(rowmill.Module)):])
}

// feedsEngine reports whether a call passes one of the notebook's functions to the engine.
func feedsEngine(code *Code, call *ast.CallExpr) bool {
	if f := code.Callee(call); f == nil || !inEngine(f.Pkg()) {
		return false
	}
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		// Options are functions of named types, and a function that returns a Frame only builds a plan.
		sig, ok := types.Unalias(code.Info.TypeOf(arg)).(*types.Signature)
		return ok && !slices.ContainsFunc(Results(sig.Results()), CanBreak)
	})
}

// isStep reports whether a function takes rows or batches, so that a later cell is likely to pass it to the engine.
func isStep(t types.Type) bool {
	found := false
	for param := range t.(*types.Signature).Params().Variables() {
		mapNamed(param.Type(), func(named *types.Named) *types.Named {
			found = found || inEngine(named.Obj().Pkg()) && (named.Obj().Name() == "Row" || named.Obj().Name() == "Batch")
			return named
		})
	}
	return found
}
