package main

import (
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/kernel"
)

func sqlCommand() *cobra.Command {
	var options kernel.QueryOptions
	cmd := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Run one query over files, databases and standard input",
		Long: `Run one query. A terminal gets a table; anything else gets CSV with a header.
A quoted path is a file or a pattern, and the table stdin is delimited text on standard input.
With - as the query, the query is read from standard input.`,
		Example: `  rowmill sql "select region, sum(amount) from 'sales/*.csv' group by region"
  rowmill sql --db crm=sqlite:crm.db -o customers.parquet "select * from crm.customers"`,
		Args:              arguments(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return kernel.Query(untilSignal(cmd, os.Interrupt, syscall.SIGTERM), args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Tables, "table", nil, "name a file, a folder or a pattern, as `name=PATH`")
	flags.StringArrayVar(&options.Databases, "db", nil, "name a connection or a profile, as `name=URL`")
	flags.StringVarP(&options.Output, "output", "o", "", "write the result to `FILE`, in the format of its extension")
	return withEngineFlags(cmd)
}

// shieldComments keeps a query that starts with a comment from being taken for a flag.
func shieldComments(args []string) []string {
	for i, arg := range args {
		if first, _, several := strings.Cut(arg, "\n"); several && strings.HasPrefix(first, "--") && args[0] == "sql" {
			args[i] = " " + arg
		}
	}
	return args
}
