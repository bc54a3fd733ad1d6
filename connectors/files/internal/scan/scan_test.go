package scan

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

func checkIndex(t *testing.T, text []byte, split int, quoting bool) {
	t.Helper()
	fast := Indexer{Delimiter: ',', Newline: '\n', Quote: '"', Quoting: quoting}
	slow, ends := fast, fast
	got, want := make([]uint32, len(text)+Slack), make([]uint32, len(text))
	n := fast.Index(text[:split], 7, got)
	n += fast.Index(text[split:], 7+uint32(split), got[n:])
	want = want[:slow.indexPortable(text, 7, want)]
	end := 0
	for _, at := range want {
		if text[at-7] == '\n' {
			end = int(at) - 6
		}
	}
	if got := ends.WholeRecords(text); got != end || (ends.Stray == 0) != (slow.Stray == 0) {
		t.Fatalf("%q: the whole records end at %d, want %d", text, got, end)
	}
	for _, x := range []*Indexer{&fast, &slow} {
		x.Quotes, x.Doubled, x.Stray = min(x.Quotes, 1), min(x.Doubled, 1), min(x.Stray, 1)
	}
	if !slices.Equal(got[:n], want) || fast != slow {
		t.Fatalf("%q:\n got %v %+v\nwant %v %+v", text, got[:n], fast, want, slow)
	}
}

func checkUTF8(t *testing.T, text []byte) {
	t.Helper()
	at := InvalidUTF8(text)
	if (at < 0) != utf8.Valid(text) || at >= 0 && !utf8.Valid(text[:at]) {
		t.Fatalf("InvalidUTF8(%q) = %d", text, at)
	}
}

func randomText(random *rand.Rand, pieces []string) []byte {
	var text []byte
	for range random.IntN(150) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

func TestIndexAgreesWithPortableTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabets := [][]string{{",", "\n"}, {"a", "bcd", ",", "\n", `"`}, {"ab,", "\"x,\n\",", "c\n"}, {"ab,", `"x""y",`, "\"z\"\r\n"}}
	for i := range 20000 {
		text := randomText(random, alphabets[i%len(alphabets)])
		checkIndex(t, text, random.IntN(len(text)+1), i%7 > 0)
	}
}

func TestInvalidUTF8AgreesWithStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "plain text that is longer than a vector", "é", "\u0800", "\ud7ff", "東", "\U00010000", "\U0010ffff"}
	for i := range 100000 {
		text := randomText(random, pieces)
		if len(text) > 0 && i%10 > 0 {
			text[random.IntN(len(text))] = byte(random.Uint32())
		}
		checkUTF8(t, text)
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("name,note\n\"Zoë\",\"said \"\"東京\"\", twice\"\nBob,5\" disk\n1,2,3,4,5,6,7,8,9,10,11,12\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		checkIndex(t, text, len(text)/3, true)
		checkUTF8(t, text)
	})
}
