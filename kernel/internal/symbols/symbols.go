// Package symbols knows the packages that are linked into the binary: their values, types and documentation.
// The standard library's types are stored; rowmill's are read from the source that the binary carries.
package symbols

//go:generate go run ./gen

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill"
	"github.com/rowmill/rowmill/kernel/internal/symbols/api"
	"github.com/rowmill/rowmill/kernel/internal/symbols/std"
)

var tables sync.Map // of map[string]any, by import path

func table(importPath string) map[string]any {
	if known, ok := tables.Load(importPath); ok {
		return known.(map[string]any)
	}
	list := std.Table(importPath)
	if list == nil {
		list = rowmillTable(importPath)
	}
	var names map[string]any
	if list != nil {
		names = make(map[string]any, len(list)/2)
	}
	for pair := range slices.Chunk(list, 2) {
		names[pair[0].(string)] = pair[1]
	}
	tables.Store(importPath, names)
	return names
}

// Linked reports whether the interpreter can use a package.
func Linked(importPath string) bool { return table(importPath) != nil }

// Value returns a package's function, the address of its variable or a nil pointer to its type.
// The result is invalid if the binary lacks it.
func Value(importPath, name string) reflect.Value { return reflect.ValueOf(table(importPath)[name]) }

var instances = sync.OnceValue(std.Instances)

// Instances returns the compiled forms of a generic function.
func Instances(importPath, name string) []any { return instances()[importPath+"."+name] }

// IsRowmill reports whether a package belongs to this module.
func IsRowmill(importPath string) bool { return strings.HasPrefix(importPath, rowmill.Module+"/") }

// Predeclared returns, by name, the import paths of the packages that cells have without an import.
var Predeclared = sync.OnceValue(func() map[string]string {
	paths := map[string]string{"fmt": "fmt", "time": "time"}
	for _, dir := range api.Predeclared {
		if importPath := rowmill.Module + "/" + dir; Linked(importPath) {
			paths[path.Base(dir)] = importPath
		}
	}
	return paths
})

// Paths lists the packages whose types are known without a toolchain.
var Paths = sync.OnceValue(func() []string {
	var paths []string
	for _, file := range std.Archive().File {
		if importPath, ok := strings.CutSuffix(file.Name, ".types"); ok {
			paths = append(paths, importPath)
		}
	}
	for _, dir := range slices.Concat(api.Predeclared, api.Importable) {
		paths = append(paths, rowmill.Module+"/"+dir)
	}
	return paths
})
