package child

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSpotterIgnoresWhereWritesAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.StringMatching(`[abc]{0,4}`)).Draw(t, "pieces")
		var got strings.Builder
		spotter := Spotter{To: &got, Words: []string{"ab", "abca", "cc"}, Found: func() { got.WriteString("*") }}
		for _, piece := range pieces {
			_, _ = spotter.Write([]byte(piece))
		}
		want := strings.NewReplacer("abca", "*", "ab", "*", "cc", "*").Replace(strings.Join(pieces, ""))
		if err := spotter.Flush(); err != nil || got.String() != want {
			t.Fatalf("got %q, want %q", &got, want)
		}
	})
}
