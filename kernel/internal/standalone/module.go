package standalone

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/rowmill/rowmill"
)

// WriteModule fills a new or empty directory with the program, a go.mod based on the one in base, and a copy of
// rowmill's source. The files are private to their owner, since cells may hold secrets.
func WriteModule(dir string, program []byte, base fs.FS) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; export to a new directory", dir)
	}
	goMod, err := moduleFile(base)
	if err != nil {
		return err
	}
	goSum, err := fs.ReadFile(base, "go.sum")
	if err != nil {
		return err
	}
	write := func(name string, data []byte) error {
		name = filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		return os.WriteFile(name, data, 0o600)
	}
	if err := errors.Join(write("main.go", program), write("go.mod", goMod), write("go.sum", goSum)); err != nil {
		return err
	}
	return fs.WalkDir(rowmill.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		data, err := rowmill.Source.ReadFile(name)
		return errors.Join(err, write("rowmill/"+name, data))
	})
}

func moduleFile(base fs.FS) ([]byte, error) {
	data, err := fs.ReadFile(base, "go.mod")
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil, err
	}
	err = errors.Join(file.AddModuleStmt("notebook"), file.AddRequire(rowmill.Module, "v0.0.0"), file.AddReplace(rowmill.Module, "", "./rowmill", ""))
	file.Cleanup()
	return modfile.Format(file.Syntax), err
}
