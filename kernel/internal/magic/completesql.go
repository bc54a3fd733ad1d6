package magic

import (
	"context"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/dataflow"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/kernel/internal/session"
)

// Text that is being typed does not parse, so completion goes by the words around the cursor.

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

// nameStart is the offset of the dotted name that text ends with.
func nameStart(text string) int {
	return len(strings.TrimRightFunc(text, func(r rune) bool { return r == '.' || isWordRune(r) }))
}

func completeSQL(ctx context.Context, sh *Shell, call Call, pos int) session.Completion {
	typed := call.Body.Source[:pos]
	if args, _ := parseSQLArgs(call.Args); args.connection != "" {
		value, _ := sh.Session.Lookup(args.connection)
		return narrow(typed, wordStart(typed), tablesOf(ctx, value))
	}
	return sh.completeQuery(ctx, typed, call.Body.Source)
}

// completeQuery completes the end of typed, which is the start of query.
func (sh *Shell) completeQuery(ctx context.Context, typed, query string) session.Completion {
	if strings.Count(typed, "'")%2 == 1 {
		return completePath(typed, strings.LastIndexByte(typed, '\'')+1)
	}
	start := nameStart(typed)
	if qualifier, _, dotted := strings.Cut(typed[start:], "."); dotted {
		if value, _ := sh.Session.Lookup(qualifier); isConnection(value) {
			return narrow(typed, start+len(qualifier)+1, tablesOf(ctx, value))
		}
	}
	if before := strings.Fields(strings.ToLower(typed[:start])); len(before) > 0 && slices.Contains([]string{"from", "join"}, before[len(before)-1]) {
		return narrow(typed, start, slices.Concat(sh.variablesWhere(isFrame, "frame"), sh.variablesWhere(isConnection, "connection")))
	}
	return sh.completeExpression(typed, query)
}

// completeExpression completes the end of typed with the columns that the surrounding text suggests, and with functions.
func (sh *Shell) completeExpression(typed, surroundings string) session.Completion {
	start := wordStart(typed)
	if qualifier, dotted := strings.CutSuffix(typed[:start], "."); dotted {
		if value, _ := sh.Session.Lookup(qualifier[wordStart(qualifier):]); isFrame(value) {
			return narrow(typed, start, columnsOf(value))
		}
		return narrow(typed, start, sh.columnsFor(surroundings))
	}
	candidates := sh.columnsFor(surroundings)
	if start < len(typed) {
		candidates = append(candidates, functions()...)
	}
	return narrow(typed, start, candidates)
}

// columnsFor lists the names that text gives with AS, and the columns of the frames that it names, or else of all frames.
func (sh *Shell) columnsFor(text string) []session.Match {
	var aliases, named, all []session.Match
	list := words(text)
	for i := 1; i < len(list)-1; i++ {
		if strings.EqualFold(list[i-1], "as") {
			aliases = append(aliases, session.Match{Text: list[i], Kind: "column"})
		}
	}
	for _, v := range sh.Session.Variables() {
		columns := columnsOf(v.Value)
		if all = append(all, columns...); slices.Contains(list, v.Name) {
			named = append(named, columns...)
		}
	}
	if len(named) == 0 {
		named = all
	}
	return append(named, aliases...)
}

func columnsOf(value any) (columns []session.Match) {
	if !isFrame(value) {
		return nil
	}
	for _, field := range value.(*dataflow.Frame).Schema() {
		columns = append(columns, session.Match{Text: types.QuoteIfNeeded(field.Name), Kind: "column", Signature: field.Type.String()})
	}
	return columns
}

func tablesOf(ctx context.Context, value any) (tables []session.Match) {
	if !isConnection(value) {
		return nil
	}
	names, _ := value.(*database.DB).TableNames(ctx) // a server that is slow or down has nothing to offer
	for _, name := range names {
		tables = append(tables, session.Match{Text: types.QuoteIfNeeded(name), Kind: "table"})
	}
	return tables
}

func functions() (matches []session.Match) {
	for _, f := range dataflow.Functions() {
		if wordLength(f.Name) == len(f.Name) {
			matches = append(matches, session.Match{Text: f.Name, Kind: "function", Signature: f.Signature})
		}
	}
	return matches
}

func describeFunction(name string) (session.Help, bool) {
	name = strings.ToLower(name)
	for _, f := range dataflow.Functions() {
		if f.Name == name || slices.Contains(f.Aliases, name) {
			if f.Example != "" {
				f.Doc += "\n\n" + f.Example + " gives " + f.Result
			}
			return session.Help{Signature: f.Signature, Doc: f.Doc}, true
		}
	}
	return session.Help{}, false
}

// inspectSQL describes the column or function at the byte offset pos of text.
func (sh *Shell) inspectSQL(text string, pos int, surroundings string) (session.Help, bool) {
	if strings.HasSuffix(text[:pos], "(") {
		pos--
	}
	end := pos + wordLength(text[pos:])
	word := text[wordStart(text[:pos]):end]
	if strings.HasPrefix(text[end:], "(") {
		return describeFunction(word)
	}
	for _, column := range sh.columnsFor(surroundings) {
		if strings.EqualFold(column.Text, word) {
			return session.Help{Signature: strings.TrimSpace("column " + column.Text + " " + column.Signature)}, true
		}
	}
	return describeFunction(word)
}
