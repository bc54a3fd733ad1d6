package standalone

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cell"
)

// renderer copies one piece of source under the program's names.
type renderer struct {
	*writer
	*cell.Code
	commented int // the last line whose comment was copied
}

func (r *renderer) comment(node ast.Node) string {
	place := r.Place(node.Pos())
	if place.Line == r.commented {
		return ""
	}
	r.commented = place.Line
	return cell.Comment(place)
}

func (r *renderer) complain(node ast.Node, format string, args ...any) {
	r.problems = append(r.problems, cell.Problem{Place: r.Place(node.Pos()), Message: fmt.Sprintf(format, args...)})
}

// declaration records d. A function that is defined more than once is a variable, and it returns the assignment.
func (r *renderer) declaration(d *cell.Decl) string {
	text := r.render(d.Node)
	var key any = d
	switch d.Kind {
	case cell.Type:
		key = r.render(d.Name())
	case cell.Method:
		receiver := r.Info.Defs[d.Name()].(*types.Func).Signature().Recv().Type()
		name, _, _ := strings.Cut(strings.TrimPrefix(r.types.Text(receiver), "*"), "[")
		key = name + "." + d.Name().Name
		if before, ok := r.texts[key]; ok && !strings.HasSuffix(before, text) {
			r.complain(d.Node, "a program can have only one definition of the method %s, and this notebook changes it or what it uses", key)
		}
	case cell.Function:
		if b := d.Binding(); b != nil && r.versions[b.Slot] > 1 {
			name := r.render(d.Name())
			r.top(b.Slot, "var "+name+" "+r.types.Text(b.Object.Type()))
			return r.comment(d.Name()) + name + " = func" + text[strings.Index(text, "("):] + "\n"
		}
	}
	comment := ""
	if d.Kind != cell.Constant {
		comment = r.comment(d.Name())
	}
	r.top(key, comment+text)
	return ""
}

// statement writes one of the cell's own statements, turning the declaration of a variable into an assignment.
func (r *renderer) statement(s ast.Stmt) string {
	names := cell.DeclaredBy(s)
	var values []ast.Expr
	switch s := s.(type) {
	case *ast.LabeledStmt:
		return s.Label.Name + ":\n" + r.statement(s.Stmt)
	case *ast.AssignStmt:
		values = s.Rhs
	case *ast.DeclStmt:
		values = s.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values
	}
	if names == nil {
		return r.render(s)
	}

	var left, right []string
	var before, after string
	for i, name := range names {
		target, t := r.render(name), "int"
		if b := r.Refs[r.Info.Defs[name]]; b != nil {
			variable := r.name(b.Slot, name.Name)
			t = r.nameable(name, b.Object.Type())
			if r.top(b.Slot, "var "+variable+" "+t); r.indirect[b.Slot] {
				r.top(b.Slot, "var "+variable+" = new("+t+")")
				target = fmt.Sprint("fresh_", i)
				before += "var " + target + " " + t + "\n"
				after += "\n" + variable + " = &" + target
			}
		}
		if left = append(left, target); values == nil {
			right = append(right, "*new("+t+")")
		}
	}
	for i, value := range values {
		right = append(right, r.assigned(cell.Expressions(names), values, i, r.render(value)))
	}
	text := strings.Join(left, ", ") + " = " + strings.Join(right, ", ")
	if before != "" {
		return "{\n" + before + text + after + "\n}"
	}
	return text
}

// nameable writes a variable's type, complaining if the program would not be allowed to.
func (r *renderer) nameable(variable *ast.Ident, t types.Type) string {
	careful := r.types
	careful.Name = func(name *types.TypeName) string {
		if path := name.Pkg().Path(); path != "main" && (!name.Exported() || strings.Contains("/"+path+"/", "/internal/")) {
			r.complain(variable, "a program cannot name the type of %s, which is %v; give the variable an interface type", variable.Name, t)
		}
		return r.objectName(name)
	}
	return careful.Text(t)
}

func (r *renderer) assigned(left, right []ast.Expr, i int, text string) string {
	if _, isCall := ast.Unparen(right[i]).(*ast.CallExpr); isCall && len(left) == len(right) && r.Guarded(left[i], right[i]) {
		return "checked(" + text + ")"
	}
	return text
}

func (r *renderer) render(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return r.identifier(node)
	case *ast.SelectorExpr:
		if r.Info.Selections[node] == nil {
			return r.identifier(node.Sel)
		}
	case *ast.ExprStmt:
		if r.Discarded(node) != nil {
			return "check(" + r.render(node.X) + ")"
		}
	case *ast.AssignStmt:
		return r.Splice(node, func(child ast.Node) string {
			for i, value := range node.Rhs {
				if child == value {
					return r.assigned(node.Lhs, node.Rhs, i, r.render(child))
				}
			}
			return r.render(child)
		})
	}
	return r.Splice(node, r.render)
}

func (r *renderer) identifier(name *ast.Ident) string {
	object := r.Info.Uses[name]
	if object == nil {
		object = r.Info.Defs[name]
	}
	if object == nil || object.Pkg() == nil || name.Name == "_" {
		return name.Name
	}
	switch pkg, b := object.Pkg(), r.Refs[object]; {
	case pkg.Path() != "main" && object.Parent() == pkg.Scope():
		return r.packageName(pkg.Path(), pkg.Name()) + "." + name.Name
	case b == nil:
		return name.Name
	case b.Slot == nil:
		return r.name(object, name.Name)
	case r.indirect[b.Slot]:
		return "(*" + r.name(b.Slot, name.Name) + ")"
	default:
		return r.name(b.Slot, name.Name)
	}
}
