package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
)

// Patterns that several languages share.
const (
	slashComment = `//.*|/\*(?s:.*?)\*/`
	hashComment  = `#.*`
	quoted       = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`
	backquoted   = "`[^`]*`"
	never        = `\b\B`
)

// tokenClasses are the CSS classes of a lexer's groups, in order.
var tokenClasses = []string{"comment", "string", "keyword", "number", "call"}

var lexers = map[string]func() *regexp.Regexp{
	"go": lexer(slashComment, quoted+"|"+backquoted, "break case chan const continue default defer else fallthrough for func go "+
		"goto if import interface map package range return select struct switch type var nil true false"),
	"sql": lexer(`--.*|/\*(?s:.*?)\*/`, `'[^']*'`, "(?i)select from where group by having order limit offset join left right full "+
		"inner outer cross on using as and or not in is null case when then else end with union all distinct over partition asc "+
		"desc between like create table view insert into values update set delete drop qualify interval exists true false"),
	"python": lexer(hashComment, `"""(?s:.*?)"""|`+quoted, "and as assert break class continue def del elif else except finally "+
		"for from if import in is lambda not or pass raise return try while with yield None True False"),
	"r": lexer(hashComment, quoted, "if else for in while repeat function next break TRUE FALSE NULL NA"),
	"js": lexer(slashComment, quoted+"|"+backquoted, "break case catch class const continue else for function if in let new of "+
		"return switch throw try var while null true false undefined"),
	"sh":   lexer(`(?m:^|\s)#.*`, quoted, "if then else elif fi for in do done while case esac export"),
	"json": lexer(never, quoted, "null true false"),
}

func lexer(comment, text, keywords string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(fmt.Sprintf(`(%s)|(%s)|\b(%s)\b|\b(\d[\w.]*)|\b(\w+)\(`, comment, text, strings.ReplaceAll(keywords, " ", "|")))
	})
}

// highlightCell colours a cell in the language that its first line names.
func highlightCell(source string) string {
	if !strings.HasPrefix(source, "%%") {
		return highlight("go", source)
	}
	first, rest, _ := strings.Cut(source, "\n")
	line := `<span class="magic">` + html.EscapeString(first) + "</span>\n"
	if name := strings.ToLower(strings.Fields(first)[0][2:]); lexers[name] != nil {
		return line + highlight(name, rest)
	}
	return line + highlightCell(rest)
}

// highlight returns source as HTML. A language that it does not know is left plain.
func highlight(language, source string) string {
	lex := lexers[language]
	if lex == nil {
		return html.EscapeString(source)
	}
	var out strings.Builder
	done := 0
	for _, match := range lex().FindAllStringSubmatchIndex(source, -1) {
		for group, class := range tokenClasses {
			if start, end := match[2*group+2], match[2*group+3]; start >= 0 {
				fmt.Fprintf(&out, `%s<span class="%s">%s</span>`, html.EscapeString(source[done:start]), class, html.EscapeString(source[start:end]))
				done = end
			}
		}
	}
	return out.String() + html.EscapeString(source[done:])
}
