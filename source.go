// Package rowmill carries the library's source inside the binary. The kernel reads types and documentation from it,
// compiles cells against it and copies it into exported programs, long after the clone is gone.
package rowmill

import (
	"embed"
	"path"
	"runtime"
)

// Module is the path of this module.
const Module = "github.com/rowmill/rowmill"

// Source holds every package that a compiled cell can depend on.
//
//go:embed go.mod go.sum connectors dataflow plotting kernel/nb kernel/internal/[^s]*
var Source embed.FS

// BuildRoot returns the module's directory as the compiler recorded it. A plugin loads only if it records the same.
func BuildRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return path.Dir(file)
}
