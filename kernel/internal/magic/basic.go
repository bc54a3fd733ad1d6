package magic

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/nb"
)

func basicMagics() []Magic {
	return []Magic{
		{Name: "%%native", Summary: "compile the cell with the Go toolchain", Run: runNative, WrapsCell: true, Export: exportBody},
		{Name: "%%time", Summary: "run the cell and print how long it took", Run: runTimed, WrapsCell: true, Export: exportBody},
		{Name: "%who", Summary: "list the notebook's variables", Run: printing(who), Export: exportNothing},
		{Name: "%cd", Usage: "[folder]", Summary: "change the working folder, or print it", Run: printing(changeDir)},
		{Name: "%env", Usage: "[name[=value]]", Summary: "list, print or set environment variables", Run: printing(env)},
		{Name: "%help", Summary: "show this list", Run: printing(help), Export: exportNothing},
	}
}

// printing adapts a magic that has no value.
func printing(run func(sh *Shell, args string) error) func(context.Context, *Shell, Call) (session.Result, error) {
	return func(_ context.Context, sh *Shell, call Call) (session.Result, error) {
		return session.Result{}, run(sh, call.Args)
	}
}

func (call Call) refuseArgs() error {
	if call.Args != "" {
		return fmt.Errorf("%s takes no arguments; put the code on the next line", call.Name)
	}
	return nil
}

func runNative(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
	if err := call.refuseArgs(); err != nil {
		return session.Result{}, err
	}
	call.Body.Native = true
	return sh.Execute(ctx, call.Body)
}

// runTimed counts the showing of the last value too, since that is when a lazy frame or a chart does its work.
func runTimed(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
	if err := call.refuseArgs(); err != nil {
		return session.Result{}, err
	}
	start := time.Now()
	result, err := sh.Execute(ctx, call.Body)
	if err == nil && result.HasValue {
		err = nb.Show(ctx, result.Value)
	}
	fmt.Printf("Wall time: %v\n", threeDigits(time.Since(start)))
	return session.Result{}, err
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit)
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// who prints no values, as one of them may be a password.
func who(sh *Shell, _ string) error {
	variables := sh.Session.Variables()
	if len(variables) == 0 {
		fmt.Println("The notebook has no variables yet.")
	}
	w := newTable()
	for _, v := range variables {
		fmt.Fprintf(w, "%s\t%s%s\n", v.Name, v.Type, columnList(v.Value))
	}
	return w.Flush()
}

func columnList(value any) string {
	const most = 8
	columns := columnsOf(value)
	if len(columns) == 0 {
		return ""
	}
	var names []string
	for _, c := range columns[:min(len(columns), most)] {
		names = append(names, c.Text)
	}
	if len(columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return " (" + strings.Join(names, ", ") + ")"
}

func changeDir(sh *Shell, args string) error {
	dir := unquote(args)
	from, _ := os.Getwd() // a folder that was deleted must not keep the user in it
	switch {
	case dir == "":
		dir = "."
	case dir == "-":
		if dir = sh.previousDir; dir == "" {
			return errors.New("there is no earlier folder to go back to")
		}
	case dir == "~" || strings.HasPrefix(dir, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		dir = filepath.Join(home, dir[1:])
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	if dir != "." {
		sh.previousDir = from
	}
	now, err := os.Getwd()
	fmt.Println(now)
	return err
}

func unquote(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && strings.ContainsRune(`"'`, rune(text[0])) {
		return text[1 : n-1]
	}
	return text
}

func env(_ *Shell, args string) error {
	if args == "" {
		for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
			name, value, _ := strings.Cut(entry, "=")
			fmt.Printf("%s=%s\n", name, Conceal(name, value))
		}
		return nil
	}
	if at := strings.IndexAny(args, "= "); at >= 0 {
		value := strings.TrimPrefix(strings.TrimSpace(args[at:]), "=")
		return os.Setenv(args[:at], unquote(strings.TrimSpace(value)))
	}
	value, found := os.LookupEnv(args)
	if !found {
		return fmt.Errorf("the environment variable %s is not set", args)
	}
	fmt.Println(Conceal(args, value))
	return nil
}

func help(*Shell, string) error {
	fmt.Print(`A cell is Go. Its last expression is shown, and what it declares lasts.
It has ctx, which the stop button cancels, and these packages without an import:
dataflow, learn, files, database, script, web, plotting, nb, fmt, time.
Tab completes names, and columns inside strings. Shift-Tab shows help.

`)
	w := newTable()
	for _, m := range table() {
		fmt.Fprintf(w, "%s\t%s\n", m.synopsis(), m.Summary)
	}
	return w.Flush()
}

func (m Magic) synopsis() string {
	if m.Name == "!" {
		return m.Name + m.Usage
	}
	return strings.TrimSpace(m.Name + " " + m.Usage)
}
