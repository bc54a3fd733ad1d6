package interp

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

func (f *function) call(e *ast.CallExpr) []operand {
	if f.Info.Types[e.Fun].IsBuiltin() {
		return f.builtin(e)
	}
	callee, args := f.operands(e)
	sig := callee.typ.Underlying().(*types.Signature)
	if line := f.Line(e.Lparen); line != f.Line(f.pos) {
		f.pos = e.Lparen
		f.emit("*line = %d", line)
	}
	if f.Callee(e) == nil {
		f.notNil(callee)
	}
	return f.invoke(callee.name, args, sig.Variadic(), cell.Results(sig.Results())...)
}

// operands evaluates a call's function and its arguments, one for each parameter. A method takes its receiver first.
func (f *function) operands(e *ast.CallExpr) (callee operand, args []operand) {
	f.prepare(e.Fun)
	f.prepare(e.Args...)
	selector, _ := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	if selection := f.Info.Selections[selector]; selection != nil && selection.Kind() == types.MethodVal {
		var receiver operand
		callee, receiver = f.method(selector, selection)
		args = append(args, receiver)
	} else {
		callee = f.value(e.Fun)
	}

	sig := callee.typ.Underlying().(*types.Signature)
	params := cell.Results(sig.Params())
	args = append(args, f.values(e.Args...)...)
	last := len(params) - 1
	if sig.Variadic() && !e.Ellipsis.IsValid() {
		args = append(args[:last:last], f.sliceOf(params[last], args[last:]))
	}
	for i := range args {
		args[i] = f.convert(args[i], params[i])
	}
	if f.Spawns(e) {
		args[last] = f.helper1(params[last], func(in []reflect.Value) reflect.Value { return cellrt.GuardValue(in[0]) }, args[last])
	}
	return callee, args
}

// method returns a method as a function that takes its receiver first, and the receiver.
func (f *function) method(e *ast.SelectorExpr, selection *types.Selection) (callee, receiver operand) {
	method := selection.Obj().(*types.Func)
	sig := selection.Type().(*types.Signature)
	path := selection.Index()
	receiver = f.follow(e.X, path[:len(path)-1])
	if has[*types.Pointer](elem(receiver.typ)) {
		receiver = f.load(receiver)
	}
	if !has[*types.Pointer](method.Signature().Recv().Type()) {
		receiver = f.load(f.notNil(receiver))
	}

	name := cell.MethodName(method)
	found, ok := f.runtime(receiver.typ).MethodByName(name)
	if !ok {
		f.unsupported("the method %s", method.Name())
	}
	f.types.Learn(sig, found.Type)
	t := signature(slices.Concat([]types.Type{receiver.typ}, cell.Results(sig.Params())), cell.Results(sig.Results()), sig.Variadic())
	function := found.Func
	if standIn, ok := cellrt.StandIns[method.FullName()]; ok {
		target := reflect.ValueOf(standIn.Func)
		function = reflect.MakeFunc(f.runtime(t), func(in []reflect.Value) []reflect.Value {
			in[0] = in[0].Convert(target.Type().In(0))
			return cellrt.Call(target, in)
		})
	} else if types.IsInterface(receiver.typ) {
		f.notNilInterface(receiver)
		function = reflect.MakeFunc(f.runtime(t), func(in []reflect.Value) []reflect.Value {
			return cellrt.Call(in[0].Method(found.Index), in[1:])
		})
	}
	if function.Type() != f.runtime(t) {
		f.unsupported("the method %s", method.Name())
	}
	return f.fixed(t, function), receiver
}

func (f *function) notNilInterface(x operand) {
	f.failIf(f.compare(token.EQL, x, operand{}), nilDereference)
}

func (f *function) methodValue(e *ast.SelectorExpr, selection *types.Selection) operand {
	callee, receiver := f.method(e, selection)
	t := f.runtime(selection.Type())
	return f.helper1(selection.Type(), func(bound []reflect.Value) reflect.Value {
		function, receiver := bound[0], bound[1]
		return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
			return cellrt.Call(function, append([]reflect.Value{receiver}, in...))
		})
	}, callee, receiver)
}

// later evaluates the call of a go or defer statement and passes it to start, along with the frame.
func (f *function) later(e *ast.CallExpr, start func(*frame, func())) {
	var callee operand
	var args []operand
	if name, _ := ast.Unparen(e.Fun).(*ast.Ident); f.Info.Types[e.Fun].IsBuiltin() {
		if name == nil || name.Name != "close" {
			f.unsupported("go or defer of a builtin function")
		}
		args = f.evaluate(e.Args...)
		t := signature(typesOf(args), nil, false)
		callee = f.fixed(t, reflect.MakeFunc(f.runtime(t), func(in []reflect.Value) []reflect.Value { in[0].Close(); return nil }))
	} else {
		callee, args = f.operands(e)
	}
	f.helper0(func(in []reflect.Value) {
		in = slices.Clone(in)
		start(in[0].Interface().(*frame), func() { cellrt.Call(in[1], in[2:]) })
	}, append([]operand{{"frame", anyType}, callee}, args...)...)
}

func (f *function) goStatement(s *ast.GoStmt) {
	f.later(s.Call, func(_ *frame, call func()) { go cellrt.Guard(call)() })
}

func (f *function) deferStatement(s *ast.DeferStmt) {
	if f.isLoopBody {
		f.unsupported("defer within a range over a function")
	}
	if f.mayRecover(s.Call) {
		f.unsupported("defer of a function that may call recover")
	}
	f.later(s.Call, func(caller *frame, call func()) { caller.deferred = append(caller.deferred, call) })
}

// mayRecover reports whether a call might reach compiled code that calls recover, which would not work from here.
func (f *function) mayRecover(e *ast.CallExpr) bool {
	if _, literal := ast.Unparen(e.Fun).(*ast.FuncLit); literal || f.Info.Types[e.Fun].IsBuiltin() {
		return false
	}
	if callee := f.Callee(e); callee != nil && callee.Pkg() != nil && callee.Pkg() != f.unit.Package {
		return !symbols.Linked(callee.Pkg().Path())
	}
	return f.unit.Recovers
}
