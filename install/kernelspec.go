// Package install registers the kernel with Jupyter, and checks what else a machine has and lacks.
package install

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/rowmill/rowmill/kernel"
)

//go:embed logo
var logos embed.FS

const specFile = "kernel.json"

// Place says where the kernelspec goes. The zero value is the active virtual or conda environment, or else the user's own
// Jupyter folder.
type Place struct {
	// Prefix is the root of an environment, or of a system such as /usr/local.
	Prefix string
	// User ignores an active environment.
	User bool
}

type kernelspec struct {
	Argv          []string `json:"argv"`
	DisplayName   string   `json:"display_name"`
	Language      string   `json:"language"`
	InterruptMode string   `json:"interrupt_mode"`
}

// Register writes a kernelspec that starts the running program, and returns its folder.
func Register(place Place) (string, error) {
	dirs, err := place.dirs()
	if err != nil {
		return "", err
	}
	program, err := programPath()
	if err != nil {
		return "", err
	}
	spec, err := json.MarshalIndent(kernelspec{
		Argv: []string{program, "kernel", "-f", "{connection_file}"}, DisplayName: kernel.DisplayName, Language: kernel.Language,
		InterruptMode: "message",
	}, "", "  ")
	if err != nil {
		return "", err
	}
	if err := writeSpec(dirs[0], append(spec, '\n')); err != nil {
		return "", fmt.Errorf("%w; --user or --prefix picks another place", err)
	}
	return dirs[0], nil
}

func writeSpec(dir string, spec []byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := fs.WalkDir(logos, "logo", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := logos.ReadFile(path)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, entry.Name()), data, 0o644))
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, specFile), spec, 0o644)
}

// programPath prefers the name by which the program was started, which may be a link that outlives an upgrade.
func programPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath(os.Args[0]); err == nil && sameFile(named, program) {
		return filepath.Abs(named)
	}
	return program, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Unregister removes the kernelspec and returns the folders that it was in. The zero Place stands for both the active
// environment and the user's folder.
func Unregister(place Place) (removed []string, err error) {
	dirs, err := place.dirs()
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, specFile)); err != nil {
			continue
		}
		if err := os.RemoveAll(dir); err != nil {
			return removed, err
		}
		removed = append(removed, dir)
	}
	return removed, err
}

// dirs lists the kernelspec's folders, the preferred one first.
func (p Place) dirs() ([]string, error) {
	if p.Prefix != "" {
		prefix, err := filepath.Abs(p.Prefix)
		return []string{specDir(prefix, "share", "jupyter")}, err
	}
	var dirs []string
	if env := activeEnvironment(); env != "" && !p.User {
		dirs = append(dirs, specDir(env, "share", "jupyter"))
	}
	data, err := userDataDir()
	if err != nil {
		if len(dirs) > 0 {
			return dirs, nil
		}
		return nil, err
	}
	return append(dirs, specDir(data)), nil
}

func specDir(dataDir ...string) string {
	return filepath.Join(filepath.Join(dataDir...), "kernels", kernel.Name)
}

// activeEnvironment passes over conda's base, which many shells activate unasked and only its own Jupyter would search.
func activeEnvironment() string {
	if os.Getenv("CONDA_DEFAULT_ENV") == "base" {
		return os.Getenv("VIRTUAL_ENV")
	}
	return cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
}

// userDataDir follows jupyter_core.paths.jupyter_data_dir.
func userDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case "windows":
		return filepath.Join(os.Getenv("APPDATA"), "jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), err
}
