// Package bind turns the text of verbs and queries into typed plans.
package bind

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/eval"
	"github.com/rowmill/rowmill/dataflow/internal/fn"
	"github.com/rowmill/rowmill/dataflow/internal/syntax"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// maxParts bounds the expressions of one text once its aliases and repeated operands are written out.
const maxParts = 2_000_000

// detailBytes is how much of a clause a step shows.
const detailBytes = 200

// binder keeps its first error and from then on gives nulls, so its methods return no errors.
// No plan is built from a binder that has failed.
type binder struct {
	text       string
	parameters parameters
	// verb is the step of every node, unless this is a query, whose nodes are named after their clauses.
	verb   *plan.Step
	tables Tables
	// tablesRead counts the tables that a query has named so far.
	tablesRead int
	parts      int
	err        error
}

var null = &plan.Literal{T: types.Null}

func integer(n int64) *plan.Literal { return &plan.Literal{Value: n, T: types.Int64} }

func boolean(b bool) *plan.Literal { return &plan.Literal{Value: b, T: types.Bool} }

func text(s string) *plan.Literal { return &plan.Literal{Value: s, T: types.String} }

func newBinder(verb *plan.Step, args []any) *binder {
	return &binder{verb: verb, parameters: newParameters(args)}
}

// read parses a text, and makes it the one that errors point into.
func read[T any](b *binder, text string, parse func(string) (T, syntax.Parsed, error)) T {
	tree, parsed, err := parse(text)
	if b.err == nil {
		b.err = err
	}
	b.text = text
	b.parameters.startText(parsed.Parameters)
	return tree
}

// finish returns what build makes, unless binding has failed or left an argument unused.
func (b *binder) finish(build func() plan.Node) (plan.Node, error) {
	if b.err == nil {
		b.err = b.parameters.unused()
	}
	if b.err != nil {
		return nil, b.err
	}
	node := build()
	if b.err != nil {
		return nil, b.err
	}
	if n := len(node.Columns()); n > types.MaxColumns {
		return nil, fmt.Errorf("the result has %d columns, and the limit is %d", n, types.MaxColumns)
	}
	return node, nil
}

func (b *binder) fail(at int, format string, args ...any) plan.Expr {
	if b.err == nil {
		b.err = &syntax.Error{Text: b.text, Offset: min(at, len(b.text)), Err: fmt.Errorf(format, args...)}
	}
	return null
}

// checked returns e, or fails with err at a place.
func (b *binder) checked(at int, e plan.Expr, err error) plan.Expr {
	if err != nil {
		return b.fail(at, "%w", err)
	}
	return e
}

func (b *binder) source(span syntax.Span) string { return b.text[span.Start:span.End] }

// step returns the step of the nodes that a clause makes.
func (b *binder) step(clause string, span syntax.Span) plan.Step {
	if b.verb != nil {
		return *b.verb
	}
	detail := b.source(span)
	if len(detail) > detailBytes {
		detail = strings.ToValidUTF8(detail[:detailBytes], "") + "…"
	}
	if strings.Contains(detail, "\n") {
		detail = strings.Join(strings.Fields(detail), " ")
	}
	return plan.Step{Verb: clause, Detail: detail}
}

func (b *binder) apply(at int, name string, args ...plan.Expr) plan.Expr {
	if b.err != nil {
		return null
	}
	e, err := fn.Resolve(name, args...)
	return b.checked(at, e, err)
}

func (b *binder) cast(at int, x plan.Expr, to types.Type) plan.Expr {
	if x.Type().Equal(to) {
		return x
	}
	e, err := fn.Cast(x, to, false)
	return b.checked(at, e, err)
}

// cases returns a CASE of conditions and results in turn, and then the ELSE.
func (b *binder) cases(at int, parts ...plan.Expr) plan.Expr {
	if b.err != nil {
		return null
	}
	branches := make([]plan.Branch, len(parts)/2)
	for i := range branches {
		branches[i] = plan.Branch{When: parts[2*i], Then: parts[2*i+1]}
	}
	e, err := fn.Case(branches, parts[len(parts)-1])
	return b.checked(at, e, err)
}

func (b *binder) unify(at int, exprs ...plan.Expr) []plan.Expr {
	unified, err := fn.Unify(exprs...)
	if err != nil {
		b.fail(at, "%w", err)
		return exprs
	}
	return unified
}

// aggregate returns a call with a new column.
func (b *binder) aggregate(at int, name string, args ...plan.Expr) plan.AggCall {
	call, err := fn.ResolveAggregate(name, args)
	b.checked(at, nil, err)
	call.Column = plan.NewColumn(name, call.Column.T)
	return call
}

// fold computes an expression that reads no column.
func (b *binder) fold(at int, e plan.Expr) *plan.Literal {
	if literal, ok := e.(*plan.Literal); ok {
		return literal
	}
	if !isConstant(e) {
		b.fail(at, "this must be a constant")
		return null
	}
	literal, err := eval.Constant(e)
	if b.checked(at, nil, err); err != nil {
		return null
	}
	return literal
}

func isConstant(e plan.Expr) bool { return newestColumn(e) == 0 && !plan.IsVolatile(e) }

// newestColumn returns the highest ID among the columns that the expressions read, or 0.
// IDs rise, so what was made after it is not needed to compute them.
func newestColumn(exprs ...plan.Expr) (newest plan.ColumnID) {
	for _, e := range exprs {
		plan.EachColumn(e, func(column plan.Column) { newest = max(newest, column.ID) })
	}
	return newest
}

// outputs names the columns of a projection. A column keeps its ID the first time that it is passed on.
type outputs struct {
	items  []plan.Named
	passed plan.IDSet
}

func newOutputs(capacity int) *outputs {
	return &outputs{items: make([]plan.Named, 0, capacity), passed: make(plan.IDSet, capacity)}
}

func (o *outputs) add(name string, e plan.Expr) plan.Column {
	column, ok := e.(plan.Column)
	if ok && !o.passed[column.ID] {
		o.passed[column.ID], column.Name = true, name
	} else {
		column = plan.NewColumn(name, e.Type())
	}
	o.items = append(o.items, plan.Named{Column: column, Expr: e})
	return column
}

// suffixRepeats gives each repeated name the suffix _right, then _right2, and so on.
func suffixRepeats(items []plan.Named) {
	taken := make(map[string]int, len(items))
	var repeats []*plan.Column
	for i := range items {
		if column := &items[i].Column; taken[column.Name] > 0 {
			repeats = append(repeats, column)
		} else {
			taken[column.Name] = 1
		}
	}
	for _, column := range repeats {
		free := column.Name + "_right"
		for taken[free] > 0 {
			taken[column.Name]++
			free = column.Name + "_right" + strconv.Itoa(taken[column.Name])
		}
		column.Name, taken[free] = free, 1
	}
}

// refuseRepeats fails if two of a verb's results have one name.
func (b *binder) refuseRepeats(items []plan.Named) {
	seen := make(types.Names, len(items))
	for i := range items {
		name := items[i].Column.Name
		if seen[name] && b.err == nil {
			b.err = fmt.Errorf("two columns are named %q; rename one with AS", name)
		}
		seen[name] = true
	}
}

// renumbered returns the same rows under new column IDs, so that they can meet the original in a join.
func renumbered(step plan.Step, n plan.Node) plan.Node {
	items := plan.Passed(n.Columns())
	for i := range items {
		items[i].Column = plan.NewColumn(items[i].Column.Name, items[i].Column.T)
	}
	return &plan.Project{Step: step, Input: n, Items: items}
}

// extended returns n with more columns.
func extended(step plan.Step, n plan.Node, items ...plan.Named) plan.Node {
	return &plan.Project{Step: step, Input: n, Items: append(plan.Passed(n.Columns()), items...)}
}

func filtered(step plan.Step, n plan.Node, conditions ...plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	return &plan.Filter{Step: step, Input: n, Predicate: plan.And(conditions...)}
}

func columnsOf(items []plan.Named) []plan.Column { return (&plan.Project{Items: items}).Columns() }

func asExprs(columns []plan.Column) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column
	}
	return exprs
}
