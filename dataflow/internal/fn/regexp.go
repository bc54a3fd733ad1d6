package fn

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dataflow/internal/regex"
	"github.com/rowmill/rowmill/dataflow/plan"
	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func init() {
	entry := func(name, aliases, more, doc, example, result string, returns types.Type, run func(*matching) kernel) *function {
		return &function{
			name: name, aliases: aliases, params: "s string, pattern string, " + more + "flags word?", doc: doc, example: example, result: result,
			returns: returns, resolve: resolveRegex, cost: 100,
			bind: func(b *binding) kernel { return run(newMatching(b.call)) },
		}
	}
	texts := types.List(types.String)
	register(Regex,
		entry("regexp_like", "regexp_matches", "", "Whether the RE2 pattern matches somewhere. The flag i ignores case, s lets . match a line break, and l takes the pattern literally.",
			"regexp_like('abc', 'B', 'i')", "true", types.Bool, (*matching).test),
		entry("regexp_full_match", "", "", "Whether the pattern matches all of s.", "regexp_full_match('abc', 'b')", "false", types.Bool, (*matching).test),
		entry("regexp_extract", "", "group any?, ", "The first match, or one of its groups by number or name; null if there is none.",
			`regexp_extract('ab12', '([a-z]+)(\d+)', 2)`, "12", types.String, (*matching).extract),
		entry("regexp_extract_all", "", "group any?, ", "The list of all matches, or of one group of each.", `regexp_extract_all('a1b22', '\d+')`, "[1, 22]", texts, (*matching).extractAll),
		entry("regexp_replace", "", "new string, ", `Replaces the first match, or all with the flag g. In new, $1, \1 and ${name} are groups, and $$ is a dollar sign.`,
			"regexp_replace('abab', '(b)', '[$1]')", "a[b]ab", types.String, (*matching).replace),
		entry("regexp_replace_all", "", "new string, ", "Replaces every match.", "regexp_replace_all('abab', 'b', '')", "aa", types.String, (*matching).replace),
		entry("regexp_count", "", "", "How many matches there are.", "regexp_count('abab', 'b')", "2", types.Int64, (*matching).count),
		entry("regexp_split", "regexp_split_to_array string_split_regex str_split_regex", "", "The list of the pieces between the matches.",
			`regexp_split('a1b22c', '\d+')`, "[a, b, c]", texts, (*matching).split),
		&function{
			name: "regexp_escape", params: "s string", doc: "A pattern that matches just s.", example: "regexp_escape('a.b')", result: `a\.b`, returns: types.String,
			run: func(j *job, args []*vec.Vector) *vec.Vector {
				return j.writeText(func(dst []byte, i int) []byte {
					return append(dst, regexp.QuoteMeta(args[0].Text(args[0].Spans()[i]))...)
				})
			},
		},
	)
}

// matching is one call of a function that takes a pattern.
type matching struct {
	name, flags string
	// group is the number or the name of the group to extract.
	group    any
	patterns compiled[*pattern]
	constant *pattern
}

type pattern struct {
	*regex.Matcher
	group int
	// replacements are compiled for each pattern, as they name its groups.
	replacements compiled[[]replacementPart]
}

func newMatching(call *plan.Call) *matching {
	m := &matching{name: call.Name, group: int64(0)}
	if last := len(byName[call.Name].parsed) - 1; len(call.Args) > last {
		m.flags, _ = literalOf[string](call.Args[last])
	}
	if strings.HasPrefix(call.Name, "regexp_extract") && len(call.Args) > 2 {
		m.group, _ = literalOf[any](fold(call.Args[2]))
	}
	m.patterns.compile = m.compile
	if text, ok := literalOf[string](call.Args[1]); ok {
		m.constant, _ = m.compile(text)
	}
	return m
}

func (m *matching) compile(text string) (*pattern, error) {
	if strings.Contains(m.flags, "l") {
		text = regexp.QuoteMeta(text)
	}
	if m.name == "regexp_full_match" {
		if _, err := regex.Compile(text); err != nil {
			return nil, err
		}
		text = `\A(?:` + text + `)\z`
	}
	for _, flag := range []string{"i", "s"} {
		if strings.Contains(m.flags, flag) {
			text = "(?" + flag + ")" + text
		}
	}
	matcher, err := regex.Compile(text)
	if err != nil {
		return nil, err
	}
	p := &pattern{Matcher: matcher}
	p.replacements.compile = p.compileReplacement
	if p.group, err = p.groupOf(fmt.Sprint(m.group)); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *pattern) groupOf(name string) (int, error) {
	group, err := strconv.Atoi(name)
	if err != nil {
		group = p.SubexpIndex(name)
	}
	if group < 0 || group > p.NumSubexp() {
		return 0, fmt.Errorf("the pattern has no group %.40s", name)
	}
	return group, nil
}

func resolveRegex(call *plan.Call) (plan.Expr, error) {
	m, replaces := newMatching(call), strings.HasPrefix(call.Name, "regexp_replace")
	if unknown := strings.Trim(m.flags, "cilsg"); unknown != "" || !replaces && strings.Contains(m.flags, "g") {
		return nil, fmt.Errorf("the flags are i, s, l, c and, for replacing, g; not %.20q", m.flags)
	}
	if m.group == nil {
		return nil, errors.New("group must be a constant number or name")
	}
	text, constant := literalOf[string](call.Args[1])
	if call.Fallible = !constant || replaces && !isLiteral(call.Args[2]); !constant {
		return call, nil
	}
	p, err := m.compile(text)
	if err == nil && replaces {
		replacement, _ := literalOf[string](call.Args[2])
		_, err = p.compileReplacement(replacement)
	}
	return call, err
}

// at returns the pattern for a row, and false if the row is null or fails.
func (m *matching) at(j *job, args []*vec.Vector, row int) (*pattern, bool) {
	if m.constant != nil {
		return m.constant, !j.isNull(row)
	}
	return m.patterns.at(j, args[1], row)
}

func (m *matching) test() kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[bool](j)
		if m.constant != nil {
			m.constant.Test(out, args[0])
			return v
		}
		for i, s := range args[0].Spans() {
			p, ok := m.at(j, args, i)
			out[i] = ok && p.Search(args[0].At(s), 0) != nil
		}
		return v
	}
}

// groupSpan returns a group of a match within s, which is empty if it took no part.
func groupSpan(s vec.Span, groups []int, group int) vec.Span {
	return vec.NewSpan(s.Start()+max(groups[2*group], 0), groups[2*group+1]-groups[2*group])
}

func (m *matching) extract() kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := j.slices(args[0])
		clear(out)
		for i, s := range args[0].Spans() {
			p, ok := m.at(j, args, i)
			if !ok {
				continue
			}
			if groups := p.Search(args[0].At(s), 0); groups != nil && groups[2*p.group] >= 0 {
				out[i] = groupSpan(s, groups, p.group)
			} else {
				j.setNull(i)
			}
		}
		return v
	}
}

func (m *matching) count() kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		v, out := resultOf[int64](j)
		clear(out)
		for i, s := range args[0].Spans() {
			if p, ok := m.at(j, args, i); ok {
				p.Each(args[0].At(s), func([]int) bool { out[i]++; return true })
			}
		}
		return v
	}
}

// listing is the kernel that gives the parts of each string that add appends.
func (m *matching) listing(add func(pieces []vec.Span, p *pattern, s vec.Span, text []byte) []vec.Span) kernel {
	return func(j *job, args []*vec.Vector) *vec.Vector {
		return j.writePieces(args[0], func(pieces []vec.Span, i int) []vec.Span {
			if p, ok := m.at(j, args, i); ok {
				return add(pieces, p, args[0].Spans()[i], textAt(args[0], i))
			}
			return pieces
		})
	}
}

func (m *matching) extractAll() kernel {
	return m.listing(func(pieces []vec.Span, p *pattern, s vec.Span, text []byte) []vec.Span {
		p.Each(text, func(groups []int) bool {
			pieces = append(pieces, groupSpan(s, groups, p.group))
			return true
		})
		return pieces
	})
}

func (m *matching) split() kernel {
	return m.listing(func(pieces []vec.Span, p *pattern, s vec.Span, text []byte) []vec.Span {
		at := 0
		p.Each(text, func(groups []int) bool {
			if groups[1] > 0 && groups[0] < len(text) { // an empty match at either end cuts nothing off
				pieces, at = append(pieces, vec.NewSpan(s.Start()+at, groups[0]-at)), groups[1]
			}
			return true
		})
		return append(pieces, vec.NewSpan(s.Start()+at, len(text)-at))
	})
}

// replacementPart is some text, and then a group unless that is -1.
type replacementPart struct {
	text  string
	group int
}

var groupReference = regexp.MustCompile(`\$\$|\\\\|\\\d|\$\d+|\$\{\w+\}`)

func (p *pattern) compileReplacement(text string) (parts []replacementPart, err error) {
	at := 0
	for _, found := range groupReference.FindAllStringIndex(text, -1) {
		part := replacementPart{text: text[at : found[0]+1], group: -1}
		if name := strings.Trim(text[found[0]:found[1]], `$\{}`); name != "" {
			part.text = text[at:found[0]]
			if part.group, err = p.groupOf(name); err != nil {
				return nil, err
			}
		}
		parts, at = append(parts, part), found[1]
	}
	return append(parts, replacementPart{text: text[at:], group: -1}), nil
}

func (m *matching) replace() kernel {
	all := m.name == "regexp_replace_all" || strings.Contains(m.flags, "g")
	return func(j *job, args []*vec.Vector) *vec.Vector {
		in := args[0]
		return j.writeText(func(dst []byte, i int) []byte {
			p, ok := m.at(j, args, i)
			if !ok {
				return dst
			}
			parts, _ := p.replacements.at(j, args[2], i)
			s, at, limit := in.Spans()[i], 0, len(dst)+vec.MaxValueLen
			p.Each(in.At(s), func(groups []int) bool {
				dst, at = appendSpan(dst, in.Bytes, vec.NewSpan(s.Start()+at, groups[0]-at)), groups[1]
				for _, part := range parts {
					if dst = append(dst, part.text...); part.group >= 0 && len(dst) <= limit {
						dst = appendSpan(dst, in.Bytes, groupSpan(s, groups, part.group))
					}
				}
				return all && len(dst) <= limit
			})
			return appendSpan(dst, in.Bytes, vec.NewSpan(s.Start()+at, s.Len()-at))
		})
	}
}
