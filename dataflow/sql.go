package dataflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/driver"
	"github.com/rowmill/rowmill/dataflow/internal/bind"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

// Tables names what a query can read. A value is a *Frame, or a connection (a driver.Catalog), whose tables are
// then name.table.
type Tables map[string]any

// Params gives the values of :name parameters. It may hold some that are not used.
type Params map[string]any

// SQL returns the frame of a query over frames, files and connections. Args are any Tables and Params,
// and the values of the ? marks in order. It reads only what it takes to learn the columns.
func SQL(ctx context.Context, query string, args ...any) *Frame {
	statement, parsed, err := syntax.ParseStatement(query)
	if err != nil {
		return Failed(fmt.Errorf("SQL: %w", err))
	}
	q := &sqlQuery{tree: statement.Query, parsed: parsed, positions: map[int]int{}}
	var names []Tables
	for _, arg := range args {
		if tables, ok := arg.(Tables); ok {
			names = append(names, tables)
		} else {
			q.args = append(q.args, arg)
		}
	}
	f := q.frame(ctx, names)
	if f.Err() != nil {
		return f
	}
	switch statement.Mode {
	case syntax.Explain:
		return planText(f.Explain())
	case syntax.Analyze:
		return planText(f.Profile(ctx))
	case syntax.Describe:
		var rows [][]any
		for _, field := range f.Schema() {
			rows = append(rows, []any{field.Name, field.Type.String()})
		}
		return FromRows("column_name string, column_type string", rows...)
	}
	return f
}

func planText(e *Explanation) *Frame {
	if e.Err() != nil {
		return Failed(e.Err())
	}
	var rows [][]any
	for line := range strings.SplitSeq(e.String(), "\n") {
		rows = append(rows, []any{line})
	}
	return FromRows("plan string", rows...)
}

// sqlQuery is a query and all that was read to bind it, so that it can be bound again without I/O.
type sqlQuery struct {
	tree   *syntax.Query
	parsed syntax.Parsed
	args   []any
	// inputs are the tables. Positions finds one by the place in the text that names it, and headings likewise the
	// values of a pivot.
	inputs    []*Frame
	positions map[int]int
	headings  map[int]*vec.Table
}

// errInputsChanged says that a source widened while a pivot's values were being read.
var errInputsChanged = errors.New("a table's columns keep changing")

func (q *sqlQuery) frame(ctx context.Context, names []Tables) *Frame {
	var first *firstBinding
	var node plan.Node
	err := errInputsChanged
	for tries := 0; errors.Is(err, errInputsChanged) && tries < maxRestarts; tries++ {
		first = &firstBinding{ctx: ctx, names: names, laterBinding: laterBinding{sqlQuery: q, nodes: make([]plan.Node, len(q.inputs))}}
		node, err = bind.Query(q.tree, q.parsed, first, q.args)
	}
	if err != nil {
		return Failed(fmt.Errorf("SQL: %w", err))
	}
	bound := first.nodes
	f := derived(plan.Step{Verb: "SQL"}, q.inputs, func(_ plan.Step, nodes []plan.Node) (plan.Node, error) {
		if slices.Equal(nodes, bound) {
			return node, nil
		}
		return bind.Query(q.tree, q.parsed, laterBinding{q, nodes}, q.args)
	})
	if q.headings != nil && f.Sampled() {
		return f.onlyWhileSampled("PIVOT")
	}
	return f
}

// laterBinding gives a query the current plans of the tables that it has already found.
type laterBinding struct {
	*sqlQuery
	nodes []plan.Node
}

func (b laterBinding) Named(at int, _ []string) (plan.Node, error) {
	return b.nodes[b.positions[at]], nil
}

func (b laterBinding) Open(at int, _ string, _ []any, _ map[string]any) (plan.Node, error) {
	return b.Named(at, nil)
}

func (b laterBinding) Collect(at int, _ plan.Node) (*vec.Table, error) { return b.headings[at], nil }

// firstBinding finds and opens a query's tables.
type firstBinding struct {
	laterBinding
	ctx   context.Context
	names []Tables
}

func (b *firstBinding) Named(at int, name []string) (plan.Node, error) {
	return b.input(at, func() (*Frame, error) { return b.find(name) })
}

func (b *firstBinding) Open(at int, function string, args []any, options map[string]any) (plan.Node, error) {
	return b.input(at, func() (*Frame, error) {
		open, err := driver.FindTableFunction(function)
		if err != nil {
			if function == driver.ReadFile {
				err = errors.New("to read files, the program must import the package connectors/files")
			}
			return nil, err
		}
		return fromOpened(open(b.ctx, args, options))
	})
}

func fromOpened(source driver.Source, err error) (*Frame, error) {
	if err != nil {
		return nil, err
	}
	return From(source), nil
}

// input returns the plan of the table that is named at a place, which is opened only once.
func (b *firstBinding) input(at int, open func() (*Frame, error)) (plan.Node, error) {
	position, known := b.positions[at]
	if !known {
		f, err := open()
		if err != nil {
			return nil, err
		}
		position = len(b.inputs)
		b.positions[at], b.inputs, b.nodes = position, append(b.inputs, f), append(b.nodes, nil)
	}
	var err error
	if b.nodes[position] == nil {
		b.nodes[position], err = newRebinder().current(b.inputs[position])
	}
	return b.nodes[position], err
}

func (b *firstBinding) Collect(at int, root plan.Node) (*vec.Table, error) {
	if known := b.headings[at]; known != nil {
		return known, nil
	}
	table, err := derived(plan.Step{Verb: "PIVOT"}, slices.Clone(b.inputs), func(_ plan.Step, nodes []plan.Node) (plan.Node, error) {
		if !slices.Equal(nodes, b.nodes) {
			return nil, errInputsChanged
		}
		return root, nil
	}).Collect(b.ctx)
	if b.headings == nil {
		b.headings = map[int]*vec.Table{}
	}
	b.headings[at] = table
	return table, err
}

func (b *firstBinding) find(name []string) (*Frame, error) {
	what := "table"
	if len(name) > 1 {
		what = "connection"
	}
	value, err := b.value(what, name[0])
	if err != nil {
		if path := strings.Join(name, "."); strings.ContainsAny(path, "./") {
			err = fmt.Errorf("%w (a file's path takes single quotes)", err)
		}
		return nil, err
	}
	switch value := value.(type) {
	case *Frame:
		if len(name) > 1 {
			return nil, fmt.Errorf("%s is a frame, not a connection, so it has no table %s", name[0], name[1])
		}
		return value, nil
	case driver.Catalog:
		if len(name) == 1 {
			return nil, fmt.Errorf("%s is a connection; name one of its tables, as in %[1]s.orders", name[0])
		}
		return fromOpened(value.TableSource(b.ctx, name[1:]...))
	}
	return nil, fmt.Errorf("%s is a %T, which is neither a frame nor a connection", name[0], value)
}

// value looks a name up. Later Tables win over earlier ones.
func (b *firstBinding) value(what, name string) (any, error) {
	for _, tables := range slices.Backward(b.names) {
		if value, ok := tables[name]; ok {
			return value, nil
		}
	}
	all := Tables{}
	for _, tables := range b.names {
		maps.Copy(all, tables)
	}
	known := slices.Sorted(maps.Keys(all))
	i, err := types.Find(what, name, known)
	if err != nil {
		return nil, err
	}
	return all[known[i]], nil
}
