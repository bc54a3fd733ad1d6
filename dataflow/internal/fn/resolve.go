package fn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
)

// class is what a parameter accepts.
type class struct {
	// noun names it in errors.
	noun string
	// keeps holds the kinds that pass as they are, and converts those that are cast to the type to.
	// A null becomes that type too, as does a string literal if it is a date or a time.
	keeps, converts []types.Kind
	to              types.Type
	constant        bool
}

var (
	integers  = []types.Kind{types.KindInt32, types.KindInt64}
	numbers   = []types.Kind{types.KindInt32, types.KindInt64, types.KindFloat32, types.KindFloat64, types.KindDecimal}
	calendars = []types.Kind{types.KindDate, types.KindTimestamp}
)

var classes = map[string]class{
	"bool":      {noun: "a bool", to: types.Bool},
	"int":       {noun: "an integer", converts: integers, to: types.Int64},
	"float":     {noun: "a number", converts: numbers, to: types.Float64},
	"number":    {noun: "a number", keeps: numbers, to: types.Int64},
	"string":    {noun: "a string", to: types.String},
	"date":      {noun: "a date or a timestamp", converts: calendars, to: types.Date},
	"calendar":  {noun: "a date or a timestamp", keeps: calendars, to: types.Timestamp},
	"timestamp": {noun: "a date or a timestamp", converts: calendars[:1], to: types.Timestamp},
	"temporal":  {noun: "a date, a time or a timestamp", keeps: append(calendars, types.KindTime), to: types.Timestamp},
	"list":      {noun: "a list", to: types.List(types.Null)},
	"word":      {noun: "a constant string", to: types.String, constant: true},
	"count":     {noun: "a constant integer", converts: integers, to: types.Int64, constant: true},
	"fraction":  {noun: "a constant number", converts: numbers, to: types.Float64, constant: true},
	"any":       {},
}

type param struct {
	name string
	class
	optional, repeats bool
}

func parseParams(text string) []param {
	var params []param
	for item := range strings.SplitSeq(text, ", ") {
		if name, kind, ok := strings.Cut(item, " "); ok {
			p := param{name: name}
			kind, p.optional = strings.CutSuffix(kind, "?")
			kind, p.repeats = strings.CutSuffix(kind, "...")
			if p.class, ok = classes[kind]; !ok {
				panic("no class of parameter is named " + kind)
			}
			params = append(params, p)
		}
	}
	return params
}

// errTypes says that a function has no meaning for the types of its arguments.
var errTypes = errors.New("wrong types")

// refusals explain the familiar names that are left out on purpose.
var refusals = map[string]string{
	"log": "engines differ on the base of log; use ln, log10 or log2",
}

// Resolve returns the typed call of an operator or a scalar function, named in any case or by an alias.
// The result need not be a Call, as some functions are other expressions under another name.
func Resolve(name string, args ...plan.Expr) (plan.Expr, error) {
	f, err := find(name)
	switch {
	case err != nil:
		return nil, err
	case f.family == Aggregates:
		return nil, fmt.Errorf("%s is an aggregate, which is not allowed here", name)
	case f.family == Windows:
		return nil, fmt.Errorf("%s is a window function and needs OVER", name)
	}
	return f.call(args)
}

func find(name string) (*function, error) {
	lower := strings.ToLower(name)
	if f := byName[lower]; f != nil {
		return f, nil
	}
	if reason := refusals[lower]; reason != "" {
		return nil, errors.New(reason)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(n string) bool { return byName[n].syntax != "" })
	return nil, fmt.Errorf("no function %.80q; the nearest is %q", name, types.Nearest(lower, names))
}

func (f *function) call(args []plan.Expr) (plan.Expr, error) {
	required, unlimited := 0, false
	for _, p := range f.parsed {
		if unlimited = unlimited || p.repeats; !p.optional {
			required++
		}
	}
	if len(args) < required || len(args) > len(f.parsed) && !unlimited {
		return nil, fmt.Errorf("%s cannot take %d argument%s", f.signature(), len(args), "s"[:min(max(len(args)-1, 1-len(args)), 1)])
	}
	call := &plan.Call{Name: f.name, Args: make([]plan.Expr, len(args)), T: f.returns, Volatile: f.volatile, Fallible: f.fallible}
	for i, arg := range args {
		var err error
		p := f.parsed[min(i, len(f.parsed)-1)]
		if call.Args[i], err = p.accept(arg); errors.Is(err, errTypes) {
			return nil, fmt.Errorf("%s: %s must be %s, but %s", f.signature(), p.name, p.noun, describe(arg))
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	if f.resolve == nil {
		return call, nil
	}
	resolved, err := f.resolve(call)
	switch {
	case errors.Is(err, errTypes):
		return nil, fmt.Errorf("%s does not work on these types: %s", f.signature(), describe(args...))
	case err != nil && f.syntax == "":
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return resolved, err
}

// describe gives the text and the type of some expressions, for an error.
func describe(args ...plan.Expr) string {
	var parts []string
	for _, arg := range args[:min(len(args), 4)] {
		parts = append(parts, fmt.Sprintf("%.60s is %s", plan.Format(arg), arg.Type()))
	}
	return strings.Join(parts, " and ")
}

func (c class) accept(arg plan.Expr) (plan.Expr, error) {
	kind := arg.Type().Kind
	var err error
	switch text, isText := literalOf[string](arg); {
	case c.noun == "", kind == c.to.Kind, slices.Contains(c.keeps, kind):
	case kind == types.KindNull, slices.Contains(c.converts, kind):
		arg = coerce(arg, c.to)
	case isText && c.to.IsTemporal():
		if arg, err = parseTemporal(text, c.to); err == nil {
			return c.accept(arg)
		}
	default:
		err = errTypes
	}
	if err == nil && c.constant {
		if arg = fold(arg); isNullLiteral(arg) || !isLiteral(arg) {
			err = errTypes
		}
	}
	return arg, err
}

func isLiteral(e plan.Expr) bool {
	_, ok := e.(*plan.Literal)
	return ok
}

func isNullLiteral(e plan.Expr) bool {
	l, ok := e.(*plan.Literal)
	return ok && l.Value == nil
}

// literalOf returns the value of a literal that is stored as T and is not null.
func literalOf[T any](e plan.Expr) (value T, ok bool) {
	if l, isLiteral := e.(*plan.Literal); isLiteral {
		value, ok = l.Value.(T)
	}
	return value, ok
}

func intLiteral(n int64) *plan.Literal     { return &plan.Literal{Value: n, T: types.Int64} }
func textLiteral(s string) *plan.Literal   { return &plan.Literal{Value: s, T: types.String} }
func nullOf(t types.Type) *plan.Literal    { return &plan.Literal{T: t} }
func kindOf(e plan.Expr) types.Kind        { return e.Type().Kind }
func floatLiteral(x float64) *plan.Literal { return &plan.Literal{Value: x, T: types.Float64} }

// typed sets a call's type, and its arguments if any are given.
func typed(call *plan.Call, t types.Type, args ...plan.Expr) (plan.Expr, error) {
	if call.T = t; len(args) > 0 {
		call.Args = args
	}
	return call, nil
}

// likeFirst resolves a call that has the type of its first argument.
func likeFirst(call *plan.Call) (plan.Expr, error) { return typed(call, call.Args[0].Type()) }

// lower builds the expression that a function stands for, and keeps the first error on the way.
type lower struct{ err error }

func (l *lower) call(name string, args ...plan.Expr) plan.Expr {
	if l.err != nil {
		return nil
	}
	var e plan.Expr
	e, l.err = Resolve(name, args...)
	return e
}

// lowered resolves a function to the expression that build makes of its arguments.
func lowered(build func(l *lower, args []plan.Expr) plan.Expr) func(*plan.Call) (plan.Expr, error) {
	return func(call *plan.Call) (plan.Expr, error) {
		var l lower
		e := build(&l, call.Args)
		return e, l.err
	}
}
