package interp

import (
	"go/ast"
	"go/types"
	"reflect"
)

func (f *function) builtin(e *ast.CallExpr) []operand {
	name := types.ExprString(ast.Unparen(e.Fun))
	t := f.Info.TypeOf(e)
	f.prepare(e.Args...)
	switch {
	case name == "make":
		var sizes []operand
		for _, size := range e.Args[1:] {
			sizes = append(sizes, f.integer(size))
		}
		return []operand{f.make(t, sizes...)}
	case name == "new" && f.Info.Types[e.Args[0]].IsType():
		return []operand{f.allocate(elem(t))}
	}

	args := f.values(e.Args...)
	var result operand
	switch name {
	case "new":
		result = f.boxed(args[0], elem(t))
	case "len", "cap":
		if has[*types.Pointer](args[0].typ) {
			result = f.number(int(elem(args[0].typ).Underlying().(*types.Array).Len()))
		} else {
			result = f.compute(intType, "%s(%s)", name, args[0])
		}
	case "append":
		rest := args[len(args)-1]
		if !e.Ellipsis.IsValid() {
			rest = f.sliceOf(t, args[1:])
		}
		result = f.helper1(t, func(in []reflect.Value) reflect.Value { return reflect.AppendSlice(in[0], in[1]) },
			args[0], f.conversion(rest, t))
	case "copy":
		result = f.helper1(intType, func(in []reflect.Value) reflect.Value { return reflect.ValueOf(reflect.Copy(in[0], in[1])) }, args...)
	case "min", "max":
		result = args[0]
		for _, next := range args[1:] {
			result = f.helper1(t, extreme(name == "min"), result, next)
		}
	case "delete":
		key := f.convert(args[1], args[0].typ.Underlying().(*types.Map).Key())
		f.helper0(func(in []reflect.Value) { in[0].SetMapIndex(in[1], reflect.Value{}) }, args[0], key)
	case "clear":
		f.helper0(func(in []reflect.Value) { in[0].Clear() }, args...)
	case "close":
		f.helper0(func(in []reflect.Value) { in[0].Close() }, args...)
	case "panic":
		f.helper0(func(in []reflect.Value) { panic(in[0].Interface()) }, f.convert(args[0], anyType))
	default:
		f.unsupported("the builtin function %s", name)
	}
	if result.name == "" {
		return nil
	}
	return []operand{result}
}

func (f *function) make(t types.Type, sizes ...operand) operand {
	r := f.runtime(t)
	return f.helper1(t, func(in []reflect.Value) reflect.Value {
		var length, capacity int
		if len(in) > 0 {
			length, capacity = int(in[0].Int()), int(in[len(in)-1].Int())
		}
		switch r.Kind() {
		case reflect.Map:
			return reflect.MakeMapWithSize(r, length)
		case reflect.Chan:
			return reflect.MakeChan(reflect.ChanOf(reflect.BothDir, r.Elem()), length).Convert(r)
		}
		_ = make([]struct{}, length, capacity)
		return reflect.MakeSlice(r, length, capacity)
	}, sizes...)
}

// extreme returns min or max of two values.
func extreme(least bool) func([]reflect.Value) reflect.Value {
	return func(in []reflect.Value) reflect.Value {
		x, y := in[0], in[1]
		switch {
		case x.CanInt():
			return pick(least, x.Int(), y.Int()).Convert(x.Type())
		case x.CanUint():
			return pick(least, x.Uint(), y.Uint()).Convert(x.Type())
		case x.CanFloat():
			return pick(least, x.Float(), y.Float()).Convert(x.Type())
		}
		return pick(least, x.String(), y.String()).Convert(x.Type())
	}
}

func pick[T int64 | uint64 | float64 | string](least bool, x, y T) reflect.Value {
	if least {
		return reflect.ValueOf(min(x, y))
	}
	return reflect.ValueOf(max(x, y))
}
