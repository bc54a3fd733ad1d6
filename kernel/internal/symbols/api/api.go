// Package api reads the interface of Go packages from their source: declarations, types and documentation.
package api

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Parse reads the files that the package in dir has on this platform, without cgo.
func Parse(fset *token.FileSet, tree fs.FS, dir string, mode parser.Mode) ([]*ast.File, error) {
	entries, err := fs.ReadDir(tree, dir)
	if err != nil {
		return nil, err
	}
	platform := build.Default
	platform.CgoEnabled = false
	platform.JoinPath = path.Join
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return tree.Open(name) }

	var files []*ast.File
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		if match, err := platform.MatchFile(dir, name); err != nil {
			return nil, err
		} else if !match {
			continue
		}
		text, err := fs.ReadFile(tree, path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(fset, path.Join(dir, name), text, mode|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, &fs.PathError{Op: "read Go files in", Path: dir, Err: fs.ErrNotExist}
	}
	return files, nil
}

// Importer makes a function a types.Importer.
type Importer func(path string) (*types.Package, error)

// Import calls the function.
func (f Importer) Import(path string) (*types.Package, error) { return f(path) }

// Docs returns the comments of a package's exported names, keyed as "Name", "Type.Member", or "" for the package.
func Docs(files []*ast.File) map[string]string {
	docs := map[string]string{}
	add := func(owner string, name *ast.Ident, comments ...*ast.CommentGroup) {
		for _, comment := range comments {
			if comment != nil && name.IsExported() {
				docs[owner+name.Name] = comment.Text()
				return
			}
		}
	}
	for _, file := range files {
		if file.Doc != nil {
			docs[""] = file.Doc.Text()
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					add("", decl.Name, decl.Doc)
				} else {
					add(Receiver(decl)+".", decl.Name, decl.Doc)
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.ValueSpec:
						for _, name := range spec.Names {
							add("", name, spec.Doc, spec.Comment, decl.Doc)
						}
					case *ast.TypeSpec:
						add("", spec.Name, spec.Doc, decl.Doc)
						for _, member := range members(spec.Type) {
							for _, name := range member.Names {
								add(spec.Name.Name+".", name, member.Doc, member.Comment)
							}
						}
					}
				}
			}
		}
	}
	return docs
}

func members(t ast.Expr) []*ast.Field {
	switch t := t.(type) {
	case *ast.StructType:
		return t.Fields.List
	case *ast.InterfaceType:
		return t.Methods.List
	}
	return nil
}

// Receiver returns the name of the type that a method is declared on.
func Receiver(method *ast.FuncDecl) string {
	for _, field := range method.Recv.List {
		for node := range ast.Preorder(field.Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}
