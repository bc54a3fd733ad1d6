package regex

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/dataflow/vec"
)

// automaton decides whether ASCII text matches with one table lookup for each byte.
// A state is a multiple of 256, so that adding a byte gives its place in next.
type automaton struct {
	next [1 << 16]uint16
	// accepts says for each state whether text that ends there matches.
	accepts [256]bool
}

// The states that every automaton has. The first two are never left.
const (
	undecided uint16 = iota << 8 // a byte that is not ASCII was met, or there was no room for more states
	matched
	initial
)

// An automaton is built once that many strings have been tested, for a pattern of at most that many instructions.
const (
	automatonAfter = 2000
	maxAutomated   = 256
)

// Test marks the strings of a Flat vector that contain a match.
func (m *Matcher) Test(out []bool, v *vec.Vector) {
	spans := v.Spans()[:len(out)]
	if m.tested < automatonAfter {
		if m.tested += len(spans); m.tested >= automatonAfter {
			m.automaton = m.buildAutomaton()
		}
	}
	var rows [4]int
	var texts [4][]byte
	waiting := 0
	for row, span := range spans {
		switch text := v.At(span); {
		case len(m.suffix) > 0 && (len(text) == 0 || text[len(text)-1] != m.suffix[len(m.suffix)-1] || !bytes.HasSuffix(text, m.suffix)):
			out[row] = false
		case m.automaton == nil || len(text) == 0 || len(text) > longText && (m.anchored || len(m.required) > 0):
			out[row] = m.Search(text, 0) != nil
		default:
			rows[waiting], texts[waiting] = row, text
			if waiting++; waiting == len(rows) {
				m.testFour(out, &rows, &texts)
				waiting = 0
			}
		}
	}
	for k, row := range rows[:waiting] {
		out[row] = m.Search(texts[k], 0) != nil
	}
}

// longText is the length from which a search, as it can skip text or stop early, beats the automaton.
const longText = 128

func (m *Matcher) testFour(out []bool, rows *[4]int, texts *[4][]byte) {
	for k, state := range m.automaton.runFour(texts) {
		if out[rows[k]] = m.automaton.accepts[state>>8]; state == undecided {
			out[rows[k]] = m.Search(texts[k], 0) != nil
		}
	}
}

// runFour reads four texts side by side, since each lookup must wait for the one before it.
func (a *automaton) runFour(texts *[4][]byte) [4]uint16 {
	common := min(len(texts[0]), len(texts[1]), len(texts[2]), len(texts[3]))
	w, x, y, z := texts[0][:common], texts[1][:common], texts[2][:common], texts[3][:common]
	p, q, r, s, next := initial, initial, initial, initial, &a.next
	for i := range w {
		p, q, r, s = next[p|uint16(w[i])], next[q|uint16(x[i])], next[r|uint16(y[i])], next[s|uint16(z[i])]
	}
	states := [4]uint16{p, q, r, s}
	for k, state := range states {
		for _, c := range texts[k][common:] {
			state = next[state|uint16(c)]
		}
		states[k] = state
	}
	return states
}

// buildAutomaton returns nil for a pattern that is large, or that asserts more than the start and the end of the text.
func (m *Matcher) buildAutomaton() *automaton {
	if m.code == nil || len(m.code) > maxAutomated || slices.ContainsFunc(m.code, func(in instruction) bool {
		return in.Op == syntax.InstEmptyWidth && syntax.EmptyOp(in.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	}) {
		return nil
	}
	a := new(automaton)
	for c := range uint16(256) {
		a.next[matched|c] = matched
	}
	a.accepts[matched>>8] = true
	// A state is the set of instructions that the text so far leads to.
	sets, states := make([]instructionSet, 3), map[instructionSet]uint16{}
	if m.follow(&sets[initial>>8], m.start, syntax.EmptyBeginText) {
		return nil
	}
	var restart instructionSet
	m.follow(&restart, m.start, 0)
	for n := int(initial >> 8); n < len(sets); n++ {
		var members []uint32
		for pc := range uint32(len(m.code)) {
			if sets[n].has(pc) {
				members = append(members, pc)
				a.accepts[n] = a.accepts[n] || m.follow(new(instructionSet), pc, syntax.EmptyEndText)
			}
		}
		for c := range utf8.RuneSelf {
			target, found := restart, false
			for _, pc := range members {
				if in := &m.code[pc]; in.ascii != nil && in.ascii[c] {
					found = m.follow(&target, in.Out, 0) || found
				}
			}
			state, known := states[target]
			if found {
				state = matched
			} else if !known && len(sets) < len(a.accepts) {
				state = uint16(len(sets)) << 8
				sets, states[target] = append(sets, target), state
			}
			a.next[n<<8|c] = state
		}
	}
	return a
}

type instructionSet [maxAutomated / 64]uint64

func (s *instructionSet) has(pc uint32) bool { return s[pc/64]>>(pc%64)&1 != 0 }

// follow adds the instructions that pc leads to without reading a character, and reports whether one is the match.
func (m *Matcher) follow(set *instructionSet, pc uint32, holds syntax.EmptyOp) bool {
	if set.has(pc) {
		return false
	}
	set[pc/64] |= 1 << (pc % 64)
	switch in := &m.code[pc]; in.Op {
	case syntax.InstMatch:
		return true
	case syntax.InstAlt:
		first := m.follow(set, in.Out, holds)
		return m.follow(set, in.Arg, holds) || first
	case syntax.InstEmptyWidth:
		return syntax.EmptyOp(in.Arg)&^holds == 0 && m.follow(set, in.Out, holds)
	case syntax.InstCapture, syntax.InstNop:
		return m.follow(set, in.Out, holds)
	}
	return false
}
