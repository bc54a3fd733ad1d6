// Command engine times rowmill's engine beside DuckDB and Polars in one run, and checks that their answers agree.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/bench/internal/harness"
)

var (
	only    = flag.String("only", "", "run the cases whose suite/name matches this regular expression")
	scale   = flag.Float64("scale", 1, "multiply the large inputs' rows by this")
	runs    = flag.Int("runs", 3, "runs of each large case, of which the quickest counts")
	workers = flag.Int("workers", 0, "rowmill's workers; 0 is one for each core")
	alone   = flag.Bool("alone", false, "time rowmill only")
	profile = flag.String("cpuprofile", "", "write a profile of rowmill's timed runs, of the last suite, to this file")
	child   = flag.String("child", "", "time rowmill on this one suite, for the process that started this one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	failed := false
	for _, s := range suites() {
		s.Cases = slices.DeleteFunc(slices.Clone(s.Cases), func(c benchCase) bool { return !wanted.MatchString(s.Name + "/" + c.Name) })
		if len(s.Cases) == 0 || *child != "" && *child != s.Name {
			continue
		}
		if err := run(s); err != nil {
			log.Printf("%s: %v", s.Name, err)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}

func run(s suite) (err error) {
	s.Runs = *runs
	if s.Rows > smallRows {
		s.Rows = int(float64(s.Rows) * *scale)
	} else {
		s.Runs = smallRuns
	}
	if s.Dir, err = harness.DataDir(s.Data + "-" + strconv.Itoa(s.Rows)); err != nil {
		return err
	}
	if *child != "" {
		return timeRowmill(s)
	}
	if err := s.generate(); err != nil {
		return err
	}
	if s.Route == viaCell {
		return compareCells(s)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// Each engine has a process of its own, so that its peak memory is its own.
	ours, err := harness.Gather(exec.Command(self, append([]string{"-child", s.Name}, os.Args[1:]...)...))
	if err != nil {
		return err
	}
	if *alone {
		for _, c := range s.Cases {
			fmt.Printf("%-40s %10s %6.0f MB\n", s.Name+"/"+c.Name, harness.Duration(ours[c.Name].Seconds), ours[c.Name].PeakMB)
		}
		return nil
	}
	return compare(s, ours, func(peer, description string) *exec.Cmd {
		return harness.Python("engine/peer_"+peer+".py", description)
	})
}

func compare(s suite, ours map[string]harness.Measure, ask func(peer, description string) *exec.Cmd) error {
	description, err := json.Marshal(s)
	if err != nil {
		return err
	}
	rows := make([]harness.Row, len(s.Cases))
	for _, peer := range []string{"duckdb", "polars"} {
		theirs, err := harness.Gather(ask(peer, string(description)))
		if err != nil {
			return err
		}
		for i, c := range s.Cases {
			rows[i] = harness.Row{Name: c.Name, Rowmill: ours[c.Name], Peers: append(rows[i].Peers, theirs[c.Name])}
		}
	}
	fmt.Printf("\n### %s\n\n", s.Name)
	return harness.Print(os.Stdout, []string{"DuckDB", "Polars"}, rows)
}
