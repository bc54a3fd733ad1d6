package notebooks

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/install/testenv"
)

// The flights notebook is run with one more cell, which writes its numbers to files.
const saveNumbers = `files.Write(ctx, "counts.csv", inAir.Rename("day as calendar_date, flights as num_flights"))
files.Write(ctx, "boxes.csv", boxes.Data().Select("hour_utc, n, cast(min as int64) as min, q1, median, q3, cast(max as int64) as max"))
files.Write(ctx, "totals.csv", trips.Agg("count(*) as flights").CrossJoin(inAir.Agg("sum(flights) as hours")))`

// flightsVariant copies the notebook with each pair of texts replaced, and returns its path.
func flightsVariant(t *testing.T, replacements ...string) string {
	path := filepath.Join(workshop(t), "flights.ipynb")
	var notebook map[string]any
	must(t, json.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(content(t, path))), &notebook))
	notebook["cells"] = append(notebook["cells"].([]any), map[string]any{
		"cell_type": "code", "id": "save", "source": saveNumbers, "metadata": map[string]any{}, "outputs": []any{}, "execution_count": nil,
	})
	text, err := json.Marshal(notebook)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func content(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func wantNumbers(t *testing.T, notebook, file, want string) {
	t.Helper()
	if got := content(t, filepath.Dir(notebook), file); got != want {
		t.Errorf("%s differs; it starts\n%.300s\nand should start\n%.300s", file, got, want)
	}
}

func TestFlightsWithTheFixedOffsetGiveTheReferenceNumbers(t *testing.T) {
	t.Parallel()
	notebook := flightsVariant(t, "to_utc(takeoff, tzone)", "takeoff - interval '1 hour' * tz")
	run(t, notebook)
	wantNumbers(t, notebook, "totals.csv", "flights,hours\n327346,1155147\n")
	wantNumbers(t, notebook, "counts.csv", content(t, testenv.Shared(t, "cases", "flights", "flights_per_hour.csv")))
	wantNumbers(t, notebook, "boxes.csv", content(t, testenv.Shared(t, "cases", "flights", "box_by_hour.csv")))
}

func TestFlightsGiveTheSameNumbersEverywhere(t *testing.T) {
	t.Parallel()
	plain := flightsVariant(t)
	run(t, plain)
	boxes := content(t, filepath.Dir(plain), "boxes.csv")
	if _, tenth, _ := strings.Cut(boxes, "\n10,"); strings.Split(tenth, ",")[3] != "71.0" {
		t.Errorf("the median at 10 UTC is not 71:\n%s", boxes)
	}
	for name, runElsewhere := range map[string]func(t *testing.T, notebook string){
		"PostgreSQL over ODBC": func(t *testing.T, notebook string) {
			run(t, notebook, "-p", "second="+testenv.PostgreSQL(t).ODBC())
		},
		"nbclient": func(t *testing.T, notebook string) {
			cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "jupyter-execute"), "--kernel_name=rowmill", "--startup_timeout=300", notebook)
			cmd.Env = testenv.JupyterEnv(t)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			notebook := flightsVariant(t)
			runElsewhere(t, notebook)
			wantNumbers(t, notebook, "boxes.csv", boxes)
			wantNumbers(t, notebook, "counts.csv", content(t, filepath.Dir(plain), "counts.csv"))
		})
	}
}

func TestAFailedCellNamesItsCauseAndKeepsTheVariables(t *testing.T) {
	t.Parallel()
	cells := []any{map[string]any{"cell_type": "code", "source": `kept := 42
db := database.Open(ctx, "sqlite::memory:")
airlines := files.CSV(ctx, "data/airlines.csv.gz")`}}
	causes := map[string]string{
		`wrong := airlines.Filter("carier = 'AA'")`:                         `the nearest is \"carrier\"`,
		`db.SQL(ctx, "selec 1")`:                                            "syntax error",
		`files.CSV(ctx, "absent.csv")`:                                      "absent.csv",
		`down := database.Open(ctx, "postgres://` + closedAddress(t) + `")`: "connection refused",
	}
	for source := range causes {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "metadata": map[string]any{"tags": []string{"raises-exception"}}})
	}
	cells = append(cells, map[string]any{"cell_type": "code", "source": `n, _ := airlines.Count(ctx); fmt.Println("still", kept, n)`})
	text, err := json.Marshal(map[string]any{"cells": cells})
	must(t, err)
	path := filepath.Join(workshop(t), "failing.ipynb")
	must(t, os.WriteFile(path, text, 0o600))
	run(t, path, "-o", path)
	stored := content(t, path)
	var errors string
	for _, after := range strings.Split(stored, `"evalue"`)[1:] {
		line, _, _ := strings.Cut(after, "\n")
		errors += line + "\n"
	}
	for source, cause := range causes {
		if !strings.Contains(errors, cause) {
			t.Errorf("%s: no error says %s:\n%s", source, cause, errors)
		}
	}
	if !strings.Contains(stored, "still 42 16") {
		t.Error("the variables are gone")
	}
}

// closedAddress returns a loopback address that was just ours, and on which nothing listens now.
func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
