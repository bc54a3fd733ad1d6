package interp

import (
	"go/ast"
	"go/types"
	"reflect"
	"unsafe"
)

// place is something that can be assigned to.
type place struct {
	get func() operand
	set func(operand)
}

// place evaluates the operands of a prepared expression on the left of an assignment.
func (f *function) place(e ast.Expr) place {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if e.Name == "_" {
			return place{set: func(operand) {}}
		}
		if object := f.Info.Defs[e]; object != nil {
			return place{set: func(v operand) { f.declare(object, v) }}
		}
	case *ast.IndexExpr:
		if has[*types.Map](f.Info.TypeOf(e.X)) {
			return f.entry(f.value(e.X), f.value(e.Index))
		}
	}
	p := f.address(e)
	return place{func() operand { return f.load(p) }, func(v operand) { f.store(p, v) }}
}

func (f *function) entry(m, key operand) place {
	t := m.typ.Underlying().(*types.Map)
	key = f.convert(key, t.Key())
	return place{
		get: func() operand { return f.compute(t.Elem(), "%s[%s]", m, key) },
		set: func(v operand) { f.emit("%s[%s] = %s", m, key, f.convert(v, t.Elem())) },
	}
}

// lookup is v, ok := m[key].
func (f *function) lookup(m, key operand) []operand {
	t := m.typ.Underlying().(*types.Map)
	return f.helper([]types.Type{t.Elem(), boolType}, func(in []reflect.Value) []reflect.Value {
		return commaOK(in[0].MapIndex(in[1]), in[0].Type().Elem())
	}, m, f.convert(key, t.Key()))
}

// commaOK returns v and true or, if v is invalid, the zero value and false.
func commaOK(v reflect.Value, t reflect.Type) []reflect.Value {
	if !v.IsValid() {
		return []reflect.Value{reflect.Zero(t), reflect.ValueOf(false)}
	}
	return []reflect.Value{v, reflect.ValueOf(true)}
}

// address returns a pointer to a prepared expression, or to a copy of it if it has no address.
func (f *function) address(e ast.Expr) operand {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := f.Info.Uses[e].(*types.Var); ok {
			if v.Pkg() != f.unit.Package {
				return f.library(v, types.NewPointer(v.Type()))
			}
			return f.variable(v)
		}
	case *ast.StarExpr:
		return f.notNil(f.value(e.X))
	case *ast.SelectorExpr:
		if selection := f.Info.Selections[e]; selection == nil {
			return f.address(e.Sel)
		} else if selection.Kind() == types.FieldVal {
			return f.follow(e.X, selection.Index())
		}
	case *ast.IndexExpr:
		if t := f.Info.TypeOf(e.X); !has[*types.Map](t) && !is(t, types.IsString) {
			s := f.sequence(e.X)
			return f.element(s, f.checkedIndex(s, e.Index))
		}
	}
	v := f.value(e)
	return f.boxed(v, v.typ)
}

// follow returns the address of the field that a path of field numbers leads to from x.
func (f *function) follow(x ast.Expr, path []int) operand {
	p := f.address(x)
	for _, i := range path {
		if has[*types.Pointer](elem(p.typ)) {
			p = f.notNil(f.load(p))
		}
		p = f.field(p, elem(p.typ).Underlying().(*types.Struct).Field(i))
	}
	return p
}

// field returns the address of a field of the struct that p points to.
func (f *function) field(p operand, v *types.Var) operand {
	for field := range f.runtime(elem(p.typ)).Fields() {
		if field.Name != v.Name() {
			continue
		}
		f.types.Learn(v.Type(), field.Type)
		t := f.runtime(v.Type())
		if v.Exported() && t == field.Type {
			return f.compute(types.NewPointer(v.Type()), "&%s.%s", p, v.Name())
		}
		return f.helper1(types.NewPointer(v.Type()), func(in []reflect.Value) reflect.Value {
			return reflect.NewAt(t, unsafe.Add(in[0].UnsafePointer(), field.Offset))
		}, p)
	}
	f.unsupported("the field %s", v.Name())
	return operand{}
}

// sequence returns a slice or string as it is, and a slice of all the elements of an array or a pointer to one.
func (f *function) sequence(e ast.Expr) operand {
	switch t := f.Info.TypeOf(e); {
	case has[*types.Array](t):
		return f.elements(f.address(e))
	case has[*types.Pointer](t):
		return f.elements(f.notNil(f.value(e)))
	}
	return f.value(e)
}

func (f *function) elements(array operand) operand {
	return f.helper1(types.NewSlice(elem(elem(array.typ))), func(in []reflect.Value) reflect.Value {
		return in[0].Elem().Slice(0, in[0].Elem().Len())
	}, array)
}

func (f *function) element(s, i operand) operand {
	return f.compute(types.NewPointer(elem(s.typ)), "&%s[%s]", s, i)
}

func (f *function) slice(e *ast.SliceExpr) operand {
	f.prepare(e.X, e.Low, e.High, e.Max)
	s := f.sequence(e.X)
	args := []operand{s, f.number(0), f.length(s)}
	for i, bound := range []ast.Expr{e.Low, e.High} {
		if bound != nil {
			args[i+1] = f.integer(bound)
		}
	}
	if e.Slice3 {
		args = append(args, f.integer(e.Max))
	}
	return f.helper1(s.typ, reslice, args...)
}

func (f *function) length(x operand) operand { return f.compute(intType, "len(%s)", x) }
