package script

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// FindPython returns the Python that steps and cells use: $ROWMILL_PYTHON, that of the active virtual or conda
// environment, or the one on the PATH.
func FindPython(context.Context) (string, error) {
	return locate("Python", "ROWMILL_PYTHON", "install it from python.org or with your package manager", "python3", "python")
}

// FindR returns the Rscript that steps and cells use: $ROWMILL_RSCRIPT, that of the active conda environment,
// or the one on the PATH.
func FindR(context.Context) (string, error) {
	return locate("R", "ROWMILL_RSCRIPT", "install it from r-project.org, or with apt install r-base-core", "Rscript")
}

func locate(language, variable, remedy string, names ...string) (string, error) {
	if set := os.Getenv(variable); set != "" {
		path, err := exec.LookPath(set)
		if err != nil {
			return "", fmt.Errorf("%s names no program that can be run: %w", variable, err)
		}
		return path, nil
	}
	var candidates []string
	if active := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")); active != "" {
		for _, folder := range []string{"bin", "Scripts", ""} {
			candidates = append(candidates, filepath.Join(active, folder, names[len(names)-1]))
		}
	}
	for _, candidate := range append(candidates, names...) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was not found, as there is no %s on the PATH; %s, or set %s", language, names[0], remedy, variable)
}
