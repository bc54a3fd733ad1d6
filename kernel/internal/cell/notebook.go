// Package cell is the front end for Go cells. It takes a cell apart, checks it with go/types against what earlier
// cells declared, and works out which of their declarations must be made again so that the latest definition wins.
package cell

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Binding is one meaning of a name of the notebook.
type Binding struct {
	Kind   Kind
	Object types.Object
	// Slot holds a variable or a plain function. Bindings of one name share it for as long as the type is the same.
	Slot *cellrt.Slot
	// Decl is nil for a variable and for what was imported.
	Decl    *Decl
	Methods []*Decl

	// dormant marks a declaration that stopped compiling when something it uses changed. It is tried again on use.
	dormant bool
}

// Name returns the name.
func (b *Binding) Name() string { return b.Object.Name() }

func (b *Binding) decls() []*Decl {
	if b.Decl == nil {
		return nil
	}
	return append([]*Decl{b.Decl}, b.Methods...)
}

// Decl is a checked declaration of a function, a method, a type or a group of constants.
type Decl struct {
	*Code
	Kind Kind
	Node ast.Decl
	part *part
}

// Name returns the identifier of a function, method or type.
func (d *Decl) Name() *ast.Ident {
	if f, ok := d.Node.(*ast.FuncDecl); ok {
		return f.Name
	}
	return d.Node.(*ast.GenDecl).Specs[0].(*ast.TypeSpec).Name
}

// Importer finds the types of a package.
type Importer func(ctx context.Context, path string) (*types.Package, error)

// Notebook holds the names that cells have declared. It is not safe for concurrent use.
type Notebook struct {
	// Package holds everything that cells declare. Its scope is filled afresh for each check.
	Package *types.Package
	// Context is the slot of the predeclared ctx.
	Context *cellrt.Slot

	importer    Importer
	names       map[string]*Binding
	predeclared map[string]*Binding
	recovers    bool
}

// NewNotebook returns an empty notebook.
func NewNotebook(importer Importer) *Notebook {
	return &Notebook{
		Package:     types.NewPackage("main", "main"),
		Context:     new(cellrt.Slot),
		importer:    importer,
		names:       map[string]*Binding{},
		predeclared: map[string]*Binding{},
	}
}

// Lookup returns what a name means, or nil.
func (n *Notebook) Lookup(name string) *Binding {
	if b := n.names[name]; b != nil {
		return b
	}
	if b := n.predeclared[name]; b != nil {
		return b
	}
	path, isPackage := symbols.Predeclared()[name]
	if name == "ctx" {
		path = "context"
	} else if !isPackage {
		return nil
	}
	pkg, err := n.importer(context.Background(), path)
	if err != nil {
		return nil
	}
	b := n.packageBinding(name, pkg)
	if !isPackage {
		b = n.variable(name, pkg.Scope().Lookup("Context").Type(), n.Context)
	}
	n.predeclared[name] = b
	return b
}

func (n *Notebook) packageBinding(name string, pkg *types.Package) *Binding {
	return &Binding{Kind: Package, Object: types.NewPkgName(token.NoPos, n.Package, name, pkg)}
}

func (n *Notebook) variable(name string, t types.Type, slot *cellrt.Slot) *Binding {
	return &Binding{Kind: Variable, Object: types.NewVar(token.NoPos, n.Package, name, t), Slot: slot}
}

// redeclare returns the binding for a new declaration of a variable, which is the old one if the type is the same.
func (n *Notebook) redeclare(old *Binding, name string, t types.Type) *Binding {
	if old != nil && old.Kind == Variable && old.Slot != n.Context && old.Object.Pkg() == n.Package &&
		types.Identical(old.Object.Type(), t) {
		return old
	}
	return n.variable(name, t, new(cellrt.Slot))
}

// Declared lists what cells have declared, by name.
func (n *Notebook) Declared() []*Binding {
	var list []*Binding
	for _, name := range slices.Sorted(maps.Keys(n.names)) {
		list = append(list, n.names[name])
	}
	return list
}

// Commit adopts a unit's imports and declarations. Its variables follow one by one, through Bind, as they get values.
func (n *Notebook) Commit(u *Unit) {
	maps.Copy(n.names, u.names)
	n.recovers = u.Recovers
	for _, b := range u.dormant {
		b.dormant = true
	}
}

// Bind gives a name its new meaning.
func (n *Notebook) Bind(b *Binding) { n.names[b.Name()] = b }

// Qualifier names packages as a cell would.
func (n *Notebook) Qualifier(pkg *types.Package) string {
	if pkg == n.Package {
		return ""
	}
	return pkg.Name()
}

// Define declares a variable without running a cell. The caller fills the slot.
func (n *Notebook) Define(name string, t types.Type) *Binding {
	b := n.redeclare(n.names[name], name, t)
	n.Bind(b)
	return b
}

// Own returns what cells have declared a name to be, or nil.
func (n *Notebook) Own(name string) *Binding { return n.names[name] }

// Binding returns what a function or type declares, or nil if its name is blank.
func (d *Decl) Binding() *Binding { return d.Refs[d.Info.Defs[d.Name()]] }
