package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/install/testenv"
)

// compareCells times each case as a notebook's user meets it: from sending the cell to receiving its table.
func compareCells(s suite) error {
	program := filepath.Join(s.Dir, "rowmill")
	build := exec.Command("go", "build", "-o", program, "./cmd/rowmill")
	build.Dir, build.Stderr = testenv.Root(), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	defer os.Remove(program)
	ask := func(engine, description string) *exec.Cmd {
		return harness.Python("engine/cells.py", description, engine, program)
	}
	description, err := json.Marshal(s)
	if err != nil {
		return err
	}
	ours, err := harness.Gather(ask("rowmill", string(description)))
	if err != nil {
		return err
	}
	return compare(s, ours, ask)
}
