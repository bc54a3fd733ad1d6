// Package script runs other languages and programs on frames: as steps inside a flow (JavaScript, R, Python, Command),
// as interpreters that keep their state from cell to cell, and as commands (Run, Shell).
//
// What a child prints goes to this process's standard output and error. No child outlives an interrupt or this process.
package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/rowmill/rowmill/connectors/database/profiles"
	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/connectors/script/internal/child"
	"github.com/rowmill/rowmill/dataflow"
)

// Setting is an argument of Run that does not go on the command line.
type Setting func(*invocation) error

// Env sets an environment variable to a value of any kind that Run takes as one argument.
func Env(name string, value any) Setting {
	return func(c *invocation) error {
		text, err := c.text(value)
		if err != nil {
			return fmt.Errorf("$%s: %w", name, err)
		}
		c.env = append(c.env, name+"="+text)
		return nil
	}
}

// Dir runs the program in that folder.
func Dir(path string) Setting {
	return func(c *invocation) error { c.dir = path; return nil }
}

// Stdin streams a frame to the program's standard input, as CSV unless the options say otherwise.
// If the frame fails, the program is killed before it sees the end of its input. Like a writer, it refuses a sample.
func Stdin(frame *dataflow.Frame, options ...files.Option) Setting {
	return func(c *invocation) error {
		if frame.Sampled() {
			if _, err := frame.Prepared(c.ctx); err != nil { // refuses a sample, as a writer does
				return err
			}
		}
		c.feed = func(to io.Writer) error {
			_, err := files.WriteTo(c.ctx, to, frame, options...)
			return err
		}
		return frame.Err()
	}
}

// TempFile is a frame that reaches a program as the path of a private file, which is removed afterwards.
type TempFile struct {
	name    string
	frame   *dataflow.Frame
	options []files.Option
}

// File returns an argument that stands for the frame, written in the format of name's extension.
func File(name string, frame *dataflow.Frame, options ...files.Option) TempFile {
	return TempFile{name, frame, options}
}

// Secret is a value that is masked in a program's output and in errors. It is passed only through Env,
// since a command line is visible to every user of the machine.
type Secret string

// String hides the secret, so that showing it is safe.
func (Secret) String() string { return profiles.Mask }

// GoString is String for the verb %#v.
func (Secret) GoString() string { return profiles.Mask }

// Run runs a program and streams its output. Each value is one argument and is never read by a shell: a string,
// a number, a bool, a time or a File; a []string gives several. Env, Dir and Stdin may stand among them.
// An exit code other than 0 is an error that quotes the end of the program's standard error.
func Run(ctx context.Context, argv ...any) error { return run(ctx, os.Stdout, argv) }

// Output is Run, but returns what the program printed, without the last line's end.
func Output(ctx context.Context, argv ...any) (string, error) {
	var out strings.Builder
	err := run(ctx, &out, argv)
	return strings.TrimRight(out.String(), "\r\n"), err
}

// Shell runs text in bash, or else sh, and stops at the first command that fails. Go values reach it through Env.
func Shell(ctx context.Context, text string, settings ...Setting) error {
	argv := []any{"bash", "-e", "-c", text}
	if _, err := exec.LookPath("bash"); err != nil {
		argv[0] = "sh"
	}
	for _, setting := range settings {
		argv = append(argv, setting)
	}
	return Run(ctx, argv...)
}

func run(ctx context.Context, stdout io.Writer, argv []any) error {
	c, err := prepare(ctx, argv)
	if err != nil {
		return err
	}
	defer c.family.Close()
	stdin, err := c.start(stdout)
	if err != nil {
		return err
	}
	if c.feed != nil {
		if err := c.feed(stdin); err != nil && !stdin.closed {
			c.family.Kill()
			_ = c.wait()
			return err
		}
	}
	if err := c.wait(); err != nil || !stdin.closed {
		return err
	}
	return fmt.Errorf("%s ended before it had read all of its input", filepath.Base(c.argv[0]))
}

// invocation is one run of a program.
type invocation struct {
	ctx     context.Context
	family  *child.Family
	argv    []string
	env     []string
	dir     string
	feed    func(io.Writer) error
	secrets []string
	files   int
	wait    func() error
}

func prepare(ctx context.Context, argv []any) (_ *invocation, err error) {
	c := &invocation{ctx: ctx}
	if c.family, err = child.New(); err != nil {
		return nil, err
	}
	for _, arg := range argv {
		if err = c.add(arg); err != nil {
			return nil, errors.Join(err, c.family.Close())
		}
	}
	if len(c.argv) == 0 {
		return nil, errors.Join(errors.New("no program is named"), c.family.Close())
	}
	return c, nil
}

func (c *invocation) add(arg any) error {
	switch arg := arg.(type) {
	case Setting:
		return arg(c)
	case []string:
		c.argv = append(c.argv, arg...)
		return nil
	case Secret:
		return errors.New("a Secret cannot be an argument, which other users could see; pass it with Env")
	}
	text, err := c.text(arg)
	c.argv = append(c.argv, text)
	return err
}

func (c *invocation) text(value any) (string, error) {
	switch value := value.(type) {
	case Secret:
		if value != "" {
			c.secrets = append(c.secrets, string(value))
		}
		return string(value), nil
	case time.Time:
		return value.Format(time.RFC3339Nano), nil
	case *dataflow.Frame:
		return c.text(File("frame.csv", value))
	case TempFile:
		c.files++
		path := c.family.Path(filepath.Join(fmt.Sprint(c.files), filepath.Base(value.name)))
		_, err := files.Write(c.ctx, path, value.frame, value.options...)
		return path, err
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.String || v.Kind() == reflect.Bool || v.CanInt() || v.CanUint() || v.CanFloat() {
		return fmt.Sprint(value), nil
	}
	return "", fmt.Errorf("a %T cannot be passed to a program; make it a string first", value)
}

// input is a program's standard input, which notes whether the program stopped reading it.
type input struct {
	to     io.Writer
	closed bool
}

func (in *input) Write(p []byte) (int, error) {
	n, err := in.to.Write(p)
	in.closed = in.closed || err != nil
	return n, err
}

// start starts the program, and sets c.wait, which closes its input and waits for it.
func (c *invocation) start(stdout io.Writer) (*input, error) {
	masked := func(to io.Writer) *child.Spotter {
		return &child.Spotter{To: to, Words: c.secrets, Found: func() { _, _ = io.WriteString(to, profiles.Mask) }}
	}
	tail := &child.Tail{}
	out, errs := masked(stdout), masked(io.MultiWriter(tail, os.Stderr))
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, out, errs
	cmd.Env = append(cmd.Environ(), c.env...)
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = c.family.Start(cmd)
	}
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(c.ctx, c.family.Kill) // also frees a write that is blocked
	c.wait = func() error {
		defer stop()
		stdin.Close()
		err := c.family.Wait(c.ctx, cmd, tail)
		return errors.Join(err, out.Flush(), errs.Flush())
	}
	return &input{to: stdin}, nil
}
