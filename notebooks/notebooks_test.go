// Package notebooks holds the example notebooks. Its tests run each of them, and every sample in the documentation.
package notebooks

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workshop copies this folder, so that nothing that a notebook writes lands in the checkout.
func workshop(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(".")))
	return dir
}

func run(t *testing.T, path string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Rowmill(t), append([]string{"run", path, "--timeout", "8m"}, args...)...)
	cmd.Env = append(os.Environ(),
		"PATH="+filepath.Dir(testenv.Tool(t, "python"))+string(os.PathListSeparator)+os.Getenv("PATH"), "TMPDIR="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out[max(len(out)-4000, 0):])
	}
}

func TestExamplesRun(t *testing.T) {
	names, err := filepath.Glob("*.ipynb")
	if err != nil || len(names) == 0 {
		t.Fatal("no notebooks", err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// These two need Hive, and are run by the tests of connectors/database/hive, which start it.
			if name != "hive.ipynb" && name != "aster.ipynb" {
				dir := workshop(t)
				run(t, filepath.Join(dir, name), "--html", filepath.Join(dir, "report.html"))
			}
			stored, err := os.ReadFile(name)
			must(t, err)
			if !strings.Contains(string(stored), `"output_type"`) {
				t.Errorf("it is stored without its outputs; run: rowmill run %[1]s -o %[1]s", name)
			}
		})
	}
}

var fence = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```")

// samples returns a page's blocks of Go and SQL as cells, and the line on which each starts.
func samples(page string) (cells []any, lines []string) {
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		prefix, runs := map[string]string{"go": "", "sql": "%%sql\n"}[page[at[2]:at[3]]]
		if !runs {
			continue
		}
		source := page[at[4]:at[5]]
		if !strings.HasPrefix(source, "%%") {
			source = prefix + source
		}
		cells = append(cells, map[string]any{"cell_type": "code", "source": source})
		lines = append(lines, fmt.Sprintf("[%d] is at line %d", len(cells), 1+strings.Count(page[:at[4]], "\n")))
	}
	return cells, lines
}

func TestDocumentationSamplesRun(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	readme, err := filepath.Glob("../README.md")
	must(t, err)
	for _, path := range append(pages, readme...) {
		page, err := os.ReadFile(path)
		must(t, err)
		cells, lines := samples(string(page))
		if len(cells) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			t.Log(strings.Join(lines, "; "))
			notebook, err := json.Marshal(map[string]any{"cells": cells})
			must(t, err)
			path := filepath.Join(workshop(t), "samples.ipynb")
			must(t, os.WriteFile(path, notebook, 0o600))
			run(t, path, "-o", path)
		})
	}
}
