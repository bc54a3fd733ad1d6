package cell

import (
	"context"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// Check prepares a cell to run. It changes nothing in the notebook. An error in the cell is of type Problems.
func (n *Notebook) Check(ctx context.Context, source *cellrt.Source) (*Unit, error) {
	cell, err := split(source)
	if err != nil {
		return nil, err
	}
	p := &plan{notebook: n, cell: cell, imports: map[string]*Binding{},
		woken: map[string]bool{}, failed: map[string]Problems{}, dropped: map[*part]string{}}
	for _, spec := range cell.imports {
		if err := p.load(ctx, spec); err != nil {
			return nil, err
		}
	}
	return p.settle()
}

// plan decides which declarations are checked along with a cell's statements: the cell's own, unless they are
// unchanged, and the earlier ones that use something that the cell redefines.
type plan struct {
	notebook *Notebook
	cell     *pieces
	imports  map[string]*Binding
	blank    []string

	redo    map[string]bool     // the names to declare
	woken   map[string]bool     // dormant names that the cell uses
	failed  map[string]Problems // earlier names that no longer compile
	dropped map[*part]string    // methods that do not fit the new definition of their type, and why
}

func (p *plan) load(ctx context.Context, spec importSpec) error {
	pkg, err := p.notebook.importer(ctx, spec.path)
	if err != nil {
		return &ImportError{spec.place, spec.path, err}
	}
	switch spec.name {
	case "_":
		p.blank = append(p.blank, spec.path)
	case ".":
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				p.imports[name] = &Binding{Kind: Package, Object: object}
			}
		}
	case "":
		p.imports[pkg.Name()] = p.notebook.packageBinding(pkg.Name(), pkg)
	default:
		p.imports[spec.name] = p.notebook.packageBinding(spec.name, pkg)
	}
	return nil
}

// ImportError is the error for a package that cannot be loaded.
type ImportError struct {
	Place cellrt.Place
	Path  string
	Err   error
}

func (e *ImportError) Error() string { return fmt.Sprintf("cannot import %q: %v", e.Path, e.Err) }

// Unwrap returns the cause.
func (e *ImportError) Unwrap() error { return e.Err }

// settle checks the cell again and again until the set of declarations stops changing. One round is the rule.
func (p *plan) settle() (*Unit, error) {
	p.restart()
	for {
		a, err := p.attempt()
		if err != nil {
			return nil, err
		}
		if p.widen(a) {
			continue
		}
		if p.retreat(a) {
			p.restart()
			continue
		}
		again := false
		for _, b := range a.unit.reach() {
			name := b.Name()
			if b != a.lookup(name) || p.redo[name] {
				continue
			}
			if problems := p.failed[name]; problems != nil {
				problems[0].Message = name + " no longer compiles: " + problems[0].Message
				return nil, problems
			}
			if b.dormant {
				p.woken[name], p.redo[name], again = true, true, true
			}
		}
		if again {
			continue
		}
		if len(a.problems) > 0 {
			return nil, a.sortedProblems()
		}
		for name := range p.failed {
			a.unit.dormant = append(a.unit.dormant, p.notebook.names[name])
		}
		a.unit.Notices = slices.Sorted(maps.Values(p.dropped))
		a.unit.Recovers = p.notebook.recovers || strings.Contains(p.cell.source.Text, "recover")
		return a.unit, nil
	}
}

func (p *plan) restart() {
	p.redo = map[string]bool{}
	for name := range p.woken {
		if p.failed[name] == nil {
			p.redo[name] = true
		}
	}
	for _, own := range p.cell.parts {
		if !p.unchanged(own) {
			for _, name := range own.owners() {
				p.redo[name] = true
			}
		}
	}
}

// owners returns the names of the notebook that a declaration belongs to.
func (d *part) owners() []string {
	if d.kind == Method {
		return []string{d.receiver}
	}
	return d.names
}

// unchanged reports whether the notebook has this declaration already. Keeping it keeps a type's identity when its
// cell is run again. A plain function is always declared afresh, since it has no identity to lose.
func (p *plan) unchanged(own *part) bool {
	for _, name := range own.owners() {
		b := p.notebook.names[name]
		if b == nil || b.dormant || own.kind == Function ||
			!slices.ContainsFunc(b.decls(), func(d *Decl) bool { return d.part.plain == own.plain && !p.reimports(d) }) {
			return false
		}
	}
	return true
}

// reimports reports whether a package name in d has come to mean something else.
func (p *plan) reimports(d *Decl) bool {
	for object, b := range d.Refs {
		used, ok := object.(*types.PkgName)
		if !ok {
			continue
		}
		if b = p.imports[used.Name()]; b == nil {
			b = p.notebook.Lookup(used.Name())
		}
		if now, ok := b.Object.(*types.PkgName); ok && now.Imported() != used.Imported() {
			return true
		}
	}
	return false
}

// parts lists the declarations to check.
func (p *plan) parts() []*part {
	var list []*part
	replaced := map[string]bool{}
	for _, own := range p.cell.parts {
		if slices.ContainsFunc(own.owners(), func(name string) bool { return p.redo[name] }) {
			list = append(list, own)
			for _, name := range own.names {
				replaced[own.receiver+"."+name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.redo)) {
		old := p.notebook.names[name]
		if old == nil || old.Decl == nil {
			continue
		}
		if !replaced["."+name] && !slices.Contains(list, old.Decl.part) {
			list = append(list, old.Decl.part)
		}
		for _, method := range old.Methods {
			if definesType(list, name) && !replaced[name+"."+method.part.names[0]] && p.dropped[method.part] == "" {
				list = append(list, method.part)
			}
		}
	}
	return list
}

func definesType(parts []*part, name string) bool {
	return slices.ContainsFunc(parts, func(d *part) bool { return d.kind == Type && d.names[0] == name })
}

// declares reports whether the cell itself declares a name or, with orMethod, a method on it.
func (p *plan) declares(name string, orMethod bool) bool {
	return slices.ContainsFunc(p.cell.parts, func(d *part) bool {
		return (orMethod || d.kind != Method) && slices.Contains(d.owners(), name)
	})
}

// widen adds the declarations that the attempt has made out of date, and reports whether there were any.
func (p *plan) widen(a *attempt) bool {
	widened := false
	for name, b := range p.notebook.names {
		if b.Decl == nil || p.redo[name] || p.failed[name] != nil || b.dormant || a.unit.names[name] != nil {
			continue
		}
		if slices.ContainsFunc(b.decls(), a.outdates) {
			p.redo[name], widened = true, true
		}
	}
	return widened
}

// outdates reports whether d must be made again because something that it uses has changed.
func (a *attempt) outdates(d *Decl) bool {
	for _, used := range d.Refs {
		if used.Kind == Package || used.Slot == a.notebook.Context {
			continue
		}
		now := a.latest(used.Name())
		switch {
		case now == used:
		case now == nil:
			return true
		case now.Kind == Variable && used.Kind != Variable && used.Kind != Constant && !isFunc(now):
			// As in mean := mean(xs). The variable hides the function but does not replace it.
		case now.Kind == Function && now.Slot == used.Slot && d.Kind != Function:
			// Methods and generic functions call through the slot. Plain functions call each other directly.
		default:
			return true
		}
	}
	return false
}

func isFunc(b *Binding) bool {
	_, ok := b.Object.Type().Underlying().(*types.Signature)
	return ok
}

// retreat gives up on the earlier declarations that failed, and reports whether there were any.
func (p *plan) retreat(a *attempt) bool {
	retreated := false
	for _, d := range a.unit.Decls {
		problems := a.problems[d.Code]
		if problems == nil || slices.Contains(p.cell.parts, d.part) {
			continue
		}
		for _, name := range d.part.owners() {
			switch {
			case d.Kind == Method && p.declares(name, false):
				p.dropped[d.part] = fmt.Sprintf("method %s.%s was dropped, since it no longer compiles: %v", name, d.part.names[0], problems)
				retreated = true
			case p.redo[name] && !p.declares(name, true):
				p.failed[name], retreated = problems, true
			}
		}
	}
	return retreated
}
