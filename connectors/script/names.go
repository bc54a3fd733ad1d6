package script

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/dataflow"
)

// naming is what a language accepts as the name of a variable.
type naming struct {
	allows   func(r rune) bool
	starts   func(name []rune) bool
	reserved []string
}

var javaScriptNaming = naming{
	allows: func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' },
	starts: func(name []rune) bool { return unicode.IsLetter(name[0]) || name[0] == '$' },
	reserved: strings.Fields(`arguments await break case catch class const continue debugger default delete do else enum eval
		export extends false finally for function if implements import in instanceof interface let new null package private
		protected public return static super switch this throw true try typeof undefined var void while with yield NaN Infinity`),
}

var rNaming = naming{
	allows: func(r rune) bool { return isASCIILetter(r) || r >= '0' && r <= '9' || r == '_' || r == '.' },
	starts: func(name []rune) bool {
		return isASCIILetter(name[0]) || name[0] == '.' && len(name) > 1 && (isASCIILetter(name[1]) || name[1] == '_')
	},
	reserved: strings.Fields(`if else repeat while function for in next break TRUE FALSE NULL Inf NaN
		NA NA_integer_ NA_real_ NA_character_ NA_complex_`),
}

func isASCIILetter(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }

func (n naming) usable(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if !n.allows(r) && (i > 0 || !n.starts(runes[:1])) {
			runes[i] = '_'
		}
	}
	if name = string(runes); len(runes) == 0 || !n.starts(runes) {
		name = "X" + name
	}
	if slices.Contains(n.reserved, name) {
		name += "_"
	}
	return name
}

// substitute returns a usable name for each name. Those that are usable already never change.
func (n naming) substitute(names []string) map[string]string {
	given, taken := map[string]string{}, map[string]bool{}
	for _, name := range names {
		if n.usable(name) == name {
			given[name], taken[name] = name, true
		}
	}
	for _, name := range names {
		stem := n.usable(name)
		for count, candidate := 2, stem; given[name] == ""; count++ {
			if !taken[candidate] {
				given[name], taken[candidate] = candidate, true
			}
			candidate = fmt.Sprint(stem, "_", count)
		}
	}
	return given
}

// Names lists what each column is called in JavaScript and in R. A forbidden character becomes _, a name that then
// starts wrongly gets an X before it, a reserved word gets a _ after it, and a clash gets _2, _3 and so on.
func Names(frame *dataflow.Frame) *dataflow.Frame {
	if frame.Err() != nil {
		return frame
	}
	names := frame.Schema().Names()
	inJavaScript, inR := javaScriptNaming.substitute(names), rNaming.substitute(names)
	rows := make([][]any, len(names))
	for i, name := range names {
		rows[i] = []any{name, inJavaScript[name], inR[name]}
	}
	return dataflow.FromRows("name string, javascript string, r string", rows...)
}
