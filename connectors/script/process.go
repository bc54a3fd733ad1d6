package script

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/connectors/script/internal/child"
	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// language is an interpreter that runs as a child, under a driver that is written in that language.
//
// A request is a folder. It holds the files code, label (the code's name, then its library), inputs and outputs
// (a variable on each line), and in1, in2… for the inputs. The driver reads the folder's path from its standard input.
// It leaves out1, out2…, text, html, plot001.png… and, on failure, error; then it writes a marker to its standard
// output and error, so that all that the code printed is known to have been passed on.
type language struct {
	name, driverFile, driver string
	find                     func(context.Context) (string, error)
	// naming is nil if a column may have any name.
	naming *naming
	// create starts a table at path, and read reads one that the driver left.
	create func(path string, schema types.Schema) (driver.Sink, error)
	read   func(path string) (*vec.Table, error)
}

// names returns what the columns are called in the language.
func (l *language) names(columns ...string) map[string]string {
	if l.naming != nil {
		return l.naming.substitute(columns)
	}
	same := map[string]string{}
	for _, name := range columns {
		same[name] = name
	}
	return same
}

// process is a running interpreter.
type process struct {
	language   *language
	family     *child.Family
	requests   io.WriteCloser
	stderr     child.Tail
	marks      chan struct{}
	exited     chan struct{}
	exit       error
	made       int
	discarding sync.WaitGroup
}

func startProcess(ctx context.Context, l *language) (_ *process, err error) {
	program, err := l.find(ctx)
	if err != nil {
		return nil, err
	}
	p := &process{language: l, marks: make(chan struct{}, 2), exited: make(chan struct{})}
	if p.family, err = child.New(); err != nil {
		return nil, err
	}
	marker := "\x1e" + rand.Text() + "\x1e"
	spot := func(to io.Writer) io.Writer {
		return &child.Spotter{To: to, Words: []string{marker}, Found: func() { p.marks <- struct{}{} }}
	}
	cmd := exec.Command(program, p.family.Path(l.driverFile), marker)
	cmd.Stdout, cmd.Stderr = spot(os.Stdout), spot(io.MultiWriter(&p.stderr, os.Stderr))
	cmd.Env = append(cmd.Environ(), "PYTHONUNBUFFERED=1", "PYTHONUTF8=1", "MPLBACKEND=Agg", "TMPDIR="+p.family.Path(""))
	if err = os.WriteFile(cmd.Args[1], []byte(l.driver), 0o600); err == nil {
		p.requests, err = cmd.StdinPipe()
	}
	if err == nil {
		err = p.family.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, p.family.Close())
	}
	go func() {
		defer close(p.exited)
		p.exit = p.family.Wait(context.Background(), cmd, &p.stderr)
	}()
	return p, nil
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) close() error {
	p.family.Kill()
	<-p.exited
	p.discarding.Wait()
	return p.family.Close()
}

// request is one piece of code on its way to a process.
type request struct {
	*process
	folder string
	inputs []string
}

func (p *process) newRequest() (*request, error) {
	p.made++
	r := &request{process: p, folder: p.family.Path(fmt.Sprint("request", p.made))}
	return r, os.Mkdir(r.folder, 0o700)
}

func (r *request) path(name ...any) string { return filepath.Join(r.folder, fmt.Sprint(name...)) }

// addInput starts the table that becomes a variable, with its columns renamed by names.
func (r *request) addInput(variable string, schema types.Schema, names map[string]string) (driver.Sink, error) {
	r.inputs = append(r.inputs, variable)
	renamed := make(types.Schema, len(schema))
	for i, field := range schema {
		renamed[i] = types.Field{Name: names[field.Name], Type: field.Type}
	}
	return r.language.create(r.path("in", len(r.inputs)), renamed)
}

// run runs the cell's code, and returns its Outputs in order.
func (r *request) run(ctx context.Context, cell Cell) (result Result, tables []*vec.Table, err error) {
	for name, text := range map[string]string{
		"code":   strings.Repeat("\n", max(cell.FirstLine-1, 0)) + cell.Code + "\n",
		"label":  cell.Name + "\n" + cell.Library + "\n",
		"inputs": strings.Join(r.inputs, "\n"), "outputs": strings.Join(cell.Outputs, "\n"),
	} {
		err = errors.Join(err, os.WriteFile(r.path(name), []byte(text), 0o600))
	}
	if err == nil {
		err = r.await(ctx)
	}
	if err != nil {
		return result, nil, err
	}
	text := func(name string) string {
		content, _ := os.ReadFile(r.path(name)) // absent where there is nothing to say
		return strings.TrimRight(string(content), "\r\n")
	}
	result.Text, result.HTML = text("text"), text("html")
	for n := 1; ; n++ {
		picture, err := os.ReadFile(r.path(fmt.Sprintf("plot%03d.png", n)))
		if err != nil {
			break
		}
		result.Pictures = append(result.Pictures, picture)
	}
	if failure := text("error"); failure != "" {
		return result, nil, errors.New(failure)
	}
	for i, variable := range cell.Outputs {
		table, err := r.language.read(r.path("out", i+1))
		if err != nil {
			return result, nil, fmt.Errorf("fetching %s: %w", variable, err)
		}
		tables = append(tables, table)
	}
	return result, tables, nil
}

func (r *request) await(ctx context.Context) error {
	defer context.AfterFunc(ctx, r.family.Kill)()
	r.stderr.Suffix()
	_, _ = io.WriteString(r.requests, r.folder+"\n") // a failure shows as the process's end
	for range 2 {
		select {
		case <-r.marks:
		case <-r.exited:
			if ctx.Err() != nil {
				return ctx.Err()
			} else if r.exit == nil {
				return fmt.Errorf("the code made %s exit", r.language.name)
			}
			return fmt.Errorf("%s crashed: %w", r.language.name, r.exit)
		}
	}
	return nil
}

// discard removes the request's files in the background, since that is slow for large ones.
// One that the interpreter still has open may stay until the process ends.
func (r *request) discard() { r.discarding.Go(func() { _ = os.RemoveAll(r.folder) }) }
