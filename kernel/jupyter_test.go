package kernel_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// jupyter returns a command of the Python environment, to be run in a folder of its own.
func jupyter(t *testing.T, tool string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(testenv.JupyterEnv(t),
		"PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+filepath.Join(testenv.Root(), "kernel", "testdata"))
	return cmd
}

func TestWithJupyterClient(t *testing.T) {
	for _, module := range []string{"conformance", "protocol", "widgets"} {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			out, err := jupyter(t, "python", "-m", "unittest", module).CombinedOutput()
			if err != nil || !regexp.MustCompile(`Ran [1-9]\d* tests .*\n\nOK\n`).Match(out) {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestNbconvertExecutes(t *testing.T) {
	t.Parallel()
	path := writeNotebook(t, t.TempDir(), "x := 6", "%%sql t\nselect 7 * 6 as answer", `nb.Markdown(fmt.Sprint("**", x*111, "**"))`)
	rowmill(t, "run", path, "-o", path).mustSucceed()
	out, err := jupyter(t, "jupyter-nbconvert", "--execute", "--to", "html", "--stdout", "--log-level=WARN", path).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "<strong>666</strong>") || !strings.Contains(string(out), ">42<") {
		t.Fatalf("%v\n%s", err, out[max(len(out)-3000, 0):])
	}
}

func TestConsole(t *testing.T) {
	t.Parallel()
	if out, err := jupyter(t, "python", "-m", "console").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
