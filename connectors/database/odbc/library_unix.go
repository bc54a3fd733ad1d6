//go:build darwin || linux

package odbc

import (
	"errors"
	"runtime"

	"github.com/ebitengine/purego"
)

// openLibrary loads unixODBC. iODBC will not do, since its wide characters have another size.
func openLibrary() (find func(name string) (uintptr, error), err error) {
	paths, remedy := []string{"libodbc.so.2", "libodbc.so"}, "sudo apt-get install unixodbc"
	if runtime.GOOS == "darwin" {
		paths, remedy = []string{"libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib", "/usr/local/lib/libodbc.2.dylib"}, "brew install unixodbc"
	}
	for _, path := range paths {
		if library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL); err == nil {
			return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, nil
		}
	}
	return nil, errors.New("the ODBC driver manager unixODBC is not installed; run: " + remedy)
}
