package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// bracketed writes an expression with every operator's operands in brackets.
func bracketed(e Expr) string {
	all := func(name string, exprs ...Expr) string {
		for _, e := range exprs {
			name += " " + bracketed(e)
		}
		return "(" + name + ")"
	}
	switch e := e.(type) {
	case *Name:
		return strings.Join(e.Parts, "·")
	case *Number:
		return e.Text
	case *Constant:
		return fmt.Sprintf("%#v", e.Value)
	case *Parameter:
		return fmt.Sprintf("$%s%d", e.Name, e.Index)
	case *Operator:
		return all(e.Name, e.Args...)
	case *Call:
		return all(e.Name, e.Args...)
	case *Cast:
		return all(e.Type.String(), e.X)
	case *Between:
		return all("between", e.X, e.Low, e.High)
	case *In:
		return all("in", append([]Expr{e.X}, e.List...)...)
	case *Case:
		return all("case", e.When[0], e.Then[0])
	}
	return fmt.Sprintf("%T", e)
}

// The groupings are those of the table of operator precedence in PostgreSQL's manual.
func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a or b and not c = d":               "(or a (and b (not (= c d))))",
		"a - b - c * d // e % f":             "(- (- a b) (% (// (* c d) e) f))",
		"a || b + c like d":                  "(like (|| a (+ b c)) d)",
		"a = b is null":                      "(is_null (= a b))",
		"not a is distinct from b + 1":       "(not (not (is_not_distinct a (+ b 1))))",
		"a between b and c and d":            "(and (between a b c) d)",
		"a not in (1, 2) = b":                "(= (not (in a 1 2)) b)",
		"-a * -2":                            "(* (neg a) -2)",
		"-1::text":                           "(neg (string 1))",
		"a - -9223372036854775808":           "(- a -9223372036854775808)",
		"a*-1<-2":                            "(< (* a -1) -2)",
		"1--2\n+3 /* a /* b */ c */":         "(+ 1 3)",
		"x::double precision + .5e-3":        "(+ (float64 x) .5e-3)",
		"end - order + user + date + from":   "(+ (+ (+ (- end order) user) date) from)",
		"case when end then order end":       "(case end order)",
		"left.x < left(right, 2)":            "(< left·x (left right 2))",
		"\"a\"\"b\".`c d` != 'it''s\\'":      `(<> a"b·c d "it's\\")`,
		"? + :n + ? || ':x ?'":               `(|| (+ (+ $0 $n0) $1) ":x ?")`,
		"date '2013-01-31' + interval 2 day": `(+ (date "2013-01-31") (interval "2 day"))`,
		"interval (n) hours":                 `(* (interval "1 hours") n)`,
		"interval + 1":                       "(+ interval 1)",
		"extract(YEAR from d)":               `(date_part "year" d)`,
		"position('a' in s)":                 `(strpos s "a")`,
		"trim(leading 'x' from s)":           `(ltrim s "x")`,
		"t at time zone 'UTC' + i":           `(+ (timezone "UTC" t) i)`,
		"l[1].größe":                         `(struct_field (list_element l 1) "größe")`,
		"((select 1) + 2)":                   "(+ *syntax.Subquery 2)",
		"((select 1) union (select 2))":      "*syntax.Subquery",
	} {
		e, _, err := ParseExpr(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := bracketed(e); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// refusals marks the place of each error with ‸.
var refusals = map[string]string{
	"select ‸from t":                                                 "expected an expression",
	"select a from t where‸":                                         "found the end",
	"select a b ‸c":                                                  "unexpected",
	"select ‸'open":                                                  "never closed",
	"select 1 ‸/* open":                                              "never closed",
	"select 0‸x10":                                                   "run into a word",
	"select 1‸_000":                                                  "run into a word",
	"select ‸e'\\n'":                                                 "unknown type",
	"select 'a' ‸'b'":                                                "unexpected",
	"select ‸“a”":                                                    "unexpected character",
	"select 1 < 2 ‸< 3":                                              "chained",
	"select 2 ‸^ 3":                                                  "pow",
	"select a ‸isnull":                                               "IS NULL",
	"select a ‸collate nocase":                                       "COLLATE",
	"select a not ‸similar to 'x'":                                   "SIMILAR TO",
	"select a = ‸any (select 1)":                                     "ANY",
	"select (a‸, b) in (select 1, 2)":                                "row of several",
	"select ‸top 5 a from t":                                         "TOP",
	"select ‸$1":                                                     "a parameter is",
	"select a from t ‸asof join u on x":                              "ASOF",
	"select a from t, ‸lateral (select 1)":                           "LATERAL",
	"select a from t join u‸":                                        "ON or USING",
	"select a from t ‸tablesample (5)":                               "TABLESAMPLE",
	"select a from t ‸using sample 5":                                "SAMPLE",
	"select a from t group by ‸rollup (a)":                           "ROLLUP",
	"select a from t group by ‸grouping sets ((a))":                  "GROUPING SETS",
	"select a from t ‸fetch first 1 row only":                        "FETCH",
	"select a from t limit 5 ‸percent":                               "PERCENT",
	"select a from t ‸minus select b from u":                         "MINUS",
	"select lag(a ‸ignore nulls) over ()":                            "IGNORE NULLS",
	"select lag(a) ‸ignore nulls over ()":                            "IGNORE NULLS",
	"select mode() ‸within group (order by a)":                       "WITHIN GROUP",
	"select sum(a) over (order by a ‸groups 1 preceding)":            "GROUPS",
	"select sum(a) over (rows 1 preceding ‸exclude ties)":            "EXCLUDE",
	"select sum(a) over (rows ‸between 1 following and current row)": "ends before",
	"with ‸recursive r as (select 1) from r":                         "RECURSIVE",
	"‸unpivot t on a":                                                "UNPIVOT",
	"‸drop table t":                                                  "DROP",
	"select 1; ‸select 2":                                            "one statement",
}

func TestRefusalsPointAtTheCause(t *testing.T) {
	for marked, want := range refusals {
		before, after, _ := strings.Cut(marked, "‸")
		_, _, err := ParseStatement(before + after)
		var located *Error
		if !errors.As(err, &located) || located.Offset != len(before) || !strings.Contains(located.Err.Error(), want) {
			t.Errorf("%s: want %q there, got %v", marked, want, err)
		}
	}
}

func TestErrorShowsTheLine(t *testing.T) {
	_, _, err := ParseStatement("select 1,\r\n\t'é' ) x\r\nfrom t")
	if want := "unexpected \")\" (line 2, column 6)\n   'é' ) x\n       ^"; err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestLimits(t *testing.T) {
	const many = 100_000
	for name, text := range map[string]string{
		"brackets":   "select " + strings.Repeat("(", many) + "1",
		"subqueries": strings.Repeat("select (", many),
		"queries":    strings.Repeat("(", many) + "select 1",
		"tables":     "from " + strings.Repeat("(", many) + "select 1",
		"signs":      "select " + strings.Repeat("not ", many) + "a",
		"sums":       "select 1" + strings.Repeat("+1", many),
		"joins":      "from t" + strings.Repeat(", t", many),
		"excepts":    "from t" + strings.Repeat(" except from t", many),
	} {
		if _, _, err := ParseStatement(text); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%s: %.200v", name, err)
		}
	}
	if _, _, err := ParseExpr(strings.Repeat(" ", MaxText) + "1"); err == nil {
		t.Error("a text past the limit was parsed")
	}
	flat := "select a" + strings.Repeat(" or a", many) + strings.Repeat(" union all select 1", many)
	if _, _, err := ParseStatement(flat); err != nil {
		t.Errorf("flat lists have no depth: %.200v", err)
	}
}

func FuzzParse(f *testing.F) {
	for marked := range refusals {
		f.Add(strings.Replace(marked, "‸", "", 1))
	}
	f.Add("with c(x) as (values (1)) pivot c on x in (1 as a) using sum(x) group by y order by all limit ? offset :n")
	f.Fuzz(func(t *testing.T, text string) {
		statement, _, err := ParseStatement(text)
		if err != nil && err.Error() == "" || err == nil && statement.Query.Body == nil {
			t.Errorf("neither a query nor an error: %q", text)
		}
		items, _, _ := ParseItems(text)
		for _, item := range items {
			if span := item.Expr.At(); span.Start >= span.End || span.End > len(text) {
				t.Errorf("span %v in %q", span, text)
			}
		}
	})
}
