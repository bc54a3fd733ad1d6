// Package standalone turns the cells of a notebook into an ordinary Go program: each cell becomes a function, and
// what cells declare moves to the top of the package, with a number added to any name that is used twice.
package standalone

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill"
	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

const support = `
// check ends the program if one of the values is an error or carries one, as a broken Frame does.
func check(values ...any) {
	for _, value := range values {
		if carrier, ok := value.(interface{ Err() error }); ok && !reflect.ValueOf(value).IsZero() {
			value = carrier.Err()
		}
		if err, ok := value.(error); ok {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
	}
}

func checked[T any](value T) T {
	check(value)
	return value
}

// show prints the value that a cell ends with.
func show(values ...any) {
	if len(values) > 1 {
		check(nb.Show(ctx, values))
	} else if values[0] != nil {
		check(nb.Show(ctx, values[0]))
	}
}

// showResult is show for values that are followed by an error.
func showResult(values ...any) {
	check(values[len(values)-1])
	show(values[:len(values)-1]...)
}
`

type writer struct {
	types   cell.TypeWriter
	names   map[any]string // by import path, slot or object
	taken   map[string]bool
	imports map[string]string // what comes before each path
	// indirect holds the variables that are declared again while a pointer to the old one may live on.
	indirect map[*cellrt.Slot]bool

	// order and texts hold what goes at the top of the package.
	order    []any
	texts    map[any]string
	versions map[*cellrt.Slot]int // how often each function is defined
	problems cell.Problems
}

// Program returns the source of a main package that runs the units. Their predeclared ctx is in the slot context.
func Program(units []*cell.Unit, context *cellrt.Slot) ([]byte, error) {
	w := &writer{names: map[any]string{context: "ctx"}, taken: map[string]bool{}, imports: map[string]string{},
		indirect: map[*cellrt.Slot]bool{}, texts: map[any]string{}, versions: map[*cellrt.Slot]int{}}
	w.types = cell.TypeWriter{Name: w.objectName, Method: (*types.Func).Name}
	for _, name := range append(types.Universe.Names(), "main", "init", "ctx", "check", "checked", "show", "showResult") {
		w.taken[name] = true
	}
	for _, path := range []string{"context", "fmt", "os", "reflect", rowmill.Module + "/kernel/nb"} {
		w.packageName(path, path[strings.LastIndex(path, "/")+1:])
	}
	w.survey(units)

	var calls, cells, text strings.Builder
	for i, u := range units {
		if body := w.cell(u); body != "" {
			name := w.name(u, fmt.Sprint("cell", i+1))
			fmt.Fprintf(&calls, "%s()\n", name)
			fmt.Fprintf(&cells, "\n// %s is cell %s.\nfunc %[1]s() {\n%[3]s}\n", name, u.Body.Source.Name, body)
		}
	}
	if w.problems != nil {
		return nil, w.problems
	}
	text.WriteString("// This program was exported from a rowmill notebook.\npackage main\n\nimport (\n")
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		fmt.Fprintf(&text, "%s %q\n", w.imports[path], path)
	}
	fmt.Fprintf(&text, ")\n\nvar ctx = context.Background()\n\nfunc main() {\n%s}\n%s", &calls, &cells)
	for _, key := range w.order {
		text.WriteString("\n" + w.texts[key] + "\n")
	}
	return format.Source([]byte(directive.ReplaceAllString(text.String(), "") + support))
}

var directive = regexp.MustCompile(`/\*line :\d+:\d+\*/`)

// survey finds the functions that are defined more than once and the variables that must be indirect.
func (w *writer) survey(units []*cell.Unit) {
	declared, addressed := map[*cellrt.Slot]int{}, map[*cellrt.Slot]bool{}
	note := func(code *cell.Code, root ast.Node) {
		for node := range ast.Preorder(root) {
			if e, ok := node.(*ast.UnaryExpr); ok && e.Op == token.AND {
				name, _ := ast.Unparen(e.X).(*ast.Ident)
				if b := code.Refs[code.Info.Uses[name]]; b != nil {
					addressed[b.Slot] = true
				}
			}
		}
	}
	for _, u := range units {
		for _, b := range u.Variables {
			declared[b.Slot]++
			switch t := b.Object.Type(); t.Underlying().(type) {
			case *types.Struct, *types.Array:
				addressed[b.Slot] = true
			default: // A method may take its address.
				addressed[b.Slot] = addressed[b.Slot] || types.NewMethodSet(types.NewPointer(t)).Len() > types.NewMethodSet(t).Len()
			}
		}
		for _, s := range u.Statements {
			note(u.Body, s)
		}
		if u.Result != nil {
			note(u.Body, u.Result)
		}
		for _, d := range u.Decls {
			if note(d.Code, d.Node); d.Kind == cell.Function && d.Binding() != nil {
				w.versions[d.Binding().Slot]++
			}
		}
	}
	for slot, count := range declared {
		w.indirect[slot] = count > 1 && addressed[slot]
	}
}

// name returns the name of a thing, choosing a free one like wanted the first time.
func (w *writer) name(key any, wanted string) string {
	if w.names[key] == "" {
		name := wanted
		for n := 2; w.taken[name]; n++ {
			name = fmt.Sprint(wanted, "_", n)
		}
		w.names[key], w.taken[name] = name, true
	}
	return w.names[key]
}

func (w *writer) packageName(path, wanted string) string {
	name := w.name(path, wanted)
	if w.imports[path] = name; strings.HasSuffix("/"+path, "/"+name) && name == wanted {
		w.imports[path] = ""
	}
	return name
}

func (w *writer) objectName(name *types.TypeName) string {
	if name.Pkg().Path() == "main" {
		return w.name(name, name.Name())
	}
	return w.packageName(name.Pkg().Path(), name.Pkg().Name()) + "." + name.Name()
}

// top puts a declaration at the top of the package, in place of any with the same key.
func (w *writer) top(key any, text string) {
	if _, ok := w.texts[key]; !ok {
		w.order = append(w.order, key)
	}
	w.texts[key] = text
}

// cell records a unit's declarations and returns the body of its function.
func (w *writer) cell(u *cell.Unit) string {
	for _, path := range u.Blank {
		if _, ok := w.imports[path]; !ok {
			w.imports[path] = "_"
		}
	}
	for _, pair := range u.Renewed {
		w.names[pair.New.Obj()] = w.objectName(pair.Old.Obj())
	}
	var body strings.Builder
	for _, d := range u.Decls {
		body.WriteString((&renderer{writer: w, Code: d.Code}).declaration(d))
	}
	r := &renderer{writer: w, Code: u.Body}
	for _, s := range u.Statements {
		if text := r.statement(s); text != "" {
			fmt.Fprintf(&body, "%s%s\n", r.comment(s), text)
		}
	}
	if u.Result != nil {
		function := "show"
		if u.Silent() {
			function = "check"
		} else if u.ResultError {
			function = "showResult"
		}
		fmt.Fprintf(&body, "%s%s(%s)\n", r.comment(u.Result), function, r.render(u.Result))
	}
	return body.String()
}
