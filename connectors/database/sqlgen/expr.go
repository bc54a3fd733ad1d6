package sqlgen

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

var (
	comparisons = map[string]bool{"=": true, "<>": true, "<": true, "<=": true, ">": true, ">=": true}
	errTooDeep  = errors.New("the expression is nested too deeply")
)

// maxNesting keeps expressions within the smallest parser stack of the known servers, which is SQLite's.
const maxNesting = 14

// expr writes e as a value.
func (w *writer) expr(r *relation, e plan.Expr) (value, error) {
	if _, isColumn := e.(plan.Column); !isColumn && !w.d.Booleans && e.Type().Kind == types.KindBool {
		return value{}, w.lacks("a condition as a value")
	}
	return w.term(r, e)
}

// condition writes e as a test.
func (w *writer) condition(r *relation, e plan.Expr) (value, error) {
	if _, isCall := e.(*plan.Call); !isCall && !w.d.Booleans {
		return value{}, w.lacks("a value as a condition")
	}
	return w.term(r, e)
}

func (w *writer) term(r *relation, e plan.Expr) (v value, err error) {
	if w.depth++; w.depth > maxNesting {
		return value{}, errTooDeep
	}
	defer func() { w.depth-- }()
	switch e := e.(type) {
	case plan.Column:
		return w.column(r, e)
	case *plan.Literal:
		return w.literal(e)
	case *plan.Cast:
		v, err = w.cast(r, e)
	case *plan.Case:
		v, err = w.cases(r, e)
	case *plan.Call:
		v, err = w.call(r, e)
	}
	if err == nil && len(v.sql) > MaxSize {
		err = errTooLarge
	}
	v.t, v.computed = e.Type(), true
	v.fallible = plan.IsFallible(e) || r.reads([]plan.Expr{e}, func(v value) bool { return v.fallible })
	return v, err
}

// column returns a column that is about to be computed with.
func (w *writer) column(r *relation, c plan.Column) (value, error) {
	v, found := r.lookup(c.ID)
	if !found {
		return value{}, fmt.Errorf("the column %q is not in the database", c.Name)
	}
	for _, use := range v.sources {
		if why := use.Table.Stored().Columns[use.Field].Opaque; why != "" {
			return value{}, fmt.Errorf("column %q %s", c.Name, why)
		}
		if !slices.Contains(w.uses, use) {
			w.uses = append(w.uses, use)
		}
	}
	return v, nil
}

func (w *writer) literal(l *plan.Literal) (value, error) {
	text, err := AppendLiteral(nil, w.d, vec.Repeat(l.T, l.Value, 1), 0)
	if err != nil {
		return value{}, err
	}
	v := value{sql: string(text), t: l.T, atomic: text[0] != '-' && text[0] != '_'}
	if n, whole := l.Value.(int64); whole && l.T.IsInteger() {
		v.bare = strconv.FormatInt(n, 10)
	}
	if l.Value == nil && l.T.Kind != types.KindNull {
		if w.d.CastType(l.T) == "" {
			return value{}, w.lacks("the type %s", l.T)
		}
		v.sql = strings.ReplaceAll(w.d.Literals["typed null"], "{type}", w.d.CastType(l.T))
	}
	return v, nil
}

func (w *writer) cast(r *relation, c *plan.Cast) (value, error) {
	from, name := c.X.Type(), "cast"
	if c.Try && plan.IsFallible(&plan.Cast{X: plan.Column{T: from}, T: c.T}) {
		name = "try_cast"
	}
	switch {
	case from.Kind == types.KindNull:
		return w.literal(&plan.Literal{T: c.T})
	case from.Equal(c.T), from.Zone != "" && c.T.Zone != "":
		return w.expr(r, c.X)
	}
	template := w.d.Function(name, plan.Column{T: from}, plan.Column{T: c.T})
	if widen := w.d.Function("widen", plan.Column{T: from}, plan.Column{T: c.T}); widen != "" && widens(from, c.T) {
		template = widen
	}
	if template == "" {
		return value{}, w.lacks("a %s from %s to %s", name, from, c.T)
	}
	return w.apply(r, template, c.T, c.X)
}

func widens(from, to types.Type) bool {
	common, ok := types.Common(from, to)
	return ok && common.Equal(to)
}

func (w *writer) cases(r *relation, c *plan.Case) (value, error) {
	sql := "case"
	for _, branch := range c.Branches {
		when, err := w.condition(r, branch.When)
		if err != nil {
			return value{}, err
		}
		then, err := w.expr(r, branch.Then)
		if err != nil {
			return value{}, err
		}
		sql += " when " + when.sql + " then " + w.result(then)
	}
	otherwise, err := w.expr(r, c.Else)
	return value{sql: sql + " else " + w.result(otherwise) + " end", atomic: true}, err
}

// result spells one of several alternatives. Text must not bring along a collation that clashes with another's.
func (w *writer) result(v value) string {
	if v.t.Kind == types.KindString {
		if exact, err := w.form(v, '='); err == nil {
			return exact.sql
		}
	}
	return v.sql
}

func (w *writer) call(r *relation, c *plan.Call) (value, error) {
	switch {
	case c.Name == "and" || c.Name == "or" || c.Name == "not":
		return w.logic(r, c)
	case c.Name == "choose":
		return w.cases(r, chooseAsCase(c))
	case comparisons[c.Name] && w.d.Function(c.Name, c.Args...) != "":
	case c.Name == "=" || c.Name == "<>":
		return w.apply(r, "{0=} "+c.Name+" {1=}", c.T, c.Args...)
	case comparisons[c.Name]:
		return w.apply(r, "{0<} "+c.Name+" {1<}", c.T, c.Args...)
	case c.Name == "in" && len(c.Args) > 1:
		return w.membership(r, c)
	case w.d.Shift != "" && (c.Name == "+" || c.Name == "-") && c.Args[1].Type().Kind == types.KindInterval:
		return w.shift(r, c)
	}
	template := w.d.Function(c.Name, c.Args...)
	if template == "" {
		return value{}, w.lacks("%s", signature(c.Name, c.Args))
	}
	return w.apply(r, template, c.T, c.Args...)
}

func (w *writer) logic(r *relation, c *plan.Call) (value, error) {
	const longest = 200 // servers parse a chain as a tree of that depth
	if len(c.Args) > longest {
		return value{}, errTooDeep
	}
	tests := make([]string, len(c.Args))
	for i, arg := range c.Args {
		test, err := w.condition(r, arg)
		if err != nil {
			return value{}, err
		}
		if tests[i] = conjunct(test, arg); c.Name == "not" {
			return value{sql: "not " + test.operand()}, nil
		}
	}
	return value{sql: strings.Join(tests, " "+c.Name+" ")}, nil
}

func (w *writer) membership(r *relation, c *plan.Call) (value, error) {
	values, err := w.arguments(r, c.Args)
	if err != nil {
		return value{}, err
	}
	texts := make([]string, len(values))
	for i, v := range values {
		if _, constant := c.Args[i].(*plan.Literal); i == 0 || !constant { // a constant takes the collation of the value
			if v, err = w.form(v, '='); err != nil {
				return value{}, err
			}
		}
		texts[i] = v.operand()
	}
	return value{sql: texts[0] + " in (" + strings.Join(texts[1:], ", ") + ")"}, nil
}

func chooseAsCase(c *plan.Call) *plan.Case {
	picked := &plan.Case{Else: &plan.Literal{T: c.T}, T: c.T}
	for i, choice := range c.Args[1:] {
		is := &plan.Call{Name: "=", Args: []plan.Expr{c.Args[0], &plan.Literal{Value: int64(i), T: types.Int64}}, T: types.Bool}
		picked.Branches = append(picked.Branches, plan.Branch{When: is, Then: choice})
	}
	return picked
}

func (w *writer) apply(r *relation, template string, t types.Type, args ...plan.Expr) (value, error) {
	values, err := w.arguments(r, args)
	if err != nil {
		return value{}, err
	}
	return w.fill(template, t, values, nil)
}

// arguments writes the arguments of a call. Whole numbers go bare beside an argument that is no constant.
func (w *writer) arguments(r *relation, args []plan.Expr) ([]value, error) {
	values, typed := make([]value, len(args)), false
	for i, arg := range args {
		var err error
		if values[i], err = w.expr(r, arg); err != nil {
			return nil, err
		}
		typed = typed || values[i].bare == ""
	}
	for i, v := range values {
		if v.bare != "" && (typed || len(args) == 1) {
			values[i].sql, values[i].atomic = v.bare, v.bare[0] != '-'
		}
	}
	return values, nil
}

// form returns v as the server must see it to test equality (=) or order (<) as we do.
func (w *writer) form(v value, use byte) (value, error) {
	template, what := w.d.Equality.Of(v.t), "comparing"
	if use == '<' {
		template, what = w.d.Ordering.Of(v.t), "ordering"
	}
	switch template {
	case "":
		return value{}, w.lacks("%s values of type %s", what, v.t)
	case "{0}":
		return v, nil
	}
	// A collation binds more tightly than any operator.
	v.sql, v.atomic = dialect.Fill(template, v.operand()), true
	return v, nil
}

// fill completes a template of a call whose result has the type t. Words fill further places by name.
func (w *writer) fill(template string, t types.Type, args []value, words map[string]string) (value, error) {
	sql, err := dialect.Substitute(template, func(name string, alone bool) (string, error) {
		if word, ok := words[name]; ok {
			return word, nil
		}
		if name == "type" {
			return w.d.CastType(t), nil
		}
		place := strings.TrimRight(name, "=<")
		chosen := args
		if place != "*" {
			i, _ := strconv.Atoi(place)
			chosen = args[i : i+1]
		}
		texts := make([]string, len(chosen))
		for i, v := range chosen {
			if place != name {
				var err error
				if v, err = w.form(v, name[len(place)]); err != nil {
					return "", err
				}
			} else if place == "*" {
				v.sql = w.result(v)
			}
			if texts[i] = v.sql; !alone {
				texts[i] = v.operand()
			}
		}
		return strings.Join(texts, ", "), nil
	})
	return value{sql: sql, t: t, atomic: isAtomic(template)}, err
}

// isAtomic reports whether a template is one operand: a single place, call or CASE.
func isAtomic(template string) bool {
	depth := 0
	for _, token := range tokenize(&dialect.Syntax{}, template) {
		switch word := template[token.start:token.end]; {
		case word == "(" || word == "{" || word == "case":
			depth++
		case word == ")" || word == "}" || word == "end":
			depth--
		case depth == 0 && token.start > 0:
			return false
		case depth == 0 && (token.end == len(template) || template[token.end] != '('):
			return false
		}
	}
	return true
}
