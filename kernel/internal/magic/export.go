package magic

import (
	"fmt"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/kernel/internal/session"
)

// Program gathers cells of plain Go that do what a notebook's cells do. The zero value is empty.
type Program struct {
	Cells []session.Cell
	// variables are the names that the cells so far declare.
	variables map[string]bool
}

// Add appends a cell, or fails if it has a magic that Go cannot express.
func (p *Program) Add(cell session.Cell) error {
	for _, call := range split(cell, func(name string) bool { return p.variables[name] }) {
		if call.Name == "" {
			p.addGo(call.Body)
			continue
		}
		m, err := find(call.Name)
		switch {
		case err != nil:
		case m.Export == nil:
			err = fmt.Errorf("%s has no form in Go; only Go and SQL cells can be exported", call.Name)
		default:
			err = m.Export(p, call)
		}
		if err != nil {
			return call.fail(err)
		}
	}
	return nil
}

func (p *Program) addGo(cell session.Cell) {
	if p.variables == nil {
		p.variables = map[string]bool{}
	}
	for _, name := range declaredVariables(cell.Source) {
		p.variables[name] = true
	}
	p.Cells = append(p.Cells, cell)
}

// declaredVariables lists the names that a cell declares at its top level, with := or var.
func declaredVariables(source string) (names []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	var list []string // the names with which the statement starts
	depth, top, inVar, starting := 0, 0, false, true
	for previous := token.SEMICOLON; previous != token.EOF; {
		_, tok, text := s.Scan()
		switch {
		case starting && tok == token.VAR:
			inVar = true
		case tok == token.LPAREN && previous == token.VAR && depth == 0:
			depth, top = 1, 1
		case starting && tok == token.COMMA:
		case starting && tok == token.IDENT && previous != token.IDENT:
			list = append(list, text)
		default:
			if inVar || tok == token.DEFINE {
				names = append(names, list...)
			}
			depth += nesting(tok)
			top = min(top, depth)
			list, starting = nil, tok == token.SEMICOLON && depth == top
			inVar = inVar && (top == 1 || !starting)
		}
		previous = tok
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}

func exportNothing(*Program, Call) error { return nil }

func exportBody(p *Program, call Call) error { return p.Add(call.Body) }

func exportSQL(p *Program, call Call) error {
	args, err := parseSQLArgs(call.Args)
	if err != nil {
		return err
	}
	query := call.Body.Source
	text := "`" + query + "`"
	if strings.ContainsAny(query, "`\r\ufeff") {
		text = strconv.Quote(query)
	}
	var code string
	switch {
	case args.connection == "":
		code = fmt.Sprintf("dataflow.SQL(ctx, %s%s%s)", text, p.argument("Tables", words(query)), p.argument("Params", parametersIn(query)))
	case args.name == "":
		code = fmt.Sprintf("if rows, err := %s.Run(ctx, %s); err != nil {\n\tpanic(err)\n} else if rows != nil {\n\tnb.Show(ctx, rows)\n}",
			args.connection, text)
	default:
		code = fmt.Sprintf("func() *dataflow.Frame {\n\trows, err := %s.Run(ctx, %s)\n\tif err != nil {\n\t\treturn dataflow.Failed(err)\n\t}\n\treturn rows\n}()",
			args.connection, text)
	}
	if args.name != "" {
		code = args.name + " := " + code + "\n" + args.name
	}
	call.Body.Source = code
	p.addGo(call.Body)
	return nil
}

// argument returns a further argument of dataflow.SQL with the variables among names, in any case, or "" if there are none.
func (p *Program) argument(mapType string, names []string) string {
	var entries []string
	for _, variable := range slices.Sorted(maps.Keys(p.variables)) {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, variable) }) {
			entries = append(entries, fmt.Sprintf("%[1]q: %[1]s", variable))
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return fmt.Sprintf(", dataflow.%s{%s}", mapType, strings.Join(entries, ", "))
}
