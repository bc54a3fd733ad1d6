package simd

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestIndexAgreesWithBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(n int) []byte {
		text := make([]byte, n)
		for i := range text {
			text[i] = "aaabc"[random.IntN(5)]
		}
		return text
	}
	for range 30_000 {
		text, sought := letters(random.IntN(300)), letters(random.IntN(10))
		end := random.IntN(len(text) + 1)
		start := random.IntN(end + 1)
		want := bytes.Index(text[start:end], sought)
		if want >= 0 {
			want += start
		}
		if got := Index(text, start, end, sought); got != want {
			t.Fatalf("%s in %s[%d:%d]: got %d, want %d", sought, text, start, end, got, want)
		}
	}
}
