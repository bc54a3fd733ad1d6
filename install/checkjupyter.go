package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/kernel"
)

func checkJupyter(ctx context.Context) []finding {
	program, err := exec.LookPath("jupyter")
	if err != nil {
		return []finding{
			{missing, "Jupyter", "not on PATH; rowmill run and rowmill sql do without it", "pip install jupyterlab ipywidgets"},
			checkKernelspec(ownKernelspecDir()),
		}
	}
	versions, err := ask(ctx, program, "--version")
	if err != nil {
		return []finding{{broken, "Jupyter", fmt.Sprintf("%s fails: %v", program, err), "pip install --force-reinstall jupyterlab"}}
	}
	lab := finding{missing, "Jupyter", program + " has no JupyterLab", "pip install jupyterlab"}
	if version := packageVersion(versions, "jupyterlab"); version != "" {
		lab = finding{present, "Jupyter", fmt.Sprintf("JupyterLab %s (%s)", version, program), ""}
	}
	widgets := finding{missing, "widgets", "data apps show only their first picture", "pip install ipywidgets"}
	if version := packageVersion(versions, "ipywidgets"); version != "" {
		widgets = finding{present, "widgets", "ipywidgets " + version, ""}
	}
	// Jupyter itself is asked, since where it looks depends on its environment and settings.
	var list struct {
		Kernelspecs map[string]struct {
			Dir string `json:"resource_dir"`
		}
	}
	if text, err := ask(ctx, program, "kernelspec", "list", "--json"); err != nil || json.Unmarshal([]byte(text), &list) != nil {
		return []finding{lab, widgets, checkKernelspec(ownKernelspecDir())}
	}
	return []finding{lab, widgets, checkKernelspec(list.Kernelspecs[kernel.Name].Dir)}
}

// packageVersion reads a line such as "jupyterlab : 4.2.0" of "jupyter --version".
func packageVersion(versions, name string) string {
	for line := range strings.Lines(versions) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[0] == name {
			return fields[2]
		}
	}
	return ""
}

func ownKernelspecDir() string {
	dirs, _ := Place{}.dirs()
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, specFile)); err == nil {
			return dir
		}
	}
	return ""
}

func checkKernelspec(dir string) finding {
	const subject, remedy = "kernelspec", "rowmill install"
	if dir == "" {
		return finding{missing, subject, "the kernel is not registered with Jupyter", remedy}
	}
	path := filepath.Join(dir, specFile)
	var spec kernelspec
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &spec) != nil || len(spec.Argv) == 0 {
		return finding{broken, subject, path + " cannot be read", remedy}
	}
	program, err := exec.LookPath(spec.Argv[0])
	if err != nil {
		return finding{broken, subject, fmt.Sprintf("%s starts %s, which is gone", path, spec.Argv[0]), remedy}
	}
	if self, err := os.Executable(); err == nil && !sameFile(self, program) {
		return finding{present, subject, fmt.Sprintf("%s starts another copy, %s; rowmill install switches to this one", dir, program), ""}
	}
	return finding{present, subject, dir, ""}
}
