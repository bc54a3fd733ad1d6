package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/bench/internal/harness"
	"github.com/rowmill/rowmill/dataflow/driver"
)

// reportFixed prints the fixed-width workload beside the raw read of the same file, for each number of readers.
func reportFixed(ctx context.Context, fixed job) error {
	jobs := []job{fixed}
	if *twin {
		j := newJob(filepath.Dir(fixed.Input), "CSV twin", "csv", shape{"twin", ',', fixed.shape.rows, fixed.shape.fields})
		if err := j.shape.generate(j.Input, j.shape.rows); err != nil {
			return err
		}
		jobs = append(jobs, j)
	}
	fmt.Print("\nThe page cache holds as much of each file as fits.\n\n",
		"| File | Readers | Fields converted | Time | Times the raw read | Rows/s | MB/s | Fields/s | CPU | Peak MB |\n",
		"|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, j := range jobs {
		for readers := 1; ; readers = min(2*readers, runtime.GOMAXPROCS(0)) {
			if err := reportReaders(ctx, j, readers); err != nil {
				return err
			}
			if readers == runtime.GOMAXPROCS(0) {
				break
			}
		}
	}
	return nil
}

func reportReaders(ctx context.Context, j job, readers int) error {
	info, err := os.Stat(j.Input)
	if err != nil {
		return err
	}
	ctx = driver.WithSettings(ctx, func(s *driver.Settings) { s.Workers = readers })
	var raw float64
	for _, j.Used = range []int{-1, 0, 2, len(j.shape.fields)} {
		var measure harness.Measure
		label, clock := fmt.Sprint(j.Used), startCPUClock()
		if j.Used < 0 {
			measure, err = harness.Best(*runs, func() error { return readRaw(j.Input, readers) })
			label, raw = "raw read", measure.Seconds
		} else {
			measure, err = j.measure(ctx)
		}
		if err != nil {
			return err
		}
		rows := float64(j.shape.rows) / measure.Seconds
		fmt.Printf("| %s, %.2f GB | %d | %s | %s | %.2f | %.3g | %.0f | %.3g | %s | %.0f |\n",
			j.shape.name, float64(info.Size())/1e9, readers, label, harness.Duration(measure.Seconds), measure.Seconds/raw,
			rows, float64(info.Size())/1e6/measure.Seconds, rows*float64(max(0, j.Used)), clock(), measure.PeakMB)
	}
	return nil
}

// readRaw reads a file with that many readers, and does nothing with its bytes.
func readRaw(path string, readers int) error {
	const blockBytes = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var group errgroup.Group
	var next atomic.Int64
	for range readers {
		group.Go(func() (err error) {
			for block := make([]byte, blockBytes); err == nil; {
				if _, err = file.ReadAt(block, next.Add(blockBytes)-blockBytes); errors.Is(err, io.EOF) {
					return nil
				}
			}
			return err
		})
	}
	return group.Wait()
}
