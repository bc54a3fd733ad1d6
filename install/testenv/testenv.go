// Package testenv finds what tests need beyond Go: programs, Python packages and reference data.
// A test that lacks one is skipped with the command that installs it.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

const (
	// SystemRemedy installs everything that needs root.
	SystemRemedy = "sudo install/debian.sh"
	// UserRemedy fills the private cache, and needs no root.
	UserRemedy = "install/tools.sh"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Cache returns a path inside the private folder that install/tools.sh fills.
func Cache(elem ...string) string {
	dir := os.Getenv("ROWMILL_TOOLS")
	if dir == "" {
		home, _ := os.UserHomeDir()
		dir = filepath.Join(home, ".cache", "rowmill-dev")
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}

// Shared returns a path inside the reference data that lies beside the checkout.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{Root(), "..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the reference data in ../shared: %v", err)
	}
	return path
}

// Program returns the path of a program that the system's packages provide.
func Program(t T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s; run: %s", name, SystemRemedy)
	}
	return path
}

// Tool returns the path of a program of the private Python environment, such as "python" or "jupyter".
func Tool(t testing.TB, name string) string {
	t.Helper()
	path := Cache("venv", "bin", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s; run: %s", name, UserRemedy)
	}
	return path
}
