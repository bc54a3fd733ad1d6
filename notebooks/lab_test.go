package notebooks

import (
	"cmp"
	"os"
	"os/exec"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// TestJupyterLab drives the real thing in a browser. ROWMILL_PICTURES names a folder in which to keep its screenshots.
func TestJupyterLab(t *testing.T) {
	t.Parallel()
	pictures := cmp.Or(os.Getenv("ROWMILL_PICTURES"), t.TempDir())
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "python"), "testdata/lab.py", testenv.Program(t, "chromium"), workshop(t), pictures)
	cmd.Env = testenv.JupyterEnv(t)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
