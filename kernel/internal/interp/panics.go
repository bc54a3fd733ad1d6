package interp

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// Package reflect has panics of its own for a bad index or a nil pointer. The checks here raise Go's instead, where
// they can by making the same mistake in compiled code.

func (f *function) failIf(condition operand, fail any, args ...operand) {
	fine := f.newName("L")
	f.jumpIf(condition, false, fine)
	f.direct(fail, args...)
	f.label(fine)
}

func (f *function) notNil(p operand) operand {
	f.failIf(f.compute(boolType, "%s == nil", p), nilDereference)
	return p
}

func (f *function) checkedIndex(s operand, index ast.Expr) operand {
	i, n, unsigned := f.integer(index), f.length(s), types.Typ[types.Uint]
	f.failIf(f.compute(boolType, "%s >= %s", f.conversion(i, unsigned), f.conversion(n, unsigned)), outOfRange, i, n)
	return i
}

// runtimeError is a runtime.Error.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

func nilDereference() {
	panic(runtimeError("runtime error: invalid memory address or nil pointer dereference"))
}

func outOfRange(i, n int) { _ = make([]struct{}, n)[i] }

func negativeShift(n int) { _ = 1 << n }

// reslice takes a slice or string and two or three bounds.
func reslice(in []reflect.Value) reflect.Value {
	s, low, high := in[0], int(in[1].Int()), int(in[2].Int())
	if s.Kind() == reflect.String {
		return reflect.ValueOf(s.String()[low:high]).Convert(s.Type())
	}
	model := make([]struct{}, s.Len(), s.Cap())
	if len(in) == 3 {
		_ = model[low:high]
		return s.Slice(low, high)
	}
	_ = model[low:high:in[3].Int()]
	return s.Slice3(low, high, int(in[3].Int()))
}

// assert is v, ok := x.(t). Unless tolerant, it panics where ok would be false.
func (f *function) assert(x operand, t types.Type, tolerant bool) []operand {
	want := f.runtime(t)
	return f.helper([]types.Type{t, boolType}, func(in []reflect.Value) []reflect.Value {
		v := reflect.ValueOf(cellrt.Retype(in[0].Interface(), want))
		switch {
		case v.IsValid() && (v.Type() == want || want.Kind() == reflect.Interface && v.Type().Implements(want)):
			return commaOK(v.Convert(want), want)
		case tolerant:
			return commaOK(reflect.Value{}, want)
		case !v.IsValid():
			panic(runtimeError(fmt.Sprintf("interface conversion: %v is nil, not %v", in[0].Type(), want)))
		}
		panic(runtimeError(fmt.Sprintf("interface conversion: %v is %v, not %v", in[0].Type(), v.Type(), want)))
	}, x)
}
