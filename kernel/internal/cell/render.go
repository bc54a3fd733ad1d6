package cell

import (
	"go/ast"
	"go/token"
	"strings"
	"unicode"
)

// Splice returns the text of a node with each of its children replaced by what render makes of it.
func (c *Code) Splice(node ast.Node, render func(ast.Node) string) string {
	var text strings.Builder
	at := node.Pos()
	ast.Inspect(node, func(child ast.Node) bool {
		if child == node || child == nil {
			return true
		}
		if f, ok := node.(*ast.FuncDecl); ok && child == f.Type {
			return true // It starts at the keyword, before the name.
		}
		if empty, ok := child.(*ast.EmptyStmt); ok && empty.Implicit {
			return false
		}
		text.WriteString(c.Text(at, child.Pos()))
		text.WriteString(render(child))
		at = c.end(child)
		return false
	})
	text.WriteString(c.Text(at, max(at, c.end(node))))
	return text.String()
}

// end is node.End, but right for a constant that was blanked out of its group.
func (c *Code) end(node ast.Node) token.Pos {
	if spec, ok := node.(*ast.ValueSpec); ok && spec.Type == nil && spec.Values == nil {
		node = spec.Names[len(spec.Names)-1]
	}
	if name, ok := node.(*ast.Ident); ok && name.Name == "_" {
		return name.Pos() + token.Pos(len(identifierAt(c.text[c.file.Offset(name.Pos()):])))
	}
	return node.End()
}

func inIdentifier(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// identifierAt returns the letters, digits and underscores that text starts with.
func identifierAt(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, inIdentifier))]
}
