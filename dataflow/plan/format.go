package plan

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/dataflow/convert"
	"github.com/rowmill/rowmill/dataflow/types"
)

// maxFormatted is about how many bytes of an expression Format shows.
const maxFormatted = 4000

// How tightly each form binds.
const (
	levelOr = iota + 1
	levelAnd
	levelNot
	levelCompare
	levelConcat
	levelSum
	levelProduct
	levelSign
)

var infixLevels = map[string]int{
	"or": levelOr, "and": levelAnd, "||": levelConcat, "+": levelSum, "-": levelSum,
	"=": levelCompare, "<>": levelCompare, "<": levelCompare, "<=": levelCompare, ">": levelCompare, ">=": levelCompare,
	"like": levelCompare, "ilike": levelCompare, "is_not_distinct": levelCompare, "is_null": levelCompare, "in": levelCompare,
	"*": levelProduct, "/": levelProduct, "//": levelProduct, "%": levelProduct,
}

// negations holds the operators that have a spelling of their own under NOT.
var negations = map[string]string{
	"is_null": "is not null", "is_not_distinct": "is distinct from", "in": "not in", "like": "not like", "ilike": "not ilike",
}

var spellings = map[string]string{"is_null": "is null", "is_not_distinct": "is not distinct from"}

// Format returns an expression as SQL for people to read. It leaves out the casts that only widen a number,
// and ends a very long text with an ellipsis.
func Format(e Expr) string {
	var f formatter
	if f.expr(e, 0); f.Len() > maxFormatted {
		return strings.ToValidUTF8(f.String()[:maxFormatted], "") + "…"
	}
	return f.String()
}

type formatter struct{ strings.Builder }

// expr writes e, in brackets if it binds less tightly than least.
func (f *formatter) expr(e Expr, least int) {
	if f.Len() > maxFormatted {
		return
	}
	switch e := e.(type) {
	case Column:
		f.WriteString(types.QuoteIfNeeded(e.Name))
	case *Literal:
		f.WriteString(formatLiteral(e))
	case *Cast:
		f.cast(e, least)
	case *Case:
		f.WriteString("case")
		for _, b := range e.Branches {
			f.after(" when ", b.When, 0)
			f.after(" then ", b.Then, 0)
		}
		if constant, ok := e.Else.(*Literal); !ok || constant.Value != nil {
			f.after(" else ", e.Else, 0)
		}
		f.WriteString(" end")
	case *Call:
		f.call(e, least)
	}
}

func (f *formatter) after(text string, e Expr, least int) {
	f.WriteString(text)
	f.expr(e, least)
}

func (f *formatter) list(open string, items []Expr) {
	f.WriteString(open)
	for i, item := range items {
		f.after(", "[:2*min(i, 1)], item, 0)
	}
	f.WriteString(")")
}

func (f *formatter) cast(e *Cast, least int) {
	if common, _ := types.Common(e.X.Type(), e.T); e.X.Type().IsNumber() && common.Equal(e.T) {
		f.expr(e.X, least)
		return
	}
	if e.Try {
		f.WriteString("try_")
	}
	f.after("cast(", e.X, 0)
	f.WriteString(" as " + e.T.String() + ")")
}

func (f *formatter) call(e *Call, least int) {
	word := e.Name
	if spelling, ok := spellings[word]; ok {
		word = spelling
	}
	if e.Name == "not" {
		if inner, ok := e.Args[0].(*Call); ok && negations[inner.Name] != "" {
			e, word = inner, negations[inner.Name]
		}
	}
	level := infixLevels[e.Name]
	if prefix := slices.Index([]string{"not", "neg"}, e.Name); prefix >= 0 {
		level = []int{levelNot, levelSign}[prefix]
	}
	if level > 0 && level < least {
		f.WriteString("(")
		defer f.WriteString(")")
	}
	switch level {
	case 0:
		f.list(e.Name+"(", e.Args)
	case levelNot:
		f.after("not ", e.Args[0], level)
	case levelSign:
		f.after("-", e.Args[0], level+1)
	default:
		f.infix(e, word, level)
	}
}

func (f *formatter) infix(e *Call, word string, level int) {
	if level == levelCompare {
		f.expr(e.Args[0], level+1)
	} else {
		f.expr(e.Args[0], level)
	}
	switch e.Name {
	case "is_null":
		f.WriteString(" " + word)
	case "in":
		f.list(" "+word+" (", e.Args[1:])
	default:
		for _, arg := range e.Args[1:] {
			f.after(" "+word+" ", arg, level+1)
		}
	}
}

func formatLiteral(l *Literal) string {
	if l.Value == nil {
		return "null"
	}
	text := convert.Text(l.T, l.Value)
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	switch {
	case l.T.Kind == types.KindString:
		return quoted
	case l.T.Kind == types.KindBinary, l.T.IsFloat() && strings.Contains(text, "n"):
		return quoted + "::" + l.T.String()
	case l.T.IsTemporal(), l.T.Kind == types.KindInterval:
		return l.T.Kind.String() + " " + quoted
	}
	return text
}
