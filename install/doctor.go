package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// checkTimeout bounds the programs that the checks start.
const checkTimeout = 2 * time.Minute

// state is how a check came out. Only broken is a failure: rowmill runs notebooks without any of the things checked.
type state string

const (
	present state = "ok"
	missing state = "missing"
	broken  state = "broken"
)

type finding struct {
	state                   state
	subject, detail, remedy string
}

// Doctor writes what this machine has, what it lacks and how to get it. It fails if something is set up wrongly.
func Doctor(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	checks := []func(context.Context) []finding{checkJupyter, checkToolchain, checkODBC, checkProfiles, checkPython, checkR}
	results := make([][]finding, len(checks))
	var group sync.WaitGroup
	for i, check := range checks {
		group.Go(func() { results[i] = check(ctx) })
	}
	group.Wait()
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return err
	}
	var faults []string
	for _, f := range slices.Concat(results...) {
		fmt.Fprintf(w, "%-8s %-13s %s\n", f.state, f.subject, f.detail)
		if f.state != present {
			fmt.Fprintf(w, "%-22s fix: %s\n", "", f.remedy)
		}
		if f.state == broken {
			faults = append(faults, f.subject)
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("broken: %s", strings.Join(faults, ", "))
	}
	return nil
}

// ask runs a program and returns what it prints.
func ask(ctx context.Context, program string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		lines := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n")
		err = errors.New(lines[len(lines)-1])
	}
	return strings.TrimSpace(string(out)), err
}
