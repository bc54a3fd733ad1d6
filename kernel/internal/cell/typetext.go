package cell

import (
	"fmt"
	"go/types"
	"strconv"
	"strings"
)

// TypeWriter writes types as source for a generated program.
type TypeWriter struct {
	// Name writes the name of a type that is declared at the top of a package or of the notebook.
	Name func(*types.TypeName) string
	// Method writes the name of an interface's method.
	Method func(*types.Func) string
}

// Text returns source for t.
func (w TypeWriter) Text(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		if name := t.Obj(); name.Pkg() != nil && name.Pkg().Path() != "main" && name.Exported() {
			return w.Name(name) + w.Arguments(t.TypeArgs())
		}
		return w.Text(types.Unalias(t))
	case *types.Named:
		name := t.Obj()
		if name.Pkg() == nil || name.Parent() != name.Pkg().Scope() {
			return name.Name() + w.Arguments(t.TypeArgs())
		}
		return w.Name(name) + w.Arguments(t.TypeArgs())
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return w.Name(types.Unsafe.Scope().Lookup("Pointer").(*types.TypeName))
		}
		return types.Default(t).String()
	case *types.Pointer:
		return "*" + w.Text(t.Elem())
	case *types.Slice:
		return "[]" + w.Text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), w.Text(t.Elem()))
	case *types.Map:
		return "map[" + w.Text(t.Key()) + "]" + w.Text(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()] + " (" + w.Text(t.Elem()) + ")"
	case *types.Signature:
		return "func" + w.signature(t)
	case *types.Struct:
		return w.structure(t)
	case *types.Union:
		var terms []string
		for term := range t.Terms() {
			terms = append(terms, map[bool]string{true: "~"}[term.Tilde()]+w.Text(term.Type()))
		}
		return strings.Join(terms, " | ")
	case *types.Interface:
		var members []string
		for embedded := range t.EmbeddedTypes() {
			members = append(members, w.Text(embedded))
		}
		for method := range t.ExplicitMethods() {
			members = append(members, w.Method(method)+w.signature(method.Signature()))
		}
		return "interface{" + strings.Join(members, "; ") + "}"
	case *types.TypeParam:
		return t.Obj().Name()
	}
	return t.String()
}

// Arguments returns a list of type arguments in brackets, or nothing.
func (w TypeWriter) Arguments(list *types.TypeList) string {
	if list.Len() == 0 {
		return ""
	}
	var args []string
	for t := range list.Types() {
		args = append(args, w.Text(t))
	}
	return "[" + strings.Join(args, ", ") + "]"
}

func (w TypeWriter) signature(t *types.Signature) string {
	var params, results []string
	for v := range t.Params().Variables() {
		params = append(params, w.Text(v.Type()))
	}
	if last := len(params) - 1; t.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	for v := range t.Results().Variables() {
		results = append(results, w.Text(v.Type()))
	}
	if results == nil {
		return "(" + strings.Join(params, ", ") + ")"
	}
	return "(" + strings.Join(params, ", ") + ") (" + strings.Join(results, ", ") + ")"
}

func (w TypeWriter) structure(t *types.Struct) string {
	fields := make([]string, t.NumFields())
	for i := range fields {
		fields[i] = w.Text(t.Field(i).Type())
		if !t.Field(i).Embedded() {
			fields[i] = t.Field(i).Name() + " " + fields[i]
		}
		if t.Tag(i) != "" {
			fields[i] += " " + strconv.Quote(t.Tag(i))
		}
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}
