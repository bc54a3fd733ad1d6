package rowmill

import (
	"os/exec"
	"strings"
	"testing"
)

// inside reports whether a package is one of the listed folders, or lies under one.
func inside(pkg, folders string) bool {
	for folder := range strings.FieldsSeq(folders) {
		if pkg == folder || strings.HasPrefix(pkg, folder+"/") {
			return true
		}
	}
	return false
}

func TestImportsGoOneWay(t *testing.T) {
	const planning = "dataflow/plan dataflow/internal/syntax dataflow/internal/bind dataflow/internal/opt dataflow/internal/push connectors/database/sqlgen"
	never := map[string]string{
		"dataflow":   "connectors plotting kernel install",
		"connectors": "plotting kernel install",
		"plotting":   "connectors kernel install",
		"kernel":     "install",
		planning:     "dataflow/internal/exec dataflow/internal/sched dataflow/internal/spill",
	}
	onlyIn := map[string]string{
		"github.com/go-zeromq/zmq4":    "kernel/internal/wire",
		"github.com/traefik/yaegi":     "kernel/internal/interp",
		"gonum.org/v1/plot":            "plotting/internal/draw kernel/internal/symbols",
		"github.com/apache/arrow-go":   "connectors",
		"github.com/alexbrainman/odbc": "connectors/database/odbc",
		"install/testenv":              "bench",
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), Module+"/", "")) {
		pkg, imports, _ := strings.Cut(line, " ")
		if strings.HasSuffix(strings.TrimSpace(pkg), "test") { // what tests share may use anything
			continue
		}
		for imported := range strings.FieldsSeq(imports) {
			for from, to := range never {
				if inside(pkg, from) && inside(imported, to) {
					t.Errorf("%s imports %s", pkg, imported)
				}
			}
			for library, users := range onlyIn {
				if inside(imported, library) && !inside(pkg, users) {
					t.Errorf("%s imports %s, which only %s may", pkg, imported, users)
				}
			}
		}
	}
}
