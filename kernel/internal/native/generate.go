package native

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill"
	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

const runtimePath = rowmill.Module + "/kernel/internal/cellrt"

// generator writes a cell as a Go package. The package declares the cell's types, and has its own copy of every
// function, constant and alias that the cell needs, so compiled code never waits for the interpreter. Variables are
// reached through their slots, and other cells' types are imported. Generated names start with an underscore.
type generator struct {
	unit  *cell.Unit
	homes map[*types.TypeName]*cellPackage
	types cell.TypeWriter

	decls   []*cell.Decl
	own     map[types.Object]bool // the types and fields that this package declares
	imports map[string]string     // by path
	aliases map[string]string     // by name
	slots   []*cellrt.Slot
	numbers map[types.Object]int // indexes into slots
	// The variables and functions that are reached through slots, by declarations and by statements.
	shared, local map[types.Object]bool
	sources       map[string]*cellrt.Source
	exported      []*types.TypeName // the types in the program's list
}

// unnameable is the panic for a type that no source can spell.
type unnameable struct{ name *types.TypeName }

func generate(u *cell.Unit, homes map[*types.TypeName]*cellPackage) (g *generator, source string, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case unnameable:
			err = fmt.Errorf("it needs the type %s, which its package does not export; "+
				"give the variable an interface type, or declare it in this cell", p.name.Type())
		default:
			panic(p)
		}
	}()
	g = &generator{unit: u, homes: homes, decls: u.Needs(), own: map[types.Object]bool{},
		imports: map[string]string{runtimePath: "_rt"}, aliases: map[string]string{}, numbers: map[types.Object]int{},
		shared: map[types.Object]bool{}, local: map[types.Object]bool{}, sources: map[string]*cellrt.Source{}}
	g.types = cell.TypeWriter{Name: g.typeName, Method: cell.MethodName}
	for _, d := range g.decls {
		g.noteOwn(d.Code, d.Node)
	}
	for _, s := range u.Statements {
		g.noteOwn(u.Body, s)
	}

	var text strings.Builder
	for _, d := range g.decls {
		r := g.rewriter(d.Code, g.shared)
		r.direct = d.Kind == cell.Function
		fmt.Fprintf(&text, "%s%s\n", r.position(d.Node), r.render(d.Node))
	}
	text.WriteString(g.run())
	text.WriteString("//line generated.go:1\n")
	text.WriteString(g.link())
	for _, name := range slices.Sorted(maps.Keys(g.aliases)) {
		text.WriteString(g.aliases[name])
	}
	return g, g.header() + text.String(), nil
}

func (g *generator) noteOwn(code *cell.Code, root ast.Node) {
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok && code.Info.Defs[name] != nil {
			g.own[code.Info.Defs[name]] = true
		}
	}
}

func (g *generator) header() string {
	text := "package main\n"
	for _, path := range g.unit.Blank {
		g.importName(path)
		text += fmt.Sprintf("import _ %q\n", path)
	}
	for _, path := range slices.Sorted(maps.Keys(g.imports)) {
		if g.imports[path] != "" {
			text += fmt.Sprintf("import %s %q\n", g.imports[path], path)
		}
	}
	return text
}

// run writes the cell's statements as a function.
func (g *generator) run() string {
	r := g.rewriter(g.unit.Body, g.local)
	r.direct = true
	var body strings.Builder
	for _, s := range g.unit.Statements {
		fmt.Fprintf(&body, "%s\n_rt.Step()\n", r.cellStatement(s))
	}
	if last := g.unit.Result; last != nil {
		fmt.Fprintf(&body, "%s_values = _rt.Values(%s)\n", r.position(last), r.render(last))
	}
	text := "func _run(_slots []*_rt.Slot) (_values []interface{}) {\n_current := _rt.Current(); _ = _current\n"
	for _, object := range g.inOrder(g.local) {
		if !g.own[object] || g.unit.Body.Refs[object] != nil && g.unit.Body.Refs[object].Kind == cell.Function {
			text += fmt.Sprintf("_v%d := _rt.Use[%s](_slots[%[1]d]); _ = _v%[1]d\n", g.numbers[object], g.types.Text(object.Type()))
		}
	}
	return text + body.String() + "return\n}\n"
}

// link writes what connects the package to the notebook.
func (g *generator) link() string {
	var variables, body, list strings.Builder
	for _, b := range g.unit.Moved {
		g.slot(b.Object, b, g.shared)
	}
	for _, object := range g.inOrder(g.shared) {
		n, t := g.numbers[object], g.types.Text(object.Type())
		fmt.Fprintf(&variables, "var _v%d **%s\n", n, t)
		fmt.Fprintf(&body, "_v%d = _rt.Use[%s](_slots[%[1]d])\n", n, t)
	}
	for _, d := range g.decls {
		if d.Kind != cell.Function && d.Kind != cell.Type {
			continue
		}
		object := d.Info.Defs[d.Name()]
		switch b := d.Refs[object]; {
		case b == nil:
		case d.Kind == cell.Function:
			fmt.Fprintf(&body, "_rt.Declare(_slots[%d], _rt.Pointer(%s))\n", g.slot(object, b, nil), g.copyName(b))
		default:
			name := object.(*types.TypeName)
			if !name.Exported() {
				g.alias(cell.Exported(name.Name()), name)
			}
			if name.Type().(*types.Named).TypeParams() == nil && !isConstraint(name.Type()) {
				g.exported = append(g.exported, name)
				fmt.Fprintf(&list, "_rt.TypeFor[%s](), ", name.Name())
			}
		}
	}
	return fmt.Sprintf("%sfunc _link(_slots []*_rt.Slot) {\n%s}\n"+
		"func init() { _rt.Programs.Store(_path, &_rt.Program{Link: _link, Run: _run, Types: _rt.Types(%s)}) }\n", &variables, &body, &list)
}

func isConstraint(t types.Type) bool {
	set, ok := t.Underlying().(*types.Interface)
	return ok && !set.IsMethodSet()
}

func (g *generator) inOrder(set map[types.Object]bool) []types.Object {
	return slices.SortedFunc(maps.Keys(set), func(a, b types.Object) int { return g.numbers[a] - g.numbers[b] })
}

// slot returns the index of an object's slot, and notes the object in used unless that is nil.
func (g *generator) slot(object types.Object, b *cell.Binding, used map[types.Object]bool) int {
	if _, ok := g.numbers[object]; !ok {
		g.numbers[object] = len(g.slots)
		g.slots = append(g.slots, b.Slot)
	}
	if used != nil {
		used[object] = true
	}
	return g.numbers[object]
}

// copyName names this package's copy of a function or constant.
func (g *generator) copyName(b *cell.Binding) string {
	return fmt.Sprintf("_%d_%s", slices.Index(g.decls, g.unit.Current(b).Decl), b.Name())
}

// importName notes an import. Its name stays empty until something uses it.
func (g *generator) importName(path string) {
	if _, ok := g.imports[path]; !ok {
		g.imports[path] = ""
	}
}

func (g *generator) qualified(path, name string) string {
	if g.imports[path] == "" {
		g.imports[path] = fmt.Sprintf("_p%d", len(g.imports))
	}
	return g.imports[path] + "." + name
}

func (g *generator) typeName(name *types.TypeName) string {
	switch home := g.homes[name]; {
	case g.own[name]:
		return name.Name()
	case home != nil:
		return g.qualified(home.path, cell.Exported(name.Name()))
	case !name.Exported() || name.Pkg() == g.unit.Package:
		panic(unnameable{name})
	}
	return g.qualified(name.Pkg().Path(), name.Name())
}

// alias declares another name for one of the notebook's types.
func (g *generator) alias(alias string, name *types.TypeName) {
	var params, args []string
	for param := range name.Type().(*types.Named).TypeParams().TypeParams() {
		args = append(args, param.Obj().Name())
		params = append(params, param.Obj().Name()+" "+g.types.Text(param.Constraint()))
	}
	brackets := func(list []string) string {
		if list == nil {
			return ""
		}
		return "[" + strings.Join(list, ", ") + ",]"
	}
	g.aliases[alias] = fmt.Sprintf("type %s%s = %s%s\n", alias, brackets(params), g.typeName(name), brackets(args))
}

// fileName stands for a cell in line directives. It depends only on the text, so running a cell again finds its build.
func (g *generator) fileName(source *cellrt.Source) string {
	sum := sha256.Sum256([]byte(source.Text))
	name := fmt.Sprintf("cell-%x.go", sum[:8])
	g.sources[name] = source
	return name
}
