package types

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxNesting is how deep lists and structs may lie within each other.
const MaxNesting = 64

// spellings holds our own names and SQL's. SQL's int is 32 bits wide, and its float is a double here.
var spellings = map[string]Type{
	"null": Null, "bool": Bool, "boolean": Bool,
	"int32": Int32, "int": Int32, "integer": Int32, "int4": Int32, "smallint": Int32, "tinyint": Int32,
	"int64": Int64, "bigint": Int64, "int8": Int64, "long": Int64,
	"float32": Float32, "real": Float32, "float4": Float32,
	"float64": Float64, "double": Float64, "float": Float64, "float8": Float64,
	"decimal": Decimal(18, 3), "numeric": Decimal(18, 3),
	"string": String, "text": String, "varchar": String, "enum": Enum,
	"binary": Binary, "blob": Binary, "bytea": Binary,
	"date": Date, "time": Time, "timestamp": Timestamp, "datetime": Timestamp, "timestamptz": Timestamp,
	"interval": Interval, "list": {Kind: KindList}, "struct": {Kind: KindStruct},
}

// Parse reads a type such as int64, varchar, decimal(12,2), timestamp('Europe/Dublin'), int[] or struct(x int).
func Parse(text string) (Type, error) {
	t, rest, err := ParsePrefix(text)
	if err == nil && rest != "" {
		err = fmt.Errorf("unexpected %q after the type %s", rest, t)
	}
	return t, err
}

// ParsePrefix reads a type from the start of text, and returns what follows it.
func ParsePrefix(text string) (t Type, rest string, err error) {
	p := parser{rest: text}
	t = p.parseType(0)
	return t, strings.TrimSpace(p.rest), p.err
}

// ParseSchema reads a list of names and types, such as `meter int, "kWh used" double`.
func ParseSchema(text string) (Schema, error) {
	p := parser{rest: text}
	fields := p.parseFields(0)
	if rest := strings.TrimSpace(p.rest); rest != "" {
		p.fail("unexpected %q in the list of columns", rest)
	}
	return fields, p.err
}

// MarshalText spells the type, so that a schema saves as JSON.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}

type parser struct {
	rest string
	err  error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

// accept consumes the given words or marks if they all come next.
func (p *parser) accept(tokens ...string) bool {
	ahead := *p
	for _, token := range tokens {
		ahead.rest = strings.TrimSpace(ahead.rest)
		if notInWord(rune(token[0])) {
			var found bool
			if ahead.rest, found = strings.CutPrefix(ahead.rest, token); !found {
				return false
			}
		} else if !strings.EqualFold(ahead.word(), token) {
			return false
		}
	}
	*p = ahead
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("expected %q in the type, at %q", token, p.rest)
	}
}

func (p *parser) word() string {
	p.rest = strings.TrimSpace(p.rest)
	end := strings.IndexFunc(p.rest, notInWord)
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

// quoted reads up to the closing mark; the opening one is already consumed.
func (p *parser) quoted(mark string) string {
	var text strings.Builder
	for {
		part, rest, closed := strings.Cut(p.rest, mark)
		if !closed {
			p.fail("the quote %s is never closed", mark)
			return ""
		}
		text.WriteString(part)
		var doubled bool
		if p.rest, doubled = strings.CutPrefix(rest, mark); !doubled {
			return text.String()
		}
		text.WriteString(mark)
	}
}

func (p *parser) number() int {
	word := p.word()
	n, err := strconv.Atoi(word)
	if err != nil {
		p.fail("expected a number in the type, not %q", word)
	}
	return n
}

func (p *parser) parseType(depth int) Type {
	name := strings.ToLower(p.word())
	t, known := spellings[name]
	switch {
	case !known:
		p.fail("unknown type %q; the nearest is %q", name, Nearest(name, slices.Sorted(maps.Keys(spellings))))
	case depth > MaxNesting:
	case name == "double":
		p.accept("precision")
	case name == "timestamptz", name == "timestamp" && p.accept("with", "time", "zone"):
		t = Zoned(DefaultZone())
	case name == "timestamp" && p.accept("without", "time", "zone"):
	case t.IsNested():
		p.expect("(")
		t = p.parseParameters(t, depth)
	case (t.Kind == KindDecimal || name == "timestamp" || name == "varchar") && p.accept("("):
		t = p.parseParameters(t, depth)
	}
	for ; depth <= MaxNesting && p.accept("[", "]"); depth++ {
		t = List(t)
	}
	if depth > MaxNesting {
		p.fail("the type is nested more than %d deep", MaxNesting)
	}
	return t
}

func (p *parser) parseParameters(t Type, depth int) Type {
	switch t.Kind {
	case KindList:
		t = List(p.parseType(depth + 1))
	case KindStruct:
		t = Struct(p.parseFields(depth + 1)...)
	case KindString:
		p.number() // a declared length never cuts text
	case KindTimestamp:
		p.expect("'")
		t = Zoned(p.quoted("'"))
		if _, err := Location(t.Zone); err != nil {
			p.fail("%w", err)
		}
	default:
		precision, scale := p.number(), 0
		if p.accept(",") {
			scale = p.number()
		}
		if precision < 1 || precision > MaxPrecision || scale > precision {
			p.fail("decimal(%d,%d): the precision must be 1 to %d, and the scale at most that", precision, scale, MaxPrecision)
		}
		t = Decimal(precision, scale)
	}
	p.expect(")")
	return t
}

func (p *parser) parseFields(depth int) []Field {
	var fields []Field
	seen := Names{}
	for more := true; more; more = p.accept(",") {
		var name string
		if p.accept(`"`) {
			name = p.quoted(`"`)
		} else if name = p.word(); name == "" {
			p.fail("expected a column name at %q", p.rest)
		}
		if seen[name] {
			p.fail("the column %q is listed twice", name)
		}
		seen[name] = true
		fields = append(fields, Field{Name: name, Type: p.parseType(depth)})
	}
	return fields
}
