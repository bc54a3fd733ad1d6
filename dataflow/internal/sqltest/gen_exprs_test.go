package sqltest

import (
	"fmt"
	"regexp"
	"strings"
)

// In a form, {i} is any integer expression, and so on by kindLetters. {k} is of one random kind throughout the form,
// or of the form's own kind if that is generic. {=i} is a constant. «a¦b» is written a here and b in DuckDB,
// and %1 repeats the first operand.
var kindLetters = map[byte]kind{
	'i': integer, 'x': extreme, 'f': quarters, 'w': wild, 'd': decimal, 's': text, 'b': boolean, 'D': date, 'T': timestamp,
	'r': single, 'c': clock, 'h': huge, 'l': numbers,
}

var genericForms = []string{
	"case when {b} then {k} else {k} end", "case when {b} then {k} when {b} then {k} end", "case {i} when {=i} then {k} when {i} then {k} else {k} end",
	"coalesce({k}, {k})", "nullif({k}, {k})", "if({b}, {k}, {k})", "greatest({k}, {k})", "least({k}, {k}, {k})",
}

var forms = map[kind][]string{
	integer: {
		"({i} + {i})", "({i} - {i})", "({i}::bigint * {=i})", "(- {i})", "abs({i})", "sign({i})::bigint",
		"({i} // «{i}¦nullif(%2, 0)»)", "({i} % «{i}¦nullif(%2, 0)»)", "({i} % 3)", "({i} // 2)", "({x} % 7)",
		"length({s})", "strpos({s}, {s})", "{b}::bigint", "cast({d} as bigint)", "cast(«{f}¦round(%1)» as bigint)",
		"year({D})", "month({T})", "day({D})", "isodow({D})", "week({D})", "isoyear({T})", "quarter({D})", "dayofyear({D})",
		"len({l})", "({l})[2]", "minute({c})",
		"hour({T})", "extract(minute from {T})", "date_diff('day', {D}, {D})", "date_diff('month', {D}, {D})", "date_diff('hour', {T}, {T})",
	},
	extreme:  {"try_cast({x} as integer)::bigint", "({x} // 2)", "{i}::bigint"},
	quarters: {"({f} + {f})", "({f} - {i})", "({f} * {=i})", "({i} / 4)", "abs({f})", "floor({f})", "ceil({f})", "round({f})", "trunc({f})", "{i}::double", "{r}::double"},
	single:   {"{f}::real", "(- {r})", "abs({r})"},
	clock:    {"{T}::time", "({c} + interval 45 minute)"},
	huge:     {"({h} + {d})", "(- {h})", "{x}::decimal(30,4)", "round({h}, 2)"},
	numbers:  {"[coalesce({i}, 0)::bigint, 1]"},
	wild:     {"(- {w})", "abs({w})", "({w} + {w})", "({w} * {f})", "{x}::double", "({i} / «{i}¦nullif(%2, 0)»)", "floor({w})", "{f}"},
	decimal:  {"({d} + {d})", "({d} - {i})", "({d} * 2)", "({d} + 0.05)", "abs({d})", "(- {d})", "round({d}, 1)", "{i}::decimal(12,2)", "round({d} * 0.15, 2)"},
	text: {
		"({s} || {s})", "concat({s}, {s})", "concat_ws('-', {s}, {s})", "upper({s})", "lower({s})", "trim({s})", "ltrim({s}, 'a')", "reverse({s})",
		"substr({s}, 2)", "substr({s}, 2, 3)", "substr({s}, -2, 1)", "left({s}, 2)", "right({s}, {i}::bigint % 4)", "replace({s}, 'a', {s})", "lpad({s}, 4, '*')",
		"rpad({s}, 3, 'é')", "repeat({s}, 2)", "regexp_replace({s}, '[ab]', '_')", "regexp_replace({s}, 'a|é', '', 'g')",
		"{i}::varchar", "{x}::varchar", "{D}::varchar", "{T}::varchar", "{b}::varchar", "strftime({T}, '%Y/%m/%d %H')",
	},
	boolean: {
		"({k} = {k})", "({k} <> {k})", "({k} < {k})", "({k} <= {=k})", "({k} > {=k})", "({k} >= {k})", "({=k} < {k})", "({k} = {=k})",
		"({i} < {f})", "({d} >= {i})", "({i} > 1.5)", "({D} < {T})", "({k} is null)", "({k} is not null)", "({k} is distinct from {k})",
		"({k} is not distinct from {k})", "({k} between {k} and {k})", "({k} not between {=k} and {=k})", "({k} in ({=k}, {=k}, {=k}))",
		"({k} not in ({=k}, {k}))", "({b} and {b})", "({b} or {b})", "({b} or {b})", "(not {b})", "({b} is true)", "({b} is not false)",
		"({b} and {b} or %1 and {b})", "({s} like 'a%')", "({s} like '%b%')", "({s} not like '_')", "({s} ilike '%A')", "({s} like {s})",
		"contains({s}, {s})", "starts_with({s}, {s})", "ends_with({s}, 'a')", "regexp_matches({s}, '^[a-c]+$')", "isnan({w})", "isfinite({w})",
	},
	date: {"{T}::date", "last_day({D})", "date_trunc('month', {D})::date", "date_trunc('week', {T})::date", "({D} + interval 1 month)::date", "({D} + 3)"},
	timestamp: {
		"{D}::timestamp", "({T} + interval 90 minute)", "({T} - interval '1 year')", "({D} + interval '1 hour' * ({i} % 100))",
		"date_trunc('hour', {T})::timestamp", "date_trunc('quarter', {T})::timestamp", "timezone('America/New_York', {T}::timestamptz)",
	},
	inexact: {"sqrt(abs({f}))", "ln(abs({i}) + 1)", "({d} / 3)", "{d}::double", "exp({i} % 5)", "pow({f}, 2)", "sin({f})", "round({i} / 7, 2)"},
}

// guardedForms fail the run if their second condition sees a row that the first rejects.
var guardedForms = []string{
	"({b} is true and «if(%1, {b}, error('unguarded'))¦%2»)",
	"(regexp_matches({s}, '^-?[0-9]+$') and «cast¦try_cast»(%1 as bigint) > {=i})",
}

var aggregateForms = map[kind][]string{
	integer:  {"count(*)", "count(*)", "count({k})", "count(distinct {k})", "sum({i})", "sum({i})", "sum(distinct {i})", "min({i})", "max({i})"},
	quarters: {"sum({f})", "min({f})", "max({f})", "median({i}::bigint)", "quantile_cont({f}, 0.25)"},
	decimal:  {"sum({d})", "min({d})", "max({d})"},
	huge:     {"min({h})", "max({h})"},
	boolean:  {"bool_and({b})", "bool_or({b})", "max({b})"},
	inexact: {
		"avg({i})", "avg({f})", "avg({d})", "avg(distinct {i})", "stddev_samp({i})", "var_pop({f})", "var_samp({i})", "stddev_pop({f})",
		"quantile_cont({f}, 0.9)", "covar_samp({i}, {f})", "avg({r})", "sum({h})", "sum({r})",
	},
}

// env is what an expression can read.
type env struct {
	columns []column
	// extra, unless nil, may give an operand of another sort, such as an aggregate or a subquery, or else "".
	extra func(kind) string
}

func (e env) of(k kind) (names []string) {
	for _, c := range e.columns {
		if c.kind == k {
			names = append(names, c.name)
		}
	}
	return names
}

func (g *generator) constant(k kind) string {
	if g.oneIn(25) {
		return "null::" + typeNames[k]
	}
	spelling := g.spelling(k, 8)
	switch k {
	case integer:
		return either("("+spelling+")", "("+spelling+")::bigint")
	case boolean:
		return spelling
	case numbers:
		return "[" + spelling + "]::bigint[]"
	case text:
		return "'" + spelling + "'"
	}
	return "'" + spelling + "'::" + typeNames[k]
}

func (g *generator) expr(e env, k kind, depth int) string {
	if e.extra != nil && g.oneIn(2) {
		if operand := e.extra(k); operand != "" {
			return operand
		}
	}
	names := e.of(k)
	switch {
	case k == inexact:
		return g.fill(pick(g, forms[k]...), e, k, depth-1)
	case depth > 0 && g.oneIn(5):
		return g.fill(pick(g, genericForms...), e, k, depth-1)
	case depth > 0 && (names == nil || !g.oneIn(4)):
		return g.fill(pick(g, forms[k]...), e, g.kindIn(e), depth-1)
	case names != nil && !g.oneIn(8):
		return pick(g, names...)
	}
	return g.constant(k)
}

// kindIn returns a kind, which is usually that of a column.
func (g *generator) kindIn(e env) kind {
	if len(e.columns) > 0 && !g.oneIn(6) {
		return pick(g, e.columns...).kind
	}
	return g.anyKind()
}

var holes = regexp.MustCompile(`\{=?[a-zA-Z]\}|%[1-9]`)

func (g *generator) fill(form string, e env, generic kind, depth int) string {
	var operands []string
	return holes.ReplaceAllStringFunc(form, func(hole string) string {
		if hole[0] == '%' {
			return operands[hole[1]-'1']
		}
		k, named := kindLetters[hole[len(hole)-2]]
		if !named {
			k = generic
		}
		if hole[1] == '=' {
			operands = append(operands, g.constant(k))
		} else {
			operands = append(operands, g.expr(e, k, g.IntN(max(depth, 0)+1)))
		}
		return operands[len(operands)-1]
	})
}

var readsColumn = regexp.MustCompile(`r\d+\.`)

// condition returns a bool that is seldom constant, since that would leave too many results empty.
func (g *generator) condition(e env) string {
	if g.oneIn(6) {
		return g.fill(pick(g, guardedForms...), e, boolean, 1)
	}
	for {
		if text := g.expr(e, boolean, 1+g.IntN(2)); readsColumn.MatchString(text) || g.oneIn(10) {
			return text
		}
	}
}

// own returns an expression that surely reads a column, so that it is neither a position nor an outer aggregate.
func (g *generator) own(e env, k kind) string {
	names := e.of(k)
	if names != nil && !g.oneIn(3) {
		return pick(g, names...)
	}
	return fmt.Sprintf("if(%s is null, %s, %s)", pick(g, e.columns...).name, g.constant(k), g.expr(env{columns: e.columns}, k, 1))
}

var aggregateHoles = regexp.MustCompile(`\{[a-z]\}`)

// aggregate returns an aggregate over r. Those that follow row order are given one.
func (g *generator) aggregate(r relation, k kind, over bool) string {
	e, form, generic := env{columns: r.columns}, pick(g, "min({k})", "max({k})"), k
	if own := aggregateForms[k]; own != nil {
		form, generic = pick(g, own...), g.kindIn(e)
	}
	if k == text && r.unique != nil && r.rows <= smallRows && !over && g.oneIn(2) {
		form = "string_agg({s}, ';' order by " + strings.Join(r.unique, ", ") + ")"
	}
	if r.unique != nil && !over && k != inexact && g.oneIn(8) {
		form, generic = "any_value({k} order by "+strings.Join(r.unique, ", ")+")", k
	}
	call := aggregateHoles.ReplaceAllStringFunc(form, func(hole string) string {
		if named, ok := kindLetters[hole[1]]; ok {
			return g.own(e, named)
		}
		return g.own(e, generic)
	})
	if g.oneIn(5) {
		call += " filter (where " + g.own(e, boolean) + ")"
	}
	return call
}

func (g *generator) direction() string {
	return pick(g, "", "", " asc", " desc", " desc") + pick(g, "", "", "", " nulls first", " nulls last")
}

// window returns a window call over r.
func (g *generator) window(r relation, k kind) string {
	e := env{columns: r.columns}
	var partition, order []string
	for range pick(g, 0, 1, 1, 2) {
		partition = append(partition, g.own(e, g.kindIn(e)))
	}
	for range pick(g, 1, 1, 2) {
		order = append(order, g.own(e, g.kindIn(e))+g.direction())
	}
	over := func(call, frame string) string {
		return call + " over (" + listed("partition by ", partition) + listed(" order by ", order) + frame + ")"
	}
	switch choice := g.IntN(8); {
	case choice < 2 && k == integer:
		return over(pick(g, "rank()", "dense_rank()"), "")
	case choice < 2 && k == inexact:
		return over(pick(g, "percent_rank()", "cume_dist()"), "")
	case choice < 5 && r.unique != nil:
		order = append(order, r.unique...)
		if k == integer && g.oneIn(2) {
			return over(pick(g, "row_number()", "row_number()", "ntile(3)"), "")
		}
		if k != inexact && g.oneIn(8) {
			return over(pick(g, "first_value(", "last_value(")+g.own(e, k)+")", g.frame("rows", "1", "3"))
		}
		if k != inexact && g.oneIn(3) {
			return over(pick(g, "lag(", "lead(")+g.own(e, k)+pick(g, "", ", 2", ", 1, "+g.constant(k))+")", "")
		}
		return over(g.aggregate(r, k, true), g.frame("rows", "1", "3"))
	case choice == 5 && r.rows <= smallRows:
		key := pick(g, integer, quarters, decimal, timestamp)
		if order = []string{g.own(e, key) + g.direction()}; key == timestamp {
			return over(g.aggregate(r, k, true), g.frame("range", "interval 1 day", "interval 36 hour"))
		}
		return over(g.aggregate(r, k, true), g.frame("range", "1", "4"))
	case choice == 6 || r.rows > smallRows:
		order = nil
		return over(g.aggregate(r, k, true), "")
	}
	return over(g.aggregate(r, k, true), pick(g, "", "", " range between current row and unbounded following", " range current row"))
}

func (g *generator) frame(unit string, offsets ...string) string {
	bounds := []string{"unbounded preceding", pick(g, offsets...) + " preceding", "current row", pick(g, offsets...) + " following", "unbounded following"}
	start := g.IntN(4)
	end := max(start, 1) + g.IntN(5-max(start, 1))
	return " " + unit + " between " + bounds[start] + " and " + strings.Replace(bounds[end], offsets[0]+" ", pick(g, offsets...)+" ", 1)
}

func listed(keyword string, parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return keyword + strings.Join(parts, ", ")
}
