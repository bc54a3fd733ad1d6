// Rowmill is a Jupyter kernel for Go and SQL with its own parallel columnar engine. It also runs notebooks and queries
// from the command line.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in release builds.
var version string

func main() {
	if err := newRoot().ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "rowmill:", err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "rowmill",
		Short:         "Notebooks in Go and SQL, over files and databases, on a parallel columnar engine",
		Version:       fmt.Sprintf("%s (%s, %s/%s)", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	root.SetArgs(shieldComments(os.Args[1:]))
	root.AddCommand(runCommand(), sqlCommand(), exportCommand(), installCommand(), uninstallCommand(), doctorCommand(), kernelCommand())
	return root
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	if version == "" {
		return "devel"
	}
	return version
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nSee '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
}

// arguments is cobra.ExactArgs with the command's usage in its error.
func arguments(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := cobra.ExactArgs(n)(cmd, args); err != nil {
			return usageError(cmd, err)
		}
		return nil
	}
}
