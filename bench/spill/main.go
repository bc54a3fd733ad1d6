// Command spill runs the operators that hold rows on input ten times the memory budget, each in a process of its own.
// It checks every row of each result, and fails if a process's peak memory is over 1.5 times the budget.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/dataflow/driver"
)

const mostPeak = 1.5

var (
	only    = flag.String("only", "", "run the cases whose name matches this regular expression")
	budget  = flag.Int64("budget", 256, "the memory budget in MB")
	times   = flag.Int64("times", 10, "how many times the budget the input is")
	workers = flag.Int("workers", 0, "the number of workers; 0 is one for each core")
	child   = flag.String("child", "", "run this one case, for the process that started this one")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := compare
	if *child != "" {
		run = measure
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func measure() error {
	ctx := driver.WithSettings(context.Background(), func(s *driver.Settings) { s.Workers, s.Memory = *workers, *budget<<20 })
	for _, c := range cases {
		if c.name != *child {
			continue
		}
		measured, err := harness.Best(1, func() error { return c.job(*times * *budget << 20 / rowBytes).run(ctx) })
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		return harness.Report(c.name, measured)
	}
	return fmt.Errorf("no case %q", *child)
}

func compare() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Printf("%d MB of input, with a budget of %d MB\n\n", *times**budget, *budget)
	fmt.Println("| case | time | peak memory | of the budget |\n|---|--:|--:|--:|")
	var over []string
	for _, c := range cases {
		if !wanted.MatchString(c.name) {
			continue
		}
		measures, err := harness.Gather(exec.Command(self, slices.Concat(os.Args[1:], []string{"-child", c.name})...))
		if err != nil {
			return err
		}
		m := measures[c.name]
		share := m.PeakMB / float64(*budget)
		fmt.Printf("| %s | %s | %.0f MB | %.2f |\n", c.name, harness.Duration(m.Seconds), m.PeakMB, share)
		if share > mostPeak {
			over = append(over, c.name)
		}
	}
	if over != nil {
		return fmt.Errorf("the peak memory of %v is over %v times the budget", over, mostPeak)
	}
	return nil
}
