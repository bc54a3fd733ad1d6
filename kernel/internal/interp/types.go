package interp

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Types pairs the type checker's types with the running program's. The zero value is ready for use.
type Types struct {
	known   typeutil.Map // of reflect.Type
	checked map[reflect.Type]types.Type
}

var basics = map[types.BasicKind]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](),
	types.Int: reflect.TypeFor[int](), types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
	types.Uint: reflect.TypeFor[uint](), types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](),
	types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](), types.Uintptr: reflect.TypeFor[uintptr](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
}

var (
	intType    = types.Typ[types.Int]
	boolType   = types.Typ[types.Bool]
	stringType = types.Typ[types.String]
	anyType    = types.Universe.Lookup("any").Type()
	errorType  = types.Universe.Lookup("error").Type()
)

var directions = map[types.ChanDir]reflect.ChanDir{
	types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir,
}

// Learn notes that t and r are one type. That is how unexported, generic and compiled cells' types become known.
func (m *Types) Learn(t types.Type, r reflect.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if m.checked == nil {
			m.checked = map[reflect.Type]types.Type{}
		}
		m.checked[r] = t
		if m.known.Set(t, r) == nil && r.Kind() != reflect.Struct {
			m.Learn(t.Underlying(), r)
		}
	case *types.Interface:
		if r.Name() == "" {
			m.known.Set(t, r)
		}
	case *types.Struct:
		for i := range t.NumFields() {
			m.Learn(t.Field(i).Type(), r.Field(i).Type)
		}
		if m.Runtime(t) == nil {
			m.known.Set(t, r)
		}
	case *types.Map:
		m.Learn(t.Key(), r.Key())
		m.Learn(t.Elem(), r.Elem())
	case interface{ Elem() types.Type }:
		m.Learn(t.Elem(), r.Elem())
	case *types.Signature:
		for i := range t.Params().Len() {
			m.Learn(t.Params().At(i).Type(), r.In(i+r.NumIn()-t.Params().Len())) // r may start with a receiver.
		}
		for i := range t.Results().Len() {
			m.Learn(t.Results().At(i).Type(), r.Out(i))
		}
	}
}

// Runtime returns the run-time form of t, or nil if only the compiler can make it.
func (m *Types) Runtime(t types.Type) reflect.Type {
	t = types.Unalias(t)
	if basic, ok := t.(*types.Basic); ok {
		return basics[types.Default(basic).(*types.Basic).Kind()]
	}
	if r, ok := m.known.At(t).(reflect.Type); ok {
		return r
	}
	switch t := t.(type) {
	case *types.Named:
		if t == errorType {
			return reflect.TypeFor[error]()
		}
		if v := symbols.Value(t.Obj().Pkg().Path(), t.Obj().Name()); v.IsValid() {
			return v.Type().Elem()
		}
	case *types.Interface:
		if t.Empty() {
			return reflect.TypeFor[any]()
		}
	case *types.Signature:
		in, okIn := m.tuple(t.Params())
		if out, okOut := m.tuple(t.Results()); okIn && okOut {
			return reflect.FuncOf(in, out, t.Variadic())
		}
	case *types.Struct:
		return m.structure(t)
	case interface{ Elem() types.Type }:
		if elem := m.Runtime(t.Elem()); elem != nil {
			return m.container(t.(types.Type), elem)
		}
	}
	return nil
}

func (m *Types) container(t types.Type, elem reflect.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(elem)
	case *types.Slice:
		return reflect.SliceOf(elem)
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), elem)
	case *types.Chan:
		return reflect.ChanOf(directions[t.Dir()], elem)
	case *types.Map:
		if key := m.Runtime(t.Key()); key != nil {
			return reflect.MapOf(key, elem)
		}
	}
	return nil
}

func (m *Types) tuple(t *types.Tuple) (list []reflect.Type, ok bool) {
	for v := range t.Variables() {
		r := m.Runtime(v.Type())
		if r == nil {
			return nil, false
		}
		list = append(list, r)
	}
	return list, true
}

func (m *Types) structure(t *types.Struct) reflect.Type {
	var fields []reflect.StructField
	for i := range t.NumFields() {
		v := t.Field(i)
		field := reflect.StructField{Name: v.Name(), Type: m.Runtime(v.Type()), Tag: reflect.StructTag(t.Tag(i))}
		if field.Type == nil || v.Embedded() || v.Name() == "_" {
			return nil
		}
		if !v.Exported() {
			field.PkgPath = v.Pkg().Path()
		}
		fields = append(fields, field)
	}
	return reflect.StructOf(fields)
}

// Checked returns the type checker's form of r.
func (m *Types) Checked(r reflect.Type, load func(path string) (*types.Package, error)) (types.Type, error) {
	if t := m.checked[r]; t != nil {
		return t, nil
	}
	switch {
	case r.PkgPath() != "":
		pkg, err := load(r.PkgPath())
		if err != nil {
			return nil, err
		}
		if name, ok := pkg.Scope().Lookup(r.Name()).(*types.TypeName); ok {
			m.Learn(name.Type(), r)
			return name.Type(), nil
		}
	case r.Name() != "":
		return types.Universe.Lookup(r.Name()).Type(), nil
	case r == reflect.TypeFor[any]():
		return anyType, nil
	case r.Kind() == reflect.Pointer || r.Kind() == reflect.Slice || r.Kind() == reflect.Map:
		elem, err := m.Checked(r.Elem(), load)
		switch {
		case err != nil:
			return nil, err
		case r.Kind() == reflect.Pointer:
			return types.NewPointer(elem), nil
		case r.Kind() == reflect.Slice:
			return types.NewSlice(elem), nil
		}
		key, err := m.Checked(r.Key(), load)
		return types.NewMap(key, elem), err
	}
	return nil, fmt.Errorf("a cell cannot name the type %v", r)
}

func signature(params, results []types.Type, variadic bool) *types.Signature {
	tuple := func(list []types.Type) *types.Tuple {
		vars := make([]*types.Var, len(list))
		for i, t := range list {
			vars[i] = types.NewParam(token.NoPos, nil, "", t)
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(params), tuple(results), variadic)
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// elem returns the element type of a pointer, slice, array, map or channel.
func elem(t types.Type) types.Type { return t.Underlying().(interface{ Elem() types.Type }).Elem() }

func has[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// describe writes t as package reflect would, so that a generic type can be recognised before it is known.
func describe(t types.Type) string {
	var r func(types.Type) string
	list := func(tuple *types.Tuple) []string {
		var names []string
		for v := range tuple.Variables() {
			names = append(names, r(v.Type()))
		}
		return names
	}
	r = func(t types.Type) string {
		sig, ok := types.Unalias(t).(*types.Signature)
		if !ok {
			return strings.ReplaceAll(t.String(), "]any", "]interface {}")
		}
		params := list(sig.Params())
		if sig.Variadic() {
			params[len(params)-1] = "..." + strings.TrimPrefix(params[len(params)-1], "[]")
		}
		return strings.TrimSpace("func(" + strings.Join(params, ", ") + ") " + strings.Join(list(sig.Results()), ", "))
	}
	return r(t)
}
