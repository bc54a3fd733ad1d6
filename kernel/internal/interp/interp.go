// Package interp runs cells in Yaegi.
//
// Yaegi gets much ordinary Go silently wrong, so it never sees a cell as it was typed. A checked cell is lowered to
// flat functions in which each statement does one thing to variables of exact, compiled types: arithmetic, a load, a
// store, an index, a call or a jump. Those few forms are all that Yaegi has to get right. What cannot be lowered is
// reported as Unsupported, and the caller compiles the cell instead.
package interp

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"reflect"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Unsupported is the error for a cell that has to be compiled.
type Unsupported struct {
	Place     cellrt.Place
	Construct string
}

func (u *Unsupported) Error() string { return u.Construct + " cannot be interpreted" }

// program collects what Yaegi is given for one cell.
type program struct {
	unit      *cell.Unit
	types     *Types
	host      map[string]reflect.Value // the symbols of package h
	typeNames map[reflect.Type]string
	routines  map[*routine]string // with their lowered source
}

// Prepare readies a cell to run. It runs nothing, and any error is an *Unsupported.
func Prepare(u *cell.Unit, known *Types) (prepared *cellrt.Program, err error) {
	start := cellrt.Place{Source: u.Body.Source, Line: 1}
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *Unsupported:
			err = p
		default:
			err = &Unsupported{start, fmt.Sprintf("code that the interpreter rejects (%v)", p)}
		}
	}()
	for _, path := range u.Blank {
		if !symbols.Linked(path) {
			return nil, &Unsupported{start, "package " + path}
		}
	}
	for _, d := range u.Decls { // First, since variables that move to a new type still hold the old one.
		if d.Kind == cell.Type || d.Kind == cell.Method {
			return nil, &Unsupported{d.Place(d.Name().Pos()), "declaring a type or a method"}
		}
	}

	p := &program{unit: u, types: known, host: map[string]reflect.Value{}, typeNames: map[reflect.Type]string{},
		routines: map[*routine]string{}}
	declared := map[*cellrt.Slot]*routine{}
	for _, d := range u.Decls {
		if d.Kind == cell.Function && d.Binding() != nil {
			b, decl := d.Binding(), d.Node.(*ast.FuncDecl)
			declared[b.Slot] = p.newFunction(d.Code, decl.Pos()).lower(decl.Type, b.Object.Type().(*types.Signature), decl.Body)
		}
	}
	main := p.newFunction(u.Body, token.NoPos).lowerCell()
	p.load()

	return &cellrt.Program{
		Link: func([]*cellrt.Slot) {
			for slot, r := range declared {
				slot.Declare(box(r.bind(nil)))
			}
		},
		Run: func([]*cellrt.Slot) []any { return main.bind(nil).Interface().(func() []any)() },
	}, nil
}

// load gives the lowered source to an interpreter of its own, which is freed along with the cell's last closure.
func (p *program) load() {
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard})
	if err := interpreter.Use(yaegi.Exports{"h/h": p.host}); err != nil {
		panic(err)
	}
	// Each function is a package, since a panic makes Yaegi search the whole file at every call that it unwinds.
	for r, source := range p.routines {
		name := fmt.Sprintf("f%p", r)
		if _, err := interpreter.Eval("package " + name + "\nimport \"h\"\n" + source); err != nil {
			panic(err)
		}
		r.body = interpreter.Symbols(name)[name]["F"]
	}
}

// symbol makes a value known to Yaegi and returns its name there.
func (p *program) symbol(v reflect.Value) string {
	name := fmt.Sprint("S", len(p.host))
	p.host[name] = v
	return "h." + name
}

func (p *program) typeName(t reflect.Type) string {
	if t.PkgPath() == "" && t.Name() == t.Kind().String() {
		return t.Name()
	}
	if p.typeNames[t] == "" {
		p.typeNames[t] = p.symbol(reflect.Zero(reflect.PointerTo(t)))
	}
	return p.typeNames[t]
}
