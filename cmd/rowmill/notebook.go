package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/kernel"
)

func completeNotebook(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"ipynb"}, cobra.ShellCompDirectiveFilterFileExt
}

func runCommand() *cobra.Command {
	var options kernel.RunOptions
	cmd := &cobra.Command{
		Use:   "run NOTEBOOK",
		Short: "Run a notebook without Jupyter",
		Long: `Run a notebook's cells in order, in the notebook's folder, until one fails.
The files are written either way, and a failure gives a non-zero exit status.`,
		Example:           "  rowmill run flights.ipynb --html report.html -p year=2013",
		Args:              arguments(1),
		ValidArgsFunction: completeNotebook,
		RunE: func(cmd *cobra.Command, args []string) error {
			return kernel.Run(untilSignal(cmd, os.Interrupt, syscall.SIGTERM), args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.Output, "output", "o", "", "write the notebook with its outputs to `FILE`")
	flags.StringVar(&options.HTML, "html", "", "write a self-contained report to `FILE`")
	flags.StringArrayVarP(&options.Parameters, "parameter", "p", nil, "set a variable of the cell tagged \"parameters\", as `name=value`")
	flags.DurationVar(&options.Timeout, "timeout", 0, "fail if the run takes longer than this, such as 10m")
	return withEngineFlags(cmd)
}

func exportCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:               "export NOTEBOOK",
		Short:             "Turn a notebook of Go and SQL cells into a Go program",
		Example:           "  rowmill export flights.ipynb -o flights && go build -C flights",
		Args:              arguments(1),
		ValidArgsFunction: completeNotebook,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir = cmp.Or(dir, strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])))
			if err := kernel.Export(untilSignal(cmd, os.Interrupt, syscall.SIGTERM), args[0], dir); err != nil {
				return err
			}
			fmt.Println("Wrote a Go module to", dir)
			return nil
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "write the module into `DIR` (default: the notebook's name)")
	return cmd
}

func kernelCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "kernel -f FILE",
		Short: "Serve Jupyter, which starts this command itself",
		// Some front ends add arguments that are meant for IPython.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return kernel.Serve(untilSignal(cmd, syscall.SIGTERM), file, currentVersion())
		},
	}
	cmd.Flags().StringVarP(&file, "connection-file", "f", "", "Jupyter's connection `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("connection-file"))
	return withEngineFlags(cmd)
}
