package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/rowmill/rowmill"
)

// modules is the notebook's own copy of go.mod, which grows as cells import other modules.
type modules struct {
	dir      string
	local    []string          // the user's modules that were added
	imported map[string]string // the archive of each package that Import built
}

// Import builds a package that the binary does not describe. It returns its archive and its dependencies.
// A module's version comes from the go.mod above the working directory if that names it, and is otherwise the latest.
func (c *Compiler) Import(ctx context.Context, path string) (archive string, deps []string, err error) {
	if path == "C" {
		return "", nil, errors.New("a cell cannot use cgo; put the code in a package and import that")
	}
	if err := module.CheckImportPath(path); err != nil {
		return "", nil, err
	}
	if slices.Contains([]string{"all", "std", "cmd", "tool", "work", "main"}, path) {
		return "", nil, errors.New("there is no such package")
	}
	t, err := c.toolchain()
	if err != nil {
		return "", nil, err
	}
	if err := c.modules.prepare(path); err != nil {
		return "", nil, err
	}
	if err := c.list(ctx, t, path); err != nil {
		return "", nil, err
	}
	p := c.packages[path]
	if p == nil {
		return "", nil, errors.New("there is no such package")
	}
	if before := c.modules.imported[path]; before != "" && before != p.Export {
		return "", nil, errors.New("it has changed since it was first imported, and Go cannot load a package twice; restart the kernel")
	}
	c.modules.imported[path] = p.Export
	return p.Export, p.Deps, nil
}

// ModuleFiles holds rowmill's go.mod and go.sum, with whatever the notebook's imports have added to them.
func (c *Compiler) ModuleFiles() fs.FS {
	if c.modules.dir == "" {
		return rowmill.Source
	}
	return os.DirFS(c.modules.dir)
}

// IsLocal reports whether a package is in one of the user's modules, and so may have been edited.
func (c *Compiler) IsLocal(path string) bool {
	return slices.ContainsFunc(c.modules.local, func(root string) bool { return within(path, root) })
}

func within(path, root string) bool { return strings.HasPrefix(path+"/", root+"/") }

func (m *modules) flags() []string {
	if m.dir == "" {
		return nil
	}
	return []string{"-mod=mod", "-modfile=" + filepath.Join(m.dir, "go.mod")}
}

func (m *modules) close() error { return os.RemoveAll(m.dir) }

// prepare makes the copy of go.mod and adds the user's module to it, if that has to do with the package.
func (m *modules) prepare(path string) error {
	if m.dir == "" {
		dir, err := os.MkdirTemp("", "rowmill-modules-")
		if err != nil {
			return err
		}
		m.dir, m.imported = dir, map[string]string{}
		for _, name := range []string{"go.mod", "go.sum"} {
			data, err := rowmill.Source.ReadFile(name)
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)); err != nil {
				return err
			}
		}
	}
	dir, user, err := userModule()
	if err != nil || user == nil || user.Module.Mod.Path == rowmill.Module || slices.Contains(m.local, user.Module.Mod.Path) {
		return err
	}
	if !within(path, user.Module.Mod.Path) &&
		!slices.ContainsFunc(user.Require, func(r *modfile.Require) bool { return within(path, r.Mod.Path) }) {
		return nil
	}
	return m.add(dir, user)
}

func (m *modules) add(dir string, user *modfile.File) error {
	name := filepath.Join(m.dir, "go.mod")
	ours, err := readModule(name)
	if err != nil {
		return err
	}
	root := user.Module.Mod.Path
	version := "v0.0.0"
	if _, major, _ := module.SplitPathVersion(root); major != "" {
		version = module.PathMajorPrefix(major) + ".0.0"
	}
	err = errors.Join(ours.AddRequire(root, version), ours.AddReplace(root, "", dir, ""))
	for _, r := range user.Replace {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			r.New.Path = filepath.Join(dir, r.New.Path)
		}
		if r.Old.Path != rowmill.Module {
			err = errors.Join(err, ours.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
		}
	}
	for _, r := range user.Require {
		if r.Mod.Path == rowmill.Module { // The running version stands in for it.
			err = errors.Join(err, ours.AddReplace(r.Mod.Path, r.Mod.Version, ".", ""))
		}
	}
	m.local = append(m.local, root)
	return errors.Join(err, os.WriteFile(name, modfile.Format(ours.Syntax), 0o600))
}

// userModule finds the go.mod in or above the working directory. The file is nil if there is none.
func userModule() (string, *modfile.File, error) {
	dir, err := os.Getwd()
	for err == nil {
		file, err := readModule(filepath.Join(dir, "go.mod"))
		if !errors.Is(err, fs.ErrNotExist) {
			return dir, file, err
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return "", nil, err
}

func readModule(name string) (*modfile.File, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, data, nil)
	if err == nil && file.Module == nil {
		return nil, fmt.Errorf("%s names no module", name)
	}
	return file, err
}
