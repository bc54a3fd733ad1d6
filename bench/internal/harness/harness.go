// Package harness is what the benchmarks share: timing, peak memory, the Python peers and the table of results.
package harness

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/rowmill/rowmill/install/testenv"
)

// Measure is the cost of one case on one engine. bench/internal/harness/peer.py gives the same for a peer.
type Measure struct {
	// Seconds is the time of the quickest run.
	Seconds float64 `json:"seconds"`
	// PeakMB is the most resident memory of the whole process during the runs, or 0 where the system does not tell.
	PeakMB float64 `json:"peak_mb"`
	// Answer sums up the result, so that engines can be compared.
	Answer []float64 `json:"answer"`
}

// Best calls run that many times, and returns the quickest time and the peak memory.
func Best(runs int, run func() error) (Measure, error) {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // resets the peak; only Linux has it
	best := math.Inf(1)
	for range runs {
		start := time.Now()
		if err := run(); err != nil {
			return Measure{}, err
		}
		took := time.Since(start).Seconds()
		best = min(best, took)
		if took > 0.01 {
			runtime.GC() // the peers too drop a result before the next run
		}
	}
	return Measure{Seconds: best, PeakMB: PeakMB()}, nil
}

// PeakMB returns this process's peak resident memory, or 0 where the system does not tell.
func PeakMB() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(line, &kilobytes)
	return kilobytes / 1024
}

// Agree reports whether two answers are the same, to within rounding.
func Agree(a, b []float64) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !(math.Abs(a[i]-b[i]) <= 1e-8*max(1, math.Abs(a[i]))) {
			return false
		}
	}
	return true
}

// DataDir returns a folder for generated input, which is kept between runs.
func DataDir(name string) (string, error) {
	dir := testenv.Cache("bench", name)
	return dir, os.MkdirAll(dir, 0o700)
}

// Python returns a command that runs a script, given by its path under bench/, in the private environment.
// The script can import peer.
func Python(script string, args ...string) *exec.Cmd {
	bench := filepath.Join(testenv.Root(), "bench")
	cmd := exec.Command(testenv.Cache("venv", "bin", "python"), append([]string{filepath.Join(bench, script)}, args...)...)
	cmd.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(bench, "internal", "harness"), "PYTHONDONTWRITEBYTECODE=1")
	cmd.Stderr = os.Stderr
	return cmd
}

// Report prints a case's measure for the process that started this one.
func Report(name string, measure Measure) error {
	return json.NewEncoder(os.Stdout).Encode(report{name, measure})
}

type report struct {
	Name string `json:"name"`
	Measure
}

// Gather runs a command, and returns what it printed through Report or peer.report, by case.
func Gather(cmd *exec.Cmd) (map[string]Measure, error) {
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%.100s: %w", cmd, err)
	}
	measures := map[string]Measure{}
	for line := range strings.Lines(string(output)) {
		var r report
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%s printed %q: %w", cmd, line, err)
		}
		measures[r.Name] = r.Measure
	}
	return measures, nil
}

// Row is one case on rowmill and on each peer.
type Row struct {
	Name    string
	Rowmill Measure
	Peers   []Measure
}

// Faster returns the quickest of the peers.
func (r Row) Faster() Measure {
	faster := r.Peers[0]
	for _, peer := range r.Peers {
		if peer.Seconds < faster.Seconds {
			faster = peer
		}
	}
	return faster
}

// Ratio returns how many times as fast rowmill is as the faster peer.
func (r Row) Ratio() float64 { return r.Faster().Seconds / r.Rowmill.Seconds }

// Print writes the rows as a Markdown table with their geometric mean. It fails if any answers differ.
func Print(to io.Writer, peers []string, rows []Row) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "| Case | rowmill | %s | Ratio | Peak MB: rowmill | faster peer |\n", strings.Join(peers, " | "))
	fmt.Fprintf(w, "|---|%s\n", strings.Repeat("--:|", len(peers)+4))
	var logs float64
	var wrong error
	for _, row := range rows {
		fmt.Fprintf(w, "| %s | %s |", row.Name, Duration(row.Rowmill.Seconds))
		for i, peer := range row.Peers {
			fmt.Fprintf(w, " %s |", Duration(peer.Seconds))
			if !Agree(row.Rowmill.Answer, peer.Answer) {
				wrong = fmt.Errorf("%s: rowmill gives %v, but %s gives %v", row.Name, row.Rowmill.Answer, peers[i], peer.Answer)
				fmt.Fprintln(os.Stderr, wrong)
			}
		}
		fmt.Fprintf(w, " %.2f | %.0f | %.0f |\n", row.Ratio(), row.Rowmill.PeakMB, row.Faster().PeakMB)
		logs += math.Log(row.Ratio())
	}
	if len(rows) > 1 {
		fmt.Fprintf(w, "| **Geometric mean** |%s **%.2f** | | |\n", strings.Repeat(" |", len(peers)+1), math.Exp(logs/float64(len(rows))))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return wrong
}

// Duration spells seconds with three digits and a fitting unit.
func Duration(seconds float64) string {
	switch {
	case seconds >= 0.9995:
		return fmt.Sprintf("%.3g s", seconds)
	case seconds >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	}
	return fmt.Sprintf("%.3g µs", seconds*1e6)
}
