package interp

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// evaluate returns the values of a list of expressions, of which one may have several.
func (f *function) evaluate(list ...ast.Expr) []operand {
	f.prepare(list...)
	return f.values(list...)
}

// prepare runs the calls, receives and logical operators within the expressions, from left to right. Variables are
// read afterwards, by value. The language leaves that order open; this is the one that the compiler follows.
func (f *function) prepare(list ...ast.Expr) {
	for _, root := range list {
		if root == nil {
			continue
		}
		ast.Inspect(root, func(node ast.Node) bool {
			e, _ := node.(ast.Expr)
			if tv := f.Info.Types[e]; tv.Value != nil || tv.IsType() {
				return false
			}
			switch e := e.(type) {
			case *ast.FuncLit:
			case *ast.CallExpr:
				if f.Info.Types[e.Fun].IsType() {
					return true
				}
				f.evaluated[e] = f.call(e)
			case *ast.BinaryExpr:
				if e.Op != token.LAND && e.Op != token.LOR {
					return true
				}
				f.evaluated[e] = []operand{f.logical(e)}
			case *ast.UnaryExpr:
				if e.Op != token.ARROW {
					return true
				}
				f.evaluated[e] = f.receive(f.evaluate(e.X)[0])[:f.count(e)]
			case *ast.SliceExpr:
				f.evaluated[e] = []operand{f.slice(e)}
			case *ast.TypeAssertExpr:
				f.evaluated[e] = f.assert(f.evaluate(e.X)[0], f.Info.TypeOf(e.Type), f.count(e) == 2)[:f.count(e)]
			default:
				return true
			}
			return false
		})
	}
}

// count returns how many values an expression has, which is two in the comma-ok forms.
func (f *function) count(e ast.Expr) int {
	if tuple, ok := f.Info.TypeOf(e).(*types.Tuple); ok {
		return tuple.Len()
	}
	return 1
}

// values returns the values of prepared expressions.
func (f *function) values(list ...ast.Expr) []operand {
	var out []operand
	for _, e := range list {
		e = ast.Unparen(e)
		if done, ok := f.evaluated[e]; ok {
			out = append(out, done...)
		} else if index, ok := e.(*ast.IndexExpr); ok && f.count(e) == 2 {
			out = append(out, f.lookup(f.value(index.X), f.value(index.Index))...)
		} else {
			out = append(out, f.value(e))
		}
	}
	return out
}

// value returns the value of a prepared expression.
func (f *function) value(e ast.Expr) operand {
	tv := f.Info.Types[e]
	switch {
	case tv.Value != nil:
		return f.constant(tv.Type, tv.Value)
	case tv.IsNil():
		return operand{typ: types.Typ[types.UntypedNil]}
	case f.evaluated[e] != nil:
		return f.evaluated[e][0]
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.value(e.X)
	case *ast.Ident:
		if function, ok := f.Info.Uses[e].(*types.Func); ok {
			return f.functionValue(e, function)
		}
	case *ast.SelectorExpr:
		switch selection := f.Info.Selections[e]; {
		case selection == nil:
			return f.value(e.Sel)
		case selection.Kind() == types.MethodVal:
			return f.methodValue(e, selection)
		case selection.Kind() == types.MethodExpr:
			f.unsupported("a method expression")
		}
	case *ast.IndexExpr:
		switch t := f.Info.TypeOf(e.X); {
		case has[*types.Signature](t):
			return f.value(e.X)
		case has[*types.Map](t):
			return f.place(e).get()
		case is(t, types.IsString):
			s := f.convert(f.value(e.X), stringType)
			return f.compute(tv.Type, "%s[%s]", s, f.checkedIndex(s, e.Index))
		}
	case *ast.IndexListExpr:
		return f.value(e.X)
	case *ast.FuncLit:
		inner := f.newFunction(f.Code, e.Pos())
		return f.closure(inner, inner.lower(e.Type, tv.Type.(*types.Signature), e.Body), tv.Type)
	case *ast.CompositeLit:
		return f.composite(e, tv.Type)
	case *ast.CallExpr:
		return f.conversion(f.value(e.Args[0]), tv.Type)
	case *ast.UnaryExpr:
		return f.unary(e, tv.Type)
	case *ast.BinaryExpr:
		if e.Op == token.SHL || e.Op == token.SHR {
			return f.arithmetic(e.Op, f.value(e.X), f.integer(e.Y))
		}
		x, y := f.value(e.X), f.value(e.Y)
		if e.Op.Precedence() == token.EQL.Precedence() {
			return f.convert(f.compare(e.Op, x, y), types.Default(tv.Type))
		}
		return f.arithmetic(e.Op, x, y)
	}
	return f.load(f.address(e))
}

func (f *function) constant(t types.Type, c constant.Value) operand {
	r := f.runtime(t)
	v := reflect.New(r).Elem()
	switch {
	case v.CanInt():
		n, _ := constant.Int64Val(constant.ToInt(c))
		v.SetInt(n)
	case v.CanUint():
		n, _ := constant.Uint64Val(constant.ToInt(c))
		v.SetUint(n)
	case v.CanFloat():
		n, _ := constant.Float64Val(constant.ToFloat(c))
		v.SetFloat(n)
	case r.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c))
	default:
		v.SetString(constant.StringVal(c))
	}
	return f.fixed(t, reflect.ValueOf(v.Interface()))
}

// integer returns an index, a size or a shift count as an int.
func (f *function) integer(e ast.Expr) operand {
	if c := f.Info.Types[e].Value; c != nil {
		return f.constant(intType, c)
	}
	v := f.value(e)
	if r := f.runtime(v.typ); is(v.typ, types.IsUnsigned) && r.Size() >= reflect.TypeFor[int]().Size() {
		return f.helper1(intType, func(in []reflect.Value) reflect.Value {
			return reflect.ValueOf(int(min(in[0].Uint(), uint64(^uint(0)>>1))))
		}, v)
	}
	return f.conversion(v, intType)
}

// library returns a function of a compiled package, or the address of its variable.
func (f *function) library(object types.Object, t types.Type) operand {
	v := symbols.Value(object.Pkg().Path(), object.Name())
	if function, ok := object.(*types.Func); ok {
		if standIn, ok := cellrt.StandIns[function.FullName()]; ok {
			v = reflect.ValueOf(standIn.Func)
		}
	}
	if !v.IsValid() {
		f.unsupported("%s.%s", object.Pkg().Name(), object.Name())
	}
	f.types.Learn(t, v.Type())
	return f.fixed(t, v)
}

func (f *function) functionValue(name *ast.Ident, function *types.Func) operand {
	if instance, ok := f.Info.Instances[name]; ok {
		return f.instance(function, instance)
	}
	if function.Pkg() != f.unit.Package {
		return f.library(function, function.Type())
	}
	return f.load(f.variable(function))
}

// instance finds a generic function among those that were compiled in advance.
func (f *function) instance(function *types.Func, instance types.Instance) operand {
	for _, candidate := range symbols.Instances(function.Pkg().Path(), function.Name()) {
		if v := reflect.ValueOf(candidate); v.Type().String() == describe(instance.Type) {
			f.types.Learn(instance.Type, v.Type())
			return f.fixed(instance.Type, v)
		}
	}
	f.unsupported("the generic function %s", function.Name())
	return operand{}
}

func (f *function) unary(e *ast.UnaryExpr, t types.Type) operand {
	if e.Op == token.AND {
		return f.convert(f.address(e.X), t)
	}
	x := f.value(e.X)
	if e.Op == token.ADD {
		return x
	}
	return f.convert(f.compute(x.typ.Underlying(), "%s%s", e.Op, f.plain(x)), x.typ)
}

// plain returns x as its underlying basic type, on which Yaegi's operators are dependable.
func (f *function) plain(x operand) operand { return f.conversion(x, x.typ.Underlying()) }

func (f *function) arithmetic(op token.Token, x, y operand) operand {
	if op == token.SHL || op == token.SHR {
		f.failIf(f.compute(boolType, "%s < %s", y, f.number(0)), negativeShift, y)
		y = f.conversion(y, types.Typ[types.Uint])
	}
	return f.conversion(f.compute(x.typ.Underlying(), "%s %s %s", f.plain(x), op, f.plain(y)), x.typ)
}

func (f *function) compare(op token.Token, x, y operand) operand {
	if x.name == "" {
		x, y = y, x
	}
	if y.name != "" && has[*types.Basic](x.typ) && has[*types.Basic](y.typ) {
		return f.compute(boolType, "%s %s %s", f.plain(x), op, f.plain(y))
	}
	want := op == token.EQL
	if y.name == "" {
		return f.helper1(boolType, func(in []reflect.Value) reflect.Value { return reflect.ValueOf(in[0].IsNil() == want) }, x)
	}
	if types.AssignableTo(y.typ, x.typ) {
		y = f.convert(y, x.typ)
	} else {
		x = f.convert(x, y.typ)
	}
	return f.helper1(boolType, func(in []reflect.Value) reflect.Value {
		return reflect.ValueOf((in[0].Interface() == in[1].Interface()) == want)
	}, x, y)
}

func (f *function) logical(e *ast.BinaryExpr) operand {
	result, end := f.temp(boolType), f.newName("L")
	f.emit("%s = %s", result, f.plain(f.evaluate(e.X)[0]))
	f.jumpIf(result, e.Op == token.LOR, end)
	f.emit("%s = %s", result, f.plain(f.evaluate(e.Y)[0]))
	f.label(end)
	return f.convert(result, types.Default(f.Info.TypeOf(e)))
}

// conversion is T(x).
func (f *function) conversion(x operand, t types.Type) operand {
	switch {
	case x.name == "" || types.Identical(x.typ, t):
		return f.convert(x, t)
	case is(x.typ, types.IsInteger) && f.runtime(t).Kind() == reflect.Float32:
		to := f.runtime(t) // Package reflect would round twice, by way of float64.
		return f.helper1(t, func(in []reflect.Value) reflect.Value {
			if in[0].CanInt() {
				return reflect.ValueOf(float32(in[0].Int())).Convert(to)
			}
			return reflect.ValueOf(float32(in[0].Uint())).Convert(to)
		}, x)
	case is(x.typ, types.IsNumeric) && is(t, types.IsNumeric):
		return f.compute(t, "%s(%s)", f.typeName(f.runtime(t)), x)
	}
	return f.reflectConvert(x, t)
}

// composite builds a literal, whose type is a pointer where &T is left out.
func (f *function) composite(e *ast.CompositeLit, t types.Type) operand {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return f.convert(f.boxed(f.composite(e, u.Elem()), u.Elem()), t)
	case *types.Map:
		m := f.make(t)
		for _, element := range e.Elts {
			pair := element.(*ast.KeyValueExpr)
			f.entry(m, f.value(pair.Key)).set(f.value(pair.Value))
		}
		return m
	case *types.Struct:
		p := f.allocate(t)
		for i, element := range e.Elts {
			var field *types.Var
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				field, element = f.Info.Uses[pair.Key.(*ast.Ident)].(*types.Var), pair.Value
			} else {
				field = u.Field(i)
			}
			f.store(f.field(p, field), f.value(element))
		}
		return f.load(p)
	}

	indexes, values := make([]int, len(e.Elts)), make([]operand, len(e.Elts))
	next, length := 0, 0
	for i, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := constant.Int64Val(constant.ToInt(f.Info.Types[pair.Key].Value))
			next, element = int(key), pair.Value
		}
		indexes[i], values[i] = next, f.value(element)
		next++
		length = max(length, next)
	}
	if has[*types.Slice](t) {
		return f.fill(f.make(t, f.number(length)), indexes, values)
	}
	p := f.allocate(t)
	f.fill(f.elements(p), indexes, values)
	return f.load(p)
}

func (f *function) fill(s operand, indexes []int, values []operand) operand {
	for i, v := range values {
		f.store(f.element(s, f.number(indexes[i])), v)
	}
	return s
}

// sliceOf returns a slice of the values, or nil if there are none.
func (f *function) sliceOf(t types.Type, values []operand) operand {
	if len(values) == 0 {
		return f.temp(t)
	}
	indexes := make([]int, len(values))
	for i := range indexes {
		indexes[i] = i
	}
	return f.fill(f.make(t, f.number(len(values))), indexes, values)
}
