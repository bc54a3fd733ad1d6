package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/dataflow/driver"
)

// withEngineFlags gives a command --workers and --memory.
func withEngineFlags(cmd *cobra.Command) *cobra.Command {
	var memory byteSize
	workers := cmd.Flags().Uint16("workers", 0, "compute on `N` cores (default: all)")
	cmd.Flags().Var(&memory, "memory", "spill to disk past this `SIZE`, such as 2GB (default: a share of the machine's memory)")
	cmd.PreRun = func(*cobra.Command, []string) {
		driver.Configure(func(s *driver.Settings) { s.Workers, s.Memory = int(*workers), int64(memory) })
	}
	return cmd
}

// byteSize is a flag such as 512MB or 1.5GiB.
type byteSize int64

func (b *byteSize) Set(text string) error {
	units := map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	size := number * units[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || size < 1 || size > 1<<62 {
		return errors.New("write a size with its unit, such as 512MB or 2GB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string { return strconv.FormatInt(int64(*b), 10) }

func (b *byteSize) Type() string { return "size" }

// untilSignal returns a context that the first of the signals cancels, so that the command can tidy up. A second one
// ends the process.
func untilSignal(cmd *cobra.Command, signals ...os.Signal) context.Context {
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx
}
