package native

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// A notebook is one package, but each compiled cell is its own. So a cell reaches the unexported fields of another
// cell's struct through a mirror: a struct of the same layout that it declares itself.

func (r *rewriter) hidden(field *types.Var) bool { return !field.Exported() && !r.own[field.Origin()] }

func (r *rewriter) mirror(t *types.Struct) string {
	var fields []string
	for field := range t.Fields() {
		fields = append(fields, field.Name()+" "+r.types.Text(field.Type()))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (r *rewriter) selector(e *ast.SelectorExpr) string {
	selection := r.Info.Selections[e]
	if selection == nil {
		return r.render(e.Sel) // It is a name from a package.
	}
	path := selection.Index()
	switch object := selection.Obj().(type) {
	case *types.Var:
		if r.hidden(object) {
			text, _ := r.follow(e.X, path)
			return text
		}
	case *types.Func:
		if standIn, ok := cellrt.StandIns[object.FullName()]; ok && selection.Kind() == types.MethodVal {
			text, t := r.follow(e.X, path[:len(path)-1])
			if _, ok := t.Underlying().(*types.Pointer); !ok {
				text = "&" + text
			}
			return fmt.Sprintf("(*_rt.Logger)(%s).%s", text, standIn.Name)
		}
	}
	return r.splice(e)
}

// follow spells out a path of field numbers from x, and returns the type that it ends at.
func (r *rewriter) follow(x ast.Expr, path []int) (string, types.Type) {
	text, t, addressable := r.render(x), r.Info.TypeOf(x), r.Info.Types[x].Addressable()
	for _, i := range path {
		address := "_rt.Pointer(" + text + ")"
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			address, t, addressable = text, pointer.Elem(), true
		} else if addressable {
			address = "&" + text
		}
		structure := t.Underlying().(*types.Struct)
		field := structure.Field(i)
		if r.hidden(field) {
			text = fmt.Sprintf("_rt.Cast[%s](%s)", r.mirror(structure), address)
		}
		text, t = text+"."+field.Name(), field.Type()
	}
	return text, t
}

func (r *rewriter) composite(e *ast.CompositeLit) string {
	t, star := r.Info.TypeOf(e), "*"
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t, star = pointer.Elem(), "" // &T is left out, as in []*T{{1}}.
	}
	structure, ok := t.Underlying().(*types.Struct)
	if !ok || len(e.Elts) == 0 || !slices.ContainsFunc(slices.Collect(structure.Fields()), func(field *types.Var) bool {
		return r.hidden(field) && field.Pkg() == r.unit.Package
	}) {
		return r.splice(e)
	}
	elements := make([]string, len(e.Elts))
	for i, element := range e.Elts {
		elements[i] = r.render(element)
	}
	return fmt.Sprintf("(%s_rt.Cast[%s](&%s{%s}))", star, r.types.Text(t), r.mirror(structure), strings.Join(elements, ", "))
}
