package kernel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rowmill/rowmill/kernel/internal/host"
	"github.com/rowmill/rowmill/kernel/internal/ipynb"
	"github.com/rowmill/rowmill/kernel/internal/output"
	"github.com/rowmill/rowmill/kernel/internal/progress"
	"github.com/rowmill/rowmill/kernel/internal/report"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// RunOptions say how to run a notebook and what to write.
type RunOptions struct {
	// Output and HTML are the paths of the executed notebook and of the report. With neither, values are printed.
	Output, HTML string
	// Parameters are name=value pairs for the variables of the cell tagged "parameters".
	Parameters []string
	// Timeout, unless zero, limits the whole run.
	Timeout time.Duration
}

// Run runs a notebook's cells in order, in the notebook's folder, until one fails. It writes its files either way.
func Run(ctx context.Context, path string, options RunOptions) error {
	n, err := readNotebook(path)
	if err != nil {
		return err
	}
	parameters, err := parseParameters(n, options.Parameters)
	if err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	var files destinations
	defer files.abandon()
	if err := errors.Join(
		files.add(options.Output, n.Marshal),
		files.add(options.HTML, func() ([]byte, error) { return report.Render(n, path) }),
	); err != nil {
		return err
	}
	if options.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("the run took longer than its timeout of %v", options.Timeout))
		defer cancel()
	}
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}
	x, err := newExecutor(session.Options{})
	if err != nil {
		return err
	}
	r := &headless{executor: x, notebook: n, printValues: len(files) == 0, bar: terminalBar(x.capture.Before[output.Stderr])}
	host.Set(r)
	defer host.Set(nil)
	err = r.runAll(ctx, parameters)
	if errors.Is(err, errParameter) {
		return errors.Join(err, x.close())
	}
	err = errors.Join(err, x.close())
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(err, files.write())
}

// readNotebook returns the notebook as it would be if it had never run.
func readNotebook(path string) (*ipynb.Notebook, error) {
	n, err := ipynb.Read(path)
	if err != nil {
		return nil, err
	}
	if language := n.Language(); language != "" && !strings.EqualFold(language, Language) {
		return nil, fmt.Errorf("%s is a %s notebook, not a Go notebook", path, language)
	}
	if n.Metadata == nil {
		n.Metadata = map[string]any{}
	}
	n.Metadata["kernelspec"] = map[string]any{"name": Name, "display_name": DisplayName, "language": Language}
	n.Metadata["language_info"] = languageInfo()
	delete(n.Metadata, "widgets")
	n.Cells = slices.DeleteFunc(n.Cells, func(c *ipynb.Cell) bool { return c.HasTag(ipynb.InjectedTag) })
	for _, c := range n.Cells {
		c.Count = 0
		delete(c.Metadata, "execution")
	}
	return n, nil
}

func isRunnable(c *ipynb.Cell) bool {
	return c.Type == ipynb.Code && strings.TrimSpace(string(c.Source)) != "" && !c.HasTag(ipynb.SkipTag)
}

// terminalBar returns a progress bar that draws on f if that is a terminal.
func terminalBar(f *os.File) *progress.Bar {
	if width, _, err := term.GetSize(int(f.Fd())); err == nil {
		return progress.OnTerminal(f, width)
	}
	return progress.InNotebook(func(output.Event) {})
}

// headless runs a notebook with no front end.
type headless struct {
	*executor
	printValues bool
	bar         *progress.Bar

	mu       sync.Mutex // guards the notebook, which output reaches from other goroutines
	notebook *ipynb.Notebook
}

func (r *headless) runAll(ctx context.Context, parameters parameters) error {
	count := 0
	for _, cell := range slices.Clone(r.notebook.Cells) {
		if !isRunnable(cell) {
			continue
		}
		if ctx.Err() != nil {
			r.record(cell, describeFailure(ctx, ctx.Err()))
			return context.Cause(ctx)
		}
		count++
		cell.Count = count
		failure := r.runCell(ctx, count, string(cell.Source), func(e output.Event) { r.record(cell, e) }, r.bar)
		if failure != nil && (!cell.HasTag(ipynb.MayFailTag) || ctx.Err() != nil) {
			return fmt.Errorf("cell [%d] failed\n%s", count, output.Plain(strings.Join(failure.Traceback, "\n")))
		}
		if cell == parameters.cell {
			injected, err := parameters.apply(r.shell.Session)
			if err != nil {
				return err
			}
			r.mu.Lock()
			r.notebook.Cells = slices.Insert(r.notebook.Cells, slices.Index(r.notebook.Cells, cell)+1, injected)
			r.mu.Unlock()
		}
	}
	return nil
}

// record stores an event in the notebook, and prints it if it is text.
func (r *headless) record(cell *ipynb.Cell, e output.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.notebook.Cells {
		if c == cell || e.Kind == output.Update {
			c.Outputs.Apply(e)
		}
	}
	if text, _ := e.Data["text/plain"].(string); r.printValues && text != "" {
		e = output.Event{Kind: output.Stream, Name: output.Stdout, Text: strings.TrimSuffix(text, "\n") + "\n"}
	}
	if e.Kind == output.Stream {
		r.bar.Clear()
		fmt.Fprint(r.capture.Before[e.Name], e.Text)
	}
}

// Input reads from the process's standard input.
func (r *headless) Input(ctx context.Context, prompt string, masked bool) (string, error) {
	r.flush()
	return host.ReadLine(ctx, r.capture.Before[output.Stderr], prompt, masked)
}
