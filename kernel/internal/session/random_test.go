package session

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func setting(t *testing.T, name string, otherwise uint64) uint64 {
	if os.Getenv(name) == "" {
		return otherwise
	}
	n, err := strconv.ParseUint(os.Getenv(name), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// TestRandomPrograms compares cells with go run. ROWMILL_PROGRAMS and ROWMILL_COMPILED_PROGRAMS set how many programs
// are interpreted and compiled, and ROWMILL_SEED where they start.
func TestRandomPrograms(t *testing.T) {
	first := setting(t, "ROWMILL_SEED", 0)
	for name, count := range map[string]uint64{
		"interpreted": setting(t, "ROWMILL_PROGRAMS", 40), "compiled": setting(t, "ROWMILL_COMPILED_PROGRAMS", 1),
	} {
		t.Run(name, func(t *testing.T) {
			const batch = 100
			for from := first; from < first+count && !t.Failed(); from += batch {
				// A subtest closes its notebooks when it ends.
				t.Run(fmt.Sprint(from), func(t *testing.T) { compareWithGo(t, from, min(from+batch, first+count), name == "compiled") })
			}
		})
	}
}

func compareWithGo(t *testing.T, from, to uint64, compiled bool) {
	var programs []randomProgram
	for seed := from; seed < to; seed++ {
		programs = append(programs, generate(seed, compiled))
	}
	for i, want := range goRun(t, "", programs) {
		n := newNotebook(t, Options{NoToolchain: !compiled})
		n.run(`import "strings"`)
		cells := append(programs[i].declarations, programs[i].statements...)
		got := stdout(t, func() {
			for j, source := range cells {
				n.native = compiled && (i+j)%4 != 1 // A few are left to the interpreter, so that each calls the other.
				_, err := n.try(source)
				if e, ok := errors.AsType[*Error](err); ok && e.Kind == Panic {
					fmt.Println("panic:", e.Message)
					return
				} else if err != nil {
					t.Errorf("seed %d: %v\n%s", from+uint64(i), err, e.SourceLine)
					return
				}
			}
		})
		if got != want {
			same := 0
			for same < min(len(got), len(want)) && got[same] == want[same] {
				same++
			}
			same = max(0, same-80)
			t.Errorf("seed %d differs from go run\n got ...%.200q\nwant ...%.200q", from+uint64(i), got[same:], want[same:])
			t.Log(strings.Join(cells, "\n"))
		}
	}
}

// goRun returns what each program prints.
func goRun(t *testing.T, imports string, programs []randomProgram) []string {
	const separator = "<end of program>"
	var source strings.Builder
	source.WriteString(`package main
import ("fmt"; "strings"; "time")
` + imports + `
var _ = strings.Count
var programs []func()
func main() {
	for _, program := range programs {
		func() {
			defer fmt.Print("` + separator + `")
			defer func() { if p := recover(); p != nil { fmt.Println("panic:", p) } }()
			program()
		}()
	}
}
`)
	for _, p := range programs {
		fmt.Fprintf(&source, "%s\nfunc init() { programs = append(programs, func() {\n%s\n}) }\n",
			strings.Join(p.declarations, "\n"), strings.Join(p.statements, "\n"))
	}
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
	outputs := strings.Split(string(out), separator)
	if err != nil || len(outputs) != len(programs)+1 {
		t.Fatalf("go run: %v\n%.2000s", err, out)
	}
	return outputs[:len(programs)]
}

func TestCorners(t *testing.T) {
	body, err := os.ReadFile("testdata/corners.txt")
	if err != nil {
		t.Fatal(err)
	}
	imports := `import ("bufio"; "crypto/sha256"; "encoding/binary"; "encoding/json"; "errors"; "io"; "io/fs"; "maps"; "math"; "math/big"
		"net"; "net/http"; "net/url"; "os"; "regexp"; "slices"; "sort"; "strconv"; "sync"; "sync/atomic")`
	want := goRun(t, imports, []randomProgram{{statements: []string{string(body)}}})[0]
	if got := stdout(t, func() { interpreted(t).run(imports, `import "strings"`, string(body)) }); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
