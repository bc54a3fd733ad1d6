package dbtest

import (
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/dataflow/types"
)

// expressions makes random expressions over a schema. None can fail, and none rounds.
type expressions struct {
	*generator
	schema types.Schema
}

// forms are the ways of making each kind of value, in which a capital letter stands for a value of another kind.
// The first is a constant.
var forms = map[types.Kind][]string{
	types.KindInt64: {
		"2", "-1", "I + I", "I - I", "I * 2", "I // I", "I % 3", "-I", "abs(I)", "length(S)", "month(D)", "hour(T)", "day_of_week(D)",
		"greatest(I, I)", "nullif(I, I)", "cast(B as int64)", "cast(F as int64)",
	},
	types.KindFloat64:   {"0.5", "F + F", "F - I", "F * 2", "I / 4", "abs(F)", "floor(F)", "round(F)", "least(F, F)", "cast(P as float64)"},
	types.KindString:    {"'a'", "'é'", "S || S", "upper(S)", "substr(S, 1, 1)", "cast(I as string)", "least(S, S)", "concat(S, 'x')"},
	types.KindDate:      {"date '2021-04-13'", "date(T)"},
	types.KindTimestamp: {"timestamp '2021-03-14 02:30:00'", "T + interval '1 minute' * I", "date_trunc('hour', T)", "cast(D as timestamp)"},
	types.KindDecimal:   {"cast(1.25 as decimal(8,2))", "P + P", "P - I"},
	types.KindBool: {
		"true", "I < I", "I = I", "F >= F", "S = S", "S < S", "S <> 'a'", "D <= D", "T > T", "P > P", "B and B", "B or B", "not B", "I is null", "S is not null",
		"I in (1, 2, null)", "S not in ('a', 'e')", "S like 'a%'", "I is distinct from I", "I between -1 and 1", "regexp_like(S, '^a')",
	},
}

var letters = map[rune]types.Kind{
	'I': types.KindInt64, 'F': types.KindFloat64, 'S': types.KindString, 'D': types.KindDate,
	'T': types.KindTimestamp, 'P': types.KindDecimal, 'B': types.KindBool,
}

func (e expressions) column() string { return e.schema[e.IntN(len(e.schema))].Name }

func (e expressions) kind() types.Kind { return letters[rune("IIIFSSDTPB"[e.IntN(10)])] }

func (e expressions) anything(depth int) string { return e.of(e.kind(), depth) }

// key is an expression that is no bare number, which would be taken for a position.
func (e expressions) key() string {
	if key := e.anything(1); strings.Contains(key, " ") {
		return key
	}
	return e.column()
}

func (e expressions) condition(depth int) string { return e.build(types.KindBool, depth) }

func (e expressions) of(kind types.Kind, depth int) string {
	if depth > 0 && e.IntN(3) > 0 {
		return e.build(kind, depth)
	}
	var columns []string
	for _, field := range e.schema {
		if field.Type.Kind == kind || kind == types.KindInt64 && field.Type.IsInteger() {
			columns = append(columns, field.Name)
		}
	}
	if len(columns) == 0 {
		return forms[kind][0]
	}
	return e.pick(columns...)
}

func (e expressions) build(kind types.Kind, depth int) string {
	switch e.IntN(10) {
	case 0:
		return fmt.Sprintf("coalesce(%s, %s)", e.of(kind, depth-1), e.of(kind, depth-1))
	case 1:
		return fmt.Sprintf("case when %s then %s end", e.of(types.KindBool, depth-1), e.of(kind, depth-1))
	}
	return e.fill(e.pick(forms[kind]...), depth-1)
}

func (e expressions) fill(form string, depth int) string {
	var text strings.Builder
	for _, letter := range form {
		if kind, stands := letters[letter]; stands {
			text.WriteString("(" + e.of(kind, depth) + ")")
		} else {
			text.WriteRune(letter)
		}
	}
	return text.String()
}

func (e expressions) aggregate() string {
	call := e.pick("count(*)", "count(S)", "count(distinct S)", "sum(I)", "sum(distinct I)", "sum(F)", "sum(P)", "min(S)", "max(S)", "max(T)", "min(F)", "any(B)")
	return e.fill(call+e.pick("", "", " filter (where B)"), 1)
}

// window returns a call over a window. Unless the rows are in order, it is one that does not tell ties apart.
func (e expressions) window(ordered bool) string {
	over := e.pick("", "partition by "+e.column()+" ") + "order by " + e.key() + e.direction()
	calls := []string{"rank()", "dense_rank()", "sum(I)", "count(S)", "max(S)"}
	if ordered {
		calls = append(calls, "row_number()", "lag(S)", "lead(I, 2)", "ntile(3)")
		over = e.pick(over, over, "", over+" rows between 1 preceding and 2 following", "rows unbounded preceding")
	} else {
		over = e.pick(over, "partition by "+e.column(), "order by "+e.of(types.KindInt64, 0)+" + 0 range between 1 preceding and 1 following")
	}
	return e.fill(e.pick(calls...), 0) + " over (" + over + ")"
}
