package symbols

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/rowmill/rowmill"
	"github.com/rowmill/rowmill/kernel/internal/symbols/api"
	"github.com/rowmill/rowmill/kernel/internal/symbols/std"
)

// ErrUnknown is returned for a package that only the toolchain can describe.
var ErrUnknown = errors.New("the package is not part of rowmill")

// Catalog loads the types of packages, each once. It is not safe for concurrent use.
type Catalog struct {
	fset     *token.FileSet
	packages map[string]*types.Package
	docs     map[string]map[string]string
}

// NewCatalog returns a catalog that has loaded nothing yet.
func NewCatalog() *Catalog {
	return &Catalog{
		fset:     token.NewFileSet(),
		packages: map[string]*types.Package{"unsafe": types.Unsafe},
		docs:     map[string]map[string]string{},
	}
}

// Import returns a standard or rowmill package, or one that was given to Read.
func (c *Catalog) Import(path string) (*types.Package, error) {
	if pkg := c.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if IsRowmill(path) {
		return c.importSource(path)
	}
	data, err := std.Read(path + ".types")
	if err != nil {
		return nil, ErrUnknown
	}
	pkg, err := gcexportdata.Read(bytes.NewReader(data), c.fset, c.packages, path)
	if err != nil {
		return nil, err
	}
	for name, value := range std.PlatformConstants(path) {
		object := pkg.Scope().Lookup(name).(*types.Const)
		*object = *types.NewConst(token.NoPos, pkg, name, object.Type(), value)
	}
	return pkg, nil
}

// Read adds a package from the archive that the compiler made of it. It depends on the packages in deps.
func (c *Catalog) Read(archive io.Reader, path string, deps []string) (*types.Package, error) {
	for _, dep := range deps {
		if IsRowmill(dep) && Linked(dep) {
			if _, err := c.Import(dep); err != nil {
				return nil, err
			}
		}
	}
	data, err := gcexportdata.NewReader(archive) //nolint:staticcheck // Nothing else reads an archive into shared packages.
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, c.fset, c.packages, path)
}

func (c *Catalog) importSource(path string) (*types.Package, error) {
	files, err := parseSource(c.fset, path, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrUnknown
	} else if err != nil {
		return nil, err
	}
	visible := exportedQualifiers(files)
	config := types.Config{
		IgnoreFuncBodies: true,
		// What only the implementation uses is not loaded, which saves most of the time and leaves harmless errors.
		Error: func(error) {},
		Importer: api.Importer(func(dep string) (*types.Package, error) {
			if (IsRowmill(dep) && !Linked(dep) || strings.HasPrefix(dep, "net")) && !visible[dep[strings.LastIndex(dep, "/")+1:]] {
				return nil, ErrUnknown
			}
			return c.Import(dep)
		}),
	}
	pkg, _ := config.Check(path, c.fset, files, nil)
	c.packages[path] = pkg
	return pkg, nil
}

func parseSource(fset *token.FileSet, path string, mode parser.Mode) ([]*ast.File, error) {
	return api.Parse(fset, rowmill.Source, strings.TrimPrefix(path, rowmill.Module+"/"), mode)
}

// exportedQualifiers returns the package names that exported declarations mention.
func exportedQualifiers(files []*ast.File) map[string]bool {
	names := map[string]bool{}
	hidden := func(list ...*ast.Ident) bool {
		return len(list) > 0 && !slices.ContainsFunc(list, (*ast.Ident).IsExported)
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if !hidden(node.Name) && (node.Recv == nil || token.IsExported(api.Receiver(node))) {
				ast.Inspect(node.Type, visit)
			}
			return false
		case *ast.ValueSpec:
			return !hidden(node.Names...)
		case *ast.TypeSpec:
			return !hidden(node.Name)
		case *ast.StructType:
			for _, field := range node.Fields.List {
				if !hidden(field.Names...) {
					ast.Inspect(field.Type, visit)
				}
			}
			return false
		case *ast.SelectorExpr:
			if qualifier, ok := node.X.(*ast.Ident); ok {
				names[qualifier.Name] = true
			}
		}
		return true
	}
	for _, file := range files {
		ast.Inspect(file, visit)
	}
	return names
}

// Doc returns the comment on "Name" or "Type.Member" of a package, or for "" the package's own.
func (c *Catalog) Doc(path, key string) string {
	docs, loaded := c.docs[path]
	if !loaded {
		if IsRowmill(path) {
			files, _ := parseSource(token.NewFileSet(), path, parser.ParseComments)
			docs = api.Docs(files)
		} else if data, err := std.Read(path + ".json"); err == nil {
			_ = json.Unmarshal(data, &docs)
		}
		c.docs[path] = docs
	}
	return docs[key]
}
