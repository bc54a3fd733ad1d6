// Package native compiles cells with the Go toolchain and loads them as plugins that share the notebook's variables.
//
// The go command only builds the packages that a cell imports. The cell itself goes straight to the compiler and the
// linker, which is quicker, and lets each cell be a package main that later cells import for its types.
package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"plugin"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/cell"
	"github.com/rowmill/rowmill/kernel/internal/cellrt"
)

// Compiler compiles the cells of one notebook. Only Warm may run alongside its other methods.
type Compiler struct {
	toolchain func() (*toolchain, error)
	homes     map[*types.TypeName]*cellPackage
	cells     map[string]*cellPackage // by path
	packages  map[string]*listed      // by import path
	modules   modules
}

// cellPackage is a compiled cell.
type cellPackage struct {
	path, archive string
	imports       []string
}

// Compiled is a loaded cell.
type Compiled struct {
	*cellrt.Program
	Slots []*cellrt.Slot
	Types map[*types.TypeName]reflect.Type
}

// Unavailable is the error when no cell can be compiled. It gives the reason and the remedy.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

// New returns a compiler, which looks for the toolchain when it first needs it.
func New(disabled bool) *Compiler {
	find := findToolchain
	if disabled {
		find = func() (*toolchain, error) { return nil, errNoGo() }
	}
	return &Compiler{toolchain: sync.OnceValues(find), homes: map[*types.TypeName]*cellPackage{},
		cells: map[string]*cellPackage{}, packages: map[string]*listed{}}
}

// GoCommand returns the path of the go command that compiles cells, or an Unavailable.
func (c *Compiler) GoCommand() (string, error) {
	t, err := c.toolchain()
	if err != nil {
		return "", err
	}
	return t.goCommand, nil
}

// Close removes temporary files.
func (c *Compiler) Close() error { return c.modules.close() }

// Load compiles a cell, unless the cache has it, and loads it. It runs none of the cell's code.
// The slow part, which does not touch the notebook, is done through unlocked.
func (c *Compiler) Load(ctx context.Context, u *cell.Unit, unlocked func(func())) (*Compiled, error) {
	t, err := c.toolchain()
	if err != nil {
		return nil, err
	}
	g, source, err := generate(u, c.homes)
	if err != nil {
		return nil, err
	}
	pkg := &cellPackage{imports: slices.Sorted(maps.Keys(g.imports))}
	hash := sha256.New()
	fmt.Fprintln(hash, t.identity, source)
	for _, path := range pkg.imports {
		if c.modules.imported[path] != "" {
			fmt.Fprintln(hash, c.modules.imported[path])
		}
	}
	key := fmt.Sprintf("%x", hash.Sum(nil)[:12])
	dir := filepath.Join(t.cache, "cells", key)
	pkg.path, pkg.archive = cellPrefix+key, filepath.Join(dir, "cell.a")

	if now := time.Now(); os.Chtimes(dir, now, now) != nil { // The time says what to prune last.
		unlocked(func() { err = c.build(ctx, t, pkg, source+fmt.Sprintf("const _path = %q\n", pkg.path), dir) })
		if err != nil {
			return nil, err
		}
	}
	if _, err := plugin.Open(filepath.Join(dir, "cell.so")); err != nil {
		if _, other, ok := strings.Cut(err.Error(), "different version of package "); ok {
			return nil, fmt.Errorf("it needs another version of %s than the one that is running; "+
				"restart the kernel if you changed that package, or else use the version that rowmill was built with", other)
		}
		return nil, err
	}
	program, ok := cellrt.Programs.Load(pkg.path)
	if !ok {
		return nil, errors.New("its plugin did not start")
	}

	loaded := &Compiled{Program: program.(*cellrt.Program), Slots: g.slots, Types: map[*types.TypeName]reflect.Type{}}
	for i, name := range g.exported {
		loaded.Types[name] = loaded.Program.Types[i]
	}
	for _, d := range u.Decls {
		if d.Kind == cell.Type {
			c.homes[d.Info.Defs[d.Name()].(*types.TypeName)] = pkg
			c.cells[pkg.path] = pkg
		}
	}
	for name, source := range g.sources {
		cellrt.CompiledSources.Store(name, source)
	}
	return loaded, nil
}

// build makes the directory dir, with the cell's archive and plugin in it.
func (c *Compiler) build(ctx context.Context, t *toolchain, pkg *cellPackage, source, dir string) error {
	config, err := c.importConfig(ctx, t, pkg)
	if err != nil {
		return err
	}
	return createDir(dir, func(work string) error {
		err := errors.Join(
			os.WriteFile(filepath.Join(work, "cell.go"), []byte(source), 0o600),
			os.WriteFile(filepath.Join(work, "importcfg"), []byte(config), 0o600))
		if err != nil {
			return err
		}
		if err := t.tool(ctx, work, "compile", "-o", "cell.a", "-p", pkg.path, "-trimpath", work+"=>", "-dynlink", "-pack",
			"-importcfg", "importcfg", "cell.go"); err != nil {
			return err
		}
		return t.tool(ctx, work, "link", "-o", "cell.so", "-buildmode=plugin", "-pluginpath", pkg.path, "-s", "-w",
			"-extld", t.cc, "-importcfg", "importcfg", "cell.a")
	})
}

// importConfig tells the tools where every package that the cell depends on is, building those that are missing.
func (c *Compiler) importConfig(ctx context.Context, t *toolchain, pkg *cellPackage) (string, error) {
	var config strings.Builder
	var libraries []string
	queue := append([]string{"runtime/cgo"}, pkg.imports...)
	for i := 0; i < len(queue); i++ {
		path := queue[i]
		if slices.Index(queue, path) < i || path == "unsafe" {
			continue
		}
		if earlier := c.cells[path]; earlier != nil {
			fmt.Fprintf(&config, "packagefile %s=%s\n", path, earlier.archive)
			queue = append(queue, earlier.imports...)
		} else {
			libraries = append(libraries, path)
		}
	}
	if slices.ContainsFunc(libraries, c.missing) {
		if err := c.list(ctx, t, libraries...); err != nil {
			return "", err
		}
	}
	for path, p := range c.packages {
		if p.Export != "" {
			fmt.Fprintf(&config, "packagefile %s=%s\n", path, p.Export)
		}
	}
	return config.String(), nil
}

// missing reports whether a package was never built, or has since been removed from Go's cache.
func (c *Compiler) missing(path string) bool {
	p := c.packages[path]
	return p == nil || slices.ContainsFunc(append([]string{path}, p.Deps...), func(dep string) bool {
		_, err := os.Stat(c.packages[dep].Export)
		return err != nil && dep != "unsafe"
	})
}

func (c *Compiler) list(ctx context.Context, t *toolchain, paths ...string) error {
	packages, err := t.list(ctx, c.modules.flags(), paths)
	for _, p := range packages {
		c.packages[p.ImportPath] = p
	}
	return err
}

// Warm builds, at low priority, the packages that compiled cells most often need.
func (c *Compiler) Warm(ctx context.Context, paths ...string) {
	t, err := c.toolchain()
	if err != nil {
		return
	}
	idle := *t
	idle.background = true
	_, _ = idle.list(ctx, []string{"-p=1"}, append([]string{"runtime/cgo", runtimePath}, paths...))
}

const cellPrefix = "cell/"

// Declared reports whether a cell declared a type.
func Declared(t reflect.Type) bool { return strings.HasPrefix(t.PkgPath(), cellPrefix) }
