package dialect

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/types"
)

// Syntax says how names and values are spelt, and how the server cuts text into tokens.
type Syntax struct {
	// Quote goes around a name, and is doubled within it. Names with a byte of BadInNames are refused.
	Quote, BadInNames string
	// MaxName, if positive, is the most bytes in a name.
	MaxName int
	// Escapes replace bytes within a string literal, which then starts with EscapePrefix.
	// A quote that is not listed is doubled.
	Escapes      map[byte]string
	EscapePrefix string
	// A string with a byte of Awkward is written as HexString, in which {0} is its hexadecimal digits, or else refused.
	Awkward, HexString string
	// Literals are by class, and {0} is the value's ISO text, or a binary's hexadecimal digits. For an interval it is
	// months, {1} days and {2} microseconds. The further keys are true, false, nan, inf, -inf and typed null.
	Literals Templates

	// Backslashes says that a backslash escapes the next byte in any string.
	Backslashes bool
	// BareStrings says that a string parameter has spaces around it instead of parentheses, so that DDL can take it too.
	BareStrings bool
	// HashComments says that # starts a comment, and that -- does so only before a space.
	HashComments bool
	// NestedComments, DollarQuotes and Brackets say that /* /* */ */, $tag$text$tag$ and [name] are understood.
	NestedComments, DollarQuotes, Brackets bool
}

// Identifier quotes the parts of a name, and joins them with points.
func (d *Dialect) Identifier(parts ...string) (string, error) {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		switch {
		case part == "" || !utf8.ValidString(part) || strings.ContainsAny(part, "\x00"+d.BadInNames):
			return "", fmt.Errorf("%s cannot be given the name %q", d.Title, part)
		case d.MaxName > 0 && len(part) > d.MaxName:
			return "", fmt.Errorf("the name %q is longer than the %d bytes that %s keeps", part, d.MaxName, d.Title)
		}
		quoted[i] = d.Quote + strings.ReplaceAll(part, d.Quote, d.Quote+d.Quote) + d.Quote
	}
	return strings.Join(quoted, "."), nil
}

// AppendString appends text as a string literal.
func (d *Dialect) AppendString(dst []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("the text %.40q is not UTF-8", text)
	}
	if at := strings.IndexAny(text, d.Awkward); at >= 0 {
		if d.HexString == "" {
			return nil, fmt.Errorf("%s cannot be sent text that holds %q", d.Title, text[at])
		}
		return append(dst, Fill(d.HexString, hex.EncodeToString([]byte(text)))...), nil
	}
	var escapes [256]string
	escapes['\''] = "''"
	prefixed := false
	for b, escape := range d.Escapes {
		escapes[b] = escape
		prefixed = prefixed || strings.IndexByte(text, b) >= 0
	}
	if prefixed {
		dst = append(dst, d.EscapePrefix...)
	}
	dst = append(dst, '\'')
	for i := range len(text) {
		if escape := escapes[text[i]]; escape != "" {
			dst = append(dst, escape...)
		} else {
			dst = append(dst, text[i])
		}
	}
	return append(dst, '\''), nil
}

// ColumnType returns the type of a new column that holds t.
func (d *Dialect) ColumnType(t types.Type) (string, error) {
	name := d.Types.Of(t)
	if t.Kind == types.KindDecimal && d.WideDecimal != "" && int(t.Precision) > d.ExactDigits {
		name = d.WideDecimal
	}
	if name == "" {
		return "", fmt.Errorf("%s has no type for %s; cast it to a string, or use to_json", d.Title, t)
	}
	return sized(name, t), nil
}

// CastType returns the name of t in a CAST, or "".
func (d *Dialect) CastType(t types.Type) string {
	if name := d.Casts.Of(t); name != "" {
		return sized(name, t)
	}
	name, _ := d.ColumnType(t)
	return name
}

func sized(name string, t types.Type) string {
	if t.Kind != types.KindDecimal {
		return name
	}
	return strings.NewReplacer("{p}", strconv.Itoa(int(t.Precision)), "{s}", strconv.Itoa(int(t.Scale))).Replace(name)
}

// Native returns how to read a type that the server names so.
func (d *Dialect) Native(name string) Native {
	if d.Declared != nil {
		return d.Declared(name)
	}
	if native, listed := d.Natives[name]; listed {
		return native
	}
	return d.Natives["*"]
}

// Fill puts args in the places {0}, {1}… of a template, as they are.
func Fill(template string, args ...string) string {
	filled, _ := Substitute(template, func(name string, _ bool) (string, error) {
		if i, err := strconv.Atoi(name); err == nil && i < len(args) {
			return args[i], nil
		}
		return "{" + name + "}", nil
	})
	return filled
}

// Substitute replaces each {name} of a template by what value gives for it, which is never read as a template itself.
// Alone says that the place is a whole argument, so that what fills it needs no parentheses.
func Substitute(template string, value func(name string, alone bool) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		name, after, _ := strings.Cut(rest, "}")
		opens := strings.HasSuffix(before, "(") || strings.HasSuffix(before, ", ")
		closes := strings.HasPrefix(after, ")") || strings.HasPrefix(after, ",") || strings.HasPrefix(after, " as ")
		text, err := value(name, opens && closes)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		template = after
	}
}
