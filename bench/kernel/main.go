// Kernel times rowmill beside ipykernel, through the same Jupyter client, and a compiled cell beside "go run".
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/install/testenv"
)

// loop prints a result and the seconds that it took, without the time to compile it.
const loop = `start := time.Now()
inside, x := 0, uint64(1)
for i := 0; i < 100_000_000; i++ {
	x ^= x << 13
	x ^= x >> 7
	x ^= x << 17
	a, b := float64(x>>32)/(1<<32), float64(uint32(x))/(1<<32)
	if a*a+b*b < 1 {
		inside++
	}
}
fmt.Println(inside, time.Since(start).Seconds())`

const loopRuns = 3

func main() {
	program := flag.String("rowmill", "", "the program to time (default: build this checkout)")
	flag.Parse()
	if err := run(*program); err != nil {
		log.Fatal(err)
	}
}

func run(program string) error {
	dir, err := os.MkdirTemp("", "rowmill-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if program == "" {
		program = filepath.Join(dir, "rowmill")
		if _, err := command("go", "build", "-C", testenv.Root(), "-o", program, "./cmd/rowmill"); err != nil {
			return err
		}
	}
	if _, err := command(program, "install", "--prefix", dir); err != nil {
		return err
	}
	if err := os.Setenv("JUPYTER_PATH", filepath.Join(dir, "share", "jupyter")); err != nil {
		return err
	}
	ours, err := harness.Gather(harness.Python("kernel/client.py", "rowmill", "%%native\n"+loop, fmt.Sprint(loopRuns)))
	if err != nil {
		return err
	}
	theirs, err := harness.Gather(harness.Python("kernel/client.py", "python3"))
	if err != nil {
		return err
	}
	compiled, err := goRun(dir)
	if err != nil {
		return err
	}
	var rows []harness.Row
	for _, name := range []string{"start-up", "start-up and first cell", "glue cell"} {
		rows = append(rows, harness.Row{Name: name, Rowmill: ours[name], Peers: []harness.Measure{theirs[name]}})
	}
	err = harness.Print(os.Stdout, []string{"ipykernel"}, rows)
	fmt.Println()
	native := harness.Row{Name: "native loop", Rowmill: ours["native loop"], Peers: []harness.Measure{compiled}}
	return errors.Join(err, harness.Print(os.Stdout, []string{"go run"}, []harness.Row{native}))
}

func goRun(dir string) (best harness.Measure, err error) {
	path := filepath.Join(dir, "loop.go")
	if err := os.WriteFile(path, []byte("package main\nimport (\"fmt\"; \"time\")\nfunc main() {\n"+loop+"\n}\n"), 0o600); err != nil {
		return best, err
	}
	for i := range loopRuns {
		out, err := command("go", "run", path)
		if err != nil {
			return best, err
		}
		m := harness.Measure{Answer: make([]float64, 1)}
		if _, err := fmt.Sscan(out, &m.Answer[0], &m.Seconds); err != nil {
			return best, err
		}
		if i == 0 || m.Seconds < best.Seconds {
			best = m
		}
	}
	return best, nil
}

func command(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return string(out), err
}
