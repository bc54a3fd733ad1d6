// Package regex matches RE2 patterns against many short texts, with the results of package regexp.
//
// It backtracks over tables of bytes, which is several times quicker on everyday patterns. A search that takes more
// than a fixed number of steps for each byte goes to package regexp, so the time stays linear. A test that needs no
// positions runs on an automaton.
package regex

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/internal/simd"
)

// MaxPattern is the most bytes in a pattern.
const MaxPattern = 1 << 16

const (
	maxTabled    = 4096 // instructions
	maxDepth     = 2000
	stepsPerByte = 32
)

// Matcher is a compiled pattern. It belongs to one goroutine.
type Matcher struct {
	*regexp.Regexp
	// resumed finds the pattern after one character, which gives it the context of a search from the middle.
	resumed  *regexp.Regexp
	code     []instruction
	start    uint32
	anchored bool
	// first holds the bytes with which a match may begin.
	first [256]bool
	// required is some text that every match contains, or is empty.
	required []byte
	// suffix is some text with which the whole string must end, or is empty.
	suffix []byte
	// prefix is the text with which every match begins, and afterPrefix the instruction that follows it.
	prefix      []byte
	afterPrefix uint32

	automaton *automaton
	tested    int

	text   []byte
	groups []int
	steps  int // left for this search
}

type instruction struct {
	syntax.Inst
	// ascii holds the bytes that are, on their own, a character that the instruction takes.
	ascii *[256]bool
	// repeats marks a choice that greedily repeats the one character at Out.
	repeats bool
}

// Compile reads a pattern in the syntax of RE2.
func Compile(pattern string) (*Matcher, error) {
	if len(pattern) > MaxPattern {
		return nil, fmt.Errorf("the pattern is longer than the limit of %d bytes", MaxPattern)
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m := &Matcher{Regexp: re, groups: make([]int, 2*re.NumSubexp()+2), required: requiredText(tree)}
	if n := len(tree.Sub); tree.Op == syntax.OpConcat && n > 1 && tree.Sub[n-1].Op == syntax.OpEndText && tree.Sub[n-2].Op == syntax.OpLiteral {
		m.suffix = requiredText(tree.Sub[n-2])
	}
	if m.resumed, err = regexp.Compile(`(?s:.)(` + tree.String() + `)`); err != nil {
		return nil, err
	}
	if program, err := syntax.Compile(tree.Simplify()); err == nil && len(program.Inst) <= maxTabled {
		m.tabulate(program)
	}
	return m, nil
}

// requiredText returns the longest literal on the pattern's main path.
func requiredText(tree *syntax.Regexp) (longest []byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		if text := []byte(string(tree.Rune)); tree.Flags&syntax.FoldCase == 0 && !bytes.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

func (m *Matcher) tabulate(program *syntax.Prog) {
	m.code, m.start = make([]instruction, len(program.Inst)), uint32(program.Start)
	m.anchored = program.StartCond()&syntax.EmptyBeginText != 0
	for pc, inst := range program.Inst {
		if m.code[pc].Inst = inst; inst.Op >= syntax.InstRune {
			m.code[pc].Op, m.code[pc].ascii = syntax.InstRune, new([256]bool)
			for c := range rune(utf8.RuneSelf) {
				m.code[pc].ascii[c] = inst.MatchRune(c)
			}
		}
	}
	for pc := range m.code {
		in := &m.code[pc]
		in.repeats = in.Op == syntax.InstAlt && m.code[in.Out].ascii != nil && m.code[in.Out].Out == uint32(pc)
	}
	for m.afterPrefix = m.start; ; m.afterPrefix = program.Inst[m.afterPrefix].Out {
		inst := &program.Inst[m.afterPrefix]
		if inst.Op != syntax.InstRune1 || inst.Rune[0] >= utf8.RuneSelf {
			break
		}
		m.prefix = append(m.prefix, byte(inst.Rune[0]))
	}
	m.markFirst(m.start, make([]bool, len(m.code)))
}

func (m *Matcher) markFirst(pc uint32, seen []bool) {
	if seen[pc] {
		return
	}
	seen[pc] = true
	switch in := &m.code[pc]; in.Op {
	case syntax.InstFail:
	case syntax.InstRune, syntax.InstMatch:
		for c := range m.first {
			m.first[c] = m.first[c] || in.ascii == nil || in.ascii[c] || c >= utf8.RuneSelf
		}
	case syntax.InstAlt:
		m.markFirst(in.Arg, seen)
		fallthrough
	default:
		m.markFirst(in.Out, seen)
	}
}

// Search returns the start and the end of the first match at or after from, and of each of its groups, or nil.
// A group that took no part has -1. The slice is valid until the next search.
func (m *Matcher) Search(text []byte, from int) []int {
	if m.code == nil {
		return m.searchSlowly(text, from)
	}
	if len(m.required) > len(m.prefix) && !m.anchored && index(text, from, m.required) < 0 {
		return nil
	}
	if from == 0 {
		m.steps = stepsPerByte * (len(text) + 8)
	}
	m.text = text
	for i := range m.groups {
		m.groups[i] = -1
	}
	for at := from; at <= len(text) && (at == 0 || !m.anchored); at++ {
		if len(m.prefix) > 0 {
			if at = index(text, at, m.prefix); at < 0 {
				return nil
			}
		}
		for !m.anchored && at < len(text) && !m.first[text[at]] {
			at++
		}
		m.steps -= len(m.prefix)
		found := m.run(m.afterPrefix, at+len(m.prefix), 0)
		switch {
		case m.steps < 0:
			return m.searchSlowly(text, from)
		case found:
			m.groups[0] = at
			return m.groups
		case at < len(text) && text[at] >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(text[at:])
			at += size - 1
		}
	}
	return nil
}

func index(text []byte, from int, sought []byte) int {
	return simd.Index(text[:cap(text)], from, len(text), sought)
}

func (m *Matcher) searchSlowly(text []byte, from int) []int {
	if from == 0 {
		return m.FindSubmatchIndex(text)
	}
	_, size := utf8.DecodeLastRune(text[:from])
	groups := m.resumed.FindSubmatchIndex(text[from-size:])
	for i := range groups {
		if groups[i] >= 0 {
			groups[i] += from - size
		}
	}
	if groups == nil {
		return nil
	}
	return groups[2:]
}

// Each calls visit with every match in turn, as Search gives it, until visit returns false.
// An empty match just after another does not count.
func (m *Matcher) Each(text []byte, visit func(groups []int) bool) {
	for from, lastEnd := 0, -1; from <= len(text); {
		groups := m.Search(text, from)
		if groups == nil || groups[1] != lastEnd && !visit(groups) {
			return
		}
		if from, lastEnd = groups[1], groups[1]; groups[0] == groups[1] {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		}
	}
}

// run reports whether the code from pc matches at a position. Its answer means nothing once the steps run out.
func (m *Matcher) run(pc uint32, at, depth int) bool {
	if depth > maxDepth {
		m.steps = -1
	}
	for text := m.text; m.steps >= 0; m.steps-- {
		in := &m.code[pc]
		switch pc = in.Out; in.Op {
		case syntax.InstRune:
			if at < len(text) && in.ascii[text[at]] {
				at++
			} else if size := m.wide(in, at); size > 0 {
				at += size
			} else {
				return false
			}
		case syntax.InstAlt:
			if in.repeats {
				return m.repeat(&m.code[pc], in.Arg, at, depth+1)
			}
			if m.mayStart(pc, at) && m.run(pc, at, depth+1) {
				return true
			}
			pc = in.Arg
		case syntax.InstCapture:
			before := m.groups[in.Arg]
			if m.groups[in.Arg] = at; m.run(pc, at, depth+1) {
				return true
			}
			m.groups[in.Arg] = before
			return false
		case syntax.InstEmptyWidth:
			if !m.holds(syntax.EmptyOp(in.Arg), at) {
				return false
			}
		case syntax.InstMatch:
			m.groups[1] = at
			return true
		case syntax.InstFail:
			return false
		}
	}
	return true
}

// mayStart is a quick test that spares most calls of run that would fail at once.
func (m *Matcher) mayStart(pc uint32, at int) bool {
	ascii := m.code[pc].ascii
	return ascii == nil || at < len(m.text) && (ascii[m.text[at]] || m.text[at] >= utf8.RuneSelf)
}

// wide returns the size of the character at a position if it is not ASCII and the instruction takes it, or else 0.
func (m *Matcher) wide(in *instruction, at int) int {
	if at >= len(m.text) || m.text[at] < utf8.RuneSelf {
		return 0
	}
	if r, size := utf8.DecodeRune(m.text[at:]); in.MatchRune(r) {
		return size
	}
	return 0
}

// repeat takes as many characters as it can, and gives them back one by one until the code from next matches.
func (m *Matcher) repeat(character *instruction, next uint32, start, depth int) bool {
	text, ascii, at := m.text, character.ascii, start
	for {
		for at < len(text) && ascii[text[at]] {
			at++
		}
		size := m.wide(character, at)
		if at += size; size == 0 {
			break
		}
	}
	for m.steps -= at - start; !m.mayStart(next, at) || !m.run(next, at, depth); {
		if at <= start {
			return false
		}
		if at--; text[at] >= utf8.RuneSelf {
			_, size := utf8.DecodeLastRune(text[start : at+1])
			at -= size - 1
		}
	}
	return true
}

// holds tests an assertion such as ^ or \b. Only ASCII characters matter to them.
func (m *Matcher) holds(assertion syntax.EmptyOp, at int) bool {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(m.text[at-1])
	}
	if at < len(m.text) {
		after = rune(m.text[at])
	}
	return assertion&^syntax.EmptyOpContext(before, after) == 0
}
