package interp

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// operand is a variable of the lowered function. The untyped nil has no name.
type operand struct {
	name string
	typ  types.Type
}

func (o operand) String() string { return o.name }

// function lowers one function. Each variable of the cell is a box, made with new and reached by pointer. So a closure
// is a function of its own that takes the boxes that it captures, and Yaegi needs no scopes.
type function struct {
	*program
	*cell.Code
	pos token.Pos // what is being lowered

	prologue, body strings.Builder
	names          int
	boxes          map[types.Object]operand
	captured       []types.Object
	results        []operand
	evaluated      map[ast.Expr][]operand
	labels         map[string]*jumps
	enclosing      []*jumps
	isLoopBody     bool // of a range over a function
}

func (p *program) newFunction(code *cell.Code, pos token.Pos) *function {
	return &function{program: p, Code: code, pos: pos,
		boxes: map[types.Object]operand{}, evaluated: map[ast.Expr][]operand{}, labels: map[string]*jumps{}}
}

func (f *function) unsupported(format string, args ...any) {
	place := cellrt.Place{Source: f.Source, Line: 1}
	if f.pos.IsValid() {
		place = f.Place(f.pos)
	}
	panic(&Unsupported{place, fmt.Sprintf(format, args...)})
}

func (f *function) runtime(t types.Type) reflect.Type {
	r := f.types.Runtime(t)
	if r == nil {
		f.unsupported("the type %s", types.TypeString(t, (*types.Package).Name))
	}
	return r
}

func (f *function) emit(format string, args ...any) { fmt.Fprintf(&f.body, format+"\n", args...) }

func (f *function) newName(prefix string) string {
	f.names++
	return fmt.Sprint(prefix, f.names)
}

// temp returns a new variable, which holds the zero value until it is set.
func (f *function) temp(t types.Type) operand {
	o := operand{f.newName("t"), types.Default(t)}
	fmt.Fprintf(&f.prologue, "var %s %s\n", o, f.typeName(f.runtime(t)))
	return o
}

// compute returns a new variable that is set to the formatted expression.
func (f *function) compute(t types.Type, format string, args ...any) operand {
	o := f.temp(t)
	f.emit(o.name+" = "+format, args...)
	return o
}

// fixed returns a variable that always holds v. Yaegi treats constants differently from variables, and less well.
func (f *function) fixed(t types.Type, v reflect.Value) operand {
	o := f.temp(t)
	if v.Kind() != reflect.Pointer || !v.IsNil() {
		fmt.Fprintf(&f.prologue, "%s = %s\n", o, f.symbol(v))
	}
	return o
}

func (f *function) number(n int) operand { return f.fixed(intType, reflect.ValueOf(n)) }

func (f *function) allocate(t types.Type) operand {
	return f.compute(types.NewPointer(t), "new(%s)", f.typeName(f.runtime(t)))
}

func (f *function) load(p operand) operand { return f.compute(elem(p.typ), "*%s", p) }

func (f *function) store(p, v operand) { f.emit("*%s = %s", p, f.convert(v, elem(p.typ))) }

// boxed returns a pointer to a copy of v.
func (f *function) boxed(v operand, t types.Type) operand {
	p := f.allocate(t)
	f.store(p, v)
	return p
}

// convert is the implicit conversion of an assignment.
func (f *function) convert(v operand, t types.Type) operand {
	switch {
	case v.name == "":
		return f.temp(t)
	case types.Identical(v.typ, t):
		return v
	}
	return f.reflectConvert(v, t)
}

func (f *function) reflectConvert(v operand, t types.Type) operand {
	to := f.runtime(t)
	return f.helper1(t, func(in []reflect.Value) reflect.Value { return in[0].Convert(to) }, v)
}

// invoke calls a function, named as Yaegi knows it, whose arguments have exactly its parameters' types.
func (f *function) invoke(callee string, args []operand, spread bool, results ...types.Type) []operand {
	out := make([]operand, len(results))
	for i, t := range results {
		out[i] = f.temp(t)
	}
	call := callee + "(" + join(args) + ")"
	if spread {
		call = callee + "(" + join(args) + "...)"
	}
	if len(out) > 0 {
		call = join(out) + " = " + call
	}
	f.emit("%s", call)
	return out
}

func join(list []operand) string {
	names := make([]string, len(list))
	for i, o := range list {
		names[i] = o.name
	}
	return strings.Join(names, ", ")
}

func typesOf(list []operand) []types.Type {
	out := make([]types.Type, len(list))
	for i, o := range list {
		out[i] = o.typ
	}
	return out
}

// direct calls a compiled function that has no results.
func (f *function) direct(compiled any, args ...operand) {
	f.invoke(f.symbol(reflect.ValueOf(compiled)), args, false)
}

// helper calls do, for an operation that is left to package reflect. It must not hold on to the lowering's state.
func (f *function) helper(results []types.Type, do func([]reflect.Value) []reflect.Value, args ...operand) []operand {
	t := f.runtime(signature(typesOf(args), results, false))
	return f.invoke(f.symbol(reflect.MakeFunc(t, do)), args, false, results...)
}

func (f *function) helper0(do func([]reflect.Value), args ...operand) {
	f.helper(nil, func(in []reflect.Value) []reflect.Value { do(in); return nil }, args...)
}

func (f *function) helper1(result types.Type, do func([]reflect.Value) reflect.Value, args ...operand) operand {
	return f.helper([]types.Type{result}, func(in []reflect.Value) []reflect.Value { return []reflect.Value{do(in)} }, args...)[0]
}

// variable returns the address of a local variable, or of a variable or function of the notebook.
func (f *function) variable(object types.Object) operand {
	if b := f.Refs[object]; b != nil && b.Slot != nil {
		if v := b.Slot.Value(); v.IsValid() && f.types.Runtime(object.Type()) == nil {
			f.types.Learn(object.Type(), v.Type())
		}
		address := b.Slot.Address(f.runtime(object.Type()))
		return f.load(f.fixed(types.NewPointer(types.NewPointer(object.Type())), address))
	}
	if _, ok := f.boxes[object]; !ok {
		f.boxes[object] = operand{f.newName("c"), types.NewPointer(object.Type())}
		f.captured = append(f.captured, object)
	}
	return f.boxes[object]
}

// declare makes a new variable that holds v.
func (f *function) declare(object types.Object, v operand) {
	p := f.boxed(v, object.Type())
	b := f.Refs[object]
	if b == nil {
		f.boxes[object] = p
		return
	}
	slot := b.Slot
	f.helper0(func(in []reflect.Value) {
		cellrt.Current().Poll()
		slot.Declare(in[0])
	}, p)
}

// parameter adds a box to the lowered function's parameters. The identifier may be nil.
func (f *function) parameter(name *ast.Ident, t types.Type) operand {
	p := operand{f.newName("p"), types.NewPointer(t)}
	if object := f.Info.Defs[name]; object != nil {
		f.boxes[object] = p
	}
	return p
}

func (f *function) parameters(fields *ast.FieldList, tuple *types.Tuple) []operand {
	var names []*ast.Ident
	if fields != nil {
		for _, field := range fields.List {
			names = append(names, field.Names...)
		}
	}
	list := make([]operand, tuple.Len())
	for i := range list {
		var name *ast.Ident
		if names != nil {
			name = names[i]
		}
		list[i] = f.parameter(name, tuple.At(i).Type())
	}
	return list
}

func (f *function) lower(syntax *ast.FuncType, sig *types.Signature, body *ast.BlockStmt) *routine {
	params := f.parameters(syntax.Params, sig.Params())
	f.results = f.parameters(syntax.Results, sig.Results())
	f.statements(body.List)
	return f.finish(sig, params)
}

// lowerCell lowers the cell's statements as a func() []any.
func (f *function) lowerCell() *routine {
	values := types.NewSlice(anyType)
	result := f.parameter(nil, values)
	for _, s := range f.unit.Statements {
		f.statement(s)
		f.direct(cellrt.Step)
	}
	if last := f.unit.Result; last != nil {
		f.at(last)
		f.store(result, f.sliceOf(values, f.evaluate(last)))
	}
	f.results = []operand{result}
	return f.finish(signature(nil, []types.Type{values}, false), nil)
}

// finish writes the function out.
func (f *function) finish(sig *types.Signature, params []operand) *routine {
	r := &routine{typ: f.runtime(sig), source: f.Source}
	var all []operand
	for _, object := range f.captured {
		all = append(all, f.boxes[object])
	}
	list := "frame " + f.typeName(reflect.TypeFor[any]()) + ", line " + f.typeName(reflect.TypeFor[*int]())
	for _, p := range append(append(all, params...), f.results...) {
		list += fmt.Sprintf(", %s %s", p, f.typeName(f.runtime(p.typ)))
	}
	f.routines[r] = fmt.Sprintf("func F(%s) {\n%s%sreturn\n}\n", list, &f.prologue, &f.body)
	return r
}

// closure makes a function value of a routine that inner, a child of f, has become.
func (f *function) closure(inner *function, r *routine, t types.Type) operand {
	var boxes []operand
	for _, object := range inner.captured {
		boxes = append(boxes, f.variable(object))
	}
	return f.helper1(t, r.bind, boxes...)
}

// at records the line, for errors now and for panics later.
func (f *function) at(node ast.Node) {
	f.pos = node.Pos()
	f.emit("*line = %d", f.Line(f.pos))
}
