package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/connectors/database/dialect"
)

// token is a word, a quoted text or a single mark. Spaces and comments give none.
type token struct {
	start, end int
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func tokenize(s *dialect.Syntax, text string) []token {
	var tokens []token
	for at := 0; at < len(text); {
		if skipped := skipSpace(s, text[at:]); skipped > 0 {
			at += skipped
			continue
		}
		tokens = append(tokens, token{at, at + tokenLength(s, text[at:])})
		at = tokens[len(tokens)-1].end
	}
	return tokens
}

// through returns the length of text up to the end of the first mark after from, or all of it.
func through(text string, from int, mark string) int {
	if at := strings.Index(text[from:], mark); at >= 0 {
		return from + at + len(mark)
	}
	return len(text)
}

// skipSpace returns the length of the space or comment that text starts with.
func skipSpace(s *dialect.Syntax, text string) int {
	switch {
	case text[0] <= ' ':
		return 1
	case strings.HasPrefix(text, "--") && (!s.HashComments || len(text) == 2 || text[2] <= ' '), text[0] == '#' && s.HashComments:
		return through(text, 0, "\n")
	case strings.HasPrefix(text, "/*!") && s.HashComments: // MySQL runs what is in such a comment
		return 0
	case !strings.HasPrefix(text, "/*"):
		return 0
	case !s.NestedComments:
		return through(text, 2, "*/")
	}
	at := 2
	for depth := 1; depth > 0 && at < len(text); at++ {
		if strings.HasPrefix(text[at:], "/*") {
			depth, at = depth+1, at+1
		} else if strings.HasPrefix(text[at:], "*/") {
			depth, at = depth-1, at+1
		}
	}
	return at
}

func tokenLength(s *dialect.Syntax, text string) int {
	switch c := text[0]; {
	case c == '\'' || c == '"' || c == '`':
		return quotedLength(text, s.Backslashes && c != '`')
	case s.EscapePrefix != "" && len(text) > 1 && text[1] == '\'' && strings.EqualFold(text[:1], s.EscapePrefix):
		return 1 + quotedLength(text[1:], true)
	case c == '[' && s.Brackets:
		return through(text, 1, "]")
	case c == '$' && s.DollarQuotes:
		tag := 1
		for tag < len(text) && text[tag] != '$' && isWordByte(text[tag]) {
			tag++
		}
		if tag < len(text) && text[tag] == '$' && (text[1] < '0' || text[1] > '9') {
			return through(text, tag+1, text[:tag+1])
		}
	}
	length := 1
	for isWordByte(text[0]) && length < len(text) && isWordByte(text[length]) {
		length++
	}
	return length
}

func quotedLength(text string, backslashes bool) int {
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] == '\\' && backslashes, text[at] == text[0] && at+1 < len(text) && text[at+1] == text[0]:
			at++
		case text[at] == text[0]:
			return at + 1
		}
	}
	return len(text)
}

// Command is one statement of a user's own SQL.
type Command struct {
	// Text is the statement as it was written, without the semicolon.
	Text string
	// Line is where it starts in the script, from 1.
	Line int
	// Verb is its first word, in lower case.
	Verb string
	// Reads says that it is a query that changes nothing, and Ordered that it ends by sorting its rows.
	Reads, Ordered bool
	// HasTable says that it has a FROM, and so is more than a way of calling a function.
	HasTable bool
	// Sets says that it changes a setting of the session, and Private that it makes something only the session can see.
	Sets, Private bool
	// Begins and Ends say that it opens or closes a transaction.
	Begins, Ends bool
}

// Split cuts a script into its statements. The body of a trigger or a procedure stays whole.
func Split(d *dialect.Dialect, script string) []Command {
	var commands []Command
	var words []string
	start, line, blocks := 0, 1, 0
	counted := 0
	tokens := append(tokenize(&d.Syntax, script), token{len(script), len(script)})
	for i, t := range tokens {
		word := strings.ToLower(script[t.start:t.end])
		if word != "" && (word != ";" || blocks > 0) {
			if len(words) == 0 {
				line, counted = line+strings.Count(script[counted:t.start], "\n"), t.start
			}
			words = append(words, word)
			blocks += blockChange(words, strings.ToLower(script[tokens[i+1].start:tokens[i+1].end]))
			continue
		}
		if len(words) > 0 {
			commands = append(commands, classify(strings.TrimSpace(script[start:t.start]), line, words))
		}
		start, words, blocks = t.end, nil, 0
	}
	return commands
}

// blockChange says whether the last of the words opens or closes a block in the body of a routine.
func blockChange(words []string, next string) int {
	word := words[len(words)-1]
	if word != "begin" && word != "case" && word != "end" || words[0] != "create" ||
		!hasAny(words[:min(len(words), 12)], "trigger", "procedure", "function", "event") {
		return 0
	}
	switch {
	case word == "end" && slices.Contains([]string{"if", "loop", "while", "repeat"}, next), words[len(words)-2] == "end", words[len(words)-2] == ".":
		return 0
	case word == "end":
		return -1
	}
	return 1
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

func classify(text string, line int, words []string) Command {
	c := Command{Text: text, Line: line, HasTable: hasAny(words, "from", "table")}
	if at := slices.IndexFunc(words, func(word string) bool { return word != "(" }); at >= 0 {
		c.Verb = words[at]
	}
	head := words[:min(len(words), 4)]
	switch c.Verb {
	case "select", "with", "values", "table":
		c.Reads = !hasAny(words, "insert", "update", "delete", "merge", "into")
		c.Private = !c.Reads && hasAny(words, "temp", "temporary")
	case "set", "use", "reset", "add":
		c.Sets = !hasAny(head, "local", "transaction", "global", "password", "constraints")
	case "create", "declare":
		c.Private = hasAny(head, "temp", "temporary", "volatile", "#") || hasAny(words[:min(len(words), 7)], "pg_temp")
	case "prepare", "lock":
		c.Private = true
	case "begin", "start":
		c.Begins = len(words) == 1 || hasAny(head, "transaction", "tran", "work", "deferred", "immediate", "exclusive", "isolation", "read")
	case "commit", "rollback", "end", "abort":
		c.Ends = !hasAny(head, "to", "chain")
	}
	depth := 0
	for i, word := range words {
		switch word {
		case "(":
			depth++
		case ")":
			depth--
		case "order":
			c.Ordered = c.Ordered || (depth == 0 || words[0] == "(") && i+1 < len(words) && words[i+1] == "by"
		}
	}
	return c
}

// Bind puts a literal in the place of each ? outside quotes and comments. Without arguments the text is unchanged.
// A map[string]any among the arguments fills the places :name that it has keys for. A slice fills "in ?".
func Bind(d *dialect.Dialect, text string, args []any) (string, error) {
	named := map[string]any{}
	args = slices.DeleteFunc(slices.Clone(args), func(arg any) bool {
		values, ok := asNamed(arg)
		for name, value := range values {
			named[name] = value
		}
		return ok
	})
	var out []byte
	copied, used := 0, 0
	tokens := tokenize(&d.Syntax, text)
	for i, t := range tokens {
		var arg any
		switch word := text[t.start:t.end]; {
		case word == "?" && len(args) > 0:
			if used++; used > len(args) {
				continue
			}
			arg = args[used-1]
		case word == ":" && i+1 < len(tokens) && tokens[i+1].start == t.end && (t.start == 0 || text[t.start-1] != ':'):
			var known bool
			if arg, known = named[text[t.end:tokens[i+1].end]]; !known {
				continue
			}
			t.end = tokens[i+1].end
		default:
			continue
		}
		literal, err := goLiteral(d, arg)
		if err != nil {
			return "", fmt.Errorf("the parameter %s at byte %d: %w", text[t.start:t.end], t.start+1, err)
		}
		out = append(append(out, text[copied:t.start]...), literal...)
		copied = t.end
	}
	if used != len(args) {
		return "", fmt.Errorf("the statement has %d ? marks, but there are %d arguments", used, len(args))
	}
	return string(out) + text[copied:], nil
}
