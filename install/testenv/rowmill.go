package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Rowmill returns the path of the rowmill program, built from this checkout. Linking is slow, so every test binary shares
// one copy, which the go command replaces only when it is out of date.
func Rowmill(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	checkout := sha256.Sum256([]byte(Root()))
	dir := Cache("bin", fmt.Sprintf("%x", checkout[:6]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	unlock, err := lockFile(filepath.Join(dir, "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	// Without debug data the link is quicker; without the commit, a new commit is no reason to link again.
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", dir+string(filepath.Separator), "./cmd/rowmill")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building rowmill: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(dir, "rowmill"))
})

// JupyterEnv returns an environment in which Jupyter knows the rowmill kernel and keeps its files in a temporary folder.
func JupyterEnv(t testing.TB) []string {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command(Rowmill(t), "install", "--prefix", dir).CombinedOutput(); err != nil {
		t.Fatalf("rowmill install: %v\n%s", err, out)
	}
	return append(os.Environ(),
		"JUPYTER_DATA_DIR="+filepath.Join(dir, "share", "jupyter"),
		"JUPYTER_CONFIG_DIR="+filepath.Join(dir, "config"),
		"JUPYTER_RUNTIME_DIR="+filepath.Join(dir, "runtime"),
		"JUPYTER_PREFER_ENV_PATH=0",
		"IPYTHONDIR="+filepath.Join(dir, "ipython"),
		"PATH="+Cache("venv", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
}
