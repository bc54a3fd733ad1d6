package magic

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/connectors/script"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/kernel/internal/session"
	"github.com/rowmill/rowmill/kernel/nb"
)

const framesUsage = "[-i frame]… [-o frame]…"

func languageMagics() []Magic {
	const shellSummary = "run in the shell, where $name is a Go variable or the path of a frame as CSV"
	return []Magic{
		language("%%python", "Python", framesUsage+" [--as pandas|polars|pyarrow]", script.NewPython),
		language("%%R", "R", framesUsage, script.NewR),
		language("%%js", "JavaScript", framesUsage, script.NewJavaScript),
		{Name: "%%sh", Summary: shellSummary, Run: func(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
			if call.Args != "" {
				return session.Result{}, errors.New("write the commands on the lines below %%sh")
			}
			return session.Result{}, sh.runShell(ctx, strings.Repeat("\n", max(call.Body.FirstLine-1, 0))+call.Body.Source)
		}},
		{Name: "!", Usage: "command", Summary: "the same for one line", Run: func(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
			return session.Result{}, sh.runShell(ctx, call.Args)
		}},
	}
}

func language(name, title, usage string, start func() script.Interpreter) Magic {
	run := func(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
		cell, err := sh.foreignCell(call, usage)
		if err != nil {
			return session.Result{}, err
		}
		result, err := sh.Keep(name, func() io.Closer { return start() }).(script.Interpreter).Run(ctx, cell)
		for _, picture := range result.Pictures {
			err = errors.Join(err, nb.Show(ctx, nb.Image(picture)))
		}
		if err != nil {
			return session.Result{}, err
		}
		for _, variable := range cell.Outputs {
			err = errors.Join(err, sh.Session.Define(variable, result.Frames[variable]))
		}
		value := nb.MIME("text/plain", result.Text, result.Text)
		if result.HTML != "" {
			value = nb.MIME("text/html", result.HTML, result.Text)
		}
		return session.Result{Value: value, HasValue: result.Text != ""}, err
	}
	return Magic{Name: name, Usage: usage, Summary: "run " + title + ", with frames in and out under the same names", Run: run}
}

// foreignCell reads the first line of a cell in another language. Several names may follow one flag, with commas.
func (sh *Shell) foreignCell(call Call, usage string) (script.Cell, error) {
	cell := script.Cell{
		Name: "cell " + call.Body.Name, Code: call.Body.Source, FirstLine: call.Body.FirstLine, Inputs: map[string]*dataflow.Frame{},
	}
	misuse := fmt.Errorf("write %s %s, and the code on the lines below", call.Name, usage)
	for fields := strings.Fields(call.Args); len(fields) > 0; fields = fields[2:] {
		if len(fields) < 2 {
			return cell, misuse
		}
		for name := range strings.SplitSeq(fields[1], ",") {
			value, found := sh.Session.Lookup(name)
			switch flag := fields[0]; {
			case flag == "--as" && strings.Contains(usage, flag):
				cell.Library = name
			case flag == "-o" && token.IsIdentifier(name):
				cell.Outputs = append(cell.Outputs, name)
			case flag != "-i":
				return cell, misuse
			case !found:
				return cell, fmt.Errorf("there is no variable %s to pass in", name)
			case !isFrame(value):
				return cell, fmt.Errorf("%s has type %T, and only frames can be passed in", name, value)
			default:
				cell.Inputs[name] = value.(*dataflow.Frame)
			}
		}
	}
	return cell, nil
}

var shellVariable = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)

// runShell hands the shell each Go variable that the text mentions in the environment, never as part of the text.
func (sh *Shell) runShell(ctx context.Context, text string) error {
	var settings []script.Setting
	seen := map[string]bool{}
	for _, mention := range shellVariable.FindAllStringSubmatch(text, -1) {
		name := mention[1]
		if value, found := sh.Session.Lookup(name); found && !seen[name] && value != nil && reflect.TypeOf(value).Kind() != reflect.Func {
			settings, seen[name] = append(settings, script.Env(name, value)), true
		}
	}
	return script.Shell(ctx, text, settings...)
}
