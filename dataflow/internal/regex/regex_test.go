package regex

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/dataflow/types"
	"github.com/rowmill/rowmill/dataflow/vec"
)

func pattern(t *rapid.T, depth int) string {
	var text strings.Builder
	for range rapid.IntRange(0, 3).Draw(t, "parts") {
		atom := rapid.SampledFrom([]string{"a", "b", "ab", "é", ".", "[^a]", `\w`, `\b`, "^", "$", "(?m:$)", "(?i:K)", "(", "(", "(?:"}).Draw(t, "atom")
		if atom == "(" || atom == "(?:" {
			if depth < 2 {
				atom += pattern(t, depth+1) + "|" + pattern(t, depth+1)
			}
			atom += ")"
		}
		text.WriteString(atom + rapid.SampledFrom([]string{"", "", "*", "+", "?", "*?", "+?", "{2}"}).Draw(t, "count"))
	}
	return text.String()
}

func agree(t interface{ Fatalf(string, ...any) }, pattern, text string) {
	m, err := Compile(pattern)
	if err != nil {
		t.Fatalf("%v", err)
	}
	var got [][]int
	m.Each([]byte(text), func(groups []int) bool {
		got = append(got, slices.Clone(groups))
		return true
	})
	if want := m.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(got, want) {
		t.Fatalf("%q in %.60q: got %v, want %v", pattern, text, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			agree(t, pattern(t, 0), texts.Draw(t, "text"))
		}
	})
}

var texts = rapid.OneOf(
	rapid.StringOfN(rapid.SampledFrom([]rune("aab é\nk\u212a")), 0, 40, -1),
	rapid.StringOfN(rapid.SampledFrom([]rune("aab \nk")), 0, 12, -1),
)

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := vec.NewBuilder(types.String)
		for range 30 {
			b.AppendString(texts.Draw(t, "text"))
		}
		v, got := b.Finish(), make([]bool, 30)
		for range 10 {
			m, _ := Compile(pattern(t, 0))
			m.automaton = m.buildAutomaton()
			m.Test(got, v)
			for i, span := range v.Spans() {
				if got[i] != m.Match(v.At(span)) {
					t.Fatalf("%q in %q: got %v", m, v.At(span), got[i])
				}
			}
		}
	})
}

func TestPatternsThatBacktrackBadly(t *testing.T) {
	for _, pattern := range []string{`(a+)+[bc]`, `(a|aa)*$`, `(a*)*`, `a*a*a*a*[bc]`} {
		agree(t, pattern, strings.Repeat("a", 20_000)+"!")
	}
}
