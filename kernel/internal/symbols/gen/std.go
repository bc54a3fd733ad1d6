package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/rowmill/rowmill/kernel/internal/symbols/api"
)

// linked lists the standard packages that the interpreter can call. Each adds to the binary and to its start-up,
// so cells that use any other are compiled.
var linked = strings.Fields(`
	archive/tar archive/zip bufio bytes cmp compress/bzip2 compress/flate compress/gzip compress/zlib
	container/heap container/list context crypto/hmac crypto/md5 crypto/rand crypto/sha1 crypto/sha256 crypto/sha512
	database/sql encoding encoding/base32 encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json
	encoding/xml errors fmt hash hash/crc32 hash/fnv html html/template image image/color image/draw image/png
	io io/fs iter log log/slog maps math math/big math/bits math/rand math/rand/v2 mime net net/http net/netip net/url
	os os/exec path path/filepath reflect regexp runtime runtime/debug slices sort strconv strings sync sync/atomic
	text/tabwriter text/template time unicode unicode/utf16 unicode/utf8`)

// gonum lists the packages that cells need to adjust a chart's plot. They are stored and linked like standard ones.
var gonum = []string{"gonum.org/v1/plot", "gonum.org/v1/plot/plotter", "gonum.org/v1/plot/vg", "gonum.org/v1/plot/vg/draw"}

// packageTree is a file system in which the import path of each package is a directory.
type packageTree map[string]string

func (t packageTree) Open(name string) (fs.File, error) {
	if dir, ok := t[name]; ok {
		return os.Open(dir)
	}
	return os.Open(filepath.Join(t[path.Dir(name)], path.Base(name)))
}

func writeStd() error {
	out, err := exec.Command("go", append([]string{"list", "-deps", "-f", "{{.ImportPath}} {{.Dir}}", "std"}, gonum...)...).Output()
	if err != nil {
		return err
	}
	tree := packageTree{}
	for line := range strings.Lines(string(out)) {
		importPath, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		tree[importPath] = dir
	}
	source, err := table(tree, "", slices.Concat(linked, gonum), "std", "Table")
	if err != nil {
		return err
	}
	if err := os.WriteFile("std/table.go", source, 0o644); err != nil {
		return err
	}
	data, err := archive(tree, slices.Sorted(maps.Keys(tree)))
	if err != nil {
		return err
	}
	return os.WriteFile("std/api.zip", data, 0o644)
}

func isStd(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// portable reports whether a package is public and has the same names on every platform.
func portable(path string) bool {
	return isStd(path) && !strings.Contains(path, "internal") && !strings.HasPrefix(path, "vendor/") &&
		!strings.HasPrefix(path, "syscall") && path != "log/syslog" && path != "unsafe" &&
		path != "runtime/cgo" && path != "runtime/race"
}

// archive stores the types and the documentation of each portable package.
func archive(tree fs.FS, paths []string) ([]byte, error) {
	l := loader{tree: tree, fset: token.NewFileSet(), packages: map[string]*types.Package{"unsafe": types.Unsafe},
		files: map[string][]*ast.File{}}
	var data bytes.Buffer
	out := zip.NewWriter(&data)
	for _, path := range paths {
		if !portable(path) && !slices.Contains(gonum, path) {
			continue
		}
		pkg, err := l.Import(path)
		if err != nil {
			return nil, err
		}
		w, err := out.Create(path + ".types")
		if err != nil {
			return nil, err
		}
		if err := gcexportdata.Write(w, l.fset, pkg); err != nil {
			return nil, err
		}
		if w, err = out.Create(path + ".json"); err != nil {
			return nil, err
		}
		if err := json.NewEncoder(w).Encode(api.Docs(l.files[path])); err != nil {
			return nil, err
		}
	}
	err := out.Close()
	return data.Bytes(), err
}

type loader struct {
	tree     fs.FS
	fset     *token.FileSet
	packages map[string]*types.Package
	files    map[string][]*ast.File
}

func (l loader) Import(path string) (*types.Package, error) {
	if pkg := l.packages[path]; pkg != nil {
		return pkg, nil
	}
	files, err := api.Parse(l.fset, l.tree, path, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	config := types.Config{IgnoreFuncBodies: true, Importer: api.Importer(func(dep string) (*types.Package, error) {
		if isStd(path) && !isStd(dep) {
			dep = "vendor/" + dep
		}
		return l.Import(dep)
	})}
	pkg, err := config.Check(path, l.fset, files, nil)
	l.packages[path], l.files[path] = pkg, files
	return pkg, err
}
