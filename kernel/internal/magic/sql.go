package magic

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

const (
	sqlMagic = "%%sql"
	sqlUsage = "[--on conn] [name]"
)

func sqlMagics() []Magic {
	return []Magic{{
		Name: sqlMagic, Usage: sqlUsage, Summary: "query frames, connections and files, or send SQL to conn; bind the result to name",
		Run: runSQL, Complete: completeSQL, Export: exportSQL,
	}}
}

// sqlArgs is the first line of a SQL cell. Either field may be empty.
type sqlArgs struct{ connection, name string }

func parseSQLArgs(text string) (args sqlArgs, err error) {
	fields := strings.Fields(strings.Replace(text, "--on=", "--on ", 1))
	if at := slices.Index(fields, "--on"); at >= 0 && at+1 < len(fields) {
		args.connection = fields[at+1]
		fields = slices.Delete(fields, at, at+2)
	}
	if len(fields) > 1 || len(fields) == 1 && !token.IsIdentifier(fields[0]) {
		return args, fmt.Errorf("write %s %s, and the SQL on the lines below", sqlMagic, sqlUsage)
	}
	args.name = strings.Join(fields, "")
	return args, nil
}

func isFrame(value any) bool {
	frame, _ := value.(*dataflow.Frame)
	return frame != nil
}

func isConnection(value any) bool {
	db, _ := value.(*database.DB)
	return db != nil
}

func runSQL(ctx context.Context, sh *Shell, call Call) (session.Result, error) {
	args, err := parseSQLArgs(call.Args)
	if err != nil {
		return session.Result{}, err
	}
	if strings.TrimSpace(call.Body.Source) == "" {
		return session.Result{}, errors.New("the cell has no SQL below its first line")
	}
	var frame *dataflow.Frame
	if args.connection == "" {
		// The blank lines make the line numbers in errors those of the cell.
		frame = sh.query(ctx, strings.Repeat("\n", call.Body.FirstLine-1)+call.Body.Source)
	} else if frame, err = sh.sendTo(ctx, args.connection, call.Body.Source); err != nil {
		return session.Result{}, err
	}
	switch {
	case frame == nil && args.name != "":
		err = fmt.Errorf("the statements ran, but the last gave no rows to bind to %s", args.name)
	case frame != nil && frame.Err() != nil:
		err = frame.Err()
	case args.name != "":
		err = sh.Session.Define(args.name, frame)
	}
	return session.Result{Value: frame, HasValue: frame != nil}, err
}

func (sh *Shell) query(ctx context.Context, text string) *dataflow.Frame {
	tables, params := dataflow.Tables{}, dataflow.Params{}
	named := parametersIn(text)
	for _, v := range sh.Session.Variables() {
		if isFrame(v.Value) || isConnection(v.Value) {
			tables[v.Name] = v.Value
		} else if slices.Contains(named, v.Name) {
			params[v.Name] = v.Value
		}
	}
	return dataflow.SQL(ctx, text, tables, params)
}

// parametersIn lists the words that follow a colon. One inside a string or a comment does no harm.
func parametersIn(text string) (names []string) {
	for _, rest := range strings.Split(strings.ReplaceAll(text, "::", " "), ":")[1:] {
		names = append(names, rest[:wordLength(rest)])
	}
	return names
}

func (sh *Shell) sendTo(ctx context.Context, connection, script string) (*dataflow.Frame, error) {
	value, found := sh.Session.Lookup(connection)
	switch {
	case !found:
		return nil, fmt.Errorf("no variable %[1]s; open the connection first, as in %[1]s := database.Open(ctx, url)", connection)
	case !isConnection(value):
		return nil, fmt.Errorf("%s has type %T, and is not a connection", connection, value)
	}
	return value.(*database.DB).Run(ctx, script)
}
