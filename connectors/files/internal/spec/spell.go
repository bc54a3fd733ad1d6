package spec

import (
	"fmt"
	"strings"
)

// goNames holds the options whose Go function is not simply their name in camel case.
var goNames = map[string]string{"delim": "Delimiter", "patterns": "Pattern"}

// Go spells the setting as the call that makes it.
func (s Setting) Go() string {
	name, known := goNames[s.Name]
	if !known {
		for word := range strings.SplitSeq(s.Name, "_") {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	values, isList := s.Value.([]string)
	if !isList {
		return fmt.Sprintf("files.%s(%#v)", name, s.Value)
	}
	return fmt.Sprintf("files.%s(%s)", name, joined(values, func(v string) string { return fmt.Sprintf("%q", v) }))
}

// SQL spells the setting as an argument of a table function.
func (s Setting) SQL() string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	switch value := s.Value.(type) {
	case string:
		return s.Name + "=" + quote(strings.ReplaceAll(value, "\t", `\t`))
	case []string:
		return s.Name + "=[" + joined(value, quote) + "]"
	}
	return fmt.Sprintf("%s=%v", s.Name, s.Value)
}

func joined(values []string, spell func(string) string) string {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = spell(value)
	}
	return strings.Join(spelt, ", ")
}

// Spell names an option in a message, for users of Go and of SQL alike.
func Spell(name string, value any) string {
	setting := Setting{name, value}
	return setting.Go() + " (in SQL, " + setting.SQL() + ")"
}
