package session

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/symbols"
)

// Completion lists what could replace the bytes from Start to End of the source.
type Completion struct {
	Start, End int
	Matches    []Match
}

// Match is one completion. Kind is function, variable, field, constant, type, module or keyword.
type Match struct {
	Text, Kind, Signature string
}

// Help describes a name.
type Help struct {
	Signature, Doc string
}

// Completeness is Jupyter's answer to whether a console should run its input.
type Completeness string

// The values of Completeness.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// lockBriefly takes the lock, unless a cell keeps it for long, as one does that downloads a module.
func (s *Session) lockBriefly() bool {
	for deadline := time.Now().Add(5 * time.Second); !s.mu.TryLock(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Complete lists the names that fit at the byte offset pos of src.
func (s *Session) Complete(src string, pos int) Completion {
	pos = max(0, min(pos, len(src)))
	start, end := cell.Word(src, pos)
	c := Completion{Start: start, End: pos}
	offer := func(text, kind, signature string) {
		if strings.HasPrefix(strings.ToLower(text), strings.ToLower(src[c.Start:pos])) {
			c.Matches = append(c.Matches, Match{text, kind, signature})
		}
	}
	if quote, ok := cell.ImportPrefix(src[:pos]); ok {
		c.Start = quote
		for _, path := range symbols.Paths() {
			offer(path, "module", "")
		}
		return c
	}
	if !s.lockBriefly() {
		return c
	}
	defer s.mu.Unlock()
	candidates, selected := s.notebook.Candidates(src, start, end)
	for _, object := range candidates {
		kind, signature := kindOf(object), ""
		if kind != "module" && kind != "type" && object.Type() != types.Typ[types.Invalid] {
			signature = types.TypeString(object.Type(), s.notebook.Qualifier)
		}
		offer(object.Name(), kind, signature)
	}
	for keyword := token.BREAK; keyword.IsKeyword() && !selected; keyword++ {
		offer(keyword.String(), "keyword", "")
	}
	// Case is ignored only when nothing matches as it was typed.
	inexact := func(m Match) bool { return !strings.HasPrefix(m.Text, src[start:pos]) }
	if exact := slices.DeleteFunc(slices.Clone(c.Matches), inexact); len(exact) > 0 {
		c.Matches = exact
	}
	return c
}

func kindOf(object types.Object) string {
	switch object := object.(type) {
	case *types.Func, *types.Builtin:
		return "function"
	case *types.TypeName:
		return "type"
	case *types.PkgName:
		return "module"
	case *types.Var:
		if object.IsField() {
			return "field"
		}
		return "variable"
	}
	return "constant"
}

// Inspect describes the name at the byte offset pos of src, or else the function whose call surrounds it.
func (s *Session) Inspect(src string, pos int) (Help, bool) {
	if !s.lockBriefly() {
		return Help{}, false
	}
	defer s.mu.Unlock()
	pos = max(0, min(pos, len(src)))
	object := s.objectAt(src, pos)
	if name, ok := cell.Called(src[:pos]); object == nil && ok {
		object = s.objectAt(src, name)
	}
	if object == nil {
		return Help{}, false
	}
	return Help{s.signature(object), strings.TrimSpace(s.doc(object))}, true
}

func (s *Session) objectAt(src string, pos int) types.Object {
	start, end := cell.Word(src, pos)
	if start == end {
		return nil
	}
	candidates, _ := s.notebook.Candidates(src, start, end)
	for _, object := range candidates {
		if object.Name() == src[start:end] {
			return object
		}
	}
	return nil
}

func (s *Session) signature(object types.Object) string {
	if name, ok := object.(*types.TypeName); ok && name.Pkg() != nil && name.Pkg() != s.notebook.Package {
		if structure, ok := name.Type().Underlying().(*types.Struct); ok {
			text := "type " + types.TypeString(name.Type(), s.notebook.Qualifier) + " struct {"
			for field := range structure.Fields() {
				if field.Exported() {
					text += "\n\t" + field.Name() + " " + types.TypeString(field.Type(), s.notebook.Qualifier)
				}
			}
			return text + "\n}"
		}
	}
	text := types.ObjectString(object, s.notebook.Qualifier)
	if c, ok := object.(*types.Const); ok {
		text += " = " + c.Val().String()
	}
	return text
}

func (s *Session) doc(object types.Object) string {
	pkg := object.Pkg()
	if name, ok := object.(*types.PkgName); ok {
		return s.catalog.Doc(name.Imported().Path(), "")
	}
	switch {
	case pkg == nil:
		return ""
	case pkg == s.notebook.Package:
		return s.notebook.Doc(object)
	case object.Parent() == pkg.Scope():
		return s.catalog.Doc(pkg.Path(), object.Name())
	}
	for _, owner := range pkg.Scope().Names() {
		if t, ok := pkg.Scope().Lookup(owner).(*types.TypeName); ok {
			member, path, _ := types.LookupFieldOrMethod(t.Type(), true, pkg, object.Name())
			if doc := s.catalog.Doc(pkg.Path(), owner+"."+object.Name()); len(path) == 1 && member != nil && member.Pos() == object.Pos() && doc != "" {
				return doc
			}
		}
	}
	return ""
}

// IsComplete says whether src could run as it is and, if it needs more lines, how to indent the next.
func (s *Session) IsComplete(src string) (status Completeness, indent string) {
	if unfinished, depth := cell.Unfinished(src); unfinished {
		return Incomplete, strings.Repeat("    ", depth)
	}
	if !cell.Parses(src) {
		return Invalid, ""
	}
	return Complete, ""
}
